"""The panes of `matrix`, `river` and `pool`."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from textual.content import Content

from supervisor.console import drawing
from supervisor.console.drawing import FAINT, MUTED, Line, line, text
from supervisor.console.pane import Draw
from supervisor.console.readings import Matrix, Pool, River
from supervisor.model.rows import Priority
from supervisor.model.text import age, counted
from supervisor.views.dashboard import RiverRowView, SeatAtWorkView, StagePaceView

WIDE = 130
# How a row's track is drawn: the rail, the sign for a stage, and their style.
PASSED = ("━", "┿", "$primary 60%")
AHEAD = ("┄", "┊", FAINT)


class SeatCells(NamedTuple):
    """What a seat's line shows. It is hashable, so that the line can be cached."""

    name: str
    role: str
    runs_on: str
    state: str
    context: float | None
    row: int | None
    reason: str
    summary: str | None


def _cells_of(seat: SeatAtWorkView) -> SeatCells:
    runs_on = seat["model"] or seat["runtime"]
    return SeatCells(
        seat["name"],
        seat["role"],
        runs_on,
        seat["state"],
        seat["context"],
        seat["row"],
        seat["reason"],
        seat["summary"],
    )


def matrix(data: Matrix, width: int, height: int) -> list[Line]:
    wide = width >= WIDE
    longest = max((len(drawing.local(seat["name"])) for seat in data["seats"]), default=4)
    columns = (
        ("seat", min(longest, 28 if wide else 17)),
        ("role", 12 if wide else 0),
        ("runs on", 18 if wide else 0),
        ("state", 13),
        ("context", 16 if wide else 9),
        ("last hour", 24) if wide else ("1 hour", 6),
        ("row", 5),
        ("why", -1),
    )
    lines = drawing.table(width, columns, [])
    for rig in data["rigs"]:
        lines += [line((f"{rig['name']} ", "bold $accent"), ("─" * (width - len(rig["name"]) - 1), FAINT))]
        lines += [
            _seat_line(width, columns, tuple(data["activity"].get(seat["name"], [0])), _cells_of(seat))
            for seat in data["seats"]
            if seat["rig"] == rig["name"]
        ]
    return lines


@lru_cache(maxsize=2048)
def _seat_line(width: int, columns: tuple[tuple[str, int], ...], activity: tuple[float, ...], seat: SeatCells) -> Line:
    """Draw a seat's line.

    It is cached, because drawing is most of the console's cost and few seats change between reads.
    """
    cells: list[drawing.Part] = [
        drawing.local(seat.name),
        text(seat.role, MUTED),
        text(seat.runs_on, MUTED),
        drawing.state(seat.state),
        drawing.percent(seat.context, columns[4][1]),
        drawing.graph(drawing.resampled(activity, columns[5][1]), 1, "$primary", 1)[0],
        (str(seat.row or "-"), "" if seat.row else FAINT),
        Content.assemble(text(seat.reason), "  ", text(seat.summary, MUTED)),
    ]
    return drawing.table(width, columns, [(("seat", seat.name), cells)])[1]


def _lane(row: RiverRowView, stages: list[str], size: int) -> Content:
    """Draw a row's track: the stages that it has passed, its current stage and the stages to come."""
    current = stages.index(row["stage"])
    own_stages = [stages.index(name) for name in row["stages"]]
    parts = []
    for index in range(len(stages)):
        if index < current:
            rail, stop, style = PASSED
        else:
            rail, stop, style = AHEAD
        if not min(own_stages) <= index < max(own_stages):
            rail = " "
        if index == current:
            start = Content.assemble(drawing.state(row["state"], drawing.ago(row["moved_at"])), " ")
        else:
            start = Content.styled(stop if index in own_stages else rail, style)
        parts.append(Content.assemble(start, (rail * size, style)).truncate(size))
    return Content("").join(parts)


