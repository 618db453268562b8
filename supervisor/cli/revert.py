"""`rig revert`."""

from collections.abc import Iterator, Sequence

import click

from supervisor.cli import options, output
from supervisor.cli.queue import brief
from supervisor.cli.transport import call
from supervisor.model.errors import RigError
from supervisor.model.reverts import Tie
from supervisor.model.rows import RowState
from supervisor.model.text import listed
from supervisor.ops import reverts
from supervisor.views.reverts import DependentView, NamedRowView, RevertPreview, RevertView


@click.command()
@click.argument("numbers", nargs=-1, type=options.ROW, metavar="[ROW]...")
@click.option("--mission", metavar="M", help="All that this mission has landed. Its open rows are put on hold.")
@options.text("reason", "Why, for its reviewer.")
@click.option("--dry-run", is_flag=True, help="Show what would go and what depends on it, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.rig
@options.as_json
def revert(
    numbers: tuple[int, ...],
    mission: str | None,
    reason: str | None,
    dry_run: bool,
    yes: bool,
    rig: str | None,
    as_json: bool,
) -> None:
    """Undo rows that have been merged, or a whole mission.

    This queues one new row, which takes them all out and must pass the same gates. It first shows what else depends on
    them, and at a terminal it asks.

    Example: rig revert 7 9 --reason "they broke sign-in"
    """
    shown = None
    if dry_run or not as_json:
        preview = call(reverts.preview, numbers, mission=mission, rig=rig)
        text = "\n".join(_describe(preview))
        asks = output.interactive() and not yes
        if dry_run:
            output.report(preview, as_json, text)
        elif preview["rows"] and not preview["refusal"]:
            (output.say if asks else output.note)(f"{text}\n")
        if preview["refusal"]:
            raise RigError(preview["refusal"])
        if dry_run:
            return
        if asks and preview["rows"] and not click.confirm("Revert?"):
            raise RigError("Nothing was reverted.")
        shown = [row["id"] for row in preview["rows"]]
    row = call(reverts.revert, numbers, reason, mission=mission, rig=rig, shown=shown)
    if as_json or not row["is_new"]:
        for left_out in row["left_out"]:
            output.note(f"Row {left_out['id']} {left_out['text']}.")
    output.report(row, as_json, _outcome(row))


def _outcome(row: RevertView) -> str:
    if not row["held"]:
        return brief(row)
    return f"{brief(row)}\nNow on hold: row {listed(row['held'])}. See: rig queue list"


def _title(row: NamedRowView) -> str:
    return f"Row {row['id']} ({output.first_line(row['summary'], 70)})"


def _describe(preview: RevertPreview) -> Iterator[str]:
    if preview["rows"]:
        yield f"To take out of {preview['base']}, in this order:"
    for row in preview["rows"]:
        brought = f", with row {listed(row['brought'])}" if row["brought"] else ""
        yield f"  {_title(row)}, landed as {row['commit'][:12]}{brought}"
    if preview["conflicts"]:
        yield f"That conflicts in {listed(preview['conflicts'])}, so a builder will write the revert."
    yield from _section("Left out:", [f"{_title(row)} {row['text']}" for row in preview["left_out"]])
    landed = [row for row in preview["dependents"] if row["state"] == RowState.DONE]
    still_open = [row for row in preview["dependents"] if row["state"] != RowState.DONE]
    yield from _section("These landed later, and stay:", _dependents(landed, preview["rig"]))
    yield from _section("These are open, and depend on what goes:", _dependents(still_open, preview["rig"]))
    if preview["rows"] and not preview["dependents"]:
        yield "\nNo other row names them, is built on them or changes the same files."
    held = [f"{_title(row)} is {row['state']}" for row in preview["to_hold"]]
    yield from _section("The mission's open rows will be put on hold, for you to cancel or release:", held)


def _dependents(rows: Sequence[DependentView], rig: str) -> list[str]:
    lines = []
    for row in rows:
        of_rig = "" if row["rig"] == rig else f" (in {row['rig']})"
        lines.append(_title(row) + of_rig)
        # An open row is built on all that landed before it began, which may be a whole mission.
        built_on = [tie["row"] for tie in row["ties"] if tie["kind"] == Tie.BUILT_ON]
        lines += [f"  {tie['text']}" for tie in row["ties"] if tie["kind"] != Tie.BUILT_ON]
        if built_on:
            lines.append(f"  is built on row {listed(built_on)}")
    return lines


def _section(heading: str, lines: Sequence[str]) -> list[str]:
    return ["", heading, *(f"  {line}" for line in lines)] if lines else []
