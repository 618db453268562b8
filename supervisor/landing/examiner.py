"""Examining a commit that has been handed in, before anybody spends a review on it."""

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
from supervisor.model.rows import Part, Row
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import checks, gate, submitted
from supervisor.rules.checks import Extras, Run
from supervisor.rules.suite import comparison, files
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.work import changed_tests, conflicts, kept_tests, proofs
from supervisor.work.transitions import find, move, send_back


class Examiner:
    """It ends with the row sent back, or set aside for a trunk that fails, or with an examination on record."""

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
        self.tip = workspace.fresh_tip(self.rig, row.base)
        self.merged = ""

    def examine(self) -> None:
        row = self.row
        if row.exit:
            self._verify_on_trunk()
            return
        assert row.head
        if not self.git.commit(row.head):  # A revert is filed a moment before its host pushes it.
            raise Interrupted(f"its commit {row.head[:12]} has yet to reach this host")
        is_rewritten = row.landing.fork and not (
            self.git.commit(row.landing.fork) and self.git.is_ancestor(row.landing.fork, self.tip)
        )
        if is_rewritten and row.current_stage.kind != StageKind.LAND:
            self._go_on()  # Landing moves its commits, and examines them then.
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

    def _run(self) -> Run:
        return self.checker.run(self.merged, self.row.base, [self.row], Purpose.HAND_IN, self.extras)

    def _steady_run(self) -> Run | None:
        """Give a run in which the check passed, or else deal with the row."""
        given = self.store.proofs.of(self.row.id)
        owes_passes = flakiness.was_unsteady(given)
        earlier = self.checker.recall(self.merged, self.row.base)
        if not owes_passes and (known := self.checker.passed_before(self.merged, self.row.base, self.extras)):
            return known
        run = self._run()
        for _ in range(flakiness.PASSES_OWED - 1 if owes_passes else 0):
            run = self._run() if run.passed else run
        if run.passed:
            # The same files, handed in again until they pass.
            has_failed = (
                earlier and not earlier.passed and any(one.kind == ProofKind.CHECK and not one.passed for one in given)
            )
            if earlier and has_failed:
                return self._after_flake(earlier, run)
            if earlier and (failure := flakiness.flake_in_extras(earlier, run)):
                flakiness.record_flake(self.store, self.rig, self.merged, failure, [self.row])
            return run
        red = broken_trunk.known_breakage(self.context.rig(self.rig.name), self.row.base, self.tip)
        if not (red or run.late) and (second := self._run()).passed:
            return self._after_flake(run, second)
        attached, where = self.checker.keep_log(self.row)
        standing = broken_trunk.TrunkState(red) if red else broken_trunk.examine(self.checker, self.row.base, self.tip)
        if standing.is_flaky and (third := self._run()).passed:
            return self._after_flake(run, third)
        if standing.red and standing.red.row != self.row.id:
            self._wait_for_trunk(standing)
        else:
            findings = f"Merged with {self.onto}, it fails the check. {run.output}\n{where}"
            self._fail(ProofKind.CHECK, run.output, findings, run.check, attached)
        return None

    def _after_flake(self, failure: Run, passing: Run) -> Run | None:
        base = self.row.base
        without = partial(self.checker.run, self.tip, base)
        if not flakiness.is_rows_fault(self.store, self.rig, failure, self._before, self._run, without):
            flakiness.record_flake(self.store, self.rig, self.merged, failure, [self.row])
            self.checker.remember(self.merged, base, passing)
            return passing
        with self.store.transaction():
            now = self._unmoved()
            if now:
                self._send_back(now, flakiness.blame(self.store, now, failure))
        return None

    def _before(self) -> Run:
        """Give the trunk's run. One that failed is not taken on trust, since it may have run fewer tests."""
        known = self.checker.recall(self.tip, self.row.base)
        is_red = self.row.base in self.context.rig(self.rig.name).broken_trunks
        return known if known and (known.passed or is_red) else self.checker.run(self.tip, self.row.base)

    def _conclude(self, run: Run) -> None:
        found = Examination(submitted.basis(self.row, self.rig.rules), self.tip, self.merged, run.report.runners)
        found = self._with_hidden(found, run)
        flake = None
        # What a merge of the trunk does to the tests is the trunk's doing.
        if run.check and self.row.part != Part.CATCH_UP:
            with History(self.git.path) as history:
                trial = self._trial(history, run)
                found = self._with_trial(found, trial)
                flake = trial.flake
        if flake and not self._after_flake(flake, run):
            return
        with self.store.transaction():
            now = self._unmoved()
            if now:
                self._record(now, run, found)

    def _trial(self, history: History, run: Run) -> Trial:
        row = self.row
        commands = [run.check or "", *row.verify]
        kept = kept_tests.in_force(self.store, self.rig.name) if self._goes_to_trunk() else []
        change = Change(history, self.tip, self.merged, commands, ())
        has_tests = (
            run.report.runners or run.tally or change.test_side or any(map(files.is_test, change.tree(self.tip)))
        )
        if not (has_tests or self.checker.recall(self.tip, row.base)):
            return Trial(self.checker, row, change, run, run, kept)  # A run of the trunk would show nothing to compare.
        before = self._before()
        with_results = {result.file for result in before.report.results}
        if with_results.intersection(change.code_side):
            change = Change(history, self.tip, self.merged, commands, with_results)
        trial = Trial(self.checker, row, change, before, run, kept)
        if (trial.loss.removed or trial.loss.skipped) and not change.test_side:
            # The machine may have changed since the trunk was run, as when a service has gone.
            trial = Trial(self.checker, row, change, self.checker.run(self.tip, row.base), run, kept)
        return trial

    def _goes_to_trunk(self) -> bool:
        """Work on another branch is held to the kept tests when that branch comes to the trunk."""
        return self.row.base == self.rig.rules.trunk

    def _with_trial(self, found: Examination, trial: Trial) -> Examination:
        row = self.row
        change = trial.change
        found = found._replace(
            runners=trial.before.report.runners or found.runners,
            files=tuple(change.test_side),
            only_adds=change.only_adds,
            failing=tuple(trial.failing),
            failure=trial.failure,
            less=tuple(trial.less()),
            for_user=changed_tests.is_for_user(self.store, self.rig, row),
            gone=tuple(comparison.tests_of(trial.loss.gone)),
            new=trial.new_tests(),
        )
        red = gate.latest_of(self.store.proofs.of(row.id), ProofKind.RED, row.locked_tests.commit)
        if red:
            found = found._replace(unseen=tuple(locked_tests.unseen(red, trial.after, set(change.tree(self.merged)))))
            if not found.unseen and (propped := locked_tests.passing_by_other_edits(trial, red)):
                how = "fail once the builder's changes to other tests, or to how they are run, are taken out"
                found = found._replace(less=(*found.less, f"Locked tests {how}: {listed(propped, 20)}"))
        if not self._goes_to_trunk():
            return found
        kept = replaced_tests.judge(trial)
        return found._replace(less=(*found.less, *kept.less), kept=kept.kept, released=tuple(kept.released))

    def _with_hidden(self, found: Examination, run: Run) -> Examination:
        excused = self.context.rig(self.rig.name).excused_tests
        names = tuple(name for name in run.hidden if checks.as_hidden(name) not in excused)
        if not names:
            return found
        on_trunk = self.checker.run(self.tip, self.row.base, extras=Extras(hidden_check=run.hidden_check))
        return found._replace(hidden=names, hidden_on_trunk=set(names).issubset(on_trunk.hidden))

    def _record(self, row: Row, run: Run, found: Examination) -> None:
        assert row.head
        store = self.store
        proofs.add_passes(store, row, self.merged, run)
        summary = (
            f"{submitted.of_trunk_tests(found)}. {submitted.of_new_tests(found.new)}"
            if run.check
            else "there is no check"
        )
        code = examinations.BEARS_ON_KEPT if found.kept.tests or found.released else None
        proofs.add(store, row, ProofKind.EXAMINATION, True, row.head, summary, code=code, examination=found)
        row = store.rows.update(row, merged=None)  # A merge that was made before has not this in its message.
        given = store.proofs.of(row.id)
        if found.unseen and not gate.overridden(given, GateName.TESTS, row.head):
            advice = "Undo whatever keeps the check from running them, and make them pass."
            self._send_back(row, f"These locked tests did not run and pass: {listed(found.unseen, 30)}. {advice}")
        elif found.hidden and not found.hidden_on_trunk and not gate.overridden(given, GateName.HIDDEN_CHECK, row.head):
            self._send_back(row, checks.hidden_failures(found.hidden))
        elif changed_tests.lacks_reason(store, row, found):
            findings = changed_tests.ask_for_reason(self.rig, row, found)
            self._send_back(row, findings, is_free=not changed_tests.was_asked_for_reason(given, row))
        else:
            self._go_on()

    def _verify_on_trunk(self) -> None:
        run = self.checker.run(self.tip, self.row.base, [self.row], Purpose.HAND_IN, Extras(self.row.verify))
        with self.store.transaction():
            now = self._unmoved()
            if not now:
                return
            if run.unmet:
                findings = (
                    f"It is needed after all: on {self.onto}, a command that the row must pass fails. {run.unmet}"
                )
                send_back(self.store, now, SUPERVISOR, findings, self.rig.rules, now.exit)
            elif run.passed:
                self._go_on()
            else:
                findings = f"{self.onto} fails the check, so nothing shows that the row is not needed. {run.output}"
                send_back(self.store, now, SUPERVISOR, findings, self.rig.rules, now.exit)

    def _wait_for_trunk(self, standing: broken_trunk.TrunkState) -> None:
        """Its review need not wait. It is examined when it comes to land."""
        assert standing.red
        with self.store.transaction():
            now = self._unmoved()
            if now and now.current_stage.kind == StageKind.LAND:
                broken_trunk.wait_for_fix(self.store, self.rig, now, standing.red)
            elif now:
                self._go_on()

    def _fail(
        self, kind: ProofKind, summary: str, findings: str, code: str | None = None, attached: list[str] | None = None
    ) -> None:
        with self.store.transaction():
            now = self._unmoved()
            if now:
                proofs.add(self.store, now, kind, False, self.merged, summary, code=code, attached=attached or ())
                self.store.rows.update(self._send_back(now, findings), checked=self.merged)

    def _send_back(self, row: Row, findings: str, *, is_free: bool = False) -> Row:
        build = [stage.name for stage in row.stages if stage.kind == StageKind.BUILD][-1]
        findings = changed_tests.with_way_out(self.rig, findings)
        if is_free:
            return move(self.store, row, Move.RETURN, SUPERVISOR, findings, to=build, findings=findings)
        return send_back(self.store, row, SUPERVISOR, findings, self.rig.rules, build)

    def _go_on(self) -> None:
        with self.store.transaction():
            now = self._unmoved()
            if now:
                now = self.store.rows.update(now, examined=submitted.mark(self.row), last_error="")
                self.store.log("row.examined", now)

    def _unmoved(self) -> Row | None:
        now = find(self.store, self.row.id)
        return now if (now.moved_at, now.verify) == (self.row.moved_at, self.row.verify) else None


