"""`--rig NAME`, which every command either obeys or refuses."""

# The transport is imported late, so that `rig --help` does not load the store.

from collections.abc import Sequence

import click


class Number(click.ParamType[int]):
    """The number of something that belongs to a rig."""

    name = "integer"

    def __init__(self, kind: str) -> None:
        self.kind = kind

    def convert(self, value: str | int, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return int(click.IntRange(0, 1 << 62)(click.INT(value)))


def inherit(context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    """Return the value of --rig, whether it came before the command or after it."""
    if value == "":  # As from a variable that is not set.
        raise click.UsageError("--rig is empty, so nothing was done. Name a rig, or leave it out.")
    outer = context.parent
    while outer:
        earlier = outer.params.get("rig")
        if value and earlier and value != earlier:
            raise click.UsageError(f"--rig names both {earlier} and {value}, so nothing was done. Name one.")
        value = value or earlier
        outer = outer.parent
    return value


def check_numbers(context: click.Context) -> None:
    """Refuse, before the command runs, a number that belongs to another rig than the one named."""
    if not context.params["rig"]:
        return
    from supervisor.cli.transport import call
    from supervisor.ops import rig_scope

    for parameter in context.command.params:
        if isinstance(parameter.type, Number):
            given = context.params[parameter.name or ""]
            for number in given if isinstance(given, tuple) else [given]:
                call(rig_scope.confirm, context.params["rig"], {parameter.type.kind: number})


def require_rig_option(root: click.Context, command: click.Command, words: Sequence[str]) -> None:
    """Refuse `rig --rig NAME COMMAND` for a command that is about no one rig."""
    path = ["rig", command.name or ""]
    for word in words:
        if not isinstance(command, click.Group) or word not in command.list_commands(root):
            break
        path.append(word)
        command = command.get_command(root, word) or command
    only_lists = isinstance(command, click.Group) and not command.invoke_without_command
    if not only_lists and all("--rig" not in parameter.opts for parameter in command.params):
        raise click.UsageError(f"`{' '.join(path)}` takes no --rig, so nothing was done. Leave that out.", root)
