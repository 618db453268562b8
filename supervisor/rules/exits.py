"""The honest ways out of a stage, which every flow has."""

from supervisor.model.names import WITNESS
from supervisor.model.rows import MissionPart, Row
from supervisor.model.settings import Stage, StageKind

NOT_NEEDED = "not-needed"
CANNOT_DO = "cannot-do"
CONTRADICTS_TESTS = "contradicts-tests"
MEANINGS = {
    NOT_NEEDED: "it is already so, or nothing has to change",
    CANNOT_DO: "it cannot be done as it is asked",
    CONTRADICTS_TESTS: "what is asked and the project's tests cannot both be right",
}


def taken(stage: Stage, outcome: str | None) -> str | None:
    """Say which of them an outcome is. A name that the stage defines is the stage's own, unless it leads to one."""
    name = (outcome or "").strip().lower().replace("_", "-").replace(" ", "-")
    if stage.kind != StageKind.REVIEW:
        name = stage.outcomes.get(name, name)
    return name if name in MEANINGS else None


def confirming_stage(row: Row) -> Stage | None:
    """Find the last review that is still to come."""
    later = row.stages[row.stages.index(row.current_stage) + 1 :]
    return next((stage for stage in reversed(later) if stage.kind == StageKind.REVIEW), None)


def is_users_to_end(row: Row) -> bool:
    """Say whether only the user may end a row.

    Without one of these, a mission would be called off, left behind the trunk or never tried.
    """
    return row.part in (MissionPart.FINAL, MissionPart.CATCH_UP) or row.flow == WITNESS


def ending(row: Row) -> str:
    """Say what it does to end the row here."""
    if row.part == MissionPart.FINAL:
        return "call the mission off, so that none of it lands"
    if row.flow == WITNESS:
        return "let the mission go on untried"
    return "end the row"


SUMMARY_OPTION = "--summary-file - <<'EOF'"  # The text follows, and then a line that says EOF.
DONE_COMMAND = f"rig done {SUMMARY_OPTION}"
MAX_SUMMARY = 64 << 10
