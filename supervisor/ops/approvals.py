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
    """Rows that already wait for one are looked at again."""
    store = session.store
    patterns = scope.accept(paths)
    with store.transaction():
        found = session.rig(rig)
        ends = None if until is None else moment(until, time.time())
        label = mission and one_line(mission, "mission", MAX_LABEL)
        why = accept(reason, "reason", limit=MAX_REASON)
        made = standing_approvals.add(session.context, found, session.actor, patterns, why, label, ends)
    session.wake_for(found)
    return approval_view(made)


@operation(open_to=OpenTo.SEATS)
def list_approvals(session: Session, rig: str | None) -> list[ApprovalView]:
    return [approval_view(one) for one in session.rig(rig).approvals if one.until is None or one.until > time.time()]


@operation("remove an approval")
def remove(session: Session, rig: str | None, number: int) -> ApprovalView:
    with session.store.transaction():
        found = session.rig(rig)
        gone = next((one for one in found.approvals if one.id == number), None)
        if not gone:
            raise RigError(f"There is no standing approval {number}. See: rig approvals list")
        session.store.rigs.update(found, approvals=tuple(one for one in found.approvals if one != gone))
        session.store.log("rig.approval_removed", found, session.actor, **approval_view(gone))
    return approval_view(gone)
