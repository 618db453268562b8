"""The part of a sweep that clears away what a killed `rig try` has left: its services, processes and worktree."""

from collections.abc import Mapping
from functools import partial

from supervisor.context import Context
from supervisor.model.rigs import Rig
from supervisor.seats.failures import Task
from supervisor.work import tries
from supervisor.workers import Workers


def sweep(context: Context, workers: Workers, rigs: Mapping[str, Rig], busy: set[str]) -> None:
    for attempt in tries.recorded(context.home):
        key = f"try {attempt.slot}"
        if key not in busy and not tries.is_running(context.home, attempt):
            job = partial(tries.clear_if_abandoned, slot=attempt.slot)
            workers.start([key], job, Task(f"clearing away a try of row {attempt.row}", rigs.get(attempt.rig)))
