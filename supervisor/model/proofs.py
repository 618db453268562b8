"""A proof: somebody's verdict on one commit."""

from enum import StrEnum
from typing import NamedTuple

from supervisor.model.examinations import Examination


class ProofKind(StrEnum):
    """The kinds of proof that rig records itself. `rig proof add` may use any other word."""

    MERGE = "merge"  # The commit merges into the trunk, or conflicts.
    CHECK = "check"  # The check was run on a merged commit.
    VERIFY_COMMANDS = "verify-commands"  # So were the row's own commands.
    RED = "red"  # The locked tests were run before the build, when they must fail.
    EXAMINATION = "examination"  # What the commit does to the trunk's tests.
    FLAKE = "flake"  # A test failed, and then passed on the same commit.
    ACCEPTED_TESTS = "accepted-tests"  # A reviewer accepts that some of the trunk's tests change.
    TRUNK_TESTS = "trunk-tests"  # The user's answer about the gate of this name.
    HIDDEN_CHECK = "hidden-check"  # The user's answer about the gate of this name.
    APPROVAL = "approval"  # The user's answer about the gate of this name.
    VISUAL = "visual"  # A page was rendered, or the user has looked.
    DECIDER = "decider"  # The decider's opinion of the merge, or the lead's or the user's in its place.
    WITNESS = "witness"  # A witness has tried a mission.
    NOT_NEEDED = "not-needed"  # A reviewer's verdict on the claim that the row is not needed.
    OVERRIDE = "override"  # The user lets the commit past the gate that `code` names.
    VOIDED = "voided"  # The row was reworded, so earlier verdicts no longer count.
    GITHUB_CHECK = "github-check"  # A check on its pull request.
    GITHUB_REVIEW = "github-review"  # A person's review there.
    GITHUB_BOT = "github-bot"  # A required bot's verdict there.


FROM_GITHUB = (ProofKind.GITHUB_CHECK, ProofKind.GITHUB_REVIEW, ProofKind.GITHUB_BOT)


class RejectCode(StrEnum):
    """Why a reviewer rejects a commit."""

    SPEC_MISMATCH = "spec-mismatch"  # It is not what the row asks for.
    REGRESSION_RISK = "regression-risk"  # It may break what works.
    MISSING_VERIFICATION = "missing-verification"  # Nothing shows that it works.
    SECURITY_RISK = "security-risk"  # It may let somebody in, or a secret out.
    INTEGRATION_BREAKAGE = "integration-breakage"  # It does not fit the code around it.
    DEFECT = "defect"  # It has a bug.
    OTHER = "other"


REJECT_CODES = tuple(code.value for code in RejectCode)


class Proof(NamedTuple):
    """A verdict about one exact commit."""

    row_id: int
    kind: str  # A `ProofKind`, the name of one of the row's review stages, or a word given to `rig proof add`.
    passed: bool
    commit: str
    by: str
    family: str | None
    summary: str
    created_at: float
    id: int = 0
    # What it holds depends on the kind: the reason for a rejection, the gate of an override, the page that was looked
    # at, the command that was run, or the commit that a merge made.
    code: str | None = None
    files: tuple[str, ...] = ()
    examination: Examination = Examination()  # The tests that it speaks of.
