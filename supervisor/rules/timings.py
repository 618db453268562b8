"""Where time went, from the log: a row's way through its stages, and how busy a seat has been."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from supervisor.model.events import Event
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState

ENDS = (RowState.DONE, RowState.CANCELLED)


class Leg(NamedTuple):
    """A stretch of time that a row spent in one stage and state."""

    stage: str
    state: str
    seat: str | None
    start: float
    seconds: float

    @property
    def worked(self) -> bool:
        return self.state == RowState.ACTIVE


class Pace(NamedTuple):
    """How long rows take at one stage."""

    median: float
    waiting: float  # A share of all the time spent at the stage.
    visits: int


def legs(events: Iterable[Event], now: float) -> list[Leg]:
    """Return the legs of one row's events. The event that makes a row names no stage, so the next one supplies it."""
    moves = [event for event in events if event.type.startswith("row.") and "state" in event.data]
    timeline = []
    for move, following in pairwise([*moves, None]):
        if not move or move.data["state"] in ENDS:
            continue
        state = move.data["state"]
        stage = move.data.get("stage") or (following.data.get("stage", "") if following else "")
        seat = move.seat if state == RowState.ACTIVE else None
        end = following.at if following else now
        timeline.append(Leg(stage, state, seat, move.at, max(0, end - move.at)))
    return timeline


def paces(events: Iterable[Event], now: float) -> dict[str, Pace]:
    """Return each stage's pace, over the rows whose time there is over and is all in these events. Rework counts."""
    by_row: dict[int | None, list[Event]] = defaultdict(list)
    for event in events:
        if not event.type.startswith("row.attempt_"):  # A race counts once, as its row.
            by_row[event.row_id].append(event)
    visits_by_stage: dict[str, list[list[Leg]]] = defaultdict(list)
    for own in by_row.values():
        for stage, visit in _complete_visits(own, now).items():
            visits_by_stage[stage].append(visit)
    by_stage = {}
    for stage, visits in visits_by_stage.items():
        totals = [sum(leg.seconds for leg in visit) for visit in visits]
        waited = sum(leg.seconds for visit in visits for leg in visit if not leg.worked)
        by_stage[stage] = Pace(median(totals), waited / (sum(totals) or 1), len(visits))
    return by_stage


def _complete_visits(events: Sequence[Event], now: float) -> dict[str, list[Leg]]:
    """Return one row's legs by stage, without a stage that began before these events or is not over."""
    timeline = legs(events, now)
    stages = {leg.stage for leg in timeline}
    if timeline and events[0].type not in ("row.created", "row.imported"):
        stages.discard(timeline[0].stage)
    if timeline and not any(event.data.get("state") in ENDS for event in events):
        stages.discard(timeline[-1].stage)
    return {stage: [leg for leg in timeline if leg.stage == stage] for stage in stages}


def activity(changes: Sequence[tuple[float, str]], before: str, start: float, end: float, steps: int) -> list[float]:
    """Return the share of each step of time that a seat spent working.

    `changes` are its states, with when each began.
    """
    shares = [0.0] * steps
    step = (end - start) / steps
    for (began, state), (ended, _) in pairwise([(start, before), *changes, (end, "")]):
        if state == SeatState.WORKING:
            for index in range(max(0, int((began - start) / step)), min(steps, int((ended - start) / step) + 1)):
                shares[index] += (
                    max(0, min(ended, start + (index + 1) * step) - max(began, start + index * step)) / step
                )
    return [round(share, 2) for share in shares]
