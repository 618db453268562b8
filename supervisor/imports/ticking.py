"""Marking tasks as done in a plan's file, in whichever way its format has. Nothing else in the file changes."""

# The Markdown parser is imported late, because every supervisor loads this module, and few tick a plan.

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial

from supervisor.imports import backlog, matching, ralph, task_master
from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanEntry, PlanFormat, TaskMark

LINE_END = r"(\r\n|\r|\n)"
BOX = r"\[[ xX~-]\]"
# Every way in which a tool or an agent marks a task, and the date that it writes as it does so.
MARKS = (
    (BOX, "[ ]"),
    (r'("(?:status|passes|updatedAt|updated|lastModified)"\s*:\s*)(?:"[^"]*"|true|false)', r"\1"),
    (r"(?m)^status:.*", "status:"),
    (r"(?m)^updated_date:.*\n", ""),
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
    from supervisor.imports.markdown import ticking as markdown

    bare = text.removeprefix("\ufeff")
    parts = re.split(LINE_END, bare)  # Lines alternate with their ends, which stay as they are.
    parts[::2] = markdown.ticked(parts[::2], choose, done=done)
    return text[: len(text) - len(bare)] + "".join(parts)


def _still_there(wanted: Sequence[TaskMark], in_file: Sequence[TaskMark]) -> set[TaskMark]:
    """Find the wanted tasks among a file's. No tick is better than the wrong one."""
    return set(matching.match(wanted, in_file, lambda was, now, alike: alike and matching.is_surely_the_same(was, now)))


def with_marks_of(original: bytes, edited: bytes) -> bytes:
    """Return an edited plan with its tasks marked as they were in the original. Every other edit stays."""
    if differ_only_in_marks(original, edited):
        return original
    old, new = (data.decode(errors="surrogateescape").splitlines(keepends=True) for data in (original, edited))
    old_bare, new_bare = ([_bare(line).strip() for line in lines] for lines in (old, new))
    for kind, old_start, old_end, start, end in SequenceMatcher(None, old_bare, new_bare).get_opcodes():
        if kind == "equal":
            for was, place in zip(old[old_start:old_end], range(start, end), strict=True):
                if new_bare[place] and was.strip() != new[place].strip():
                    new[place] = new[place].replace(new[place].strip(), was.strip())
        elif kind == "replace":  # A tick often comes with a remark at the end of its line.
            still_open = tuple(line.strip() for line in old[old_start:old_end] if re.search(r"\[ \].*\w", line))
            for place in range(start, end):
                if new_bare[place].startswith(still_open):
                    new[place] = re.sub(BOX, "[ ]", new[place], count=1)
    return "".join(new).encode(errors="surrogateescape")


def differ_only_in_marks(one: bytes, other: bytes) -> bool:
    return _bare(one.decode(errors="replace")).split() == _bare(other.decode(errors="replace")).split()


def _bare(text: str) -> str:
    for pattern, plain in MARKS:
        text = re.sub(pattern, plain, text)
    return text
