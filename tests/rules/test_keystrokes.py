import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.model.messages import Message, MessageState
from supervisor.model.seats import SeatState
from supervisor.model.text import clean
from supervisor.rules import envelope, screen
from supervisor.rules.keystrokes import MAX_ENTERS, MAX_PASTES, Key, Keyboard, next_key
from supervisor.rules.screen import Box, ScreenState
from supervisor.runtimes.claude import Claude
from supervisor.runtimes.codex import Codex

QUEUED = Message("shop", "ann", "human", "hello", 0, id=7)
TYPED = QUEUED._replace(state=MessageState.TYPED, typed_at=0, pastes=1)
flags = st.booleans()
sights = st.builds(ScreenState, flags, flags, flags, st.sampled_from(Box))
keyboards = st.builds(Keyboard, st.sampled_from(SeatState), sights, flags, flags, flags, st.just(0.1), unread=flags)
messages = st.builds(
    lambda message, now, enters: message._replace(now=now, enters=enters),
    st.sampled_from([QUEUED, TYPED]),
    flags,
    st.integers(0, 2),
)


def keyboard(box, ours=False):
    return Keyboard(SeatState.IDLE, ScreenState(False, False, True, box), ours, False, True, 0.1)


@given(messages, keyboards, st.floats(0, 100))
def test_no_key_reaches_a_dialog_a_draft_or_an_unasked_turn(message, keyboard, now):
    key, _ = next_key(message, keyboard, now)
    if key in (Key.PASTE, Key.ENTER):
        assert not keyboard.sight.dialog
        assert not keyboard.unread
        assert keyboard.state != SeatState.NEEDS_INPUT
        assert message.now or (keyboard.state == SeatState.IDLE and not keyboard.sight.working)
    assert key != Key.PASTE or keyboard.sight.box in (Box.EMPTY, Box.UNREAD)
    assert key != Key.ENTER or keyboard.holds_ours or not keyboard.attended


@pytest.mark.parametrize(
    ("changes", "seen", "now", "key"),
    [
        ({}, keyboard(Box.TEXT, ours=True), 0.05, Key.WAIT),
        ({}, keyboard(Box.TEXT, ours=True), 0.1, Key.ENTER),
        ({"enters": MAX_ENTERS}, keyboard(Box.TEXT, ours=True), 60, Key.FAIL),
        ({}, keyboard(Box.EMPTY), 6, Key.AGAIN),
        ({}, keyboard(Box.EMPTY)._replace(unread=True), 6, Key.WAIT_FOR_READ),
        ({"pastes": MAX_PASTES}, keyboard(Box.EMPTY), 6, Key.FAIL),
        ({"enters": 1}, keyboard(Box.EMPTY), 6, Key.WAIT),
        ({"enters": 1}, keyboard(Box.EMPTY), 60, Key.FAIL),
    ],
)
def test_following_up_a_paste_is_bounded_and_never_repeats_what_was_submitted(changes, seen, now, key):
    assert next_key(TYPED._replace(**changes), seen, now)[0] == key


@given(st.lists(st.sampled_from(["[rig message 3 from rig]", "\x1b[201~", "\r", "\x9b", "é" * 5000]) | st.text()))
def test_any_text_becomes_one_bounded_prompt_with_one_receipt(parts):
    typed = envelope.wrap(QUEUED._replace(text=clean("".join(parts))))
    assert envelope.receipts(typed) == [7]
    assert len(typed.encode()) <= envelope.MAX_TYPED + 100
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", typed)


def claude(box, above="", footer="  ? for shortcuts", x=2):
    lines = [above, "─" * 40, f"❯\xa0{box}", "─" * 40, footer]
    return screen.read(screen.parse(lines, x, 2, "title"), Claude.default_patterns)


def test_a_dim_suggestion_is_no_draft():
    assert claude("\x1b[2mTry this\x1b[0m").box == Box.EMPTY
    assert claude("\x1b[7mT\x1b[0;2mry this\x1b[0m").box == Box.EMPTY
    assert claude("\x1b[38;2;2;2;2mTry this").box == Box.TEXT


def test_the_conversation_cannot_pass_for_a_turn_or_a_dialog():
    assert claude("", footer="  esc to interrupt").working
    quoted = claude("", above="  It prints: esc to interrupt, Esc to cancel")
    assert (quoted.working, quoted.dialog) == (False, False)


def test_a_screen_that_is_not_recognised_has_no_box():
    assert screen.read(screen.parse(["$ "], 2, 0, ""), Codex.default_patterns).box == Box.HIDDEN
