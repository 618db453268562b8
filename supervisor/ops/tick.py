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
CONFIRM_SECONDS = 4  # How long a CLI is given to say which conversation it has resumed.


@operation("run tick")
def revive(session: Session) -> RevivalView:
    """Have a supervisor look at every running seat afresh."""
    installation.take_over(session.home)
    capped_log.trim(session.home.tick_log)
    store = session.store
    cursor = session.store.events.newest_id()
    if not _needs_supervisor(session):
        return {"cursor": cursor, "did": []}
    hung_pid = daemon.end_if_hung(session.home)
    running_pid = daemon.pid(session.home)
    with store.transaction():
        for seat in store.seats.here():
            if seat.launch:
                store.seats.update(seat, reconciled=False)
    session.wake()
    did = []
    if hung_pid:
        did.append(f"ended the supervisor (process {hung_pid}), which had hung")
    if not running_pid:
        did.append("started the supervisor")
    return {"cursor": cursor, "did": did}


def _needs_supervisor(session: Session) -> bool:
    if session.context.is_shared:  # A host must be running to be given seats.
        return session.context.member is not None
    store = session.store
    return any(rig.state != RigState.DOWN for rig in store.rigs.all()) or bool(store.launches.here())


@operation("run tick")
def settled(session: Session) -> bool:
    """Say whether the supervisor has done all that was asked for this machine's seats.

    A CLI may say which conversation it has resumed only a moment after it is ready, so that is waited for too.
    """
    store = session.store
    unconfirmed = [launch for launch in store.launches.here() if launch.resumed and not launch.confirmed]
    if any(is_pending(seat) for seat in store.seats.here()):
        return False
    return not any(0 <= time.time() - (launch.ready_at or 0) < CONFIRM_SECONDS for launch in unconfirmed)


@operation("relaunch seats")
def relaunch_idle(session: Session, after: float) -> None:
    """Ask for the seats that have been idle this long to be launched again.

    The supervisor, which sees the panes, passes over any that is busy, has unsent text or is attached to.
    """
    with session.store.transaction():
        for seat in session.store.seats.here():
            if idleness.is_due_for_relaunch(seat, after, time.time()):
                session.store.seats.update(seat, relaunch=LaunchCause.IDLE)


@operation("run tick")
def outcome(session: Session, cursor: int) -> list[str]:
    """Say what became of each seat that has been launched since the cursor, as far as was seen."""
    events_by_seat: dict[str, list[Event]] = {}
    for event in session.store.events.since(cursor, MAX_EVENTS):
        if event.seat and (event.type == "seat.launched" or event.seat in events_by_seat):
            events_by_seat.setdefault(event.seat, []).append(event)
    lines = [_describe_launch(session, name, events) for name, events in events_by_seat.items()]
    return [line for line in lines if line]


def _describe_launch(session: Session, name: str, events: list[Event]) -> str | None:
    launched = events[0].data
    types = {event.type for event in events}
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
    if "seat.resumed" in types:
        return f"{did}, in its own conversation"
    return f"{did}; its CLI has not yet said which conversation it resumed"
