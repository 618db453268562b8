"""The panes that show one seat, or one row."""

from textual.content import Content

from supervisor.console import drawing, overview
from supervisor.console.drawing import FAINT, MUTED, Line, line, text
from supervisor.console.readings import OneRow, OneSeat
from supervisor.model.row_fields import labels_of
from supervisor.model.rows import Ending
from supervisor.model.text import age
from supervisor.views.seat_history import SeatNewsView


def seat(data: OneSeat, width: int, height: int) -> list[Line]:
    node = data["seat"]
    row = data["row"]
    description = " · ".join(filter(None, (node["role"], node["runtime"], node["model"], node["host"])))
    row_line = (
        line((f"row {row['id']} at {row['stage']} ", "$accent"), text(row["summary"]), key=("row", row["id"]))
        if row
        else line(("no row", MUTED))
    )
    return [
        line(drawing.state(node["state"]), "  ", text(description, MUTED)),
        row_line,
        line("context ", drawing.percent(node["context"], width - 8)),
        *drawing.paragraphs(node["reason"], width),
    ]


def history(data: OneSeat, width: int, height: int) -> list[Line]:
    own = f"{drawing.local(data['seat']['name'])} "
    events: list[SeatNewsView] = [{**event, "text": event["text"].removeprefix(own)} for event in data["history"]]
    return overview.news(events, width)


def terminal(data: OneSeat, width: int, height: int) -> list[Line]:
    shown = [line(row.expandtabs()) for row in data["terminal"][-height:]]
    return shown or [line(("It has printed nothing.", MUTED))]


def row(data: OneRow, width: int, height: int) -> list[Line]:
    shown = data["row"]
    worked = data["worked_seconds"]
    waited = data["waited_seconds"]
    labels = labels_of(shown)
    mission = labels.pop("mission", None)
    owner_or_reason = drawing.local(shown["owner"]) or shown["reason"]
    about = " · ".join(
        str(part) for part in (shown["rig"], shown["flow"], mission, owner_or_reason, *labels.values()) if part
    )
    where = "" if shown["ending"] == Ending.IMPORTED else f" at {shown['stage']}"
    bar = drawing.gauge(worked / (worked + waited or 1), max(1, width - 26), "$primary")
    return [
        line(text(shown["summary"], "bold")),
        line(drawing.state(shown["state"]), text(where), "  ", text(about, MUTED)),
        line(f"worked {age(worked):4} ", bar, f" waited {age(waited)}"),
    ]


def legs(data: OneRow, width: int, height: int) -> list[Line]:
    """Draw a row's history as a table, with a bar for the length of each step."""
    longest = max((leg["seconds"] for leg in data["legs"]), default=0) or 1
    size = width - 48 if width > 55 else 0
    rows: drawing.Cells = []
    for leg in data["legs"]:
        is_active = leg["state"] == "active"
        if not (leg["seconds"] or is_active or leg is data["legs"][-1]):
            continue
        char, style = ("━", "$primary") if is_active else ("┄", FAINT)
        worker: str | None = drawing.local(leg["seat"])
        if not worker:
            worker = "rig" if is_active else None
        bar = Content.styled(char * max(1, size * leg["seconds"] // longest), style)
        started = (drawing.clock(leg["started_at"]), MUTED)
        rows.append(
            (None, [started, text(leg["stage"]), drawing.state(leg["state"], worker), age(leg["seconds"]), bar])
        )
    return drawing.table(width, [("from", 5), ("stage", 7), ("with", -1), ("time", 4), ("", size)], rows)


def proofs(data: OneRow, width: int, height: int) -> list[Line]:
    lines = []
    for proof in reversed(data["proofs"]):
        about = f" {drawing.local(proof['by'])} {proof['commit'][:7]}"
        if not proof["current"]:
            about += " (void)"
        lines.append(line(drawing.state(proof["verdict"], ""), text(proof["kind"], "bold"), (about, MUTED)))
        lines += [line("  ", wrapped.content) for wrapped in drawing.paragraphs(proof["summary"], width - 2)[:6]]
    return lines or [line(("None yet.", MUTED))]


def diff(data: OneRow, width: int, height: int) -> list[Line]:
    if data["diff"]:
        return drawing.patch(data["diff"], width)
    return [line(("Nothing has been committed.", MUTED)), line(), *drawing.paragraphs(data["row"]["body"], width)]
