"""Ticking the boxes of a Markdown plan. Nothing else in it changes."""

import re
from collections.abc import Callable, Sequence

from supervisor.imports.markdown import blocks, plan, task_line, tasks
from supervisor.imports.markdown.task_line import Box
from supervisor.imports.markdown.tasks import Task
from supervisor.model.plan_entries import TaskMark
from supervisor.model.text import clean, unfenced


def ticked(lines: list[str], choose: Callable[[Sequence[TaskMark]], set[TaskMark]], *, done: bool) -> list[str]:
    """Return the lines with the chosen tasks ticked, or if not `done` unticked. `choose` is given every task."""
    document = blocks.parse(unfenced(clean("\n".join(lines))), "the plan")
    found = tasks.find(document, "the plan").tasks
    marks = plan.marks_of(document, found)
    chosen = choose(list(marks.values()))
    sign = _sign_in(found) if done else " "
    lines = list(lines)
    changed: set[Task] = set()
    for task in reversed(found):  # Children come before their parents.
        if task.is_done != done and (marks[task] in chosen or _follows_children(task, changed, done=done)):
            _tick(lines, task, sign)
            task.is_done = done
            changed.add(task)
    return lines


def _follows_children(task: Task, changed: set[Task], *, done: bool) -> bool:
    if changed.isdisjoint(task.children):
        return False
    return not done or not any(leaf.holds_back for leaf in task.leaves())


def _sign_in(found: Sequence[Task]) -> str:
    """Tick as the plan's author does. Spec Kit asks for a capital X."""
    signs = [task.said.sign for task in found if task.said.sign in ("x", "X")]
    if signs:
        return signs[0]
    return "X" if any(task.said.id.startswith("T") for task in found) else "x"


def _tick(lines: list[str], task: Task, sign: str) -> None:
    """Tick a task, and the criteria inside it."""
    if task.said.box != Box.ABSENT:
        lines[task.line] = _with_sign(lines[task.line], sign)
    elif not task.boxes and sign != " ":  # A heading with no box anywhere is given one.
        lines[task.line] = re.sub(r"^(\s*#*\s*)", rf"\1[{sign}] ", lines[task.line], count=1)
    for number in task.boxes:
        criterion = task_line.in_list(lines[number])
        if criterion and (criterion.box == Box.DONE) != (sign != " "):
            lines[number] = _with_sign(lines[number], sign)


def _with_sign(line: str, sign: str) -> str:
    return re.sub(r"\[\s*[^\]\s]?\ufe0f?\s*\]", f"[{sign}]", line, count=1)
