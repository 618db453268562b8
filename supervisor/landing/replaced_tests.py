"""Keeping replaced tests in force, so that a row cannot profit by what an earlier one has weakened."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.landing.checker import Purpose
from supervisor.landing.trunk_tests import Trial
from supervisor.model.examinations import Kept
from supervisor.model.reports import own_name
from supervisor.model.text import listed
from supervisor.rules.checks import Run
from supervisor.rules.suite import comparison, edits
from supervisor.work import kept_tests

MOST_LAYERS = 3  # Each costs every later row a run of the check. Past this, the user is asked to look.


class Finding(NamedTuple):
    less: list[str]  # For the user, as in an examination.
    released: list[str]
    kept: Kept


def judge(trial: Trial) -> Finding:
    """Judge a row by the kept tests, and work out which tests it replaces in its turn."""
    in_force = trial.kept
    less: list[str] = []
    released: list[str] = []
    if trial.change.may_change_behaviour:
        for kept in _not_all_passing(trial, in_force):
            failing, caused = _failures(trial, kept)
            released += failing
            # A test that fails in its present form too is one that the reviewer is shown.
            unexplained = [name for name in caused if name not in trial.failing]
            if unexplained:
                less.append(
                    f"Tests that fail as they were before row {kept.row} changed them: {listed(unexplained, 20)}"
                )
    new = _replaced(trial, in_force)
    if new.tests and len(kept_tests.layers([*in_force, new])) > MOST_LAYERS:
        rows = listed(kept.row for kept in in_force)
        less.append(
            f"It replaces assertions in {listed(new.files, 5)}, and you have yet to look at those of rows {rows}"
        )
        released += [name for kept in in_force for name in kept.tests]
    return Finding(less, list(dict.fromkeys(released)), new)


def _not_all_passing(trial: Trial, in_force: Sequence[Kept]) -> list[Kept]:
    """List the sets of kept tests that do not all pass. As many as possible are run together."""
    suspects = []
    # Beside trunk's tests that fail, they might not get to run.
    rest = trial.change.merged if trial.failing else trial.change.trunk
    for layer in kept_tests.layers(in_force):
        if len(layer) == 1 and _was_run_alone(trial, layer[0]):
            suspects += layer
        else:
            run = trial.with_kept(layer, rest)
            suspects += [kept for kept in layer if _not_passed(trial, kept, run)]
    return suspects


def _was_run_alone(trial: Trial, kept: Kept) -> bool:
    """Say whether the last row had to run this set with all tests as they were. Then this row will have to too."""
    change = trial.change
    return trial.checker.recall(change.with_old_tests(kept.trunk, change.trunk), trial.row.base) is not None


def _failures(trial: Trial, kept: Kept) -> tuple[list[str], list[str]]:
    """Name those that do not pass with the row, and those of them that do pass without it.

    An old file may no longer suit the helpers beside it, so here all the tests are as they were.
    """
    change = trial.change
    commit = change.with_old_tests(kept.trunk, change.merged)
    failing = _not_passed(trial, kept, trial.once(commit, Purpose.KEPT_TESTS))
    if set(failing).issubset(trial.failing):
        return failing, []
    without = trial.once(change.with_old_tests(kept.trunk, change.trunk), Purpose.KEPT_TESTS)
    stale = set(_not_passed(trial, kept, without))
    return failing, [name for name in failing if name not in stale]


def _not_passed(trial: Trial, kept: Kept, run: Run) -> list[str]:
    passing = set(comparison.passing(run.report))
    names = []
    for name in kept.tests:
        has_passed = run.passed if name in kept.files else name in passing  # A file is judged by the run's result.
        if not has_passed:
            names.append(name)
    return names


def _replaced(trial: Trial, in_force: Sequence[Kept]) -> Kept:
    """Work out what this row replaces of the tests that still pass on its code."""
    change = trial.change
    test_edits = change.edits
    gone = {path: list(pieces) for path, pieces in test_edits.undermined.items()}
    for test in test_edits.replaced:
        gone.setdefault(test.path, []).append(test)
    if _may_have_moved_a_test(trial):
        # A test may have moved to a new file. That file must go, or the test would be there twice.
        gone |= {path: [] for path, text in test_edits.before.items() if text == "" and path not in gone}
    names = _names(trial, list(gone))
    if not names:
        return Kept()
    versions = dict.fromkeys(gone, change.trunk)
    for path, pieces in gone.items():
        if not pieces:
            continue
        for commit in [kept.files[path] for kept in in_force if path in kept.files]:
            has_pieces = edits.holds_all(path, change.tests_text(commit, path), pieces)
            if has_pieces and _has_tests(trial, commit, path, names):
                versions[path] = commit  # Then one run serves for both rows.
                break
    return Kept(tuple(names), versions, change.trunk)


def _may_have_moved_a_test(trial: Trial) -> bool:
    """Say whether a replaced test has no successor, or has its first in another file."""
    test_edits = trial.change.edits
    for test in test_edits.replaced:
        successors = test_edits.successors(test)
        if not successors or successors[0].path != test.path:
            return True
    return False


def _has_tests(trial: Trial, commit: str, path: str, names: Sequence[str]) -> bool:
    wanted = set(map(own_name, names))
    tests = [test for test in trial.change.edits.old[path] if test.is_test and test.name in wanted]
    return edits.holds_all(path, trial.change.tests_text(commit, path), tests)


def _names(trial: Trial, paths: Sequence[str]) -> list[str]:
    """Name the tests in these files that are to be kept. A file stands for tests that no runner names."""
    test_edits = trial.change.edits
    run = trial.old_tests
    report = run.report
    unknown = [path for path in paths if trial.change.is_script(path) or not report.runners]
    names = unknown if run.passed else []
    names += comparison.names_of(test_edits.replaced, report)
    for path in set(test_edits.undermined).difference(unknown):
        own = [test for test in test_edits.old[path] if test.is_test]
        is_local = own and not test_edits.reaches_other_files(path)
        names += comparison.names_of(own, report) if is_local else sorted(comparison.passing(report))
    failing = set(comparison.tests_of(report.failures))
    return [name for name in dict.fromkeys(names) if name not in failing]
