"""Gathering what the gate judges."""

import time

from supervisor.commit_checks import judge
from supervisor.context import Context
from supervisor.host import browser
from supervisor.host.git.repository import Git
from supervisor.model.examinations import Tampering
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules.gates.evidence import Evidence
from supervisor.seats import screening
from supervisor.work.locked_files import tampered


def gather(context: Context, rig: Rig, row: Row) -> Evidence:
    """Collect what git and the store say about a row."""
    context.sharing.receive(rig, row)
    git = Git(rig.repo)
    changed: list[str] = []
    tampering: list[Tampering] = []
    included: list[Row] = []
    history = None
    is_done = row.state == RowState.DONE
    if row.head and (not is_done or git.commit(row.head)):  # Once squashed, only its own host has the head.
        merge = row.landing.merged if is_done else None
        base = f"{merge}^" if merge else git.tip(rig.rules.tip_of(row.base))
        tampering = tampered(git, row, base, row.head)
        included = _included_rows(context, git, row, base, row.head)
        if is_done:
            changed = git.changed(base, row.head)
        else:
            case = screening.case_of(context, rig, row, row.head)
            history = judge.judge(case._replace(included={other.head: other.id for other in included if other.head}))
            changed = list(history.changed)
    has_browser = bool(rig.rules.visual) and browser.available(context.env(rig.name))
    without_proofs = [(other, ()) for other in included]
    evidence = Evidence(row, rig.rules, (), (), changed, tampering, (), has_browser, without_proofs, history)
    return refreshed(context, evidence)


def _included_rows(context: Context, git: Git, row: Row, base: str, head: str) -> list[Row]:
    """Find the other open rows whose submitted commits this head contains."""
    branches = git.branches_sharing(base, head) - {row.branch}
    if not branches:
        return []
    others = [other for other in context.store.rows.claiming_scope(row.rig) if other.branch in branches]
    return [other for other in others if other.head and git.is_ancestor(other.head, head)]


def refreshed(context: Context, evidence: Evidence) -> Evidence:
    """Return the evidence with what the store says now. What git says of a commit does not change."""
    store = context.store
    rig = context.rig(evidence.row.rig)
    included = []
    for other, _ in evidence.included:
        current = store.rows.get(other.id)
        if current and current.head == other.head:
            included.append((current, store.proofs.of(current.id)))
    now = time.time()
    return evidence._replace(
        row=store.rows.get(evidence.row.id) or evidence.row,
        rules=rig.rules,
        seats=store.seats.all(rig.name),
        proofs=store.proofs.of(evidence.row.id),
        included=included,
        standing=[approval for approval in rig.approvals if approval.until is None or approval.until > now],
    )
