"""Typing messages into seats: write the intent, type, and let the agent's own hook confirm it."""

import re
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host import files
from supervisor.host.tmux import Keys
from supervisor.inbox import messages, news
from supervisor.model.messages import Message, MessageState, Notice
from supervisor.model.names import HUMAN
from supervisor.model.seats import SeatState
from supervisor.rules import envelope
from supervisor.rules.keystrokes import Key, Keyboard, next_key
from supervisor.rules.screen import Box, box_ends_with
from supervisor.seats import hooks, prefaces
from supervisor.seats.observe import ObservedSeat
from supervisor.store.store import Store

CLEAR_AFTER = 3.0


class Stroke(NamedTuple):
    """Keys for one pane, whose sending has already been recorded."""

    keys: Keys
    undo: Callable[[], object] | None = None  # For when tmux refuses, because the pane changed after we looked.


def _next_message(observed: ObservedSeat, queue: Sequence[Message]) -> Message:
    """Choose the message being typed, or else a start-up message, or else the oldest.

    During a turn, only one that was sent with --now can go.
    """
    busy = observed.activity != SeatState.IDLE

    def order(message: Message) -> tuple[bool, bool, bool, int]:
        cuts_in = busy and message.now and not message.pastes
        return message.state != MessageState.TYPED, not cuts_in, message.notice != Notice.STARTUP, message.id

    return min(queue, key=order)


def _typed_text(context: Context, observed: ObservedSeat, message: Message) -> str:
    return observed.runtime.escape_prompt(envelope.wrap(message), context.env(observed.seat.rig, observed.seat.name))


def _is_in_input_box(context: Context, observed: ObservedSeat, message: Message) -> bool:
    """Say whether the input box ends with this message, or with the label that the CLI shows for a long paste."""
    screen = observed.screen
    stray_enters = message.enters if observed.screen_state.box == Box.TEXT else 0
    for _ in range(stray_enters):
        if screen.y and not screen.cursor_line.strip():  # A busy CLI can take our Enter for a line of the paste.
            screen = screen._replace(y=screen.y - 1)
    line = screen.cursor_line
    if observed.screen_state.box == Box.EMPTY or not line.strip():
        return False
    if box_ends_with(screen, envelope.ending(message)):
        return True
    label = observed.runtime.paste_label_pattern(_typed_text(context, observed, message))
    return bool(label and re.fullmatch(label, line))


def advance(context: Context, observed: ObservedSeat, queue: Sequence[Message]) -> Stroke | None:
    """Take one step with a seat's next message. Return the keys to send, if that step is to type."""
    store = context.store
    now = time.time()
    message = _next_message(observed, queue)
    key, reason = next_key(message, _keyboard(context, observed, message, now), now)
    if key == Key.PASTE and observed.pane.in_mode and observed.attended:
        key = Key.WAIT
        reason = "a human is scrolling its pane"
    match key:
        case Key.PASTE:
            return _paste(context, observed, message, now)
        case Key.ENTER:
            return _enter(store, observed, message, now)
        case Key.AGAIN:
            messages.set_state(store, message, MessageState.QUEUED)
        case Key.FINISH:
            _finish(store, observed, message, now)
        case Key.FAIL:
            with store.transaction():
                messages.drop(store, message, reason)
                messages.report_loss(store, message, f"failed: {reason}")
        case Key.WAIT_FOR_READ if not message.keys_unread:
            store.messages.update(message, reason=reason, keys_unread=True)
        case Key.WAIT if reason != message.reason:
            store.messages.update(message, reason=reason)
    return None


def _keyboard(context: Context, observed: ObservedSeat, message: Message, now: float) -> Keyboard:
    """Gather all that decides the next key."""
    is_in_box = message.state == MessageState.TYPED and _is_in_input_box(context, observed, message)
    idle_for = now - observed.seat.rested_at
    return Keyboard(
        observed.activity,
        observed.screen_state,
        is_in_box,
        observed.attended,
        observed.runtime.receipts,
        observed.runtime.paste_delay,
        idle_for,
        observed.pane.has_unread_keys(),
    )


