"""Copying a whole store into an empty one, of either engine, and proving that the two are the same."""

from collections.abc import Iterator
from typing import Any

from supervisor.model.errors import StoreError
from supervisor.store.store import Store
from supervisor.store.tables.base import Table

PAGE = 500  # Times a table's columns, within what one statement may bind.


def _pages(table: Table[Any]) -> Iterator[list[Any]]:
    size = 4 if table.name == "files" else PAGE
    order = f'ORDER BY "{table.key}" LIMIT ?'
    page = table.where(f"TRUE {order}", size)
    while page:
        yield page
        page = table.where(f'"{table.key}" > ? {order}', getattr(page[-1], table.key), size)


def copy(source: Store, target: Store) -> dict[str, int]:
    """Each table's count. It runs in the caller's transactions: one that holds the source still, and the target's."""
    used = [table.name for table in target.tables if table.first("TRUE")]
    if used:
        raise StoreError(f"{target.database.name} already has {used[0]}. Nothing was changed. Use an empty database.")
    keepers = source.database.keeper, target.database.keeper
    source.database.keeper = target.database.keeper = None  # What was stored is copied as it stands.
    try:
        return _copy_tables(source, target)
    finally:
        source.database.keeper, target.database.keeper = keepers


def _copy_tables(source: Store, target: Store) -> dict[str, int]:
    counts = {}
    for ours, theirs in zip(source.tables, target.tables, strict=True):
        for page in _pages(ours):
            theirs.add_all(page)
        if ours.layout.has_numbered_records:
            target.database.last_id(ours.name, source.database.last_id(ours.name))
        copied = _pages(theirs)
        if any(page != next(copied, None) for page in _pages(ours)) or next(copied, None):
            raise StoreError(f"The copy of {ours.name} differs from the original. Nothing was changed.")
        counts[ours.name] = ours.count_all()
    return counts
