"""Placing and lifting holds."""

from collections.abc import Collection

from supervisor.model.names import SUPERVISOR
from supervisor.model.rows import Hold, Row, RowState
from supervisor.rules import holds
from supervisor.store.store import Store
from supervisor.work.transitions import find


def place(store: Store, row: Row, hold: Hold) -> Row:
    with store.transaction():
        row = store.rows.update(row, holds=holds.adding(find(store, row.id).holds, hold))
        store.log("row.held", row, hold.by, reason=hold.reason)
    return row


def lift(store: Store, row: Row, lifted: Collection[Hold], actor: str = SUPERVISOR) -> Row:
    with store.transaction():
        row = find(store, row.id)
        left = tuple(hold for hold in row.holds if hold not in lifted)
        if left == row.holds:
            return row
        reason = "" if row.state == RowState.QUEUED else row.reason
        row = store.rows.update(row, holds=left, reason=reason)
        store.log("row.unheld", row, actor, holders=[hold.by for hold in lifted])
    return row