def is_outdated(checker: Checker, row: Row, found: Examination) -> bool:
    """Say whether the trunk has since changed tests on which the row's own changes could bear."""
    git = checker.tree.repo
    if found.only_adds:
        return False
    if not git.commit(found.trunk):
        return True
    return bears_on(found, git.differing(found.trunk, git.tip(checker.rig.rules.tip_of(row.base))))


def bears_on(found: Examination, changed: list[str]) -> bool:
    """Say whether what a row does to the tests could affect tests among these files, which it was not examined with."""
    if found.only_adds:
        return False
    reaches_all = any(files.is_hook(path) or not files.is_test(path) for path in found.files)
    return any(path in found.files or (reaches_all and files.is_test(path)) for path in changed)


def dropped(before: Run, after: Run, examined: list[Examination]) -> list[str]:
    """Name tests of the trunk that no longer run on what is to land, and that no examination has accounted for."""
    return _not_run(comparison.tests_of(comparison.gone(before.report, after.report)), after, examined)


def new_and_dropped(after: Run, examined: list[Examination]) -> list[str]:
    """Name tests that ran with their own row, and do not once the others are there too."""
    news = [found.new for found in examined if found.runners]
    return _not_run([name for new in news for name in new.names], after, examined)


def _not_run(names: list[str], after: Run, examined: list[Examination]) -> list[str]:
    known = {name for found in examined for name in found.gone}
    still_run = set(map(own_name, comparison.ran(after.report)))
    return [name for name in names if name not in known and own_name(name) not in still_run]
