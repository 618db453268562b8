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
    """Return a value as one line of plain text, never as markup."""
    plain = " ".join(clean("" if value is None else str(value)[:1000]).split())
    return Content.styled(plain, style) if style else Content(plain)


def _folded(row: str, width: int, style: str) -> list[Line]:
    """Split a row by screen cells, of which a wide character takes two."""
    pieces = chop_cells(row, max(2, width)) or [""]
    return [line((piece, style)) for piece in pieces]


def paragraphs(value: str, width: int, style: str = "") -> list[Line]:
    """Wrap text into lines."""
    rows = clean(value).expandtabs(4).split("\n")[:MOST_LINES]
    lines = []
    for row in rows:
        for wrapped in textwrap.wrap(row[:20_000], max(1, width)) or [""]:
            lines += _folded(wrapped, width, style)
    return lines


def patch(diff: str, width: int) -> list[Line]:
    """Colour a diff. Long lines are wrapped rather than cut, because an approval covers all of it."""
    styles = {"+": "$success", "-": "$error", "@": "$accent", "d": "bold"}
    rows = [row for row in clean(diff).expandtabs(4).split("\n") if not row.startswith("index ")]
    lines = []
    for row in rows:
        lines += _folded(row, width, styles.get(row[:1], MUTED))
    return lines


def state(name: str, words: str | None = None) -> Content:
    sign, style = STATES[name]
    return Content.styled(f"{sign} {name.replace('_', ' ') if words is None else words}", style)


def fit(part: Part, width: int, *, right: bool = False) -> Content:
    """Cut or pad a part to exactly `width` cells."""
    content = Content.assemble(part).truncate(max(0, width), ellipsis=width > 1)
    padding = max(0, width - content.cell_length)
    return content.pad_left(padding) if right else content.pad_right(padding)


def spread(left: Part, right: Part, width: int) -> Content:
    """Put one part at each end of a line."""
    end = Content.assemble(right)
    return Content.assemble(fit(left, width - end.cell_length - 1), " ", end)


def _steps(share: float, total: int) -> int:
    """Round a share to a number of steps. Anything above zero gets at least one."""
    least = 1 if share > 0 else 0
    return max(least, round(share * total))


def _fullness_style(share: float) -> str:
    if share >= 0.8:
        return "$error"
    if share >= 0.6:
        return "$warning"
    return "$success"


def gauge(share: float | None, width: int, style: str = "") -> Content:
    """Draw a bar for a share from 0 to 1. With no style, it turns to warning colours as it fills."""
    if share is None:
        return Content.styled("·" * width, FAINT)
    filled = min(width, _steps(share, width))
    style = style or _fullness_style(share)
    return Content.assemble(("━" * filled, style), ("┄" * (width - filled), FAINT))


def percent(used: float | None, width: int) -> Content:
    figure = "    -" if used is None else f" {used:3.0f}%"
    return Content.assemble(gauge(None if used is None else used / 100, width - 5), figure)


def resampled(values: Sequence[float], width: int) -> list[float]:
    """Stretch or shrink a series to `width` columns, each the mean of the values that fall in it."""
    means = []
    for column in range(width):
        start = column * len(values) // width
        end = max(start + 1, (column + 1) * len(values) // width)
        span = values[start:end]
        means.append(sum(span) / len(span))
    return means


def graph(values: Sequence[float], height: int, style: str, top: float = 0) -> list[Content]:
    """Draw a bar chart, top line first. `top` is the value of a full bar, by default the largest."""
    top = top or max(values, default=0) or 1
    eighths = [_steps(value / top, height * 8) for value in values]
    rows = []
    for level in range(height):
        rows.append("".join(BLOCKS[min(8, max(0, bar - 8 * level))] for bar in eighths))
    bottom, *upper = rows
    floor = [Content.styled("·", FAINT) if char == " " else Content.styled(char, style) for char in bottom]
    return [*(Content.styled(row, style) for row in reversed(upper)), Content("").join(floor).simplify()]


def table(
    width: int, columns: Sequence[tuple[str, int]], rows: Iterable[tuple[Key | None, Sequence[Part]]]
) -> list[Line]:
    """Draw a table with headings.

    A positive column width is a number of cells. A negative one is a share of the remaining space. 0 hides the
    column.
    """
    left = width - sum(max(0, size) + 1 for _, size in columns if size) + 1
    shares = -sum(min(0, size) for _, size in columns) or 1
    sizes = [size if size >= 0 else max(0, left * -size // shares) for _, size in columns]
    heading = [(name.upper(), f"bold {MUTED}") for name, _ in columns]
    lines = []
    for key, cells in [(None, heading), *rows]:
        fitted = [fit(cell, size) for cell, size in zip(cells, sizes, strict=True) if size]
        lines.append(Line(Content(" ").join(fitted), key))
    return lines


def moment(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()


def ago(iso: str) -> str:
    return age(time.time() - moment(iso))


def clock(iso: str) -> str:
    """Format a local time. If it is a day or more away, show the weekday and the hour."""
    return time.strftime("%H:%M" if abs(time.time() - moment(iso)) < 86400 else "%a%H", time.localtime(moment(iso)))


def count(number: float) -> str:
    """Abbreviate a number, as in 1.5M."""
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if number >= size:
            return f"{number / size:.1f}{unit}"
    return f"{number:.0f}"


def local(seat: str | None) -> str:
    """Return a seat's name without its rig."""
    return (seat or "").partition("@")[0]
