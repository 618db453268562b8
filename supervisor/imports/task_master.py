"""Task Master's `tasks.json`: lists of tasks under tags, each task with one level of subtasks."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from supervisor.imports import hierarchy, json_places, matching, wording
from supervisor.imports.item import FINISHED, Item, Reading, key_of, require_few_enough
from supervisor.imports.json_places import Place
from supervisor.imports.upload import Upload
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat, TaskMark
from supervisor.model.rows import RowState
from supervisor.model.text import listed

DEFAULT_TAG = "master"
DONE = ("done", "completed")
OPEN = ("pending", "in-progress", "review", "todo")
TAKEN = ("id", "title", "description", "details", "testStrategy", "acceptanceCriteria", "status", "priority")
# These change when the tool so much as reads the file, or repeat what the nesting says.
BOOKKEEPING = ("dependencies", "subtasks", "updatedAt", "parentId", "parentTaskId")


class _Task(NamedTuple):
    id: str  # Such as `12`, or `12.3` for a subtask.
    place: Place
    parent: "_Task | None"

    @property
    def status(self) -> str:
        return str(self.place.value.get("status") or "pending").strip().lower().replace("_", "-").replace(" ", "-")


def is_its(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    return any(isinstance(tag, dict) and isinstance(tag.get("tasks"), list) for tag in (value, *value.values()))


def _lists(text: str, top: Place) -> dict[str, Place]:
    """Return each tag's list of tasks. An older file has one list, and no tags."""
    parts = json_places.members(text, top)
    if isinstance(top.value.get("tasks"), list):
        return {DEFAULT_TAG: parts["tasks"]}
    tags = {tag: place for tag, place in parts.items() if isinstance(place.value, dict)}
    return {
        tag: json_places.members(text, place)["tasks"]
        for tag, place in tags.items()
        if isinstance(place.value.get("tasks"), list)
    }


def _tasks_in(text: str, tasks: Place, name: str, parent: _Task | None = None) -> Iterator[_Task]:
    for number, place in enumerate(json_places.elements(text, tasks), 1):
        if not isinstance(place.value, dict) or not str(place.value.get("title") or "").strip():
            raise BadInput(f"{name}:{json_places.Lines(text).of(place)}: this task has no title. Give it one.")
        own_id = str(place.value.get("id", number)).strip()
        task = _Task(f"{parent.id}.{own_id}" if parent and "." not in own_id else own_id, place, parent)
        yield task
        if isinstance(place.value.get("subtasks"), list):
            yield from _tasks_in(text, json_places.members(text, place)["subtasks"], name, task)


def _marks_of(tasks: Sequence[_Task]) -> list[TaskMark]:
    return matching.marks_of((task.id, str(task.place.value["title"])) for task in tasks)


def read(upload: Upload, top: Place, mission: str | None) -> Reading:
    """Read the tag that is in use, or the one that `mission` names."""
    text = upload["files"][0]["text"]
    lists = _lists(text, top)
    tag = _tag_in_use(lists, upload["settings"], mission)
    require_few_enough(len(lists[tag].value), upload["name"])
    tasks = list(_tasks_in(text, lists[tag], upload["name"]))
    others = [other for other, place in lists.items() if other != tag and place.value]
    if not tasks:
        advice = f" Name another with --mission: {listed(others)}." if others else ""
        raise BadInput(f"{upload['name']} has no tasks under the tag {tag}.{advice}")
    notes = (
        [f"Only the tag {tag} was read. To read another, name it with --mission: {listed(others)}."] if others else []
    )
    mission = mission or wording.label("Task Master" if tag == DEFAULT_TAG else tag)
    lines = json_places.Lines(text)
    names = _names_of(tasks)
    items = []
    for task, mark in zip(tasks, _marks_of(tasks), strict=True):
        item = _item(task, lines.of(task.place), names[task.place.start], key_of("taskmaster", tag, *mark))
        item.fields["mission"] = mission
        items.append(item._replace(tasks=(mark,)))
    closed = [task.id for task in tasks if _is_closed_with_parent(task)]
    if closed:
        notes.append(f"These subtasks are closed because their parent is: {listed(closed, 5)}.")
    parent_of = {names[task.place.start]: names[task.parent.place.start] for task in tasks if task.parent}
    items = hierarchy.nested(items, parent_of, containers=set(parent_of.values()))
    return Reading(PlanFormat.TASK_MASTER, items, notes, mission=mission, section=tag)


