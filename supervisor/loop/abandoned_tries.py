"""The part of a sweep that clears away what a killed `rig try` has left: its services, processes and worktree."""

from collections.abc import Mapping
from functools import partial

from supervisor.context import Context
from supervisor.model.rigs import Rig
from supervisor.seats.failures import Task
from supervisor.work import tries
from supervisor.workers import Workers


def sweep(context: Context, workers: Workers, rigs: Mapping[str, Rig], busy: set[str]) -> None:
    for trial in tries.recorded(context.home):
        key = f"try {trial.slot}"
        if key not in busy and not tries.is_running(context.home, trial):
            job = partial(tries.clear_if_abandoned, slot=trial.slot)
            workers.start([key], job, Task(f"clearing away a try of row {trial.row}", rigs.get(trial.rig)))
