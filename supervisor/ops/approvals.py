"""Standing approvals, which the human gives in advance."""

import time
from collections.abc import Sequence

from supervisor.landing import standing_approvals
from supervisor.model.errors import RigError
from supervisor.model.rigs import StandingApproval
from supervisor.model.text import MAX_LABEL, MAX_REASON, accept, iso, moment, one_line
from supervisor.ops import OpenTo, operation
from supervisor.rules import scope
from supervisor.session import Data, Session


def _view(one: StandingApproval) -> Data:
    return {"id": one.id, "paths": one.paths, "mission": one.mission, "until": iso(one.until), "reason": one.reason}


@operation("record an approval")
def add(
    session: Session, rig: str | None, paths: Sequence[str], mission: str | None, until: str | None, reason: str
) -> Data:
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
    return _view(made)


@operation(open_to=OpenTo.SEATS)
def list_approvals(session: Session, rig: str | None) -> list[Data]:
    return [_view(one) for one in session.rig(rig).approvals if one.until is None or one.until > time.time()]


@operation("remove an approval")
def remove(session: Session, rig: str | None, number: int) -> Data:
    with session.store.transaction():
        found = session.rig(rig)
        gone = next((one for one in found.approvals if one.id == number), None)
        if not gone:
            raise RigError(f"There is no standing approval {number}. See: rig approvals list")
        session.store.rigs.update(found, approvals=tuple(one for one in found.approvals if one != gone))
        session.store.log("rig.approval_removed", found, session.actor, **_view(gone))
    return _view(gone)
