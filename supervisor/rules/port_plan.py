"""Whose each block of ports is.

Seats and rigs get theirs from the start of the range. From its end come those of the rows that the user works on, then
those of tries, and then those of the lanes in which checks run side by side.
"""

from supervisor.rules.hosts import PORTS

BY_HAND = 50
TRIES = 20


def of_row_by_hand(row: int) -> int:
    return PORTS[-1 - row % BY_HAND]


def of_try(slot: int) -> int:
    """Return the first port of a try. Its slots count from 1."""
    return PORTS[-BY_HAND - slot]


def of_lane(lane: int) -> int:
    """Return the first port of a lane. They count from 1."""
    return PORTS[-BY_HAND - TRIES - lane]
