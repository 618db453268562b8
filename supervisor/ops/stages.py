"""What a seat does with the row that it owns."""

import time
from collections.abc import Mapping

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput, FieldName, RigError
from supervisor.model.rows import Blocked, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import accept, iso, moment
from supervisor.ops import OpenTo, operation
from supervisor.rules import contract, exits
from supervisor.rules.contract import ALL_NOTES
from supervisor.rules.exits import DONE_COMMAND, MAX_SUMMARY, SUMMARY_OPTION
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.views.rows import OwnWorkView, RowView, row_view
from supervisor.work import follow_ups, limits, mission_rows, other_rigs
from supervisor.work.row_access import owned_row
from supervisor.work.row_edits import refuse_circle
from supervisor.work.transitions import block_on_ask, find, move

# The late imports keep git, Jinja and the gates out of `rig next`.

VERDICTS = (f"rig approve {SUMMARY_OPTION}", f"rig reject --reason CODE {SUMMARY_OPTION}")
PICK = f"rig approve --pick LABEL {SUMMARY_OPTION}"
STOP_EARLY = f"rig done --outcome {'|'.join(exits.MEANINGS)} {SUMMARY_OPTION}"
WAYS_TO_WAIT = ("rig ask [--lead] [--assume 'WHAT'] --text-file - <<'EOF'", "rig block --on ROW | --until TIME")
WITHOUT_ROW = ("rig queue create --summary 'TITLE' --body-file - <<'EOF'", "rig queue list", "rig queue claim")


@operation(open_to=OpenTo.SEATS)
def whoami(session: Session) -> OwnWorkView:
    """Tell a seat its row, its brief and the commands that it may need."""
    seat = session.require_seat("next")
    row = session.store.rows.owned_by(seat.name)
    assignment = session.store.assignments.current(row.id) if row else None
    return {
        "seat": seat.name,
        "role": seat.role,
        "worktree": seat.worktree,
        "row": row_view(row) if row else None,
        "brief": assignment.brief if assignment else None,
        "note": seat.note or None,
        "commands": _next_commands(seat, row),
    }


def _next_commands(seat: Seat, row: Row | None) -> list[str]:
    """List the commands that a seat is likely to need next."""
    if not row:
        can_submit = seat.role != "reviewer" and not seat.checkout
        return [DONE_COMMAND, *WITHOUT_ROW] if can_submit else list(WITHOUT_ROW)
    if row.exit:
        return [*VERDICTS, *WAYS_TO_WAIT]
    if row.race.is_on:
        return [PICK, VERDICTS[1], STOP_EARLY, *WAYS_TO_WAIT]
    if row.current_stage.kind == StageKind.REVIEW:
        return [*VERDICTS, STOP_EARLY, *WAYS_TO_WAIT]
    return [DONE_COMMAND, STOP_EARLY, *WAYS_TO_WAIT]


@operation(open_to=OpenTo.SEATS)
def done(
    session: Session,
    number: int | None,
    summary: str,
    notes: Mapping[str, str] | None = None,
    outcome: str | None = None,
) -> RowView:
    """Finish the caller's stage. A seat that owns no row submits its commits as a new one."""

    from supervisor.work import submit

    context = session.context
    store = session.store
    full_text = accept(summary, "summary", limit=MAX_SUMMARY)
    summary, notes_in_summary = contract.split_notes(full_text)
    notes = {name: accept(text, name, limit=MAX_SUMMARY) for name, text in (notes or {}).items() if name in ALL_NOTES}
    notes = notes_in_summary | notes
    if session.caller and number is None and not store.rows.owned_by(session.actor):
        seat = session.require_seat("done")
        if outcome:
            raise RigError("You own no row, so there is none to end. Say that to the user, and end your turn.")
        follow_ups.require_read(store, seat, None)
        row = submit.submit_without_row(context, seat, summary, notes)
        return row_view(follow_ups.take_back_if_overtaken(store, context.rig(row.rig), seat, row))
    seat, row = owned_row(session, "done", number)
    follow_ups.require_read(store, seat, row)
    way_out = exits.taken(row.current_stage, outcome)
    if way_out and not row.exit:
        return _wake_and_show(session, _stop_early(session, seat, row, way_out, full_text))
    if row.current_stage.kind == StageKind.REVIEW:
        raise RigError(f"Row {row.id} needs a verdict, not `done`. Run one of:\n  " + "\n  ".join(VERDICTS))
    if outcome or row.current_stage.kind == StageKind.WORK:
        summary = full_text  # A reason or a result travels alone, so it must keep a line such as `WHY: ...`.
    row = submit.submit_stage(context, seat, row, summary, notes, outcome)
    return _wake_and_show(session, follow_ups.take_back_if_overtaken(store, context.rig(row.rig), seat, row))