def _paste(context: Context, observed: ObservedSeat, message: Message, now: float) -> Stroke | None:
    """Record that a message is typed, and return its paste. Return None if anything has changed meanwhile."""
    store = context.store
    paste_file = context.home.seat(observed.seat.name) / "paste"
    if message.notice == Notice.BRIEF:  # A brief itself says what the worktree holds.
        news.forget_worktree(store, message.seat, salvage_too=False)
    preface = prefaces.of(context, message)
    files.write(paste_file, _typed_text(context, observed, message._replace(preface=preface)), durable=False)
    with store.transaction():
        if store.messages.get(message.id) != message:
            return None  # It was withdrawn a moment ago.
        if context.seat(message.seat).focus != observed.seat.focus:
            return None  # It may be for another conversation by now.
        pastes = message.pastes + 1
        messages.set_state(store, message, MessageState.TYPED, typed_at=now, pastes=pastes, enters=0, preface=preface)

    def undo() -> None:
        messages.set_state(store, message, MessageState.QUEUED, pastes=message.pastes)

    return Stroke(Keys(observed.pane, observed.screen, paste=paste_file), undo)


def _enter(store: Store, observed: ObservedSeat, message: Message, now: float) -> Stroke:
    store.messages.update(message, typed_at=now, enters=message.enters + 1, reason="")

    def undo() -> None:
        store.messages.update(message, enters=message.enters)

    return Stroke(Keys(observed.pane, observed.screen, ("Enter",)), undo)


def _finish(store: Store, observed: ObservedSeat, message: Message, now: float) -> None:
    """Take a message as read, although no hook has confirmed it."""
    is_from_user = message.sender == HUMAN
    with store.transaction():
        store.messages.update(message, pending=False, reason="")
        news.mark_read(store, message.seat, message.preface)
        hooks.note_prompt(store, observed.launch, [message], from_human=is_from_user)
    if is_from_user:
        store.seats.update(observed.seat, human_at=now)


def clear_leftover(context: Context, observed: ObservedSeat) -> Stroke | None:
    """Return the key that clears the input box, if the box holds one of our earlier messages.

    Esc can put a prompt back in the box, where it would pass for the user's unsent text and delay every message.
    """
    if observed.screen_state.box != Box.TEXT or observed.activity != SeatState.IDLE or observed.attended:
        return None
    recent = context.store.messages.lately_typed(observed.seat.name)
    if any(message.state == MessageState.TYPED and message.pending for message in recent):
        return None
    # Never twice in a row: before the screen shows the first press, a second could quit the CLI.
    if any(abs(time.time() - (message.typed_at or 0)) < CLEAR_AFTER for message in recent):
        return None
    if not any(_is_in_input_box(context, observed, message) for message in recent):
        return None
    context.store.messages.update(recent[0], typed_at=time.time())
    return Stroke(Keys(observed.pane, observed.screen, (observed.runtime.clear_key,)))


def interrupt(context: Context, observed: ObservedSeat) -> Stroke | None:
    """Return the keys that interrupt the seat's turn.

    They are sent once, and only during a turn. At a dialog they would answer it, and twice at rest they open a menu.
    """
    launches = context.store.launches
    launches.update(observed.launch, interrupt=False, interrupted_at=time.time())
    if observed.screen_state.dialog or not _is_in_turn(observed) or observed.pane.has_unread_keys():
        return None
    keys = Keys(observed.pane, observed.screen, _interrupt_keys(observed))
    return Stroke(keys, lambda: launches.update(observed.launch, interrupt=True))


def _is_in_turn(observed: ObservedSeat) -> bool:
    if observed.screen_state.working:
        return True
    return observed.activity == SeatState.WORKING and observed.screen_state.box != Box.HIDDEN


def _interrupt_keys(observed: ObservedSeat) -> tuple[str, ...]:
    spec = observed.seat.spec
    if spec.headless:
        return ("Escape",)
    if spec.interrupt == "Escape":  # The team file has not chosen another.
        return observed.runtime.interrupt_keys
    return (spec.interrupt,)


def send_keys(context: Context, strokes: Sequence[Stroke]) -> None:
    """Send every seat's keys in one call to tmux, and undo the records of those that tmux refuses."""
    refused = context.tmux.type([stroke.keys for stroke in strokes])
    for keys, undo in strokes:
        if undo and keys.pane.launch in refused:
            undo()
