"""The panes that show one seat, or one row."""

from textual.content import Content

from supervisor.console import drawing, overview
from supervisor.console.drawing import FAINT, MUTED, Line, line, text
from supervisor.console.readings import OneRow, OneSeat
from supervisor.model.row_fields import labels_of
from supervisor.model.text import age


def seat(data: OneSeat, width: int, height: int) -> list[Line]:
    node = data["seat"]
    row = data["row"]
    what = " · ".join(filter(None, (node["role"], node["runtime"], node["model"], node["host"])))
    held = (
        line((f"row {row['id']} at {row['stage']} ", "$accent"), text(row["summary"]), key=("row", row["id"]))
        if row
        else line(("no row", MUTED))
    )
    return [
        line(drawing.state(node["state"]), "  ", text(what, MUTED)),
        held,
        line("context ", drawing.percent(node["context"], width - 8)),
        *drawing.paragraphs(node["reason"], width),
    ]


def history(data: OneSeat, width: int, height: int) -> list[Line]:
    own = f"{drawing.local(data['seat']['name'])} "
    return overview.news([{**event, "text": event["text"].removeprefix(own)} for event in data["history"]], width)


def terminal(data: OneSeat, width: int, height: int) -> list[Line]:
    shown = [line(row.expandtabs()) for row in data["terminal"][-height:]]
    return shown or [line(("It has printed nothing.", MUTED))]


def row(data: OneRow, width: int, height: int) -> list[Line]:
    one = data["row"]
    worked = data["worked_seconds"]
    waited = data["waited_seconds"]
    labels = labels_of(one)
    mission = labels.pop("mission", None)
    standing = drawing.local(one["owner"]) or one["reason"]
    about = " · ".join(str(part) for part in (one["rig"], one["flow"], mission, standing, *labels.values()) if part)
    bar = drawing.gauge(worked / (worked + waited or 1), max(1, width - 26), "$primary")
    return [
        line(text(one["summary"], "bold")),
        line(drawing.state(one["state"]), " at ", text(one["stage"]), "  ", text(about, MUTED)),
        line(f"worked {age(worked):4} ", bar, f" waited {age(waited)}"),
    ]


def legs(data: OneRow, width: int, height: int) -> list[Line]:
    longest = max((leg["seconds"] for leg in data["legs"]), default=0) or 1
    size = (width - 48) * (width > 55)
    rows: drawing.Cells = [
        (
            None,
            [
                (drawing.clock(leg["started_at"]), MUTED),
                text(leg["stage"]),
                drawing.state(
                    leg["state"], drawing.local(leg["seat"]) or ("rig" if leg["state"] == "active" else None)
                ),
                age(leg["seconds"]),
                Content.styled(char * max(1, size * leg["seconds"] // longest), style),
            ],
        )
        for leg in data["legs"]
        for char, style in [("━", "$primary") if leg["state"] == "active" else ("┄", FAINT)]
        if leg["seconds"] or leg["state"] == "active" or leg is data["legs"][-1]
    ]
    return drawing.table(width, [("from", 5), ("stage", 7), ("with", -1), ("time", 4), ("", size)], rows)


def proofs(data: OneRow, width: int, height: int) -> list[Line]:
    lines = []
    for proof in reversed(data["proofs"]):
        about = f" {drawing.local(proof['by'])} {proof['commit'][:7]}" + " (void)" * (not proof["current"])
        lines.append(line(drawing.state(proof["verdict"], ""), text(proof["kind"], "bold"), (about, MUTED)))
        lines += [line("  ", one.content) for one in drawing.paragraphs(proof["summary"], width - 2)[:6]]
    return lines or [line(("None yet.", MUTED))]


def diff(data: OneRow, width: int, height: int) -> list[Line]:
    if data["diff"]:
        return drawing.patch(data["diff"], width)
    return [line(("Nothing has been committed.", MUTED)), line(), *drawing.paragraphs(data["row"]["body"], width)]
