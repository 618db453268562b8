"""Taking a reviewer's verdict on the row that it owns."""

from collections.abc import Sequence

from supervisor.landing import evidence, picks
from supervisor.model.errors import FieldName, RigError
from supervisor.model.gates import GateName
from supervisor.model.proofs import REJECT_CODES, RejectCode
from supervisor.model.rows import Assignment, Row
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import accept, choice
from supervisor.rules import criteria, gate, races
from supervisor.rules.exits import DONE_COMMAND, MAX_SUMMARY
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.work import changed_tests, early_exit, follow_ups, proofs, reviewers_fixes
from supervisor.work.row_access import owned_row
from supervisor.work.transitions import move, send_back


def give_verdict(
    session: Session,
    number: int | None,
    summary: str,
    rejection: str | None,
    attached: Sequence[str],
    pick: str | None = None,
) -> Row:
    """Record an approval or a rejection, and move the row on or back.

    The proof is about the commit that the seat was given, wherever its worktree is by now.
    """
    store = session.store
    summary = accept(summary, "summary", limit=MAX_SUMMARY)
    code = RejectCode(choice(rejection, "reason", REJECT_CODES)) if rejection else None
    seat, row = owned_row(session, "reject" if rejection else "approve", number)
    if races.is_picking(row):
        return picks.give_verdict(session, seat, row, summary, code, pick)
    if pick is not None:
        raise RigError(f"Row {row.id} has no attempts to pick from. Leave out ", FieldName("pick"), ".")
    fixes = reviewers_fixes.find(session.context, seat, row)
    if code:
        summary += reviewers_fixes.pass_on(session.context, seat, row, fixes)
    else:
        reviewers_fixes.refuse_approval(row, fixes)
    with store.transaction():
        seat, row = owned_row(session, "reject" if rejection else "approve", row.id)
        assignment = store.assignments.current(row.id)
        if row.current_stage.kind != StageKind.REVIEW or not assignment:
            raise RigError(
                f"You own row {row.id} at {row.stage}, which takes no verdict. When it is finished: {DONE_COMMAND}"
            )
        follow_ups.require_read(store, seat, row)
        if row.exit:
            rig = session.context.rig(row.rig)
            row = early_exit.judge(store, rig, seat, row, assignment, summary, agrees=not code)
        else:
            row = _judge_commit(session, seat, row, assignment, summary, code, attached)
    reviewers_fixes.mark_reported(session.context, seat, row, fixes)
    session.wake_for(session.context.rig(row.rig))
    return row


def _judge_commit(
    session: Session,
    seat: Seat,
    row: Row,
    assignment: Assignment,
    summary: str,
    code: RejectCode | None,
    attached: Sequence[str],
) -> Row:
    store = session.store
    if not code and row.lands and row.current_stage == row.stages[-2] and session.context.rig(row.rig).rules.visual:
        _require_visual(session, row)
    if not code:
        criteria.require_answers(row, summary)
    if not code and row.lands:
        changed_tests.accept(store, seat, row, summary, assignment.family)
    proofs.add(
        store,
        row,
        row.stage,
        not code,
        assignment.commit,
        summary,
        by=seat.name,
        family=assignment.family,
        code=code,
        attached=attached,
    )
    if code:
        findings = f"{seat.name} rejected it ({code}): {summary}"
        rules = session.context.rig(row.rig).rules
        return send_back(store, row, seat.name, findings, rules, row.current_stage.outcomes.get(code))
    return move(store, row, Move.ADVANCE, seat.name, summary, findings="")


def _require_visual(session: Session, row: Row) -> None:
    """Refuse the last reviewer's approval until the visual gate is open. Without a browser, the user is asked later."""
    gathered = evidence.gather(session.context, session.context.rig(row.rig), row)
    if not gathered.browser or not session.caller:
        return
    visual = gate.judge(GateName.VISUAL, gathered)
    if not visual.open:
        raise RigError(f"The visual gate is not passed: {visual.reason}\nIf it cannot pass, reject the row.")
