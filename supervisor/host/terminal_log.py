"""A pane's recorded output as plain text.

Agent CLIs redraw the screen rather than print lines, so the bytes are replayed in an emulated terminal, and a line is
kept when it leaves the screen. Spinners and the input box change in place, and so drop out.
"""

import re
from difflib import SequenceMatcher

import pyte

# Larger than any real pane, since the size at the time is not recorded and absolute positions must fit.
COLUMNS = 400
ROWS = 120
# Where a frame may be complete: the end of a synchronised update, the cursor's return, or a coming wipe.
FRAME = re.compile(
    rb"(?<=\x1b\[\?2026l)|(?<=\x1b\[\?25h)|(?=\x1b\[\?2026h|\x1b\[\?25l|\x1b\[[23]J|\x1b\[H|\x1b\[\?1049[hl]|\x1bc)"
)
# Queries, keyboard protocols and pass-through strings, which draw nothing and which pyte would misread.
UNDRAWN = re.compile(
    rb"\x1b\[[<=>][0-9;]*[a-zA-Z]|\x1b\[\?[0-9;]*(?:\$p|[a-gi-km-z])|\x1b\[[0-9;:]*m"
    rb"|\x1b\[\d* q|\x1b[P_][^\x07]*?\x1b\\"
)
SCROLL = re.compile(rb"\x1b\[(\d*)([ST])")
WIPE = b"\x1b[2J\x1b[H"


class Terminal(pyte.Screen):
    def __init__(self) -> None:
        super().__init__(COLUMNS, ROWS)
        self.kept: list[str] = []
        self.drawn = [""] * ROWS
        self.shown: list[str] = []  # As of the last frame.

    def row(self, number: int) -> str:
        cells = self.buffer[number]
        return "".join(cells[x].data for x in range(max(cells, default=-1) + 1)).rstrip()

    def rows(self) -> list[str]:
        for number in self.dirty:
            self.drawn[number] = self.row(number)
        self.dirty.clear()
        return self.drawn[: max((number for number, line in enumerate(self.drawn) if line), default=-1) + 1]

    def index(self) -> None:
        if self.margins in (None, (0, ROWS - 1)) and self.cursor.y == ROWS - 1:
            self.kept.append(self.row(0))
            self.shown = self.shown[1:]
        super().index()

    def end_frame(self) -> None:
        """Compare the screen with the last frame, and keep the lines that have left it."""
        if not self.dirty:
            return
        old = self.shown
        self.shown = self.rows()
        if old == self.shown:
            return
        old_lines = _with_words(old)
        new_lines = _with_words(self.shown)
        moved = _match_lines(old_lines, new_lines)
        first_up = next((row for row, new_row in moved.items() if new_row < row), None)
        if first_up is not None and not any(1 < row < first_up for row in moved):
            gone = old[:first_up]  # The text has scrolled.
        elif len(old_lines) - len(moved) > max(3, len(old_lines) // 2) or not new_lines:
            gone = _above_box(old)  # Most of the screen has been replaced.
        else:
            return
        self.kept += [line for number, line in enumerate(gone) if number not in moved]


def _with_words(lines: list[str]) -> dict[int, str]:
    """Return the lines that have words, by their rows. Blank lines and rules are everywhere, and show no movement."""
    return {row: line for row, line in enumerate(lines) if re.search(r"\w", line)}


def _match_lines(before: dict[int, str], after: dict[int, str]) -> dict[int, int]:
    """Map the old row of each line that is still on the screen to its new row."""
    old_rows = list(before)
    new_rows = list(after)
    matcher = SequenceMatcher(None, list(before.values()), list(after.values()), autojunk=False)
    moved: dict[int, int] = {}
    for old_start, new_start, size in matcher.get_matching_blocks():
        for offset in range(size):
            moved[old_rows[old_start + offset]] = new_rows[new_start + offset]
    return moved


def _above_box(lines: list[str]) -> list[str]:
    """Leave out the input box, which agent CLIs draw between two rules at the bottom, and the hints below it."""
    rules = [number for number, line in enumerate(lines) if line.startswith("─" * 10)]
    return lines[: rules[-2]] if len(rules) > 1 and len(lines) - rules[-1] < 6 else lines


def _scroll(match: re.Match[bytes]) -> bytes:
    """Spell a scroll command, which pyte lacks, as line feeds at the region's edge."""
    edge, step = (b"\x1b[999B", b"\x1bD") if match[2] == b"S" else (b"\x1b[999A", b"\x1bM")
    return b"\x1b7" + edge + step * min(int(match[1][:4] or 1), ROWS) + b"\x1b8"


class Reader:
    def __init__(self) -> None:
        self.terminal = Terminal()
        self.stream = pyte.ByteStream(self.terminal)

    def feed(self, data: bytes) -> None:
        for frame in FRAME.split(SCROLL.sub(_scroll, UNDRAWN.sub(b"", data))):
            try:
                self.stream.feed(re.sub(rb"\x1b\[\?1049[hl]", WIPE, frame))
            except (TypeError, ValueError, IndexError):  # A sequence with arguments that pyte does not expect.
                self.stream = pyte.ByteStream(self.terminal)
            self.terminal.end_frame()

    def start_over(self, heading: str) -> None:
        """Go on with a blank screen under a heading, since a new process has the pane."""
        kept = [*self.terminal.kept, *_above_box(self.terminal.shown), "", heading, ""]
        self.terminal = Terminal()
        self.terminal.kept = kept
        self.stream = pyte.ByteStream(self.terminal)

    def redraw(self) -> str:
        """Return output that brings a new reader's screen to where this one's is. CLIs draw only what changes."""
        terminal = self.terminal
        rows = "".join(f"\x1b[{number + 1}H{line}" for number, line in enumerate(terminal.rows()) if line)
        margins = f"\x1b[{terminal.margins.top + 1};{terminal.margins.bottom + 1}r" if terminal.margins else ""
        return f"{rows}{margins}\x1b[{terminal.cursor.y + 1};{terminal.cursor.x + 1}H"

    def lines(self) -> list[str]:
        """Return all the lines so far, with runs of blank ones shortened to one."""
        text = "\n".join([*self.terminal.kept, *_above_box(self.terminal.shown)])
        return re.sub(r"\n{3,}", "\n\n", text).strip("\n").split("\n") if text.strip() else []
