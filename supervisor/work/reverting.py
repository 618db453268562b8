"""Carrying out the plan of a revert: its commits, and the row that takes them through the gates."""

from supervisor.host.git import signing
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.proofs import ProofKind
from supervisor.model.rows import Hold, Priority, Row
from supervisor.model.text import listed
from supervisor.rules import flows
from supervisor.session import Session
from supervisor.work import commit_messages, holding, prebuilt_rows, proofs
from supervisor.work.revert_plans import RevertPlan, RevertStep
from supervisor.work.transitions import file_row, find

MOST_ROWS = 500
LONGEST_SUMMARY = 900


def commit(session: Session, plan: RevertPlan, why: str) -> str:
    """Make a commit for each step, and return the last."""
    git = Git(plan.rig.repo)
    publishable = commit_messages.publishing(session.context, plan.rig, [why, *(row.summary for row in plan.rows)])
    head = plan.tip
    for step in plan.steps:
        subject = f"Revert row {step.row.id}: {publishable(step.row.summary)}"
        message = f"{subject}\n\n{commit_messages.quote(publishable(why))}" if why else subject
        head = signing.commit(git, step.tree, [head], message)
    return head


def add_row(session: Session, plan: RevertPlan, head: str | None, why: str) -> Row:
    """Add the revert's row, and hold the mission's open rows. Call it in a transaction."""
    store = session.store
    latest = plan.steps[0].row
    # A revert of one row is also known by a key, which a new one takes over from the last.
    key = f"revert:{latest.id}" if len(plan.steps) == 1 else None
    earlier = store.rows.keyed(plan.rig.name, key) if key else None
    if earlier:
        store.rows.update(earlier, key=None)
    # No row may go out with fewer reviews than it came in with.
    strictest = max((step.row for step in plan.steps), key=lambda row: len(flows.from_build(row.stages)))
    row = file_row(
        store,
        plan.rig,
        _summary(plan)[:LONGEST_SUMMARY],
        _body(session, plan, why),
        strictest.flow,
        stages=flows.from_build(strictest.stages),
        fork=plan.tip,
        actor=session.actor,
        key=key,
        reverts=tuple(row.id for row in plan.rows),
        priority=Priority.URGENT,
        base=plan.base,
    )
    for other in (find(store, other.id) for other in plan.to_hold):
        if other.landing.sealed or (other.finished and other.landing.merged):
            raise RigError(
                f"Row {other.id} of that mission has just reached the trunk, so nothing was done. Try again."
            )
        if not other.finished:
            holding.place(store, other, Hold(session.actor, f"row {row.id} was made to revert its mission"))
    return _submit(session, plan, row, head) if head else row


def _summary(plan: RevertPlan) -> str:
    first = plan.steps[0].row
    if plan.mission and all(step.row.mission == plan.mission for step in plan.steps):
        return f"Revert mission {plan.mission}"
    if len(plan.steps) == 1:
        return f"Revert row {first.id}: {first.summary}"
    return f"Revert rows {listed(step.row.id for step in plan.steps)}"


def _body(session: Session, plan: RevertPlan, why: str) -> str:
    git = Git(plan.rig.repo)
    if len(plan.steps) == 1:
        (step,) = plan.steps
        body = f"Take row {step.row.id}, which landed as {_commits(git, step)}, back out."
    else:
        lines = [
            f"- Row {step.row.id} ({step.row.summary}), which landed as {_commits(git, step)}" for step in plan.steps
        ]
        body = "\n".join(["Take all of these back out, in this order:", "", *lines])
    if why:
        body += f"\n\n{session.actor if session.caller else 'The user'} says: {why}"
    if plan.conflicts:
        body += f"\n\n`git revert` conflicts in {listed(plan.conflicts)}. Keep what has landed since."
    return body


def _commits(git: Git, step: RevertStep) -> str:
    """Name the commit, or the range of commits, that a row landed as."""
    before, after = step.span
    return after if git.commit(f"{after}^") == before else f"{before}..{after}"


def _submit(session: Session, plan: RevertPlan, row: Row, head: str) -> Row:
    """Submit git's own commits for the new row, so that it needs no builder."""
    store = session.store
    undone = listed((step.row.id for step in plan.steps), MOST_ROWS)
    risks = dict.fromkeys(step.row.notes.get("blast_radius", "") for step in plan.steps)
    notes = {"blast_radius": " ".join([f"Undoes row {undone} exactly.", *filter(None, risks)])}
    row = prebuilt_rows.submit(store, Git(plan.rig.repo), row, head, notes)
    if not session.caller:  # The landed rows' tests go with them, as the user has asked.
        summary = f"asked for row {undone} to be reverted"
        proofs.add(store, row, ProofKind.TRUNK_TESTS, True, head, summary, by=HUMAN, family=HUMAN)
    return row
