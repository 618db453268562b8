"""Closing the dialogs that a CLI is known to open."""

import time

from supervisor.context import Context
from supervisor.host.tmux import Keys
from supervisor.rules import dialog_menus
from supervisor.rules.screen import Screen
from supervisor.seats.delivery import Stroke
from supervisor.seats.observe import ObservedSeat

STEADY_FOR = 0.5  # A CLI may ignore the keys that come just as its dialog opens.
PRESS_AGAIN_AFTER = 5.0  # After a key that changed nothing.
MOST_KEYS = 20  # For one dialog. After that it is a screen like any that we do not know.


class DialogAnswerer:
    """Presses the keys for one dialog of one launch."""

    def __init__(self) -> None:
        self.marked_line: str | None = None
        self.due_at = 0.0
        self.keys_pressed = 0

    def next_stroke(self, context: Context, observed: ObservedSeat, dialog: dialog_menus.Dialog) -> Stroke | None:
        """Return the next key towards our answer, if one is due."""
        if not self._is_steady(observed.screen) or observed.attended or observed.pane.has_unread_keys():
            return None
        key = dialog_menus.next_key(observed.screen, dialog)
        if key is None or self.keys_pressed >= MOST_KEYS:
            return None
        self.due_at = time.monotonic() + PRESS_AGAIN_AFTER
        self.keys_pressed += 1
        if key in ("Enter", "Escape"):
            context.store.log("seat.dialog_answered", observed.seat, dialog=dialog.name)
        return Stroke(Keys(observed.pane, observed.screen, (key,)))

    def _is_steady(self, screen: Screen) -> bool:
        """Say whether the marked choice has stayed the same for long enough. A spinner may go on beside it."""
        marked = [line for line in screen.lines if line.strip(dialog_menus.FRAME).startswith(tuple(dialog_menus.MARKS))]
        marked_line = marked[-1] if marked else None
        if marked_line != self.marked_line or not self.due_at:
            self.marked_line = marked_line
            self.due_at = time.monotonic() + STEADY_FOR
        return time.monotonic() >= self.due_at
