"""The issues of a Beads export."""

from typing import Any

from supervisor.imports.item import Item
from supervisor.imports.json_objects import typed, typed_field
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Priority, RowState

STATES = {"closed": RowState.DONE, "tombstone": RowState.CANCELLED}
OPEN = ("open", "in_progress", "blocked")
LONGEST_TITLE = 250
PARTS = {"design": "Design", "acceptance_criteria": "Success", "notes": "Notes", "close_reason": "Closed because"}


def item_of(line: int, entry: dict[str, Any]) -> Item:
    status = typed_field(entry, "status", str, "open").strip().lower().replace(" ", "_").replace("-", "_")
    title = typed(entry["title"], "title", str, "")
    body = _body(entry, title)
    fields: RowFields = {"summary": title[:LONGEST_TITLE], "body": body, "priority": _priority(entry)}
    item = Item(line, str(entry["id"]), f"beads:{entry['id']}", fields, tuple(_linked(entry, ("blocks", "blocked-by"))))
    if status in STATES:
        return item._replace(state=STATES[status])
    if status not in OPEN:
        return item._replace(state=RowState.BLOCKED, reason=f"it is {status[:40]} in Beads")
    drafted = "contract:draft" in typed_field(entry, "labels", list, [])
    return item._replace(state=RowState.DRAFT, reason="it is marked as a draft") if drafted else item


def _priority(entry: dict[str, Any]) -> str:
    written = str(typed_field(entry, "priority", int | float | str, 2))
    rank = written.strip().upper().removeprefix("P").removesuffix(".0")
    if rank not in ("0", "1", "2", "3", "4"):
        raise ValueError(f"its priority is {rank[:40]!r}, not 0 to 4")
    return {"0": Priority.CRITICAL, "1": Priority.URGENT}.get(rank, Priority.ROUTINE).value


def _body(entry: dict[str, Any], title: str) -> str:
    parts = [title] if len(title) > LONGEST_TITLE else []  # The summary cannot hold all of it.
    parts.append(typed_field(entry, "description", str, ""))
    for key, heading in PARTS.items():
        text = typed_field(entry, key, str, "")
        if text:
            parts.append(f"## {heading}\n{text}")
    for comment in typed_field(entry, "comments", list, []):
        if isinstance(comment, dict):
            parts.append(f"## Comment by {comment.get('author', 'someone')}\n{comment.get('text', '')}")
    return "\n\n".join(filter(None, parts))


def _linked(entry: dict[str, Any], kinds: tuple[str, ...]) -> list[str]:
    """Return the ids of a Beads issue's dependencies of these kinds."""
    links = [typed(link, "a dependency", dict, {}) for link in typed_field(entry, "dependencies", list, [])]
    return [str(link["depends_on_id"]) for link in links if str(link.get("type")).lower() in kinds]


def parent_of(entry: dict[str, Any]) -> str | None:
    return next(iter(_linked(entry, ("parent-child", "parent"))), None)


def with_epics(items: list[Item], parents: dict[str, str | None], epics: set[str]) -> list[Item]:
    """Make each epic a mission of its children, and have it wait for them."""
    titles = {item.name: item.fields["summary"] for item in items}
    grouped = []
    for item in items:
        parent = parents[item.name]
        if parent and parent in epics:
            item = item._replace(fields={**item.fields, "mission": titles[parent][:50].strip()})
        if item.name in epics:
            item = item._replace(children=tuple(child for child, epic in parents.items() if epic == item.name))
        grouped.append(item)
    return grouped
