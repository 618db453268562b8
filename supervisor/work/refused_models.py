"""A model that a row has brought to its seat, and that the seat cannot run.

A misspelt name must cost only that row. Passed on, it would put one seat after another out of work.
"""

from supervisor.inbox import messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.names import SUPERVISOR
from supervisor.model.rows import Row
from supervisor.model.seats import Conversation, DesiredState, Limit, LimitKind, Seat, SeatState
from supervisor.model.steps import Choice
from supervisor.model.text import tail
from supervisor.rules import steps
from supervisor.seats.state import request_start
from supervisor.store.store import Store
from supervisor.work.transitions import block_on_ask


def has_been_refused(seat: Seat, row: Row) -> bool:
    """Say whether a row's owner has failed, or been refused, on something other than its first step."""
    if seat.wanted != DesiredState.UP:
        return False
    if seat.state == SeatState.FAILED:
        return (seat.focus.next.choice if seat.focus.next else seat.choice) != Choice()
    is_refused = seat.state == SeatState.LIMITED and seat.limit.kind == LimitKind.REFUSED
    return is_refused and seat.choice != Choice() and seat.focus.row == row.id


def block(store: Store, row: Row, seat: Seat) -> Row:
    """Block the row until the user has answered, and put the seat back on its first step."""
    tried = steps.label_of(steps.for_row(row, seat))
    cause = tail(seat.limit.detail or seat.reason, 8, 600)
    text = (
        f"{seat.local_name} could not run {tried} for row {row.id} ({row.summary}):\n{cause}\n"
        f"Correct that and answer retry; to name another model, first: rig queue edit {row.id} --model MODEL\n"
        "Or answer reset, and the row goes on with the seat's first model."
    )
    with store.transaction():
        row = block_on_ask(store, row, Ask(row.rig, AskKind.MODEL, text, row_id=row.id), SUPERVISOR, f"{tried} failed")
        messages.withdraw_reminders(store, seat.name)
        back = seat.focus.own if seat.focus.own and seat.focus.own.choice == Choice() else Conversation()
        request_start(store, seat, SUPERVISOR, focus=seat.focus._replace(next=back), limit=Limit())
    return row
