"""`rig tick`. It only asks: the one supervisor acts, so runs that overlap cannot do anything twice."""

import time

from supervisor.host import capped_log, daemon, installation
from supervisor.model.events import Event
from supervisor.model.rigs import RigState
from supervisor.model.seats import LaunchCause, SeatState
from supervisor.ops import operation
from supervisor.rules import idleness
from supervisor.session import Session
from supervisor.views.maintenance import RevivalView
from supervisor.views.seats import is_pending

MAX_EVENTS = 100_000
CONFIRMS = 4


@operation("run tick")
def revive(session: Session) -> RevivalView:
    """Have a supervisor look at every running seat afresh."""
    installation.take_over(session.home)
    capped_log.trim(session.home.tick_log)
    store = session.store
    cursor = session.store.events.newest_id()
    idle = all(rig.state == RigState.DOWN for rig in store.rigs.all()) and not store.launches.here()
    if not session.context.member if session.context.is_shared else idle:  # A host must be there to be given seats.
        return {"cursor": cursor, "did": []}
    hung = daemon.end_if_hung(session.home)
    was = daemon.pid(session.home)
    with store.transaction():
        for seat in store.seats.here():
            if seat.launch:
                store.seats.update(seat, reconciled=False)
    session.wake()
    did = []
    if hung:
        did.append(f"ended the supervisor (process {hung}), which had hung")
    if not was:
        did.append("started the supervisor")
    return {"cursor": cursor, "did": did}


@operation("run tick")
def settled(session: Session) -> bool:
    """A CLI may say which conversation it has resumed only a moment after it is ready."""
    store = session.store
    unconfirmed = [live for live in store.launches.here() if live.resumed and not live.confirmed]
    return not any(map(is_pending, store.seats.here())) and all(
        not 0 <= time.time() - (live.ready_at or 0) < CONFIRMS for live in unconfirmed
    )


@operation("relaunch seats")
def relaunch_idle(session: Session, after: float) -> None:
    """The supervisor, which sees the panes, passes over any that is busy, has a draft or is attached to."""
    with session.store.transaction():
        for seat in session.store.seats.here():
            if idleness.is_due_for_relaunch(seat, after, time.time()):
                session.store.seats.update(seat, relaunch=LaunchCause.IDLE)


@operation("run tick")
def outcome(session: Session, cursor: int) -> list[str]:
    """What became of each seat that has been launched since the cursor, as far as was seen."""
    stories: dict[str, list[Event]] = {}
    for event in session.store.events.since(cursor, MAX_EVENTS):
        if event.seat and (event.type == "seat.launched" or event.seat in stories):
            stories.setdefault(event.seat, []).append(event)
    return [told for name, story in stories.items() if (told := _tell(session, name, story))]


def _tell(session: Session, name: str, story: list[Event]) -> str | None:
    launched = story[0].data
    types = {event.type for event in story}
    seat = session.store.seats.get(name)
    if not seat or not session.context.runs(seat) or launched["cause"] not in (LaunchCause.IDLE, LaunchCause.RESTART):
        return None
    did = f"relaunched {name}, which was idle" if launched["cause"] == LaunchCause.IDLE else f"restored {name}"
    if seat.state in (SeatState.FAILED, SeatState.STARTING, SeatState.UNKNOWN):
        return f"{did}, but it is {seat.state}: {seat.reason}"
    if "seat.conversation_lost" in types:
        return f"{did}; its conversation did not come back, so it starts from a hand-over note"
    if not launched["resumed"]:
        return did
    return (
        f"{did}, in its own conversation"
        if "seat.resumed" in types
        else f"{did}; its CLI has not yet said which conversation it resumed"
    )
