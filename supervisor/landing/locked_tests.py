"""Running a row's locked tests: they must fail without the build, and be seen to pass with it."""

from supervisor.host.git import merging, trial_commits
from supervisor.host.git.history import History
from supervisor.landing.change import Change
from supervisor.landing.checker import Checker, Purpose
from supervisor.landing.fresh_clone import Overlay
from supervisor.landing.trunk_tests import Trial
from supervisor.model.examinations import Examination, NewTests
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.reports import Outcome, Report, own_name
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules.checks import Run
from supervisor.rules.gates import testing
from supervisor.rules.suite import comparison, files
from supervisor.work import locked_files, proofs
from supervisor.work.transitions import find, send_back


def prove_failing(checker: Checker, row: Row) -> None:
    """Run the locked tests on the trunk that the row started from. Record whether they fail, and their names."""
    assert row.locked_tests.commit
    context = checker.context
    rules = checker.rig.rules
    context.sharing.receive(checker.rig, row)
    git = checker.tree.repo
    start = git.fork_point(git.tip(rules.tip_of(row.base)), row.locked_tests.commit)
    overlay = Overlay(row.locked_tests.commit, row.locked_tests.files, locked_files.without_build(git, row, start))
    run = checker.run(start, row.base, [row], Purpose.WITHOUT_CODE, overlay=overlay)
    proven = not (run.passed or run.late)
    summary = f"they pass without the change: `{rules.check}` succeeded" if run.passed else run.output
    code = None
    required = Examination()
    if proven:
        before = checker.once(start, row.base, [], Purpose.TRUNK)
        code = None if before.passed else testing.INCONCLUSIVE
        required = _required(checker, row, start, before.report, run.report)
    with context.store.transaction():
        current = find(context.store, row.id)
        if current.locked_tests.commit != row.locked_tests.commit:
            return
        proofs.add(
            context.store,
            current,
            ProofKind.RED,
            proven,
            row.locked_tests.commit,
            summary,
            code=code,
            examination=required,
        )
        current = context.store.rows.update(current, unproven=False)
        if not proven and current.state == RowState.QUEUED:
            findings = f"Your tests prove nothing yet: {summary}\n"
            findings += "Make them fail, promptly, for want of the change, and see that the check runs them."
            stage = [stage.name for stage in row.stages if stage.kind == StageKind.TESTS][-1]
            send_back(context.store, current, SUPERVISOR, findings, rules, stage)


def _required(checker: Checker, row: Row, start: str, before: Report, report: Report) -> Examination:
    """Work out what must be seen later. Tests that could not even be loaded are known only from their text."""
    assert row.locked_tests.commit
    newly_failing = set(report.names(Outcome.FAILED)).difference(before.failures)
    named = comparison.tests_of([*comparison.added(before, report), *sorted(newly_failing)])
    unloaded: list[str] = []
    if report.names(Outcome.BROKEN) or not report.results:
        with History(checker.tree.repo.path) as history:
            edits = Change(history, start, row.locked_tests.commit, (), ()).edits
        written = [test for test in edits.written if test.path in row.locked_tests.files and not test.is_switched_off]
        unloaded = [test.name for test in written if test.has_plain_name]
    opened = tuple(path for path in report.opened if path in row.locked_tests.files)
    return Examination(files=opened, new=NewTests(failing=tuple(named), unloaded=tuple(unloaded)))


def unseen(proof: Proof, run: Run, tracked: set[str]) -> list[str]:
    """Name the locked tests that did not run and pass. Their files may have moved with the trunk's."""
    required = proof.examination
    report = run.report
    if not report.runners and not required.new.failing:
        return [path for path in required.files if path in tracked and path not in report.opened]
    passing = comparison.passing(report)
    own_names = set(map(own_name, passing))
    groups = {part for name in passing for part in name.split("::")}
    missing = [
        name for name in required.new.failing if name not in passing and not _has_moved(name, own_names, tracked)
    ]
    return missing + [name for name in required.new.unloaded if name not in groups]


def passing_by_other_edits(trial: Trial, proof: Proof) -> list[str]:
    """Name the locked tests that pass only with what the builder has done to other tests, or to how they are run."""
    row = trial.row
    assert row.locked_tests.commit
    git = trial.change.git
    tree, in_conflict = merging.try_merge(git, trial.change.trunk, row.locked_tests.commit)
    if in_conflict or not tree:
        return []
    locked = trial_commits.commit(git, tree, [trial.change.trunk, row.locked_tests.commit])
    build = Change(trial.change.history, locked, trial.change.merged, trial.change.commands, ())
    has_test_names = bool(trial.after.report.runners)
    # With no names, an old test that the builder has rightly changed could not be told from a locked one.
    paths = [
        path for path in build.test_side if path in build.settings or (has_test_names and files.CODE.fullmatch(path))
    ]
    if not paths:
        return []
    run = trial.once(build.with_old_files(dict.fromkeys(paths, locked), build.merged), Purpose.TRUNK_TESTS)
    if not has_test_names:
        return [] if run.passed else list(row.locked_tests.files)
    failed = set(map(own_name, run.report.names(Outcome.FAILED)))
    required = proof.examination.new
    return [name for name in (*required.failing, *required.unloaded) if own_name(name) in failed]


def _has_moved(name: str, own_names: set[str], tracked: set[str]) -> bool:
    return name.partition("::")[0] not in tracked and own_name(name) in own_names
