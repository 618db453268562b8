"""Adding an approval that the user gives in advance."""

from supervisor.context import Context
from supervisor.inbox import asks
from supervisor.landing import evidence
from supervisor.model.ask_kinds import AskKind
from supervisor.model.errors import BadInput
from supervisor.model.gates import GateName
from supervisor.model.rigs import Rig, StandingApproval
from supervisor.model.text import iso
from supervisor.rules.gates import reviews
from supervisor.rules.transitions import Move
from supervisor.work.transitions import move

MAX_STANDING = 200


def add(
    context: Context,
    rig: Rig,
    actor: str,
    paths: tuple[str, ...],
    reason: str,
    mission: str | None = None,
    until: float | None = None,
) -> StandingApproval:
    """Store an approval, and let the rows go on that it covers. Call it in the transaction that read the rig."""
    store = context.store
    if len(rig.approvals) >= MAX_STANDING:
        raise BadInput(f"There are already {MAX_STANDING} standing approvals. Remove one: rig approvals list")
    number = 1 + max((approval.id for approval in rig.approvals), default=0)
    approval = StandingApproval(number, paths, mission, until, reason)
    store.rigs.update(rig, approvals=(*rig.approvals, approval))
    store.log(
        "rig.approval_added", rig, actor, id=number, paths=paths, mission=mission, until=iso(until), reason=reason
    )
    _release_covered_rows(context, context.rig(rig.name), actor)
    return approval


def _release_covered_rows(context: Context, rig: Rig, actor: str) -> None:
    store = context.store
    for ask in store.asks.open(rig.name):
        if ask.kind != AskKind.APPROVAL or ask.gate != GateName.APPROVAL:
            continue
        for row in store.rows.blocked_on(ask):
            if not reviews.unapproved(evidence.gather(context, rig, row)):
                asks.close(store, ask, None)
                move(store, row, Move.UNBLOCK, actor)
