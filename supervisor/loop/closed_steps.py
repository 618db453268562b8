"""The part of a sweep that takes a seat past those steps of its list whose accounts are closed for long."""

import time
from functools import partial

from supervisor.context import Context
from supervisor.loop.snapshot import Pass
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import Limit, Seat, SeatState
from supervisor.rules import accounts, steps, takeovers
from supervisor.seats import stopping
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat
from supervisor.work import stuck_seats
from supervisor.workers import Workers


def pass_over(this_pass: Pass, workers: Workers, seat: Seat) -> bool:
    """Note which steps are closed, and have a seat that waits at one leave it. Return whether anything was done."""
    store = this_pass.context.store
    rig = this_pass.snapshot.rigs[seat.rig]
    closed = takeovers.closed_steps(rig, seat, time.time())
    if closed != seat.closed_steps:
        store.seats.update(seat, closed_steps=closed)
        return True
    if seat.choice.step not in closed or seat.state != SeatState.LIMITED or rig.state != RigState.UP:
        return False
    row = this_pass.snapshot.owned_rows.get(seat.name)
    if row:
        return _move_to_open_step(this_pass.context, rig, seat, row)
    observed = this_pass.observed_seats.get(seat.name)
    owes_an_answer = seat.limit.cut or seat.name in this_pass.snapshot.messages
    if owes_an_answer or (observed and (observed.attended or seat.has_unsent_text)):
        return False
    return workers.start([seat.name], partial(_put_to_sleep, seat=seat, observed=observed), Task("resting it", seat))


def _move_to_open_step(context: Context, rig: Rig, seat: Seat, row: Row) -> bool:
    closure = accounts.closure(rig, seat, time.time())
    if not closure or row.hold or seat.focus.next or steps.is_closed_for(row, seat):
        return False
    if not takeovers.keeps_review_independent(row, seat, context.store.seats.all(rig.name), rig.rules):
        return False
    stuck_seats.move_row(context.store, row, seat, closure)
    return True


def _put_to_sleep(context: Context, seat: Seat, observed: ObservedSeat | None) -> None:
    """Stop a limited CLI, so that the seat can be given a row. It then wakes at an open step."""
    stopping.stop(context, seat.name, observed.pane if observed else None, observed, sleep=True)
    current = context.seat(seat.name)
    if not current.launch:
        context.store.seats.update(current, limit=Limit())