def river(data: River, width: int, height: int) -> list[Line]:
    stages = data["stages"]
    wide = width >= WIDE
    names = [stage["name"] for stage in stages]
    size = max(3, min(13 if wide else 8, (width - 28) // max(1, len(names))))
    room = width - size * len(names) - 1
    label = min(52, room, max(35, room - 16))
    rest = room - label

    def figures(title: str, cell: Callable[[StagePaceView], drawing.Part]) -> Line:
        cells = (drawing.fit(cell(stage), size - 1) + " " for stage in stages)
        return line(drawing.fit((f"{title} ", MUTED), label, right=True), " ", *cells)

    lines = [
        figures("", lambda stage: text(stage["name"].upper(), "bold $accent")),
        figures("rows here", lambda stage: (str(stage["rows"]), "bold")),
        figures("median time", lambda stage: "-" if stage["median_seconds"] is None else age(stage["median_seconds"])),
        figures("spent waiting", lambda stage: "-" if stage["waiting"] is None else f"{stage['waiting']:.0%}"),
        line(("─" * width, FAINT)),
    ]
    rig = None
    for row in sorted(data["rows"], key=lambda row: (row["rig"], -names.index(row["stage"]), row["state"] != "active")):
        if len(data["rigs"]) > 1 and row["rig"] != rig:
            rig = row["rig"]
            lines.append(line((rig, "bold $accent")))
        urgent = ("! ", "bold $error") if row["priority"] != Priority.ROUTINE else ""
        title = Content.assemble((f"{row['id']:>4} ", MUTED), urgent, text(row["summary"]))
        why = text(drawing.local(row["owner"]) or row["reason"] or row["state"], "" if row["owner"] else MUTED)
        lines.append(
            line(
                drawing.fit(title, label), " ", _lane(row, names, size), drawing.fit(why, rest), key=("row", row["id"])
            )
        )
    more = sum(rig["rows"] for rig in data["rigs"]) - len(data["rows"])
    if more:
        lines.append(line((f"and {more} more. See: rig queue list", MUTED)))
    return lines if data["rows"] else [*lines, line(("No row is open. Add one: rig queue create", MUTED))]


def chart(name: str, style: str, words: Callable[[float], str]) -> Draw:
    def draw(data: Pool, width: int, height: int) -> list[Line]:
        values = data["series"][name]
        hourly = [sum(values[start : start + 6]) for start in range(0, len(values), 6)]
        head = drawing.spread((words(sum(values)), "bold"), (f"peak {words(max(hourly))}/h", MUTED), width)
        # Rows are few, and show as bars, which must be of one width.
        bars = []
        if name == "landed":
            for value in hourly:
                bars += [value] * (width // len(hourly))
        columns = bars or drawing.resampled(values, max(1, width))
        quarter = len(columns) // 4
        since = drawing.moment(data["since"])
        hours = [time.strftime("%H:%M", time.localtime(since + n * 6 * 3600)) for n in range(4)]
        axis = drawing.spread(
            ("".join(hour.ljust(quarter) for hour in hours[: 4 if quarter > 9 else 1]).rstrip(), MUTED),
            ("now", MUTED),
            len(columns),
        )
        return list(map(Line, [head, *drawing.graph(columns, max(1, height - 2), style), axis]))

    return draw


def quota(data: Pool, width: int, height: int) -> list[Line]:
    """Draw the highest reading of each quota window, because the seats on one CLI share its subscription."""
    readings = [(seat["runtime"], window) for seat in data["seats"] for window in seat["quota"]]
    fullest = {
        (runtime, reading["window"]): reading for runtime, reading in sorted(readings, key=lambda pair: pair[1]["used"])
    }
    lines = []
    for (runtime, window), reading in sorted(fullest.items()):
        resets = (f"↻ {age(drawing.moment(reading['resets_at']) - time.time())}", MUTED)
        lines += [
            line(drawing.spread(text(f"{runtime} {window}"), resets, width)),
            line(drawing.percent(reading["used"], width)),
        ]
    return lines or drawing.paragraphs("No seat has reported a quota.", width, MUTED)


def jobs(data: Pool, width: int, height: int) -> list[Line]:
    lines = []
    for job in data["jobs"]:
        command = Content.assemble(drawing.state(job["state"], ""), text(job["command"]))
        seat = drawing.local(job["seat"]) if width > 45 else ""
        elapsed = drawing.ago(job["started_at"] or job["queued_at"])
        lines.append(Line(drawing.spread(command, text(f"{seat} {elapsed}", MUTED), width)))
    return lines or [line(("None runs or waits.", MUTED))]


def machine(data: Pool, width: int, height: int) -> list[Line]:
    usage = data["machine"]
    shares = {
        "load": 100 * usage["load"][0] / usage["cores"],
        "memory": usage["memory_percent"],
        "disk": usage["disk_percent"],
    }
    averages = " ".join(map(str, usage["load"]))
    return [
        *(line(f"{name:7}", drawing.percent(min(999, share), width - 7)) for name, share in shares.items()),
        line((f"{averages} on {counted(usage['cores'], 'core')}", MUTED)),
    ]
