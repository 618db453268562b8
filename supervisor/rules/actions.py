"""The record of what seats have run: which row an action belongs to, how much of it is kept, and how it reads."""

from collections.abc import Sequence

from supervisor.model.actions import Action, ActionKind, ActionState
from supervisor.model.rows import Assignment

MOST_ACTIONS = 1000  # Of one row, or of a seat's work without one. The oldest go first.
MAX_TEXT = 2000  # Characters of a command, and of its output.
MAX_SCREEN = 8000
ACTIONS_IN_DIGEST = 15


def owner(assignments: Sequence[Assignment], at: float, turn_at: float, *, subagent: bool = False) -> Assignment | None:
    """Return the assignment that an action belongs to, among one seat's, oldest first.

    The rest of a turn in which the seat releases a row still belongs to that row. A sub-agent may outlive its row, so
    it goes by when it was given its task.
    """
    moment = turn_at if subagent and turn_at else at
    latest = next((assignment for assignment in reversed(assignments) if assignment.started_at <= moment), None)
    if latest and (latest.ended_at is None or latest.ended_at >= (turn_at or at)):
        return latest
    return None


def shortened(text: str, most: int) -> str:
    """Cut the middle out of a long text. Most of what is kept is the end, where a run of tests has its result."""
    if len(text) <= most:
        return text
    return f"{text[: most // 4]}\n[... cut ...]\n{text[-(most * 3 // 4) :]}"


def headline(action: Action) -> str:
    """Describe an action in one line."""
    if action.kind == ActionKind.SCREEN:
        return "(its pane showed)"
    if action.kind == ActionKind.EDIT:
        text = f"{'edited' if action.state == ActionState.OK else 'began to edit'} {action.command}"
        result = " -> failed" if action.state == ActionState.FAILED else ""
    else:
        text = f"$ {action.command}"
        result = f" -> exit {action.status}" if action.status is not None else f" -> {action.state}"
    return f"{'(sub-agent) ' if action.subagent else ''}{text}{result}"


def digest(actions: Sequence[Action]) -> str:
    """Describe a seat's last actions, for whoever takes over.

    Output is shown only for the last action that has any, and for the last that failed.
    """
    recent = actions[-ACTIONS_IN_DIGEST:]
    with_output = [action for action in recent if action.output]
    shown = [*with_output[-1:], *[action for action in with_output if action.state == ActionState.FAILED][-1:]]
    lines = []
    for action in recent:
        if action.kind == ActionKind.SCREEN and action not in shown:
            continue
        command = " ".join(action.command.split())
        if len(command) > 200:
            command = command[:200] + "..."
        lines.append("  " + headline(action._replace(command=command)))
        if action in shown:
            lines += [f"    | {line}" for line in action.output[-600:].split("\n")[-12:]]
    return "\n".join(lines)
