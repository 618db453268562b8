"""What a seat does with the row that it holds."""

import time
from collections.abc import Mapping, Sequence

from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput, RigError
from supervisor.model.proofs import REJECT_CODES
from supervisor.model.rows import Assignment, Blocked, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import accept, choice, iso, listed, moment
from supervisor.ops import operation
from supervisor.ops.rows import changed, refuse_circle
from supervisor.rules import contract, criteria, exits
from supervisor.rules.contract import ALL_NOTES
from supervisor.rules.transitions import Move
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work import bounds, mission_rows, proofs
from supervisor.work.transitions import find, move, park_on_ask, send_back

TEXT = "--summary-file - <<'EOF'"  # The text follows, and then a line that says EOF.
DONE = f"rig done {TEXT}"
VERDICTS = (f"rig approve {TEXT}", f"rig reject --reason CODE {TEXT}")
WAYS_OUT = (
    f"rig done --outcome {'|'.join(exits.MEANINGS)} {TEXT}",
    "rig ask [--lead] [--assume 'WHAT'] --text-file - <<'EOF'",
    "rig block --on ROW | --until TIME",
)
MAX_SUMMARY = 64 << 10


@operation
def whoami(session: Session) -> Data:
    seat = session.require_seat("next")
    row = session.store.rows.held_by(seat.name)
    assignment = session.store.assignments.current(row.id) if row else None
    if row and row.exit:
        commands = [*VERDICTS, *WAYS_OUT[1:]]
    elif row:
        commands = [*VERDICTS, *WAYS_OUT] if row.current_stage.kind == StageKind.REVIEW else [DONE, *WAYS_OUT]
    else:
        commands = [DONE] * (seat.role != "reviewer" and not seat.checkout) + [
            "rig queue create --summary 'TITLE' --body-file - <<'EOF'",
            "rig queue list",
            "rig queue claim",
        ]
    return {
        "seat": seat.name,
        "role": seat.role,
        "worktree": seat.worktree,
        "row": row and payloads.row(row),
        "brief": assignment and assignment.brief,
        "note": seat.note or None,
        "commands": commands,
    }


def held(session: Session, command: str, number: int | None) -> tuple[Seat, Row]:
    """The caller's row, and the caller as a seat. The human holds a row only by claiming it."""
    store = session.store
    if not session.caller:
        from supervisor.seats import workspace

        mine = [row for row in store.rows.by_hand() if number in (None, row.id)]
        here = [
            row
            for row in mine
            if session.folder and session.folder.is_relative_to(session.home.by_hand(row.rig, row.id))
        ]
        if not mine:
            raise RigError(f"`rig {command}` is for a seat, or for a row that you have taken with: rig queue claim")
        if len(here or mine) > 1:
            raise BadInput(f"You hold rows {listed(row.id for row in mine)}. Say which: rig {command} ROW")
        row = (here or mine)[0]
        return workspace.by_hand(session.context, session.context.rig(row.rig), row), row
    seat = session.require_seat(command)
    found = store.rows.held_by(seat.name) if number is None else find(store, number)
    if found is None:
        raise RigError("You hold no row, so there is nothing to do. End your turn.")
    if found.owner != seat.name:
        raise RigError(
            f"Row {found.id} is not yours: it is {found.state} at {found.stage}. Leave it, and see: rig next"
        )
    return seat, found


@operation
def done(
    session: Session,
    number: int | None,
    summary: str,
    notes: Mapping[str, str] | None = None,
    outcome: str | None = None,
) -> Data:
    from supervisor.work import follow_ups, submit

    context = session.context
    store = session.store
    whole = accept(summary, "summary", limit=MAX_SUMMARY)
    summary, written = contract.split_notes(whole)
    notes = {name: accept(text, name, limit=MAX_SUMMARY) for name, text in (notes or {}).items() if name in ALL_NOTES}
    notes = written | notes
    if session.caller and number is None and not store.rows.held_by(session.actor):
        seat = session.require_seat("done")
        if outcome:
            raise RigError("You hold no row, so there is none to end. Say that to the user, and end your turn.")
        follow_ups.require_read(store, seat, None)
        row = submit.without_row(context, seat, summary, notes)
        return payloads.row(follow_ups.take_back_if_overtaken(store, context.rig(row.rig), seat, row))
    seat, row = held(session, "done", number)
    follow_ups.require_read(store, seat, row)
    way_out = exits.taken(row.current_stage, outcome)
    if way_out and not row.exit:
        return moved(session, stop(session, seat, row, way_out, whole))
    if row.current_stage.kind == StageKind.REVIEW:
        raise RigError(f"Row {row.id} needs a verdict, not `done`. Run one of:\n  " + "\n  ".join(VERDICTS))
    if outcome or row.current_stage.kind == StageKind.WORK:
        summary = whole  # A reason or a result travels alone, so it must keep a line such as `WHY: ...`.
    row = submit.stage(context, seat, row, summary, notes, outcome)
    return moved(session, follow_ups.take_back_if_overtaken(store, context.rig(row.rig), seat, row))


def stop(session: Session, seat: Seat, row: Row, way_out: str, why: str) -> Row:
    from supervisor.work import early_exit, follow_ups

    session.context.sharing.before_user_lets_go(row)
    with session.store.transaction():
        follow_ups.require_read(session.store, seat, row)
        return early_exit.stop(session.store, session.context.rig(row.rig), seat, row, way_out, why)


