"""Whether a seat is free, as far as the store knows.

Dispatch asks more than this. The planner adds what depends on the row (`dispatch.Planner.unavailable`), and the
supervisor adds what only it can see, such as a person at the keyboard (`loop/row_dispatch.py`).
"""

from supervisor.model.seats import DesiredState, Seat, SeatState

HAS_UNSENT_TEXT = "has unsent text in its input box"
AT_WORK = (SeatState.WORKING, SeatState.STARTING)
RESTING = (SeatState.IDLE, SeatState.ASLEEP)


def why_not_resting(seat: Seat) -> str | None:
    """Say why a seat is not simply idle or asleep, if it is not."""
    if seat.wanted != DesiredState.UP:
        return "is stopped"
    if seat.state not in RESTING:
        return f"is {seat.state}"
    if seat.relay.stage:
        return "is moving to a fresh conversation"
    return None


def why_engaged(seat: Seat, *, has_messages: bool) -> str | None:
    """Say what a resting seat must deal with before it is given more, if anything."""
    if seat.has_unsent_text:
        return HAS_UNSENT_TEXT
    if has_messages:
        return "has messages to read first"
    return None


def is_free(seat: Seat, *, has_messages: bool) -> bool:
    return not why_not_resting(seat) and not why_engaged(seat, has_messages=has_messages)


def is_free_for_errand(seat: Seat, *, has_messages: bool, owns_row: bool) -> bool:
    """Say whether a seat may be asked for something small, such as a hand-over note.

    A seat that was lately rate-limited may be given a row, as a last choice. It is given no such request.
    """
    return is_free(seat, has_messages=has_messages) and not owns_row and not seat.limit.kind
