"""Which of the rows of one priority goes first: the one with the longest chain of work behind it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from supervisor.model.rows import Row
from supervisor.rules import races
from supervisor.rules.scope_index import ScopeHistory
from supervisor.rules.waits import in_order

MOST_ALIKE = 20  # Of patterns that begin alike. The chains are only a guide, and must be cheap for any plan.


class Place(NamedTuple):
    """A row's place in the queue. The least goes first."""

    lower_priority: int
    is_unstarted: bool
    generation: int
    shorter_chain: int
    root: int
    id: int


class _Link(NamedTuple):
    """All about a row that bears on the chains."""

    id: int
    awaited: tuple[int, ...]
    scope: tuple[str, ...]
    is_work: bool


def is_started(row: Row) -> bool:
    return bool(row.branch or row.attempt_of)


class RowOrder:
    """The order of one rig's open rows."""

    def __init__(self, rows: Sequence[Row], age_after: float) -> None:
        self._chains = _chains(tuple(_link(row) for row in rows if not (row.attempt_of or row.holds)))
        self._generations = _generations(rows, age_after)

    def chain(self, row: Row) -> int:
        """Count the rows of the longest chain that must be done one after another, from this row on."""
        return self._chains.get(races.root_of(row), 1)

    def place(self, row: Row) -> Place:
        root = races.root_of(row)
        generation = self._generations.get(root, 0)
        return Place(-row.priority.rank, not is_started(row), generation, -self.chain(row), root, row.id)


def _link(row: Row) -> _Link:
    return _Link(row.id, row.awaited, row.scope, not row.children)


def _generations(rows: Sequence[Row], age_after: float) -> dict[int, int]:
    """Number the rows by age, so that none overtakes a row that is `age_after` older.

    Otherwise a steady supply of new chains would keep a row that nothing waits for from ever starting.
    """
    generations = {}
    generation = 0
    began_at = None
    for created_at, number in sorted((row.created_at, row.id) for row in rows):
        if began_at is None or created_at - began_at >= age_after:
            generation += 1
            began_at = created_at
        generations[number] = generation
    return generations


@lru_cache(maxsize=16)  # Every sweep asks, and the answer changes only when a row is added, edited or finished.
def _chains(links: tuple[_Link, ...]) -> Mapping[int, int]:
    """Return the length of each row's chain.

    Rows whose scopes overlap take turns, so they form a chain too. That also keeps them in the order of their plan.
    """
    by_id = {link.id: link for link in links}
    before = {link.id: [other for other in link.awaited if other in by_id] for link in links}
    ordered, _ = in_order(before)
    scopes = ScopeHistory(MOST_ALIKE)
    for number in ordered:
        if by_id[number].is_work:
            before[number] += scopes.enter(number, by_id[number].scope)
    lengths = dict.fromkeys(ordered, 0)
    for number in reversed(ordered):
        lengths[number] += by_id[number].is_work
        for earlier in before[number]:
            lengths[earlier] = max(lengths[earlier], lengths[number])
    return lengths
