"""Keeping the operator informed: of asks as they come, and of the day once a day."""

import time

from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.rooms import Purpose
from supervisor.model.seats import Seat
from supervisor.planning import rooms
from supervisor.rules import budget
from supervisor.store.store import Store

SUMMARY_AT = 9 * 3600  # After local midnight.
TOLD_AT_ONCE = 10


def may_answer(rig: Rig, ask: Ask) -> bool:
    """Say whether the user has permitted the operator to answer an ask. Only the user approves commands."""
    delegated = rig.delegated
    has_expired = delegated.until is not None and time.time() >= delegated.until
    return ask.kind in delegated.kinds and not has_expired and not ask.verify


def _has_activity(store: Store, rig: str, since: float) -> bool:
    return any(event.at > since for event in store.events.latest(1, rig=rig, types=["row.*", "ask.*"]))


def inform(store: Store, rig: Rig, seat: Seat) -> None:
    """Tell a free operator of new asks, and ask for the day's summary. With no news it costs no turn."""
    room = rooms.room_of(store, rig.name)
    now = time.time()
    teams = {team.name: team for team in store.rigs.all(RigKind.TEAM)}
    new_asks = _asks_after(store, room.last_ask_reported, teams)
    morning = budget.start_of_day(now) + SUMMARY_AT
    last = room.summarized_at or rig.created_at
    is_summary_due = last < morning <= now
    if not (new_asks or is_summary_due) or room.busy:
        return
    with store.transaction():
        eventful = is_summary_due and any(_has_activity(store, name, last) for name in teams)
        new_asks = new_asks[:TOLD_AT_ONCE]
        room = rooms.save(
            store,
            room,
            last_ask_reported=max([room.last_ask_reported, *(ask.id for ask in new_asks)]),
            summarized_at=now if is_summary_due else last,
        )
        if new_asks or eventful:
            asks = [{"ask": ask, "mine": may_answer(teams[ask.rig], ask)} for ask in new_asks]
            rooms.give_turn(store, rig, room, seat.name, Purpose.NEWS, asks=asks, summary=eventful)


def _asks_after(store: Store, last_reported: int, teams: dict[str, Rig]) -> list[Ask]:
    """List the teams' newer open asks, of the kinds that can be delegated."""
    return [
        ask for ask in store.asks.open() if ask.id > last_reported and ask.rig in teams and ask.kind.traits.is_delegable
    ]
