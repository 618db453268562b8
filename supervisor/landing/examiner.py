"""Examining a submitted commit, before anybody spends a review on it."""

from functools import partial

from supervisor.host.git import merging, trial_commits
from supervisor.host.git.history import History
from supervisor.landing import broken_trunk, flakiness, locked_tests, replaced_tests
from supervisor.landing.change import Change
from supervisor.landing.checker import Checker, Purpose
from supervisor.landing.trunk_tests import Trial
from supervisor.model import examinations
from supervisor.model.errors import Interrupted
from supervisor.model.examinations import Examination
from supervisor.model.gates import GateName
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.reports import own_name
from supervisor.model.rigs import BrokenTrunk
from supervisor.model.rows import MissionPart, Row
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import checks, gate, submitted
from supervisor.rules.checks import Extras, Run
from supervisor.rules.gates.evidence import latest_of
from supervisor.rules.suite import comparison, files
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.work import changed_tests, conflicts, kept_tests, proofs
from supervisor.work.transitions import find, move, send_back


class Examiner:
    """Examines one row. It ends with the row sent back, blocked on a broken trunk, or with an examination recorded."""

    def __init__(self, checker: Checker, row: Row) -> None:
        self.checker = checker
        self.context = checker.context
        self.store = checker.context.store
        self.rig = checker.rig
        self.git = checker.tree.repo
        self.row = row
        self.onto = self.rig.rules.onto(row.base)
        self.extras = Extras(row.verify, self.rig.rules.hidden_check)
        self.context.sharing.receive(self.rig, row)
        with checker.lanes.trunk_at_rest():  # A train may be running, and these two must be of one moment.
            self.tip = workspace.fresh_tip(self.rig, row.base)
            self.kept = kept_tests.in_force(self.store, self.rig.name) if self._goes_to_trunk() else []
        self.merged = ""

    def examine(self) -> None:
        row = self.row
        if row.exit:
            self._verify_on_trunk()
            return
        assert row.head
        if not self.git.commit(row.head):  # A revert is filed a moment before its host pushes it.
            raise Interrupted(f"its commit {row.head[:12]} has yet to reach this host")
        if self._is_trunk_rewritten() and row.current_stage.kind != StageKind.LAND:
            self._mark_examined()  # Landing moves its commits, and examines them then.
            return
        tree, in_conflict = merging.try_merge(self.git, self.tip, row.head)
        if in_conflict or not tree:
            conflicts.return_to_builder(self.store, self.rig, row, in_conflict)
            return
        self.merged = trial_commits.commit(self.git, tree, [self.tip, row.head])
        run = self._steady_run()
        if run and run.unmet:
            self._fail(
                ProofKind.VERIFY_COMMANDS,
                run.unmet,
                f"Merged with {self.onto}, it fails a command that the row must pass. {run.unmet}",
            )
        elif run:
            self._conclude(run)

    def _is_trunk_rewritten(self) -> bool:
        """Say whether the trunk has lost the commit that the row was built on."""
        fork = self.row.landing.fork
        if not fork:
            return False
        return not (self.git.commit(fork) and self.git.is_ancestor(fork, self.tip))

    def _run(self) -> Run:
        return self.checker.run(self.merged, self.row.base, [self.row], Purpose.HAND_IN, self.extras)

    def _steady_run(self) -> Run | None:
        """Return a run in which the check passed. With None, the row has been sent back or left to wait."""
        row_proofs = self.store.proofs.of(self.row.id)
        was_unsteady = flakiness.was_unsteady(row_proofs)
        earlier = self.checker.recall(self.merged, self.row.base)
        if not was_unsteady:
            earlier_pass = self.checker.passed_before(self.merged, self.row.base, self.extras)
            if earlier_pass:
                return earlier_pass
        if was_unsteady:
            run = self._run_until_failure(flakiness.PASSES_OWED)
        else:
            run = self.checker.first_try(self.merged, self.row.base, [self.row], Purpose.HAND_IN, self.extras)
        if not run.passed:
            return self._handle_failure(run)
        if not earlier:
            return run
        has_failed_before = any(proof.kind == ProofKind.CHECK and not proof.passed for proof in row_proofs)
        if has_failed_before and not earlier.passed:  # The same files were submitted again until they passed.
            return self._handle_flake(earlier, run)
        flake = flakiness.flake_in_extras(earlier, run)
        if flake:
            flakiness.record_flake(self.store, self.rig, self.merged, flake, [self.row])
        return run

    def _run_until_failure(self, times: int) -> Run:
        """Run the check up to so many times, and return the last run."""
        run = self._run()
        for _ in range(times - 1):
            if not run.passed:
                break
            run = self._run()
        return run

    def _handle_failure(self, failure: Run) -> Run | None:
        """Find out whether chance, the trunk or the row is the cause. Return a passing run if it was chance."""
        breakage = broken_trunk.known_breakage(self.context.rig(self.rig.name), self.row.base, self.tip)
        if not breakage and not failure.late:
            second = self._run()
            if second.passed:
                return self._handle_flake(failure, second)
        log = self.checker.keep_log(self.row)
        if not breakage:
            state = broken_trunk.examine(self.checker, self.row.base, self.tip)
            breakage = state.breakage
            if state.is_flaky:
                third = self._run()
                if third.passed:
                    return self._handle_flake(failure, third)
        if breakage and breakage.row != self.row.id:
            self._wait_for_trunk(breakage)
        else:
            findings = f"Merged with {self.onto}, it fails the check. {failure.output}\n{log.note}"
            self._fail(ProofKind.CHECK, failure.output, findings, failure.check, log.files)
        return None

    def _handle_flake(self, failure: Run, passing: Run) -> Run | None:
        """Return the passing run if the failure was chance. Otherwise send the row back, and return None."""
        base = self.row.base
        without = partial(self.checker.run, self.tip, base)
        if not flakiness.is_rows_fault(self.store, self.rig, failure, self._trunk_run, self._run, without):
            flakiness.record_flake(self.store, self.rig, self.merged, failure, [self.row])
            self.checker.remember(self.merged, base, passing)
            return passing
        with self.store.transaction():
            current = self._row_if_unmoved()
            if current:
                self._send_back(current, flakiness.blame(self.store, current, failure))
        return None

    def _trunk_run(self) -> Run:
        """Return the check's run on the trunk. An earlier failure is not reused, since it may have run fewer tests."""
        earlier = self.checker.recall(self.tip, self.row.base)
        is_broken = self.row.base in self.context.rig(self.rig.name).broken_trunks
        return earlier if earlier and (earlier.passed or is_broken) else self.checker.run(self.tip, self.row.base)

    def _conclude(self, run: Run) -> None:
        """Examine the tests of a row that has passed the check, and record the result."""
        examination = Examination(submitted.basis(self.row, self.rig.rules), self.tip, self.merged, run.report.runners)
        examination = self._with_hidden(examination, run)
        flake = None
        # What a merge of the trunk does to the tests is the trunk's doing.
        if run.check and self.row.part != MissionPart.CATCH_UP:
            with History(self.git.path) as history:
                trial = self._trial(history, run)
                examination = self._with_trial(examination, trial)
                flake = trial.flake
        if flake and not self._handle_flake(flake, run):
            return
        with self.store.transaction():
            current = self._row_if_unmoved()
            if current:
                self._record(current, run, examination)

    def _trial(self, history: History, run: Run) -> Trial:
        """Set up the comparison of the row's tests with the trunk's."""
        row = self.row
        commands = [run.check or "", *row.verify]
        kept = self.kept
        change = Change(history, self.tip, self.merged, commands, ())
        has_tests = (
            run.report.runners or run.tally or change.test_side or any(map(files.is_test, change.tree(self.tip)))
        )
        if not (has_tests or self.checker.recall(self.tip, row.base)):
            return Trial(self.checker, row, change, run, run, kept)  # A run of the trunk would show nothing to compare.
        before = self._trunk_run()
        with_results = {result.file for result in before.report.results}
        if with_results.intersection(change.code_side):
            change = Change(history, self.tip, self.merged, commands, with_results)
        trial = Trial(self.checker, row, change, before, run, kept)
        if (trial.loss.removed or trial.loss.skipped) and not change.test_side:
            # The machine may have changed since the trunk was run, as when a service has gone.
            trial = Trial(self.checker, row, change, self.checker.run(self.tip, row.base), run, kept)
        return trial

    def _goes_to_trunk(self) -> bool:
        """Say whether the row lands on the trunk. Other work meets the kept tests when its branch lands there."""
        return self.row.base == self.rig.rules.trunk

    def _with_trial(self, examination: Examination, trial: Trial) -> Examination:
        """Add what the trial shows about the trunk's tests, the locked tests and the kept tests."""
        row = self.row
        change = trial.change
        examination = examination._replace(
            runners=trial.before.report.runners or examination.runners,
            files=tuple(change.test_side),
            only_adds=change.only_adds,
            failing=tuple(trial.failing),
            failure=trial.failure,
            less=tuple(trial.less()),
            for_user=changed_tests.is_for_user(self.store, self.rig, row),
            gone=tuple(comparison.tests_of(trial.loss.gone)),
            new=trial.new_tests(),
        )
        locked_proof = latest_of(self.store.proofs.of(row.id), ProofKind.RED, row.locked_tests.commit)
        if locked_proof:
            examination = examination._replace(
                unseen=tuple(locked_tests.unseen(locked_proof, trial.after, set(change.tree(self.merged))))
            )
            dependent = [] if examination.unseen else locked_tests.passing_by_other_edits(trial, locked_proof)
            if dependent:
                how = "fail once the builder's changes to other tests, or to how they are run, are taken out"
                examination = examination._replace(
                    less=(*examination.less, f"Locked tests {how}: {listed(dependent, 20)}")
                )
        if not self._goes_to_trunk():
            return examination
        kept = replaced_tests.judge(trial)
        return examination._replace(less=(*examination.less, *kept.less), kept=kept.kept, released=tuple(kept.released))

    def _with_hidden(self, examination: Examination, run: Run) -> Examination:
        """Add the hidden check's failures, and whether the trunk has them too."""
        excused = self.context.rig(self.rig.name).excused_tests
        names = tuple(name for name in run.hidden if checks.as_hidden(name) not in excused)
        if not names:
            return examination
        on_trunk = self.checker.run(self.tip, self.row.base, extras=Extras(hidden_check=run.hidden_check))
        return examination._replace(hidden=names, hidden_on_trunk=set(names).issubset(on_trunk.hidden))

    def _record(self, row: Row, run: Run, examination: Examination) -> None:
        """Store the examination. Send the row back if it shows something that the author must fix."""
        assert row.head
        store = self.store
        proofs.add_passes(store, row, self.merged, run)
        summary = "there is no check"
        if run.check:
            summary = f"{submitted.of_trunk_tests(examination)}. {submitted.of_new_tests(examination.new)}"
        code = examinations.BEARS_ON_KEPT if examination.kept.tests or examination.released else None
        proofs.add(store, row, ProofKind.EXAMINATION, True, row.head, summary, code=code, examination=examination)
        row = store.rows.update(row, merged=None)  # An earlier merge's message lacks this examination.
        row_proofs = store.proofs.of(row.id)
        if examination.unseen and not gate.overridden(row_proofs, GateName.TESTS, row.head):
            advice = "Undo whatever keeps the check from running them, and make them pass."
            self._send_back(row, f"These locked tests did not run and pass: {listed(examination.unseen, 30)}. {advice}")
        elif (
            examination.hidden
            and not examination.hidden_on_trunk
            and not gate.overridden(row_proofs, GateName.HIDDEN_CHECK, row.head)
        ):
            self._send_back(row, checks.hidden_failures(examination.hidden))
        elif changed_tests.lacks_reason(store, row, examination):
            findings = changed_tests.ask_for_reason(self.rig, row, examination)
            self._send_back(row, findings, is_free=not changed_tests.was_asked_for_reason(row_proofs, row))
        else:
            self._mark_examined()

    def _verify_on_trunk(self) -> None:
        """Test the claim that the row is not needed, by running its commands on the trunk as it is."""
        run = self.checker.run(self.tip, self.row.base, [self.row], Purpose.HAND_IN, Extras(self.row.verify))
        with self.store.transaction():
            current = self._row_if_unmoved()
            if not current:
                return
            if run.unmet:
                findings = (
                    f"It is needed after all: on {self.onto}, a command that the row must pass fails. {run.unmet}"
                )
                send_back(self.store, current, SUPERVISOR, findings, self.rig.rules, current.exit)
            elif run.passed:
                self._mark_examined()
            else:
                findings = f"{self.onto} fails the check, so nothing shows that the row is not needed. {run.output}"
                send_back(self.store, current, SUPERVISOR, findings, self.rig.rules, current.exit)

    def _wait_for_trunk(self, breakage: BrokenTrunk) -> None:
        """Block a row that is ready to land. Any other goes on to its review, and is examined when it comes to land."""
        with self.store.transaction():
            current = self._row_if_unmoved()
            if not current:
                return
            if current.current_stage.kind == StageKind.LAND:
                broken_trunk.wait_for_fix(self.store, self.rig, current, breakage)
            else:
                self._mark_examined()

    def _fail(
        self, kind: ProofKind, summary: str, findings: str, code: str | None = None, attached: list[str] | None = None
    ) -> None:
        with self.store.transaction():
            current = self._row_if_unmoved()
            if current:
                proofs.add(self.store, current, kind, False, self.merged, summary, code=code, attached=attached or ())
                self.store.rows.update(self._send_back(current, findings), checked=self.merged)

    def _send_back(self, row: Row, findings: str, *, is_free: bool = False) -> Row:
        """Return the row to its builder. A free return does not count as a round."""
        build = [stage.name for stage in row.stages if stage.kind == StageKind.BUILD][-1]
        if row.attempt_of:
            return send_back(self.store, row, SUPERVISOR, findings, self.rig.rules)
        findings = changed_tests.with_way_out(self.rig, findings)
        if is_free:
            return move(self.store, row, Move.RETURN, SUPERVISOR, findings, to=build, findings=findings)
        return send_back(self.store, row, SUPERVISOR, findings, self.rig.rules, build)

    def _mark_examined(self) -> None:
        with self.store.transaction():
            current = self._row_if_unmoved()
            if current:
                current = self.store.rows.update(current, examined=submitted.mark(self.row), last_error="")
                self.store.log("row.examined", current)

    def _row_if_unmoved(self) -> Row | None:
        """Read the row again. Return None if it has moved, or its commands have changed."""
        current = find(self.store, self.row.id)
        return current if (current.moved_at, current.verify) == (self.row.moved_at, self.row.verify) else None


