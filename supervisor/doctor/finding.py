"""One line of `rig doctor`."""

from typing import NamedTuple


class Finding(NamedTuple):
    check: str
    status: str  # ok, warning or problem.
    detail: str
    fix: str | None = None
