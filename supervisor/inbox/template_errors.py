"""Telling the user that a template of theirs has failed on a row's real values."""

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.spec import replaced
from supervisor.store.store import Store


def report_replaced(store: Store, rig: str) -> None:
    for key in [key for key in list(replaced.errors) if key[0] == rig]:
        name = key[1]
        error = replaced.errors.pop(key, "")
        if error and not any((ask.kind, ask.subject) == (AskKind.TEMPLATE, name) for ask in store.asks.open(rig)):
            text = f"Your template .rig/{name} fails ({error}), so rig's own was used. Correct it, then: rig up {rig}"
            asks.raise_ask(store, Ask(rig, AskKind.TEMPLATE, text, subject=name))
