"""Options that many commands share."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from supervisor.cli import named_rig
from supervisor.model.errors import BadInput
from supervisor.model.text import MAX_TEXT, decode, duration

Command = Callable[..., Any]


def at_least(least: int) -> Callable[[str], int]:
    """Return a parser for numbers from `least` up to what the store can hold.

    An `IntRange` would print its nineteen-digit maximum in the help.
    """

    def integer(given: str) -> int:
        return int(click.IntRange(least, 1 << 62)(click.INT(given)))

    return integer


NUMBER = at_least(0)
ROW = named_rig.Number("row")
OWN_ROW = named_rig.Number("held")
ASK = named_rig.Number("ask")
MESSAGE = named_rig.Number("message")
SCHEDULE = named_rig.Number("schedule")

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def rig(command: Command) -> Command:
    """Add `--rig NAME`. The command is refused if it is given a number that belongs to another rig."""

    @wraps(command)
    def checked(**given: Any) -> Any:
        named_rig.check_numbers(click.get_current_context())
        return command(**given)

    return click.option("--rig", metavar="NAME", callback=named_rig.inherit, help="The rig to use.")(checked)


def seconds(_: click.Context, __: click.Parameter, value: str | None) -> float | None:
    """Convert an option's duration to seconds."""
    return None if value is None else duration(value)


def read_file(path: str, limit: int = MAX_TEXT) -> bytes:
    """Read a file, or standard input for -. It reads one byte past the limit, so the caller can detect excess."""
    if path == "-":
        return sys.stdin.buffer.read(limit + 1)
    try:
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: str) -> str:
    return decode(read_file(path), "standard input" if path == "-" else path)


def text(name: str, help: str, *, required: bool = False) -> Callable[[Command], Command]:
    """Add the options `--name TEXT` and `--name-file F`, which reach the command as one argument."""
    key = name.replace("-", "_")

    def decorate(command: Command) -> Command:
        @wraps(command)
        def merged(**given: Any) -> Any:
            path = given.pop(f"{key}_file")
            if path is not None:
                if given[key] is not None:
                    raise click.UsageError(f"Give --{name} or --{name}-file, not both.")
                given[key] = read_text(path)
            if required and given[key] is None:
                raise click.UsageError(f"--{name} is required.")
            return command(**given)

        with_file = click.option(
            f"--{name}-file", metavar="F", help="The same, from a file or from - (standard input)."
        )
        return click.option(f"--{name}", metavar="TEXT", help=help)(with_file(merged))

    return decorate


def words_or_file(words: tuple[str, ...], path: str | None) -> str:
    """Return the text that was given either as arguments or in a file."""
    if bool(words) == (path is not None):
        raise click.UsageError("Give the text, or --text-file F (- is standard input), but not both.")
    return " ".join(words) if path is None else read_text(path)


text_file = click.option("--text-file", metavar="F", help="Read the text from a file or from - (standard input).")
trust = click.option("--trust", is_flag=True, help="Mark this repository as trusted for a CLI that requires it.")


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    bad = [pair for pair in given if "=" not in pair[1:]]
    if bad:
        raise BadInput(f"--var {bad[0]} has no value. Write it as NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in given)


variables = click.option(
    "--var", "variables", metavar="K=V", multiple=True, callback=_pairs, help="Set vars.K for the prompts."
)


files = click.option("--file", "files", metavar="PATH", multiple=True, help="Attach a file or a picture. Repeatable.")
