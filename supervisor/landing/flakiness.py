"""Telling a check that fails by chance from one that a row has made unsteady."""

import re
import time
from collections.abc import Callable, Sequence

from supervisor.model.examinations import Examination
from supervisor.model.proofs import Proof, ProofKind
from supervisor.model.reports import Outcome, Report, Result, own_name
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.text import listed, tail
from supervisor.rules import checks
from supervisor.rules.checks import Run
from supervisor.rules.suite import comparison
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import proofs
from supervisor.work.transitions import file_row

MORE_RUNS = 2  # With the row, to see whether it fails again.
STEADY_RUNS = 4  # Without it, that must all pass for the row to be blamed.
PASSES_OWED = 3  # In a row, by work that was sent back for being unsteady.
REMEMBERED = 7 * 86400  # For this long, a test that has failed by chance is not taken to be steady.
FLAKES_A_DAY = 3  # Then a row is filed about it.


def _failed_tests(run: Run) -> list[str]:
    return comparison.tests_of(run.report.failures)


def is_rows_fault(
    store: Store,
    rig: Rig,
    failure: Run,
    before: Callable[[], Run],
    with_row: Callable[[], Run],
    without: Callable[[], Run],
) -> bool:
    """Say whether the row caused a failure that a later run did not repeat.

    `before` may return an earlier run of the trunk. `with_row` and `without` each make a new run.
    """
    names = _failed_tests(failure)
    if names:
        trunk_tests = set(map(own_name, comparison.ran(before().report)))
        if not trunk_tests.issuperset(map(own_name, names)):
            return True  # The row has added this test, and not only moved it.
    if _is_known(store, rig, failure):
        return False
    if all(with_row().passed for _ in range(MORE_RUNS)):
        return False
    return all(without().passed for _ in range(STEADY_RUNS))


def _is_known(store: Store, rig: Rig, failure: Run) -> bool:
    """Say whether the same failure has lately happened by chance."""
    events = store.events.latest(50, rig=rig.name, types=["trunk.flaky"])
    recent = [event.data for event in events if time.time() - event.at < REMEMBERED]
    names = _failed_tests(failure)
    if names:
        flaky_tests: set[str] = set()
        for flake in recent:
            flaky_tests.update(map(own_name, flake.get("tests") or []))
        return flaky_tests.issuperset(map(own_name, names))
    ending = _ending(failure.output)
    return bool(ending) and any(_ending(flake.get("output", "")) == ending for flake in recent)


def _ending(output: str) -> str:
    """Give what can tell one failure from another where no test is named: its last words, if it printed any."""
    printed = [line for line in output.split("\n")[1:] if line.strip() and not line.startswith("make")]
    return re.sub(r"\d+", "", printed[-1]) if printed else ""


def flake_in_extras(earlier: Run, later: Run) -> Run | None:
    """Find the row's commands and the hidden tests that failed and have now passed. Give them as a failed run."""
    names = [command for command in later.verified if earlier.unmet.startswith(f"`{command}`")]
    if later.hidden_check:
        names += [checks.as_hidden(name) for name in earlier.hidden if name not in later.hidden]
    results = tuple(Result(name, Outcome.FAILED) for name in names)
    return earlier._replace(passed=False, output=earlier.unmet, report=Report(results=results)) if names else None


def _describe(failure: Run) -> str:
    names = _failed_tests(failure)
    which = listed(names) if names else f"no test was named. It ended: {tail(failure.output, 1, 200)}"
    return f"the check failed and then passed on the same files: {which}"


def record_flake(store: Store, rig: Rig, commit: str, failure: Run, rows: Sequence[Row] = ()) -> None:
    """Record a failure by chance, also on the rows that go on in spite of it. After several, file a row about it."""
    with store.transaction():
        for row in rows:
            _record(store, row, failure, passed=True)
        numbers = [row.id for row in rows]
        store.log(
            "trunk.flaky",
            rig,
            commit=commit,
            output=failure.output[-500:],
            tests=_failed_tests(failure)[:50],
            rows=numbers,
        )
        _file_row_if_frequent(store, rig)


def _file_row_if_frequent(store: Store, rig: Rig) -> None:
    recent = store.events.latest(FLAKES_A_DAY, rig=rig.name, types=["trunk.flaky"])
    key = f"flaky:{int(time.time() // (7 * 86400))}"  # At most one a week.
    is_frequent = len(recent) == FLAKES_A_DAY and time.time() - recent[0].at < 86400
    if is_frequent and not store.rows.keyed(rig.name, key):
        body = prompts.compose(rig, "rows/flaky", {"check": rig.rules.check, "events": recent})
        file_row(store, rig, "Find out why the check fails by chance, and fix that", body, key=key)


def blame(store: Store, row: Row, failure: Run) -> str:
    """Record that a row makes the check unsteady. Returns what to tell its author."""
    _record(store, row, failure, passed=False)
    return (
        f"With your change, {_describe(failure)}\nIt is steady without your change. Find what your work leaves to "
        f"chance, such as time, order or shared state. A retry is no fix.\n{failure.output}"
    )


def was_unsteady(row_proofs: Sequence[Proof]) -> bool:
    """Say whether the row has ever been sent back for making the check unsteady."""
    return any(proof.kind == ProofKind.FLAKE and not proof.passed for proof in row_proofs)


def _record(store: Store, row: Row, failure: Run, *, passed: bool) -> None:
    assert row.head
    names = Examination(failing=tuple(_failed_tests(failure)))
    proofs.add(store, row, ProofKind.FLAKE, passed, row.head, _describe(failure), examination=names)
