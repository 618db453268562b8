"""The queue: creating, reading, editing and cancelling rows."""

import time
from collections.abc import Collection
from typing import cast

from supervisor.inbox import asks, messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.errors import RigError
from supervisor.model.gates import GateName
from supervisor.model.names import HUMAN
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import Rig
from supervisor.model.row_fields import ROW_FIELDS, RowFields
from supervisor.model.rows import ANY_OPEN, Row, RowChanges, RowState
from supervisor.model.text import listed
from supervisor.model.uploads import Uploads
from supervisor.ops import OpenTo, operation
from supervisor.rules import scope, voiding
from supervisor.rules.search import words_of
from supervisor.rules.transitions import Move
from supervisor.seats import attachments
from supervisor.session import Session
from supervisor.views.paging import Page, page_of
from supervisor.views.rows import CancelledRowView, RowDetailView, RowView, row_detail_view, row_view
from supervisor.work import races, remarks
from supervisor.work.row_access import changeable_row, visible_row
from supervisor.work.row_edits import blank_row, with_fields
from supervisor.work.transitions import draft_reason, find, move

# The late imports keep what only an edit or a seat needs out of `rig queue create` and `rig queue list`.

FIXED_ONCE_STARTED = [name for name, declared in ROW_FIELDS.items() if not declared.field.editable_once_started]
TERMS = {"summary", "body", "contract", "scope", "verify"}  # What a row's owner is told of.
NOT_FOR_ATTEMPTS = {"key", "after", "mission", "slice", "part", "new_conversation_per_seat"}


@operation(open_to=OpenTo.SEATS)
def create(session: Session, fields: RowFields, rig: str | None = None, files: Uploads = ()) -> RowView:
    """Add a row. If one has the same key, or a seat repeats itself, return the row that is already there."""
    store = session.store
    if rig is None and "@" in fields.get("destination", ""):
        rig = session.seat(fields["destination"]).rig
    attached = attachments.accept(session.context, session.team(rig).name, files) if files else ()
    with store.transaction():
        team = session.team(rig)
        row = with_fields(session, team, blank_row(session, team, team.rules.flow), {"summary": "", **fields})
        finding = _file_as_finding(session, row)
        if finding:
            session.wake_for(team)
            return row_view(finding, team.state)
        stored = store.rows.keyed(team.name, row.key) if row.key else None
        if session.caller and not row.key:
            stored = store.rows.twin_of(row)
        if not stored:
            stored = _add(session, team, row, attached)
    session.wake_for(team)
    return row_view(stored, team.state)


def _file_as_finding(session: Session, row: Row) -> Row | None:
    """If the caller is a witness, file the row as what it has found."""
    if not session.caller:
        return None
    from supervisor.work import witness

    if not witness.is_witness(session.caller):
        return None
    return witness.file_finding(session.store, session.caller, row)


def _add(session: Session, rig: Rig, row: Row, attached: tuple[str, ...]) -> Row:
    store = session.store
    if draft_reason(row, rig.rules):
        row = store.rows.add(row._replace(state=RowState.DRAFT))
        row = store.rows.update(row, reason=draft_reason(row, rig.rules))  # It names the row's number.
    else:
        row = store.rows.add(row)
    store.log("row.created", row, session.actor, state=row.state, summary=row.summary)
    remarks.attach(store, row, [*_users_request(session), *_remarks_for_files(session, attached)])
    if not session.caller:
        return row
    from supervisor.work import limits

    return limits.hold_surplus(store, session.caller, [row])[0]


def _users_request(session: Session) -> list[Remark]:
    """Find the user's words that have led a seat to make a row."""
    store = session.store
    seat = session.caller
    if not seat:
        return []
    owned = store.rows.owned_by(seat.name)
    if owned and seat.role != "lead":
        return []  # It has come upon something else in the course of its work.
    return remarks.heard_by(store, seat) or (store.remarks.of(owned.id) if owned else [])


def _remarks_for_files(session: Session, attached: tuple[str, ...]) -> list[Remark]:
    return [Remark(RemarkKind.REQUEST, session.actor, "", time.time(), files=attached)] if attached else []


