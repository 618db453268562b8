"""Drawing with text: signs, gauges, graphs and tables. Whatever people or agents wrote goes through `text`."""

import textwrap
import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from rich.cells import chop_cells
from textual.content import Content

from supervisor.model.text import age, clean

MUTED = "$foreground 65%"
FAINT = "$foreground 30%"
# A sign and a style for each state, so that none is shown by colour alone.
STATES = {
    "working": ("●", "$primary"),
    "idle": ("○", "$success"),
    "starting": ("◌", MUTED),
    "needs_input": ("?", "$warning"),
    "limited": ("◔", "$warning"),
    "unknown": ("~", "$warning"),
    "stuck": ("!", "$error"),
    "failed": ("✗", "$error"),
    "asleep": ("z", MUTED),
    "stopped": ("-", MUTED),
    "active": ("●", "$primary"),
    "queued": ("○", MUTED),
    "blocked": ("■", "$warning"),
    "draft": ("◌", MUTED),
    "done": ("✓", "$success"),
    "cancelled": ("-", MUTED),
    "up": ("▲", "$success"),
    "paused": ("■", "$warning"),
    "down": ("▽", MUTED),
    "pass": ("✓", "$success"),
    "fail": ("✗", "$error"),
}
TONES = {
    "plain": ("·", MUTED),
    "busy": STATES["working"],
    "good": STATES["done"],
    "warning": ("▲", "$warning"),
    "bad": STATES["stuck"],
}
BLOCKS = " ▁▂▃▄▅▆▇█"
MOST_LINES = 5000

Key = tuple[str, str | int]  # What a line stands for: an ask, a seat, a row or a rig.
Part = Content | str | tuple[str, str]


Cells = list[tuple[Key | None, list[Part]]]  # A table's rows.


class Line(NamedTuple):
    content: Content
    key: Key | None = None


def line(*parts: Part, key: Key | None = None) -> Line:
    return Line(Content.assemble(*parts), key)


def text(value: object, style: str = "") -> Content:
    """On one line, and never as markup."""
    plain = " ".join(clean("" if value is None else str(value)[:1000]).split())
    return Content.styled(plain, style) if style else Content(plain)


def paragraphs(value: str, width: int, style: str = "") -> list[Line]:
    rows = clean(value).expandtabs(4).split("\n")[:MOST_LINES]
    wrapped = (piece for row in rows for piece in textwrap.wrap(row[:20_000], max(1, width)) or [""])
    return [line((piece, style)) for row in wrapped for piece in chop_cells(row, max(2, width)) or [""]]


def patch(diff: str, width: int) -> list[Line]:
    """Long lines are folded, not cut: an approval is for all of it."""
    styles = {"+": "$success", "-": "$error", "@": "$accent", "d": "bold"}
    rows = [row for row in clean(diff).expandtabs(4).split("\n") if not row.startswith("index ")]
    return [
        line((piece, styles.get(row[:1], MUTED))) for row in rows for piece in chop_cells(row, max(2, width)) or [""]
    ]


def state(name: str, words: str | None = None) -> Content:
    sign, style = STATES[name]
    return Content.styled(f"{sign} {name.replace('_', ' ') if words is None else words}", style)


def fit(part: Part, width: int, *, right: bool = False) -> Content:
    content = Content.assemble(part).truncate(max(0, width), ellipsis=width > 1)
    return (content.pad_left if right else content.pad_right)(max(0, width - content.cell_length))


def spread(left: Part, right: Part, width: int) -> Content:
    end = Content.assemble(right)
    return Content.assemble(fit(left, width - end.cell_length - 1), " ", end)


def gauge(share: float | None, width: int, style: str = "") -> Content:
    """With no style, it warns as it fills."""
    if share is None:
        return Content.styled("·" * width, FAINT)
    filled = min(width, max(share > 0, round(share * width)))
    style = style or ("$error" if share >= 0.8 else "$warning" if share >= 0.6 else "$success")
    return Content.assemble(("━" * filled, style), ("┄" * (width - filled), FAINT))


def percent(used: float | None, width: int) -> Content:
    figure = "    -" if used is None else f" {used:3.0f}%"
    return Content.assemble(gauge(None if used is None else used / 100, width - 5), figure)


def resampled(values: Sequence[float], width: int) -> list[float]:
    """The mean of what falls in each column."""
    spans = [
        values[(start := n * len(values) // width) : max(start + 1, (n + 1) * len(values) // width)]
        for n in range(width)
    ]
    return [sum(span) / len(span) for span in spans]


def graph(values: Sequence[float], height: int, style: str, top: float = 0) -> list[Content]:
    top = top or max(values, default=0) or 1
    eighths = [max(value > 0, round(value / top * height * 8)) for value in values]
    rows = ["".join(BLOCKS[min(8, max(0, one - 8 * level))] for one in eighths) for level in range(height)]
    floor = Content("").join(Content.styled(*((char, style) if char != " " else ("·", FAINT))) for char in rows[0])
    return [*(Content.styled(row, style) for row in rows[:0:-1]), floor.simplify()]


def table(
    width: int, columns: Sequence[tuple[str, int]], rows: Iterable[tuple[Key | None, Sequence[Part]]]
) -> list[Line]:
    """A column's width is in cells; or if negative, a share of what is left; or 0, to leave it out."""
    left = width - sum(max(0, size) + 1 for _, size in columns if size) + 1
    shares = -sum(min(0, size) for _, size in columns) or 1
    sizes = [size if size >= 0 else max(0, left * -size // shares) for _, size in columns]
    heading = [(name.upper(), f"bold {MUTED}") for name, _ in columns]
    return [
        Line(Content(" ").join(fit(cell, size) for cell, size in zip(cells, sizes, strict=True) if size), key)
        for key, cells in [(None, heading), *rows]
    ]


def moment(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()


def ago(iso: str) -> str:
    return age(time.time() - moment(iso))


def clock(iso: str) -> str:
    """Local, with the weekday in place of the minutes once that could mislead."""
    return time.strftime("%H:%M" if abs(time.time() - moment(iso)) < 86400 else "%a%H", time.localtime(moment(iso)))


def count(number: float) -> str:
    unit, size = next(
        ((unit, 10**power) for unit, power in (("B", 9), ("M", 6), ("k", 3)) if number >= 10**power), ("", 1)
    )
    return f"{number / size:.1f}{unit}" if unit else f"{number:.0f}"


def local(seat: str | None) -> str:
    return (seat or "").partition("@")[0]
