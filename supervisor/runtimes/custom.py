"""Runtimes that are only a command: the team file's own, the scripted agent and the plain terminal."""

import re
import uuid
from collections.abc import Mapping
from pathlib import Path

from supervisor.model.seats import Seat
from supervisor.runtimes import input_box
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.launching import Command, LaunchContext, option, own_program
from supervisor.runtimes.results import Health


class Custom(Runtime):
    """A CLI that the team file describes under `runtimes`."""

    paste_delay = 0.15
    hooks_advice = "Have it call `rig hook`, or take `hooks: true` out of the team file"
    lacks = ("skills", "mcp")

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.own_hooks = seat.spec.hooks
        self.resumes = bool(seat.spec.resume)
        if not seat.spec.headless:
            self.receipts = seat.spec.hooks
            self.quit = seat.spec.quit

    def describe_permissions(self) -> str:
        return "may do whatever its command allows"

    def takes_model(self) -> bool:
        return any(re.search(r"\{[{%][^}]*\bmodel\b", word) for word in (*self.spec.command, *self.spec.wrap))

    def command(self, plan: LaunchContext) -> Command:
        conversation = plan.conversation or str(uuid.uuid4())
        template = self.spec.resume if plan.conversation else self.spec.command
        words = [plan.render(word, conversation) for word in template]
        chosen = any(conversation in word for word in words)
        return Command([*words, *self.spec.args], conversation=conversation if chosen else None)

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        program = self.spec.command[0]
        # A templated or relative program can only be found once the worktree exists.
        unknowable = "{" in program or ("/" in program and not program.startswith("/"))
        if unknowable:
            return Health()
        return self.check_installed(program, env) or Health()


class Scripted(Runtime):
    """The scripted agent, which runs real commands and has no model."""

    family = "scripted"
    paste_delay = 0
    default_patterns = input_box.patterns("scripted")

    def describe_permissions(self) -> str:
        return "calls no model; its placeholder commits are reviewed and checked, and do not land"

    def command(self, plan: LaunchContext) -> Command:
        return Command([*own_program("scripted_agent"), *option("--resume", plan.conversation)])

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        return Health(billing="nothing")


class Terminal(Runtime):
    """A plain command in a pane. rig never types into it, because it may be a shell."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.receipts = False
        self.resumes = False
        self.quit = None

    def describe_permissions(self) -> str:
        return "runs its command and is never typed into"

    def command(self, plan: LaunchContext) -> Command:
        return Command([*(self.spec.command or [plan.env.get("SHELL", "/bin/sh")]), *self.spec.args])

    def check_health(self, env: Mapping[str, str], repo: Path | None) -> Health:
        return Health()
