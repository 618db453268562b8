"""Which columns keep a record, and how each is turned back into its field. The record's annotations decide both."""

import json
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache, cached_property, lru_cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from supervisor.store.hiding import NAMES, SETTINGS

Decoder = Callable[[Any], Any]
LONGEST_CACHED = 1 << 14


class Column(NamedTuple):
    name: str
    field: str
    part: str | None  # The field of the record that holds the nested record that has `field`.
    is_json: bool
    may_be_sealed: bool
    decode: Decoder | None


class Layout:
    """The columns of one table.

    Each field is a column of the same name, unless it is `renamed`. Lists, dicts and nested records are kept as JSON.
    But a nested record that is one of the `parts` has a column for each of its own fields, so that SQL can select by
    them, and so that two writers of different fields do not undo each other.
    """

    def __init__(self, record: Any, parts: Sequence[str] = (), renamed: Mapping[str, str] | None = None) -> None:
        self._record = record
        self._parts = {part: record.__annotations__[part] for part in parts}
        self._renamed = renamed or {}
        self.has_numbered_records = record.__annotations__.get("id") is int

    @cached_property
    def columns(self) -> list[Column]:
        """Work out the columns when the table is first used. Most commands use only a few tables."""
        columns = []
        for field, kind in self._record.__annotations__.items():
            if field in self._parts:
                for inner_field, inner_kind in kind.__annotations__.items():
                    columns.append(self._column(inner_field, inner_kind, field))
            else:
                columns.append(self._column(field, kind, None))
        return columns

    def _column(self, field: str, kind: Any, part: str | None) -> Column:
        name = self._renamed.get(field, field)
        is_json = get_origin(kind) in (tuple, dict) or _is_record(kind)
        is_text = is_json or kind in (str, str | None)
        may_be_sealed = is_text and (name in SETTINGS or name not in NAMES)
        decode = decoder_for(kind)
        if is_json:
            return Column(name, field, part, True, may_be_sealed, _json_decoder(decode))
        return Column(name, field, part, False, may_be_sealed, None if decode is _unchanged else decode)

    def position_of(self, field: str) -> int:
        return int(self._record._fields.index(field))

    def by_column(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Give each value the name of its column. A key is a field of the record, or a field of one of its parts."""
        values = {}
        for field, value in fields.items():
            if field in self._parts:
                values.update(self.by_column(value._asdict()))
            else:
                values[self._renamed.get(field, field)] = value
        return values

    def build(self, values: Sequence[Any]) -> Any:
        """Make a record from the decoded value of each column."""
        if not self._parts:
            return self._record(*values)
        fields = []
        position = 0
        for field in self._record._fields:
            part = self._parts.get(field)
            if part:
                end = position + len(part._fields)
                fields.append(part(*values[position:end]))
                position = end
            else:
                fields.append(values[position])
                position += 1
        return self._record(*fields)


def plain(value: Any) -> Any:
    """Turn a value into what JSON can hold.

    Nested records become objects, so that a field added later reads as its default.
    """
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value


@cache
def decoder_for(kind: Any) -> Decoder:
    """Return the inverse of `plain` for one annotation."""
    origin = get_origin(kind)
    if origin is UnionType:
        return _optional_decoder(decoder_for(get_args(kind)[0]))
    if origin is tuple:
        decode_item = decoder_for(get_args(kind)[0])
        return lambda items: tuple(map(decode_item, items))
    if origin is dict:
        decode_value = decoder_for(get_args(kind)[1])
        return lambda entries: {key: decode_value(value) for key, value in entries.items()}
    if _is_record(kind):
        return _record_decoder(kind)
    if kind is bool:
        return bool
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind
    return _unchanged


def _optional_decoder(decode: Decoder) -> Decoder:
    if decode is _unchanged:
        return _unchanged
    return lambda value: None if value is None else decode(value)


def _record_decoder(record: Any) -> Decoder:
    decoders = {name: decoder_for(kind) for name, kind in record.__annotations__.items()}

    def decode(stored: dict[str, Any]) -> Any:
        return record(**{name: decoders[name](value) for name, value in stored.items() if name in decoders})

    return decode


def _json_decoder(decode: Decoder) -> Decoder:
    def parse(text: str) -> Any:
        return decode(json.loads(text))

    # Every sweep reads the same few values again, and records are never changed in place.
    parse_once = lru_cache(maxsize=1024)(parse)
    return lambda text: parse_once(text) if len(text) < LONGEST_CACHED else parse(text)


def _is_record(kind: Any) -> bool:
    return hasattr(kind, "_fields")


def _unchanged(value: Any) -> Any:
    return value
