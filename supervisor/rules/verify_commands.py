"""A row's own commands. rig runs them, so each must be exactly what the user saw."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from supervisor.model.errors import BadInput
from supervisor.model.rows import Row
from supervisor.rules import flows

MAX_COMMANDS = 20
MAX_BYTES = 1000
# For example: `- **VERIFY:** make test`.
PLAN_LINE = r"(?:[-*+]\s+)?\**VERIFY\**\s*:(?:\*\*)?\s*(.*)"  # In capitals, since `Verify:` often begins a sentence.
HEADING = "Commands that rig runs on this machine, as you, and that must exit 0"


def accept(given: Iterable[str], most: int = MAX_COMMANDS) -> tuple[str, ...]:
    """Check a caller's commands. Empty ones are dropped, and the others are never altered within."""
    commands = tuple(dict.fromkeys(filter(None, (command.strip() for command in given))))
    if len(commands) > most:
        raise BadInput(f"A row has at most {most} commands to verify it. Put them in a script, and name that.")
    for command in commands:
        if len(command.encode(errors="replace")) > MAX_BYTES:
            raise BadInput(f"A command to verify is over {MAX_BYTES:,} bytes. Put it in a script, and name that.")
        unseen = next(filter(_cannot_be_seen, command), None)
        if unseen:
            raise BadInput(
                f"A command to verify is one line of visible text, and this has the character {unseen!a}. "
                "Take that out, or give each line by itself."
            )
    return commands


def _cannot_be_seen(character: str) -> bool:
    return character != "\t" and unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")


def from_plan(written: str) -> str:
    """Read the command in what follows `VERIFY:`. To a shell, backticks among other words would be a command too."""
    # One code span, such as `` `make test` ``, and at most a full stop.
    span = re.fullmatch(r"(`+)((?:(?!\1).)+)\1\.?", written)
    if span:
        return span[2]
    if re.fullmatch(r"(?i)(none|n/a)\.?", written):
        return ""
    if not written or "`" in written:
        raise BadInput("A VERIFY line holds one command and nothing else. Put any other words under VALIDATION.")
    return written


def require_landing(row: Row) -> None:
    """Refuse commands on a row that lands nothing. A flow that sorts rows into other flows may yet land it."""
    is_sorted = any(to.startswith(flows.FLOW) for stage in row.stages for to in stage.outcomes.values())
    if row.verify and not (row.lands or is_sorted or row.finished):
        raise BadInput(
            f"The flow {row.flow} lands nothing, so there is no merged result for a command to verify. "
            "Choose a flow that lands, or go without the command."
        )


def listing(commands: Mapping[str, Sequence[str]]) -> str:
    """Show each in full, after the name of its task. It is no template, so that no repository can leave one out."""
    lines = [f"  {name}: {command}" for name, of_task in commands.items() for command in of_task]
    return "\n".join([HEADING, *lines]) if lines else ""
