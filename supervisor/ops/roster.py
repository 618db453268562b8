"""Changing a live team, one seat at a time."""

from collections.abc import Mapping
from typing import Any

from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import RigState
from supervisor.model.seats import DesiredState
from supervisor.ops import operation
from supervisor.session import Session
from supervisor.teams import extra_seats
from supervisor.views.seats import NamedSeatView, StoppingSeatView


@operation("stop or remove a seat")
def stop(session: Session, seat: str, rig: str | None, remove: bool = False) -> StoppingSeatView:
    """Ask for a seat to be stopped or removed.

    Its row goes to another seat if one can take it. Its work is kept either way.
    """
    store = session.store
    with store.transaction():
        target = session.seat(seat, rig)
        cursor = store.events.newest_id()
        if target.wanted != DesiredState.GONE:
            store.seats.update(target, wanted=DesiredState.GONE if remove else DesiredState.DOWN, reconciled=False)
            store.log("seat.removing" if remove else "seat.stopping", target, session.actor)
    unsent = [
        message.id for message in store.messages.pending(target.name) if not message.notice and not message.row_id
    ]
    return {"name": target.name, "rig": target.rig, "cursor": cursor, "unsent": unsent}


@operation("stop or remove a seat")
def kept(session: Session, seat: str, cursor: int) -> list[str]:
    """List the work that was kept of a seat that has been removed since the cursor."""
    removals = session.store.events.since(cursor, 1, type="seat.removed", seat=seat)
    if not removals:
        raise RigError(f"{seat} is still there: {session.context.seat(seat).reason}")
    return list(removals[0].data["kept"])


@operation("add a seat")
def add(
    session: Session, name: str, rig: str | None, settings: Mapping[str, Any], trust: bool = False
) -> NamedSeatView:
    """Add a seat that the team file does not list."""
    local_name, rig = session.address(name, rig)
    team = session.rig(rig)
    if team.state == RigState.DOWN:
        raise RigError(f"{team.name} is down. Start it: rig up {team.name}")
    pod, _, member = local_name.replace(".", "-", 1).partition("-")
    if not member:
        raise BadInput(f"{name!r} is not a seat's name. Give a pod and a member, like impl-second.")

    seat = extra_seats.save(session, extra_seats.prepare(session, team, pod, member, settings, {}, trust))
    session.wake()
    return {"name": seat.name, "rig": team.name}
