"""Sorting the items of an imported file so that each comes after those that it depends on."""

from collections.abc import Sequence

from supervisor.imports.item import Item
from supervisor.model.errors import BadInput
from supervisor.model.rows import RowState
from supervisor.model.text import listed
from supervisor.rules import waits


def in_order(items: list[Item], file_name: str) -> tuple[list[Item], list[str]]:
    """Sort the items, keeping the file's order where possible. Also return the dependencies that the file lacks."""
    positions = {item.name: position for position, item in enumerate(items)}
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


def require_distinct(items: Sequence[Item], file_name: str) -> None:
    """Refuse a name that is used twice."""
    lines: dict[str, int] = {}
    for item in items:
        if item.name in lines:
            raise BadInput(
                f"{file_name}:{item.line}: {item.name} is also on line {lines[item.name]}. Remove or rename one."
            )
        lines[item.name] = item.line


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
