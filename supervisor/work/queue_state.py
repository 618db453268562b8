"""A rig's rows and seats as the store has them, for the pure rules to judge."""

import time
from collections.abc import Mapping, Sequence

from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.rules import accounts, standing_asks
from supervisor.rules.queue_state import QueueState
from supervisor.store.store import Store
from supervisor.work import mission_rows, other_rigs


def read(
    store: Store,
    rig: Rig,
    rows: Sequence[Row] | None = None,
    seats: Sequence[Seat] | None = None,
    engaged: Mapping[str, str] | None = None,
) -> QueueState:
    """Return a rig's board. The rows and the seats are read from the store unless they are given."""
    rows = store.rows.open(rig.name) if rows is None else rows
    finished = {number for row in rows for number in row.after} - {row.id for row in rows}
    seats = store.seats.all(rig.name) if seats is None else seats
    now = time.time()
    closed = accounts.closed_seats(rig, seats, now)
    with_quota = [seat for seat in seats if accounts.of(rig, seat).quota] if rig.accounts else []
    return QueueState(
        rig.rules,
        rows,
        accounts.as_limited(seats, closed),
        frozenset(store.rows.cancelled(finished)),
        engaged or {},
        now,
        standing_asks.same_family_allowed(store.asks.standing(rig.name)),
        rig.last_started_at,
        mission_rows.waits(store, rig, rows),
        other_rigs.waits(store, rig.name, rows),
        closed=closed,
        room={seat.name: accounts.room(accounts.of(rig, seat), rig.rules, now) for seat in with_quota},
    )
