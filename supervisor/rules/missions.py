"""A mission's waves, its critical path, where its time has gone, and when there is a complete result to try."""

from collections.abc import Mapping, Sequence

from supervisor.model.names import WITNESS
from supervisor.model.rows import Assignment, MissionPart, Row, RowState
from supervisor.rules.scope_index import ScopeHistory
from supervisor.rules.waits import in_order


def predecessors(rows: Sequence[Row]) -> dict[int, list[int]]:
    """Return the rows that must finish before each row: its `after`, and earlier rows whose scopes overlap.

    The keys are in an order in which the rows could be done. An epic is no work, so its children stand for it.
    A row may be left out where it comes before another that is listed.
    """
    epics = {row.id: row for row in rows if row.children}
    work = [row for row in rows if row.state != RowState.CANCELLED and not row.children]
    live = {row.id: row._replace(after=_without_epics(row.after, epics)) if epics else row for row in work}
    ordered, _ = in_order({number: [other for other in row.after if other in live] for number, row in live.items()})
    before: dict[int, list[int]] = {}
    scopes = ScopeHistory()
    for row in (live[number] for number in ordered):
        before[row.id] = [*(other for other in row.after if other in live), *scopes.enter(row.id, row.scope)]
    return before


def _without_epics(numbers: Sequence[int], epics: Mapping[int, Row]) -> tuple[int, ...]:
    seen: dict[int, None] = {}
    unseen = list(reversed(numbers))
    while unseen:
        number = unseen.pop()
        if number in epics and number not in seen:
            unseen += (*epics[number].children, *epics[number].after)
        seen[number] = None
    return tuple(number for number in seen if number not in epics)


def waves(before: Mapping[int, Sequence[int]]) -> list[list[int]]:
    """Group rows into waves. The rows of one wave can all be worked on at once."""
    depth: dict[int, int] = {}
    by_depth: list[list[int]] = []
    for number, earlier in before.items():
        depth[number] = max((depth[other] + 1 for other in earlier), default=0)
        if depth[number] == len(by_depth):
            by_depth.append([])
        by_depth[depth[number]].append(number)
    return [sorted(wave) for wave in by_depth]


def worked(history: Sequence[Assignment], now: float) -> float:
    """Return the seconds for which seats have owned a row."""
    return sum(max(0, (assignment.ended_at or now) - assignment.started_at) for assignment in history)


def waited(row: Row, seconds_worked: float, now: float) -> float:
    """Return the seconds for which a row has had no owner."""
    return max(0, (row.moved_at if row.finished else now) - row.created_at - seconds_worked)


def critical_path(before: Mapping[int, Sequence[int]], spent: Mapping[int, float], done: set[int]) -> list[int]:
    """Return the chain with the most work in it.

    An unfinished row is taken to need what a finished one usually has.
    """
    from statistics import median  # Late, as every queue command comes through this module.

    usual = median([spent[number] for number in done if spent[number]] or [1])
    length: dict[int, float] = {}
    previous: dict[int, int | None] = {}
    for number, earlier in before.items():
        longest = max(earlier, key=length.__getitem__, default=None)
        previous[number] = longest
        own = spent[number] if number in done else max(usual, spent[number])
        length[number] = (length[longest] if longest else 0) + max(own, 0.001)
    path = []
    last = max(length, key=length.__getitem__, default=None)
    while last:
        path.append(last)
        last = previous[last]
    return path[::-1]


def is_stop(row: Row) -> bool:
    """Say whether the plan stops for the user before this row, at a gate or at the end of a phase."""
    return bool(row.pause) and not row.schedule_depth and not row.pause_is_step


def is_ready_to_try(mission: str, rows: Sequence[Row]) -> bool:
    """Say, from the rig's open rows, whether a mission has come to a stop or to its end."""
    unfinished = {row.id for row in rows if not row.finished}
    own = {
        row.id: row for row in rows if row.mission == mission and row.id in unfinished and row.part != MissionPart.FINAL
    }
    if any(row.flow == WITNESS for row in own.values()):
        return False
    if any(is_stop(row) and unfinished.isdisjoint(row.after) for row in own.values()):
        return True
    return not any(row.branch for row in own.values()) and _are_all_held_back(own)


def _are_all_held_back(own: Mapping[int, Row]) -> bool:
    """Say whether each row is a draft, is on hold, or comes after one that is.

    Nobody knows when those will start, so a mission's end does not wait for them.
    """
    resting: set[int] = set()
    ordered, _ = in_order({row.id: [other for other in row.after if other in own] for row in own.values()})
    for number in ordered:
        row = own[number]
        if not (row.hold or row.state == RowState.DRAFT or resting.intersection(row.after)):
            return False
        resting.add(number)
    return True
