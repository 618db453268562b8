"""Reading a pane: is there a dialog, a turn in progress, an empty input box?"""

import re
from collections.abc import Collection, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from supervisor.model.text import clean

LAST_LINES = 10
STYLE = re.compile(r"\x1b\[([0-9;:]*)m")
RESET = "\x1b[0m"
LINK = re.compile(r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
PATTERNS = (
    "ready",  # From the cursor's line on, when the input box is empty.
    "working",  # In the pane's title or last lines, during a turn.
    "needs_input",  # In the title or last lines, at a dialog.
    "limited",  # In the title or last lines, at a rate or usage limit. Optional.
    "spinner",  # A line that changes by itself, and is no progress. Optional.
    "booted",  # In the title or last lines, once start-up is over. Optional.
    "draft",  # Up to the cursor's line, when the box holds unsent text. Optional.
    "overflow",  # Above the cursor's line, when that looks empty but ends unsent text. Optional.
    "lost",  # In the output of a launch that found no conversation to resume. Optional.
)


class Screen(NamedTuple):
    """A pane's visible lines, the cursor's position and the title."""

    lines: tuple[str, ...]
    x: int = 0
    y: int = 0
    title: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.lines).rstrip()

    @property
    def cursor_line(self) -> str:
        return self.lines[self.y] if self.y < len(self.lines) else ""


class Style(NamedTuple):
    dim: bool = False
    grey: bool = False

    @property
    def is_faint(self) -> bool:
        return self.dim or self.grey


class Box(StrEnum):
    """What is known of the input box."""

    EMPTY = "empty"
    TEXT = "text"
    HIDDEN = "hidden"  # The cursor is somewhere that we do not recognise.
    UNREAD = "unread"  # The runtime has no pattern for it.


class ScreenState(NamedTuple):
    """What a screen shows about its agent."""

    dialog: bool
    working: bool
    booted: bool
    box: Box
    limited: bool = False


def parse(captured: list[str], x: int, y: int, title: str) -> Screen:
    """Make a screen from a capture with styles. Faint text in the input box is a placeholder, and is left out."""
    lines = clean(LINK.sub("", "\n".join(captured))).split("\n")
    if y < len(captured):
        runs = _runs(captured[:y], captured[y])
        if _is_faint_after(runs, x):
            lines[y] = clean("".join(text for text, _ in runs)[:x])
    return Screen(tuple(line.rstrip(" ") for line in lines), x, y, title)


def _runs(above: list[str], line: str) -> list[tuple[str, bool]]:
    """Split a line where its style changes, and say of each piece whether it is faint. It begins in the style above."""
    style = Style()
    for codes in STYLE.findall("".join(above).rpartition(RESET)[2]):
        style = _restyled(style, codes)
    parts = STYLE.split(LINK.sub("", line))
    runs = [(parts[0], style.is_faint)]
    for codes, text in zip(parts[1::2], parts[2::2], strict=True):
        style = _restyled(style, codes)
        runs.append((text, style.is_faint))
    return runs


def _is_faint_after(runs: list[tuple[str, bool]], x: int) -> bool:
    """Say whether there is text after the cursor, and all of it is faint.

    The letter under the cursor is skipped. A CLI that draws its own cursor shows that one in inverse.
    """
    letters = [(letter, is_faint) for text, is_faint in runs for letter in text]
    after = [is_faint for letter, is_faint in letters[x + 1 :] if letter.strip()]
    return bool(after) and all(after)


@lru_cache(maxsize=1024)
def _restyled(style: Style, codes: str) -> Style:
    """Return the style after an escape sequence's codes, such as `2` (dim) or `38;5;244` (a colour)."""
    for code in re.findall(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+", codes) or ["0"]:
        if code == "0":
            style = Style()
        elif code in ("2", "22"):
            style = style._replace(dim=code == "2")
        elif re.fullmatch(r"3[0-79]|9[0-7]|38;.*", code):
            style = style._replace(grey=_is_grey(code))
    return style


def _is_grey(colour: str) -> bool:
    """Say whether a colour is a middle grey. A theme's ordinary text may be a very light or a very dark one."""
    kind, *numbers = [int(number) for number in colour.split(";")]
    if numbers[:1] == [5]:
        return numbers[1] in (8, 59, 102) or 239 <= numbers[1] <= 247
    if numbers[:1] == [2]:
        return max(numbers[1:]) - min(numbers[1:]) <= 16 and 76 <= numbers[1] <= 160
    return kind == 90


def last_shown(screen: Screen) -> list[str]:
    """Return the last lines that are not blank."""
    return [line for line in screen.lines if line.strip()][-LAST_LINES:]


def read(screen: Screen, patterns: Mapping[str, str], mere_text: Collection[str] = ()) -> ScreenState:
    """Read a screen with a runtime's patterns.

    The lines in `mere_text` are known to be part of an answer, whatever words they hold.
    """
    shown = "\n".join([f"title: {screen.title}", *[line for line in last_shown(screen) if line not in mere_text]])

    def shows(name: str) -> bool:
        return name in patterns and re.search(patterns[name], shown, re.M) is not None

    booted = "booted" not in patterns or shows("booted")
    return ScreenState(shows("needs_input"), shows("working"), booted, box(screen, patterns), shows("limited"))


def box(screen: Screen, patterns: Mapping[str, str]) -> Box:
    """Say what the input box holds."""
    if "ready" not in patterns:
        return Box.UNREAD
    ready = re.compile(patterns["ready"], re.M)
    line = screen.cursor_line
    # tmux drops the spaces at the end of a line, such as the one after a prompt.
    for first in (line, line.ljust(screen.x)):
        match = ready.search("\n".join([first, *screen.lines[screen.y + 1 :]]))
        if match and match.start() <= len(first):
            above = "".join(f"{earlier}\n" for earlier in screen.lines[: screen.y])
            return Box.TEXT if "overflow" in patterns and re.search(patterns["overflow"], above, re.M) else Box.EMPTY
    if "draft" in patterns:
        has_text = re.search(patterns["draft"], "\n".join(screen.lines[: screen.y + 1]), re.M) is not None
    else:
        has_text = any(ready.search(line[:end]) for end in range(1, min(len(line), 40)))
    return Box.TEXT if has_text else Box.HIDDEN


def box_holds_only(screen: Screen, patterns: Mapping[str, str], text: str) -> bool:
    """Say whether the input box would be empty without this text."""
    if not screen.cursor_line.endswith(text):
        return False
    lines = list(screen.lines)
    lines[screen.y] = screen.cursor_line.removesuffix(text).rstrip(" ")
    return box(screen._replace(lines=tuple(lines), x=screen.x - len(text)), patterns) == Box.EMPTY


def box_ends_with(screen: Screen, ending: str) -> bool:
    """Say whether the text in the input box ends so, however the box wraps and frames it."""
    shown = "".join(screen.lines[max(0, screen.y - 2) : screen.y + 1])
    return re.sub(r"[\s│┃▌]", "", shown).endswith(ending.replace(" ", ""))
