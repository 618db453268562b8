"""Lists with one JSON object for each item: a Beads export, and rig's own."""

from typing import Any

from supervisor.imports import beads, exported_rows, json_objects
from supervisor.imports.item import Item, Reading, require_few_enough
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat


def read(text: str, name: str) -> Reading:
    entries = []
    for entry in json_objects.objects(text, name):
        entries.append(entry)
        require_few_enough(len(entries), name)
    items, notes = _from_json(entries, name)
    is_export = any(exported_rows.recognises(entry) for _, entry in entries)
    return Reading(PlanFormat.EXPORT if is_export else PlanFormat.BEADS, items, notes)


def _from_json(entries: list[tuple[int, dict[str, Any]]], name: str) -> tuple[list[Item], list[str]]:
    work = [
        (number, entry)
        for number, entry in entries
        if "title" in entry or str(entry.get("_type", "issue")).lower() == "issue"
    ]
    items = []
    parents = {}
    for number, entry in work:
        try:
            read_item = exported_rows.item_of if exported_rows.recognises(entry) else beads.item_of
            item = read_item(number, entry)
            items.append(item)
            parents[item.name] = beads.parent_of(entry)
        except (KeyError, TypeError, ValueError) as error:
            problem = f"it has no {error.args[0]}" if isinstance(error, KeyError) else str(error)
            raise BadInput(f"{name}:{number}: {problem}. Correct that line.") from None
    epics = {str(entry["id"]) for _, entry in work if "title" in entry and entry.get("issue_type") == "epic"}
    left_out = len(entries) - len(work)
    notes = [f"Lines that are not work were left out: {left_out}."] if left_out else []
    return beads.with_epics(items, parents, epics & set(parents.values())), notes
