"""The one place where a seat's state is written."""

import time
from typing import Unpack

from supervisor.model.names import SUPERVISOR
from supervisor.model.seats import DesiredState, Launch, LaunchCause, RelayStage, Seat, SeatChanges, SeatState
from supervisor.store.store import Store


def set_state(
    store: Store, seat: Seat, state: SeatState, reason: str, /, actor: str = SUPERVISOR, **changes: Unpack[SeatChanges]
) -> Seat:
    with store.transaction():
        now = store.seats.get(seat.name) or seat
        if now.host != seat.host:
            return now  # It has moved to another host, which is the one that knows its state.
        seat = now
        if state != seat.state:
            changes.setdefault("since", time.time())
            store.log(f"seat.{state}", seat, actor, reason=reason)
        changes.setdefault("reconciled", True)
        changes["state"] = state
        changes["reason"] = reason
        return store.seats.update(seat, **changes)


def request_start(store: Store, seat: Seat, actor: str, **changes: Unpack[SeatChanges]) -> Seat:
    """A human wants this seat running, whatever became of it before."""
    changes |= {"wanted": DesiredState.UP, "reconciled": False}
    if seat.launch:
        return store.seats.update(seat, **changes)
    changes |= {"relaunch": LaunchCause.ASKED, "not_before": 0, "forgiven_at": time.time()}
    return set_state(store, seat, SeatState.STARTING, "waiting for the supervisor", actor, **changes)


def lose_conversation(store: Store, seat: Seat, launch: Launch) -> Seat:
    store.log("seat.conversation_lost", seat, conversation=launch.resumed)
    relay = seat.relay._replace(stage=RelayStage.READY, why="it could not be resumed", at=time.time())
    return store.seats.update(seat, relay=relay)
