"""Giving a row to a seat on another host.

The rig's leader offers the row. The seat's own host prepares the worktree, and hands the row over.
"""

from collections.abc import Callable, Sequence
from functools import partial

from supervisor.cluster.peers import HandOver
from supervisor.context import Context
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.rules import availability
from supervisor.work import assign
from supervisor.work.transitions import find
from supervisor.workers import Workers, hand_over_task, row_key


class Offers:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._offered_to: dict[int, str] = {}  # By row, as of the last pass.

    def make(self, context: Context, row: Row, seat: Seat) -> None:
        """Push the row's work, and offer it to the seat unless either has changed since that was decided."""
        context.sharing.publish(context.rig(row.rig), row)
        with context.store.transaction():
            if context.leads(context.rig(row.rig)) and assign.is_still_wanted(context, row, seat):
                reason = f"going to {seat.local_name}, on {seat.host}"
                context.store.rows.update(row, offered_to=seat.name, reason=reason)

    def follow(
        self, context: Context, rows: Sequence[Row], seats: Sequence[Seat], on_failure: Callable[[str], None]
    ) -> list[Row]:
        """Withdraw each offer that is not to a free one of these seats. Return the rows as they then stand."""
        by_name = {seat.name: seat for seat in seats}
        current_rows = []
        for row in rows:
            offered_before = self._offered_to.pop(row.id, None)
            if row.routing.offered_to:
                seat = by_name.get(row.routing.offered_to)
                if seat and availability.is_free(seat, has_messages=False):
                    self._offered_to[row.id] = seat.name
                else:
                    row = _withdraw(context, row)
            elif offered_before and row.problems.last_error:
                on_failure(offered_before)
            current_rows.append(row)
        return current_rows

    def take(
        self,
        context: Context,
        seats: Sequence[Seat],
        busy: set[str],
        is_engaged: Callable[[Seat], bool],
        hand_over: HandOver,
    ) -> None:
        """Start a hand-over for each row that is offered to a free seat on this host."""
        by_name = {seat.name: seat for seat in seats}
        for row in context.store.rows.offered_here():
            seat = by_name.get(row.routing.offered_to or "")
            if not seat or availability.why_not_resting(seat) or row_key(row) in busy or is_engaged(seat):
                continue
            keys = [row_key(row), seat.name]
            busy.update(keys)
            job = partial(_take_one, row=row, seat=seat, hand_over=hand_over)
            self._workers.start(keys, job, hand_over_task(row, seat))


def _take_one(context: Context, row: Row, seat: Seat, hand_over: HandOver) -> None:
    try:
        hand_over(context, row, seat)
    finally:
        _withdraw(context, row)


def _withdraw(context: Context, row: Row) -> Row:
    """Withdraw the row's offer, unless another has replaced it."""
    with context.store.transaction():
        current = find(context.store, row.id)
        if current.routing.offered_to != row.routing.offered_to:
            return current
        return context.store.rows.update(current, offered_to=None)
