"""`rig queue why`, `claim`, `move`, `hold`, `release` and `cancel`."""

import os
from typing import Unpack

import click

from supervisor.cli import options, output, row_selection
from supervisor.cli.queue import brief, numbered
from supervisor.cli.transport import call
from supervisor.model.names import HUMAN
from supervisor.model.text import listed
from supervisor.ops import bulk, rows, steering
from supervisor.views.why import WaitView


def _describe_wait(row: WaitView, rig: str) -> str:
    of_rig = "" if row["rig"] == rig else f" of {row['rig']}"
    asks = "".join(f" (see ask {ask}: rig asks)" for ask in row["asks"] if f"answer {ask}" not in row["reason"])
    cause = f"\n    It asks: {row['cause']}" if row["cause"] else ""
    return (
        f"Row {row['id']}{of_rig} ({row['summary']}) is {row['state']} at {row['stage']}: {row['reason']}{asks}{cause}"
    )


@click.command()
@numbered
@options.rig
@options.as_json
def why(number: int, rig: str | None, as_json: bool) -> None:
    """Say exactly what a row waits for.

    Example: rig queue why 7
    """
    explanation = call(steering.why, number)
    lines = [_describe_wait(explanation, explanation["rig"])]
    if not explanation["waits_for"]:
        lines += [f"  {seat['seat']} {seat['reason']}" for seat in explanation["seats"]]
    lines += [f"  {_describe_wait(row, explanation['rig'])}" for row in explanation["chain"]]
    output.report(explanation, as_json, "\n".join(lines))


@click.command()
@click.argument("number", type=options.ROW, required=False, metavar="[ROW]")
@options.rig
@options.as_json
def claim(number: int | None, rig: str | None, as_json: bool) -> None:
    """Take a row to work on yourself.

    You get a worktree for it. Without ROW, you get the next row that you may take.

    Example: rig queue claim 7
    """
    row = call(steering.claim, number, rig)
    message = row["brief"]
    if row["owner"] == HUMAN:
        message += f"\n\nIt is yours, in: cd {row['worktree']}\nTo give it back: rig queue move {row['id']}"
    output.report(row, as_json, message)


@click.command()
@numbered
@click.option("--to", metavar="SEAT", help="The new owner. Default: the next free seat.")
@options.rig
@options.as_json
def move(number: int, to: str | None, rig: str | None, as_json: bool) -> None:
    """Give a row, with its work so far, to another seat.

    Example: rig queue move 7 --to builder-2
    """
    row = call(steering.reassign, number, to)
    output.report(row, as_json, f"Row {number} goes to {row['owner'] or row['assignee'] or 'the next free seat'}.")


@click.command()
@options.text("reason", "Why.")
@row_selection.rows
def hold(
    words: tuple[str, ...],
    reason: str | None,
    dry_run: bool,
    rig: str | None,
    as_json: bool,
    **filters: Unpack[bulk.RowChoice],
) -> None:
    """Put rows on hold. They do not move on or merge until you release them.

    Example: rig queue hold 7 9-12 --reason "after the release"
    """
    choice = row_selection.read(words, filters)
    reason = reason or "no reason was given"
    number = row_selection.only_row(choice, rig, dry_run)
    if number is None:
        row_selection.report(call(bulk.hold, choice, rig, dry_run, reason), "Held", dry_run, as_json)
        return
    row = call(steering.hold, number, reason)
    output.report(row, as_json, f"Row {number} is on hold. To go on: rig queue release {number}")


@click.command()
@row_selection.rows
def release(
    words: tuple[str, ...], dry_run: bool, rig: str | None, as_json: bool, **filters: Unpack[bulk.RowChoice]
) -> None:
    """Release held rows, unblock blocked rows, or queue complete drafts.

    A seat can release only its own holds. The user can release any. A range or a filter releases only holds, unless
    you add --state blocked or --state draft.

    Example: rig queue release 7
    """
    choice = row_selection.read(words, filters)
    number = row_selection.only_row(choice, rig, dry_run)
    if number is None:
        row_selection.report(call(bulk.release, choice, rig, dry_run), "Released", dry_run, as_json)
        return
    row = call(steering.release, number)
    lifted = [f"Lifted the hold of {entry['by']}: {entry['reason']}" for entry in row["lifted"]]
    remaining = [f"{entry['by']} still holds it." for entry in row["holds"]]
    output.report(row, as_json, "\n".join([*lifted, *remaining, brief(row)]))


@click.command()
@click.option("--yes", is_flag=True, help="Do not ask, even if other rows are affected.")
@row_selection.rows
def cancel(
    words: tuple[str, ...], yes: bool, dry_run: bool, rig: str | None, as_json: bool, **filters: Unpack[bulk.RowChoice]
) -> None:
    """Cancel rows. Their branches and their files are kept.

    An epic's open children are cancelled with it. If other rows are affected, they are named, and on a terminal you
    are asked first.

    Example: rig queue cancel --by builder --state queued
    """
    choice = row_selection.read(words, filters)
    number = row_selection.only_row(choice, rig, dry_run)
    preview = call(bulk.preview_cancel, choice, rig)
    is_asked = bool(preview["effects"]) and not (yes or dry_run or as_json) and _user_can_answer()
    if is_asked:
        output.say("\n".join([f"Cancelling row {listed(preview['rows'])} affects other rows.", *preview["effects"]]))
        click.confirm("Go on?", abort=True)
    if number is None:
        row_selection.report(call(bulk.cancel, choice, rig, dry_run), "Cancelled", dry_run, as_json)
    else:
        row = call(rows.cancel, number)
        kept = f" Its commits stay on {row['branch']}." if row["branch"] else ""
        if row["pull"]:  # Its reason says what becomes of that.
            kept += f"\nIt was {row['reason']}: {row['pull']}"
        output.report(row, as_json, f"Row {number} is cancelled.{kept}")
    if preview["effects"] and not is_asked:
        output.note("\n".join(preview["effects"]))


def _user_can_answer() -> bool:
    """Say whether a person is at the terminal. A seat's commands may have one too, which nobody types into."""
    return output.interactive() and not os.environ.get("RIG_LAUNCH_ID")
