"""A group whose commands are imported only when they are needed."""

# Completion is imported late, because only the shell needs it.

import importlib
from collections.abc import Mapping
from typing import ClassVar

import click

from supervisor.model.text import suggest


class Lazy(click.Group):
    modules: ClassVar[Mapping[str, str]] = {}  # The module of each command that is not defined beside the group.

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self.modules]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # The shell is asking for completions.
            from supervisor.cli.completion import add_completion

            add_completion(self)
        return super().parse_args(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        if cmd_name not in self.modules and ctx.resilient_parsing:
            return click.Command(cmd_name)
        if cmd_name not in self.modules:
            raise click.UsageError(f"There is no command {cmd_name}. {suggest(cmd_name, self.list_commands(ctx))}", ctx)
        module = importlib.import_module(f"supervisor.cli.{self.modules[cmd_name]}")
        commands = [value for value in vars(module).values() if isinstance(value, click.Command)]
        command = next(command for command in commands if command.name == cmd_name)
        if ctx.resilient_parsing:
            from supervisor.cli.completion import add_completion

            add_completion(command)
        return command
