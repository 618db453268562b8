"""What each view reads, and how its panes are laid out. fleet.tcss gives their sizes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from supervisor.console import commands, detail, drawing, overview, pipeline
from supervisor.console.drawing import MUTED, Line, line
from supervisor.console.pane import Pane
from supervisor.console.readings import Fleet
from supervisor.session import Session
from supervisor.views import dashboard, row_times, seat_history

KEYS = {
    "1 to 5": "focus, control, matrix, river, pool",
    "Tab": "the next pane",
    "↑ ↓ PgUp PgDn": "move, or scroll",
    "Enter": "answer the ask; open the seat or the row",
    "d": "the row of the ask or the seat, with its full diff",
    "m, a": "message the seat; attach to it",
    "t": "the next theme",
    "Esc, q": "back; quit",
}


class View(NamedTuple):
    read: Callable[[Session, Any], Mapping[str, object]]  # Given the rig, or the seat or row that it is about.
    lay_out: Callable[[Any], Widget]
    hints: str


def _focus(_: object) -> Widget:
    return Vertical(
        Vertical(Pane("asks", "Needs you", overview.asks), Pane("ask", "", overview.chosen_ask), id="first"),
        Vertical(
            Vertical(Pane("pulse", "Pulse", overview.pulse), Pane("today", "Today", overview.today), id="figures"),
            Pane("timeline", "Timeline", overview.timeline),
            id="second",
        ),
        id="focus",
    )


def _control(_: object) -> Widget:
    return Vertical(
        Pane("cards", "Rigs", overview.cards),
        Horizontal(
            Pane("counts", "By state", overview.counts),
            Pane("roles", "In flight", overview.roles, headings=1),
            Pane("gates", "Gates today", overview.gates, headings=1),
            id="tallies",
        ),
        Horizontal(Pane("log", "Events", overview.log), Pane("health", "Health", overview.health), id="below"),
    )


def _pool(_: object) -> Widget:
    return Horizontal(
        Vertical(
            Pane("tokens", "Tokens, 24 hours", pipeline.chart("tokens", "$primary", drawing.count)),
            Pane("cost", "Cost", pipeline.chart("cost", "$accent", "${:,.2f}".format)),
            Pane("landed", "Rows landed", pipeline.chart("landed", "$success", drawing.count)),
            id="charts",
        ),
        Vertical(
            Pane("quota", "Quota", pipeline.quota),
            Pane("jobs", "Heavy jobs", pipeline.jobs),
            Pane("machine", "Machine", pipeline.machine),
        ),
    )


def _seat(name: str) -> Widget:
    return Vertical(
        Horizontal(Pane("seat", name, detail.seat), Pane("history", "History", detail.history), id="about"),
        Pane("terminal", "Terminal", detail.terminal),
    )


def _row(number: int) -> Widget:
    return Vertical(
        Pane("row", f"Row {number}", detail.row),
        Horizontal(Pane("legs", "Journey", detail.legs, headings=1), Pane("proofs", "Proofs", detail.proofs), id="way"),
        Pane("diff", "Diff", detail.diff),
    )


def _help(data: Fleet, width: int, height: int) -> list[Line]:
    lines = [line((f"{key:22}", "bold $accent"), what) for key, what in KEYS.items()]
    lines += [
        line((f":{name} {usage}".ljust(22), "bold $accent"), what) for name, (usage, what) in commands.USAGE.items()
    ]
    return [*lines, line(("Signs", MUTED)), *overview.flowed(list(map(drawing.state, drawing.STATES)), width)]


MAIN = {
    "focus": View(dashboard.progress, _focus, "Enter answer  d diff  Tab pane"),
    "control": View(dashboard.decisions, _control, "Tab pane"),
    "matrix": View(
        dashboard.activity,
        lambda _: Pane("matrix", "Seats", pipeline.matrix, headings=1),
        "Enter open  m message  a attach",
    ),
    "river": View(dashboard.river, lambda _: Pane("river", "Open rows", pipeline.river, headings=5), "Enter journey"),
    "pool": View(dashboard.pool, _pool, "Tab pane"),
}
VIEWS = MAIN | {
    "seat": View(seat_history.seat_history_view, _seat, "m message  a attach  d its row  Esc back"),
    "row": View(row_times.journey_view, _row, "Tab pane  Esc back"),
    "help": View(lambda *_: {}, lambda _: Pane("help", "Help", _help), "Esc back"),
}
