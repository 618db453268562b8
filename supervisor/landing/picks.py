"""Taking a reviewer's verdict on a race: one attempt is picked, or all are rejected."""

from supervisor.host import browser
from supervisor.host.git.repository import Git
from supervisor.model.errors import FieldName, RigError
from supervisor.model.proofs import RejectCode
from supervisor.model.races import Finalist
from supervisor.model.rigs import Rig
from supervisor.model.rows import Assignment, Row
from supervisor.model.seats import Seat
from supervisor.model.text import listed
from supervisor.rules import criteria, races, scope, staffing
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import attempts, changed_tests, follow_ups, proofs, race_results, reviewers_fixes
from supervisor.work.row_access import owned_row
from supervisor.work.transitions import find, move, send_back


def give_verdict(
    session: Session, seat: Seat, row: Row, summary: str, code: RejectCode | None, label: str | None
) -> Row:
    """Record the verdict, and end the race."""
    store = session.store
    rig = session.context.rig(row.rig)
    given = row.race.finalists
    chosen = None if code else _finalist_named(row, label)
    needs_a_look = False
    if chosen:
        session.context.sharing.receive(rig, row)
        reviewers_fixes.refuse_approval(row, reviewers_fixes.find_in_pick(session.context, seat, row))
        needs_a_look = _needs_a_look(session, rig, row, chosen)
    with store.transaction():
        seat, row = owned_row(session, "reject" if code else "approve", row.id)
        follow_ups.require_read(store, seat, row)
        assignment = store.assignments.current(row.id)
        ready = race_results.standing_of(store, rig, row).ready
        if not (assignment and races.is_picking(row) and races.finalists(ready) == given):
            raise RigError(f"The attempts at row {row.id} have changed since your brief. End your turn.")
        if chosen:
            row = _pick(store, rig, seat, row, assignment, chosen, summary)
            row = _move_on(store, rig, seat, row, summary, needs_a_look=needs_a_look)
            row = race_results.put_on_branch(session.context, rig, row)
        elif code:
            row = _reject_all(store, rig, seat, row, assignment, summary, code)
    session.wake_for(rig)
    return row


def _finalist_named(row: Row, label: str | None) -> Finalist:
    name = (label or "").strip().upper().removeprefix("ATTEMPT").strip()
    for finalist in row.race.finalists:
        if finalist.label == name:
            return finalist
    labels = listed(finalist.label for finalist in row.race.finalists)
    problem = f"Row {row.id} has no attempt {name[:40]}" if name else f"Row {row.id} has several attempts"
    raise RigError(f"{problem}. Name the best with ", FieldName("pick"), f", as one of: {labels}. Or reject them all.")


def _needs_a_look(session: Session, rig: Rig, row: Row, chosen: Finalist) -> bool:
    """Say whether this review must look at the winner's pages, which can be rendered only once it is the row's."""
    if not rig.rules.visual or row.current_stage != row.stages[-2]:
        return False
    if not session.caller or not browser.available(session.context.env(rig.name)):
        return False  # The gate asks the user to look.
    git = Git(rig.repo)
    return bool(scope.matching(rig.rules.visual, git.changed(git.tip(rig.rules.tip_of(row.base)), chosen.head)))


def _pick(store: Store, rig: Rig, seat: Seat, row: Row, assignment: Assignment, chosen: Finalist, summary: str) -> Row:
    """Make the attempt the row's, and approve it on the same terms as any commit."""
    criteria.require_answers(row, summary)
    row = race_results.adopt(store, rig, row, find(store, chosen.row), f"attempt {chosen.label}", seat.name)
    store.assignments.update(assignment, commit=chosen.head)
    changed_tests.accept(store, seat, row, summary, assignment.family)
    proofs.add(store, row, row.stage, True, chosen.head, summary, by=seat.name, family=assignment.family)
    return row


def _move_on(store: Store, rig: Rig, seat: Seat, row: Row, summary: str, *, needs_a_look: bool) -> Row:
    """Send the winner on, or have it reviewed once more if the pick cannot open its gate."""
    if staffing.objection(row, seat, store.seats.all(rig.name), rig.rules):
        findings = "It was picked in a race by a seat of its author's family, so it needs a review by another."
    elif needs_a_look:
        findings = "It was picked in a race, and nobody has looked at its pages yet."
    else:
        return move(store, row, Move.ADVANCE, seat.name, summary, findings="")
    return move(store, row, Move.DIVERT, seat.name, summary, to=row.stage, findings=findings)


def _reject_all(
    store: Store, rig: Rig, seat: Seat, row: Row, assignment: Assignment, summary: str, code: RejectCode
) -> Row:
    for finalist in row.race.finalists:
        attempt = find(store, finalist.row)
        proofs.add(
            store, attempt, row.stage, False, finalist.head, summary, by=seat.name, family=assignment.family, code=code
        )
    row = attempts.end_without_winner(store, rig, row, f"out: {seat.name} rejected it ({code})", seat.name)
    store.log("row.race_ended", row, seat.name, result=f"every attempt was rejected ({code})", summary=summary[:2000])
    findings = race_results.findings_after(
        store, row, f"It was raced, and {seat.name} rejected all ({code}): {summary}"
    )
    return send_back(store, row, seat.name, findings, rig.rules, row.current_stage.outcomes.get(code))
