"""Asks as records: raising and closing them."""

import time
from collections.abc import Sequence

from supervisor.model.asks import Ask, AskState
from supervisor.model.messages import MessageState
from supervisor.model.names import SUPERVISOR
from supervisor.rules.progress import mask
from supervisor.store.store import Store


def raise_ask(store: Store, ask: Ask, actor: str = SUPERVISOR) -> Ask:
    with store.transaction():
        ask = store.asks.add(ask._replace(created_at=time.time()))
        store.log("ask.raised", ask, actor, ask=ask.id, kind=ask.kind, text=ask.text[:200])
    return ask


def close(store: Store, ask: Ask, answer: str | None, actor: str = SUPERVISOR) -> Ask:
    state = AskState.WITHDRAWN if answer is None else AskState.ANSWERED
    answered_by = None if answer is None else actor
    with store.transaction():
        store.log(f"ask.{state}", ask, actor, ask=ask.id)
        if ask.errand and (errand := store.messages.get(ask.errand)) and errand.state == MessageState.QUEUED:
            reason = f"ask {ask.id} was {state} first"
            store.messages.update(
                errand, state=MessageState.FAILED, reason=reason, pending=False, answered_at=time.time()
            )
            store.log("message.failed", errand, message=errand.id, reason=reason)
        return store.asks.update(
            ask, state=state, answer=answer, answered_by=answered_by, errand=None, closed_at=time.time()
        )


def sync_standing(store: Store, standing: Sequence[Ask], wanted: Sequence[Ask]) -> None:
    """Keep one ask for each cause that holds now. One whose cause has gone is withdrawn, and may be raised afresh."""
    have = {ask.cause: ask for ask in standing}
    want = {ask.cause: ask._replace(text=store.mask(ask.text)) for ask in wanted}
    for cause in have.keys() - want.keys():
        with store.transaction():
            ask = store.asks.update(have[cause], cause=None)
            if ask.state == AskState.OPEN:
                close(store, ask, None)
    for cause, ask in want.items():
        if cause not in have:
            raise_ask(store, ask)
        elif _differs(have[cause], ask) and have[cause].state == AskState.OPEN:
            store.asks.update(have[cause], text=ask.text)


def _differs(old: Ask, new: Ask) -> bool:
    """A seat's shows its screen, where a clock may tick."""
    return mask(old.text) != mask(new.text) if new.seat else old.text != new.text


MAX_OPEN = 20  # For one seat. More than this is a loop.
