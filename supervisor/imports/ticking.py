"""Marking tasks as done in a plan's file, in whichever way its format has. Nothing else in the file changes."""

import re
from collections.abc import Sequence
from functools import partial

from supervisor.imports import backlog, matching, ralph, task_master
from supervisor.imports.markdown import ticking as markdown
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanEntry, PlanFormat, TaskMark

LINE_END = r"(\r\n|\r|\n)"
# Every way in which a tool or an agent marks a task, and the date that it writes as it does so.
MARKS = (
    (r"\[[ xX~-]\]", "[ ]"),
    (r'("(?:status|passes|updatedAt|updated|lastModified)"\s*:\s*)(?:"[^"]*"|true|false)', r"\1"),
    (r"(?m)^(?:status|updated_date):.*\n", ""),
)


def ticked(data: bytes, entries: Sequence[PlanEntry], *, done: bool = True) -> bytes:
    """Return a file with the tasks of these rows marked as done, or else as open.

    A task that the file no longer has is passed over, and so is a file that can no longer be read.
    """
    text = data.decode(errors="surrogateescape")
    try:
        for plan_format, section in dict.fromkeys((entry.format, entry.section) for entry in entries):
            alike = [entry for entry in entries if (entry.format, entry.section) == (plan_format, section)]
            text = _ticked(text, alike, done=done)
    except BadInput:
        return data
    return text.encode(errors="surrogateescape")


def _ticked(text: str, entries: Sequence[PlanEntry], *, done: bool) -> str:
    first = entries[0]
    choose = partial(_still_there, [task for entry in entries for task in entry.tasks])
    if first.format == PlanFormat.TASK_MASTER:
        return task_master.ticked(text, first.section, choose, done=done)
    if first.format == PlanFormat.RALPH:
        return ralph.ticked(text, first.section, choose, done=done)
    if first.format == PlanFormat.BACKLOG:
        return backlog.ticked(text, first.done_status, done=done)
    bare = text.removeprefix("\ufeff")
    parts = re.split(LINE_END, bare)  # Lines alternate with their ends, which stay as they are.
    parts[::2] = markdown.ticked(parts[::2], choose, done=done)
    return text[: len(text) - len(bare)] + "".join(parts)


def _still_there(wanted: Sequence[TaskMark], in_file: Sequence[TaskMark]) -> set[TaskMark]:
    """Find the wanted tasks among a file's. One that has been reworded must have kept its id."""
    return set(
        matching.match(wanted, in_file, lambda was, now, is_alike: is_alike and bool(was.id) and was.id == now.id)
    )


def differ_only_in_marks(one: bytes, other: bytes) -> bool:
    return _without_marks(one) == _without_marks(other)


def _without_marks(data: bytes) -> list[str]:
    text = data.decode(errors="replace")
    for pattern, plain in MARKS:
        text = re.sub(pattern, plain, text)
    return text.split()
