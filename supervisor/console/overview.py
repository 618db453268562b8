"""The panes of `focus` and `control`."""

from collections import Counter
from collections.abc import Sequence

from textual.content import Content

from supervisor.console import drawing
from supervisor.console.drawing import FAINT, MUTED, Line, line, text
from supervisor.console.readings import Control, Fleet, Focus
from supervisor.model.text import counted, dollars
from supervisor.views.dashboard import RigTodayView, SeatAtWorkView
from supervisor.views.news import NewsView

TROUBLED = ("failed", "stuck", "needs_input", "unknown", "limited")


def asks(data: Fleet, width: int, height: int) -> list[Line]:
    lines = []
    for ask in data["asks"]:
        start = Content.assemble((f"{ask['id']:>3} ", "bold $warning"), drawing.fit((ask["kind"], "$warning"), 9))
        words = Content.assemble(start, text(ask["text"].split("\n")[0]))
        lines.append(
            line(
                drawing.spread(words, (f"{ask['rig']} {drawing.ago(ask['created_at']):>3}", MUTED), width),
                key=("ask", ask["id"]),
            )
        )
    if not data["rigs"]:
        return [line("There is no rig yet. In your repository, run: ", ("rig up pair", "bold"))]
    return lines or [line(drawing.state("done", "Nothing needs you."))]


def chosen_ask(data: Fleet, width: int, height: int) -> list[Line]:
    ask = data["ask"]
    if not ask:
        return _at_work(data, width)
    choices = "  ".join(f"[{option}]" for option in ask["options"]) or "in your own words"
    if data["read_only"]:
        how = f"From {ask['seat'] or ask['rig']}"
    elif ask["answerable"]:
        how = f"Enter to answer: {choices}"
    else:
        how = "It closes once you have done what it says."
    lines = [*drawing.paragraphs(how, width, "bold $accent"), *drawing.paragraphs(ask["text"], width)]
    return [*lines, line(), *drawing.patch(data["diff"], width)] if data["diff"] else lines


def _at_work(data: Fleet, width: int) -> list[Line]:
    busy = [seat for seat in data["seats"] if seat["row"] or seat["state"] in ("working", *TROUBLED)]
    rows = [
        (("seat", seat["name"]), [drawing.state(seat["state"], seat["name"]), text(seat["summary"] or seat["reason"])])
        for seat in busy
    ]
    return drawing.table(width, [("at work", -2), ("on", -3)], rows) if rows else [line(("No seat is at work.", MUTED))]


def states(counts: Counter[str] | dict[str, int]) -> list[Content]:
    """Draw a count for each state that has one."""
    return [
        drawing.state(name, f"{counts[name]} {name.replace('_', ' ')}") for name in drawing.STATES if counts.get(name)
    ]


def flowed(parts: list[Content], width: int) -> list[Line]:
    """Put as many parts on each line as fit."""
    rows: list[Content] = []
    for part in parts:
        if rows and rows[-1].cell_length + part.cell_length + 2 <= width:
            rows[-1] = Content.assemble(rows[-1], "  ", part)
        else:
            rows.append(part)
    return list(map(Line, rows))


def _signs(seats: list[SeatAtWorkView], rig: str) -> Content:
    return Content.assemble(*(drawing.STATES[seat["state"]] for seat in seats if seat["rig"] == rig))


def _troubled(data: Fleet) -> list[Line]:
    if not data["watched"]:
        return []
    seats = sorted(
        (seat for seat in data["seats"] if seat["state"] in TROUBLED), key=lambda seat: TROUBLED.index(seat["state"])
    )
    return [
        line(
            drawing.state(seat["state"]),
            f" {drawing.local(seat['name'])} ",
            text(seat["reason"], MUTED),
            key=("seat", seat["name"]),
        )
        for seat in seats
    ]


def pulse(data: Fleet, width: int, height: int) -> list[Line]:
    lines = flowed(states(Counter(seat["state"] for seat in data["seats"])), width)
    size = max((len(rig["name"]) for rig in data["rigs"]), default=0) + 1
    strips = [
        line(drawing.fit((rig["name"], "bold"), size), _signs(data["seats"], rig["name"])) for rig in data["rigs"]
    ]
    if height > 5:
        lines += strips
    return [*lines, *_faults(data), *_troubled(data)]


def spend(rigs: list[RigTodayView]) -> str:
    """Describe today's tokens and cost. A cost that no CLI has reported is left out rather than shown as zero."""
    tokens = drawing.count(sum(rig["tokens_today"] or 0 for rig in rigs))
    cost = sum(rig["cost_today"] or 0 for rig in rigs)
    return f"{tokens} tokens · {dollars(cost)}" if cost else f"{tokens} tokens"


