"""Finding the tasks of a Markdown plan. Not every box is one, and some are headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from supervisor.imports.item import Skipped, require_few_enough
from supervisor.imports.markdown import labels, task_line
from supervisor.imports.markdown.blocks import DASH, Document, ListItem, Section
from supervisor.imports.markdown.task_line import Box, IdKind, TaskLine
from supervisor.model.text import excerpt

CRITERIA = r"success(?: criteria)?|acceptance(?: criteria| tests?)?|(?:exit|completion|done) criteria|done when"
QUESTIONS = r"open questions?"
# The boxes under such a heading or label are never tasks, unless they have ids.
NEVER_WORK = (
    rf"{CRITERIA}|{QUESTIONS}|definition of done|dod|legend|key|out of scope|non-?goals"
    r"|won.?t (?:do|fix)|not (?:doing|planned)|rejected(?: ideas)?|cancell?ed|abandoned|dropped"
)
# The tasks under these are put on hold.
NOT_YET = r"some ?day(?:\W+maybe)?|maybe(?:\W+later)?|icebox|on hold|deferred|postponed|parking lot|optional"
# The boxes under these are tasks only in a file that has no others.
SELDOM_WORK = (
    r"pre-?requisites?|before you (?:begin|start)|quality (?:gates?|checks?)|example|template"
    r"|(?:[\w-]+ )?(?:quality|review|validation|verification|completeness|completion|compliance) checklist"
)
# A tick mark, or a word that is set off from the title. In `Show the DONE badge` it is neither.
DONE_HEADING = (
    rf"^\W*[✅✔☑]|[✅✔☑](?!\W*[a-z])|(?i:[(\[](?:done|completed?)[)\]])"
    rf"|(?:^|(?<=[{DASH}:(\[*✅✔☑]))\s*(?:DONE|COMPLETED?)\b(?!\s+[^\W\d])"
)


@dataclass(eq=False)
class Task:
    line: int
    end: int
    section: Section  # For a heading, the section that it is in.
    said: TaskLine
    is_heading: bool = False
    parent: "Task | None" = None
    children: list["Task"] = field(default_factory=list)
    details: list[int] = field(default_factory=list)  # Its lines, apart from the first and those of its children.
    boxes: list[int] = field(default_factory=list)  # Those of its details that have a box.
    is_done: bool = False
    is_put_off: bool = False  # It is under a heading such as `Someday`.
    labels: tuple[int, ...] = ()  # The lines that name its group, outermost first.

    @property
    def is_optional(self) -> bool:
        if self.said.is_optional or self.said.box == Box.ODD:
            return True
        return self.is_put_off or (self.parent is not None and self.parent.is_optional)

    @property
    def is_dropped(self) -> bool:
        if self.said.is_struck_out and not self.is_done:
            return True
        return not self.is_done and self.parent is not None and self.parent.is_dropped

    @property
    def holds_back(self) -> bool:
        """Whether what follows it must wait for it."""
        return not (self.is_done or self.is_optional or self.is_dropped)

    def leaves(self) -> Iterator["Task"]:
        """Yield the tasks that a seat is to do: this one, or those that it only contains."""
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()


@dataclass
class Found:
    tasks: list[Task]  # In the file's order.
    skipped: list[Skipped]


def is_titled(title: str, pattern: str) -> bool:
    """Say whether a heading or a label is one of these, whatever its number, emoji and afterthought."""
    bare = re.sub(r"^[\W\d_]+|\s*\(.*\)", "", title[:200])
    return re.fullmatch(rf"(?i)(?:{pattern})[\W_]*", bare) is not None


def find(document: Document, name: str) -> Found:
    boxed = _boxed_items(document)
    require_few_enough(len(boxed), name)
    headings = _heading_tasks(document, boxed)
    finder = _Finder(document, boxed, headings)
    tasks = sorted([*headings.values(), *finder.list_tasks()], key=lambda task: task.line)
    require_few_enough(len(tasks), name)
    _nest_by_id(tasks)
    _add_details(document, tasks, {item.line: said for item, said in boxed.items()})
    labels_of = labels.over(document, {task.line for task in tasks if not (task.parent or task.is_heading)})
    put_off = {section for section in document.sections if is_titled(section.title, NOT_YET)}
    for task in tasks:
        task.labels = labels_of.get(task.line, ())
        task.is_put_off = not put_off.isdisjoint(task.section.lineage())
    return Found(tasks, finder.skipped)


def _boxed_items(document: Document) -> dict[ListItem, TaskLine]:
    boxed = {}
    for item in document.items:
        said = task_line.in_list(document.lines[item.line])
        # A note such as `- [P] marks work on different files` only looks like a box.
        if said and (said.id or not (said.box == Box.ODD and said.sign.isalnum())):
            boxed[item] = said
    # What may be no id is one only if that is the habit of the plan.
    outermost = [said for item, said in boxed.items() if item.parent not in boxed]
    numbered = [said for said in outermost if said.id]
    if len(numbered) < 2 or 2 * len(numbered) <= len(outermost):
        for item, said in boxed.items():
            if said.is_id_doubtful:
                boxed[item] = task_line.in_list(document.lines[item.line], has_id=False) or said
    return boxed


def _heading_tasks(document: Document, boxed: dict[ListItem, TaskLine]) -> dict[Section, Task]:
    """Find the headings that are tasks. One that has tasks with ids beneath it only groups them."""
    grouping: set[Section] = set()
    listed_ids = set()
    for item, said in boxed.items():
        if said.id_kind == IdKind.SERIAL or (said.id_kind == IdKind.NUMBER and "." in said.id):
            grouping.update(item.section.lineage())
            listed_ids.add(said.id)
    tasks: dict[Section, Task] = {}
    for section in document.sections[1:]:
        said = task_line.in_heading(section.title)
        is_task = said.box not in (Box.ABSENT, Box.ODD) or said.id_kind == IdKind.SERIAL
        if is_task and section.parent and section not in grouping and (said.title or said.id):
            tasks[section] = Task(section.line, section.end, section.parent, said, is_heading=True)
    if len(tasks) <= len(listed_ids):  # Then a heading that repeats an id says more about that task.
        tasks = {section: task for section, task in tasks.items() if task.said.id not in listed_ids}
    for section, task in tasks.items():
        parent = next((tasks[outer] for outer in task.section.lineage() if outer in tasks), None)
        if parent:
            _adopt(parent, task)
            task.section = parent.section
        task.is_done = task.said.box == Box.DONE or bool(re.search(DONE_HEADING, section.title))
    return tasks


def _adopt(parent: Task, child: Task) -> None:
    child.parent = parent
    parent.children.append(child)


class _Finder:
    """Decides which of the list items that have a box are tasks."""

    def __init__(self, document: Document, boxed: dict[ListItem, TaskLine], headings: dict[Section, Task]) -> None:
        self._document = document
        self._boxed = boxed
        self._headings = headings
        self._heading_ids = {task.said.id for task in headings.values()} - {""}
        serials = [said.id for said in boxed.values() if said.id_kind == IdKind.SERIAL]
        self._needs_serial = len(serials) + len(self._heading_ids) > 1 or any(len(one) > 3 for one in serials)
        self._least_indent = min((item.indent for item in boxed), default=0)
        self._labels = self._find_labels()
        self.skipped: list[Skipped] = []

    def list_tasks(self) -> list[Task]:
        tasks = self._take_boxes(f"{NEVER_WORK}|{SELDOM_WORK}")
        if not tasks and not self._headings:
            self.skipped.clear()
            tasks = self._take_boxes(NEVER_WORK)
        return tasks

    def _take_boxes(self, not_work: str) -> list[Task]:
        tasks: dict[ListItem, Task] = {}
        for item, said in self._boxed.items():
            parent = next((tasks[outer] for outer in item.enclosing() if outer in tasks), None)
            if self._is_in_heading_task(item) or (parent and self._is_detail(item, said, parent, not_work)):
                continue
            why = self._why_not(item, said, not_work)
            if why:
                self.skipped.append(Skipped(item.line + 1, excerpt(self._document.lines[item.line], 100), why))
                continue
            tasks[item] = Task(item.line, item.end, item.section, said, is_done=said.box == Box.DONE)
            if parent:
                _adopt(parent, tasks[item])
        return list(tasks.values())

    def _is_in_heading_task(self, item: ListItem) -> bool:
        return bool(self._headings) and any(section in self._headings for section in item.section.lineage())

    def _is_detail(self, item: ListItem, said: TaskLine, parent: Task, not_work: str) -> bool:
        """Say whether a box inside a task is one of its criteria. Otherwise it is a subtask."""
        if self._label_over(item, not_work):
            return True
        if said.id_kind == IdKind.SERIAL or "." in said.id:
            return False
        return self._needs_serial or parent.said.id_kind in (IdKind.SERIAL, IdKind.NUMBER)

    def _why_not(self, item: ListItem, said: TaskLine, not_work: str) -> str:
        """Say why a box is no task, if it is none."""
        if not said.title and not said.id:
            return "it has no text"
        if said.id in self._heading_ids:
            return f"it repeats the heading of {said.id}"
        if said.id_kind == IdKind.SERIAL:
            return ""
        if self._needs_serial:
            return "it has no id, as the plan's tasks do"
        if said.id_kind == IdKind.NUMBER:
            return ""
        title = self._label_over(item, not_work) or self._heading_over(item, not_work)
        if title:
            return f"it is under {excerpt(title, 40)!r}"
        if not item.parent and item.indent >= self._least_indent + 4 and item.line in self._labels:
            is_sample = re.search(r"(?i)example|sample|like this|format", self._labels[item.line])
            return "it is in a code block" if is_sample else ""
        return ""

    def _heading_over(self, item: ListItem, not_work: str) -> str:
        for section in item.section.lineage():
            if re.match(r"(?i)\W*phase\b", section.title):
                break
            if is_titled(section.title, not_work):
                return section.title
        return ""

    def _label_over(self, item: ListItem, not_work: str) -> str:
        """Return the label, such as `Acceptance criteria:`, that says that a list is not work."""
        for inner in (item, *item.enclosing()):
            label = self._labels.get(inner.line, "")
            if is_titled(label, not_work):
                return label.strip(" \t*_-:")
        return ""

    def _find_labels(self) -> dict[int, str]:
        """Return, by the line of each list item, the line that introduces its list."""
        labels: dict[int, str] = {}
        latest: dict[ListItem | None, ListItem] = {}  # Among the items that are in each.
        for item in self._document.items:
            above = item.line - 1
            while above >= item.section.body and not self._document.lines[above].strip():
                above -= 1
            sibling = latest.get(item.parent)
            if sibling and sibling.line <= above < sibling.end:
                labels[item.line] = labels.get(sibling.line, "")
            elif above >= item.section.body:
                labels[item.line] = self._document.lines[above]
            latest[item.parent] = item
        return labels


def _nest_by_id(tasks: list[Task]) -> None:
    """Make 3.1 a child of 3, even if it is not indented."""
    latest: dict[str, Task] = {}
    for task in tasks:
        parent = latest.get(task.said.id.rpartition(".")[0])
        if parent and not task.parent and parent.section is task.section:
            _adopt(parent, task)
        if task.said.id:
            latest[task.said.id] = task


def _add_details(document: Document, tasks: list[Task], boxes: dict[int, TaskLine]) -> None:
    owners: dict[int, Task] = {}
    for task in tasks:  # A child comes later, and takes its lines from its parent.
        owners.update(dict.fromkeys(range(task.line, task.end), task))
    for number, task in sorted(owners.items()):
        if number != task.line and not re.fullmatch(r"(-{3,}|\*{3,})\s*", document.lines[number]):
            task.details.append(number)
            if number in boxes:
                task.boxes.append(number)
    for task in tasks:
        if task.is_heading and task.said.box == Box.ABSENT and task.boxes:
            task.is_done |= all(boxes[number].box == Box.DONE for number in task.boxes)
