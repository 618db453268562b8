"""Reading and writing the records of one table. Each table adds its own queries to these."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from supervisor.model.errors import StoreError
from supervisor.model.text import SEALED
from supervisor.store.database import Database
from supervisor.store.hiding import Hider
from supervisor.store.tables.layout import Decoder, Layout, plain

Record = TypeVar("Record", bound=NamedTuple)
IDS_AT_ONCE = 500  # Within what one statement may bind.
MOST_CHANGED = 500  # If more records than this have changed, all are read again.


class Table(Generic[Record]):
    name: ClassVar[str]
    layout: ClassVar[Layout]
    key: ClassVar[str] = "id"

    def __init__(self, database: Database) -> None:
        self.database = database
        self._recalled: dict[object, dict[object, Record]] = {}  # By query, then by version.

    @cached_property
    def columns(self) -> str:
        """List the columns, as SQL."""
        return _quoted([column.name for column in self.layout.columns])

    @cached_property
    def _sealable(self) -> list[tuple[int, bool]]:
        """List the position of each column that may hold a sealed credential, and whether it is JSON."""
        return [(at, column.is_json) for at, column in enumerate(self.layout.columns) if column.may_be_sealed]

    @cached_property
    def _decoders(self) -> list[tuple[int, Decoder]]:
        return [(at, column.decode) for at, column in enumerate(self.layout.columns) if column.decode]

    def encode(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return the value to store in each column, with no credential in it."""
        hider = Hider(self.database.keeper) if self.database.keeper else None
        stored = {}
        for name, value in self.layout.by_column(fields).items():
            value = plain(value)
            if hider:
                value = hider.hide(name, value)
            if isinstance(value, list | dict):
                value = json.dumps(value)
            stored[name] = value
        return stored

    def decode(self, stored_rows: list[Any]) -> list[Record]:
        """Make a record of each list of column values."""
        records = []
        for stored in stored_rows:
            values = list(stored)
            self._unseal(values)
            for position, decode in self._decoders:
                try:
                    values[position] = decode(values[position])
                except (ValueError, TypeError, AttributeError):
                    where = f"{self.database.name} has a value in {self.name}.{self.layout.columns[position].name}"
                    raise StoreError(f"{where} that rig did not write.", "Correct it, or restore a backup.") from None
            records.append(self.layout.build(values))
        return records

    def _unseal(self, values: list[Any]) -> None:
        keeper = self.database.keeper
        if not keeper:
            return
        for position, is_json in self._sealable:
            text = values[position]
            if type(text) is str and SEALED in text:
                values[position] = keeper.unseal(text, is_json=is_json)

    def where(self, clause: str, *values: Any) -> list[Record]:
        """List the records that an SQL clause selects."""
        return self.decode(self.database.query(f'SELECT {self.columns} FROM "{self.name}" WHERE {clause}', values))

    def of_rows(self, numbers: Iterable[int], **filters: Any) -> dict[int, list[Record]]:
        """Read the records of many rows at once, oldest first. It is for a table that has a `row_id`."""
        by_row: dict[int, list[Record]] = {number: [] for number in numbers}
        clause, values = matching(**filters)
        position = self.layout.position_of("row_id")
        for batch in in_batches(by_row):
            wanted = f"row_id IN ({placeholders(len(batch))}) AND {clause} ORDER BY id"
            for record in self.where(wanted, *batch, *values):
                by_row[record[position]].append(record)
        return by_row

    def recall(self, clause: str, *values: Any) -> list[Record]:
        """Do as `where` does, for a query that each sweep repeats. Only what has changed is decoded again."""
        if self.database.open_transaction:
            return self.where(clause, *values)
        known = self._recalled.get((clause, values), {})
        if self.database.VERSION:
            current = self._refresh_by_version(known, clause, values)
        else:
            current = self._refresh_by_content(known, clause, values)
        self._recalled[clause, values] = current
        return list(current.values())

    def _refresh_by_content(
        self, known: dict[object, Record], clause: str, values: Sequence[Any]
    ) -> dict[object, Record]:
        """Read every record. The engine keeps no versions, so a record's columns stand for its version."""
        stored_rows = self.database.query(f'SELECT {self.columns} FROM "{self.name}" WHERE {clause}', values)
        return {stored: known.get(stored) or self.decode([stored])[0] for stored in stored_rows}

    def _refresh_by_version(
        self, known: dict[object, Record], clause: str, values: Sequence[Any]
    ) -> dict[object, Record]:
        """Ask a server for the versions first, so that it sends only the records that have changed."""
        if not known:
            return self._read_versions(clause, values)
        sql = f'SELECT {self.database.VERSION}, {self.key} FROM "{self.name}" WHERE {clause}'
        keys = dict(self.database.query(sql, values))
        changed = [keys[version] for version in keys.keys() - known.keys()]
        if 0 < len(changed) <= MOST_CHANGED:
            known = known | self._read_versions(f"{self.key} IN ({placeholders(len(changed))})", changed)
        if keys and keys.keys() <= known.keys():
            return {version: known[version] for version in keys}
        # One has changed again meanwhile. All are read afresh, so that they are as of one moment.
        return self._read_versions(clause, values)

    def _read_versions(self, clause: str, values: Sequence[Any]) -> dict[object, Record]:
        sql = f'SELECT {self.database.VERSION}, {self.columns} FROM "{self.name}" WHERE {clause}'
        stored_rows = self.database.query(sql, values)
        versions = [stored[0] for stored in stored_rows]
        records = self.decode([stored[1:] for stored in stored_rows])
        return dict(zip(versions, records, strict=True))

    def first(self, clause: str, *values: Any) -> Record | None:
        records = self.where(f"{clause} LIMIT 1", *values)
        return records[0] if records else None

    def get(self, key: str | int | None) -> Record | None:
        if isinstance(key, int) and key.bit_length() > 63:
            return None
        return self.first(f"{self.key} = ?", key)

    def newest_id(self) -> int:
        return int(self.database.query(f'SELECT max(id) FROM "{self.name}"')[0][0] or 0)

    def count_all(self) -> int:
        return int(self.database.query(f'SELECT count(*) FROM "{self.name}"')[0][0])

    def add(self, record: Record) -> Record:
        """Insert a record, and return it as stored. An id of 0 is replaced by the next one."""
        stored = self.encode(record._asdict())
        if stored.get("id") == 0:
            del stored["id"]
        sql = f'INSERT INTO "{self.name}" ({_quoted(list(stored))}) VALUES ({placeholders(len(stored))})'
        with self.database.transaction():
            self._note_change(None, record)
            return self.decode(self.database.query(f"{sql} RETURNING {self.columns}", list(stored.values())))[0]

    def add_all(self, records: Sequence[Record]) -> None:
        """Insert one or more records as they are, ids and all."""
        stored_rows = [self.encode(record._asdict()) for record in records]
        names = list(stored_rows[0])
        values: list[Any] = []
        for stored in stored_rows:
            values.extend(stored.values())
        each_row = ", ".join(f"({placeholders(len(names))})" for _ in records)
        self.database.query(f'INSERT INTO "{self.name}" ({_quoted(names)}) VALUES {each_row}', values)

    def _update(self, record: Record, changes: Mapping[str, object]) -> Record:
        """Write only the named fields, and return the record as it now stands.

        A table whose records change has an `update` that calls this, and that names the fields for mypy.
        """
        if not changes:
            return record
        with self.database.transaction():
            stored = self.encode(changes)
            settings = ", ".join(f'"{name}" = ?' for name in stored)
            sql = f'UPDATE "{self.name}" SET {settings} WHERE {self.key} = ? RETURNING {self.columns}'
            written = self.database.query(sql, [*stored.values(), getattr(record, self.key)])
            updated = self.decode(written)[0] if written else record
            self._note_change(record, updated)
        return updated

    def delete(self, record: Record) -> None:
        with self.database.transaction():
            self.database.query(f'DELETE FROM "{self.name}" WHERE {self.key} = ?', [getattr(record, self.key)])

    def seats_to_wake(self, before: Record | None, after: Record) -> Sequence[str | None]:
        """Name the seats whose hosts must hear of a change on a shared store. A new record has no `before`."""
        return ()

    def _note_change(self, before: Record | None, after: Record) -> None:
        if self.database.shared:
            self.database.touched.update(seat for seat in self.seats_to_wake(before, after) if seat)

    def latest_where(self, clause: str, values: Sequence[Any], limit: int, before: int | None) -> list[Record]:
        """List the latest records that fit, oldest first. With `before`, they are the latest before that id."""
        if before is None:
            return self.where(f"{clause} ORDER BY id DESC LIMIT ?", *values, limit)[::-1]
        return self.where(f"{clause} AND id < ? ORDER BY id DESC LIMIT ?", *values, before, limit)[::-1]


