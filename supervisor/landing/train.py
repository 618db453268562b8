"""The merge train: ready rows are merged one upon another and checked once, and only then does the trunk move.

If the check fails, bisection finds the first row that breaks it. Each step looks at git before it acts, so that a
supervisor killed at any point carries on without losing a row or landing one twice.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from supervisor.context import Context
from supervisor.host.git import merging
from supervisor.host.git.pushing import CommitsRefused
from supervisor.host.git.runner import GitError
from supervisor.landing import broken_trunk, examiner, flakiness, gates, landed_rows, no_check, scripted_rows
from supervisor.landing import evidence as gathering
from supervisor.landing.batch import BatchEntry, PassReview, examinations_of
from supervisor.landing.checker import Checker, Purpose
from supervisor.landing.failed_rows import FailedRows
from supervisor.landing.trunk import Trunk
from supervisor.model.errors import Interrupted
from supervisor.model.gates import GateName
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import BrokenTrunk, RigState
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.settings import Strategy
from supervisor.rules import gate
from supervisor.rules.checks import Extras, Run
from supervisor.rules.gates.evidence import Evidence, Gate
from supervisor.rules.transitions import Move
from supervisor.seats import detection
from supervisor.work import commit_messages, plan_ticks, proofs
from supervisor.work.transitions import find, move


class Train:
    """One attempt to land the ready rows of one base branch. Rows that it leaves undecided wait for the next."""

    ticks_plans = True  # Whether the merge that is made here is the one that lands, and so can carry a row's tick.

    def __init__(self, context: Context, rig: str, base: str, running: Callable[[], bool]) -> None:
        self.context = context
        self.store = context.store
        self.running = running
        self.rig = context.rig(rig)
        self.trunk = Trunk(context, self.rig, base)
        self.git = self.trunk.git
        self.checker = Checker(context, self.rig, self.wanted)
        self.batch: list[BatchEntry] = []
        self.errors: dict[int, Exception] = {}  # Rows that could not join, because of an error that is not theirs.
        self.runs: dict[str, Run] = {}  # By commit.
        self.tip = ""
        self.is_trunk_flaky = False

    @property
    def failed(self) -> FailedRows:
        return FailedRows(self.store, self.rig, self.trunk)

    def wanted(self) -> bool:
        """Say whether the attempt should go on. It stops when the rig, or a row of the batch, has changed."""
        rig = self.context.rig(self.rig.name)
        if not self.running() or not self.context.leads(rig):
            return False
        if rig.state != RigState.UP or rig.rules != self.rig.rules:
            return False
        for entry in self.batch:
            current = find(self.store, entry.row.id)
            if current.moved_at != entry.row.moved_at or current.hold:
                return False
        return True

    def run(self, numbers: Sequence[int]) -> None:
        """Make a batch of these rows, check it, and land what passes.

        A failure of git or the machine is raised, and the rows wait with that reason.
        """
        self.tip = self.trunk.tip()
        self.rig = detection.follow_trunk(self.context, self.rig.name)
        self.checker.rig = self.rig
        rows = [find(self.store, number) for number in numbers]
        # A row that the last supervisor was landing is finished first, whether or not there is room for it.
        rows = [row for row in rows if not (row.landing.sealed and self.finish_if_landed(row))]
        breakage = self.rig.broken_trunks.get(self.trunk.base)
        if breakage and not broken_trunk.known_breakage(self.rig, self.trunk.base, self.tip):
            breakage = self.examine_trunk()
        for row in rows:
            if not self._has_room(breakage):
                break
            if row.landing.sealed or not self.finish_if_landed(row):
                self._add_to_batch(row)
        if self.batch:
            self._check_and_land(breakage)
        self.trunk.follow()

    def _has_room(self, breakage: BrokenTrunk | None) -> bool:
        """Say whether another row may join the batch."""
        if self.batch and self.batch[0].rehearsed:
            return False
        if breakage:  # A row that fixes the trunk must not be hidden by one that does not.
            return not self.batch
        if not self.rig.rules.check and not no_check.allowed(self.rig):
            return not self.batch  # A row that brings the first tests must not carry another that has none.
        return len(self.batch) < self.rig.rules.batch

    def finish_if_landed(self, row: Row) -> bool:
        """Say whether the row needs no landing, and finish it if the trunk already has it.

        A row that has been cancelled or sent back meanwhile needs none either.
        """
        if row.state not in (RowState.QUEUED, RowState.ACTIVE) or row.current_stage.role or not row.head:
            return True
        with suppress(GitError):  # It is tried again, and reported, as the row joins the train.
            self.context.sharing.receive(self.rig, row)
        landed_merge = landed_rows.merge_on_trunk(self.context, self.trunk, self.tip, row)
        if landed_merge or landed_rows.is_on_trunk(self.trunk, self.tip, row.head):
            landed_rows.finish(self.store, self.rig, self.trunk, row, landed_merge)
            return True
        if row.landing.sealed:
            self.store.rows.update(row, sealed=False)
        return False

    def _add_to_batch(self, row: Row) -> None:
        """Add the row if it passes its gates and merges cleanly. An error affects this row alone."""
        try:
            prepared = self._prepare_entry(row)
        except Interrupted:
            raise
        except Exception as error:  # noqa: BLE001
            self.errors[row.id] = error
            return
        if not prepared:
            return
        entry, check = prepared
        with self.store.transaction():
            current = find(self.store, row.id)
            if current.moved_at != entry.row.moved_at:
                return
            if current.state == RowState.QUEUED:
                current = move(self.store, current, Move.START, SUPERVISOR, last_error=current.problems.last_error)
            current = self.store.rows.update(current, reason=f"running {check or 'no check'}")
            self.batch.append(entry._replace(row=current))

    def _prepare_entry(self, row: Row) -> tuple[BatchEntry, str | None] | None:
        """Take the row through its gates and merge it. Return its entry and its check, or None if it cannot join."""
        onto = self.batch[-1].commit if self.batch else self.tip
        evidence = gates.pass_gates(self.context, self.rig, row, self.checker)
        if not evidence:
            return None
        row = evidence.row
        assert row.head
        if self._could_undo_tests_ahead(evidence):
            return None  # It waits for the next batch, and is examined again with those tests on the trunk.
        placeholder = scripted_rows.placeholder_in(self.git, self.tip, row.head)
        if placeholder and not scripted_rows.is_rehearsal(self.store, row):
            self.failed.return_unmerged(row, scripted_rows.advice(placeholder), "placeholder")
            return None
        if placeholder and self.batch:
            return None  # A rehearsal is checked alone.
        commit = self.merge(row, onto)
        if not commit:
            return None
        check = self.checker.recipe(commit, self.trunk.base).check
        if not placeholder:
            if not check and not no_check.allowed(self.rig):
                no_check.block(self.store, self.rig, row)
                return None
            self.trunk.clear_way(onto, commit)
        return BatchEntry(row, commit, evidence, rehearsed=bool(placeholder)), check

    def _could_undo_tests_ahead(self, evidence: Evidence) -> bool:
        """Say whether the row's changes to tests could affect those of a row that is already in the batch."""
        if evidence.examination is None:
            return False
        files_ahead: list[str] = []
        for examination in examinations_of(self.batch):
            files_ahead += examination.files
        return examiner.bears_on(evidence.examination, files_ahead)

    def merge(self, row: Row, onto: str) -> str | None:
        """Merge the row onto a commit and return the merge, or None if it conflicts.

        A merge from an earlier attempt is used again, and with it any check that it has passed.
        """
        assert row.head
        head = row.head
        is_tick_in_the_way = self.ticks_plans and plan_ticks.must_be_left_out(self.rig, row)
        if row.landing.merged and self.git.commit(f"{row.landing.merged}^") == onto and not is_tick_in_the_way:
            return row.landing.merged
        tree = self.checker.go_to(onto)
        # Squashed, a merge of the trunk would be forgotten, and its conflicts would come again.
        squash = self.rig.rules.strategy == Strategy.SQUASH and row.part != MissionPart.CATCH_UP
        tick = partial(plan_ticks.stage, self.store, row) if self.ticks_plans and not is_tick_in_the_way else None
        conflicts = merging.merge(tree, head, self.message(row), squash=squash, add_to_it=tick)
        if conflicts:
            # It may conflict only with rows ahead of it in the batch, and those may yet fail.
            if not self.batch:
                self.failed.return_conflicting(row, conflicts)
            return None
        merged = tree.head()
        with self.store.transaction():
            proofs.add(self.store, row, ProofKind.MERGE, True, head, f"merges cleanly into {onto[:12]}", code=merged)
            if find(self.store, row.id).moved_at == row.moved_at:  # Else its message may name void verdicts.
                self.store.rows.update(row, merged=merged, checked=None)
        return merged

    def message(self, row: Row, strategy: Strategy | None = None) -> str:
        """Return the message of the row's merge. Give a `strategy` if it is not the team's."""
        assert row.head
        base = self.trunk.base
        check = self.checker.recipe(row.head, base).check or self.checker.recipe(self.tip, base).check
        rules = self.rig.rules._replace(strategy=strategy or self.rig.rules.strategy)
        return commit_messages.of_landing(self.context, self.rig._replace(rules=rules), row, check)

    def check(self, count: int, *, afresh: bool = False) -> Run:
        """Check the first `count` entries together. An earlier pass on the same tree counts, unless `afresh`."""
        entries = self.batch[:count]
        rows = [entry.row for entry in entries]
        commit = entries[-1].commit
        base = self.trunk.base
        commands = [command for row in rows for command in row.verify]
        extras = Extras(tuple(dict.fromkeys(commands)), self.rig.rules.hidden_check)
        run = None if afresh else self.checker.passed_before(commit, base, extras)
        if not run:
            run_check = self.checker.run if self.runs else self.checker.first_try
            run = run_check(commit, base, rows, Purpose.LANDING, extras)
        self.runs[commit] = run
        if not run.passed:
            return run
        problem = PassReview(self.checker, self.trunk, self.tip).problem(entries, run)
        if problem:
            return run._replace(passed=False, output=problem)
        with self.store.transaction():
            for row in rows:
                proofs.add_passes(self.store, row, commit, run)
        return run

    def _check_and_land(self, breakage: BrokenTrunk | None) -> None:
        """Land the batch if it passes. Otherwise land the rows before the first that fails, and send that one back."""
        run = self.check(len(self.batch))
        if run.passed:
            self._land_or_rehearse(len(self.batch))
            return
        passing, failure = self._bisect(run)
        culprit = self.batch[passing]
        if self.check(passing + 1, afresh=True).passed:
            self._handle_flake(passing + 1, failure)
            return
        log = self.checker.keep_log(culprit.row)  # Of that run. Bisection's last may have passed.
        if passing:
            if not self.land(passing):
                return  # The trunk has moved, so the failure no longer proves anything.
        else:
            breakage = breakage or self.examine_trunk()
            if self.is_trunk_flaky:
                return
        self.failed.return_failing(culprit, failure, log, breakage)

    def _bisect(self, failure: Run) -> tuple[int, Run]:
        """Return how many entries of a failing batch pass together, and the run that fails with the next one."""
        good = 0
        bad = len(self.batch)
        while bad - good > 1:
            middle = (good + bad) // 2
            run = self.check(middle)
            if run.passed:
                good = middle
            else:
                bad = middle
                failure = run
        return good, failure

    def _land_or_rehearse(self, count: int) -> None:
        """Land the first `count` entries, which have passed. A rehearsal is finished without moving the trunk."""
        first = self.batch[0]
        if not first.rehearsed:
            self.land(count)
            return
        with self.store.transaction():
            self.store.rows.update(first.row, checked=first.commit)
            self.require_open_gates(first, apart_from=GateName.GITHUB)
            scripted_rows.finish(self.store, self.rig, first.row)

    def _handle_flake(self, count: int, failure: Run) -> None:
        """Decide about the last of `count` entries, which has failed and then passed.

        It lands, unless more runs show that it is what makes the check unsteady.
        """
        entry = self.batch[count - 1]
        base = self.trunk.base
        parent = self.batch[count - 2].commit if count > 1 else self.tip
        passing = self.runs[entry.commit]
        before = partial(self.checker.once, parent, base, [], Purpose.TRUNK)
        with_row = partial(self.check, count, afresh=True)
        without_row = partial(self.checker.run, parent, base)
        if not flakiness.is_rows_fault(self.store, self.rig, failure, before, with_row, without_row):
            self.runs[entry.commit] = passing
            self.checker.remember(entry.commit, base, passing)
            flakiness.record_flake(
                self.store, self.rig, entry.commit, failure, [passed.row for passed in self.batch[:count]]
            )
            self._land_or_rehearse(count)
            return
        self.failed.return_flaky(entry, failure)

    def examine_trunk(self) -> BrokenTrunk | None:
        """Run the check on the trunk alone, and return its breakage if it fails."""
        state = broken_trunk.examine(self.checker, self.trunk.base, self.tip)
        if state.is_flaky:
            self.is_trunk_flaky = True  # Then this attempt's failures prove nothing.
        return state.breakage

    def land(self, count: int) -> bool:
        """Move the trunk to the first `count` entries. Return False if something else moved it first.

        The gates are evaluated again in the transaction that seals the rows. After that nothing can change them.
        """
        batch = self.batch[:count]
        commit = batch[-1].commit
        self.trunk.clear_way(self.tip, commit)
        with self.store.transaction():
            for entry in batch:
                self.store.rows.update(entry.row, checked=commit, sealed=True)
                self.require_open_gates(entry)
        try:
            moved = self._advance(batch)
        except CommitsRefused as refusal:
            self._unseal_unless_landed(batch)
            if count == 1:
                self.failed.return_refused(batch[0].row, refusal)
            elif self.check(1).passed:  # One at a time, they show whose commits it was.
                self.land(1)
            return False
        except GitError:
            self._unseal_unless_landed(batch)
            raise
        if not moved:
            self._unseal_unless_landed(batch)
        return moved

    def _advance(self, batch: Sequence[BatchEntry]) -> bool:
        """Move the trunk to a sealed batch, and finish its rows. Return False if the trunk had moved."""
        with self.checker.lanes.trunk_at_rest():
            moved = self.trunk.advance(self.tip, batch[-1].commit)
            if moved:
                self._finish_batch(batch)
        return moved

    def _finish_batch(self, batch: Sequence[BatchEntry]) -> None:
        commit = batch[-1].commit
        with self.store.transaction():
            for entry in batch:
                landed_rows.finish(self.store, self.rig, self.trunk, entry.row, entry.commit)
            if commit in self.runs:
                broken_trunk.record(self.store, self.rig, self.trunk.base, commit, self.runs[commit])
            broken_trunk.mark_fixed(self.store, self.rig, self.trunk.base, commit, [entry.row for entry in batch])
            self.store.log(
                "trunk.moved", self.rig, base=self.trunk.base, commit=commit, rows=[entry.row.id for entry in batch]
            )

    def require_open_gates(self, entry: BatchEntry, apart_from: GateName | None = None) -> list[Gate]:
        """Evaluate a row's gates again and return them. Raise Interrupted if it may no longer land."""
        if not self.wanted():
            raise Interrupted("a row or its rig changed")
        results = gate.evaluate(gathering.refreshed(self.context, entry.evidence))
        if not all(result.open or result.name == apart_from for result in results):
            raise Interrupted(f"a gate of row {entry.row.id} has closed")
        return results

    def _unseal_unless_landed(self, batch: Sequence[BatchEntry]) -> None:
        """Unseal the rows if the trunk does not have them.

        If the remote cannot be reached this raises, and they stay sealed until it can.
        """
        if not self.git.is_ancestor(batch[-1].commit, self.trunk.tip()):
            with self.store.transaction():
                for entry in batch:
                    self.store.rows.update(entry.row, sealed=False)
