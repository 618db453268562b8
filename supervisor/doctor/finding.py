"""One line of `rig doctor`."""

from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


class Finding(NamedTuple):
    check: str
    status: Status
    detail: str
    fix: str | None = None


def from_error(check: str, status: Status, message: str) -> Finding:
    """Lay out one of rig's error messages in two columns. Each ends with a sentence that says what to do."""
    detail, _, fix = message.rpartition(". ")
    return Finding(check, status, detail, fix)
