"""A proof: somebody's verdict on one commit."""

from typing import NamedTuple

from supervisor.model.examinations import Examination

REJECT_CODES = (
    "spec-mismatch",
    "regression-risk",
    "missing-verification",
    "security-risk",
    "integration-breakage",
    "defect",
    "other",
)


class Proof(NamedTuple):
    """A verdict about one exact commit."""

    row_id: int
    kind: str
    passed: bool
    commit: str
    by: str
    family: str | None
    summary: str
    created_at: float
    id: int = 0
    code: str | None = None  # A reason for rejecting, a gate, a page or a command, as its kind has it.
    files: tuple[str, ...] = ()
    examination: Examination = Examination()  # The tests that it speaks of.
