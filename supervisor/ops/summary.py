"""`rig summary`."""

import time

from supervisor.model.errors import BadInput
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.text import iso
from supervisor.ops import OpenTo, operation
from supervisor.rules import looks
from supervisor.rules.budget import looking_back
from supervisor.session import Session
from supervisor.views.summary.gathering import LookView, SummaryView, summary_view
from supervisor.views.summary.outline import outline
from supervisor.views.summary.printing import as_text


@operation(open_to=OpenTo.SEATS)
def summary(session: Session, rig: str | None, period: str | None = None, brief: bool = False) -> list[SummaryView]:
    """Sum up one rig, or every team that is up or has anything to tell.

    Without a `period`, it covers the time since the user last looked. Calling this is not a look.
    """
    since = None if period is None else looking_back(period, time.time())
    if rig:
        return [_summary(session, session.rig(rig), since, brief)]
    views = [_summary(session, team, since, brief) for team in session.store.rigs.all(RigKind.TEAM)]
    return [view for view in views if view["state"] != RigState.DOWN or view["asks"] or any(view["finished"].values())]


def _summary(session: Session, rig: Rig, since: float | None, brief: bool) -> SummaryView:
    if since is None:
        since = looks.start(rig, time.time())
    view = summary_view(session, rig, since, brief=brief)
    view["text"] = as_text(outline(view, brief=brief))
    return view


@operation(open_to=OpenTo.SEATS)
def look(session: Session, rig: str, until: float, is_done: bool = False) -> LookView:
    """Note that the user has read a rig's summary, as it was at the time `until`. A seat's reading does not count.

    If they are done with it, the next summary begins there at once.
    """
    if not until >= 0:
        raise BadInput("`until` is not a time. Give the one that the summary has.")
    with session.store.transaction():
        team = session.rig(rig)
        now = time.time()
        if not session.caller:
            team = session.store.rigs.update(team, looked=looks.after_look(team, min(until, now), is_done=is_done))
    return {"rig": team.name, "since": iso(looks.start(team, now))}
