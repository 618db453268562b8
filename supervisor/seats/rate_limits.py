"""A seat that its provider has rate-limited or refused: recording that, and setting it going again."""

import time

from supervisor.inbox import messages
from supervisor.model.rigs import Rig
from supervisor.model.seats import LaunchCause, Limit, LimitKind, Relay, RelayStage, Seat
from supervisor.model.text import tail
from supervisor.rules import limit_retries
from supervisor.rules.status import Signal
from supervisor.seats import account_records
from supervisor.store.store import Store


def enter(store: Store, seat: Seat, signal: Signal, *, cut: bool) -> Seat:
    """Record a limit, and when to try again. `cut` says that it cut a turn short."""
    rig = store.rigs.get(seat.rig)
    assert rig
    limit = limit_retries.entered(
        seat.limit, signal.limit, tail(signal.answer or "", 1, 200), signal.until, rig.rules, time.time()
    )
    if limit.kind == LimitKind.CONTEXT and not seat.relay.stage:
        # The conversation can take no request for a note, so the note is made from the records.
        seat = store.seats.update(seat, relay=Relay(RelayStage.READY, limit_retries.CAUSES[limit.kind], time.time()))
    if limit.kind != LimitKind.CONTEXT:
        account_records.record_limit(store, seat, limit)
    return store.seats.update(seat, limit=limit._replace(cut=cut or limit.cut))


def retrying(store: Store, seat: Seat) -> Seat:
    """Record that a limited seat is being tried again."""
    account_records.record_limit(store, seat, Limit())
    return store.seats.update(seat, limit=seat.limit._replace(until=0, tried_at=time.time(), cut=False), not_before=0)


def clear(store: Store, seat: Seat) -> Seat:
    """Record that a limit is over. The count of tries is kept, in case the next request is refused again."""
    store.log("seat.limit_over", seat, kind=seat.limit.kind)
    account_records.record_limit(store, seat, Limit())
    return store.seats.update(seat, limit=Limit(at=seat.limit.at, tries=seat.limit.tries, tried_at=time.time()))


def resume(store: Store, rig: Rig, seat: Seat, *, relaunch: bool) -> Seat:
    """Set a limited seat going again. One that was doing nothing is told nothing."""
    with store.transaction():
        row = store.rows.owned_by(seat.name)
        if (seat.limit.cut or row) and not any(message.notice for message in store.messages.pending(seat.name)):
            messages.post_reminder(store, rig, seat, "limit", row)
        store.log("seat.retried", seat, tries=seat.limit.tries)
        seat = retrying(store, seat)
        if relaunch and seat.launch:
            seat = store.seats.update(seat, relaunch=LaunchCause.LIMIT)
        return seat
