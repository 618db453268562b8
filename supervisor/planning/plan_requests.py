"""Finding the user's request behind a plan."""

from supervisor.model.remarks import Remark
from supervisor.model.rigs import Rig
from supervisor.session import Session
from supervisor.work import remarks


def request_for(session: Session, rig: Rig, text: str) -> list[Remark]:
    """Find what the user said to the seat that brings this plan, or to the council that wrote it."""
    from supervisor.planning import council  # Late, as it loads Jinja.

    heard = remarks.heard_by(session.store, session.caller) if session.caller else []
    if heard:
        return heard
    return council.request_behind(session.context, rig.repo, text)
