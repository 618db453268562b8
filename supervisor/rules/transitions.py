"""The one table by which a row changes state."""

from enum import StrEnum

from supervisor.model.errors import RigError
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.rules import flows

DRAFT, QUEUED, ACTIVE, BLOCKED, DONE, CANCELLED = RowState


class Move(StrEnum):
    """A move is logged as `row.<value>`. One that ends the row is logged as `row.done` or `row.cancelled`."""

    READY = "readied"
    DRAFT = "drafted"
    START = "started"
    ADVANCE = "advanced"  # To the next stage, or from the last one to done.
    RETURN = "returned"  # Back to be reworked.
    DIVERT = "diverted"  # Wherever a named outcome leads.
    RELEASE = "released"  # Its owner lets go; the stage stays.
    BLOCK = "blocked"
    UNBLOCK = "unblocked"
    CANCEL = "cancelled"


TABLE: dict[Move, tuple[set[RowState], RowState]] = {
    Move.READY: ({DRAFT}, QUEUED),
    Move.DRAFT: ({QUEUED}, DRAFT),
    Move.START: ({QUEUED}, ACTIVE),
    Move.ADVANCE: ({ACTIVE}, QUEUED),
    Move.RETURN: ({ACTIVE, QUEUED}, QUEUED),
    Move.DIVERT: ({ACTIVE, BLOCKED, QUEUED}, QUEUED),
    Move.RELEASE: ({ACTIVE}, QUEUED),
    Move.BLOCK: ({QUEUED, ACTIVE}, BLOCKED),
    Move.UNBLOCK: ({BLOCKED}, QUEUED),
    Move.CANCEL: ({DRAFT, QUEUED, ACTIVE, BLOCKED}, CANCELLED),
}


def destination(row: Row, move: Move, to: str | None = None) -> tuple[RowState, str]:
    """Return the state and stage that a move leads to.

    `to` is a stage or an ending that the flow names for it.
    """
    sources, state = TABLE[move]
    if row.state not in sources:
        raise RigError(f"Row {row.id} is {row.state}, so it cannot be {move}. See: rig queue show {row.id}")
    if row.landing.sealed and move not in (Move.ADVANCE, Move.RELEASE):
        raise RigError(f"Row {row.id} is reaching the trunk at this moment. See: rig queue show {row.id}")
    position = row.stages.index(row.current_stage)
    if to in (DONE, CANCELLED):
        return RowState(to), row.stage
    if to not in (None, flows.NEXT):
        return state, str(to)
    if move == Move.ADVANCE:
        return (DONE, row.stage) if position == len(row.stages) - 1 else (state, row.stages[position + 1].name)
    if move == Move.RETURN:
        earlier = [stage for stage in row.stages[:position] if stage.kind != StageKind.REVIEW]
        builds = [stage for stage in earlier if stage.kind == StageKind.BUILD] or earlier
        return state, row.current_stage.on_reject or builds[-1].name
    return state, row.stage
