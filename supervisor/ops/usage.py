"""`rig usage`."""

from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.usage import UsageView, usage_by_row, usage_by_seat, usage_of_rig


@operation(open_to=OpenTo.SEATS)
def totals(session: Session, rig: str | None, by: str, since: float) -> list[UsageView]:
    """Add up tokens and cost by `rig`, `seat` or `row`."""
    store = session.store
    if by == "rig":
        rigs = [session.rig(rig)] if rig else store.rigs.all()
        return [usage_of_rig(store, team, since) for team in rigs]
    add_up = usage_by_seat if by == "seat" else usage_by_row
    views = []
    for team in [session.rig(rig)] if rig else session.likely_rigs():
        views += add_up(store, team.name, since)
    return views
