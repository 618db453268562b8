"""Reading what a row's agents have run."""

from collections.abc import Iterable, Sequence

from supervisor.model.actions import Action, ActionKind
from supervisor.model.names import HUMAN
from supervisor.model.rows import Assignment
from supervisor.model.text import matcher
from supervisor.ops import OpenTo, operation
from supervisor.rules import actions
from supervisor.seats import recording
from supervisor.session import Session
from supervisor.views.actions import ActionsView, action_view
from supervisor.work.row_access import visible_row

NO_SESSION_FILE = "has no session file that rig can read, so its part is what its pane showed."


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int, tail: int | None = None, grep: str | None = None) -> ActionsView:
    """List a row's actions in order, with notes on what they leave out."""
    store = session.store
    pattern = matcher(grep)
    row = visible_row(session, number)
    assignments = {assignment.id: assignment for assignment in store.assignments.of(row.id)}
    for name in dict.fromkeys(assignment.seat for assignment in assignments.values()):
        seat = store.seats.get(name)
        if seat:
            recording.try_to_catch_up(session.context, seat)
    recorded = store.actions.of(row.id)
    shown = []
    for action in recorded:
        # They are masked again, because a secret may have been stored since they were recorded.
        masked = action._replace(command=store.mask(action.command), output=store.mask(action.output))
        if pattern.search(actions.headline(masked)) or pattern.search(masked.output):
            shown.append(action_view(masked, assignments[masked.assignment or 0]))
    if tail is not None:
        shown = shown[max(0, len(shown) - tail) :]
    return {"actions": shown, "notes": _notes(row.id, recorded, assignments.values())}


def _notes(number: int, recorded: Sequence[Action], assignments: Iterable[Assignment]) -> list[str]:
    screen_only = {action.seat for action in recorded if action.kind == ActionKind.SCREEN}
    notes = [f"{seat} {NO_SESSION_FILE}" for seat in sorted(screen_only)]
    for assignment in assignments:
        if assignment.seat == HUMAN:
            notes.append(f"{assignment.stage} was done by hand, which is not recorded.")
    if len(recorded) >= actions.MOST_ACTIONS:
        notes.append(f"Only a row's latest {actions.MOST_ACTIONS:,} actions are kept.")
    if not recorded:
        notes.append(f"Nothing has been recorded for row {number}.")
    return notes
