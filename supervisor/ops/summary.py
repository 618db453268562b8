"""`rig summary`."""

import time

from supervisor.model.rigs import RigKind, RigState
from supervisor.ops import OpenTo, operation
from supervisor.rules.budget import looking_back
from supervisor.session import Session
from supervisor.views.summary import SummaryView, summary_view

DAY = 86400


@operation(open_to=OpenTo.SEATS)
def summary(session: Session, rig: str | None, period: str | None = None) -> list[SummaryView]:
    """Sum up one rig, or every team that is up or has anything to tell."""
    since = time.time() - DAY if period is None else looking_back(period, time.time())
    if rig:
        return [summary_view(session, session.rig(rig), since)]
    views = [summary_view(session, team, since) for team in session.store.rigs.all(RigKind.TEAM)]
    return [view for view in views if view["state"] != RigState.DOWN or view["asks"] or view["landed"]]
