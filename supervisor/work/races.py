"""Calling for a race, and finding the rows of one. work/attempts.py runs it, and work/race_results.py ends it."""

from supervisor.model.races import MAX_ATTEMPTS, Entrant
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.rules import races
from supervisor.store.store import Store


def begin(store: Store, row: Row, attempts: int) -> Row:
    """Have the row's next build be a race. Its attempts set out from its work so far, and get its findings.

    Dispatch starts it once a builder is free. A row that cannot race, or has raced before, is returned as it is.
    """
    if attempts < 2 or row.race.rows or races.why_not(row):
        return row
    return store.rows.update(row, race=row.race._replace(asked=min(max(attempts, row.attempts), MAX_ATTEMPTS)))


def root_row(store: Store, row: Row) -> Row:
    """Return the row that this one is an attempt at, or else this one."""
    return (store.rows.get(row.attempt_of) if row.attempt_of else None) or row


def open_attempts(store: Store, row: Row) -> list[Row]:
    return [attempt for attempt in store.rows.attempts_at(row) if not attempt.finished]


def enter(store: Store, attempt: Row, seat: Seat) -> None:
    """Note that a seat works on an attempt. Call it in a transaction."""
    row = root_row(store, attempt)
    entrants = tuple(dict.fromkeys([*row.race.entrants, Entrant(seat.name, seat.family)]))
    store.rows.update(row, race=row.race._replace(entrants=entrants))
