"""Standing approvals, which the human gives in advance."""

import time
from collections.abc import Sequence

from supervisor.landing import standing_approvals
from supervisor.model.errors import RigError
from supervisor.model.text import MAX_LABEL, MAX_REASON, accept, moment, one_line
from supervisor.ops import OpenTo, operation
from supervisor.rules import scope
from supervisor.session import Session
from supervisor.views.gates import ApprovalView, approval_view


@operation("record an approval")
def add(
    session: Session, rig: str | None, paths: Sequence[str], mission: str | None, until: str | None, reason: str
) -> ApprovalView:
    """Record a standing approval. Rows that already wait for an approval are looked at again."""
    store = session.store
    patterns = scope.accept(paths)
    with store.transaction():
        team = session.rig(rig)
        expires_at = None if until is None else moment(until, time.time())
        label = one_line(mission, "mission", MAX_LABEL) if mission else mission
        why = accept(reason, "reason", limit=MAX_REASON)
        approval = standing_approvals.add(session.context, team, session.actor, patterns, why, label, expires_at)
    session.wake_for(team)
    return approval_view(approval)


@operation(open_to=OpenTo.SEATS)
def list_approvals(session: Session, rig: str | None) -> list[ApprovalView]:
    """List the standing approvals that have not expired."""
    return [
        approval_view(approval)
        for approval in session.rig(rig).approvals
        if approval.until is None or approval.until > time.time()
    ]


@operation("remove an approval")
def remove(session: Session, rig: str | None, number: int) -> ApprovalView:
    with session.store.transaction():
        team = session.rig(rig)
        removed = next((approval for approval in team.approvals if approval.id == number), None)
        if not removed:
            raise RigError(f"There is no standing approval {number}. See: rig approvals list")
        session.store.rigs.update(team, approvals=tuple(approval for approval in team.approvals if approval != removed))
        session.store.log("rig.approval_removed", team, session.actor, **approval_view(removed))
    return approval_view(removed)