def _tag_in_use(lists: dict[str, Place], state: str, mission: str | None) -> str:
    current = None
    with suppress(ValueError, KeyError, TypeError, RecursionError):  # Then the notes say which tag was read.
        current = str(json.loads(state)["currentTag"])
    return next((tag for tag in (mission, current, DEFAULT_TAG) if tag and tag in lists), next(iter(lists)))


def _names_of(tasks: Sequence[_Task]) -> dict[int, str]:
    """Name each task, by where it starts. An id may be used twice, and then both tasks are kept."""
    names: dict[int, str] = {}
    used = set()
    for number, task in enumerate(tasks, 1):
        names[task.place.start] = f"{task.id} (task {number})" if task.id in used else task.id
        used.add(task.id)
    return names


def _item(task: _Task, line: int, name: str, key: str) -> Item:
    entry: dict[str, Any] = task.place.value
    rest = {field: value for field, value in entry.items() if field not in (*TAKEN, *BOOKKEEPING)}
    parts = [
        wording.without_limits(wording.as_text(entry.get("description"))),
        wording.without_limits(wording.as_text(entry.get("details"))),
        wording.section("Success", wording.without_limits(wording.as_text(entry.get("acceptanceCriteria")))),
        wording.section("Validation", wording.without_limits(wording.as_text(entry.get("testStrategy")))),
        wording.other_fields(rest, "Task Master"),
    ]
    fields = wording.fields_of(f"{task.id} {entry['title']}", parts)
    fields["priority"] = wording.priority(
        entry.get("priority") or (task.parent and task.parent.place.value.get("priority"))
    )
    state = _state_of(task.parent if task.parent and _is_closed_with_parent(task) else task)
    reason = f"it is {task.status[:40]} in Task Master" if state == RowState.BLOCKED else ""
    return Item(line, name, key, fields, _dependencies(task), state, reason)


def _state_of(task: _Task) -> RowState:
    if task.status in DONE:
        return RowState.DONE
    if task.status in ("cancelled", "canceled"):
        return RowState.CANCELLED
    return RowState.QUEUED if task.status in OPEN else RowState.BLOCKED


def _is_closed_with_parent(task: _Task) -> bool:
    return task.parent is not None and _state_of(task.parent) in FINISHED and _state_of(task) not in FINISHED


def _dependencies(task: _Task) -> tuple[str, ...]:
    """List what a task waits for. On a subtask, a bare number is a sibling."""
    given = task.place.value.get("dependencies") or []
    ids = [str(other).strip() for other in (given if isinstance(given, list) else [given])]
    if task.parent:
        ids = [other if "." in other else f"{task.parent.id}.{other}" for other in ids]
    return tuple(other for other in dict.fromkeys(ids) if other != task.id)


def ticked(text: str, tag: str, choose: Callable[[Sequence[TaskMark]], set[TaskMark]], *, done: bool) -> str:
    """Set the status of the chosen tasks, and of each parent whose last subtask that closes."""
    top = json_places.whole(text, "the plan")
    lists = _lists(text, top) if is_its(top.value) else {}
    tasks = list(_tasks_in(text, lists[tag], "the plan")) if tag in lists else []
    marks = _marks_of(tasks)
    chosen = choose(marks)
    changing = {
        task.place.start: task
        for task, mark in zip(tasks, marks, strict=True)
        if mark in chosen and (task.status in DONE) != done
    }
    still_open = {
        task.parent.place.start
        for task in tasks
        if task.parent and task.place.start not in changing and _state_of(task) not in FINISHED
    }
    for task in list(changing.values()):
        parent = task.parent
        if parent and (parent.status in DONE) != done and not (done and parent.place.start in still_open):
            changing[parent.place.start] = parent
    places = [task.place for task in changing.values()]
    return json_places.with_member(text, places, "status", "done" if done else "pending")
