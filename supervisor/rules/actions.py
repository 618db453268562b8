"""The record of what seats have run: which row an action belongs to, how much of it is kept, and how it reads."""

from collections.abc import Sequence

from supervisor.model.actions import Action, ActionKind, ActionState
from supervisor.model.rows import Assignment

MOST_ACTIONS = 1000  # Of one row, or of a seat's work without one. The oldest go first.
MAX_TEXT = 2000  # Characters of a command, and of its output.
MAX_SCREEN = 8000
DIGESTED = 15


def owner(assignments: Sequence[Assignment], at: float, turn_at: float, *, subagent: bool = False) -> Assignment | None:
    """Among one seat's, oldest first. The rest of a turn in which it lets go of a row still belongs to that row.

    A sub-agent may outlive its row, so it goes by when it was given its task.
    """
    moment = turn_at if subagent and turn_at else at
    latest = next((one for one in reversed(assignments) if one.started_at <= moment), None)
    return latest if latest and (latest.ended_at is None or latest.ended_at >= (turn_at or at)) else None


def shortened(text: str, most: int) -> str:
    """Most of what is kept is the end, where a run of tests has its result."""
    if len(text) <= most:
        return text
    return f"{text[: most // 4]}\n[... cut ...]\n{text[-(most * 3 // 4) :]}"


def headline(action: Action) -> str:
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
    """The last steps, for whoever takes over. Of the outputs it has only the last, and that of the last failure."""
    recent = actions[-DIGESTED:]
    spoken = [one for one in recent if one.output]
    shown = [*spoken[-1:], *[one for one in spoken if one.state == ActionState.FAILED][-1:]]
    lines = []
    for action in recent:
        if action.kind == ActionKind.SCREEN and action not in shown:
            continue
        command = " ".join(action.command.split())
        lines.append("  " + headline(action._replace(command=command[:200] + "..." * (len(command) > 200))))
        if action in shown:
            lines += [f"    | {line}" for line in action.output[-600:].split("\n")[-12:]]
    return "\n".join(lines)
