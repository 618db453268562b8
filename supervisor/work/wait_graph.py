"""Which open row waits for which, across all the rigs of a store."""

from collections.abc import Iterable

from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.rules import waits
from supervisor.store.store import Store
from supervisor.work import mission_rows, other_rigs

Graph = dict[int, set[int]]


def of_rig(store: Store, rig: Rig) -> Graph:
    """Map each of a rig's open rows to those that it waits for by order. Waits for a seat or a scope are left out."""
    rows = store.rows.open(rig.name)
    own = waits.Waits(rows)
    graph = {row.id: set(own.named(row)) for row in rows}
    for waiting in (mission_rows.waits(store, rig, rows), other_rigs.waits(store, rig.name, rows)):
        for number, wait in waiting.items():
            graph[number].update(wait.rows)
    return graph


def outside(store: Store, rig: Rig) -> Graph:
    """Do as `of_rig` does, for all the other rigs."""
    graph: Graph = {}
    for other in store.rigs.all():
        if other.name != rig.name:
            graph |= of_rig(store, other)
    return graph


def reached_from(store: Store, numbers: Iterable[int]) -> Graph:
    """Return the part of the graph that these rows lead to. Only the rigs that it runs through are read."""
    known: Graph = {}
    reached: Graph = {}
    read: set[str] = set()
    unseen = list(numbers)
    while unseen:
        number = unseen.pop()
        if number in reached:
            continue
        row = None if number in known else store.rows.get(number)
        rig = store.rigs.get(row.rig) if row and row.rig not in read else None
        if rig:
            read.add(rig.name)
            known |= of_rig(store, rig)
        reached[number] = known.get(number, set())
        unseen += reached[number]
    return reached


def would_circle(store: Store, row: Row, other: Row) -> bool:
    """Say whether a row would wait for ever if it waited for another."""
    ahead = [other.id]
    if other.rig != row.rig and other.on_mission_branch and other.mission:  # It arrives only with its whole mission.
        ahead += store.rows.still_to_land(other.rig, other.mission)
    return row.id in reached_from(store, ahead)
