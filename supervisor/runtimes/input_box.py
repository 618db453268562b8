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
# One key: a sequence such as `ESC [ A`, an ordinary character, or Esc by itself.
KEY = re.compile(r"\x1b\[[0-9;]*[A-Za-z~]|[^\x1b]|\x1b(?=[^\[])", re.S)


class Key(Enum):
    """A key that is more than typing."""

    ESCAPE = auto()
    QUIT = auto()  # /quit, or Ctrl-C or Ctrl-D with nothing typed.


class Editor:
    """Turns what is read from the terminal into an unsent text, and the texts that are submitted."""

    def __init__(self) -> None:
        self.unsent = ""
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
                self.unsent += "\n"
            elif key in "\x03\x04" and not self.unsent:
                yield Key.QUIT
            elif key in "\r\n":
                submitted = self.unsent
                self.unsent = ""
                yield Key.QUIT if submitted == "/quit" else submitted
            elif key == "\x1b" and not self._pasting:
                yield Key.ESCAPE
            else:
                self.unsent = _edited(self.unsent, key)
        self._pending = keys[position:]
        if self._pending == "\x1b" and len(data) == 1 and not self._pasting:  # A sequence would have come whole.
            self._pending = ""
            yield Key.ESCAPE

    def shown(self, width: int = 50) -> str:
        """Return the end of the unsent text, as one line."""
        return " ".join(self.unsent[-width:].split("\n"))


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
        show(f"{label}> {editor.shown()}")
        data = os.read(0, 1 << 16)
        if not data:
            return
        for entered in editor.feed(data):
            if entered == Key.QUIT:
                return
            if isinstance(entered, str) and entered:
                say(quoted(entered))
                yield entered


def _edited(unsent: str, key: str) -> str:
    """Return the unsent text after a key that erases or types. Any other key leaves it as it is."""
    if key in ("\x03", "\x15"):  # Ctrl-C and Ctrl-U.
        return ""
    if key in ("\x08", "\x7f"):  # Terminals differ in which they send for Backspace.
        return unsent[:-1]
    if key == "\x17":  # Ctrl-W.
        words = unsent.rsplit(maxsplit=1)
        return unsent[: unsent.rindex(words[-1])] if words else ""
    if key.isprintable() or key == "\t":
        return unsent + key
    return unsent
