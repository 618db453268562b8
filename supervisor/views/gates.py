"""Gates and standing approvals, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.rigs import StandingApproval
from supervisor.model.text import iso


class GateView(TypedDict):
    gate: str
    verdict: str
    reason: str


class ApprovalView(TypedDict):
    id: int
    paths: list[str]
    mission: str | None
    until: str | None
    reason: str


def approval_view(approval: StandingApproval) -> ApprovalView:
    return {
        "id": approval.id,
        "paths": list(approval.paths),
        "mission": approval.mission,
        "until": iso(approval.until),
        "reason": approval.reason,
    }
