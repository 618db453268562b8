"""Sorting the items of an imported file so that each comes after those that it depends on."""

from supervisor.imports.item import Item
from supervisor.model.errors import BadInput
from supervisor.model.rows import RowState
from supervisor.model.text import listed
from supervisor.rules import waits


def in_order(items: list[Item], file_name: str) -> tuple[list[Item], list[str]]:
    """Sort the items, keeping the file's order where possible. Also return the dependencies that the file lacks."""
    positions = _positions(items, file_name)
    edges = _dependencies(items, positions, file_name)
    ordered: dict[int, Item] = {}
    stack = list(reversed(edges))
    while stack:
        needed = [other for other in edges[stack[-1]] if other not in ordered]
        if needed:
            stack += needed
        else:
            position = stack.pop()
            ordered[position] = items[position]
    named = {other for item in items for other in item.after}
    return list(ordered.values()), sorted(named - positions.keys())


def _positions(items: list[Item], file_name: str) -> dict[str, int]:
    """Map each item's name to its position. A name that is used twice is refused."""
    positions: dict[str, int] = {}
    for position, item in enumerate(items):
        if item.name in positions:
            first = items[positions[item.name]]
            raise BadInput(f"{file_name}:{item.line}: {item.name} is also on line {first.line}. Remove or rename one.")
        positions[item.name] = position
    return positions


def _dependencies(items: list[Item], positions: dict[str, int], file_name: str) -> dict[int, list[int]]:
    """Map each position to those that it depends on. A circle among unfinished items is refused."""
    edges = {}
    for position, item in enumerate(items):
        edges[position] = [positions[other] for other in item.after if other in positions]
    _, circle = waits.in_order(edges)
    if circle:  # Among finished items a circle is only history.
        for position, item in enumerate(items):
            if item.state in (RowState.DONE, RowState.CANCELLED):
                edges[position] = []
        _, circle = waits.in_order(edges)
    if circle:
        names = listed(items[position].name for position in sorted(circle))
        line = items[min(circle)].line
        raise BadInput(f"{file_name}:{line}: {names} wait for each other in a circle. Remove one dependency.")
    return edges
