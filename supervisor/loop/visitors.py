"""Seats that exist for one row: a witness, or a pull request's shepherd. Each lasts until the turn that ends it."""

from collections.abc import Sequence
from functools import partial

from supervisor.loop.routing import SEAT_RESTS, key, set_aside
from supervisor.loop.workers import Workers
from supervisor.model import staffing
from supervisor.model.records import SHEPHERD, SUPERVISOR, WITNESS, Rig, RigState, Row, Seat, SeatState, Wanted
from supervisor.ops import roster
from supervisor.ops.session import Session
from supervisor.seats.failures import Task
from supervisor.seats.site import Site


def sweep(site: Site, workers: Workers, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat], held: set[str]) -> None:
    wanted = {name: row for row in rows if (name := staffing.visitor(row))}
    for seat in seats:
        ours = seat.pod == seat.role and seat.role in (WITNESS, SHEPHERD) and seat.member.isdecimal()
        if ours and seat.name not in wanted and seat.state != SeatState.WORKING and seat.wanted != Wanted.GONE:
            roster.stop(Session(site, None, actor=SUPERVISOR), seat.name, None, remove=True)
    for name, row in wanted.items():
        if staffing.named_seat(row) == name and key(row) not in held and all(seat.name != name for seat in seats):
            workers.start(
                [key(row)], partial(invite, workers=workers, rig=rig, row=row, name=name), Task(f"adding {name}", rig)
            )


def invite(site: Site, workers: Workers, rig: Rig, row: Row, name: str) -> None:
    role, _, member = name.partition("@")[0].partition("-")
    session, settings = Session(site, None, actor=SUPERVISOR), rig.rules.witness.member if role == WITNESS else {}
    try:
        if not site.store.seats.get(name):
            plan = roster.prepare(session, rig, role, member, {"role": role, **settings}, {}, trust=False)
            with site.store.transaction():
                if site.rig(rig.name).state != RigState.DOWN:
                    roster.enlist(session, plan)
    except Exception as error:  # noqa: BLE001
        set_aside(workers, site, row, error, SEAT_RESTS)
