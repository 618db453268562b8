"""The gates that a row must pass before it lands. `rules/gate.py` judges each."""

from enum import StrEnum


class GateName(StrEnum):
    REVIEW = "review"  # A reviewer has approved the commit.
    QA = "qa"  # So has the QA seat.
    HISTORY = "history"  # Its commits bring nothing forbidden, and undo nobody's work.
    SCOPE = "scope"  # It changes only files in its scope.
    TESTS = "tests"  # Its locked tests failed before the build, and are unchanged.
    TRUNK_TESTS = "trunk-tests"  # The trunk's tests pass, or somebody has accepted that they change.
    NEW_TESTS = "new-tests"  # Only informs: how its new tests fare without its code.
    HIDDEN_CHECK = "hidden-check"  # The check that no seat can see passes.
    PROOFS = "proofs"  # Nobody has added a failing proof.
    VISUAL = "visual"  # Its pages have been looked at.
    DECIDER = "decider"  # The decider is in favour.
    APPROVAL = "approval"  # The user has approved it, if they must.
    HOLD = "hold"  # It is not on hold.
    CONFLICT = "conflict"  # It merges cleanly.
    CHECK = "check"  # The check passes on the merged result.
    VERIFY = "verify"  # So do the row's own commands.
    GITHUB = "github"  # Its pull request's checks and reviews pass.
