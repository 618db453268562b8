"""What dispatch decides from. `work/queue_state.py` reads it from the store."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from supervisor.model.accounts import Closure
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings
from supervisor.rules.waits import Wait


class QueueState(NamedTuple):
    """All that dispatch needs to know about one rig."""

    rules: RigSettings
    rows: Sequence[Row]  # The open rows.
    seats: Sequence[Seat]
    cancelled: frozenset[int]  # Rows that open ones wait for in vain.
    engaged: Mapping[str, str]  # Idle seats that cannot take a row now, and why.
    now: float
    same_family: bool = False  # The user allows a review by the author's family while the other is away.
    served: Mapping[str, float] = {}  # When each lane last had a row started.
    missions: Mapping[int, Wait] = {}  # Rows that wait for a mission's branch, or for its witness.
    elsewhere: Mapping[int, Wait] = {}  # Rows that wait for a row of another rig.
    promised: Mapping[str, int] = {}  # Seats that have a message to read about a row, once they own it again.
    closed: Mapping[str, Closure] = {}  # Seats whose accounts are limited, or at their reserve.
    room: Mapping[str, float] = {}  # The percent of its quota that each seat may still use, where that is known.
