"""Changing a live team, one seat at a time."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import DesiredState, Seat
from supervisor.ops import operation
from supervisor.session import Data, Session

if TYPE_CHECKING:
    from supervisor.teams.resolve import ResolvedTeam


@operation
def stop(session: Session, seat: str, rig: str | None, remove: bool = False) -> Data:
    """Its row goes to another seat if one can take it. Its work is kept either way."""
    session.require_human("stop or remove a seat")
    store = session.store
    with store.transaction():
        found = session.seat(seat, rig)
        cursor = store.events.newest_id()
        if found.wanted != DesiredState.GONE:
            store.seats.update(found, wanted=DesiredState.GONE if remove else DesiredState.DOWN, checked=False)
            store.log("seat.removing" if remove else "seat.stopping", found, session.actor)
    unsent = [message.id for message in store.messages.pending(found.name) if not message.notice and not message.row_id]
    return {"name": found.name, "rig": found.rig, "cursor": cursor, "unsent": unsent}


@operation
def kept(session: Session, seat: str, cursor: int) -> list[str]:
    removals = session.store.events.since(cursor, 1, type="seat.removed", seat=seat)
    if not removals:
        raise RigError(f"{seat} is still there: {session.context.seat(seat).reason}")
    return list(removals[0].data["kept"])


@operation
def add(session: Session, name: str, rig: str | None, settings: Mapping[str, Any], trust: bool = False) -> Data:
    session.require_human("add a seat")
    local, _, named = name.partition("@")
    found = session.rig(named or rig)
    session.require_of(rig, name, found.name)
    if found.state == RigState.DOWN:
        raise RigError(f"{found.name} is down. Start it: rig up {found.name}")
    pod, _, member = local.replace(".", "-", 1).partition("-")
    if not member:
        raise BadInput(f"{name!r} is not a seat's name. Give a pod and a member, like impl-second.")
    seat = enlist(session, prepare(session, found, pod, member, settings, {}, trust))
    session.wake()
    return {"name": seat.name, "rig": found.name}


def prepare(
    session: Session,
    rig: Rig,
    pod: str,
    member: str,
    settings: Mapping[str, Any],
    variables: Mapping[str, str],
    trust: bool,
) -> "ResolvedTeam":
    """What is not given comes from the team file's first member of the same role. The rig's rules stay as they are."""
    from supervisor import runtimes
    from supervisor.runtimes.base import Health
    from supervisor.seats import environment, workspace
    from supervisor.teams import preflight, resolve, starting

    seats = session.store.seats.all(rig.name)
    repo = Path(rig.repo)
    if any(seat.local_name.lower() == f"{pod}-{member}".lower() for seat in seats):
        raise RigError(f"There is already a seat {pod}-{member}. Choose another name, or: rig launch {pod}-{member}")
    known = session.store.rigs.get(rig.name)
    if known:
        session.require_clone(known)
    base = session.context.env(rig.name) if known and known.state != RigState.DOWN else environment.inherited()
    inspector = preflight.Inspector(base, repo, seats, session.home.secrets)
    prompted = rig._replace(rules=rig.rules._replace(vars={**rig.rules.vars, **variables}))
    plan = resolve.one_more(
        prompted, resolve.load_if_there(rig.source, repo), seats, pod, member, settings, inspector.pick
    )
    plan = starting.place(session, plan)
    (seat,) = plan.seats
    machine = starting.choose_machine(session, base)
    health = inspector.health(seat, plan.env[seat.name]) if starting.local(session, [seat]) else Health()
    if health.problems or (health.untrusted and not trust):
        raise RigError(f"{health.problems[0]}." if health.problems else preflight.distrust(seat, repo))
    if health.untrusted:
        runtimes.of(seat).trust(base | plan.env[seat.name], repo)
    if not known:
        workspace.fresh_tip(rig, rig.rules.trunk)
    machine.save(session.home)
    environment.save(
        session.home, rig.name, base, {other.name: session.context.own_variables(other) for other in seats} | plan.env
    )
    return plan._replace(stored=rig)


def enlist(session: Session, plan: "ResolvedTeam") -> Seat:
    from supervisor.teams import enrolment, starting, withholding
    from supervisor.work import notifications

    store = session.store
    with store.transaction():
        if session.context.is_shared:
            enrolment.enrol(session.context, actor=session.actor)
        placed = starting.place(session, plan)
        withholding.keep(session.context, placed.rig, placed.seats)
        old = store.rigs.get(plan.rig.name)
        if not old or old.state == RigState.DOWN:
            rig = (
                store.rigs.update(old, state=RigState.UP)
                if old
                else store.rigs.add(
                    notifications.sealed(session.home, plan.stored or plan.rig)._replace(port=placed.rig.port)
                )
            )
            store.log("rig.up", rig, session.actor)
        starting.save_seats(session, placed)
    return placed.seats[0]
