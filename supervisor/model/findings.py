"""What can be wrong with a row's commits."""

from enum import StrEnum
from typing import NamedTuple

MAX_FILE = 50 << 20  # GitHub warns past this size, and refuses past twice as much.


class Kind(StrEnum):
    PROTECTED = "protected"  # A file of the kind that holds credentials.
    SECRET = "secret"
    LARGE = "large"
    MARKERS = "markers"
    LINK = "link"
    SUBMODULE = "submodule"
    LFS = "lfs"
    DROPPED = "dropped"  # A commit that the trunk no longer has.
    REVIVED = "revived"  # What such a commit wrote, in one of the row's own.
    MIXED_IN = "mixed-in"  # The same, in a file that has other changes too.
    UNDONE = "undone"


class Finding(NamedTuple):
    """One thing that is wrong with a commit. It never holds a secret's value."""

    kind: Kind
    commit: str
    path: str  # Empty for a commit's message, or for a commit as a whole.
    detail: str = ""
    number: int = 0  # The row whose work is undone, if a row landed it.


class Screening(NamedTuple):
    """The result of judging a row's commits."""

    findings: tuple[Finding, ...] = ()
    changed: tuple[str, ...] = ()  # The files of the net change.
    passing: tuple[str, ...] = ()  # Files that commits touch, and the net change does not.
    unanswered: str = ""  # Why a remote that had to be asked could not be. That is nobody's fault.
    commits: int = 0
    movable: bool = False  # The trunk was rewritten under it, but has kept all that it is built on.
    built_on: str = ""  # The trunk's commit under its own, which the trunk may since have rewritten.
    repair: str = ""  # The findings, and the commands that fix them.

    @property
    def touched(self) -> tuple[str, ...]:
        return (*self.changed, *self.passing)


class Passed(NamedTuple):
    """A commit that may leave this machine. Only `screening.admit` makes one."""

    commit: str
