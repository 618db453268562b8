"""Lines of an answer that hold the words of a spinner or a dialog.

The built-in runtimes' patterns tell those by their place. A team file's are found anywhere in the last lines.
"""

import re
from collections.abc import Mapping

from supervisor.model.seats import Launch, Seat, SeatState
from supervisor.rules import screen
from supervisor.rules.progress import mask
from supervisor.rules.screen import Box, Screen, ScreenState
from supervisor.store.store import Store

AFTER_HOOK = 2.0  # An answer is on the screen within so long of the hook that ends its turn.
STILL = 3.0
STILL_WITHOUT_HOOKS = 10.0  # A spinner moves or goes sooner than that.
MOST_SHAPES = 200


class Lookalikes:
    """Learns, for one launch, which lines only look like a spinner or a dialog."""

    def __init__(self, now: float) -> None:
        self.began = now
        self.first_seen: dict[str, float] = {}  # The lines that now match `working`.
        self.spinners: set[str] = set()  # The words of lines that did, and then moved or went.
        self.mere_text: set[str] = set()

    def read(
        self, store: Store, seat: Seat, launch: Launch, shown: Screen, screen_state: ScreenState, now: float
    ) -> ScreenState:
        """Return the state of a screen, leaving out the lines that are mere text."""
        patterns = seat.spec.screen
        working = _matching(shown, patterns, "working")
        self._learn_spinners(working, now)
        self.mere_text &= set(shown.lines)
        if screen_state.box == Box.EMPTY and launch.hook in (None, SeatState.IDLE):
            self.mere_text.update(line for line in working if self._is_no_spinner(line, seat, launch, now))
            if screen_state.dialog or screen_state.limited or screen_state.working:
                self.mere_text.update(_in_last_answer(store, seat, shown))
        return screen.read(shown, patterns, self.mere_text) if self.mere_text else screen_state

    def _learn_spinners(self, working: list[str], now: float) -> None:
        gone = self.first_seen.keys() - set(working) - self.mere_text
        if len(self.spinners) < MOST_SHAPES:
            self.spinners.update(map(mask, gone))
        self.first_seen = {line: self.first_seen.get(line, now) for line in working}

    def _is_no_spinner(self, line: str, seat: Seat, launch: Launch, now: float) -> bool:
        since = self.first_seen[line]
        if mask(line) in self.spinners:
            return False
        if not seat.spec.hooks:
            return bool(self.spinners) and now - since > STILL_WITHOUT_HOOKS
        return since <= max(launch.hook_at, self.began) + AFTER_HOOK and now - since > STILL


def _matching(shown: Screen, patterns: Mapping[str, str], name: str) -> list[str]:
    return [line for line in screen.last_shown(shown) if name in patterns and re.search(patterns[name], line)]


def _in_last_answer(store: Store, seat: Seat, shown: Screen) -> list[str]:
    """List the lines that are part of one of the seat's latest answers.

    A line with only a dialog's own words could be that dialog, so it must have some other words too.
    """
    answers = [mask(message.answer or "") for message in store.messages.lately_typed(seat.name)]
    patterns = [seat.spec.screen[name] for name in ("working", "needs_input", "limited") if name in seat.spec.screen]
    lines = []
    for line in screen.last_shown(shown):
        says_more = any(mask(re.sub(pattern, "", line)) not in ("", mask(line)) for pattern in patterns)
        if says_more and any(mask(line) in answer for answer in answers):
            lines.append(line)
    return lines
