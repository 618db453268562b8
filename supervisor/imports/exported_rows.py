"""The rows that `rig queue export` writes."""

from typing import Any, cast

from supervisor.imports.item import Item, key_of
from supervisor.imports.json_objects import typed_field
from supervisor.model.row_fields import ROW_FIELDS, RowFields
from supervisor.model.rows import Hold, RowState
from supervisor.rules import holds


def recognises(entry: dict[str, Any]) -> bool:
    return "summary" in entry and "title" not in entry


def _fields_in(entry: dict[str, Any]) -> RowFields:
    fields: dict[str, object] = {"summary": ""}
    for name, declared in ROW_FIELDS.items():
        if not declared.field.imported:
            continue
        if declared.type is bool:
            if isinstance(entry.get(name), bool):
                fields[name] = entry[name]
            continue
        value = typed_field(entry, name, list if declared.is_list else declared.type, None)
        if not value:
            continue
        if declared.is_list and not all(isinstance(item, declared.type) for item in value):
            raise TypeError(f"{name} is not a list of {declared.field.metavar.lower()}s")
        fields[name] = value
    contract = typed_field(entry, "contract", dict, {})
    if "verify" in contract:
        raise TypeError("verify is not a list of commands, beside the contract")
    for name in contract:
        if name != "scope":
            fields[name] = typed_field(contract, name, str, "")
    return cast(RowFields, fields)


def item_of(line: int, entry: dict[str, Any]) -> Item:
    fields = _fields_in(entry)
    key = typed_field(entry, "key", str, None) or key_of("row", entry["summary"], entry.get("body"), entry.get("id"))
    state = RowState(typed_field(entry, "state", str, "queued").lower())
    hold = typed_field(entry, "hold", str, "")
    held = _holds_in(entry)
    if state in (RowState.ACTIVE, RowState.BLOCKED, RowState.QUEUED):  # Its branch and its owner stay behind.
        state = RowState.BLOCKED if hold or held else RowState.QUEUED
    after = tuple(map(str, typed_field(entry, "after", list, [])))
    reason = "" if held else hold
    if state == RowState.DRAFT:
        reason = reason or "it is marked as a draft"
    name = str(entry.get("id", key))
    return Item(
        line,
        name,
        key,
        fields,
        after,
        state,
        reason,
        typed_field(entry, "pause", str, ""),
        children=tuple(map(str, typed_field(entry, "children", list, []))),
        holds=held,
        pause_is_step=typed_field(entry, "pause_is_step", bool, False),
    )


def _holds_in(entry: dict[str, Any]) -> tuple[Hold, ...]:
    entries = typed_field(entry, "holds", list, [])
    if len(entries) > holds.MAX_IMPORTED or not all(isinstance(hold, dict) for hold in entries):
        raise TypeError(f"holds is not a list of at most {holds.MAX_IMPORTED} objects")
    return tuple(Hold(*(typed_field(hold, name, str, "") for name in Hold._fields)) for hold in entries)
