"""What to do next for the message at the front of a seat's queue."""

from enum import Enum, auto
from typing import NamedTuple

from supervisor.model.messages import Message, MessageState
from supervisor.model.seats import SeatState
from supervisor.rules.screen import Box, ScreenState

MAX_PASTES = 3
MAX_ENTERS = 12
ENTER_AGAIN = 0.5  # Some CLIs swallow Enter for over a second after a paste.
PASTE_SHOWS = 5.0
RECEIPT_COMES = 30.0
UNSENT_TEXT = "the input box holds a draft"


class Key(Enum):
    """The next step in typing a message."""

    WAIT = auto()
    WAIT_FOR_READ = auto()  # A key is due, but the agent has not read the ones before.
    PASTE = auto()
    ENTER = auto()
    AGAIN = auto()  # The paste never arrived.
    FINISH = auto()  # Submitted, to a runtime that gives no receipts.
    FAIL = auto()


class Keyboard(NamedTuple):
    """What is known about the place where keys would go."""

    state: SeatState
    sight: ScreenState
    holds_ours: bool  # The input box holds this message.
    attended: bool  # A person is attached, and may be typing.
    receipts: bool  # The runtime's hook confirms each prompt.
    settle: float  # Seconds between a paste and its Enter.
    idle_for: float = float("inf")
    unread: bool = False  # Earlier keys have yet to reach the agent.


def next_key(message: Message, keyboard: Keyboard, now: float) -> tuple[Key, str]:
    """Return the next step, with a reason if that is to wait or to fail."""
    key, reason = _due_key(message, keyboard, now)
    # The screen says nothing of where more keys would go, once those before them have been acted on.
    if keyboard.unread and key != Key.WAIT:
        return Key.WAIT_FOR_READ, "the agent has not read the keys that were typed before"
    return key, reason


def _due_key(message: Message, keyboard: Keyboard, now: float) -> tuple[Key, str]:
    state = keyboard.state
    sight = keyboard.sight
    if sight.dialog or state == SeatState.NEEDS_INPUT:
        return Key.WAIT, "a dialog is open"
    if message.state == MessageState.TYPED:
        return _follow_up(message, keyboard, abs(now - (message.typed_at or 0)))  # The clock may have been set back.
    cuts_in = message.now and not message.pastes and state == SeatState.WORKING
    if not cuts_in and (state != SeatState.IDLE or sight.working):
        return Key.WAIT, f"the seat is {SeatState.WORKING if sight.working else state}"
    if sight.box == Box.EMPTY or (sight.box == Box.UNREAD and not keyboard.attended):
        return Key.PASTE, ""
    return Key.WAIT, UNSENT_TEXT if sight.box == Box.TEXT else "the input box cannot be seen"


def _follow_up(message: Message, keyboard: Keyboard, waited: float) -> tuple[Key, str]:
    """Return the next step for a message that was pasted `waited` seconds ago."""
    box = keyboard.sight.box
    busy = keyboard.sight.working or keyboard.state != SeatState.IDLE
    # A box that hides or folds a paste: with nobody attached, what it holds can only be what we just put there.
    presumed = box != Box.EMPTY and not (keyboard.attended or message.enters or busy) and 1 <= waited < PASTE_SHOWS
    if keyboard.holds_ours or presumed:
        return _submit(message, keyboard, waited, busy=busy)
    return _when_not_in_box(message, keyboard, waited, busy=busy)


def _when_not_in_box(message: Message, keyboard: Keyboard, waited: float, *, busy: bool) -> tuple[Key, str]:
    """Return the next step for a message that was pasted, and is not seen in the input box."""
    box = keyboard.sight.box
    if message.enters and not keyboard.receipts and (busy or box in (Box.EMPTY, Box.UNREAD)):
        return Key.FINISH, ""
    if box == Box.TEXT:
        return Key.WAIT, UNSENT_TEXT if waited > PASTE_SHOWS else ""
    if busy or box == Box.HIDDEN:
        return Key.WAIT, ""
    if not message.enters and waited > PASTE_SHOWS:
        return (Key.AGAIN, "") if message.pastes < MAX_PASTES else (Key.FAIL, "the input box does not take a paste")
    if min(waited, keyboard.idle_for) > RECEIPT_COMES:  # One sent into a turn may be read only at its end.
        # The agent may well have read it, so it is not typed twice.
        return Key.FAIL, "it was submitted, but no receipt came from the agent's prompt hook"
    return Key.WAIT, ""


def _submit(message: Message, keyboard: Keyboard, waited: float, *, busy: bool) -> tuple[Key, str]:
    """Return the next step for a message that is in the input box."""
    delay = ENTER_AGAIN * message.enters if message.enters else keyboard.settle
    if waited < delay or (busy and not message.now):
        return Key.WAIT, ""
    if message.enters >= MAX_ENTERS:
        return Key.FAIL, "it is in the input box, but Enter does not submit it"
    return Key.ENTER, ""
