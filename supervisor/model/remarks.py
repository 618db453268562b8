"""A remark: words that bear on what a row is to be."""

from enum import StrEnum
from typing import NamedTuple


class RemarkKind(StrEnum):
    REQUEST = "request"  # What the user said before there was a row.
    FOLLOW_UP = "follow_up"  # What the user added afterwards.
    ANSWER = "answer"  # The answer to a seat's question.
    ASSUMPTION = "assumption"  # An agent's, on which it went on without an answer.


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
