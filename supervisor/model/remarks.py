"""A remark: words that bear on what a row is to be."""

from enum import StrEnum
from typing import NamedTuple


class RemarkKind(StrEnum):
    REQUEST = "request"  # What the user said before there was a row.
    FOLLOW_UP = "follow_up"  # What the user added afterwards.
    ANSWER = "answer"  # The answer to a seat's question.
    ASSUMPTION = "assumption"  # An agent's, on which it went on without an answer.


class Side(StrEnum):
    """Which version of a file the numbers of lines are from."""

    NEW = "new"  # As the row has made it.
    OLD = "old"  # As it was before. Lines that the row removes are only there.


class Lines(NamedTuple):
    """The lines of a row's diff that a comment is about. With no path, the comment is about the whole row."""

    path: str = ""
    first: int = 0
    last: int = 0
    side: Side = Side.NEW
    commit: str = ""  # The diff went up to this commit.
    quote: str = ""  # The lines themselves, each after its mark in the diff: +, - or a space.

    @property
    def span(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"

    @property
    def label(self) -> str:
        """Name the lines, like `cart.py:12-14`."""
        return f"{self.path}:{self.span}{' (before the change)' if self.side == Side.OLD else ''}"


class Remark(NamedTuple):
    """Words that bear on what a row is to be, exactly as they were said. Every stage is shown them."""

    kind: RemarkKind
    by: str
    text: str
    at: float
    to: str = ""  # The seat that was told.
    question: str = ""
    files: tuple[str, ...] = ()
    source: str = ""  # Such as `message 12`. Rows that share one came from the same request.
    row_id: int = 0
    id: int = 0
    lines: Lines = Lines()
