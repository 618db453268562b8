"""The options that give a row's fields, made from their one declaration."""

from collections.abc import Callable
from typing import Any, cast

import click

from supervisor.cli import options
from supervisor.model.errors import BadInput
from supervisor.model.row_fields import ROW_FIELDS, Declared, RowFields


def row_options(command: options.Command) -> options.Command:
    """Add an option for each field of a row. The command passes them to `given_fields`."""
    command = options.rig(options.as_json(command))
    for declared in reversed(ROW_FIELDS.values()):
        command = _option(declared)(command)
    return command


def _option(declared: Declared) -> Callable[[options.Command], options.Command]:
    name = declared.name.replace("_", "-")
    field = declared.field
    if declared.type is bool:
        return click.option(f"--{name}/--no-{name}", default=None, help=field.help)
    if declared.is_list:
        return click.option(f"--{name}", metavar=field.metavar, multiple=True, help=f"{field.help} Repeatable.")
    if field.from_file:
        return options.text(name, field.help)
    return click.option(f"--{name}", metavar=field.metavar, help=field.help)


def given_fields(values: dict[str, Any]) -> RowFields:
    """Return the fields whose options were given."""
    fields = {}
    for name, value in values.items():
        declared = ROW_FIELDS[name]
        if value is None or value == ():
            continue
        if not declared.is_list:
            fields[name] = _count(declared, value) if declared.type is int else value
        elif declared.type is int:
            fields[name] = _row_numbers(name, value)
        else:
            fields[name] = list(value)
    return cast(RowFields, fields)


def _count(declared: Declared, text: str) -> int:
    word = text.strip()
    if not word:
        return int(declared.empty)
    if not (word.isascii() and word.isdigit() and len(word) < 19):
        raise BadInput(f"--{declared.name} {word[:80]} is not a whole number. Write it like --{declared.name} 3.")
    return int(word)


def _row_numbers(option: str, values: tuple[str, ...]) -> list[int]:
    words = " ".join(values).replace(",", " ").split()
    for word in words:
        if not (word.isascii() and word.isdigit() and len(word) < 19):
            raise BadInput(f"--{option} {word} is not a row's number. See: rig queue list")
    return [int(word) for word in words]
