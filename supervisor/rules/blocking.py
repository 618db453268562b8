"""When a row that waits for an answer must give up its seat."""

from collections.abc import Mapping, Sequence

from supervisor.model.rows import Blocked, RowState
from supervisor.rules import dispatch
from supervisor.rules.dispatch import Decision
from supervisor.rules.queue_state import QueueState


def in_the_way(queue: QueueState, decisions: Sequence[Decision], waiting: Mapping[int, int]) -> list[int]:
    """Choose the rows to block, from those `waiting`, which maps each to its ask.

    Dispatch is tried without them. So it makes no difference whether it is their seat, their scope or their place
    under a limit that other work wants.
    """
    if any(row.state == RowState.DRAFT and not row.problems.pending_request for row in queue.rows):
        leads = {seat.name for seat in queue.seats if seat.role == "lead"}
        with_leads = [row.id for row in queue.rows if row.id in waiting and row.owner in leads]
        if with_leads:
            return with_leads[:1]
    starting = _count_starting(decisions)
    if not waiting or starting == len(decisions) or _would_start(queue, waiting) <= starting:
        return []
    for number, ask in waiting.items():
        if _would_start(queue, {number: ask}) > starting:
            return [number]
    return list(waiting)


def _would_start(queue: QueueState, blocked: Mapping[int, int]) -> int:
    """Count the rows that would start if these were blocked, each on its ask."""
    rows = []
    for row in queue.rows:
        if row.id in blocked:
            row = row._replace(state=RowState.BLOCKED, owner=None, blocked=Blocked(on_ask=blocked[row.id]))
        rows.append(row)
    return _count_starting(dispatch.plan(queue._replace(rows=rows)))


def _count_starting(decisions: Sequence[Decision]) -> int:
    return sum(decision.seat is not None for decision in decisions)
