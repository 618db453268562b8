"""The one graph of which row waits for which: by order, by being blocked on it, or for its scope.

Each time a row is given to a seat it takes a higher lock than any before. Of rows whose scopes overlap, the one with
the highest holds the scope, so one that has lent it must wait to get it back. The attempts of a race share their row's.
"""

import graphlib
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from supervisor.model.rows import Row, RowState
from supervisor.rules import races, scope
from supervisor.rules.scope_index import PatternIndex


class Wait(NamedTuple):
    """What keeps a row from starting, whichever seat is free."""

    reason: str
    rows: tuple[int, ...] = ()
    needs_human: bool = False  # Nothing that is moving will end it.


class Waits:
    """Which of a rig's open rows wait for which."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = {row.id: row for row in rows}
        self.locked: dict[int, Row] = {}
        self._claimed = PatternIndex()
        self._claimants: dict[str, set[int]] = {}  # By pattern.
        self.reached: dict[int, set[int]] = {}
        for row in rows:
            if row.routing.scope_claim:
                self._lock(row)

    def _lock(self, row: Row) -> None:
        self.locked[row.id] = row
        for pattern in scope.inclusions(row.scope):
            if pattern not in self._claimants:
                self._claimants[pattern] = set()
                self._claimed.add(pattern)
            self._claimants[pattern].add(row.id)

    def named(self, row: Row) -> list[int]:
        """List the open rows that it was told to wait for."""
        return [other for other in row.awaited if other in self.rows]

    def rivals(self, row: Row) -> list[Row]:
        """List the rows whose scopes overlap this one's, and that have a later claim."""
        if not row.scope or row.state != RowState.QUEUED:
            return []
        overlapping: set[int] = set()
        for pattern in scope.inclusions(row.scope):
            for claimed in self._claimed.overlapping(pattern):
                overlapping |= self._claimants[claimed]
        return [
            other
            for other in map(self.locked.__getitem__, sorted(overlapping))
            if other.routing.scope_claim > self._claim_of(row) and races.root_of(other) != races.root_of(row)
        ]

    def _claim_of(self, row: Row) -> int:
        """Return a row's claim. A row that races and its attempts all have the highest of theirs."""
        raced = self.rows.get(row.attempt_of) if row.attempt_of else row
        if not raced or not raced.race.is_on:
            return row.routing.scope_claim
        return max(one.routing.scope_claim for one in (raced, *self.attempts_at(raced)))

    def attempts_at(self, row: Row) -> list[Row]:
        return [self.rows[number] for number in row.race.rows if number in self.rows]

    def awaited(self, row: Row, *, scopes: bool = True) -> set[int]:
        """Return every row that this one waits for, however indirectly."""
        numbers: set[int] = set()
        stack = [row]
        while stack:
            current = stack.pop()
            direct = set(self.named(current))
            if scopes:
                direct.update(rival.id for rival in self.rivals(current))
            for other in direct - numbers:
                numbers.add(other)
                stack.append(self.rows[other])
        return numbers

    def _needs_answer(self, row: Row) -> bool:
        """Say whether it cannot move before the user has answered or another rig has landed, which may take days."""
        if not row.blocked.on_row:
            return row.blocked.on_ask is not None
        if row.blocked.on_row not in self.rows:
            return True  # That row is another rig's, and may in turn wait for one that needs this scope.
        return any(self.rows[number].blocked.on_ask for number in self.awaited(row, scopes=False))

    def _lends(self, holder: Row, row: Row) -> bool:
        """Say whether a row lends its scope to another, because it waits for the user or for that very row."""
        raced = self.rows.get(races.root_of(holder))
        if raced and raced.race.is_on and raced.state != RowState.ACTIVE:
            return self._lends_its_own(raced, row)
        if raced and raced.race.is_on:
            attempts = self.attempts_at(raced)
            return bool(attempts) and all(self._lends_its_own(attempt, row) for attempt in attempts)
        return self._lends_its_own(holder, row)

    def _lends_its_own(self, holder: Row, row: Row) -> bool:
        if holder.state == RowState.ACTIVE:
            return False
        if self._needs_answer(holder):
            return True
        if holder.id not in self.reached:
            self.reached[holder.id] = self.awaited(holder)
        return row.id in self.reached[holder.id]

    def scope_holders(self, row: Row) -> list[int]:
        """List the rows that keep this one waiting for its scope."""
        return list(dict.fromkeys(races.root_of(other) for other in self.rivals(row) if not self._lends(other, row)))

    def take(self, row: Row) -> None:
        """Give a row that is about to start the highest claim on its scope."""
        if row.scope:
            self._lock(row.with_changes(scope_claim=sys.maxsize, state=RowState.ACTIVE))


def reachable(start: Iterable[int], edges: Mapping[int, Iterable[int]]) -> set[int]:
    """Return these rows, and all to which the edges lead from them, however indirectly."""
    found = set(start)
    unvisited = list(found)
    while unvisited:
        new = set(edges.get(unvisited.pop(), ())) - found
        found |= new
        unvisited += new
    return found


def waiters(edges: Mapping[int, Iterable[int]]) -> dict[int, list[int]]:
    """Turn what each row waits for into what waits for each row."""
    waiting: dict[int, list[int]] = {}
    for number, awaited in edges.items():
        for other in awaited:
            waiting.setdefault(other, []).append(number)
    return waiting


def command_to_drop(row: Row, lost: Collection[int]) -> str:
    """Return the command that lets a row go on without some of those that it comes after."""
    others = ",".join(str(number) for number in row.after if number not in lost) or "''"
    return f"rig queue edit {row.id} --after {others}"


def in_order(edges: Mapping[int, Iterable[int]]) -> tuple[list[int], list[int]]:
    """Return the rows in an order that puts each after all that it waits for, and one circle if there is any."""
    sorter = graphlib.TopologicalSorter(edges)
    circle: list[int] = []
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        circle = error.args[1][:0:-1]
    ordered: list[int] = []
    while sorter.is_active():
        ready = sorted(sorter.get_ready())
        ordered += ready
        sorter.done(*ready)
    return [number for number in ordered if number in edges], circle
