"""Reading what a row's agents have run."""

from supervisor.model.actions import ActionKind
from supervisor.model.names import HUMAN
from supervisor.model.text import matcher
from supervisor.ops import OpenTo, operation
from supervisor.rules import actions
from supervisor.session import Session
from supervisor.views.actions import ActionsView, action_view
from supervisor.work.transitions import find

NO_SESSION_FILE = "has no session file that rig can read, so its part is what its pane showed."


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int, tail: int | None = None, grep: str | None = None) -> ActionsView:
    """Its actions in order, and notes on what they leave out."""
    from supervisor.seats import recording

    store = session.store
    wanted = matcher(grep)
    row = find(store, number)
    assignments = {one.id: one for one in store.assignments.of(row.id)}
    for name in dict.fromkeys(one.seat for one in assignments.values()):
        seat = store.seats.get(name)
        if seat:
            recording.try_to_catch_up(session.context, seat)
    every = store.actions.of(row.id)
    notes = [
        f"{seat} {NO_SESSION_FILE}" for seat in sorted({one.seat for one in every if one.kind == ActionKind.SCREEN})
    ]
    notes += [
        f"{one.stage} was done by hand, which is not recorded." for one in assignments.values() if one.seat == HUMAN
    ]
    if len(every) >= actions.MOST_ACTIONS:
        notes.append(f"Only a row's latest {actions.MOST_ACTIONS:,} actions are kept.")
    if not every:
        notes.append(f"Nothing has been recorded for row {row.id}.")
    # A secret may have been stored since.
    masked = [one._replace(command=store.mask(one.command), output=store.mask(one.output)) for one in every]
    found = [one for one in masked if wanted.search(actions.headline(one)) or wanted.search(one.output)]
    if tail is not None:
        found = found[max(0, len(found) - tail) :]
    return {"actions": [action_view(one, assignments[one.assignment or 0]) for one in found], "notes": notes}
