"""A running seat's state, from what it reported and what its screen shows."""

from typing import NamedTuple

from supervisor.model.seats import Launch, LimitKind, Quota, ReasonCode, Seat, SeatState
from supervisor.rules import limit_retries
from supervisor.rules.keystrokes import UNSENT_TEXT
from supervisor.rules.screen import Box, ScreenState

START_LIMIT = 90.0


class Signal(NamedTuple):
    """One report from an agent: a hook event, or an entry in the CLI's own records."""

    state: SeatState | None = None
    at: float = 0
    conversation: str | None = None  # One that can be resumed.
    restarted: bool = False  # The conversation was cleared, and the new one has no turn yet.
    prompt: str | None = None
    answer: str | None = None
    log: str | None = None
    resumed: bool = False  # It has just opened `conversation`, which began earlier.
    served: bool = False  # The provider has answered, so any limit is over.
    call: str | None = None  # A digest of a tool call and its result.
    command: str = ""  # That tool call, in words.
    denied: str = ""  # A tool call that the CLI itself has refused, in words.
    limit: LimitKind = LimitKind.USAGE  # The kind of limit, if the state is `limited`.
    until: float | None = None  # When that limit ends.
    passive: bool = False  # It holds only figures, and shows no activity.
    context: float | None = None
    window: int = 0
    cost: float | None = None  # The conversation's running total.
    quota: dict[str, Quota] | None = None
    model: str = ""  # The one that the conversation is on.


class Status(NamedTuple):
    state: SeatState
    reason: str
    code: ReasonCode = ReasonCode.NONE


def derive(seat: Seat, launch: Launch, screen_state: ScreenState, now: float, *, hook_due: bool = False) -> Status:
    """Work out a seat's state. It is idle only if its hooks and its screen agree on that.

    `hook_due` says that a hook should have fired by now.
    """
    if seat.limit.until and not screen_state.working:
        return Status(SeatState.LIMITED, limit_retries.reason(seat.limit, seat.usage.quota))
    if screen_state.dialog:
        return Status(SeatState.NEEDS_INPUT, "a dialog is open")
    if screen_state.working and screen_state.limited:
        return Status(SeatState.LIMITED, "a rate limit, which its CLI is retrying")
    if screen_state.working:
        return Status(SeatState.WORKING, "in a turn")
    if launch.hook == SeatState.NEEDS_INPUT:
        return Status(SeatState.NEEDS_INPUT, "the agent reported that it waits for the human")
    if launch.hook == SeatState.WORKING:
        return Status(SeatState.WORKING, "in a turn")
    return _between_turns(launch, screen_state, now, hook_due=hook_due)


def _between_turns(launch: Launch, screen_state: ScreenState, now: float, *, hook_due: bool) -> Status:
    """Work out the state of a seat that is neither in a turn nor at a dialog."""
    has_input_box = screen_state.box == Box.EMPTY or (screen_state.box == Box.UNREAD and launch.hook == SeatState.IDLE)
    if launch.ready_at is None and not (has_input_box and screen_state.booted):
        if now - launch.started_at < START_LIMIT:
            return Status(SeatState.STARTING, "waiting for its input box")
        return Status(SeatState.UNKNOWN, "its input box has not appeared")
    if hook_due and not launch.hook_at:
        return Status(SeatState.STARTING, "waiting for its hooks to fire", ReasonCode.AWAITS_HOOKS)
    if screen_state.box == Box.HIDDEN:
        return Status(SeatState.UNKNOWN, "its screen is not recognised")
    if screen_state.box == Box.TEXT:
        return Status(SeatState.IDLE, UNSENT_TEXT, ReasonCode.UNSENT_TEXT)
    return Status(SeatState.IDLE, "ready", ReasonCode.READY)
