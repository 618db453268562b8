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
    """Returns the row that will act on it, which is a new one if this one is done."""
    store = session.store
    text = accept(text, "comment", limit=MAX_TEXT)
    rig = session.context.rig(find(store, number).rig)
    attached = attachments.accept(session.context, rig.name, files)
    with store.transaction():
        row = find(store, number)
        if row.state == RowState.CANCELLED:
            raise RigError(f"Row {number} was cancelled, so nobody would read that. Make a new row: rig queue create")
        own = Remark(RemarkKind.FOLLOW_UP, session.actor, text, time.time(), files=attached)
        said = [*_passed_on(session, row), own]
        _tell_where_it_went(session, row, said)
        if row.finished or row.landing.sealed:
            row = follow_ups.after_landing(store, rig, row, said)
        else:
            row = follow_ups.join(store, rig, row, said)
    session.wake_for(rig)
    return row_view(row, rig.state)


def _passed_on(session: Session, row: Row) -> list[Remark]:
    """A seat may not set the terms that it is judged by. It can only pass on what the user has told it."""
    seat = session.caller
    if not seat or session.is_operator:
        return []
    heard = remarks.heard_by(session.store, seat) or _said_in_another_row(session, seat, row)
    heard = [remark for remark in heard if remark.at > row.created_at]
    leads = seat.role == "lead" and seat.name not in row.authors
    if seat.rig != row.rig or not (heard or leads):
        raise RigError(
            f"The user has told you nothing that is not in row {row.id}. If it is wrong, say so with: rig ask"
        )
    return [one._replace(kind=RemarkKind.FOLLOW_UP) if one.kind == RemarkKind.REQUEST else one for one in heard]


def _said_in_another_row(session: Session, seat: Seat, row: Row) -> list[Remark]:
    """A message to a busy seat joins the row that it holds, though the seat may find that it is about this one."""
    known = {remark.source for remark in session.store.remarks.of(row.id)}
    to_it = [remark for remark in remarks.heard_at_work(session.store, seat) if remark.to == seat.name]
    return [remark for remark in to_it[-1:] if remark.source not in known]


def _tell_where_it_went(session: Session, row: Row, said: list[Remark]) -> None:
    """The row that the message joined keeps it, so its reviewer must learn why it was not built there."""
    for remark in said:
        if remark.row_id and (first := session.store.rows.get(remark.row_id)):
            question = "Is the user's last message about this row?"
            text = f"It is about row {row.id}, and went there."
            note = Remark(RemarkKind.ASSUMPTION, session.actor, text, time.time(), question=question)
            remarks.attach(session.store, first, [note])
