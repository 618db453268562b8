"""What a runtime is given to launch a seat, and what it gives back."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.model.settings import Server


class LaunchContext(NamedTuple):
    """All that a runtime is told about one launch of a seat."""

    repo: Path
    folder: Path  # The seat's own, outside its worktree.
    role: str  # The text of the role's prompt.
    role_file: Path  # The file that holds the role's prompt.
    hook: str  # A shell command that files a hook event. See `hook_for` for what else it can do.
    conversation: str | None  # The id of the conversation to resume, if any.
    shared: Sequence[Path]  # What a sandbox must let the agent write, to commit and to call `rig`.
    state: Path  # rig's own state, which a sandbox must not let the agent write.
    env: Mapping[str, str]
    render: Callable[[str, str], str]  # Fills in one templated argument, given the conversation's id.
    guard: str | None  # A shell command for the pre-tool hook; see `Runtime.tools`.
    own: Path  # For what the CLI itself writes. Unlike the rest of `folder`, it is writable inside our sandbox.
    writable: Sequence[Path]  # Beside the worktree: the scratch folder, `write_roots` and what the human has granted.
    skills: Path  # Holds NAME/SKILL.md for each of `spec.skills`. It is `skills`, alone in its parent.
    servers: Mapping[str, Server]
    passed: Sequence[str]  # Variables of the seat's that its MCP servers need too.
    locate: Callable[[str], str] = str  # Returns the path of one of the user's programs.

    def hook_for(self, event: str) -> str:
        """Return the shell command for a hook event.

        With `start` it may print a reminder. With `prompt` it prints the seat's news. With `stop` it may print JSON
        that continues the turn. With `quiet` it wakes nobody, and the supervisor's next pass reads it.
        """
        argument = {"SessionStart": " start", "UserPromptSubmit": " prompt", "Stop": " stop"}
        argument |= dict.fromkeys(("PostToolUse", "PostToolUseFailure", "StatusLine"), " quiet")
        return self.hook + argument.get(event, "")


class Command(NamedTuple):
    """A command line to run, with the files to write first and the variables to set."""

    words: Sequence[str]
    files: Mapping[Path, str] = {}
    env: Mapping[str, str] = {}
    conversation: str | None = None  # The conversation's id, if rig chose it.


class SandboxNeeds(NamedTuple):
    """What a CLI needs from the user's home inside rig's sandbox. Missing paths are skipped."""

    shared: Sequence[Path] = ()  # Its login, which it must be able to refresh.
    fixed: Sequence[Path] = ()  # Read-only, even inside a writable folder, such as settings that can run code.
    private: Sequence[Path] = ()  # Folders of which each seat gets its own, such as that of conversations.
    variables: str = r"\w+_API_KEY|(ANTHROPIC|OPENAI|GEMINI|GOOGLE)_\w+"  # A pattern for the credentials it keeps.
    copied: Sequence[Path] = ()  # JSON logins in a private folder, which it replaces. Each is kept in step with a copy.


def option(flag: str, value: str | None) -> list[str]:
    """Return a flag with its value, or nothing if there is no value."""
    return [flag, value] if value else []


def own_program(module: str) -> list[str]:
    """Return the command that runs a module of this package."""
    return [sys.executable, "-EP", "-m", f"supervisor.runtimes.{module}"]
