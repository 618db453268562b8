"""How far seats may go by themselves. Each limit is counted afresh when the user does anything to the rig."""

from typing import NamedTuple

from supervisor.model.names import SUPERVISOR
from supervisor.model.rows import Hold, HoldCause
from supervisor.model.seats import Seat

MESSAGES = 12  # From one seat to another, while neither takes up or finishes a row.
REPLIES = 12  # In one chain of seats answering seats, whatever else goes on.
BLOCKS = 8  # Of one row, by `rig block` until a time or on another row.
SCHEDULES = 10
MOST_FILED = 1000  # Past this, a seat's rows are refused rather than held.
PLANNERS = ("lead", "planner", "architect", "operator")


class Allowance(NamedTuple):
    """How many rows a seat may file before they are put on hold."""

    rows: int
    raised: int  # Rows that it has put above routine priority.


def allowance(seat: Seat) -> Allowance:
    return Allowance(150, 50) if seat.role in PLANNERS else Allowance(20, 5)


def flood_hold(seat: Seat) -> Hold:
    """Return the hold for the rows that a seat files beyond its allowance."""
    most = allowance(seat)
    filed = f"over {most.rows} rows, or over {most.raised} that are not routine"
    return Hold(SUPERVISOR, f"{seat.local_name} has filed {filed}, since you last did anything", HoldCause.FLOOD)


def fruitless_turns(agents: int) -> int:
    """Count the turns after which a team that has finished nothing is paused.

    By default a row has at most six rounds of three stages, and a few reminders. So even if every seat began at once
    on a row that took all of that, the first would land sooner.
    """
    return max(100, 25 * agents)
