"""What a seat is told of the work that was done on its stage by somebody else, or that it had to let go of."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.context import Context
from supervisor.model.rows import Assignment, Row
from supervisor.model.seats import Seat
from supervisor.rules import actions, steps
from supervisor.rules.transitions import Move
from supervisor.seats import recording


class Takeover(NamedTuple):
    seat: str
    steps: str


def last_steps(context: Context, seat: Seat, row: Row, assignments: Sequence[Assignment]) -> Takeover | None:
    """Return the last actions taken at the row's stage.

    There are none if nobody has owned this stage, or if the seat goes on with its own work after a verdict or a wait.
    """
    last = next((past for past in reversed(assignments) if past.stage == row.stage and past.ended_at), None)
    if not last:
        return None
    is_same_agent = last.seat == seat.name and last.choice == steps.for_row(row, seat).choice
    if is_same_agent and last.outcome != Move.RELEASE:
        return None
    last_owner = context.store.seats.get(last.seat)
    if last_owner:
        recording.try_to_catch_up(context, last_owner)
    at_this_stage = {past.id for past in assignments if past.stage == row.stage}
    done = [action for action in context.store.actions.of(row.id) if action.assignment in at_this_stage]
    return Takeover(done[-1].seat, actions.digest(done)) if done else None
