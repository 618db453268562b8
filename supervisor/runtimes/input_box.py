"""A one-line input box that takes bracketed pastes, for the programs of our own that sit in a pane."""

import codecs
import os
import re
import sys
import termios
import tty
from collections.abc import Iterator
from enum import Enum, auto

PASTE_START = "\x1b[200~"
PASTE_END = "\x1b[201~"
# One key: a sequence such as `ESC [ A` or `ESC O A`, Alt with a key, an ordinary character, or Esc by itself.
KEY = re.compile(r"\x1b\[[0-9;]*[A-Za-z~]|\x1bO.|\x1b[A-NP-Za-z\x7f]|[^\x1b]|\x1b(?=[^\[O])", re.S)
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")

# Terminals differ in what they send for a key. The control characters are those of a shell.
LEFT = ("\x1b[D", "\x1bOD", "\x02")
RIGHT = ("\x1b[C", "\x1bOC", "\x06")
HOME = ("\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~", "\x01")
END = ("\x1b[F", "\x1bOF", "\x1b[4~", "\x1b[8~", "\x05")
WORD_LEFT = ("\x1b[1;5D", "\x1b[1;3D", "\x1bb")
WORD_RIGHT = ("\x1b[1;5C", "\x1b[1;3C", "\x1bf")
BACKSPACE = ("\x08", "\x7f")
DELETE = ("\x1b[3~",)
ERASE_WORD = ("\x17", "\x1b\x7f")
ERASE_LINE = ("\x03", "\x15")


class Key(Enum):
    """A key that is more than typing."""

    ESCAPE = auto()
    QUIT = auto()  # /quit, or Ctrl-C or Ctrl-D with nothing typed.


class Line:
    """An unsent text, on the two sides of its cursor."""

    def __init__(self) -> None:
        self.before = ""
        self.after = ""

    @property
    def text(self) -> str:
        return self.before + self.after

    def type(self, key: str) -> None:
        """Add a character at the cursor. Any other key leaves the text as it is."""
        if not CONTROL.match(key):
            self.before += key

    def press(self, key: str) -> None:
        """Erase, move the cursor or type."""
        cursor = len(self.before)
        if key in ERASE_LINE:
            self.before = ""
            self.after = ""
        elif key in ERASE_WORD:
            self.before = self.before[: self._start_of_word()]
        elif key in BACKSPACE:
            self.before = self.before[:-1]
        elif key in DELETE:
            self.after = self.after[1:]
        elif key in LEFT:
            self._move_to(max(0, cursor - 1))
        elif key in RIGHT:
            self._move_to(cursor + 1)
        elif key in HOME:
            self._move_to(0)
        elif key in END:
            self._move_to(len(self.text))
        elif key in WORD_LEFT:
            self._move_to(self._start_of_word())
        elif key in WORD_RIGHT:
            self._move_to(self._end_of_word())
        else:
            self.type(key)

    def drawn(self, width: int = 50) -> str:
        """Return what shows the text around the cursor on one line, and leaves the terminal's cursor there."""
        after = self.after[: max(width // 2, width - len(self.before))]
        before = self.before[-(width - len(after)) :] if len(after) < width else ""
        # The terminal saves and restores its cursor, since only it knows how wide each character is.
        return (f"{before}\x1b7{after}\x1b8" if after else before).replace("\n", " ")

    def _move_to(self, cursor: int) -> None:
        text = self.text
        self.before = text[:cursor]
        self.after = text[cursor:]

    def _start_of_word(self) -> int:
        words = self.before.rsplit(maxsplit=1)
        return self.before.rindex(words[-1]) if words else 0

    def _end_of_word(self) -> int:
        word = re.search(r"\S+", self.after)
        return len(self.before) + (word.end() if word else len(self.after))


class Editor:
    """Turns what is read from the terminal into an unsent text, and the texts that are submitted."""

    def __init__(self) -> None:
        self.line = Line()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pending = ""
        self._pasting = False

    def feed(self, data: bytes) -> Iterator[str | Key]:
        """Yield each text that these keys submit, which may be empty, and each key that is more than typing."""
        keys = self._pending + self._decoder.decode(data)
        position = 0
        while match := KEY.match(keys, position):
            key = match[0]
            position = match.end()
            if key in (PASTE_START, PASTE_END):
                self._pasting = key == PASTE_START
            elif key in "\r\n" and self._pasting:
                self.line.before += "\n"
            elif self._pasting:
                self.line.type(key)
            elif key in "\x03\x04" and not self.line.text:
                yield Key.QUIT
            elif key in "\r\n":
                submitted = self.line.text
                self.line = Line()
                yield Key.QUIT if submitted == "/quit" else submitted
            elif key == "\x1b":
                yield Key.ESCAPE
            else:
                self.line.press(key)
        self._pending = keys[position:]
        if self._pending == "\x1b" and len(data) == 1 and not self._pasting:  # A sequence would have come whole.
            self._pending = ""
            yield Key.ESCAPE


def patterns(label: str) -> dict[str, str]:
    """Return the patterns by which the supervisor reads this box."""
    return {"ready": rf"^{label}>\s*$", "working": r"^\(working\)\Z"}


def show(text: str) -> None:
    """Print text in place of the last line."""
    sys.stdout.write("\r\x1b[K" + text.replace("\n", "\r\n"))
    sys.stdout.flush()


def say(text: str) -> None:
    """Print text during a turn."""
    show(f"{text}\n(working)")


def begin(greeting: str) -> None:
    """Take over the terminal."""
    tty.setraw(0, termios.TCSANOW)
    show(f"\x1b[?2004h{greeting}\n\n")


def quoted(prompt: str) -> str:
    """Return a prompt as the conversation shows it."""
    return "\n" + "\n".join(f"│ {line}" for line in prompt.split("\n"))


def prompts(label: str, greeting: str) -> Iterator[str]:
    """Yield each text that is submitted, until /quit."""
    begin(greeting)
    editor = Editor()
    while True:
        show(f"{label}> {editor.line.drawn()}")
        data = os.read(0, 1 << 16)
        if not data:
            return
        for entered in editor.feed(data):
            if entered == Key.QUIT:
                return
            if isinstance(entered, str) and entered:
                say(quoted(entered))
                yield entered
