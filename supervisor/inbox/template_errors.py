"""Telling the user that a template of theirs has failed on a row's real values."""

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.spec import replaced
from supervisor.store.store import Store


def report_replaced(store: Store, rig: str) -> None:
    """Raise an ask for each of a rig's templates that has failed, and that ours was used in place of."""
    for rig_name, name in list(replaced.errors):
        if rig_name != rig:
            continue
        error = replaced.errors.pop((rig, name), "")
        if error and not any((ask.kind, ask.subject) == (AskKind.TEMPLATE, name) for ask in store.asks.open(rig)):
            text = f"Your template .rig/{name} fails ({error}), so rig's own was used. Correct it, then: rig up {rig}"
            asks.raise_ask(store, Ask(rig, AskKind.TEMPLATE, text, subject=name))


def withdraw(store: Store, rig: str) -> None:
    """Withdraw those asks when the templates have been read again. One that still fails is reported afresh."""
    for ask in store.asks.open(rig):
        if ask.kind == AskKind.TEMPLATE:
            asks.close(store, ask, None)
