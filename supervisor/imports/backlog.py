"""Backlog.md: a folder with one Markdown file for each task, whose front matter says how it stands."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import yaml

from supervisor.imports import hierarchy, matching, wording
from supervisor.imports.item import Item, Reading, key_of, require_few_enough
from supervisor.imports.upload import PlanFile, Upload
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat
from supervisor.model.rows import RowState
from supervisor.model.text import listed

FRONT_MATTER = re.compile(r"(?s)\ufeff?\s*---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(?:\r?\n|\Z)")
LONGEST_FRONT_MATTER = 100_000
DEFAULT_STATUSES = ["To Do", "In Progress", "Done"]
DROPPED = r"(?i)won'?t (?:do|fix)|cancell?ed|rejected|duplicate|abandoned"
HELD = r"(?i)draft|blocked|on hold|deferred|icebox|someday"
TAKEN = ("id", "title", "status", "priority", "dependencies", "parent_task_id", "milestone")
BOOKKEEPING = ("created_date", "updated_date", "ordinal")
CRITERIA = r"(?im)^#{1,3}[ \t]*acceptance criteria\b.*$"


class _Task(NamedTuple):
    file: PlanFile
    facts: dict[str, Any]  # Its front matter.
    text: str

    @property
    def id(self) -> str:
        return str(self.facts.get("id") or "").strip()

    @property
    def status(self) -> str:
        return str(self.facts.get("status") or "").strip()


def is_its(text: str) -> bool:
    front = FRONT_MATTER.match(text)
    return bool(front and all(re.search(rf"(?m)^{key}:", front[1]) for key in ("id", "title", "status")))


def _mapping(text: str) -> dict[str, Any]:
    """Read front matter or settings, with every value as text. So `18.10` is no decimal, and `1:30` no number."""
    # The tool writes `@name` bare, which YAML forbids.
    text = re.sub(r"(?m)((?:^\s*-|^\w+:|[\[,])\s*)(@[\w.-]+)(?=\s*(?:$|[,\]]))", r'\1"\2"', text)
    if len(text) <= LONGEST_FRONT_MATTER and not re.search(r"(?m)(?:^\s*-|:|[\[,])\s*[*&]\w", text):
        try:
            value = yaml.load(text, yaml.BaseLoader)
            return value if isinstance(value, dict) else {}
        except (yaml.YAMLError, RecursionError):
            pass
    return _line_by_line(text)


def _line_by_line(text: str) -> dict[str, Any]:
    """Read what is nearly YAML, such as a title with a colon in it."""
    facts: dict[str, Any] = {}
    for key, value, indented in re.findall(r"(?m)^(\w+):[ \t]*(.*)((?:\n[ \t-].*)*)", text):
        entries = re.findall(r"(?m)^\s*-\s+(.*)", indented)
        if value.startswith("[") and value.rstrip().endswith("]"):
            entries = value.strip()[1:-1].split(",")
        elif not entries:
            facts[key] = " ".join(f"{value.lstrip('>|-')} {indented}".split()).strip("'\"")
            continue
        facts[key] = [entry.strip(" '\"") for entry in entries if entry.strip()]
    return facts


def _number(task_id: object) -> str:
    """Return the numbers of an id. Its prefix may have changed since it was written, and so may its zeros."""
    numbers = re.search(r"\d+(?:\.\d+)*$", str(task_id).strip())
    return re.sub(r"(?<!\d)0+(?=\d)", "", numbers[0]) if numbers else str(task_id).strip().lower()


def read(upload: Upload, mission: str | None) -> Reading:
    require_few_enough(len(upload["files"]), upload["name"])
    tasks = []
    strays = []
    for file in upload["files"]:
        front = FRONT_MATTER.match(file["text"])
        task = _Task(file, _mapping(front[1]), file["text"][front.end() :]) if front else None
        if task and task.id and task.facts.get("title"):
            tasks.append(task)
        elif PurePosixPath(file["name"]).name.lower() != "readme.md":
            strays.append(file["name"])
    if not tasks:
        raise BadInput(f"{upload['name']} has no task. A task's file begins with its id, title and status.")
    tasks.sort(key=lambda task: [part.zfill(12) for part in _number(task.id).split(".")])
    statuses = _mapping(upload["settings"]).get("statuses")
    done_status = str(statuses[-1] if isinstance(statuses, list) and statuses else DEFAULT_STATUSES[-1])
    items = _items(tasks, done_status, mission)
    parent_of = {
        item.name: _number(task.facts["parent_task_id"])
        for item, task in zip(items, tasks, strict=True)
        if task.facts.get("parent_task_id")
    }
    items = hierarchy.nested(items, parent_of, containers=())
    return Reading(PlanFormat.BACKLOG, items, _notes(tasks, strays), done_status=done_status)


def _notes(tasks: Sequence[_Task], strays: Sequence[str]) -> list[str]:
    notes = []
    if strays:
        notes.append(f"These files have no id and title, so they are no tasks: {listed(strays, 5)}.")
    repeated = [number for number, count in Counter(_number(task.id) for task in tasks).items() if count > 1]
    if repeated:
        notes.append(f"These ids are used more than once, and each use is a task: {listed(repeated, 5)}.")
    return notes


def _items(tasks: Sequence[_Task], done_status: str, mission: str | None) -> list[Item]:
    marks = matching.marks_of((task.id, str(task.facts["title"])) for task in tasks)
    names_of: dict[str, list[str]] = {}
    names = []
    for task in tasks:
        same = names_of.setdefault(_number(task.id), [])
        same.append(task.file["name"] if same else _number(task.id))
        names.append(same[-1])
    items = []
    for task, mark, name in zip(tasks, marks, names, strict=True):
        fields = wording.fields_of(f"{task.id} {task.facts['title']}", _body(task))
        fields["priority"] = wording.priority(task.facts.get("priority"))
        fields["mission"] = mission or wording.label(str(task.facts.get("milestone") or ""))
        given = task.facts.get("dependencies") or []
        numbers = [_number(other) for other in (given if isinstance(given, list) else str(given).split(","))]
        after = [other for number in numbers for other in names_of.get(number, [number]) if other != name]
        state = _state_of(task, done_status)
        reason = f"it is {task.status[:40]} in Backlog.md" if state == RowState.BLOCKED else ""
        item = Item(1, name, key_of("backlog", *mark), fields, tuple(dict.fromkeys(after)), state, reason)
        items.append(item._replace(tasks=(mark,), file=task.file["path"]))
    return items


def _state_of(task: _Task, done_status: str) -> RowState:
    if re.fullmatch(DROPPED, task.status):
        return RowState.CANCELLED
    is_put_away = PurePosixPath(task.file["path"]).parent.name == "completed"
    if is_put_away or task.status.lower() in (done_status.lower(), "done"):
        return RowState.DONE
    return RowState.BLOCKED if re.fullmatch(HELD, task.status) else RowState.QUEUED


def _body(task: _Task) -> list[str]:
    text = re.sub(r"(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?", "", task.text)
    text = re.sub(CRITERIA, "## Success", wording.without_limits(text))
    rest = {key: value for key, value in task.facts.items() if key not in (*TAKEN, *BOOKKEEPING)}
    return [text, wording.other_fields(rest, "Backlog.md")]


def ticked(text: str, done_status: str, *, done: bool) -> str:
    """Set a task's status and date, and tick its acceptance criteria."""
    front = FRONT_MATTER.match(text)
    if not front or (str(_mapping(front[1]).get("status", "")).lower() == done_status.lower()) == done:
        return text
    status = done_status if done else DEFAULT_STATUSES[0]
    if not re.fullmatch(r"\w[\w ]*", status):
        status = "'" + status.replace("'", "''") + "'"
    facts = re.sub(r"(?m)^status:[^\r\n]*", lambda _: f"status: {status}", front[1])
    today = time.strftime("%Y-%m-%d %H:%M", time.gmtime())
    facts = re.sub(r"(?m)^updated_date:[^\r\n]*", f"updated_date: '{today}'", facts)
    return text[: front.start(1)] + facts + _with_criteria(text[front.end(1) :], "x" if done else " ")


def _with_criteria(text: str, sign: str) -> str:
    heading = re.search(CRITERIA, text)
    if not heading:
        return text
    following = re.compile(r"(?m)^#{1,2} ").search(text, heading.end())
    end = following.start() if following else len(text)
    criteria = re.sub(r"(?m)^(\s*[-*] )\[[ xX]\]", rf"\1[{sign}]", text[heading.end() : end])
    return text[: heading.end()] + criteria + text[end:]
