"""Tests that fail on the trunk, as some do on a given machine. The user can accept them, and the rest then judge."""

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.reports import Outcome
from supervisor.model.rigs import Rig
from supervisor.model.text import counted
from supervisor.rules.checks import Run
from supervisor.store.store import Store

MAX_FAILURES = 50  # More than this is a trunk that is broken.


def offer(store: Store, rig: Rig, tip: str, run: Run) -> None:
    """Ask the user whether to accept the trunk's failing tests, once for each set of them.

    Meanwhile the team tries to fix them, as with any broken trunk.
    """
    report = run.report
    names = sorted(name for name in report.failures if name not in rig.excused_tests)
    if not 0 < len(names) <= MAX_FAILURES or report.names(Outcome.BROKEN) or not report.names(Outcome.PASSED):
        return
    subject = "\n".join(names)
    earlier = [ask for ask in store.asks.latest(200, rig.name) if ask.kind == AskKind.FAILING]
    if any(ask.subject == subject and (ask.chosen == Option.NO or not ask.closed_at) for ask in earlier):
        return
    _withdraw(store, rig)
    lines = [
        f"On {rig.rules.trunk}, {counted(len(names), 'test')} failed. May rows be judged on the rest?",
        *(f"  {name}" for name in names),
        f"Answer `{Option.ACCEPT}` if the cause is this machine. Until then only a row that makes them pass can land.",
    ]
    if "check" not in rig.rules.detected and not {"pytest", "unittest"}.issuperset(report.runners):
        lines.append("Whatever your check does only after its tests have passed would then not be run.")
    asks.raise_ask(store, Ask(rig.name, AskKind.FAILING, "\n".join(lines), commit=tip, subject=subject))


def accept(store: Store, rig: Rig, names: list[str]) -> Rig:
    """Excuse these tests, so that rows are judged on the rest."""
    store.log("trunk.excused", rig, tests=names)
    return store.rigs.update(rig, excused_tests=tuple(sorted({*rig.excused_tests, *names})))


def follow(store: Store, rig: Rig, run: Run) -> Rig:
    """After the trunk has passed, stop excusing the tests that now pass there."""
    _withdraw(store, rig)
    passing = set(run.report.names(Outcome.PASSED)).difference(run.report.names(Outcome.FAILED, Outcome.EXCUSED))
    if passing.isdisjoint(rig.excused_tests):
        return rig
    return store.rigs.update(rig, excused_tests=tuple(name for name in rig.excused_tests if name not in passing))


def _withdraw(store: Store, rig: Rig) -> None:
    for ask in store.asks.open(rig.name):
        if ask.kind == AskKind.FAILING:
            asks.close(store, ask, None)
