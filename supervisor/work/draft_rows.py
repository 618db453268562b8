"""Sending draft rows to a lead, who fills in what they lack."""

from collections.abc import Sequence

from supervisor.inbox import messages
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.rules import staffing
from supervisor.store.store import Store


def is_request_pending(store: Store, row: Row) -> bool:
    """Say whether the seat that was asked about the row is still there, and has yet to end that turn."""
    message = store.messages.get(row.problems.pending_request) if row.problems.pending_request else None
    seat = store.seats.get(message.seat) if message and not message.answered_at else None
    return seat is not None and not staffing.away(seat)


def ask_leads_to_fill_in(
    store: Store, rig: Rig, rows: Sequence[Row], leads: Sequence[Seat], free: Sequence[Seat]
) -> list[Row]:
    """Send each draft to a lead once, one at a time. Returns those that are left for the user."""
    drafts = [row for row in rows if row.state == RowState.DRAFT]
    unsent = [row for row in drafts if not row.problems.pending_request]
    for row, lead in zip(unsent, free, strict=False):
        with store.transaction():
            notice = messages.notify(store, rig, lead, "ground", {"row": row, "contract": row.contract})
            store.rows.update(row, pending_request=notice.id)
            store.log("row.grounding", row, seat=lead.name)
    return [row for row in drafts if not leads or (row.problems.pending_request and not is_request_pending(store, row))]
