"""Adding to a row in one's own words, at any stage."""

import time

from supervisor.model.errors import RigError
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.text import accept
from supervisor.model.uploads import Uploads
from supervisor.ops import OpenTo, operation
from supervisor.seats import attachments
from supervisor.session import Session
from supervisor.views.rows import RowView, row_view
from supervisor.work import follow_ups, remarks
from supervisor.work.transitions import find

MAX_TEXT = 64 << 10


@operation(open_to=OpenTo.SEATS)
def add(session: Session, number: int, text: str, files: Uploads = ()) -> RowView:
    """Add a comment to a row. Return the row that will act on it, which is a new one if this one is done."""
    store = session.store
    text = accept(text, "comment", limit=MAX_TEXT)
    rig = session.context.rig(find(store, number).rig)
    attached = attachments.accept(session.context, rig.name, files)
    with store.transaction():
        row = find(store, number)
        if row.state == RowState.CANCELLED:
            raise RigError(f"Row {number} was cancelled, so nobody would read that. Make a new row: rig queue create")
        comment = Remark(RemarkKind.FOLLOW_UP, session.actor, text, time.time(), files=attached)
        new_remarks = [*_passed_on(session, row), comment]
        _tell_where_it_went(session, row, new_remarks)
        if row.finished or row.landing.sealed:
            row = follow_ups.after_landing(store, rig, row, new_remarks)
        else:
            row = follow_ups.join(store, rig, row, new_remarks)
    session.wake_for(rig)
    return row_view(row, rig.state)


def _passed_on(session: Session, row: Row) -> list[Remark]:
    """Return the user's words that a commenting seat passes on.

    A seat may not set the terms that it is judged by, so it is refused if it has none, unless it is the lead.
    """
    seat = session.caller
    if not seat or session.is_operator:
        return []
    heard = remarks.heard_by(session.store, seat) or _said_in_another_row(session, seat, row)
    heard = [remark for remark in heard if remark.at > row.created_at]
    is_lead = seat.role == "lead" and seat.name not in row.authors
    if seat.rig != row.rig or not (heard or is_lead):
        raise RigError(
            f"The user has told you nothing that is not in row {row.id}. If it is wrong, say so with: rig ask"
        )
    return [
        remark._replace(kind=RemarkKind.FOLLOW_UP) if remark.kind == RemarkKind.REQUEST else remark for remark in heard
    ]


def _said_in_another_row(session: Session, seat: Seat, row: Row) -> list[Remark]:
    """Return the user's last message to a busy seat, if this row does not have it yet.

    Such a message joins the row that the seat owns, though the seat may find that it is about this one.
    """
    known = {remark.source for remark in session.store.remarks.of(row.id)}
    to_seat = [remark for remark in remarks.heard_at_work(session.store, seat) if remark.to == seat.name]
    return [remark for remark in to_seat[-1:] if remark.source not in known]


def _tell_where_it_went(session: Session, row: Row, new_remarks: list[Remark]) -> None:
    """Note on the row that a message first joined that the message has gone to this row.

    That row keeps the message, so its reviewer must learn why it was not built there.
    """
    for remark in new_remarks:
        first_row = session.store.rows.get(remark.row_id) if remark.row_id else None
        if first_row:
            question = "Is the user's last message about this row?"
            text = f"It is about row {row.id}, and went there."
            note = Remark(RemarkKind.ASSUMPTION, session.actor, text, time.time(), question=question)
            remarks.attach(session.store, first_row, [note])
