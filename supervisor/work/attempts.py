"""Making a race's attempts, and stopping them."""

import time

from supervisor.inbox import messages
from supervisor.model.names import SUPERVISOR
from supervisor.model.proofs import ProofKind
from supervisor.model.races import Race
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.rules import races, staffing
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work.races import open_attempts
from supervisor.work.transitions import find, move

INHERITED = (ProofKind.RED, ProofKind.OVERRIDE)  # The proofs that a submission is judged by.


def start(store: Store, planned: Row) -> bool:
    """Start a row's race, or let it go on. Return False if the row has changed since that was decided."""
    with store.transaction():
        row = find(store, planned.id)
        if row.moved_at != planned.moved_at or row.hold or not races.is_due(row):
            return False
        if row.race.is_on:
            race = row.race._replace(finalists=(), stalled_at=None)
        else:
            race = Race(is_on=True, rows=_add_attempts(store, row), branch=row.branch)
            store.log("row.raced", row, count=len(race.rows), rows=race.rows)
        # To have a branch is to have started. It is made once there is a winner to put on it.
        branch = row.branch or f"rig/{row.rig}/row/{row.id}"
        scope_claim = store.rows.highest_scope_claim(row.rig) + 1
        move(store, row, Move.START, SUPERVISOR, race=race, branch=branch, scope_claim=scope_claim, assignee=None)
    return True


def _add_attempts(store: Store, row: Row) -> tuple[int, ...]:
    """Add the attempts. A seat that the row was meant for gets the first."""
    blank = races.attempt_at(row, time.time())
    first = blank.with_changes(assignee=staffing.named_seat(row))
    inherited = [proof for proof in store.proofs.of(row.id) if proof.kind in INHERITED]
    numbers = []
    for made in (first, *[blank] * (races.size(row) - 1)):
        attempt = store.rows.add(made)
        numbers.append(attempt.id)
        for proof in inherited:
            store.proofs.add(proof._replace(id=0, row_id=attempt.id))
    return tuple(numbers)


def drop(store: Store, rig: Rig, attempt: Row, reason: str, actor: str = SUPERVISOR) -> None:
    """End an attempt, and call off its seat. Its work stays on its branch."""
    seat = messages.owner_at_work(store, attempt)
    dropped = move(store, attempt, Move.CANCEL, actor, reason, reason=reason, findings="")
    if seat:
        messages.call_off(store, rig, seat, "cancelled", dropped)


def end_race(store: Store, rig: Rig, row: Row, reason: str, actor: str = SUPERVISOR) -> Row:
    """End the attempts that are still open, and with them the race. Call it in a transaction."""
    for attempt in open_attempts(store, row):
        drop(store, rig, attempt, reason, actor)
    row = find(store, row.id)
    return store.rows.update(row, race=row.race._replace(is_on=False, stalled_at=None))


def end_without_winner(store: Store, rig: Rig, row: Row, reason: str, actor: str = SUPERVISOR) -> Row:
    """End a race, and leave the row's work as it was before."""
    row = end_race(store, rig, row, reason, actor)
    if row.race.branch:
        return row
    return store.rows.update(row, branch=None, stage_owners={})


def interrupt(store: Store, row: Row, why: str) -> None:
    """Take a race's attempts from their seats, which get them back when the row goes on."""
    for attempt in open_attempts(store, row):
        if attempt.state != RowState.ACTIVE:
            continue
        seat = store.seats.get(attempt.owner)
        if seat:
            move(store, attempt, Move.RELEASE, SUPERVISOR, why)
            messages.interrupt(store, seat)
