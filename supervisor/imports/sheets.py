"""A table of tasks with a `Title` column, such as people write for a tracker to import."""

from collections import Counter
from collections.abc import Sequence

from supervisor.imports import hierarchy, wording
from supervisor.imports.item import Item, key_of
from supervisor.imports.tables import Record
from supervisor.model.errors import BadInput

TAKEN = ("ID", "Identifier", "Title", "Description", "Status", "Priority", "Parent", "Parent issue", "Blocked by")
PRIORITIES = {"1": "urgent", "2": "high"}  # As Linear numbers them.


def items_of(records: Sequence[Record], name: str) -> list[Item]:
    """Make an item of each record. Its id may mean something else in the next table, so its key has its title too."""
    seen = Counter[str]()
    items = []
    for record in records:
        title = record.get("Title")
        if not title:
            raise BadInput(f"{name}:{record.line}: it has no Title. Correct that line.")
        own_id = record.get("ID") or record.get("Identifier")
        called = own_id or title
        seen[called] += 1
        rest = wording.other_fields(record.apart_from(TAKEN, "$^"), "the table")
        fields = wording.fields_of(f"{own_id} {title}", [wording.without_limits(record.get("Description")), rest])
        fields["priority"] = wording.priority(PRIORITIES.get(record.get("Priority"), record.get("Priority")))
        after = tuple(other.strip() for other in record.get("Blocked by").split(",") if other.strip())
        key = key_of("table", own_id, title, seen[called])
        unique = called if seen[called] == 1 else f"{called} (line {record.line})"
        items.append(Item(record.line, unique, key, fields, after))
    return items


def with_parents(items: Sequence[Item], records: Sequence[Record]) -> list[Item]:
    parents = [record.get("Parent") or record.get("Parent issue") for record in records]
    parent_of = {item.name: parent for item, parent in zip(items, parents, strict=True)}
    return hierarchy.nested(items, parent_of, containers=())
