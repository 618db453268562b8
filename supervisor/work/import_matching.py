"""Telling which row each item of an imported file already has."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.imports import matching, wording
from supervisor.imports.item import FINISHED, Item, Reading
from supervisor.model.plan_entries import PlanEntry, TaskMark
from supervisor.model.rows import Row, RowState
from supervisor.model.text import excerpt
from supervisor.store.store import Store
from supervisor.work import import_order


class Match(NamedTuple):
    item: Item
    row: Row | None = None
    follows: tuple[int, ...] = ()  # Rows that have begun on its other tasks.


class Matches(NamedTuple):
    by_name: dict[str, Match]
    owners: dict[TaskMark, Row]  # The row of each of the file's tasks that has one.
    renamed: dict[TaskMark, TaskMark]  # What each task that was imported before now is.
    removed: list[Row]  # Open rows none of whose tasks is still in the file.


def has_begun(row: Row) -> bool:
    return bool(row.branch or row.owner or row.finished)


def export_key(row: Row) -> str:
    """Return the key by which a row is recognised when its export is imported again."""
    return row.key or f"row:{row.id}:{row.created_at:.6f}"


def keyed(store: Store, rig: str, key: str) -> Row | None:
    """Find the row that an item's key names, whether the key was given or made by an export."""
    number = key.split(":")[1] if key.startswith("row:") else ""
    if number.isdecimal() and len(number) < 19:
        exported = store.rows.get(int(number))
        if exported and exported.rig == rig and export_key(exported) == key:
            return exported
    return store.rows.keyed(rig, key)


def by_key(store: Store, rig: str, items: Sequence[Item], file_name: str) -> Matches:
    """Match items that have lasting ids of their own, as a tracker's do."""
    import_order.require_distinct(items, file_name)
    return Matches({item.name: Match(item, keyed(store, rig, item.key)) for item in items}, {}, {}, [])


def earlier_rows(store: Store, rig: str, entry: PlanEntry, reading: Reading) -> list[Row]:
    """List the rows that earlier imports of this plan have made."""
    own = store.rows.of_plan(rig, entry.plan)
    known = {task for row in own for task in row.plan_entry.tasks}
    elsewhere = Counter[str]()
    for item in reading.items:
        row = None if item.tasks[0] in known else store.rows.keyed(rig, item.key)
        if row and row.plan_entry.plan:
            elsewhere[row.plan_entry.plan] += 1
        elif row:  # It has only its key to go by, having come from an export or from the first release.
            own.append(row._replace(plan_entry=PlanEntry(tasks=item.tasks[:1])))
    if own or not elsewhere:
        return own
    plan, shared = elsewhere.most_common(1)[0]
    rows = store.rows.of_plan(rig, plan)
    is_copy = reading.is_thread or not entry.file or _has_no_file(rows[0].plan_entry)
    return rows if is_copy and 2 * shared > len(rows) else []


def _has_no_file(entry: PlanEntry) -> bool:
    """Say whether a plan came from standard input, or has since been moved."""
    return not entry.file or (bool(entry.checkout) and not Path(entry.checkout, entry.file).exists())


def by_task(items: Sequence[Item], rows: Sequence[Row], *, is_same_plan: bool) -> Matches:
    """Match the items of a plan, whose tasks may have been reworded, renumbered and grouped anew.

    Without `is_same_plan`, it may be another plan with the same title, so a reworded task must show who it is.
    """
    row_of = {task: row for row in rows for task in row.plan_entry.tasks}
    done = {task for item in items for task in (item.tasks if item.state in FINISHED else item.ticked)}

    def may_be_reworded(was: TaskMark, now: TaskMark, is_alike: bool) -> bool:
        """A task is never taken for one that has begun unless that is certain, as it would not be built."""
        row = row_of[was]
        if is_same_plan and not has_begun(row):
            return True
        is_reopened = row.state == RowState.DONE and not row.unticked and now not in done
        return is_alike and matching.is_surely_the_same(was, now) and not is_reopened

    pairs = matching.match(_still_wanted(row_of), [task for item in items for task in item.tasks], may_be_reworded)
    if is_same_plan:
        pairs = {now: was for now, was in pairs.items() if now in done or not _needs_new_row(was, now, row_of[was])}
    owners = {now: row_of[was] for now, was in pairs.items()}
    taken: set[int] = set()
    by_name = {item.name: _match(item, owners, taken) for item in items}
    kept = taken | {row.id for row in owners.values() if has_begun(row)}
    removed = [row for row in rows if not row.finished and row.id not in kept and row.plan_entry.tasks]
    return Matches(by_name, owners, {was: now for now, was in pairs.items()}, removed)


def _still_wanted(row_of: dict[TaskMark, Row]) -> list[TaskMark]:
    """List the tasks that have rows, apart from finished ones that a later row has taken up again."""
    latest = {(task.id, task.digest, task.repeat): task for task in sorted(row_of, key=lambda task: row_of[task].id)}
    tasks = [
        task for task, row in row_of.items() if not row.finished or latest[task.id, task.digest, task.repeat] == task
    ]
    return sorted(tasks, key=lambda task: row_of[task].imported_finished)  # One that was reopened comes first.


def _needs_new_row(was: TaskMark, now: TaskMark, row: Row) -> bool:
    """Say whether an open task is more work than the finished row that has its words.

    If rig built it and it is still under the same heading, this copy of the plan may only be behind.
    """
    if row.imported_finished:
        return bool(row.plan_entry.file)
    return is_ticked_on_trunk(row) and was.under != now.under


def is_ticked_on_trunk(row: Row) -> bool:
    return row.state == RowState.DONE and bool(row.plan_entry.file) and not (row.unticked or row.on_mission_branch)


def _match(item: Item, owners: dict[TaskMark, Row], taken: set[int]) -> Match:
    rows = {owners[task].id: owners[task] for task in item.tasks if task in owners}
    begun = [row for row in rows.values() if has_begun(row)]
    free = next((row for row in rows.values() if not has_begun(row) and row.id not in taken), None)
    others = [task for task in item.tasks if task not in owners or not has_begun(owners[task])]
    left = [task for task in others if task not in item.ticked]
    if begun and not free and (not left or item.state in FINISHED):
        return Match(item, begun[-1], tuple(row.id for row in begun[:-1]))
    if free:
        taken.add(free.id)
    if not begun:
        return Match(item, free)
    return Match(_only(item, others, left), free, tuple(row.id for row in begun))


def _only(item: Item, tasks: Sequence[TaskMark], left: Sequence[TaskMark]) -> Item:
    """Narrow an item to the tasks that were added to it after its row had begun."""
    if not left:
        return item._replace(tasks=tuple(tasks), state=RowState.DONE)
    named = "; ".join(f"{task.id} {excerpt(task.words, 80)}".strip() for task in left)
    fields = item.fields.copy()
    fields["body"] = wording.paragraphs(f"Another row has most of these tasks. Yours are only: {named}", fields["body"])
    return item._replace(fields=fields, tasks=tuple(tasks))
