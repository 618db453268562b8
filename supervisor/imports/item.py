"""Work from elsewhere, on its way to becoming rows."""

import hashlib
from typing import NamedTuple

from supervisor.model.errors import BadInput
from supervisor.model.plan_entries import PlanFormat, TaskMark
from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Hold, RowState

MAX_ITEMS = 50_000
FINISHED = (RowState.DONE, RowState.CANCELLED)


class Item(NamedTuple):
    """One piece of work in a file that is being imported."""

    line: int  # The line of the file on which it starts.
    name: str  # What the file's other items call it.
    key: str  # Identifies it across imports, so that it is added only once.
    fields: RowFields
    after: tuple[str, ...] = ()
    state: RowState = RowState.QUEUED
    reason: str = ""  # Why it is a draft, or on hold.
    pause: str = ""  # Where the plan pauses for the user before it, if it does.
    role: str = ""
    role_as_written: str = ""  # It ends the summary if the team has no such role.
    children: tuple[str, ...] = ()
    verify_lines: tuple[str, ...] = ()  # What follows each `VERIFY:` in a plan's task.
    holds: tuple[Hold, ...] = ()  # Those whose holders the file names.
    pause_is_step: bool = False  # The plan pauses before every task.
    tasks: tuple[TaskMark, ...] = ()  # The plan's tasks that it stands for. Several may have to land together.
    ticked: frozenset[TaskMark] = frozenset()  # Those of them that are done, though it is not.
    file: str = ""  # Its own, in a plan that has one for each task.


class Skipped(NamedTuple):
    """Something that looks like a task, and was not taken as one."""

    line: int
    text: str
    why: str


class Reading(NamedTuple):
    """All that one plan or export says."""

    format: PlanFormat
    items: list[Item]
    notes: list[str]
    skipped: tuple[Skipped, ...] = ()
    mission: str = ""  # Empty for a file that is no single plan, such as a tracker's export.
    is_thread: bool = False  # The plan names its mission itself, so a copy of it elsewhere is the same plan.
    section: str = ""  # Which of the file's lists was read.
    done_status: str = ""
    text: str = ""  # What is kept with the mission.
    success: str = ""
    questions: str = ""
    branch: str | None = None


def key_of(kind: str, *parts: object) -> str:
    """Return a stable key for an item that has no id of its own."""
    return f"{kind}:{digest_of(*parts)}"


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]


def require_few_enough(count: int, name: str) -> None:
    if count > MAX_ITEMS:
        raise BadInput(f"{name} has more items than the limit of {MAX_ITEMS:,}. Split it.")
