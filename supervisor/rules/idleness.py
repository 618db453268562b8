"""What becomes of an idle seat: relaunched once in a spell, put to sleep, or relayed to a fresh conversation."""

from collections.abc import Sequence

from supervisor.model.seats import DesiredState, Launch, LaunchCause, Seat, SeatState
from supervisor.model.settings import RigSettings

MAX_RELAYS = 3


def is_due_for_relaunch(seat: Seat, after: float, now: float) -> bool:
    """Say whether a seat has been idle long enough to be relaunched. That happens only once between two turns."""
    idle = seat.is_agent and (seat.wanted, seat.state) == (DesiredState.UP, SeatState.IDLE) and not seat.relay.stage
    return idle and not seat.relaunch and seat.refreshed_at < seat.rested_at <= now - after


def is_due_to_sleep(seat: Seat, rules: RigSettings, now: float) -> bool:
    """Say whether a seat has been idle long enough to be put to sleep."""
    return bool(rules.sleep_after) and seat.state == SeatState.IDLE and now - seat.since >= rules.sleep_after


def is_context_full(seat: Seat, rules: RigSettings) -> bool:
    """Say whether a seat's context is full enough for a relay. An unknown context is not full."""
    return bool(rules.relay_at) and seat.usage.context is not None and seat.usage.context >= rules.relay_at


def relayed_enough(launches: Sequence[Launch]) -> bool:
    """Say whether a seat has had all the relays that one row allows.

    `launches` are those since it took its row. If each turn fills a conversation, relaying would never end.
    """
    return sum(launch.cause == LaunchCause.RELAY for launch in launches) >= MAX_RELAYS
