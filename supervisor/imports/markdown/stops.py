"""Where a plan pauses to ask the user whether to go on."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from supervisor.imports.markdown import order
from supervisor.imports.markdown.tasks import Task


class Autonomy(StrEnum):
    AUTOPILOT = "autopilot"
    STAGE_GATES = "stage-gates"
    STEP_BY_STEP = "step-by-step"


class Stop(NamedTuple):
    place: str  # Such as `the start of Phase 2`.
    is_step: bool = False


def phase_name(task: Task) -> str:
    phase = order.phase_of(task)
    return " ".join(re.sub(order.PARALLEL, "", phase.title).strip(" *#").split()) if phase else ""


def before(leaves: Sequence[Task], gates: Sequence[int], autonomy: Autonomy) -> dict[Task, Stop]:
    """Return each stop, by the task that it comes before."""
    stops = {}
    lines = [leaf.line for leaf in leaves]
    for gate in gates:
        place = bisect_left(lines, gate)
        if place < len(leaves):
            stops[leaves[place]] = Stop(
                f"the gate after {leaves[place - 1].said.title!r}" if place else "the opening gate"
            )
    for earlier, leaf in pairwise(leaves):
        phase = order.phase_of(leaf)
        if phase and phase is not order.phase_of(earlier) and autonomy != Autonomy.AUTOPILOT:
            stops[leaf] = Stop(f"the start of {phase_name(leaf)}")
        elif autonomy == Autonomy.STEP_BY_STEP:
            stops.setdefault(leaf, Stop(f"the step {leaf.said.title!r}", is_step=True))
    return stops


def asking(leaves: Sequence[Task], stops: Mapping[Task, Stop], after: order.Edges) -> dict[Task, Stop]:
    """Return the tasks that must ask. Only the first behind a stop do, since the rest come after one of those."""
    asks = {}
    stop: Stop | None = None
    behind: set[Task] = set()  # The tasks since the last stop.
    is_all_done = True  # Before that stop.
    has_open = False
    for leaf in leaves:
        if leaf in stops:
            stop = stops[leaf]
            behind = set()
            is_all_done = not has_open
        earlier = [other for task in after[leaf] for other in task.leaves() if other in behind]
        has_been_passed = is_all_done and bool(earlier)
        if stop and not leaf.is_done and not has_been_passed and not any(other.holds_back for other in earlier):
            asks[leaf] = stop
        behind.add(leaf)
        has_open |= leaf.holds_back
    return asks