def moved(session: Session, row: Row) -> Data:
    return changed(session, session.context.rig(row.rig), row)


@operation
def judge(session: Session, number: int | None, summary: str, rejection: str | None = None) -> Data:
    if number is not None and not (session.caller or rejection) and find(session.store, number).state == RowState.DONE:
        return _look_at_tests(session, find(session.store, number), summary)
    return give_verdict(session, number, summary, rejection, ())


def _look_at_tests(session: Session, row: Row, summary: str) -> Data:
    """Take the user's word that the assertions which a landed row replaced need no longer be in force."""
    from supervisor.work import kept_tests

    summary = accept(summary, "summary", limit=MAX_SUMMARY)
    with session.store.transaction():
        kept_tests.approve(session.store, row, summary)
    return payloads.row(row)


def give_verdict(
    session: Session, number: int | None, summary: str, rejection: str | None, attached: Sequence[str]
) -> Data:
    """A proof on the commit that the seat was given, wherever its worktree is by now."""
    from supervisor.work import early_exit, follow_ups, reviewers_fixes

    store = session.store
    summary = accept(summary, "summary", limit=MAX_SUMMARY)
    code = rejection and choice(rejection, "reason", REJECT_CODES)
    seat, row = held(session, "reject" if rejection else "approve", number)
    fixes = reviewers_fixes.find(session.context, seat, row)
    if code:
        summary += reviewers_fixes.pass_on(session.context, seat, row, fixes)
    else:
        reviewers_fixes.refuse_approval(row, fixes)
    with store.transaction():
        seat, row = held(session, "reject" if rejection else "approve", row.id)
        if row.current_stage.kind != StageKind.REVIEW or not (given := store.assignments.current(row.id)):
            raise RigError(f"You hold row {row.id} at {row.stage}, which takes no verdict. When it is finished: {DONE}")
        follow_ups.require_read(store, seat, row)
        if row.exit:
            rig = session.context.rig(row.rig)
            row = early_exit.judge(store, rig, seat, row, given, summary, agrees=not code)
        else:
            row = _judge_commit(session, seat, row, given, summary, code or None, attached)
    reviewers_fixes.mark_reported(session.context, seat, row, fixes)
    return moved(session, row)


def _judge_commit(
    session: Session, seat: Seat, row: Row, given: Assignment, summary: str, code: str | None, attached: Sequence[str]
) -> Row:
    store = session.store
    if not code and row.lands and row.current_stage == row.stages[-2] and session.context.rig(row.rig).rules.visual:
        _require_visual(session, row)
    if not code:
        criteria.require_answers(row, summary)
    if not code and row.lands:
        from supervisor.work import changed_tests

        changed_tests.accept(store, seat, row, summary, given.family)
    proofs.add(
        store,
        row,
        row.stage,
        not code,
        given.commit,
        summary,
        by=seat.name,
        family=given.family,
        code=code,
        attached=attached,
    )
    if code:
        findings = f"{seat.name} rejected it ({code}): {summary}"
        rules = session.context.rig(row.rig).rules
        return send_back(store, row, seat.name, findings, rules, row.current_stage.outcomes.get(code))
    return move(store, row, Move.ADVANCE, seat.name, summary, findings="")


def _require_visual(session: Session, row: Row) -> None:
    """The last reviewer is the last who can give it. Without a browser, the human is asked at landing."""
    from supervisor.landing import evidence
    from supervisor.rules import gate

    found = evidence.gather(session.context, session.context.rig(row.rig), row)
    if found.browser and session.caller and not (visual := gate.judge("visual", found)).open:
        raise RigError(f"The visual gate is not passed: {visual.reason}\nIf it cannot pass, reject the row.")


@operation
def block(session: Session, number: int | None, on: int | None, until: str | None, ask: str | None) -> Data:
    store = session.store
    if [on, until, ask].count(None) != 2:
        raise BadInput("Say what it waits for, with exactly one of --on ROW, --until TIME and --ask TEXT.")
    if not session.caller:
        session.context.sharing.before_user_lets_go(held(session, "block", number)[1])
    with store.transaction():
        seat, row = held(session, "block", number)
        if ask is not None:
            text = accept(ask, "question", limit=MAX_SUMMARY)
            row = park_on_ask(store, row, Ask(row.rig, "question", text, seat=seat.name, row_id=row.id), seat.name)
        elif session.caller and (instead := bounds.instead_of_parking(store, seat, row)):
            row = park_on_ask(store, row, instead, seat.name)
        elif until is not None:
            at = moment(until, time.time())
            row = move(store, row, Move.BLOCK, seat.name, blocked=Blocked(until=at), reason=f"parked until {iso(at)}")
        else:
            other = find(store, on or 0)
            refuse_circle(session, row, other)
            if other.state == RowState.DONE and not mission_rows.landed_elsewhere(other, row):
                onto = session.context.rig(row.rig).rules.onto(row.base)
                raise RigError(f"Row {other.id} is already done. Run `git merge {onto}`, and carry on.")
            row = move(
                store, row, Move.BLOCK, seat.name, blocked=Blocked(on_row=other.id), reason=f"waits for row {other.id}"
            )
    return moved(session, row)
