"""A pane's recorded output as plain text.

Agent CLIs redraw the screen rather than print lines, so the bytes are replayed in an emulated terminal, and a line is
kept when it leaves the screen. Spinners and the input box change in place, and so drop out.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

import avt

# Larger than any real pane, since the size at the time is not recorded and absolute positions must fit.
COLUMNS = 400
ROWS = 120
BLANK_ROW = " " * COLUMNS
# Where a frame may be complete: the end of a synchronised update, the cursor's return, or a coming wipe.
FRAME_EDGE = re.compile(r"\x1b(?=\[(?:\?2026l|\?25h(?!\x1b\[\?2026l)|[23]J|H)|c)")
OTHER_SCREEN = ("\x1b[?1049h", "\x1b[?1049l")
WIPE = "\x1b[2J\x1b[H"
LONG_REPEAT = re.compile(r"\x1b\[\d{4,}b")  # A few bytes that would draw a character thousands of times.
MAY_REPEAT = re.compile(r"b(?<=\d{4}b)")  # Far quicker to rule out, since output is full of escapes.
# Plain output has no edges, and the emulator holds every cell of what scrolls out of one piece.
LONGEST_FRAME = 1 << 14
FEW_ROWS = 3  # A frame that changes no more rows has only turned a spinner, or typed into a box.
HAS_WORD = re.compile(r"\w").search


class Accents:
    """Keeps a letter and its combining marks in one cell.

    The emulator gives each mark a cell, so the next word would be drawn over the end of this one. It is therefore
    shown a character that nobody uses, of the letter's width.
    """

    MAY_COMBINE = re.compile("[^\x00-\u02ff\u2010-\u20cf\u2100-\u2bff]")
    ASCII = bytes(range(128))
    NARROW = 0x100000
    WIDE = 0x38000
    MOST = 0x7000

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._originals: dict[int, str] = {}

    def packed(self, text: str) -> str:
        beyond_ascii = text.encode().translate(None, self.ASCII).decode()
        candidates = set(self.MAY_COMBINE.findall(beyond_ascii))
        marks = "".join(sorted(mark for mark in candidates if unicodedata.category(mark) in ("Mn", "Me", "Cf")))
        if not marks:
            return text
        # A mark just after an escape sequence has no letter, and the sequence's last letter is not one.
        return re.sub(f"\x1b\\[[0-?]*[@-~]|([^\x00-\x1f][{marks}]+)", self._stand_in, text)

    def _stand_in(self, match: re.Match[str]) -> str:
        cluster = match[1]
        if not cluster:
            return match[0]
        if cluster not in self._stand_ins and len(self._stand_ins) < self.MOST:
            is_wide = unicodedata.east_asian_width(cluster[0]) in "WF"
            code = (self.WIDE if is_wide else self.NARROW) + len(self._stand_ins)
            self._stand_ins[cluster] = chr(code)
            self._originals[code] = cluster
        return self._stand_ins.get(cluster, cluster)

    def unpacked(self, lines: list[str]) -> list[str]:
        return [line.translate(self._originals) for line in lines] if self._originals else lines


class Terminal:
    def __init__(self) -> None:
        self.kept: list[str] = []
        self._emulator = avt.Vt(COLUMNS, ROWS, 0)
        self._accents = Accents()
        self._rows: list[str] = []  # As of the last frame, and down to the lowest that has been drawn on.

    @property
    def shown(self) -> list[str]:
        return self._accents.unpacked(_without_blank_end(self._rows))

    def draw(self, text: str) -> None:
        text = self._accents.packed(text)
        if MAY_REPEAT.search(text):
            text = LONG_REPEAT.sub("", text)
        for switch in OTHER_SCREEN:
            text = text.replace(switch, WIPE)
        emulator = self._emulator
        unread: dict[int, avt.Line] = {}  # Turning a row into text is slow, and most are soon drawn over.
        for frame in _frames(text):
            touched, scrolled_out = emulator.feed_str(frame)
            if scrolled_out or len(touched) > FEW_ROWS:
                self._read(unread.items())
                unread.clear()
                self._keep_what_left(touched, scrolled_out)
            else:
                for row in touched:
                    unread[row] = emulator[row]
        self._read(unread.items())

    def _read(self, lines: Iterable[tuple[int, avt.Line]]) -> None:
        shown = self._rows
        for row, line in lines:
            text = line.text
            if text != BLANK_ROW:
                if row >= len(shown):
                    shown += [""] * (row + 1 - len(shown))
                shown[row] = text.rstrip()
            elif row < len(shown):
                shown[row] = ""

    def _keep_what_left(self, touched: list[int], scrolled_out: list[avt.Line]) -> None:
        """Read a large frame, and keep the lines that have left the screen."""
        old = self._rows.copy()
        self._read(zip(touched, map(self._emulator.__getitem__, touched), strict=True))
        if scrolled_out:
            self._keep([line.text.rstrip() for line in scrolled_out])
            self._keep(_gone(old[len(scrolled_out) :], self._rows))
        elif _has_lost_much(old, self._rows):
            self._keep(_gone(old, self._rows))

    def _keep(self, lines: list[str]) -> None:
        self.kept += self._accents.unpacked(lines)

    def redraw(self) -> str:
        """Return output that brings a new terminal to where this one is. CLIs draw only what changes."""
        return self._accents.unpacked([self._emulator.dump()])[0]


def _frames(text: str) -> list[str]:
    first, *rest = FRAME_EDGE.split(text)
    frames = [first, *["\x1b" + frame for frame in rest]]
    if max(map(len, frames)) <= LONGEST_FRAME:
        return frames
    return [frame[start : start + LONGEST_FRAME] for frame in frames for start in range(0, len(frame), LONGEST_FRAME)]


def _without_blank_end(rows: list[str]) -> list[str]:
    end = len(rows)
    while end and not rows[end - 1]:
        end -= 1
    return rows[:end]


def _has_lost_much(old: list[str], new: list[str]) -> bool:
    """Say whether a frame has drawn over more than a few lines, or over all that there were."""
    overdrawn = [line for line, new_line in zip(old, new, strict=False) if line and line != new_line]
    return len(overdrawn) > FEW_ROWS or not any(new)


def _gone(old: list[str], new: list[str]) -> list[str]:
    """Return the lines that one frame has scrolled or wiped away. Those that it changed in place are not among them."""
    if _has_changed_only_its_end(old, new):
        return []
    moved = _match_lines(old, new)
    first_up = next((row for row, new_row in moved.items() if new_row < row), None)
    if first_up is not None and not any(1 < row < first_up for row in moved):
        gone = old[:first_up]  # The text has scrolled.
    elif _is_mostly_replaced(old, new, len(moved)):
        gone = _above_box(_without_blank_end(old))
    else:
        return []
    return [line for number, line in enumerate(gone) if number not in moved]


def _has_changed_only_its_end(old: list[str], new: list[str]) -> bool:
    """Say whether most of the text is where it was, from the top down. That is far quicker than matching lines."""
    end = len(old) * 3 // 4
    return old[:end] == new[:end] and len(_with_words(old[2:end])) > len(old) - end


def _is_mostly_replaced(old: list[str], new: list[str], staying: int) -> bool:
    count = len(_with_words(old))
    return count - staying > max(FEW_ROWS, count // 2) or not any(map(HAS_WORD, new))


def _with_words(lines: Iterable[str]) -> list[str]:
    """Leave out blank lines and rules, which are everywhere, and show no movement."""
    return [line for line in lines if line and HAS_WORD(line)]


def _match_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Map the old row of each line that is still on the screen to its new row."""
    shared = set(_with_words(set(old).intersection(new)))
    old_rows = [row for row, line in enumerate(old) if line in shared]
    new_rows = [row for row, line in enumerate(new) if line in shared]
    old_lines = [old[row] for row in old_rows]
    new_lines = [new[row] for row in new_rows]
    if old_lines == new_lines:
        return dict(zip(old_rows, new_rows, strict=True))  # As is usual, there is only one way to pair them.
    matcher = SequenceMatcher(None, old_lines, new_lines, autojunk=False)
    moved: dict[int, int] = {}
    for old_start, new_start, size in matcher.get_matching_blocks():
        for offset in range(size):
            moved[old_rows[old_start + offset]] = new_rows[new_start + offset]
    return moved


def _above_box(lines: list[str]) -> list[str]:
    """Leave out the input box, which agent CLIs draw between two rules at the bottom, and the hints below it."""
    rules = [number for number, line in enumerate(lines) if line.startswith("─" * 10)]
    return lines[: rules[-2]] if len(rules) > 1 and len(lines) - rules[-1] < 6 else lines


class Reader:
    def __init__(self) -> None:
        self.terminal = Terminal()
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def feed(self, data: bytes) -> None:
        self.terminal.draw(self._decoder.decode(data))

    def start_over(self, heading: str) -> None:
        """Go on with a blank screen under a heading, since a new process has the pane."""
        kept = [*self.terminal.kept, *_above_box(self.terminal.shown), "", heading, ""]
        self.terminal = Terminal()
        self.terminal.kept = kept

    def lines(self) -> list[str]:
        """Return all the lines so far, with runs of blank ones shortened to one."""
        text = "\n".join([*self.terminal.kept, *_above_box(self.terminal.shown)])
        return re.sub(r"\n{3,}", "\n\n", text).strip("\n").split("\n") if text.strip() else []
