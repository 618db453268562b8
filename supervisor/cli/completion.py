"""`rig completion`, and the names that the shell is offered."""

# The team files and the views are imported late, because printing the script does not need them.

import re
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import click
from click.shell_completion import CompletionItem, get_completion_class

from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.seats import Seat
from supervisor.model.text import clean
from supervisor.opening import open_context


class Kind(Enum):
    """What a parameter's value names."""

    SEAT = auto()
    ROW = auto()
    RIG = auto()
    TEMPLATE = auto()
    FILE = auto()


class Candidate(NamedTuple):
    name: str
    description: str


# What a parameter takes is read from how the help shows it, or else from its name.
BY_METAVAR = {
    "SEAT": Kind.SEAT,
    "ROW": Kind.ROW,
    "RIG": Kind.RIG,
    "TEMPLATE": Kind.TEMPLATE,
    "FILE": Kind.FILE,
    "F": Kind.FILE,
    "PATH": Kind.FILE,
    "DIR": Kind.FILE,
}
BY_NAME = {"rig": Kind.RIG, "team": Kind.TEMPLATE}


def _candidates(kind: Kind, rig_name: str | None, short_names: bool) -> list[Candidate]:
    """Return the names of one kind. With `short_names`, a seat is also offered under its member name."""
    from supervisor.spec import shipped
    from supervisor.views.rigs import is_listed

    if kind is Kind.FILE:  # The shell lists files itself.
        return []
    if kind is Kind.TEMPLATE:
        return [Candidate(name, "template") for name in shipped.teams()]
    home = Home.find()
    if not (home.store.exists() or home.address.exists()):
        return []
    with open_context(home) as context:
        store = context.store
        rigs = [rig for rig in store.rigs.all() if is_listed(rig)]
        if kind is Kind.RIG:
            return [Candidate(rig.name, rig.state) for rig in rigs]
        rigs = [rig for rig in rigs if rig_name in (None, rig.name)]
        candidates = []
        for rig in rigs:
            if kind is Kind.ROW:
                rows = store.rows.page(rig.name, None, None, False, 200)
                candidates += [Candidate(str(row.id), row.summary) for row in rows]
            else:
                suffix = f"@{rig.name}" if len(rigs) > 1 else ""
                candidates += _seat_candidates(store.seats.all(rig.name), suffix, short_names)
        return candidates


def _seat_candidates(seats: list[Seat], suffix: str, short_names: bool) -> list[Candidate]:
    candidates = []
    for seat in seats:
        candidates.append(Candidate(seat.local_name + suffix, seat.role))
        if short_names:
            candidates.append(Candidate(seat.member + suffix, seat.role))
    return candidates


def _offer(parameter: click.Parameter, context: click.Context, typed: str) -> list[CompletionItem]:
    kinds = _kinds_of(parameter)
    rig = context.params.get("rig") or context.find_root().params.get("rig")
    candidates = []
    try:
        for kind in kinds:
            candidates += _candidates(kind, rig, bool(typed))
    except (RigError, OSError):  # An error would be printed in the middle of the user's command line.
        candidates = []
    items = []
    for name, description in candidates:
        if name.startswith(typed):
            items.append(CompletionItem(name, help=" ".join(clean(description).split())[:60]))
    if not items and Kind.FILE in kinds:
        return [CompletionItem(typed, type="file")]
    return items


def _kinds_of(parameter: click.Parameter) -> list[Kind]:
    if parameter.name in BY_NAME:
        return [BY_NAME[parameter.name]]
    words = re.findall(r"\w+", parameter.metavar or "")
    kinds = [BY_METAVAR[word] for word in words if word in BY_METAVAR]
    return list(dict.fromkeys(kinds))


def add_completion(command: click.Command) -> None:
    """Make the parameters of a command and of its subcommands offer names to the shell."""
    for parameter in command.params:
        if _kinds_of(parameter):
            parameter.shell_complete = partial(_offer, parameter)  # type: ignore[method-assign]
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            add_completion(subcommand)


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print a tab-completion script for your shell.

    It completes commands, seats, rigs, rows and templates.

    Example: eval "$(rig completion bash)"
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(click.get_current_context().find_root().command, {}, "rig", "_RIG_COMPLETE").source())
