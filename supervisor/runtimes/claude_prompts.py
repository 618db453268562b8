"""Claude Code's hook for a permission prompt, in a seat where nobody is there to answer one.

The guard has already let the call through. Claude Code still asks before it changes a file such as `.npmrc`, whatever
its rules allow. That is ordinary work here, and the gate looks at what lands.

usage: python -m supervisor.runtimes.claude_prompts FOLDER... <EVENT
"""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

FILE_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = ("Bash", "Monitor")
DENIED = "Claude Code wants a person to allow this, and nobody is at this terminal."
# Its own check on these catches what the guard cannot know, such as a variable that turns out to be empty.
# For example: `rm -rf $DIR`, `rm *`, `rm ../x` or `rmdir /x`.
WIDE_REMOVAL = r"""\brm(dir)?\b[^;&|\n]*([$*~`]|\.\.|\s["']?(/|\./?["']?(\s|;|$)))"""


def objection(event: Mapping[str, Any], folders: Sequence[Path]) -> str | None:
    """Say why the call is denied, and what the model can do. The seat may write in `folders`; its worktree is first."""
    tool = event.get("tool_name")
    arguments = event.get("tool_input") or {}
    if tool not in (*FILE_TOOLS, *SHELL_TOOLS):
        return "Do without this tool, or say what you need with: rig ask"
    if tool in SHELL_TOOLS:
        command = str(arguments.get("command")).replace(f"{folders[0]}/", "./")
        if re.search(WIDE_REMOVAL, command):
            return "Remove files in a command of its own, and name each by its plain path."
    else:
        path = Path(folders[0], arguments.get("file_path") or arguments.get("notebook_path") or "/").resolve()
        if not any(path.is_relative_to(folder.resolve()) for folder in folders):
            return "That file is outside your worktree. Use $RIG_SCRATCH, or: rig guard ask FOLDER"
    if "permission_suggestions" not in event:  # It has none to make when an `ask` rule is the cause.
        return "A rule in its settings says so. If it is needed, say why with: rig ask"
    return None


def main() -> None:
    decision = {"behavior": "allow"}
    reason = objection(json.load(sys.stdin.buffer), [Path(folder) for folder in sys.argv[1:]])
    if reason:
        decision = {"behavior": "deny", "message": f"{DENIED} {reason}"}
    print(json.dumps({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}))


if __name__ == "__main__":
    main()