def is_outdated(checker: Checker, row: Row, examination: Examination) -> bool:
    """Say whether the trunk has since changed tests on which the row's own changes could bear."""
    git = checker.tree.repo
    if examination.only_adds:
        return False
    if not git.commit(examination.trunk):
        return True
    return bears_on(examination, git.differing(examination.trunk, git.tip(checker.rig.rules.tip_of(row.base))))


def bears_on(examination: Examination, changed: list[str]) -> bool:
    """Say whether what a row does to the tests could affect tests among these files, which it was not examined with."""
    if examination.only_adds:
        return False
    reaches_all = any(files.is_hook(path) or not files.is_test(path) for path in examination.files)
    return any(path in examination.files or (reaches_all and files.is_test(path)) for path in changed)


def dropped(before: Run, after: Run, examined: list[Examination]) -> list[str]:
    """Name tests of the trunk that no longer run on what is to land, and that no examination has accounted for."""
    return _not_run(comparison.tests_of(comparison.gone(before.report, after.report)), after, examined)


def new_and_dropped(after: Run, examined: list[Examination]) -> list[str]:
    """Name tests that ran with their own row, and do not once the others are there too."""
    new_tests = [examination.new for examination in examined if examination.runners]
    return _not_run([name for new in new_tests for name in new.names], after, examined)


def _not_run(names: list[str], after: Run, examined: list[Examination]) -> list[str]:
    known = {name for examination in examined for name in examination.gone}
    still_run = set(map(own_name, comparison.ran(after.report)))
    return [name for name in names if name not in known and own_name(name) not in still_run]
