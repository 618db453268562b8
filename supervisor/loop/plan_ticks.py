"""The part of a sweep that has finished rows ticked in their plans, where their landings have not."""

import time
from collections.abc import Sequence
from functools import partial

from supervisor.context import Context
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row
from supervisor.seats.failures import Task
from supervisor.work import late_ticks
from supervisor.workers import Workers

LOOK_EVERY = 300  # While ticks wait, the user may commit the plan or begin to edit it.


class PlanTicks:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._last_looks: dict[str, tuple[object, float]] = {}  # By rig: a stamp, and when it was taken.

    def sweep(self, context: Context, rig: Rig, rows: Sequence[Row], busy: set[str]) -> None:
        waiting = context.store.rows.to_tick(rig.name)
        key = f"the ticks of {rig.name}"
        if not waiting or rig.state != RigState.UP or key in busy:
            return
        has_own_row = late_ticks.has_row_on_its_way(rows)
        wanted = [(row.id, row.base, row.reverted_by) for row in waiting]
        stamp = (wanted, late_ticks.plans_at_work(rows), has_own_row)
        task = Task("ticking its plans", rig)
        last_stamp, looked_at = self._last_looks.get(rig.name, (None, 0))
        is_due = task.failure or stamp != last_stamp or time.monotonic() - looked_at > LOOK_EVERY
        if is_due and self._workers.start([key], partial(late_ticks.catch_up, rig=rig), task):
            self._last_looks[rig.name] = (stamp, time.monotonic())
