"""Records to and from a table. A record's annotations say how each column is kept."""

import json
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import cache, lru_cache
from types import UnionType
from typing import Any, ClassVar, Generic, TypeVar, get_args, get_origin

from supervisor.model.errors import StoreError
from supervisor.model.text import SEALED
from supervisor.store.database import Database
from supervisor.store.hiding import NAMES, SETTINGS, Hider

Record = TypeVar("Record", bound=tuple[Any, ...])
MOST_CHANGED = 500


def plain(value: Any) -> Any:
    """Nested records become objects, so that a field added later reads as its default."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


@cache
def reviver(kind: Any) -> Callable[[Any], Any]:
    """The inverse of `plain` for one annotation."""
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin is UnionType:
        inner = reviver(arguments[0])
        return inner if inner is _same else lambda value: None if value is None else inner(value)
    if origin is tuple:
        item = reviver(arguments[0])
        return lambda value: tuple(map(item, value))
    if origin is dict:
        entry = reviver(arguments[1])
        return lambda value: {key: entry(item) for key, item in value.items()}
    if hasattr(kind, "_fields"):
        fields = {name: reviver(annotation) for name, annotation in kind.__annotations__.items()}
        return lambda value: kind(**{name: fields[name](item) for name, item in value.items() if name in fields})
    return kind if kind is bool or (isinstance(kind, type) and issubclass(kind, Enum)) else _same


def _same(value: Any) -> Any:
    return value


@cache
def _decoders(record: Any) -> list[tuple[int, Callable[[Any], Any]]]:
    """For the columns that need one, by position."""
    found = []
    for position, kind in enumerate(record.__annotations__.values()):
        revive = reviver(kind)
        if get_origin(kind) in (tuple, dict) or hasattr(kind, "_fields"):
            found.append((position, _from_json(revive)))
        elif revive is not _same:
            found.append((position, revive))
    return found


@cache
def _sealable(record: Any) -> list[tuple[int, bool]]:
    """The positions of the columns that can hold something sealed, and whether each is JSON."""
    found = []
    for position, (name, kind) in enumerate(record.__annotations__.items()):
        is_json = get_origin(kind) in (tuple, dict) or hasattr(kind, "_fields")
        if (name in SETTINGS or name not in NAMES) and (is_json or kind in (str, str | None)):
            found.append((position, is_json))
    return found


def _from_json(revive: Callable[[Any], Any]) -> Callable[[str], Any]:
    """Every sweep reads the same few values again, and records are never changed in place."""
    remembered = lru_cache(maxsize=1024)(lambda text: revive(json.loads(text)))
    return lambda text: remembered(text) if len(text) < 1 << 14 else revive(json.loads(text))


class Table(Generic[Record]):
    name: ClassVar[str]
    record: ClassVar[Any]
    key: ClassVar[str] = "id"
    concerns: ClassVar[tuple[str, ...]] = ()  # The fields that name a seat whose host must hear of a change.

    def __init__(self, database: Database) -> None:
        self.database = database
        self.columns = ", ".join(f'"{field}"' for field in self.record._fields)
        self.recalled: dict[object, dict[object, Record]] = {}  # By question, then by version.

    def encode(self, names: Iterable[str], values: Iterable[Any]) -> list[Any]:
        hider = Hider(self.database.keeper) if self.database.keeper else None
        pairs = zip(names, map(plain, values), strict=True)
        hidden = (hider.hide(name, value) if hider else value for name, value in pairs)
        return [json.dumps(value) if isinstance(value, list | dict) else value for value in hidden]

    def decode(self, found: list[Any]) -> list[Record]:
        records = []
        keeper = self.database.keeper
        for values in map(list, found):
            for position, is_json in _sealable(self.record):
                if keeper and type(text := values[position]) is str and SEALED in text:
                    values[position] = keeper.unseal(text, is_json=is_json)
            for position, decode in _decoders(self.record):
                try:
                    values[position] = decode(values[position])
                except (ValueError, TypeError, AttributeError):
                    where = f"{self.database.name} has a value in {self.name}.{self.record._fields[position]}"
                    raise StoreError(f"{where} that rig did not write. Correct it, or restore a backup.") from None
            records.append(self.record(*values))
        return records

    def where(self, clause: str, *values: Any) -> list[Record]:
        return self.decode(self.database.query(f'SELECT {self.columns} FROM "{self.name}" WHERE {clause}', values))

    def recall(self, clause: str, *values: Any) -> list[Record]:
        """As `where`, for what each sweep asks again. Only what has changed is decoded, or sent by a server."""
        query = self.database.query
        version = self.database.VERSION
        if self.database.open_transaction:
            return self.where(clause, *values)
        known = self.recalled.get((clause, values), {})
        if not version:  # Then a record's columns are its version.
            stored = query(f'SELECT {self.columns} FROM "{self.name}" WHERE {clause}', values)
            self.recalled[clause, values] = {one: known.get(one) or self.decode([one])[0] for one in stored}
            return list(self.recalled[clause, values].values())

        def read(clause: str, values: Sequence[Any]) -> dict[object, Record]:
            found = query(f'SELECT {version}, {self.columns} FROM "{self.name}" WHERE {clause}', values)
            return dict(zip((one[0] for one in found), self.decode([one[1:] for one in found]), strict=True))

        asked = f'SELECT {version}, {self.key} FROM "{self.name}"'
        now = dict(query(f"{asked} WHERE {clause}", values)) if known else {}
        changed = [now[new] for new in now.keys() - known.keys()]
        if 0 < len(changed) <= MOST_CHANGED:
            known = known | read(f"{self.key} IN ({', '.join('?' * len(changed))})", changed)
        # If one has changed again meanwhile, all are read afresh, so that they are as of one moment.
        whole = now and now.keys() <= known.keys()
        known = self.recalled[clause, values] = {one: known[one] for one in now} if whole else read(clause, values)
        return list(known.values())

    def first(self, clause: str, *values: Any) -> Record | None:
        return next(iter(self.where(f"{clause} LIMIT 1", *values)), None)

    def get(self, key: str | int | None) -> Record | None:
        if isinstance(key, int) and key.bit_length() > 63:
            return None
        return self.first(f"{self.key} = ?", key)

    def newest_id(self) -> int:
        return int(self.database.query(f'SELECT max(id) FROM "{self.name}"')[0][0] or 0)

    def add(self, record: Record) -> Record:
        """An id of 0 is replaced by the next one."""
        values = dict(zip(self.record._fields, self.encode(self.record._fields, record), strict=True))
        if values.get("id") == 0:
            del values["id"]
        names = ", ".join(f'"{name}"' for name in values)
        sql = f'INSERT INTO "{self.name}" ({names}) VALUES ({", ".join("?" * len(values))}) RETURNING {self.columns}'
        with self.database.transaction():
            self.touch(record)
            return self.decode(self.database.query(sql, list(values.values())))[0]

    def add_all(self, records: Sequence[Record]) -> None:
        """As they are, ids and all."""
        names = self.record._fields
        values = [value for record in records for value in self.encode(names, record)]
        marks = ", ".join([f"({', '.join('?' * len(names))})"] * len(records))
        self.database.query(f'INSERT INTO "{self.name}" ({self.columns}) VALUES {marks}', values)

    def touch(self, *records: Record) -> None:
        """So that only the hosts that it concerns are woken."""
        if self.database.shared:
            seats = (getattr(record, field) for record in records for field in self.concerns)
            self.database.touched.update(filter(None, seats))

    def count_all(self) -> int:
        return int(self.database.query(f'SELECT count(*) FROM "{self.name}"')[0][0])

    def update(self, record: Record, **changes: Any) -> Record:
        """Writes only the named columns, and returns the record as it now stands."""
        if not changes:
            return record
        settings = ", ".join(f'"{name}" = ?' for name in changes)
        sql = f'UPDATE "{self.name}" SET {settings} WHERE {self.key} = ? RETURNING {self.columns}'
        with self.database.transaction():
            found = self.database.query(sql, [*self.encode(changes, changes.values()), getattr(record, self.key)])
            now = self.decode(found)[0] if found else record
            self.touch(record, now)
        return now

    def delete(self, record: Record) -> None:
        with self.database.transaction():
            self.database.query(f'DELETE FROM "{self.name}" WHERE {self.key} = ?', [getattr(record, self.key)])


def matching(**columns: Any) -> tuple[str, list[Any]]:
    """A clause for the filters that were given."""
    given = {name: value for name, value in columns.items() if value is not None}
    return " AND ".join(f'"{name}" = ?' for name in given) or "TRUE", list(given.values())


class Paged(Table[Record]):
    def after(self, cursor: int, limit: int, states: Sequence[str] = (), **columns: Any) -> list[Record]:
        """The next ones by id, in any of these states."""
        clause, values = matching(**columns)
        among = f"state IN ({', '.join('?' * len(states))})" if states else "TRUE"
        return self.where(f"id > ? AND {clause} AND {among} ORDER BY id LIMIT ?", cursor, *values, *states, limit)
