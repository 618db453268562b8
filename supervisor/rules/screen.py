"""Reading a pane: is there a dialog, a turn in progress, an empty input box?"""

import re
from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple

from supervisor.model.text import clean

LAST_LINES = 10
STYLE = re.compile(r"\x1b\[([0-9;:]*)m")
LINK = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
PATTERNS = (
    "ready",  # From the cursor's line on, when the input box is empty.
    "working",  # In the pane's title or last lines, during a turn.
    "needs_input",  # The same, at a dialog.
    "limited",  # The same, at a rate or usage limit. Optional.
    "spinner",  # A line that changes by itself, and is no progress. Optional.
    "booted",  # The same, once start-up is over. Optional.
    "draft",  # Up to the cursor's line, when the box holds text. Optional.
    "overflow",  # Above the cursor's line, when that looks empty but is the end of a draft. Optional.
    "lost",  # In the output of a launch that found no conversation to resume. Optional.
)


class Screen(NamedTuple):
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
    EMPTY = "empty"
    TEXT = "text"
    HIDDEN = "hidden"  # The cursor is somewhere that we do not recognise.
    UNREAD = "unread"  # The runtime has no pattern for it.


class ScreenState(NamedTuple):
    dialog: bool
    working: bool
    booted: bool
    box: Box
    limited: bool = False


def parse(captured: list[str], x: int, y: int, title: str) -> Screen:
    """A screen from a capture with styles. A placeholder or suggestion in the box is faint, and is left out."""
    lines = []
    style = Style()
    for number, line in enumerate(captured):
        if number != y and "\x1b" not in line:  # As most are.
            lines.append(clean(line).rstrip(" "))
            continue
        parts = STYLE.split(LINK.sub("", line))
        runs = [(parts[0], style.is_faint)]
        for codes, text in zip(parts[1::2], parts[2::2], strict=True):
            style = _restyled(style, codes)
            runs.append((text, style.is_faint))
        text = "".join(text for text, _ in runs)
        # A CLI that draws its own cursor shows the placeholder's first letter in inverse rather than dim.
        dimmed = [is_dim for text, is_dim in runs for letter in text] if number == y else []
        after = [is_dim for letter, is_dim in zip(text[x + 1 :], dimmed[x + 1 :], strict=False) if letter.strip()]
        lines.append(clean(text[:x] if after and all(after) else text).rstrip(" "))
    return Screen(tuple(lines), x, y, title)


def _restyled(style: Style, codes: str) -> Style:
    for code in re.findall(r"[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+", codes) or ["0"]:
        if code == "0":
            style = Style()
        elif code in ("2", "22"):
            style = style._replace(dim=code == "2")
        elif re.fullmatch(r"3[0-79]|9[0-7]|38;.*", code):
            style = style._replace(grey=_is_grey(code))
    return style


def _is_grey(colour: str) -> bool:
    """Only a middle grey, since a theme's ordinary text may be a very light or a very dark one."""
    kind, *numbers = [int(number) for number in colour.split(";")]
    if numbers[:1] == [5]:
        return numbers[1] in (8, 59, 102) or 239 <= numbers[1] <= 247
    if numbers[:1] == [2]:
        return max(numbers[1:]) - min(numbers[1:]) <= 16 and 76 <= numbers[1] <= 160
    return kind == 90


def last_shown(screen: Screen) -> list[str]:
    return [line for line in screen.lines if line.strip()][-LAST_LINES:]


def read(screen: Screen, patterns: Mapping[str, str], mere_text: Collection[str] = ()) -> ScreenState:
    """The lines in `mere_text` are known to be part of an answer, whatever words they hold."""
    shown = "\n".join([f"title: {screen.title}", *[line for line in last_shown(screen) if line not in mere_text]])

    def shows(name: str) -> bool:
        return name in patterns and re.search(patterns[name], shown, re.M) is not None

    booted = "booted" not in patterns or shows("booted")
    return ScreenState(shows("needs_input"), shows("working"), booted, box(screen, patterns), shows("limited"))


def box(screen: Screen, patterns: Mapping[str, str]) -> Box:
    if "ready" not in patterns:
        return Box.UNREAD
    ready = re.compile(patterns["ready"], re.M)
    line = screen.cursor_line
    # tmux drops the spaces at the end of a line, such as the one after a prompt.
    for first in (line, line.ljust(screen.x)):
        found = ready.search("\n".join([first, *screen.lines[screen.y + 1 :]]))
        if found and found.start() <= len(first):
            above = "".join(f"{earlier}\n" for earlier in screen.lines[: screen.y])
            return Box.TEXT if "overflow" in patterns and re.search(patterns["overflow"], above, re.M) else Box.EMPTY
    if "draft" in patterns:
        drafted = re.search(patterns["draft"], "\n".join(screen.lines[: screen.y + 1]), re.M) is not None
    else:
        drafted = any(ready.search(line[:end]) for end in range(1, min(len(line), 40)))
    return Box.TEXT if drafted else Box.HIDDEN


def box_ends_with(screen: Screen, ending: str) -> bool:
    """However the box wraps and frames it."""
    shown = "".join(screen.lines[max(0, screen.y - 2) : screen.y + 1])
    return re.sub(r"[\s│┃▌]", "", shown).endswith(ending.replace(" ", ""))
