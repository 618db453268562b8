"""Closing the dialogs that a CLI is known to open."""

import time

from supervisor.context import Context
from supervisor.host.tmux import Keys
from supervisor.rules import dialog_menus
from supervisor.rules.screen import Screen
from supervisor.seats.delivery import Stroke
from supervisor.seats.observe import ObservedSeat

STEADY = 0.5  # A CLI may ignore the keys that come just as its dialog opens.
AGAIN = 5.0  # After a key that changed nothing.
MOST_KEYS = 20  # For one dialog. After that it is a screen like any that we do not know.


class DialogAnswerer:
    """For one launch, while a dialog is open."""

    def __init__(self) -> None:
        self.lines: tuple[str, ...] = ()
        self.due = 0.0
        self.pressed = 0

    def next_stroke(self, context: Context, observed: ObservedSeat, dialog: dialog_menus.Dialog) -> Stroke | None:
        if not self._is_steady(observed.screen) or observed.attended or observed.pane.has_unread_keys():
            return None
        key = dialog_menus.next_key(observed.screen, dialog)
        if key is None or self.pressed >= MOST_KEYS:
            return None
        self.due = time.monotonic() + AGAIN
        self.pressed += 1
        if key in ("Enter", "Escape"):
            context.store.log("seat.dialog_answered", observed.seat, dialog=dialog.name)
        return Stroke(Keys(observed.pane, observed.screen, (key,)))

    def _is_steady(self, screen: Screen) -> bool:
        # Only the marked choice counts, as a spinner may go on beside a dialog.
        lines = tuple(line for line in screen.lines if line.strip(dialog_menus.FRAME)[:1] in tuple(dialog_menus.MARKS))[
            -1:
        ]
        if lines != self.lines or not self.due:
            self.lines = lines
            self.due = time.monotonic() + STEADY
        return time.monotonic() >= self.due
