"""A row's change, as callers see it."""

from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.rows import RowState
from supervisor.views.choices import Choices


class Diff(TypedDict):
    """The start of a row's patch, for a screen."""

    text: str
    is_cut: bool  # It was too long, so the text is only its start.


class ChangedFileView(TypedDict):
    path: str
    added: int | None  # A binary file has neither count.
    removed: int | None


class RowDiffView(TypedDict):
    """All of one row's change."""

    row: int
    attempt: str | None  # In a race: the label by which a reviewer may pick it.
    summary: str
    state: Annotated[str, Choices(RowState)]
    landed: bool
    before: str  # What git compared. Since a review, this may be a tree and no commit.
    after: str
    reviewed: str | None  # The commit of the last verdict, if the diff is only what is new since that.
    files: list[ChangedFileView]
    text: str


class ChangesView(TypedDict):
    rows: list[RowDiffView]  # In the order in which they landed, and then those that have not.
    notes: list[str]  # What the reader should know, such as which rows have nothing to show.