def _stop_early(session: Session, seat: Seat, row: Row, way_out: str, why: str) -> Row:
    from supervisor.work import early_exit

    session.context.sharing.before_user_lets_go(row)
    with session.store.transaction():
        follow_ups.require_read(session.store, seat, row)
        return early_exit.stop(session.store, session.context.rig(row.rig), seat, row, way_out, why)


def _wake_and_show(session: Session, row: Row) -> RowView:
    rig = session.context.rig(row.rig)
    session.wake_for(rig)
    return row_view(row, rig.state)


@operation(open_to=OpenTo.SEATS)
def review(
    session: Session, number: int | None, summary: str, rejection: str | None = None, pick: str | None = None
) -> RowView:
    """Approve a row, or reject it with a code. To approve a race is to `pick` one of its attempts."""
    from supervisor.landing.verdicts import give_verdict

    is_users_approval = not session.caller and not rejection
    if number is not None and is_users_approval and find(session.store, number).state == RowState.DONE:
        return _approve_replaced_tests(session, find(session.store, number), summary)
    row = give_verdict(session, number, summary, rejection, (), pick)
    return row_view(row, session.context.rig(row.rig).state)


def _approve_replaced_tests(session: Session, row: Row, summary: str) -> RowView:
    """Take the user's word that the assertions which a landed row replaced need no longer be in force."""
    from supervisor.work import kept_tests

    summary = accept(summary, "summary", limit=MAX_SUMMARY)
    with session.store.transaction():
        kept_tests.approve(session.store, row, summary)
    return row_view(row)


@operation(open_to=OpenTo.SEATS)
def block(session: Session, number: int | None, on: int | None, until: str | None, ask: str | None) -> RowView:
    """Block the caller's row on another row, until a time, or on a question to the user."""
    store = session.store
    if [on, until, ask].count(None) != 2:
        ways = (FieldName("on", "ROW"), ", ", FieldName("until", "TIME"), " and ", FieldName("ask", "TEXT"))
        raise BadInput("Say what it waits for, with exactly one of ", *ways, ".")
    if not session.caller:
        session.context.sharing.before_user_lets_go(owned_row(session, "block", number)[1])
    with store.transaction():
        seat, row = owned_row(session, "block", number)
        question = _question_to_wait_for(session, seat, row, ask)
        if question:
            row = block_on_ask(store, row, question, seat.name)
        elif until is not None:
            at = moment(until, time.time())
            row = move(store, row, Move.BLOCK, seat.name, blocked=Blocked(until=at), reason=f"blocked until {iso(at)}")
        else:
            row = _block_on_row(session, seat, row, find(store, on or 0))
    return _wake_and_show(session, row)


def _question_to_wait_for(session: Session, seat: Seat, row: Row, text: str | None) -> Ask | None:
    """Return the seat's own question; or rig's, if the row has been blocked too often."""
    if text is not None:
        text = accept(text, "question", limit=MAX_SUMMARY)
        return Ask(row.rig, AskKind.QUESTION, text, seat=seat.name, row_id=row.id)
    return limits.ask_if_blocked_too_often(session.store, seat, row) if session.caller else None


def _block_on_row(session: Session, seat: Seat, row: Row, other: Row) -> Row:
    refuse_circle(session, row, other)
    is_elsewhere = other.rig != row.rig
    if is_elsewhere and not other_rigs.delay_of(session.store, other):
        raise RigError(f"Row {other.id} of {other.rig} is already done. Read `rig diff {other.id}`, and carry on.")
    if not is_elsewhere and other.state == RowState.DONE and not mission_rows.landed_elsewhere(other, row):
        onto = session.context.rig(row.rig).rules.onto(row.base)
        raise RigError(f"Row {other.id} is already done. Run `git merge {onto}`, and carry on.")
    reason = f"waits for row {other.id} of {other.rig}" if is_elsewhere else f"waits for row {other.id}"
    return move(session.store, row, Move.BLOCK, seat.name, blocked=Blocked(on_row=other.id), reason=reason)
