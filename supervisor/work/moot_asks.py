"""Withdrawing the asks that an answer could no longer do anything for.

An ask that stands for a condition is withdrawn by `asks.sync_standing`, and one about a row ends with that row.
"""

from collections.abc import Collection

from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.store.store import Store

# All that the answer does is to let the rows go on that are blocked on the ask.
FOR_BLOCKED_ROWS = (AskKind.PAUSE, AskKind.RED, AskKind.UNTESTED, AskKind.ROUNDS, AskKind.PARKED, AskKind.MODEL)
# All that the answer does is done for the seat, unless the ask is about a row too.
FOR_A_SEAT = (AskKind.QUESTION, AskKind.FOLDER, AskKind.DENIED, AskKind.ROW_BUDGET)


def holds_up_nothing(store: Store, ask: Ask) -> bool:
    """Say whether the ask was raised for the rows that it blocks, and none of them is left."""
    return ask.kind in FOR_BLOCKED_ROWS and not store.rows.blocked_on(ask)


def _is_for_nobody(ask: Ask, seats: Collection[str]) -> bool:
    return ask.kind in FOR_A_SEAT and ask.seat is not None and ask.seat not in seats and not ask.row_id


def withdraw(store: Store, rig: str, seats: Collection[str], awaited: Collection[int | None]) -> None:
    """Withdraw a rig's moot asks. `seats` and the `awaited` asks are as last seen, and spare most sweeps a write."""
    for ask in store.asks.open(rig):
        if (ask.kind in FOR_BLOCKED_ROWS and ask.id not in awaited) or _is_for_nobody(ask, seats):
            _withdraw_if_still_moot(store, ask)


def _withdraw_if_still_moot(store: Store, ask: Ask) -> None:
    with store.transaction():
        current = store.asks.get(ask.id)
        seats = [seat.name for seat in store.seats.all(ask.rig)]
        if current and current.state == AskState.OPEN and (holds_up_nothing(store, ask) or _is_for_nobody(ask, seats)):
            asks.close(store, current, None)
