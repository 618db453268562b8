"""The one place where a seat's state is written."""

import time
from typing import Unpack

from supervisor.model.names import SUPERVISOR
from supervisor.model.seats import DesiredState, Launch, LaunchCause, RelayStage, Seat, SeatChanges, SeatState
from supervisor.store.store import Store


def set_state(
    store: Store, seat: Seat, state: SeatState, reason: str, /, actor: str = SUPERVISOR, **changes: Unpack[SeatChanges]
) -> Seat:
    """Write a seat's state and reason, and log a change of state. Unless told otherwise, mark the seat reconciled."""
    with store.transaction():
        current = store.seats.get(seat.name) or seat
        if current.host != seat.host:
            return current  # It has moved to another host, which is the one that knows its state.
        seat = current
        if state != seat.state:
            changes.setdefault("since", time.time())
            store.log(f"seat.{state}", seat, actor, reason=reason)
        changes.setdefault("reconciled", True)
        changes["state"] = state
        changes["reason"] = reason
        return store.seats.update(seat, **changes)


def request_start(store: Store, seat: Seat, actor: str, **changes: Unpack[SeatChanges]) -> Seat:
    """Record that the user wants a seat running, whatever became of it before."""
    changes |= {"wanted": DesiredState.UP, "reconciled": False}
    if seat.launch:
        return store.seats.update(seat, **changes)
    changes |= {"relaunch": LaunchCause.ASKED, "not_before": 0, "forgiven_at": time.time()}
    return set_state(store, seat, SeatState.STARTING, "waiting for the supervisor", actor, **changes)


def lose_conversation(store: Store, seat: Seat, launch: Launch) -> Seat:
    """Record that a conversation could not be resumed, so that the next launch starts from a hand-over note."""
    store.log("seat.conversation_lost", seat, conversation=launch.resumed)
    relay = seat.relay._replace(stage=RelayStage.READY, why="it could not be resumed", at=time.time())
    return store.seats.update(seat, relay=relay)
