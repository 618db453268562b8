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

CLEAR_AGAIN = 3.0


class Stroke(NamedTuple):
    keys: Keys
    undo: Callable[[], object] | None = None  # For when tmux refuses, because the pane changed after we looked.


def _front(observed: ObservedSeat, queue: Sequence[Message]) -> Message:
    """The one being typed, else a start-up message, else the oldest. During a turn, only one sent with --now can go."""
    busy = observed.activity != SeatState.IDLE

    def order(message: Message) -> tuple[bool, bool, bool, int]:
        cuts_in = busy and message.now and not message.pastes
        return message.state != MessageState.TYPED, not cuts_in, message.notice != Notice.STARTUP, message.id

    return min(queue, key=order)


def _typed_text(context: Context, observed: ObservedSeat, message: Message) -> str:
    return observed.runtime.escape_prompt(envelope.wrap(message), context.env(observed.seat.rig, observed.seat.name))


def _holds(context: Context, observed: ObservedSeat, message: Message) -> bool:
    shown = observed.screen
    for _ in range(message.enters if observed.screen_state.box == Box.TEXT else 0):
        if shown.y and not shown.cursor_line.strip():  # A busy CLI can take our Enter for a line of the paste.
            shown = shown._replace(y=shown.y - 1)
    line = shown.cursor_line
    if observed.screen_state.box == Box.EMPTY or not line.strip():
        return False
    if box_ends_with(shown, envelope.ending(message)):
        return True
    label = observed.runtime.paste_label_pattern(_typed_text(context, observed, message))
    return bool(label and re.fullmatch(label, line))


def advance(context: Context, observed: ObservedSeat, queue: Sequence[Message]) -> Stroke | None:
    """Take one step with a seat's mail."""
    store = context.store
    runtime = observed.runtime
    now = time.time()
    message = _front(observed, queue)
    typed = message.state == MessageState.TYPED
    keyboard = Keyboard(
        observed.activity,
        observed.screen_state,
        typed and _holds(context, observed, message),
        observed.attended,
        runtime.receipts,
        runtime.paste_delay,
        now - observed.seat.rested_at,
        observed.pane.has_unread_keys(),
    )
    key, reason = next_key(message, keyboard, now)
    if key == Key.PASTE and observed.pane.in_mode and observed.attended:
        key = Key.WAIT
        reason = "a human is scrolling its pane"
    match key:
        case Key.PASTE:
            paste = context.home.seat(observed.seat.name) / "paste"
            if message.notice == Notice.BRIEF:  # It says itself what the worktree holds.
                news.forget_worktree(store, message.seat, salvage_too=False)
            preface = prefaces.of(context, message)
            files.write(paste, _typed_text(context, observed, message._replace(preface=preface)), durable=False)
            with store.transaction():
                if store.messages.get(message.id) != message:
                    return None  # Withdrawn a moment ago.
                if context.seat(message.seat).focus != observed.seat.focus:
                    return None  # It may be for another conversation by now.
                messages.set_state(
                    store,
                    message,
                    MessageState.TYPED,
                    typed_at=now,
                    pastes=message.pastes + 1,
                    enters=0,
                    preface=preface,
                )
            return Stroke(
                Keys(observed.pane, observed.screen, paste=paste),
                lambda: messages.set_state(store, message, MessageState.QUEUED, pastes=message.pastes),
            )
        case Key.ENTER:
            store.messages.update(message, typed_at=now, enters=message.enters + 1, reason="")
            return Stroke(
                Keys(observed.pane, observed.screen, ("Enter",)),
                lambda: store.messages.update(message, enters=message.enters),
            )
        case Key.AGAIN:
            messages.set_state(store, message, MessageState.QUEUED)
        case Key.FINISH:
            with store.transaction():
                store.messages.update(message, pending=False, reason="")
                news.mark_read(store, message.seat, message.preface)
                hooks.note_prompt(store, observed.launch, [message], from_human=message.sender == HUMAN)
            if message.sender == HUMAN:
                store.seats.update(observed.seat, human_at=now)
        case Key.FAIL:
            with store.transaction():
                messages.drop(store, message, reason)
                messages.report_loss(store, message, f"failed: {reason}")
        case Key.WAIT_FOR_READ if not message.keys_unread:
            store.messages.update(message, reason=reason, keys_unread=True)
        case Key.WAIT if reason != message.reason:
            store.messages.update(message, reason=reason)
    return None


def clear_leftover(context: Context, observed: ObservedSeat) -> Stroke | None:
    """Esc can put a prompt of ours back in the box, where it would pass for a draft and hold up all mail."""
    if observed.screen_state.box != Box.TEXT or observed.activity != SeatState.IDLE or observed.attended:
        return None
    typed = context.store.messages.lately_typed(observed.seat.name)
    # Never twice in a row: before the screen shows the first press, a second could quit the CLI.
    if any(
        (message.state == MessageState.TYPED and message.pending)
        or abs(time.time() - (message.typed_at or 0)) < CLEAR_AGAIN
        for message in typed
    ):
        return None
    if not any(_holds(context, observed, message) for message in typed):
        return None
    context.store.messages.update(typed[0], typed_at=time.time())
    return Stroke(Keys(observed.pane, observed.screen, (observed.runtime.clear_key,)))


def interrupt(context: Context, observed: ObservedSeat) -> Stroke | None:
    """Once, and only into a turn: at a dialog the key would answer it, and twice at rest it opens a menu."""
    launches = context.store.launches
    launches.update(observed.launch, interrupt=False, interrupted_at=time.time())
    in_turn = observed.screen_state.working or (
        observed.activity == SeatState.WORKING and observed.screen_state.box != Box.HIDDEN
    )
    if observed.screen_state.dialog or not in_turn or observed.pane.has_unread_keys():
        return None
    spec = observed.seat.spec
    own = observed.runtime.interrupt_keys if spec.interrupt == "Escape" else (spec.interrupt,)
    keys = Keys(observed.pane, observed.screen, ("Escape",) if spec.headless else own)
    return Stroke(keys, lambda: launches.update(observed.launch, interrupt=True))


def send_keys(context: Context, strokes: Sequence[Stroke]) -> None:
    refused = context.tmux.type([stroke.keys for stroke in strokes])
    for keys, undo in strokes:
        if undo and keys.pane.launch in refused:
            undo()
