"""Adding to a row in one's own words, at any stage."""

import time
from collections.abc import Sequence

from supervisor.model.errors import BadInput, RigError
from supervisor.model.line_comments import MAX_LINE_COMMENTS, LineComment
from supervisor.model.remarks import Lines, Remark, RemarkKind
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.text import accept, listed
from supervisor.model.uploads import Uploads
from supervisor.ops import OpenTo, operation
from supervisor.seats import attachments
from supervisor.session import Session
from supervisor.views.rows import RowView, row_view
from supervisor.work import follow_ups, races, remarks
from supervisor.work.transitions import find

MAX_TEXT = 64 << 10
MAX_ON_LINES = 8 << 10


@operation(open_to=OpenTo.SEATS)
def add(session: Session, number: int, text: str, files: Uploads = (), lines: Sequence[LineComment] = ()) -> RowView:
    """Add a comment to a row, with any on lines of its diff. They reach its author together.

    Return the row that will act on them, which is a new one if this one is done.
    """
    store = session.store
    text = accept(text, "comment", limit=MAX_TEXT, required=not lines)
    row = find(store, number)
    rig = session.context.rig(row.rig)
    _require_reader(row)
    on_lines = _on_lines(session, row, lines)
    attached = attachments.accept(session.context, rig.name, files)
    with store.transaction():
        row = races.root_row(store, find(store, number))
        _require_reader(row)
        now = time.time()
        new_remarks = _passed_on(session, row)
        if text or attached:
            new_remarks.append(Remark(RemarkKind.FOLLOW_UP, session.actor, text, now, files=attached))
        for words, where in on_lines:
            new_remarks.append(Remark(RemarkKind.FOLLOW_UP, session.actor, words, now, lines=where))
        _tell_where_it_went(session, row, new_remarks)
        if row.finished or row.landing.sealed:
            row = follow_ups.after_landing(store, rig, row, new_remarks)
        else:
            row = follow_ups.join(store, rig, row, new_remarks)
    session.wake_for(rig)
    return row_view(row, rig.state)


def _require_reader(row: Row) -> None:
    """Refuse a comment that no seat would ever be shown."""
    if row.state == RowState.CANCELLED:
        advice = "Make a new row: rig queue create --summary TEXT"
        raise RigError(f"Row {row.id} was cancelled, so nobody would read that. {advice}")
    if row.children and not row.finished:
        advice = f"Comment on one of its children: row {listed(row.children)}"
        raise RigError(f"Row {row.id} is an epic, which no seat gets, so nobody would read that. {advice}")


def _on_lines(session: Session, row: Row, comments: Sequence[LineComment]) -> list[tuple[str, Lines]]:
    """Check the comments on lines, and return the words and the lines of each."""
    if not comments:
        return []
    if len(comments) > MAX_LINE_COMMENTS:
        raise BadInput(f"Send at most {MAX_LINE_COMMENTS} comments on lines at once.")
    from supervisor.work import diff_lines  # Late, as it loads GitPython.

    texts = [accept(each["text"], f"comment on {each['path'][:300]}", limit=MAX_ON_LINES) for each in comments]
    return list(zip(texts, diff_lines.find_all(session, row, comments), strict=True))


def _passed_on(session: Session, row: Row) -> list[Remark]:
    """Return the user's words that a commenting seat passes on.

    A seat may not set the terms that it is judged by, so it is refused if it has none, unless it is the lead.
    """
    seat = session.caller
    if not seat or session.is_operator:
        return []
    heard = remarks.heard_by(session.store, seat) or _said_in_another_row(session, seat, row)
    heard = [remark for remark in heard if remark.at > row.created_at]
    is_lead = seat.role == "lead" and seat.name not in (*row.authors, *row.race.seats)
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
