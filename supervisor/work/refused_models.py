"""A model that a row has brought to its seat, and that the seat cannot run.

A misspelt name must cost only that row. Passed on, it would put one seat after another out of work.
"""

from collections.abc import Mapping, Sequence

from supervisor.inbox import asks, messages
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
from supervisor.work import races
from supervisor.work.transitions import block_on_ask


def has_been_refused(seat: Seat, row: Row) -> bool:
    """Say whether a row's owner has failed, or been refused, on something other than its first step."""
    if seat.wanted != DesiredState.UP:
        return False
    if seat.state == SeatState.FAILED:
        return (seat.focus.next.choice if seat.focus.next else seat.choice) != Choice()
    is_refused = seat.state == SeatState.LIMITED and seat.limit.kind == LimitKind.REFUSED
    return is_refused and seat.choice != Choice() and seat.focus.row == row.id


def without_refused(seats: Sequence[Seat], owned_rows: Mapping[str, Row]) -> list[Seat]:
    """Leave out the seats whose trouble is their row's model. The row's ask covers that."""
    return [seat for seat in seats if not (seat.name in owned_rows and has_been_refused(seat, owned_rows[seat.name]))]


def block(store: Store, row: Row, seat: Seat) -> Row:
    """Block the row until the user has answered, and put the seat back on its first step.

    The attempts of a race share one ask, which is about the row that the user knows.
    """
    tried = steps.label_of(steps.for_row(row, seat))
    whole = races.root_row(store, row)
    text = (
        f"{seat.local_name} could not run {tried} for row {whole.id} ({row.summary}):\n{_cause(store, row, seat)}\n"
        f"Correct that and answer retry; to name another model, first: rig queue edit {whole.id} --model MODEL\n"
        "Or answer reset, and the row goes on with the seat's first model."
    )
    with store.transaction():
        ask = asks.raise_or_share(store, Ask(row.rig, AskKind.MODEL, text, row_id=whole.id, subject=f"row {whole.id}"))
        row = block_on_ask(store, row, ask, SUPERVISOR, f"{tried} failed")
        messages.withdraw_reminders(store, seat.name)
        back = seat.focus.own if seat.focus.own and seat.focus.own.choice == Choice() else Conversation()
        request_start(store, seat, SUPERVISOR, focus=seat.focus._replace(next=back), limit=Limit())
    return row


def _cause(store: Store, row: Row, seat: Seat) -> str:
    """Return what the CLI said. A failed seat's reason adds advice to launch it, which is not needed here."""
    ended = sorted(store.launches.ended_since(seat.name, row.moved_at), key=lambda launch: launch.started_at)
    last_words = ended[-1].output if ended and seat.state == SeatState.FAILED else ""
    return tail(seat.limit.detail or last_words or seat.reason, 8, 600)
