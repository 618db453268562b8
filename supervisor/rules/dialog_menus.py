"""Answering a dialog that we know, by what its choices say and never by their place."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from supervisor.rules.screen import Box, Screen, ScreenState

FRAME = "│┃ "
MARKS = "❯›●>→"  # What the CLIs put before the choice that Enter would take.


class Dialog(NamedTuple):
    """A dialog that a CLI can open, and that none of its settings switches off."""

    name: str
    shows: str  # A pattern for the screen.
    choice: str | None = None  # A pattern for the label of the choice to take. With none, Esc closes it.


@lru_cache(maxsize=64)  # Several steps of a pass ask, and the next pass often has the same screen.
def recognise(screen: Screen, screen_state: ScreenState, known: tuple[Dialog, ...]) -> Dialog | None:
    """Find the dialog that is open. Above an input box, the same words are only part of the conversation."""
    if screen_state.box in (Box.EMPTY, Box.TEXT) and not screen_state.dialog:
        return None
    text = screen.text
    for dialog in known:
        if re.search(dialog.shows, text, re.M):
            return dialog
    return None


def next_key(screen: Screen, dialog: Dialog) -> str | None:
    """Return the next key that answers a dialog, or None if its choices are not the known ones.

    Only one key is given, so that the screen is read again before the next.
    """
    if dialog.choice is None:
        return "Escape"
    lines = [line.strip(FRAME) for line in screen.lines]
    marked = _last_line_matching(lines, rf"[{MARKS}]\s+\S")
    wanted = _last_line_matching(lines, rf"([{MARKS}]\s+)?(\d+\.\s+)?({dialog.choice})")
    if marked is None or wanted is None:
        return None
    if marked == wanted:
        return "Enter"
    return "Down" if marked < wanted else "Up"


def _last_line_matching(lines: Sequence[str], start: str) -> int | None:
    numbers = [number for number, line in enumerate(lines) if re.match(start, line)]
    return numbers[-1] if numbers else None
