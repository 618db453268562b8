"""A one-line input box that takes bracketed pastes, for the programs of our own that sit in a pane."""

import codecs
import os
import re
import sys
import termios
import tty
from collections.abc import Iterator

PASTE_START = "\x1b[200~"
PASTE_END = "\x1b[201~"
# One key: a sequence such as `ESC [ A`, an ordinary character, or Esc by itself.
KEY = re.compile(r"\x1b\[[0-9;]*[A-Za-z~]|[^\x1b]|\x1b(?=[^\[])", re.S)


def patterns(label: str) -> dict[str, str]:
    """Return the patterns by which the supervisor reads this box."""
    return {"ready": rf"^{label}>\s*$", "working": r"^\(working\)\Z"}


def _show(text: str) -> None:
    sys.stdout.write("\r\x1b[K" + text.replace("\n", "\r\n"))
    sys.stdout.flush()


def say(text: str) -> None:
    """Print text during a turn."""
    _show(f"{text}\n(working)")


def prompts(label: str, greeting: str) -> Iterator[str]:
    """Yield each text that is submitted, until /quit."""
    tty.setraw(0, termios.TCSANOW)
    _show(f"\x1b[?2004h{greeting}\n\n")
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    unsent = ""
    pending = ""
    pasting = False
    while True:
        _show(f"{label}> " + " ".join(unsent[-50:].split("\n")))
        data = os.read(0, 1 << 16)
        if not data:
            return
        pending += decoder.decode(data)
        position = 0
        while match := KEY.match(pending, position):
            key = match[0]
            position = match.end()
            if key in (PASTE_START, PASTE_END):
                pasting = key == PASTE_START
            elif key in "\r\n" and pasting:
                unsent += "\n"
            elif key in "\x03\x04" or (key in "\r\n" and unsent == "/quit"):
                return
            elif key in "\r\n" and unsent:
                say("\n" + "\n".join(f"│ {line}" for line in unsent.split("\n")))
                yield unsent
                unsent = ""
            else:
                unsent = _edited(unsent, key)
        pending = pending[position:]


def _edited(unsent: str, key: str) -> str:
    """Return the unsent text after a key that erases or types. Any other key leaves it as it is."""
    if key in "\x15\x7f":
        return unsent[:-1] if key == "\x7f" else ""
    if key.isprintable() or key == "\t":
        return unsent + key
    return unsent
