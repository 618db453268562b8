"""The commands that a seat runs on its row."""

import os

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.model.proofs import REJECT_CODES
from supervisor.ops import stages
from supervisor.views.rows import RowView

held = click.argument("number", type=options.HELD_ROW, required=False, metavar="[ROW]")


def hand_off_notes(command: options.Command) -> options.Command:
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


def _freed(row: RowView, as_json: bool) -> None:
    where = row["state"] if row["state"] in ("done", "blocked", "cancelled") else f"now at {row['stage']}"
    if row["not_needed"] and row["state"] != "done":
        where += ", for a reviewer to confirm that it is not needed"
    output.report(
        row,
        as_json,
        f"Row {row['id']} is {where}, and you no longer hold it." + " End your turn." * ("RIG_SEAT" in os.environ),
    )


@click.command("next")
@options.as_json
def whoami(as_json: bool) -> None:
    """Who I am, my row and its brief, and the commands open to me.

    Example: rig next
    """
    me = call(stages.whoami)
    holding = me["brief"] or "You hold no row. If you have nothing in hand, end your turn."
    holding += f"\n\n{me['note']}" * bool(me["note"])
    commands = "".join(f"\n  {command}" for command in me["commands"])
    who = f"You are {me['seat']}, the {me['role']}, in {me['worktree']}."
    output.report(
        me, as_json, f"{who}\n\n{holding}\n\nOpen to you now (end a text with a line that says EOF):{commands}"
    )


@click.command()
@held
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
    """Hand in my committed work.

    Example: rig done --summary "Fixed the rounding; the tests pass"
    """
    _freed(call(stages.done, number, summary, {key: text for key, text in notes.items() if text}, outcome), as_json)


@click.command()
@held
@options.text("summary", "What was checked. With several success criteria, a numbered line for each.", required=True)
@options.rig
@options.as_json
def approve(number: int | None, summary: str, rig: str | None, as_json: bool) -> None:
    """Pass the commit that I was given to review.

    From the user, on a row that has landed, it says that the tests which the row replaced may go.

    Example: rig approve --summary "Read the diff and ran the tests"
    """
    row = call(stages.review, number, summary)
    if row["state"] == "done" and row["merged"]:
        output.report(row, as_json, f"The tests that row {number} replaced are no longer in force.")
    else:
        _freed(row, as_json)


@click.command()
@held
@click.option(
    "--reason", required=True, type=click.Choice(REJECT_CODES, case_sensitive=False), help="The kind of fault."
)
@options.text("summary", "Each finding.", required=True)
@options.rig
@options.as_json
def reject(number: int | None, reason: str, summary: str, rig: str | None, as_json: bool) -> None:
    """Return the row to its author, with my findings.

    \b
    Example: rig reject --reason defect --summary "total() fails on an empty cart"
    """
    _freed(call(stages.review, number, summary, reason), as_json)


@click.command()
@held
@click.option("--on", type=options.ROW, metavar="ROW", help="Until another row is finished.")
@click.option("--until", metavar="TIME", help="Until a time, or for a duration.")
@options.text("ask", "Until the human answers this.")
@options.rig
@options.as_json
def block(
    number: int | None, on: int | None, until: str | None, ask: str | None, rig: str | None, as_json: bool
) -> None:
    """Park my row, with its work, and free me.

    Example: rig block --ask "Should refunds round up or down?"
    """
    _freed(call(stages.block, number, on, until, ask), as_json)