def today(data: Focus, width: int, height: int) -> list[Line]:
    landed = sum(rig["landed_today"] for rig in data["rigs"])
    lines = [line(drawing.state("done", f"{landed} landed"), f"  {spend(data['rigs'])}")]
    for mission in data["missions"]:
        bar = drawing.gauge(mission["done"] / (mission["total"] or 1), max(6, width // 3), "$primary")
        lines.append(
            Line(
                drawing.spread(
                    text(mission["name"]), Content.assemble(bar, f"{mission['done']:>3}/{mission['total']:<3}"), width
                )
            )
        )
    return lines


def news(events: Sequence[NewsView], width: int, *, typed: bool = False) -> list[Line]:
    """Draw a line for each event. With `typed`, include the event's type."""
    several = len({event["rig"] for event in events}) > 1 and width > 55
    lines = []
    for event in events:
        sign, style = drawing.TONES[event["tone"]]
        kind = drawing.fit(text(event["type"], MUTED), 18) if typed else ""
        words = Content.assemble((drawing.clock(event["at"]), MUTED), (f" {sign} ", style), kind, text(event["text"]))
        lines.append(Line(drawing.spread(words, (event["rig"] or "", FAINT), width) if several else words))
    return lines or [line(("Nothing has happened yet.", MUTED))]


def timeline(data: Focus, width: int, height: int) -> list[Line]:
    return news(data["timeline"], width)


def log(data: Control, width: int, height: int) -> list[Line]:
    return news(data["log"], width, typed=True)


def _card(data: Fleet, rig: RigTodayView, width: int, height: int) -> list[Content]:
    ask_count = (f"{counted(rig['asks'], 'ask')}  ", "bold $warning") if rig["asks"] else ""
    head = drawing.spread((rig["name"], "bold"), Content.assemble(ask_count, drawing.state(rig["state"])), width)
    rows = Content(" ").join(states(rig["row_states"])) or Content.styled("no open rows", MUTED)
    rows = rows if rows.cell_length <= width else Content(f"{counted(rig['rows'], 'row')} open")
    allowances = [(rig["cost_today"], rig["budget"]["dollars"]), (rig["tokens_today"], rig["budget"]["tokens"])]
    limits = [(used or 0) / most for used, most in allowances if most]
    budget = (
        Content.assemble(("budget ", MUTED), drawing.percent(100 * max(limits), width - 7))
        if limits
        else Content.styled("no daily budget", FAINT)
    )
    lines = [
        head,
        _signs(data["seats"], rig["name"]),
        rows,
        Content(f"{rig['landed_today']} landed today"),
        Content.styled(spend([rig]), MUTED),
        budget,
    ]
    return [drawing.fit(content, width) for content in lines]


def cards(data: Fleet, width: int, height: int) -> list[Line]:
    across = max(1, min(len(data["rigs"]), (width + 3) // 25, 5))
    size = min(56, (width + 3) // across - 3)
    lines = list[Line]()
    for start in range(0, len(data["rigs"]), across):
        drawn = [_card(data, rig, size, height) for rig in data["rigs"][start : start + across]]
        if start:
            lines.append(line(("─" * width, FAINT)))
        lines += [Line(Content.styled(" │ ", FAINT).join(row)) for row in zip(*drawn, strict=True)]
    return lines or asks(data, width, height)


def counts(data: Fleet, width: int, height: int) -> list[Line]:
    seats = Counter(seat["state"] for seat in data["seats"])
    rows = sum((Counter(rig["row_states"]) for rig in data["rigs"]), Counter[str]())
    if width < 30:
        return flowed([*states(seats), *states(rows)], width)
    lines = []
    for title, group in (("SEATS", seats), ("ROWS", rows)):
        lines.append(line((title, f"bold {MUTED}")))
        for name in (name for name in drawing.STATES if group[name]):
            bar = drawing.gauge(group[name] / group.total(), width - 19, drawing.STATES[name][1])
            lines.append(line(drawing.fit(drawing.state(name), 14), f"{group[name]:>4} ", bar))
    return lines


def roles(data: Control, width: int, height: int) -> list[Line]:
    seats = Counter(seat["role"] for seat in data["seats"])
    busy = Counter(seat["role"] for seat in data["seats"] if seat["row"])
    rows: drawing.Cells = [
        (
            None,
            [
                text(role),
                drawing.gauge(busy[role] / (seats[role] or 1), width - 28, "$primary"),
                f"{busy[role]}/{seats[role]}",
                str(data["queued"].get(role, "-")),
            ],
        )
        for role in sorted({*seats, *data["queued"]}, key=lambda role: (-busy[role], role))
    ]
    role_width, gauge_width = (14, width - 28) if width > 32 else (-1, 0)
    return drawing.table(width, [("role", role_width), ("", gauge_width), ("busy", 5), ("wait", 4)], rows)


def gates(data: Control, width: int, height: int) -> list[Line]:
    rows: drawing.Cells = [
        (None, [text(gate["kind"]), _verdicts("pass", gate["pass"]), _verdicts("fail", gate["fail"])])
        for gate in data["gates"]
    ]
    if not rows:
        return [line(("No verdict yet.", MUTED))]
    return drawing.table(width, [("gate", -1), ("pass", 5), ("fail", 5)], rows)


def _verdicts(verdict: str, count: int) -> drawing.Part:
    return drawing.state(verdict, str(count)) if count else ("-", FAINT)


def _faults(data: Fleet) -> list[Line]:
    down = not data["watched"] and any(rig["state"] != "down" for rig in data["rigs"])
    faults = []
    if down:
        faults.append("The supervisor is down. Run: rig supervisor start")
    for rig in data["rigs"]:
        faults += [f"{base} of {rig['name']} fails its check" for base in rig["red"]]
    faults += [f"The repository of {rig['name']} is gone" for rig in data["rigs"] if rig["stale"]]
    return [line(("✗ ", "$error"), text(fault, "$error")) for fault in faults]


def health(data: Control, width: int, height: int) -> list[Line]:
    machine = data["machine"]
    low = machine["disk_free_gb"] < 1
    disk = drawing.state("fail" if low else "pass", f"{machine['disk_free_gb']:.0f} GB free")
    running = [drawing.state("pass", "supervisor")] if data["watched"] else []
    return [*_faults(data), *_troubled(data), *flowed([*running, disk], width)]
