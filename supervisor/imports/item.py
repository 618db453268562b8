"""Work from elsewhere, on its way to becoming rows."""

from typing import NamedTuple

from supervisor.model.row_fields import RowFields
from supervisor.model.rows import Hold, RowState


class Item(NamedTuple):
    """One piece of work in a file that is being imported."""

    line: int
    name: str  # What the file's other items call it.
    key: str
    fields: RowFields
    after: tuple[str, ...] = ()
    state: RowState = RowState.QUEUED
    reason: str = ""  # Why it is a draft, or on hold.
    pause: str = ""
    role: str = ""
    children: tuple[str, ...] = ()
    verify_lines: tuple[str, ...] = ()  # What follows each `VERIFY:` in a plan's task.
    holds: tuple[Hold, ...] = ()  # Those whose holders the file names.
    pause_is_step: bool = False  # The plan pauses before every task.
