"""A group whose commands are imported only when they are needed."""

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
        if ctx.resilient_parsing:  # The shell is asking.
            from supervisor.cli.completion import equip

            equip(self)
        return super().parse_args(ctx, args)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        if cmd_name not in self.modules and ctx.resilient_parsing:
            return click.Command(cmd_name)
        if cmd_name not in self.modules:
            raise click.UsageError(f"There is no command {cmd_name}. {suggest(cmd_name, self.list_commands(ctx))}", ctx)
        module = importlib.import_module(f"supervisor.cli.{self.modules[cmd_name]}")
        command = next(one for one in vars(module).values() if isinstance(one, click.Command) and one.name == cmd_name)
        if ctx.resilient_parsing:
            from supervisor.cli.completion import equip

            equip(command)
        return command
