"""Work from elsewhere, on its way to becoming rows."""

from typing import NamedTuple

from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Hold, RowState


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
    children: tuple[str, ...] = ()
    verify_lines: tuple[str, ...] = ()  # What follows each `VERIFY:` in a plan's task.
    holds: tuple[Hold, ...] = ()  # Those whose holders the file names.
    pause_is_step: bool = False  # The plan pauses before every task.
