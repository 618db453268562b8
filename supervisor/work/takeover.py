"""What a seat is told of the work that was done on its stage by somebody else, or that it had to let go of."""

from collections.abc import Sequence
from typing import NamedTuple

from supervisor.context import Context
from supervisor.model.rows import Assignment, Row
from supervisor.model.seats import Seat
from supervisor.rules import actions, steps
from supervisor.rules.transitions import Move
from supervisor.seats import recording

MOST_NOTE = 3000  # Characters.


class Takeover(NamedTuple):
    seat: str
    steps: str
    why: str  # Why it let go of the row. Empty if it ended the stage itself.
    note: str  # The latest hand-over note that it wrote or was given there.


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
    has_begun = last.seat in row.authors or any(action.assignment == last.id for action in done)
    why = last.summary if last.outcome == Move.RELEASE and has_begun else ""
    if not done and not why:
        return None
    is_still_there = last_owner is not None and last_owner.focus.row == row.id
    note = last_owner.note if last_owner and is_still_there else last.note
    note = actions.shortened(note, MOST_NOTE) if why else ""
    return Takeover(done[-1].seat if done else last.seat, actions.digest(done), why, note)
