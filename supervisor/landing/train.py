"""The merge train: ready rows are merged one upon another and checked once, and only then does the trunk move.

If it fails, the first car that breaks it is found by bisection. Each step looks at git before it acts, so that a
supervisor killed at any point carries on without losing a row or landing one twice.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git import merging
from supervisor.host.git.runner import GitError
from supervisor.landing import broken_trunk, examiner, flakiness, gates, locked_tests, no_check, scripted_rows
from supervisor.landing import evidence as gathering
from supervisor.landing.checker import Checker, Purpose
from supervisor.landing.trunk import Trunk
from supervisor.model.errors import Interrupted
from supervisor.model.gates import GateName
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import BrokenTrunk, RigState
from supervisor.model.rows import Part, Row, RowState
from supervisor.model.settings import Strategy
from supervisor.model.text import listed
from supervisor.rules import checks, gate
from supervisor.rules.checks import Extras, Run
from supervisor.rules.gate import Evidence
from supervisor.rules.transitions import Move
from supervisor.seats import detection, screening
from supervisor.work import changed_tests, proofs, trailers
from supervisor.work.transitions import find, move, send_back


class BatchEntry(NamedTuple):
    row: Row
    commit: str  # Its merge, on top of the cars before it.
    evidence: Evidence
    rehearsed: bool = False


class Train:
    """One trip, for the rows of one base. Those that it does not settle are left for the next."""

    def __init__(self, context: Context, rig: str, base: str, running: Callable[[], bool]) -> None:
        self.context = context
        self.store = context.store
        self.running = running
        self.rig = context.rig(rig)
        self.trunk = Trunk(context, self.rig, base)
        self.git = self.trunk.git
        self.checker = Checker(context, self.rig, self.wanted)
        self.cars: list[BatchEntry] = []
        self.troubles: dict[int, Exception] = {}  # Rows that could not join, through nobody's fault.
        self.runs: dict[str, Run] = {}  # By commit.
        self.tip = ""
        self.flaky = False

    def wanted(self) -> bool:
        rig = self.context.rig(self.rig.name)
        if not (self.running() and self.context.leads(rig)) or rig.state != RigState.UP or rig.rules != self.rig.rules:
            return False
        rows = ((car.row, find(self.store, car.row.id)) for car in self.cars)
        return all(now.moved_at == then.moved_at and not now.hold for then, now in rows)

    def run(self, numbers: Sequence[int]) -> None:
        """A failure of git or the machine is raised, and the rows wait with that reason."""
        self.tip = self.trunk.tip()
        self.rig = self.checker.rig = detection.follow_trunk(self.context, self.rig.name)
        rows = [row for number in numbers if not self.already_landed(row := find(self.store, number))]
        red = self.rig.broken_trunks.get(self.trunk.base)
        if red and not broken_trunk.known_breakage(self.rig, self.trunk.base, self.tip):
            red = self.examine_trunk()
        # On a red trunk each goes alone, since one that mends it must not be hidden by one that does not.
        # So it does with no check, as one that brings the first tests must not carry another that has none.
        alone = red or not (self.rig.rules.check or no_check.allowed(self.rig))
        for row in rows:
            is_full = len(self.cars) >= (1 if alone else self.rig.rules.batch) or (self.cars and self.cars[0].rehearsed)
            if not is_full and row.current_stage.role is None:
                self.couple(row)
        if self.cars:
            self.test(red)
        self.trunk.follow()

    def already_landed(self, row: Row) -> bool:
        """Also true of one that has been cancelled or sent back meanwhile, which needs nothing more."""
        if row.state not in (RowState.QUEUED, RowState.ACTIVE) or row.current_stage.role or not row.head:
            return True
        with suppress(GitError):  # It is tried again, and reported, as the row joins the train.
            self.context.sharing.receive(self.rig, row)
        # Any merge that was ever made of it, since a leader that has been replaced may still have got one through.
        made = [
            one.code
            for one in self.store.proofs.of(row.id)
            if one.kind == ProofKind.MERGE and one.passed and self.context.is_shared
        ]
        ours = next(filter(self.is_landed, dict.fromkeys([row.landing.merged, *made])), None)
        if ours or self.is_landed(row.head):
            self.finish(row, ours)
            return True
        if row.landing.sealed:
            self.store.rows.update(row, sealed=False)
        return False

    def is_landed(self, commit: str | None) -> bool:
        return bool(commit and self.git.commit(commit) and self.git.is_ancestor(commit, self.tip))

    def couple(self, row: Row) -> None:
        onto = self.cars[-1].commit if self.cars else self.tip
        try:
            evidence = gates.pass_gates(self.context, self.rig, row, self.checker)
            if not evidence:
                return
            row = evidence.row
            assert row.head
            if self.could_undo_tests_ahead(evidence):
                return
            placeholder = scripted_rows.placeholder_in(self.git, self.tip, row.head)
            if placeholder and not scripted_rows.is_rehearsal(self.store, row):
                self.refuse(row, row.head, scripted_rows.advice(placeholder), "placeholder")
                return
            if (placeholder and self.cars) or not (commit := self.merge(row, onto)):
                return
            check = self.checker.recipe(commit, self.trunk.base).check
            if not (check or placeholder or no_check.allowed(self.rig)):
                no_check.block(self.store, self.rig, row)
                return
            if not placeholder:
                self.trunk.clear_way(onto, commit)
        except Interrupted:
            raise
        except Exception as error:  # noqa: BLE001
            self.troubles[row.id] = error
            return
        with self.store.transaction():
            now = find(self.store, row.id)
            if now.moved_at == row.moved_at:
                reason = f"running {check or 'no check'}"
                now = (
                    move(self.store, now, Move.START, SUPERVISOR, last_error=now.problems.last_error)
                    if now.state == RowState.QUEUED
                    else now
                )
                self.cars.append(
                    BatchEntry(self.store.rows.update(now, reason=reason), commit, evidence, bool(placeholder))
                )

    def could_undo_tests_ahead(self, evidence: Evidence) -> bool:
        """Then it waits for the next trip, and is examined again with those tests on the trunk."""
        found = evidence.examination
        ahead = [path for car in self.cars if car.evidence.examination for path in car.evidence.examination.files]
        return found is not None and examiner.bears_on(found, ahead)

    def merge(self, row: Row, onto: str) -> str | None:
        """A merge from an earlier trip is used again, and with it any check that it has passed."""
        assert row.head
        head = row.head
        if row.landing.merged and self.git.commit(f"{row.landing.merged}^") == onto:
            return row.landing.merged
        tree = self.checker.go_to(onto)
        # Squashed, a merge of the trunk would be forgotten, and its conflicts would come again.
        squash = self.rig.rules.strategy == Strategy.SQUASH and row.part != Part.CATCH_UP
        conflicts = merging.merge(tree, head, self.message(row), squash=squash)
        if conflicts:
            # Behind other cars it may be only they that it conflicts with, and they may yet fail.
            if not self.cars:
                self.refuse(row, head, f"It conflicts with {self.trunk.name} in: {listed(conflicts, 40)}")
            return None
        merged = tree.head()
        with self.store.transaction():
            proofs.add(self.store, row, ProofKind.MERGE, True, head, f"merges cleanly into {onto[:12]}", code=merged)
            if find(self.store, row.id).moved_at == row.moved_at:  # Else its message may name void verdicts.
                self.store.rows.update(row, merged=merged, checked=None)
        return merged

    def message(self, row: Row) -> str:
        """An agent may have written its summary, and the names of its tests."""
        *written, identity = trailers.message(self.store, self.rig, row).split("\n")
        return screening.without_secrets(self.context, self.rig, "\n".join(written)) + f"\n{identity}"

    def refuse(self, row: Row, head: str, findings: str, code: str | None = None) -> None:
        with self.store.transaction():
            now = find(self.store, row.id)
            if now.moved_at == row.moved_at:
                proofs.add(self.store, now, ProofKind.MERGE, False, head, findings, code=code)
                send_back(self.store, now, SUPERVISOR, findings, self.rig.rules)

    def check(self, count: int, *, afresh: bool = False) -> Run:
        """Judge the first so many cars. A pass on the same tree stands, such as the one at hand-in."""
        cars = self.cars[:count]
        rows = [car.row for car in cars]
        commit = cars[-1].commit
        base = self.trunk.base
        extras = Extras(tuple(dict.fromkeys(one for row in rows for one in row.verify)), self.rig.rules.hidden_check)
        run = None if afresh else self.checker.passed_before(commit, base, extras)
        run = self.runs[commit] = run or self.checker.run(commit, base, rows, Purpose.LANDING, extras)
        if run.passed and (problem := self.shortfall(cars, run)):
            return run._replace(passed=False, output=problem)
        if run.passed:
            with self.store.transaction():
                for row in rows:
                    proofs.add_passes(self.store, row, commit, run)
        return run

    def shortfall(self, cars: Sequence[BatchEntry], run: Run) -> str:
        """Say what is wrong with a run in which the check itself passed."""
        if run.unmet:
            whose = "the row" if len(cars) == 1 else "this row, or one that lands with it,"
            return f"A command that {whose} must pass fails. {run.unmet}"
        examined = [found for car in cars if (found := car.evidence.examination)]
        # The gate has let these by, so the user has.
        allowed = {*self.rig.excused_tests, *(checks.as_hidden(name) for found in examined for name in found.hidden)}
        hidden = [name for name in run.hidden if checks.as_hidden(name) not in allowed]
        if hidden:
            return checks.hidden_failures(hidden)
        for car in cars:
            red = car.evidence.latest(ProofKind.RED, car.row.locked_tests.commit)
            if red and run.check and not gate.overridden(car.evidence.proofs, GateName.TESTS, car.row.head):
                tracked = set(self.git.paths("ls-tree", "-r", "--name-only", cars[-1].commit))
                unseen = locked_tests.unseen(red, run, tracked)
                if unseen:
                    return f"These locked tests of row {car.row.id} did not run and pass: {listed(unseen, 30)}"
        if any(found.files for found in examined) and any(found.trunk != self.tip for found in examined):
            before = self.checker.once(self.tip, self.trunk.base, [], Purpose.TRUNK)
            dropped = examiner.dropped(before, run, examined)
            if dropped:
                return f"These tests of {self.trunk.name} no longer run: {listed(dropped, 30)}"
        dropped = examiner.new_and_dropped(run, examined)
        if dropped:
            return f"These new tests do not run once it is merged: {listed(dropped, 30)}"
        return ""

    def test(self, red: BrokenTrunk | None) -> None:
        good = 0
        bad = len(self.cars)
        failure = self.check(bad)
        if failure.passed:
            self.arrive(bad)
            return
        while bad - good > 1:
            middle = (good + bad) // 2
            result = self.check(middle)
            if result.passed:
                good = middle
            else:
                bad = middle
                failure = result
        culprit = self.cars[bad - 1]
        attached, where = self.checker.keep_log(culprit.row)
        if self.check(bad, afresh=True).passed:
            self.after_flake(bad, failure)
            return
        if good:
            if not self.land(good):
                return  # The trunk has moved, so what was found no longer says anything.
        else:
            red = red or self.examine_trunk()
            if self.flaky:
                return
        with self.store.transaction():
            row = find(self.store, culprit.row.id)
            if row.moved_at != culprit.row.moved_at:
                return
            if red and red.row != row.id:
                broken_trunk.wait_for_fix(self.store, self.rig, row, red)
                return
            proofs.add(
                self.store,
                row,
                ProofKind.CHECK,
                False,
                culprit.commit,
                failure.output,
                code=failure.check,
                attached=attached,
            )
            self.send_back(
                row, f"Merged with {self.trunk.name}, it fails the check. {failure.output}\n{where}", culprit
            )

    def send_back(self, row: Row, findings: str, car: BatchEntry) -> None:
        row = send_back(self.store, row, SUPERVISOR, changed_tests.with_way_out(self.rig, findings), self.rig.rules)
        self.store.rows.update(row, checked=car.commit)

    def arrive(self, count: int) -> None:
        if self.cars[0].rehearsed:
            with self.store.transaction():
                self.store.rows.update(self.cars[0].row, checked=self.cars[0].commit)
                self.still_open(self.cars[0], apart_from=GateName.GITHUB)
                scripted_rows.finish(self.store, self.rig, self.cars[0].row)
        else:
            self.land(count)

    def after_flake(self, count: int, failure: Run) -> None:
        """The last of so many cars has failed and then passed. Nobody is blamed for one failure."""
        car = self.cars[count - 1]
        base = self.trunk.base
        under = self.cars[count - 2].commit if count > 1 else self.tip
        passing = self.runs[car.commit]
        before = partial(self.checker.once, under, base, [], Purpose.TRUNK)
        with_row = partial(self.check, count, afresh=True)
        if not flakiness.is_rows_fault(
            self.store, self.rig, failure, before, with_row, partial(self.checker.run, under, base)
        ):
            self.runs[car.commit] = passing
            self.checker.remember(car.commit, base, passing)
            flakiness.record_flake(self.store, self.rig, car.commit, failure, [one.row for one in self.cars[:count]])
            self.arrive(count)
            return
        with self.store.transaction():
            row = find(self.store, car.row.id)
            if row.moved_at == car.row.moved_at:
                findings = flakiness.blame(self.store, row, failure)
                proofs.add(self.store, row, ProofKind.CHECK, False, car.commit, findings, code=failure.check)
                self.send_back(row, findings, car)

    def examine_trunk(self) -> BrokenTrunk | None:
        standing = broken_trunk.examine(self.checker, self.trunk.base, self.tip)
        self.flaky = self.flaky or standing.is_flaky  # Then the failures of this trip prove nothing.
        return standing.red

    def land(self, count: int) -> bool:
        """The gate is asked again inside the transaction that seals the rows, after which nothing can change them."""
        cars = self.cars[:count]
        commit = cars[-1].commit
        self.trunk.clear_way(self.tip, commit)
        with self.store.transaction():
            for car in cars:
                self.store.rows.update(car.row, checked=commit, sealed=True)
                self.still_open(car)
        try:
            moved = self.trunk.advance(self.tip, commit)
        except GitError:
            self.unseal_unless_landed(cars)
            raise
        if not moved:
            self.unseal_unless_landed(cars)
            return False
        with self.store.transaction():
            for car in cars:
                self.finish(find(self.store, car.row.id), car.commit)
            if commit in self.runs:
                broken_trunk.record(self.store, self.rig, self.trunk.base, commit, self.runs[commit])
            broken_trunk.mark_fixed(self.store, self.rig, self.trunk.base, commit, [car.row for car in cars])
            self.store.log(
                "trunk.moved", self.rig, base=self.trunk.base, commit=commit, rows=[car.row.id for car in cars]
            )
        return True

    def still_open(self, car: BatchEntry, apart_from: GateName | None = None) -> list[gate.Gate]:
        if not self.wanted():
            raise Interrupted("a row or its rig changed")
        gates = gate.evaluate(gathering.refreshed(self.context, car.evidence))
        if not all(one.open or one.name == apart_from for one in gates):
            raise Interrupted(f"a gate of row {car.row.id} has shut")
        return gates

    def unseal_unless_landed(self, cars: Sequence[BatchEntry]) -> None:
        """If the remote cannot be asked, this raises, and they stay sealed until it can."""
        if not self.git.is_ancestor(cars[-1].commit, self.trunk.tip()):
            with self.store.transaction():
                for car in cars:
                    self.store.rows.update(car.row, sealed=False)

    def finish(self, row: Row, merged: str | None) -> None:
        with self.store.transaction():
            row = find(self.store, row.id)
            if row.finished:
                return
            if row.state == RowState.QUEUED:
                row = move(self.store, self.store.rows.update(row, sealed=False), Move.START, SUPERVISOR)
            reason = f"landed on {self.trunk.name} as {merged[:12]}" if merged else f"was already on {self.trunk.name}"
            unwitnessed = bool(self.rig.rules.witness.on and row.mission)
            move(
                self.store, row, Move.ADVANCE, SUPERVISOR, reason, reason=reason, merged=merged, unwitnessed=unwitnessed
            )