def _keep_users_words(session: Session, old: Row, new: Row) -> None:
    """Keep what the user wrote in a row that a seat rewords, and what they told that seat."""
    if not session.caller:
        return
    kept = []
    is_reworded = old.summary != new.summary or old.body not in new.body
    if old.created_by == HUMAN and is_reworded:
        words = f"{old.summary}\n\n{old.body}".strip()
        kept.append(Remark(RemarkKind.REQUEST, HUMAN, words, old.created_at, source=f"row {old.id}"))
    for remark in remarks.heard_by(session.store, session.caller):
        if remark.at > old.created_at:
            kept.append(remark._replace(kind=RemarkKind.FOLLOW_UP) if remark.kind == RemarkKind.REQUEST else remark)
    remarks.attach(session.store, new, kept)


def _close_scope_asks(session: Session, row: Row) -> Row:
    """Close the asks for a wider scope, which the row's new scope answers."""
    store = session.store
    for ask in store.asks.open(row.rig):
        if (ask.row_id, ask.kind, ask.gate) == (row.id, AskKind.OVERRIDE, GateName.SCOPE):
            asks.close(store, ask, None, session.actor)
            if row.blocked.on_ask == ask.id:
                row = move(store, row, Move.UNBLOCK, session.actor, findings=f"{session.actor} has changed its scope.")
    return row


@operation(open_to=OpenTo.SEATS)
def edit(session: Session, number: int, fields: RowFields) -> RowView:
    """Change a row's fields, and act on what that changes for its state, its reviews and its owner."""
    from supervisor.work import limits

    store = session.store
    if session.caller and "priority" in fields:
        priority = str(fields["priority"]).lower()
        limits.limit_priority_raises(store, session.caller, changeable_row(session, number), priority)
    with store.transaction():
        old = changeable_row(session, number)
        rig = session.context.rig(old.rig)
        if old.attempt_of:
            raise RigError(f"Row {number} is an attempt at row {old.attempt_of}. Edit that, and every attempt follows.")
        if old.finished or old.landing.sealed:
            state = "landing" if old.landing.sealed else old.state
            raise RigError(f"Row {number} is {state}. Make a new row: rig queue create --summary TEXT")
        new = with_fields(session, rig, old, fields)
        changes = old.changes_to(new)
        _require_allowed_edit(session, old, new, changes.keys())
        row = store.rows.update(old, **changes)
        if changes:
            _log_edit(session, old, row, changes.keys())
        row = _update_draft_state(session, rig, row)
        if changes.keys() & TERMS:
            _keep_users_words(session, old, row)
        row = _act_on_edit(session, rig, old, row, changes.keys())
        shared = cast(RowChanges, {name: value for name, value in changes.items() if name not in NOT_FOR_ATTEMPTS})
        for attempt in races.open_attempts(store, row):
            _act_on_edit(session, rig, attempt, store.rows.update(attempt, **shared), shared.keys())
    session.wake_for(rig)
    return row_view(row, rig.state)


def _act_on_edit(session: Session, rig: Rig, old: Row, row: Row, changed: Collection[str]) -> Row:
    """See to what an edit means for a row's asks, its reviews and its owner."""
    from supervisor.work import rewording

    if "scope" in changed:
        row = _close_scope_asks(session, row)
    if voiding.asked(row) != voiding.asked(old):
        row = rewording.judge_again(session.store, rig, row, session.actor)
    if TERMS.intersection(changed) and row.owner not in (None, HUMAN):
        _tell_owner(session, rig, row)
    return row


def _require_allowed_edit(session: Session, old: Row, new: Row, changed: Collection[str]) -> None:
    from supervisor.work.other_rigs import never_coming

    fixed = [name for name in FIXED_ONCE_STARTED if name in changed]
    if "after" in fixed and set(old.after) - set(never_coming(session.store, old)) <= set(new.after) <= set(old.after):
        fixed.remove("after")  # A started row too may be freed from one that it waits for in vain.
    if old.branch and fixed:
        raise RigError(f"Row {old.id} has started, so its {listed(fixed)} cannot change. Cancel it and make a new one.")
    if new.key != old.key and new.key and session.store.rows.keyed(old.rig, new.key):
        raise RigError(f"Another row has the key {new.key}. Choose another.")
    if "scope" in changed and old.routing.scope_claim:
        _refuse_overlap(session, old, new)


