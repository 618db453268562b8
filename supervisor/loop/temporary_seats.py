"""Seats that exist for one row: a witness, or a pull request's shepherd. Each lasts until the turn that ends it."""

from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.loop.row_dispatch import SEAT_RESTS, key, set_aside
from supervisor.model.names import SHEPHERD, SUPERVISOR, WITNESS
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.ops import roster
from supervisor.rules import staffing
from supervisor.seats.failures import Task
from supervisor.session import Session
from supervisor.teams import extra_seats
from supervisor.workers import Workers


def sweep(
    context: Context, workers: Workers, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat], held: set[str]
) -> None:
    wanted = {name: row for row in rows if (name := staffing.visitor(row))}
    for seat in seats:
        ours = seat.pod == seat.role and seat.role in (WITNESS, SHEPHERD) and seat.member.isdecimal()
        if ours and seat.name not in wanted and seat.state != SeatState.WORKING and seat.wanted != DesiredState.GONE:
            roster.stop(Session(context, None, actor=SUPERVISOR), seat.name, None, remove=True)
    for name, row in wanted.items():
        if staffing.named_seat(row) == name and key(row) not in held and all(seat.name != name for seat in seats):
            workers.start(
                [key(row)], partial(_invite, workers=workers, rig=rig, row=row, name=name), Task(f"adding {name}", rig)
            )


def _invite(context: Context, workers: Workers, rig: Rig, row: Row, name: str) -> None:
    role, _, member = name.partition("@")[0].partition("-")
    session = Session(context, None, actor=SUPERVISOR)
    settings = rig.rules.witness.member if role == WITNESS else {}
    try:
        if not context.store.seats.get(name):
            plan = extra_seats.prepare(session, rig, role, member, {"role": role, **settings}, {}, trust=False)
            with context.store.transaction():
                if context.rig(rig.name).state != RigState.DOWN:
                    extra_seats.enlist(session, plan)
    except Exception as error:  # noqa: BLE001
        set_aside(workers, context, row, error, SEAT_RESTS)
