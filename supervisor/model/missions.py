"""A mission's waves, its critical path, and where its time has gone."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from supervisor.model import scope
from supervisor.model.records import WITNESS, Assignment, Row, RowState
from supervisor.model.waits import in_order


def predecessors(rows: Sequence[Row]) -> dict[int, list[int]]:
    """For each row, in a workable order, those that must be finished first: its `after`, and earlier overlaps."""
    live = {row.id: row for row in rows if row.state != RowState.CANCELLED}
    ordered, _ = in_order({number: [other for other in row.after if other in live] for number, row in live.items()})
    found: dict[int, list[int]] = {}
    scopes: dict[tuple[str, ...], int] = {}  # The latest row with each.
    for row in (live[number] for number in ordered):
        overlapping = [other for patterns, other in scopes.items() if scope.overlap(row.scope, patterns)]
        found[row.id] = [*(other for other in row.after if other in live), *overlapping]
        scopes |= {row.scope: row.id} if row.scope else {}
    return found


def waves(before: Mapping[int, Sequence[int]]) -> list[list[int]]:
    """The rows of one wave can all be worked on at once."""
    depth: dict[int, int] = {}
    found: list[list[int]] = []
    for number, earlier in before.items():
        depth[number] = max((depth[other] + 1 for other in earlier), default=0)
        found += [[]] if depth[number] == len(found) else []
        found[depth[number]].append(number)
    return [sorted(wave) for wave in found]


def worked(history: Sequence[Assignment], now: float) -> float:
    return sum(max(0, (held.ended_at or now) - held.started_at) for held in history)


def waited(row: Row, seconds_worked: float, now: float) -> float:
    return max(0, (row.moved_at if row.finished else now) - row.created_at - seconds_worked)


def critical_path(before: Mapping[int, Sequence[int]], spent: Mapping[int, float], done: set[int]) -> list[int]:
    """The chain with the most work in it. An unfinished row is taken to need what a finished one usually has."""
    usual = median([spent[number] for number in done if spent[number]] or [1])
    length: dict[int, float] = {}
    previous: dict[int, int | None] = {}
    for number, earlier in before.items():
        previous[number] = longest = max(earlier, key=length.__getitem__, default=None)
        own = spent[number] if number in done else max(usual, spent[number])
        length[number] = (length[longest] if longest else 0) + max(own, 0.001)
    path, last = [], max(length, key=length.__getitem__, default=None)
    while last:
        path.append(last)
        last = previous[last]
    return path[::-1]


def open_waves(rows: Sequence[Row], unwitnessed: Sequence[Row]) -> Iterator[tuple[str, list[Row], list[Row]]]:
    """For each mission, its current wave and the open rows that are not in it. A witness is a wave of its own."""
    groups: dict[str, dict[int, Row]] = {}
    for row in (*unwitnessed, *rows):
        if row.mission:
            groups.setdefault(row.mission, {})[row.id] = row
    for mission, group in groups.items():
        wave = {number for number, row in group.items() if row.flow == WITNESS}
        before, resting = predecessors(list(group.values())), set[int]()
        for number, row in ((number, group[number]) for number in before):
            # Nobody knows when these will run, so the wave does not wait for them.
            if not row.branch and (row.hold or row.state == RowState.DRAFT or resting.intersection(row.after)):
                resting.add(number)
        first = waves(
            {n: [one for one in earlier if one not in resting] for n, earlier in before.items() if n not in resting}
        )[:1]
        if wave := wave or {*(first[0] if first else ()), *(n for n, row in group.items() if row.branch)}:
            yield mission, [group[n] for n in sorted(wave)], [row for n, row in group.items() if n not in wave]


def landed_waves(rows: Sequence[Row], unwitnessed: Sequence[Row]) -> dict[str, list[Row]]:
    found = open_waves(rows, unwitnessed) if unwitnessed else ()
    return {mission: wave for mission, wave, _ in found if wave and all(row.finished for row in wave)}


def held_by_waves(rows: Sequence[Row], unwitnessed: Sequence[Row]) -> dict[int, tuple[int, ...]]:
    """The rows that may not start yet, and the open rows that they wait for: none, just before a witness is called."""
    found: dict[int, tuple[int, ...]] = {}
    for _, wave, later in open_waves(rows, unwitnessed):
        unfinished = tuple(row.id for row in wave if not row.finished)
        found |= {row.id: unfinished for row in later if not row.branch}
    return found
