"""Printing. Terminals get tables and colour, pipes get plain text, and users' text is never markup."""

# Rich is slow to load, so it is imported only when a terminal needs a table.

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from supervisor.model.text import clean

if TYPE_CHECKING:
    from rich.table import Table

    from supervisor.views.asks import AskView
    from supervisor.views.seats import QuotaView

Entry = TypeVar("Entry")
Cells = Mapping[str, object]  # One line of a table, by the names of its columns.

COLOURS = {
    "green": ("up", "idle", "done", "delivered", "pass", "ok"),
    "cyan": ("working", "active", "starting", "typed"),
    "yellow": ("paused", "needs_input", "limited", "unknown", "blocked", "draft", "missing", "warning", "open"),
    "red": ("stuck", "failed", "fail", "problem"),
    "dim": ("down", "stopped", "asleep", "cancelled", "not_applicable", "withdrawn"),
}
STYLES = {word: colour for colour, words in COLOURS.items() for word in words}
COLOURED = ("state", "verdict", "status")
WRAPPED = ("quota", "reason", "summary", "text", "detail", "repo", "note")


def fancy() -> bool:
    """Return whether standard output is a terminal that may show colour."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def may_page() -> bool:
    """Return whether output may go through a pager. One would keep an agent waiting."""
    return sys.stdout.isatty() and not os.environ.get("RIG_LAUNCH_ID")


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def say(text: str = "") -> None:
    """Print to standard output, without control characters."""
    click.echo(clean(text))


def note(text: str) -> None:
    """Print to standard error, without control characters."""
    click.echo(clean(text), err=True)


def print_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def report(data: Any, as_json: bool, text: str) -> None:
    """Print `data` as JSON, or else `text`."""
    if as_json:
        print_json(data)
    else:
        say(text)


def cell(value: Any) -> str:
    """Format a value for a table. An empty value becomes a dash."""
    if isinstance(value, dict):
        value = [f"{count} {name}" for name, count in value.items()]
    if isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    return clean(str(value)) if value not in (None, "") else "-"


def first_line(value: Any, width: int = 160) -> str:
    text = cell(value)
    line = text.split("\n")[0][:width]
    return line if line == text else f"{line} ..."


def rich_table(lines: Sequence[Cells]) -> "Table":
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in lines[0] if lines else ():
        table.add_column(column.upper().replace("_", " "), no_wrap=column not in WRAPPED, overflow="fold")
    for line in lines:
        table.add_row(*(Text(first_line(value), _style(column, value)) for column, value in line.items()))
    return table


def _style(column: str, value: object) -> str:
    return STYLES.get(str(value), "") if column in COLOURED else ""


def table(entries: Sequence[Entry], columns: Callable[[Entry], Cells], as_json: bool, empty: str) -> None:
    """Print the entries as JSON, or a line for each with the cells that `columns` picks from it."""
    if as_json:
        print_json(entries)
    else:
        print_table([columns(entry) for entry in entries], empty)


def print_table(lines: Sequence[Cells], empty: str) -> None:
    if not lines:
        note(empty)
    elif fancy():
        from rich.console import Console

        Console().print(rich_table(lines))
    else:
        texts = [[column.upper() for column in lines[0]]]
        texts += [[first_line(value) for value in line.values()] for line in lines]
        widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
        say("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in texts))


def fields(values: Cells) -> str:
    """Put each name and its value on a line, leaving out the empty ones."""
    shown = {name.replace("_", " "): cell(value) for name, value in values.items() if value not in (None, "", [], {})}
    width = max(map(len, shown), default=0) + 2
    return "\n".join(name.ljust(width) + value.replace("\n", "\n" + " " * width) for name, value in shown.items())


def gauges(context: float | None, quota: Sequence["QuotaView"]) -> Cells:
    """Put a seat's context and quota into words."""
    return {
        "context": None if context is None else f"{context:.0f}%",
        "quota": [f"{window['window']} {window['used']:.0f}% until {window['resets_at']}" for window in quota],
    }


def asked(ask: "AskView", as_json: bool) -> None:
    """Tell a seat who has its ask."""
    whom = "the lead" if ask["with_lead"] else "the user"
    report(ask, as_json, f"Ask {ask['id']} is with {whom}. End your turn; your work is kept, and the answer will come.")


def removed(name: str, kept: Sequence[str], as_json: bool) -> None:
    """Report that a seat or a rig was removed, and list the work that was kept."""
    message = f"Removed {name}."
    if kept:
        message += " Kept, because it is not merged:" + "".join(f"\n  {item}" for item in kept)
    report({"name": name, "kept": kept}, as_json, message)
