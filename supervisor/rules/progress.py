"""Telling progress from motion."""

import re

from supervisor.model.seats import ToolCalls

REMEMBERED = 12
CIRCLE = 4  # This many tool calls in a row with nothing new.
WORD = re.compile(r"\b[^\W\d]+\b")  # With no digit in it.


def mask(line: str) -> str:
    """A line's words, without the spinners, clocks and counters that change while nothing happens."""
    return " ".join(WORD.findall(line))


def after_call(calls: ToolCalls, digest: str, what: str, at: float) -> ToolCalls:
    """A tool call is new unless the same one gave the same result lately, so a circle of several is seen too."""
    if digest in calls.recent:
        return calls._replace(repeats=calls.repeats + 1, repeated_at=at, what=what)
    return ToolCalls((*calls.recent[1 - REMEMBERED :], digest), 0, at)


def circling(calls: ToolCalls, now: float) -> bool:
    """Only while the repeats keep coming at about their usual pace: after them may come one long, useful command."""
    return (
        calls.repeats >= CIRCLE
        and now - calls.repeated_at <= 3 * (calls.repeated_at - calls.novel_at) / calls.repeats + 2
    )
