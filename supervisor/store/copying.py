"""Copying a whole store into an empty one, of either engine, and proving that the two are the same."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from supervisor.model.errors import StoreError
from supervisor.store.store import Store
from supervisor.store.tables.base import Table

PAGE = 500  # Records in one statement. With a value for each column, that is within what a statement may bind.
FILES_PAGE = 4  # Attached files are large.


def _pages(table: Table[Any]) -> Iterator[list[Any]]:
    size = FILES_PAGE if table.name == "files" else PAGE
    order = f'ORDER BY "{table.key}" LIMIT ?'
    page = table.where(f"TRUE {order}", size)
    while page:
        yield page
        page = table.where(f'"{table.key}" > ? {order}', getattr(page[-1], table.key), size)


def copy(source: Store, target: Store) -> dict[str, int]:
    """Copy every table, and return each one's count.

    The caller has a transaction open on each store: one that holds the source still, and one for the target's writes.
    """
    used = [table.name for table in target.tables if table.first("TRUE")]
    if used:
        raise StoreError(f"{target.database.name} already has {used[0]}. Nothing was changed. Use an empty database.")
    source_keeper = source.database.keeper
    target_keeper = target.database.keeper
    # With no keepers, what was stored is copied as it stands.
    source.database.keeper = None
    target.database.keeper = None
    try:
        return _copy_tables(source, target)
    finally:
        source.database.keeper = source_keeper
        target.database.keeper = target_keeper


def _copy_tables(source: Store, target: Store) -> dict[str, int]:
    counts = {}
    for original, copied in zip(source.tables, target.tables, strict=True):
        for page in _pages(original):
            copied.add_all(page)
        if original.layout.has_numbered_records:
            target.database.last_id(original.name, source.database.last_id(original.name))
        if any(page != copied_page for page, copied_page in zip_longest(_pages(original), _pages(copied))):
            raise StoreError(f"The copy of {original.name} differs from the original. Nothing was changed.")
        counts[original.name] = original.count_all()
    return counts
