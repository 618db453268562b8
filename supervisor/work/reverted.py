"""Keeping `reverted_by` true. A revert counts only while it is on its branch, and is not reverted itself."""

from supervisor.model.rows import Row
from supervisor.store.store import Store


def take_effect(store: Store, revert: Row) -> None:
    """Mark what a row reverts as out. Whatever those rows had reverted is back."""
    for row in filter(None, map(store.rows.get, revert.reverts)):
        if not row.reverted_by:
            store.log("row.reverted", _mark(store, row, revert.id), by=revert.id)
            lose_effect(store, row)


def lose_effect(store: Store, revert: Row) -> None:
    """Mark what a row had reverted as back, since the revert is gone."""
    for row in filter(None, map(store.rows.get, revert.reverts)):
        if row.reverted_by == revert.id:
            store.log("row.restored", _mark(store, row, None), revert=revert.id)
            take_effect(store, row)


def _mark(store: Store, row: Row, reverted_by: int | None) -> Row:
    """Its plan is looked at again, since no commit changes the box in a plan outside git."""
    return store.rows.update(row, reverted_by=reverted_by, unticked=bool(row.plan_entry.file))
