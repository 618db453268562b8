"""The commands that a seat runs on its row."""

# The transport and the operations are imported late: see `handing_in`.

import os
from typing import TYPE_CHECKING

import click

from supervisor.cli import options, output
from supervisor.cli.handing_in import hand_in
from supervisor.model.proofs import REJECT_CODES

if TYPE_CHECKING:
    from supervisor.views.rows import RowView

own_row = click.argument("number", type=options.OWN_ROW, required=False, metavar="[ROW]")


def hand_off_notes(command: options.Command) -> options.Command:
    """Add the options with which an author leaves notes for the reviewer."""
    helps = {
        "blast-radius": "For risky files: what could break, for whom, and how to undo it.",
        "look-at": "Where the reviewer should look hardest.",
        "gaps": "What is left undone or untested.",
        "why": "Why it was done this way.",
        "verified": "What was run, and what it showed.",
    }
    for name, text in helps.items():
        command = options.text(name, text)(command)
    return command


def _report_released(row: "RowView", as_json: bool) -> None:
    where = row["state"] if row["state"] in ("done", "blocked", "cancelled") else f"now at {row['stage']}"
    if row["not_needed"] and row["state"] != "done":
        where += ", for a reviewer to confirm that it is not needed"
    if row["attempt_of"] and row["state"] != "blocked":
        where = (
            "out of the race" if row["state"] == "cancelled" else f"submitted to the race for row {row['attempt_of']}"
        )
    message = f"Row {row['id']} is {where}, and you no longer own it."
    if "RIG_SEAT" in os.environ:
        message += " End your turn."
    output.report(row, as_json, message)


@click.command("next")
@options.as_json
def whoami(as_json: bool) -> None:
    """Show your seat, your row with its brief, and the commands that you can use.

    Example: rig next
    """
    from supervisor.cli.transport import call
    from supervisor.ops import stages

    seat = call(stages.whoami)
    work = seat["brief"] or "You own no row. If you have nothing else to do, end your turn."
    if seat["note"]:
        work += f"\n\n{seat['note']}"
    commands = "".join(f"\n  {command}" for command in seat["commands"])
    who = f"You are {seat['seat']}, the {seat['role']}, in {seat['worktree']}."
    output.report(
        seat, as_json, f"{who}\n\n{work}\n\nOpen to you now (end a text with a line that says EOF):{commands}"
    )


@click.command()
@own_row
@options.text("summary", "What changed, and how it was verified.", required=True)
@hand_off_notes
@click.option(
    "--outcome",
    metavar="NAME",
    help="To stop without the work: not-needed, cannot-do, contradicts-tests, or one of the stage's own.",
)
@options.rig
@options.as_json
def done(
    number: int | None, summary: str, outcome: str | None, rig: str | None, as_json: bool, **notes: str | None
) -> None:
    """Submit your committed work for review.

    Example: rig done --summary "Fixed the rounding; the tests pass"
    """
    given_notes = {key: text for key, text in notes.items() if text}
    _report_released(hand_in("done", number, summary, given_notes, outcome), as_json)


@click.command()
@own_row
@options.text("summary", "What was checked. With several success criteria, a numbered line for each.", required=True)
@click.option("--pick", metavar="LABEL", help="In a race: the attempt that is to land, such as A.")
@options.rig
@options.as_json
def approve(number: int | None, summary: str, pick: str | None, rig: str | None, as_json: bool) -> None:
    """Approve the commit that you were given to review.

    The user can also run this on a merged row. That retires the tests which the row replaced.

    Example: rig approve --summary "Read the diff and ran the tests"
    """
    row = hand_in("review", number, summary, None, pick)
    if row["state"] == "done" and row["merged"]:
        output.report(row, as_json, f"The tests that row {number} replaced are no longer in force.")
    else:
        _report_released(row, as_json)


@click.command()
@own_row
@click.option(
    "--reason", required=True, type=click.Choice(REJECT_CODES, case_sensitive=False), help="The kind of fault."
)
@options.text("summary", "Each finding.", required=True)
@options.rig
@options.as_json
def reject(number: int | None, reason: str, summary: str, rig: str | None, as_json: bool) -> None:
    """Send the row back to its author, with your findings.

    \b
    Example: rig reject --reason defect --summary "total() fails on an empty cart"
    """
    _report_released(hand_in("review", number, summary, reason), as_json)


@click.command()
@own_row
@click.option("--on", type=options.NUMBER, metavar="ROW", help="Until another row, of any rig, is finished.")
@click.option("--until", metavar="TIME", help="Until a time, or for a duration.")
@options.text("ask", "Until the user answers this.")
@options.rig
@options.as_json
def block(
    number: int | None, on: int | None, until: str | None, ask: str | None, rig: str | None, as_json: bool
) -> None:
    """Set your row aside until something happens.

    Its work is kept, and your seat is free for other rows.

    Example: rig block --ask "Should refunds round up or down?"
    """
    from supervisor.cli.transport import call
    from supervisor.ops import stages

    _report_released(call(stages.block, number, on, until, ask), as_json)
