"""Parents and their subtasks, as trackers and task tools have them."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from supervisor.imports import wording
from supervisor.imports.item import FINISHED, Item
from supervisor.model.rows import RowState

MOST_FROM_PARENT = 20_000  # Characters in each child.
MAX_DEPTH = 20


def nested(items: Sequence[Item], parent_of: Mapping[str, str], *, containers: Collection[str]) -> list[Item]:
    """Give each child its parents' text and dependencies, and make each parent wait for its children.

    A parent in `containers` is never work of its own. Any other is, once it has no child that is still open.
    """
    by_name = {item.name: item for item in items}
    parent_of = {child: parent for child, parent in parent_of.items() if parent in by_name}
    parent_of = {child: parent for child, parent in parent_of.items() if not _is_in_circle(child, parent_of)}
    children_of: dict[str, list[Item]] = {}
    for item in items:
        if item.name in parent_of:
            children_of.setdefault(parent_of[item.name], []).append(item)
    result = []
    for item in items:
        parents = [by_name[name] for name in _ancestors(item.name, parent_of)]
        if parents and item.state not in FINISHED:
            item = _as_child(item, parents, parent_of)
        children = children_of.get(item.name, [])
        if children and (item.name in containers or any(child.state not in FINISHED for child in children)):
            names = tuple(child.name for child in children)
            item = item._replace(children=names, after=tuple(other for other in item.after if other not in names))
        result.append(item)
    return result


def _ancestors(name: str, parent_of: Mapping[str, str]) -> Iterator[str]:
    for _ in range(MAX_DEPTH):
        if name not in parent_of:
            return
        name = parent_of[name]
        yield name


def _is_in_circle(name: str, parent_of: Mapping[str, str]) -> bool:
    return name in _ancestors(name, parent_of)


def _as_child(item: Item, parents: Sequence[Item], parent_of: Mapping[str, str]) -> Item:
    # A child that waited for its own parent would wait for ever.
    family = {item.name, *(parent.name for parent in parents)}
    after = [other for other in item.after if other not in family]
    for parent in parents:
        after += [
            other for other in parent.after if other not in family and parent.name not in _ancestors(other, parent_of)
        ]
    context = []
    for parent in parents:
        text = f"Part of: {parent.fields['summary']}\n{parent.fields['body']}".strip()
        context.append(
            text if len(text) <= MOST_FROM_PARENT else f"{text[:MOST_FROM_PARENT]}\n(It goes on in its row.)"
        )
    about = wording.from_the_plan(wording.paragraphs(*context))
    fields = item.fields.copy()
    fields["body"] = wording.paragraphs(fields["body"], about)
    item = item._replace(fields=fields, after=tuple(dict.fromkeys(after)))
    held = next((parent for parent in parents if parent.state == RowState.BLOCKED), None)
    if held and item.state == RowState.QUEUED:
        return item._replace(state=RowState.BLOCKED, reason=f"its parent is on hold: {held.reason}")
    return item
