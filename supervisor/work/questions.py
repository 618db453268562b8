"""Agents' questions: who has one first, and what becomes of its row until the answer."""

import time
from collections.abc import Iterable, Mapping, Sequence

from supervisor.inbox import asks, messages
from supervisor.model.asks import Ask, AskState
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import SeatState
from supervisor.rules import blocking, dispatch, staffing
from supervisor.rules.queue_state import QueueState
from supervisor.store.store import Store
from supervisor.work.transitions import block_on_ask, find


def raise_question(store: Store, rig: Rig, ask: Ask, *, routine: bool) -> Ask:
    """Raise a seat's ask. The user can answer any, but is told of a routine one only if the lead does not."""
    with store.transaction():
        ask = asks.raise_ask(store, ask, ask.seat or SUPERVISOR)
        row = store.rows.get(ask.row_id) if ask.row_id else None
        involved = (ask.seat, *(row.authors if row else ()))
        leads = [seat for seat in staffing.leads(store.seats.all(rig.name)) if seat.name not in involved]
        if not routine or not leads:
            return ask
        notice = messages.notify(store, rig, leads[0], "question", {"ask": ask, "row": row})
        store.log("ask.referred", ask, ask=ask.id, lead=leads[0].name)
        return store.asks.update(ask, lead=leads[0].name, message_to_lead=notice.id)


def pass_to_user(store: Store, rigs: Mapping[str, Rig], open_asks: Iterable[Ask]) -> None:
    """Pass to the user each question that the lead has had one turn for, and has not answered."""
    for ask in open_asks:
        if ask.message_to_lead and ask.rig in rigs and not _is_with_lead(store, rigs[ask.rig], ask):
            with store.transaction():
                store.asks.update(ask, message_to_lead=None)
                store.log("ask.passed_on", ask, ask=ask.id)


def _is_with_lead(store: Store, rig: Rig, ask: Ask) -> bool:
    message = store.messages.get(ask.message_to_lead)
    lead = store.seats.get(ask.lead)
    if not message or message.answered_at or not lead or staffing.away(lead):
        return False
    return time.time() - ask.created_at < rig.rules.stuck_after


def block_waiting_rows(store: Store, queue: QueueState, decisions: Sequence[dispatch.Decision]) -> None:
    """Block rows that only wait for an answer, if other work can then start."""
    resting = {
        seat.name
        for seat in queue.seats
        if seat.state in (SeatState.IDLE, SeatState.ASLEEP) and seat.name not in queue.engaged
    }
    owned = {row.id: row for row in queue.rows if row.owner in resting}
    if not owned:
        return
    rig = next(iter(owned.values())).rig
    waiting: dict[int, Ask] = {}
    for ask in store.asks.open(rig):
        row = owned.get(ask.row_id or 0)
        traits = ask.kind.traits
        if row and ask.seat == row.owner and traits.is_from_seat and traits.seat_waits:
            waiting[row.id] = ask
    in_the_way = blocking.in_the_way(queue, decisions, {number: ask.id for number, ask in waiting.items()})
    for number in in_the_way:
        _block_if_still_waiting(store, owned[number], waiting[number])


def _block_if_still_waiting(store: Store, row: Row, ask: Ask) -> None:
    with store.transaction():
        current = find(store, row.id)
        still_asked = store.asks.get(ask.id)
        is_unchanged = (current.state, current.moved_at) == (RowState.ACTIVE, row.moved_at)
        if (
            is_unchanged
            and still_asked
            and still_asked.state == AskState.OPEN
            and not store.messages.pending(row.owner)
        ):
            block_on_ask(store, current, ask, SUPERVISOR)
