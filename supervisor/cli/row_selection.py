"""The arguments with which a command takes one row or many."""

# The check of --rig is imported late, because it is rarely needed.

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.model.errors import BadInput
from supervisor.model.rows import PRIORITIES, RowState
from supervisor.model.text import counted, listed
from supervisor.ops.bulk import RowChoice
from supervisor.views.rows import RowView

OPEN_STATES = (RowState.DRAFT, RowState.QUEUED, RowState.ACTIVE, RowState.BLOCKED)


def rows(command: options.Command) -> options.Command:
    """Add the arguments and filters that select rows."""
    decorators: list[Callable[[Any], Any]] = [
        click.argument("words", nargs=-1, metavar="[ROW | FIRST-LAST]..."),
        click.option("--by", metavar="SEAT", help="Only rows that this seat filed, or `human`."),
        click.option("--state", type=click.Choice(list(map(str, OPEN_STATES))), help="Only rows in this state."),
        click.option("--mission", metavar="M", help="Only rows of this mission."),
        click.option("--priority", type=click.Choice(PRIORITIES), help="Only rows of this priority."),
        click.option("--held", is_flag=True, help="Only rows that are on hold."),
        click.option("--dry-run", is_flag=True, help="List the rows, and change nothing."),
        options.rig,
        options.as_json,
    ]
    for option in reversed(decorators):
        command = option(command)
    return command


def read(words: Sequence[str], filters: RowChoice) -> RowChoice:
    """Parse row numbers and ranges, and combine them with the filters."""
    numbers = []
    ranges = []
    for word in " ".join(words).replace(",", " ").split():
        match = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", word)
        if not match:
            raise BadInput(f"{word} is neither a row's number nor a range such as 4-9. See: rig queue list")
        if not match[2]:
            numbers.append(int(match[1]))
        elif int(match[1]) <= int(match[2]):
            ranges.append([int(match[1]), int(match[2])])
        else:
            raise BadInput(f"The range {word} runs backwards. Put the lower number first.")
    if "" in filters.values():
        raise BadInput("A filter is empty, so nothing was done. Give it a value, or leave it out.")
    return {**filters, "numbers": numbers, "ranges": ranges}


def only_row(choice: RowChoice, rig: str | None, dry_run: bool) -> int | None:
    """Return the row's number if exactly one row was named, with no filter. The reply is then a row, not a list."""
    if dry_run or len(choice["numbers"]) != 1 or any(value for name, value in choice.items() if name != "numbers"):
        return None
    if rig:
        from supervisor.ops import rig_scope

        call(rig_scope.confirm, rig, {rig_scope.ROW: choice["numbers"][0]})
    return choice["numbers"][0]


def _columns(row: RowView) -> output.Cells:
    return {"id": row["id"], "state": row["state"], "created_by": row["created_by"], "summary": row["summary"]}


def report(changed: list[RowView], verb: str, dry_run: bool, as_json: bool) -> None:
    if dry_run or not changed:
        output.table(changed, _columns, as_json, "No open row fits.")
    else:
        output.report(
            changed, as_json, f"{verb} {counted(len(changed), 'row')}: {listed(row['id'] for row in changed)}."
        )
