"""Lists with one JSON object for each item: a Beads export, and rig's own."""

import json
import re
from collections.abc import Iterator
from typing import Any, cast

from supervisor.imports.item import Item, Reading, key_of, require_few_enough
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat
from supervisor.model.row_fields import ROW_FIELDS, RowFields
from supervisor.model.rows import Hold, RowState
from supervisor.rules import holds

BEADS_STATES = {"closed": RowState.DONE, "tombstone": RowState.CANCELLED}
BEADS_OPEN = ("open", "in_progress", "blocked")
BEADS_PARTS = {"design": "Design", "acceptance_criteria": "Success", "notes": "Notes", "close_reason": "Closed because"}


def read(text: str, name: str) -> Reading:
    entries = []
    for entry in objects(text, name):
        entries.append(entry)
        require_few_enough(len(entries), name)
    items, notes = _from_json(entries, name)
    is_export = any("summary" in entry and "title" not in entry for _, entry in entries)
    return Reading(PlanFormat.EXPORT if is_export else PlanFormat.BEADS, items, notes)


def objects(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with its line number. They may be one to a line, or in an array as `--json` prints them."""
    between = re.compile(r"[\s,\[\]]*")
    decoder = json.JSONDecoder()
    position = 0
    line = 1
    counted = 0
    while True:
        gap = between.match(text, position)
        assert gap  # The pattern also matches nothing.
        start = gap.end()
        if start == len(text):
            return
        line += text.count("\n", counted, start)
        counted = start
        try:
            entry, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "too deep"
            raise BadInput(f"{name}:{line}: not JSON ({cause}). Correct that line.") from None
        if not isinstance(entry, dict):
            raise BadInput(f"{name}:{line}: not a JSON object. Put one object on each line.")
        yield line, entry


def _from_json(entries: list[tuple[int, dict[str, Any]]], name: str) -> tuple[list[Item], list[str]]:
    work = [
        (number, entry)
        for number, entry in entries
        if "title" in entry or str(entry.get("_type", "issue")).lower() == "issue"
    ]
    items = []
    parent_of = {}
    for number, entry in work:
        try:
            item = (
                _from_export(number, entry)
                if "summary" in entry and "title" not in entry
                else _from_beads(number, entry)
            )
            items.append(item)
            parent_of[item.name] = next(iter(_linked(entry, ("parent-child", "parent"))), None)
        except (KeyError, TypeError, ValueError) as error:
            problem = f"it has no {error.args[0]}" if isinstance(error, KeyError) else str(error)
            raise BadInput(f"{name}:{number}: {problem}. Correct that line.") from None
    epics = {str(entry["id"]) for _, entry in work if "title" in entry and entry.get("issue_type") == "epic"}
    left_out = len(entries) - len(work)
    notes = [f"Lines that are not work were left out: {left_out}."] if left_out else []
    return _with_epics(items, parent_of, epics & set(parent_of.values())), notes


def _with_epics(items: list[Item], parent_of: dict[str, str | None], epics: set[str]) -> list[Item]:
    """Make each epic a mission of its children, and have it wait for them."""
    titles = {item.name: item.fields["summary"] for item in items}
    grouped = []
    for item in items:
        parent = parent_of[item.name]
        if parent and parent in epics:
            item = item._replace(fields={**item.fields, "mission": titles[parent][:50].strip()})
        if item.name in epics:
            item = item._replace(children=tuple(child for child, epic in parent_of.items() if epic == item.name))
        grouped.append(item)
    return grouped


def _field_of_type(entry: dict[str, Any], key: str, kind: Any, default: Any) -> Any:
    """Return a field, or the default if it is missing. Raise TypeError if it has another type."""
    value = entry.get(key)
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"{key} is {type(value).__name__} {str(value)[:40]!r}, which is not what is expected there")
    return default if value is None else value


def _linked(entry: dict[str, Any], kinds: tuple[str, ...]) -> list[str]:
    """Return the ids of a Beads issue's dependencies of these kinds."""
    links = [
        _field_of_type({"a dependency": link}, "a dependency", dict, {})
        for link in _field_of_type(entry, "dependencies", list, [])
    ]
    return [str(link["depends_on_id"]) for link in links if str(link.get("type")).lower() in kinds]


def _from_beads(line: int, entry: dict[str, Any]) -> Item:
    status = _field_of_type(entry, "status", str, "open").strip().lower().replace(" ", "_").replace("-", "_")
    title = _field_of_type({"title": entry["title"]}, "title", str, "")
    body = _beads_body(entry, title)
    rank = (
        str(_field_of_type(entry, "priority", int | float | str, 2))
        .strip()
        .upper()
        .removeprefix("P")
        .removesuffix(".0")
    )
    if rank not in ("0", "1", "2", "3", "4"):
        raise ValueError(f"its priority is {rank[:40]!r}, not 0 to 4")
    priority = {"0": "critical", "1": "urgent"}.get(rank, "routine")
    fields: RowFields = {"summary": title[:250], "body": body, "priority": priority}
    item = Item(line, str(entry["id"]), f"beads:{entry['id']}", fields, tuple(_linked(entry, ("blocks", "blocked-by"))))
    if status in BEADS_STATES:
        return item._replace(state=BEADS_STATES[status])
    if status not in BEADS_OPEN:
        return item._replace(state=RowState.BLOCKED, reason=f"it is {status[:40]} in Beads")
    drafted = "contract:draft" in _field_of_type(entry, "labels", list, [])
    return item._replace(state=RowState.DRAFT, reason="it is marked as a draft") if drafted else item


def _beads_body(entry: dict[str, Any], title: str) -> str:
    parts = [title] if len(title) > 250 else []  # The summary cannot hold all of it.
    parts.append(_field_of_type(entry, "description", str, ""))
    for key, heading in BEADS_PARTS.items():
        text = _field_of_type(entry, key, str, "")
        if text:
            parts.append(f"## {heading}\n{text}")
    for comment in _field_of_type(entry, "comments", list, []):
        if isinstance(comment, dict):
            parts.append(f"## Comment by {comment.get('author', 'someone')}\n{comment.get('text', '')}")
    return "\n\n".join(filter(None, parts))


def _fields_in(entry: dict[str, Any]) -> RowFields:
    """Read the fields of a row as `rig queue export` writes them."""
    fields: dict[str, object] = {"summary": ""}
    for name, declared in ROW_FIELDS.items():
        if not declared.field.imported:
            continue
        if declared.type is bool:
            if isinstance(entry.get(name), bool):
                fields[name] = entry[name]
            continue
        value = _field_of_type(entry, name, list if declared.is_list else declared.type, None)
        if not value:
            continue
        if declared.is_list and not all(isinstance(item, declared.type) for item in value):
            raise TypeError(f"{name} is not a list of {declared.field.metavar.lower()}s")
        fields[name] = value
    contract = _field_of_type(entry, "contract", dict, {})
    if "verify" in contract:
        raise TypeError("verify is not a list of commands, beside the contract")
    for name in contract:
        if name != "scope":
            fields[name] = _field_of_type(contract, name, str, "")
    return cast(RowFields, fields)


def _from_export(line: int, entry: dict[str, Any]) -> Item:
    """Read a row that `rig queue export` wrote."""
    fields = _fields_in(entry)
    key = _field_of_type(entry, "key", str, None) or key_of("row", entry["summary"], entry.get("body"), entry.get("id"))
    state = RowState(_field_of_type(entry, "state", str, "queued").lower())
    hold = _field_of_type(entry, "hold", str, "")
    held = _holds_in(entry)
    if state in (RowState.ACTIVE, RowState.BLOCKED, RowState.QUEUED):  # Its branch and its owner stay behind.
        state = RowState.BLOCKED if hold or held else RowState.QUEUED
    after = tuple(map(str, _field_of_type(entry, "after", list, [])))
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
        _field_of_type(entry, "pause", str, ""),
        children=tuple(map(str, _field_of_type(entry, "children", list, []))),
        holds=held,
        pause_is_step=_field_of_type(entry, "pause_is_step", bool, False),
    )


def _holds_in(entry: dict[str, Any]) -> tuple[Hold, ...]:
    entries = _field_of_type(entry, "holds", list, [])
    if len(entries) > holds.MAX_IMPORTED or not all(isinstance(hold, dict) for hold in entries):
        raise TypeError(f"holds is not a list of at most {holds.MAX_IMPORTED} objects")
    return tuple(Hold(*(_field_of_type(hold, name, str, "") for name in Hold._fields)) for hold in entries)