def _log_edit(session: Session, old: Row, new: Row, changed: Collection[str]) -> None:
    from supervisor.work import limits

    names = sorted(name.replace("new_conversation_per_seat", "fresh") for name in changed if name != "race")
    raised = {"raised": True} if limits.is_raised(old.priority, new.priority) else {}
    session.store.log("row.edited", new, session.actor, fields=names, **raised)


def _update_draft_state(session: Session, rig: Rig, row: Row) -> Row:
    """Queue a draft that is now complete, or make a draft of a queued row that no longer is."""
    store = session.store
    reason = "" if row.branch else draft_reason(row, rig.rules)
    if row.state == RowState.DRAFT and reason:
        return store.rows.update(row, reason=reason)
    if row.state == RowState.DRAFT:
        return move(store, row, Move.READY, session.actor)
    if row.state == RowState.QUEUED and reason:
        return move(store, row, Move.DRAFT, session.actor, reason=reason)
    return row


def _refuse_overlap(session: Session, old: Row, new: Row) -> None:
    for other in session.store.rows.claiming_scope(old.rig):
        if other.id == old.id or other.attempt_of:
            continue
        if scope.overlap(new.scope, other.scope) and not scope.overlap(old.scope, other.scope):
            advice = f"Wait for that row, or narrow its scope with: rig queue edit {other.id} --scope PATH"
            raise RigError(f"That scope overlaps that of row {other.id} ({listed(other.scope)}). {advice}")


def _tell_owner(session: Session, rig: Rig, row: Row) -> None:
    """Tell the row's owner of an edit, and add the notice to its brief."""
    assert row.owner
    values = {"row": row, "contract": row.contract}
    notice = messages.notify(
        session.store, rig, session.context.seat(row.owner), "edited", values, row_id=row.id, now=True
    )
    assignment = session.store.assignments.current(row.id)
    if assignment:
        session.store.assignments.update(assignment, brief=f"{assignment.brief}\n\n{notice.text}")


@operation(open_to=OpenTo.SEATS)
def cancel(session: Session, number: int) -> CancelledRowView:
    """Cancel a row. An epic's open children go with it. Cancelling it twice changes nothing."""
    from supervisor.rules.cancelling import describe  # Late, as everyday commands cancel nothing.
    from supervisor.work import cancelling

    effects = []
    with session.store.transaction():
        row = changeable_row(session, number)
        rig = session.context.rig(row.rig)
        if row.state != RowState.CANCELLED:
            effects = describe(cancelling.cancel(session, rig, row))
        row = find(session.store, number)
    session.wake_for(rig)
    return {**row_view(row, rig.state), "effects": effects}


@operation(open_to=OpenTo.SEATS)
def list_rows(
    session: Session,
    rig: str | None,
    *,
    state: str | None = None,
    destination: str | None = None,
    mission: str | None = None,
    everything: bool = False,
    search: str | None = None,
    since: int | None = None,
    before: int | None = None,
    limit: int = 100,
    every_rig: bool = False,
) -> Page[RowView]:
    """List the open rows, unless `state` or `everything` says otherwise. A search looks in finished rows too.

    Without `since` or `before`, a page of open rows has the oldest, and one with finished rows has the latest. With
    `every_rig`, no rig is assumed when none is named. The state `open` is any that is not finished.
    """
    store = session.store
    seat = session.seat(destination, rig) if destination else None
    if seat:
        rig = seat.rig
    elif rig or not every_rig:
        rig = session.rig(rig).name
    words = words_of(search or "")
    finished_too = everything or bool(words) or state in (RowState.DONE, RowState.CANCELLED)
    if state == ANY_OPEN:
        state = None
        finished_too = False
    rig_states = {team.name: team.state for team in store.rigs.all()}
    seat_name = seat.name if seat else None
    rows = store.rows.page(
        rig or None, state, seat_name, finished_too, limit + 1, mission=mission, since=since, before=before, words=words
    )
    rows = sorted((row for row in rows if row.rig in rig_states), key=lambda row: row.id)
    latest = (finished_too or before is not None) and since is None
    open_asks = store.asks.open(rig or None)
    return page_of(rows, limit, lambda row: row_view(row, rig_states[row.rig], open_asks), latest=latest)


@operation(open_to=OpenTo.SEATS)
def show(session: Session, number: int) -> RowDetailView:
    return row_detail_view(session, visible_row(session, number))
