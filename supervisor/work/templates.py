"""Telling the user that a template of theirs has failed on a row's real values."""

from supervisor.model.records import Ask, Rig
from supervisor.seats import asks
from supervisor.spec import prompts
from supervisor.store.tables import Store

KIND = "template"


def report_replaced(store: Store, rig: Rig) -> None:
    for key in [key for key in list(prompts.replaced) if key[0] == rig.name]:
        name, error = key[1], prompts.replaced.pop(key)
        if not any((ask.kind, ask.subject) == (KIND, name) for ask in store.asks.open(rig.name)):
            text = (
                f"Your templates in {rig.repo}/.rig fail on {name} ({error}), so rig's own was used in their place. "
                f"Correct them, then: rig up {rig.name}"
            )
            asks.raise_ask(store, Ask(rig.name, KIND, text, subject=name, options=("seen",)))
