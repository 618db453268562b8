"""Asks as records: raising and closing them."""

import time
from collections.abc import Sequence

from supervisor.model.asks import Ask, AskState
from supervisor.model.messages import MessageState
from supervisor.model.names import SUPERVISOR
from supervisor.rules import progress
from supervisor.store.store import Store

MAX_OPEN = 20  # For one seat. More than this is a loop.


def raise_ask(store: Store, ask: Ask, actor: str = SUPERVISOR) -> Ask:
    """Store an ask. It gets the options of its kind, unless it has some."""
    options = ask.options or ask.kind.traits.options
    with store.transaction():
        ask = store.asks.add(ask._replace(created_at=time.time(), options=options))
        store.log("ask.raised", ask, actor, ask=ask.id, kind=ask.kind, text=ask.for_seats().text[:200])
    return ask


def raise_or_share(store: Store, ask: Ask) -> Ask:
    """Raise an ask, unless one of its kind is open about the same subject. That one then gets the new text."""
    with store.transaction():
        for other in store.asks.open(ask.rig):
            if other.kind == ask.kind and other.subject == store.mask(ask.subject or ""):
                return store.asks.update(other, text=ask.text)
        return raise_ask(store, ask)


def close(store: Store, ask: Ask, answer: str | None, actor: str = SUPERVISOR) -> Ask:
    """Record the answer to an ask, or withdraw the ask if the answer is None. Nothing acts on the answer here."""
    state = AskState.WITHDRAWN if answer is None else AskState.ANSWERED
    answered_by = None if answer is None else actor
    with store.transaction():
        store.log(f"ask.{state}", ask, actor, ask=ask.id)
        _withdraw_from_lead(store, ask, f"ask {ask.id} was {state} first")
        return store.asks.update(
            ask, state=state, answer=answer, answered_by=answered_by, message_to_lead=None, closed_at=time.time()
        )


def _withdraw_from_lead(store: Store, ask: Ask, reason: str) -> None:
    """Drop the message that puts the ask to the lead, if it has not been typed yet."""
    message = store.messages.get(ask.message_to_lead) if ask.message_to_lead else None
    if message and message.state == MessageState.QUEUED:
        store.messages.update(message, state=MessageState.FAILED, reason=reason, pending=False, answered_at=time.time())
        store.log("message.failed", message, message=message.id, reason=reason)


def sync_standing(store: Store, standing: Sequence[Ask], wanted: Sequence[Ask]) -> None:
    """Keep one ask for each cause that holds now.

    One whose cause has gone is withdrawn, and may be raised afresh.
    """
    old_asks = {ask.cause: ask for ask in standing}
    new_asks = {ask.cause: ask._replace(text=store.mask(ask.text)) for ask in wanted}
    for cause in old_asks.keys() - new_asks.keys():
        with store.transaction():
            ask = store.asks.update(old_asks[cause], cause=None)
            if ask.state == AskState.OPEN:
                close(store, ask, None)
    for cause, new in new_asks.items():
        old = old_asks.get(cause)
        if not old:
            raise_ask(store, new)
        elif old.state == AskState.OPEN and _is_reworded(old, new):
            store.asks.update(old, text=new.text)


def _is_reworded(old: Ask, new: Ask) -> bool:
    if new.seat:  # It shows the seat's screen, where a clock may tick.
        return progress.mask(old.text) != progress.mask(new.text)
    return old.text != new.text
