"""`rig usage`."""

from supervisor.model.errors import BadInput
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.model_usage import ModelUsageView, usage_by_model
from supervisor.views.usage import UsageView, usage_by_row, usage_by_seat, usage_of_rig


@operation(open_to=OpenTo.SEATS)
def totals(session: Session, rig: str | None, by: str, since: float) -> list[UsageView]:
    """Add up tokens and cost by `rig`, `seat` or `row`."""
    store = session.store
    if by == "rig":
        rigs = [session.rig(rig)] if rig else store.rigs.all()
        return [usage_of_rig(store, team, since) for team in rigs]
    if by not in ("seat", "row"):
        raise BadInput(f"Usage cannot be added up by {by[:80]}. Choose rig, seat or row.")
    add_up = usage_by_seat if by == "seat" else usage_by_row
    views = []
    for team in [session.rig(rig)] if rig else session.likely_rigs():
        views += add_up(store, team.name, since)
    return views


@operation(open_to=OpenTo.SEATS)
def models(session: Session, rig: str | None, since: float) -> list[ModelUsageView]:
    """Say how each runtime and model has fared at each stage, and what it has cost."""
    views = []
    for team in [session.rig(rig)] if rig else session.likely_rigs():
        views += usage_by_model(session.store, team.name, since)
    return views
