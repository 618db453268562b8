"""The words in which rig says what a revert would do."""

from enum import StrEnum


class LeftOut(StrEnum):
    """Why a revert leaves out a row that it was asked about."""

    REVERTED = "reverted"  # A revert of it has landed.
    BEING_REVERTED = "being-reverted"  # A revert of it is on its way.
    NOT_LANDED = "not-landed"
    ON_MISSION_BRANCH = "on-mission-branch"  # It has not reached the trunk.
    GONE = "gone"  # Its branch no longer has its change.


class Tie(StrEnum):
    """How a row depends on one that is to be reverted."""

    AFTER = "after"  # It names that row in `after`, or is blocked on it.
    FOLLOWS_UP = "follows-up"
    BUILT_ON = "built-on"  # It is open, and its branch has that row's change.
    SAME_LINES = "same-lines"  # It rewrites lines that the row wrote.
    SAME_FILES = "same-files"
