"""Seats that exist for one row: a witness, or a pull request's shepherd. Each lasts until the turn that ends it."""

# What adds and removes a seat is imported late. It loads the schema of team files, which most supervisors never need.

from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.loop import row_errors
from supervisor.model.names import SHEPHERD, SUPERVISOR, WITNESS
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.rules import staffing
from supervisor.seats.failures import Task
from supervisor.session import Session
from supervisor.workers import Workers, row_key

RETRY_AFTER = 20.0  # Seconds after a seat could not be added.


def sweep(
    context: Context, workers: Workers, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat], busy: set[str]
) -> None:
    """Remove the temporary seats that no row needs, and add those that a row waits for."""
    needed_for = {}
    for row in rows:
        name = staffing.temporary_seat(row)
        if name:
            needed_for[name] = row

    for seat in seats:
        is_unneeded = _is_temporary(seat) and seat.name not in needed_for
        if is_unneeded and seat.state != SeatState.WORKING and seat.wanted != DesiredState.GONE:
            from supervisor.ops import roster

            roster.stop(Session(context, None, actor=SUPERVISOR), seat.name, None, remove=True)

    existing = {seat.name for seat in seats}
    for name, row in needed_for.items():
        if staffing.named_seat(row) == name and row_key(row) not in busy and name not in existing:
            job = partial(_add_seat, workers=workers, rig=rig, row=row, name=name)
            workers.start([row_key(row)], job, Task(f"adding {name}", rig))


def _is_temporary(seat: Seat) -> bool:
    return seat.pod == seat.role and seat.role in (WITNESS, SHEPHERD) and seat.member.isdecimal()


def _add_seat(context: Context, workers: Workers, rig: Rig, row: Row, name: str) -> None:
    from supervisor.teams import extra_seats

    role, _, member = name.partition("@")[0].partition("-")
    session = Session(context, None, actor=SUPERVISOR)
    settings = rig.rules.witness.member if role == WITNESS else {}
    try:
        if not context.store.seats.get(name):
            plan = extra_seats.prepare(session, rig, role, member, {"role": role, **settings}, {}, trust=False)
            with context.store.transaction():
                if context.rig(rig.name).state != RigState.DOWN:
                    extra_seats.save(session, plan)
    except Exception as error:  # noqa: BLE001
        row_errors.retry_later(workers, context, row, error, RETRY_AFTER)
