"""Keeping what each seat learns about its account with the rig, for the other seats on that account."""

from collections.abc import Mapping

from supervisor.model.accounts import Account
from supervisor.model.rigs import Rig
from supervisor.model.seats import Limit, Quota, Seat
from supervisor.rules import accounts
from supervisor.store.store import Store


def record_quota(store: Store, seat: Seat, quota: Mapping[str, Quota], at: float) -> None:
    """Record the windows that a seat has just reported."""
    with store.transaction():
        rig = store.rigs.get(seat.rig)
        assert rig
        _save(store, rig, seat, accounts.with_readings(accounts.of(rig, seat), quota, at, rig.rules))


def record_limit(store: Store, seat: Seat, limit: Limit) -> None:
    """Record that a seat's request was refused. An empty limit says that this is no longer known to hold."""
    with store.transaction():
        rig = store.rigs.get(seat.rig)
        assert rig
        _save(store, rig, seat, accounts.of(rig, seat)._replace(limit=limit))


def _save(store: Store, rig: Rig, seat: Seat, account: Account) -> None:
    before = accounts.of(rig, seat)
    if account == before:
        return
    store.rigs.update(rig, accounts=rig.accounts | {accounts.name_of(seat): account})
    if account.reserved_at and account.reserved_at != before.reserved_at:
        store.log("seat.reserve_reached", seat, runtime=seat.runtime)
