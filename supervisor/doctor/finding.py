"""One line of `rig doctor`."""

from typing import NamedTuple


class Finding(NamedTuple):
    check: str
    status: str  # ok, warning or problem.
    detail: str
    fix: str | None = None


def from_error(check: str, status: str, message: str) -> Finding:
    """Lay out one of rig's error messages in two columns. Each ends with a sentence that says what to do."""
    detail, _, fix = message.rpartition(". ")
    return Finding(check, status, detail, fix)
