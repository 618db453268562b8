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
    stage: str
    state: str
    seat: str | None
    start: float
    seconds: float

    @property
    def worked(self) -> bool:
        return self.state == RowState.ACTIVE


class Pace(NamedTuple):
    median: float
    waiting: float  # A share of all the time spent at the stage.
    visits: int


def legs(events: Iterable[Event], now: float) -> list[Leg]:
    """From one row's events. The event that makes a row names no stage, so the next one supplies it."""
    moves = [event for event in events if event.type.startswith("row.") and "state" in event.data]
    found = []
    for move, following in pairwise([*moves, None]):
        if move and (state := move.data["state"]) not in ENDS:
            stage = move.data.get("stage") or (following.data.get("stage", "") if following else "")
            seat = move.seat if state == RowState.ACTIVE else None
            found.append(Leg(stage, state, seat, move.at, max(0, (following.at if following else now) - move.at)))
    return found


def paces(events: Iterable[Event], now: float) -> dict[str, Pace]:
    """Over the rows whose whole time at a stage is in these events, and is over. Rework counts towards it."""
    by_row: dict[int | None, list[Event]] = defaultdict(list)
    for event in events:
        by_row[event.row_id].append(event)
    spells: dict[str, list[list[Leg]]] = defaultdict(list)
    for own in by_row.values():
        way = legs(own, now)
        partial = {way[0].stage} if way and own[0].type not in ("row.created", "row.imported") else set()
        partial |= {way[-1].stage} if way and not any(event.data.get("state") in ENDS for event in own) else set()
        for stage in {leg.stage for leg in way} - partial:
            spells[stage].append([leg for leg in way if leg.stage == stage])
    found = {}
    for stage, visits in spells.items():
        totals = [sum(leg.seconds for leg in visit) for visit in visits]
        waited = sum(leg.seconds for visit in visits for leg in visit if not leg.worked)
        found[stage] = Pace(median(totals), waited / (sum(totals) or 1), len(visits))
    return found


def activity(changes: Sequence[tuple[float, str]], before: str, start: float, end: float, steps: int) -> list[float]:
    """The share of each step of time that a seat spent working. `changes` are its states, with when each began."""
    shares = [0.0] * steps
    step = (end - start) / steps
    for (began, state), (ended, _) in pairwise([(start, before), *changes, (end, "")]):
        if state == SeatState.WORKING:
            for n in range(max(0, int((began - start) / step)), min(steps, int((ended - start) / step) + 1)):
                shares[n] += max(0, min(ended, start + (n + 1) * step) - max(began, start + n * step)) / step
    return [round(share, 2) for share in shares]
