"""A comment on lines of a row's diff, as a caller gives it."""

from typing import NotRequired

from typing_extensions import TypedDict

MAX_LINE_COMMENTS = 100  # In one batch.


class LineComment(TypedDict):
    text: str
    path: str
    line: int
    side: NotRequired[str]  # A `Side`. By default the new one.
    end_line: NotRequired[int]  # For a range.
    end_side: NotRequired[str]  # By default that of `line`.
    commit: NotRequired[str]  # The diff that was read went up to it. By default it is the row's latest.
