"""Which of its stages a row has really passed."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from supervisor.model.proofs import Proof
from supervisor.model.rows import Assignment, Row, RowState
from supervisor.model.settings import Stage, StageKind
from supervisor.rules import voiding
from supervisor.rules.transitions import Move


class Progress(StrEnum):
    PASSED = "passed"
    CURRENT = "current"
    AHEAD = "ahead"
    SKIPPED = "skipped"  # The row went on, or ended, without passing it.


def of(row: Row, assignments: Sequence[Assignment], proofs: Sequence[Proof]) -> dict[str, Progress]:
    """Judge each of a row's stages from the records. Being behind the row's own stage is not enough."""
    position = row.stages.index(row.current_stage)
    progress = {}
    for index, stage in enumerate(row.stages):
        if not row.finished and index >= position:
            progress[stage.name] = Progress.CURRENT if index == position else Progress.AHEAD
        elif stage.kind == StageKind.LAND:
            progress[stage.name] = Progress.PASSED if row.landed_as else Progress.SKIPPED
        else:
            is_behind = index < position or (index == position and row.state == RowState.DONE)
            has_passed = is_behind and not row.exit and _has_passed(row, stage, assignments, proofs)
            progress[stage.name] = Progress.PASSED if has_passed else Progress.SKIPPED
    return progress


def _has_passed(row: Row, stage: Stage, assignments: Sequence[Assignment], proofs: Sequence[Proof]) -> bool:
    if stage.kind == StageKind.BUILD and stage != row.current_stage and row.head:
        return True  # Even if no seat built it, as with a revert that git wrote.
    is_review = stage.kind == StageKind.REVIEW
    verdicts = [proof for proof in voiding.in_force(row, proofs) if proof.kind == stage.name]
    if is_review and verdicts and verdicts[-1].commit == row.head:
        return verdicts[-1].passed
    # A turn at this stage counts only if no earlier stage has been done again since.
    so_far = {other.name for other in row.stages[: row.stages.index(stage) + 1]}
    turns = [assignment for assignment in assignments if assignment.stage in so_far]
    if not turns or turns[-1].stage != stage.name:
        return False
    turn = turns[-1]
    if is_review and row.head and not any(proof.passed and proof.created_at >= turn.started_at for proof in verdicts):
        return False  # An override ends a reviewer's turn too.
    return turn.outcome in (Move.ADVANCE, Move.DIVERT) and not turn.reopened


def submissions(row: Row, assignments: Iterable[Assignment]) -> list[Assignment]:
    """List the turns at which a build of the row was submitted, oldest first."""
    builds = row.stage_names(StageKind.BUILD)
    return [past for past in assignments if past.stage in builds and past.outcome == Move.ADVANCE]
