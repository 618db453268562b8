"""A race: one row that is built by several seats at once.

Each attempt is a row of its own, with `attempt_of` set, so that it is given out, examined and carried between hosts
like any other. Lists and counts leave attempts out.
"""

from typing import NamedTuple

MAX_ATTEMPTS = 5


class Entrant(NamedTuple):
    """A seat that has worked on an attempt."""

    seat: str
    family: str


class Finalist(NamedTuple):
    """An attempt that is put before the reviewer, who knows it only by its label and its commit."""

    label: str
    row: int
    head: str
    family: str | None


class Race(NamedTuple):
    """A row's latest race, and whether another has been called for."""

    asked: int = 0  # How many attempts its next build is to have, whatever the row's `attempts` says.
    is_on: bool = False
    rows: tuple[int, ...] = ()  # The attempts.
    branch: str | None = None  # The row's branch, if it had one before the race.
    entrants: tuple[Entrant, ...] = ()
    stalled_at: float | None = None  # Since when it has waited only for attempts that do not move.
    finalists: tuple[Finalist, ...] = ()

    @property
    def seats(self) -> set[str]:
        """The seats that have worked on it. Once it is over, only the winner's count, and they are authors."""
        return {entrant.seat for entrant in self.entrants} if self.is_on else set()
