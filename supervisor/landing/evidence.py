"""Gathering what the gate judges."""

import time

from supervisor.context import Context
from supervisor.history import judge
from supervisor.host import browser
from supervisor.host.git.repository import Git
from supervisor.model.examinations import Tampering
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules.gate import Evidence
from supervisor.seats import screening
from supervisor.work.locked_files import tampered


def gather(context: Context, rig: Rig, row: Row) -> Evidence:
    context.sharing.receive(rig, row)
    git = Git(rig.repo)
    changed: list[str] = []
    touched: list[Tampering] = []
    included: list[Row] = []
    history = None
    if row.head and (row.state != RowState.DONE or git.commit(row.head)):  # Once squashed, only its own host has it.
        base = (
            f"{row.landing.merged}^"
            if row.state == RowState.DONE and row.landing.merged
            else git.tip(rig.rules.tip_of(row.base))
        )
        touched = tampered(git, row, base, row.head)
        sharing = git.branches_sharing(base, row.head) - {row.branch}
        others = (
            [other for other in context.store.rows.claiming_scope(rig.name) if other.branch in sharing]
            if sharing
            else []
        )
        included = [other for other in others if other.head and git.is_ancestor(other.head, row.head)]
        if row.state == RowState.DONE:
            changed = git.changed(base, row.head)
        else:
            case = screening.case_of(context, rig, row, row.head)
            history = judge.judge(case._replace(included={other.head: other.id for other in included if other.head}))
            changed = list(history.changed)
    has_browser = bool(rig.rules.visual) and browser.available(context.env(rig.name))
    riders = [(other, ()) for other in included]
    return refreshed(context, Evidence(row, rig.rules, (), (), changed, touched, (), has_browser, riders, history))


def refreshed(context: Context, evidence: Evidence) -> Evidence:
    """With all that the store says now. What git says of a commit does not change."""
    store = context.store
    rig = context.rig(evidence.row.rig)
    return evidence._replace(
        row=store.rows.get(evidence.row.id) or evidence.row,
        rules=rig.rules,
        seats=store.seats.all(rig.name),
        proofs=store.proofs.of(evidence.row.id),
        included=[
            (now, store.proofs.of(now.id))
            for other, _ in evidence.included
            if (now := store.rows.get(other.id)) and now.head == other.head
        ],
        standing=[one for one in rig.approvals if one.until is None or one.until > time.time()],
    )
