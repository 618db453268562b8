"""Telling a seat's progress from activity that only repeats itself."""

import re

from supervisor.model.seats import ToolCalls

REMEMBERED = 12
CIRCLE = 4  # This many tool calls in a row with nothing new.
WORD = re.compile(r"\b[^\W\d]+\b")  # With no digit in it.


def mask(line: str) -> str:
    """Return a line's words, without the spinners, clocks and counters that change while nothing happens."""
    return " ".join(WORD.findall(line))


def after_call(calls: ToolCalls, digest: str, what: str, at: float) -> ToolCalls:
    """Record a tool call. It is new unless the same call lately gave the same result, so a loop of several is seen."""
    if digest in calls.recent:
        return calls._replace(repeats=calls.repeats + 1, repeated_at=at, what=what)
    return ToolCalls((*calls.recent[1 - REMEMBERED :], digest), 0, at)


def circling(calls: ToolCalls, now: float) -> bool:
    """Say whether a seat keeps repeating its tool calls.

    The repeats must still be coming at about their usual pace, since one long, useful command may follow them.
    """
    if calls.repeats < CIRCLE:
        return False
    return now - calls.repeated_at <= 3 * (calls.repeated_at - calls.novel_at) / calls.repeats + 2