class Paged(Table[Record]):
    def after(self, cursor: int, limit: int, states: Sequence[str] = (), **columns: Any) -> list[Record]:
        """List the next records by id, in any of these states."""
        clause, values = matching(**columns)
        among = f"state IN ({placeholders(len(states))})" if states else "TRUE"
        return self.where(f"id > ? AND {clause} AND {among} ORDER BY id LIMIT ?", cursor, *values, *states, limit)


def matching(**columns: Any) -> tuple[str, list[Any]]:
    """Return a clause, and its values, for the filters that are not None."""
    given = {name: value for name, value in columns.items() if value is not None}
    clause = " AND ".join(f'"{name}" = ?' for name in given)
    return clause or "TRUE", list(given.values())


def placeholders(count: int) -> str:
    return ", ".join("?" for _ in range(count))


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def key_begins(prefix: str, but_not: str) -> str:
    """Return the condition that a key begins with one text and not with another. Bind the two in that order."""
    return f'substr("key", 1, {len(prefix)}) = ? AND substr("key", 1, {len(but_not)}) != ?'


def in_batches(numbers: Iterable[int]) -> Iterator[list[int]]:
    ordered = sorted(numbers)
    for start in range(0, len(ordered), IDS_AT_ONCE):
        yield ordered[start : start + IDS_AT_ONCE]
