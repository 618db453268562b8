"""When submitted work is examined, and what the examination is said to show."""

from collections.abc import Sequence

from supervisor.model.examinations import Examination, NewTests
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import RigSettings, StageKind
from supervisor.model.text import counted, listed


def has_anything_to_run(row: Row, rules: RigSettings) -> bool:
    return not rules.untested or bool(row.verify or rules.hidden_check)


def mark(row: Row) -> str:
    """Sum up what is examined, so that a change to any of it has the row examined again."""
    return _digest(row.exit or row.head, row.verify)


def basis(row: Row, rules: RigSettings) -> str:
    """Sum up the settings that an examination depends on. A detected check follows from the commit."""
    check = None if "check" in rules.detected else rules.check
    return _digest(check, rules.hidden_check, rules.changed_tests, row.verify, row.locked_tests.commit)


def is_due(row: Row, rules: RigSettings) -> bool:
    """Say whether it waits for a review that must wait for the check."""
    if row.state != RowState.QUEUED or row.current_stage.kind != StageKind.REVIEW or not row.lands:
        return False
    if row.race.is_on:  # Its attempts were, and it has no commit of its own yet.
        return False
    if row.exit:  # Nothing is to land, but it is not done unless its commands pass on the trunk.
        return bool(row.verify) and row.landing.examined != mark(row)
    is_built = not any(stage.kind == StageKind.BUILD for stage in row.stages[row.stages.index(row.current_stage) :])
    return bool(row.head) and is_built and has_anything_to_run(row, rules) and row.landing.examined != mark(row)


def _digest(*parts: object) -> str:
    import hashlib  # Late, since it loads OpenSSL, and everyday commands come through this module.

    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def of_trunk_tests(examination: Examination) -> str:
    """Say what the trunk's tests make of the row."""
    sentences = list(examination.less)
    if examination.failing:
        sentences.insert(0, f"The trunk's tests fail on its code: {listed(examination.failing, 30)}")
    elif examination.files and not examination.less:
        sentences.append(
            f"It touches {listed(examination.files, 5)}. The trunk's tests pass on it, and no less is tested"
        )
    elif not examination.less:
        sentences.append("It changes no test, and no less is tested")
    if examination.kept.tests:
        sentences.append(f"It replaces assertions that still pass, in {listed(examination.kept.files, 5)}")
    if not examination.runners:
        sentences.append("No runner that rig knows named a test, so this goes by files and exit status")
    return ". ".join(sentences)


def of_new_tests(new: NewTests) -> str:
    """Say what a row's new tests show."""
    groups: dict[str, Sequence[str]] = {
        "Fail without its code": new.failing,
        "Cannot be loaded or built without its code": new.unloaded,
        "Pass without its code too, and so show nothing about it": new.passing,
        "Not run without its code": new.untried,
    }
    sentences = [f"{how}: {listed(names)}" for how, names in groups.items() if names]
    if new.untested:
        return f"It changes code and has no new test: {listed(new.untested)}"
    total = sum(map(len, groups.values()))
    return ". ".join([f"It has {counted(total, 'new or changed test')}", *sentences]) if total else "It has no new test"
