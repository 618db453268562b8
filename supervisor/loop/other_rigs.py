"""The asks for waits on other rigs that dispatch does not see: those of blocked rows, and circles."""

import time
from collections.abc import Sequence

from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.rules import waits
from supervisor.rules.dispatch import Decision
from supervisor.store.store import Store
from supervisor.work import other_rigs, wait_graph

LOOK_EVERY = 30.0  # Seconds. To find a circle, the open rows of other rigs must be read.


def stopped_while_blocked(store: Store, rig: Rig, rows: Sequence[Row]) -> list[Decision]:
    """List the rows that are blocked on one that only the user can get moving."""
    own = {row.id for row in rows}
    blocked = [row for row in rows if row.blocked.on_row and row.blocked.on_row not in own]
    waiting = other_rigs.waits(store, rig.name, blocked)
    return [
        Decision(row, reason=waiting[row.id].reason, needs_human=True)
        for row in blocked
        if row.id in waiting and waiting[row.id].needs_human
    ]


class Circles:
    """Remembers each rig's last look for a circle through other rigs."""

    def __init__(self) -> None:
        self._looks: dict[str, tuple[float, set[int], list[int]]] = {}  # When, from which rows, and what was found.

    def through(self, store: Store, rig: Rig, rows: Sequence[Row], decisions: Sequence[Decision]) -> list[int]:
        """Return such a circle, if it is for this rig to ask about."""
        own = {row.id for row in rows}
        ahead = {number for decision in decisions for number in decision.waits_for}
        ahead.update(row.blocked.on_row for row in rows if row.blocked.on_row)
        ahead -= own
        if not ahead:
            return []
        looked_at, looked_from, circle = self._looks.get(rig.name, (0.0, set(), []))
        if ahead != looked_from or time.monotonic() - looked_at > LOOK_EVERY:
            circle = _find_circle(wait_graph.reached_from(store, sorted(ahead)), own, decisions)
            self._looks[rig.name] = (time.monotonic(), ahead, circle)
        return circle


def _find_circle(graph: wait_graph.Graph, own: set[int], decisions: Sequence[Decision]) -> list[int]:
    _, circle = waits.in_order(graph)
    if circle and min(circle) not in own:
        return []  # Every rig on it sees it, and only one is to ask.
    if not circle:  # Only this rig knows which of its rows wait for a scope.
        _, circle = waits.in_order({**graph, **{one.row.id: one.waits_for for one in decisions if one.waits_for}})
    return [] if own.issuperset(circle) else circle
