"""`rig completion`, and the names that the shell is offered."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import click
from click.shell_completion import CompletionItem, get_completion_class

from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.text import clean
from supervisor.opening import open_context

# What a parameter takes is read from how the help shows it, or else from its name.
BY_METAVAR = {
    "SEAT": "seat",
    "ROW": "row",
    "RIG": "rig",
    "TEMPLATE": "template",
    "FILE": "file",
    "F": "file",
    "PATH": "file",
    "DIR": "file",
}
BY_NAME = {"rig": "rig", "team": "template"}


def _names(kind: str, rig: str | None, short: bool) -> Iterable[tuple[str, str]]:
    """Each with a few words about it. With `short`, seats go by their members' names too."""
    from supervisor.spec import shipped
    from supervisor.views.rigs import is_listed

    if kind == "template":
        return [(name, "template") for name in shipped.teams()]
    home = Home.find()
    if not (home.store.exists() or home.address.exists()):
        return []
    with open_context(home) as context:
        store = context.store
        rigs = [one for one in context.store.rigs.all() if is_listed(one)]
        if kind == "rig":
            return [(one.name, one.state) for one in rigs]
        rigs = [one for one in rigs if rig in (None, one.name)]
        if kind == "row":
            return [
                (str(row.id), row.summary) for one in rigs for row in store.rows.page(one.name, None, None, False, 200)
            ]
        return [
            (name + f"@{one.name}" * (len(rigs) > 1), seat.role)
            for one in rigs
            for seat in store.seats.all(one.name)
            for name in (seat.local_name, *[seat.member] * short)
        ]


def _offer(parameter: click.Parameter, context: click.Context, typed: str) -> list[CompletionItem]:
    kinds = _kinds_of(parameter)
    found = []
    rig = context.params.get("rig") or context.find_root().params.get("rig")
    with suppress(RigError, OSError):  # An error would land in the middle of the user's command line.
        pairs = [
            pair
            for kind in kinds
            if kind != "file"
            for pair in _names(kind, rig, bool(typed))
            if pair[0].startswith(typed)
        ]
        found = [CompletionItem(name, help=" ".join(clean(about).split())[:60]) for name, about in pairs]
    return found or [CompletionItem(typed, type="file")] * ("file" in kinds)


def _kinds_of(parameter: click.Parameter) -> list[str]:
    shown = [BY_METAVAR[word] for word in re.findall(r"\w+", parameter.metavar or "") if word in BY_METAVAR]
    return [BY_NAME[parameter.name]] if parameter.name in BY_NAME else list(dict.fromkeys(shown))


def equip(command: click.Command) -> click.Command:
    for parameter in command.params:
        if _kinds_of(parameter):
            parameter.shell_complete = partial(_offer, parameter)  # type: ignore[method-assign]
    for inner in getattr(command, "commands", {}).values():
        equip(inner)
    return command


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print the script that completes commands, seats, rigs, rows and templates.

    Example: eval "$(rig completion bash)"
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(click.get_current_context().find_root().command, {}, "rig", "_RIG_COMPLETE").source())
