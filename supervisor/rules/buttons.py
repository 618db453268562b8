"""Which buttons an ask's notification has, what a tap on one stands for, and how often to look for taps."""

import hashlib
import re
from typing import NamedTuple

from supervisor.model.ask_kinds import REFUSALS, AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.rows import Row
from supervisor.rules import voiding

PER_MESSAGE = 3  # ntfy allows no more.
# In bytes. ntfy takes 4,096 in a message.
MOST_TEXT = 2400
LONGEST_OPTION = 500
LONGEST_LABEL = 24  # In characters. A phone cuts a longer one short.
TAP = re.compile(r"rig [0-9a-f]{32}")
MOST_TAPS = 5  # On one button. Later ones get no reply, so that a copied tap cannot flood the phone.
# Seconds between looks for taps. ntfy.sh allows a burst of 60 requests, and then one every five seconds.
SOONEST = 3
LATEST = 30


class Page(NamedTuple):
    """One of the messages that an ask is sent as."""

    text: str
    buttons: list[tuple[str, str]]  # Each has its label and its option.


def offered(ask: Ask) -> list[str]:
    """List the options that get a button. Nobody may agree to commands, or choose words, that they were not shown."""
    if not ask.is_answerable:
        return []
    options = [option for option in dict.fromkeys(ask.options) if len(option.encode()) <= LONGEST_OPTION]
    if (ask.verify or ask.kind == AskKind.OUTSIDER) and len(ask.text.encode()) > MOST_TEXT:
        return [option for option in options if option in REFUSALS]
    return options


def pages(ask: Ask, heading: str, text: str, shown: dict[str, str]) -> list[Page]:
    """Lay an ask out, three options to a message. `text` and `shown` are its text and its options, without secrets."""
    start = text.encode()[:MOST_TEXT].decode(errors="ignore")
    opening = f"{heading}: {text}" if start == text else f"{heading}: {start} ... (cut short; for all of it: rig asks)"
    is_numbered = any(len(words) > LONGEST_LABEL or "\n" in words for words in shown.values())
    entries = list(enumerate(shown.items(), 1))
    laid_out = []
    for first in range(0, len(entries), PER_MESSAGE):
        own = entries[first : first + PER_MESSAGE]
        lines = [f"{heading}: more options." if first else opening]
        if is_numbered:
            lines += ["", *(f"{number}. {words}" for number, (_, words) in own)]
        later = len(entries) - first - len(own)
        if later:
            lines += ["", f"There are {len(entries)} options. The next notification has more."]
        if not first and len(entries) < len(set(ask.options)):
            lines += ["", f"Not every option has a button. See them with `rig asks`, then: rig answer {ask.id}"]
        buttons = [(_label(number, words) if is_numbered else words, option) for number, (option, words) in own]
        laid_out.append(Page("\n".join(lines), buttons))
    return laid_out


def _label(number: int, words: str) -> str:
    return f"{number}. {' '.join(words.split())}"[:LONGEST_LABEL]


def fingerprint(ask: Ask, row: Row | None) -> str:
    """Return a value that changes whenever an answer to the ask would mean something else."""
    # One that stands while its cause does is reworded as its counts and its clocks run on.
    text = re.sub(r"\d[\d.,]*[dhms]?", "0", ask.text) if ask.cause else ask.text
    meaning: list[object] = [
        ask.id,
        ask.kind,
        text,
        ask.options,
        ask.gate,
        ask.commit,
        ask.subject,
        ask.verify,
        ask.row_id,
    ]
    if row:
        meaning += [row.head, voiding.asked(row._replace(verify=())), sorted(row.verify)]
    return digest(repr(meaning))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def outcome(ask: Ask) -> str:
    """Say what became of an ask that is closed, in words that follow "Ask 7"."""
    if ask.state == AskState.WITHDRAWN:
        return "was withdrawn, as its cause went away"
    return f"was answered: {(ask.answer or '')[:200]}"


def look_again_after(age: float) -> float:
    """Return the seconds until the next look. Most taps come soon after the latest buttons were sent."""
    return max(SOONEST, min(age / 10, LATEST))
