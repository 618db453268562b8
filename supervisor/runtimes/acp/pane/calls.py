"""One tool call, put together from the updates that an agent sends about it."""

import difflib
import re
import shlex
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from acp import schema

from supervisor.model.actions import ActionKind
from supervisor.runtimes.parsing import json_object, number, patched_files

Update = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
EDITS = ("edit", "delete", "move")
LONGEST_OUTPUT = 20_000
MOST_DIFF_LINES = 60
# One `rig` command, with nothing in it that a shell would expand or run.
RIG_COMMAND = r"""rig(?: |[\w@%+=:,./-]|'[^']*'|"[^"$`\\]*")*"""


class Outcome(NamedTuple):
    succeeded: bool
    status: int | None
    output: str


@dataclass
class Call:
    title: str = ""
    kind: str = ""
    status: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    locations: list[str] = field(default_factory=list)
    diffs: list[schema.FileEditToolCallContent] = field(default_factory=list)
    text: str = ""
    raw_output: Any = None
    is_shown: bool = False

    def take(self, update: Update) -> None:
        """Take in an update, which has only what has changed."""
        self.title = update.title or self.title
        if update.kind and update.kind != "other":  # That says nothing: Goose calls every tool so.
            self.kind = update.kind
        self.status = update.status or self.status
        self.locations = [location.path for location in update.locations or ()] or self.locations
        self.raw_output = update.raw_output or self.raw_output
        if update.content is not None:
            self.text = "\n".join(filter(None, map(_text_of, update.content)))
            self.diffs = [
                item for item in update.content if isinstance(item, schema.FileEditToolCallContent)
            ] or self.diffs
        if isinstance(update.raw_input, dict):
            self.arguments |= update.raw_input
        elif isinstance(update.raw_input, str):  # A patch, from OpenAI's models.
            self.locations = self.locations or patched_files(update.raw_input)
        elif not (self.arguments or self.is_over):  # Kimi sends them as text, until it has been allowed.
            self.arguments = json_object(self.text) or {}

    @property
    def is_over(self) -> bool:
        return self.status in ("completed", "failed")

    @property
    def command(self) -> str:
        command = self.arguments.get("command") if self.kind in ("execute", "") else None
        if isinstance(command, list):
            return shlex.join(map(str, command))
        return command if isinstance(command, str) else ""

    @property
    def is_shell(self) -> bool:
        """Whether it surely runs a command, and is no other tool with an argument of that name. Goose gives no kind."""
        return bool(self.command) and (self.kind == "execute" or self.title.startswith("shell "))

    @property
    def is_rig_command(self) -> bool:
        is_plain = re.fullmatch(RIG_COMMAND, self.command.strip()) is not None
        return self.is_shell and is_plain and self.command.split()[0] == "rig"

    @property
    def paths(self) -> list[str]:
        named = [self.arguments[key] for key in ("path", "file_path") if isinstance(self.arguments.get(key), str)]
        return list(dict.fromkeys([diff.path for diff in self.diffs] or self.locations or named))

    @property
    def action(self) -> tuple[ActionKind, str] | None:
        """What the row's record is to hold of it. A call that only reads has no place there."""
        if self.is_shell:
            return ActionKind.COMMAND, self.command
        is_edit = self.kind in EDITS or (not self.kind and self.title.startswith(("write ", "edit ")))
        return (ActionKind.EDIT, "\n".join(self.paths)) if is_edit and self.paths else None

    def request(self) -> str:
        """Return what a person must see to allow it."""
        if self.is_shell:
            return f"$ {self.command}"
        lines = [self.title, *self.paths]
        for diff in self.diffs:
            changes = list(
                difflib.unified_diff((diff.old_text or "").splitlines(), diff.new_text.splitlines(), lineterm="")
            )
            lines += changes[2 : 2 + MOST_DIFF_LINES]
            if len(changes) > 2 + MOST_DIFF_LINES:
                lines.append(f"... and {len(changes) - 2 - MOST_DIFF_LINES} more lines")
        if self.arguments and not self.diffs:
            lines += [f"{name}: {str(value)[:2000]}" for name, value in self.arguments.items()]
        return "\n".join(lines)

    def outcome(self, exit_pattern: str) -> Outcome:
        """Return how it ended. Agents give a command's exit status as a number, in words, or not at all."""
        raw = self.raw_output.get("output") if isinstance(self.raw_output, dict) else self.raw_output
        output = raw if isinstance(raw, str) else self.text
        status = number(self.raw_output, "exit_code") or number(self.raw_output, "exitCode")
        in_words = re.search(exit_pattern, output) if exit_pattern and self.command else None
        if in_words:
            status = int(in_words[1][:9])
            output = output[: in_words.start()] + output[in_words.end() :]
        if len(output) > LONGEST_OUTPUT:
            output = f"{output[: LONGEST_OUTPUT // 2]}\n...\n{output[-LONGEST_OUTPUT // 2 :]}"
        succeeded = self.status == "completed" and not status
        return Outcome(succeeded, 0 if succeeded else int(status or 0) or None, output)


def _text_of(item: object) -> str:
    if isinstance(item, schema.ContentToolCallContent) and isinstance(item.content, schema.TextContentBlock):
        return item.content.text
    return ""
