"""Ending a stage without its work: it is not needed, it cannot be done, or it contradicts the tests."""

from supervisor.model.ask_kinds import AskKind, Option
from supervisor.model.asks import Ask
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import Assignment, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.rules import exits, pull_requests
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import proofs, questions
from supervisor.work.transitions import block_on_ask, move, send_back

FINDINGS = {
    exits.NOT_NEEDED: "is not needed",
    exits.CANNOT_DO: "cannot be done",
    exits.CONTRADICTS_TESTS: "contradicts the tests",
}


def stop(store: Store, rig: Rig, seat: Seat, row: Row, name: str, why: str) -> Row:
    """Act on a seat's claim that it cannot or need not finish. Its commits stay on the row's branch.

    A row that was to land never ends on one agent's word. A reviewer, a lead or the user must agree.
    """
    if row.attempt_of:  # If no attempt gets further, the row's next builder is told, and may find the same.
        return send_back(store, row, seat.name, f"{seat.name} finds that it {FINDINGS[name]}: {why}", rig.rules)
    is_routine = name == exits.NOT_NEEDED and not exits.is_users_to_end(row)
    # The reviewer of a race has no commit to hand on, so its doubt goes to a lead or the user, and the attempts wait.
    review = exits.confirming_stage(row) if is_routine and not row.race.is_on else None
    if review:
        return move(store, row, Move.DIVERT, seat.name, why, to=review.name, exit=row.stage, findings="")
    if is_routine and row.current_stage.kind != StageKind.REVIEW:
        return end_unneeded(store, row, seat.name, why)
    text = (
        f"{seat.local_name} finds that row {row.id} ({row.summary}) {FINDINGS[name]}: {why}\n"
        f"Answer `{Option.CLOSE}` to {exits.ending(row)}, or with what should be done."
    )
    ask = Ask(rig.name, AskKind.EXIT, text, seat=seat.name, row_id=row.id, subject=name)
    with store.transaction():
        ask = questions.raise_question(store, rig, ask, routine=is_routine)
        return block_on_ask(store, row, ask, seat.name, why)


def judge(store: Store, rig: Rig, seat: Seat, row: Row, assignment: Assignment, summary: str, *, agrees: bool) -> Row:
    """Take a reviewer's verdict on the claim that a row is not needed. It says nothing of the row's commits."""
    proofs.add(
        store, row, ProofKind.NOT_NEEDED, agrees, assignment.commit, summary, by=seat.name, family=assignment.family
    )
    if agrees:
        return end_unneeded(store, row, seat.name, summary)
    findings = f"{seat.name} does not agree that it is not needed: {summary}"
    return send_back(store, row, seat.name, findings, rig.rules, row.exit)


def end_unneeded(store: Store, row: Row, actor: str, why: str) -> Row:
    """Mark the row as done, so that the rows after it go on. It loses its head, so it is not taken as landed."""
    first_line = why.partition("\n")[0][:200]
    left = pull_requests.left_behind(row)
    reason = f"not needed, and nothing landed: {first_line}{left}"
    exit = row.exit or row.stage
    return move(store, row, Move.DIVERT, actor, why, to=RowState.DONE, reason=reason, head=None, merged=None, exit=exit)
