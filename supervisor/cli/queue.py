"""`rig queue`."""

from typing import Any

import click

from supervisor.cli import options, output
from supervisor.cli.lazy import Lazy
from supervisor.cli.transport import call
from supervisor.host import uploads
from supervisor.model.errors import BadInput
from supervisor.model.names import HUMAN
from supervisor.model.rows import RowState
from supervisor.ops import rows
from supervisor.rules.contract import FIELDS
from supervisor.session import Data

SHOWN = (
    *("id", "rig", "summary", "flow", "stage", "state", "reason", "owner", "destination", "assignee", "authors"),
    *("priority", "scope", "after", "mission", "slice", "base", "branch", "head"),
)
numbered = click.argument("number", type=options.ROW, metavar="ROW")


def row_options(command: options.Command) -> options.Command:
    every = [
        options.text("summary", "One line that says what is wanted."),
        options.text("body", "The details. Sections such as `## Success` fill the contract."),
        click.option("--destination", metavar="SEAT", help="The seat for the first stage."),
        click.option("--flow", metavar="F", help="change, feature, bug, task, feedback, or one of the team file's."),
        click.option("--scope", metavar="GLOB", multiple=True, help="Paths that it may change. Repeatable."),
        click.option("--after", metavar="ROW", multiple=True, help="A row that must be done first. Repeatable."),
        click.option("--priority", metavar="P", help="routine, urgent or critical."),
        click.option("--mission", metavar="M", help="A label for a group of rows."),
        click.option("--slice", metavar="S", help="A label for a part of a mission."),
        click.option("--base", metavar="BRANCH", help="Cut from and land on this branch instead of the trunk."),
        click.option("--fresh/--no-fresh", default=None, help="Begin it in a new conversation (the default), or not."),
        click.option("--key", metavar="K", help="Creating with the same key again returns the same row."),
        *(options.text(name.replace("_", "-"), "A field of the contract.") for name in FIELDS if name != "scope"),
        click.option(
            "--verify",
            metavar="COMMAND",
            multiple=True,
            help="It must exit 0 at hand-in and on the merged result. Repeatable. Only the user may give it.",
        ),
        options.text("scrutiny", "How hard, and where, the reviewer is to look."),
        click.option("--budget", metavar="AMOUNT", help="Like $5 or 2M tokens, in place of budget.per_row."),
        options.rig,
        options.as_json,
    ]
    for option in reversed(every):
        command = option(command)
    return command


def given(fields: dict[str, Any]) -> dict[str, Any]:
    fields = {name: value for name, value in fields.items() if value not in (None, ())}
    if "after" in fields:
        words = [word for value in fields["after"] for word in value.replace(",", " ").split()]
        bad = [word for word in words if not (word.isascii() and word.isdigit() and len(word) < 19)]
        if bad:
            raise BadInput(f"--after {bad[0]} is not a row's number. See: rig queue list")
        fields["after"] = list(map(int, words))
    return fields


def brief(row: Data) -> str:
    return f"Row {row['id']} is {row['state']}: {row['summary']}" + f"\n  {row['reason']}" * bool(row["reason"])


def _said(remark: Data) -> str:
    verb = {"request": "asked", "follow_up": "added", "answer": "answered", "assumption": "assumed"}[remark["kind"]]
    lines = [f"Question: {remark['question']}"] if remark["question"] else []
    lines += [remark["text"], *(f"Attached: {path}" for path in remark["files"])]
    body = "\n".join(filter(None, lines)).replace("\n", "\n    ")
    return f"{remark['at']}  {remark['by']} {verb}\n    {body}"


class Queue(Lazy):
    modules = dict.fromkeys(("why", "claim", "move", "hold", "release", "cancel"), "queue_steering") | dict.fromkeys(
        ("import", "export"), "queue_import"
    )


@click.group(cls=Queue)
def queue() -> None:
    """Create, list, steer and import rows of work.

    Example: rig queue create --summary "Add a --quiet flag"
    """


@queue.command()
@row_options
@options.files
def create(rig: str | None, files: tuple[str, ...], as_json: bool, **fields: Any) -> None:
    """Queue a piece of work.

    Example: rig queue create --summary "Add a --quiet flag" --scope src/cli/
    """
    if fields["summary"] is None:
        raise click.UsageError("--summary is required.")
    row = call(rows.create, given(fields), rig, uploads.read(files))
    output.report(row, as_json, brief(row))
    if "scope" in row["contract"] and not row["scope"] and row["state"] != "draft":
        output.note("Its Scope names no path, so it is only words for the agent. To limit the files, give --scope.")
    expects_a_run = fields["validation"] or "VERIFY:" in row["body"]
    if expects_a_run and not row["verify"] and row["created_by"] == HUMAN:
        output.note("Validation and the body are only words for the agents. To have a command run, give --verify.")


@queue.command()
@numbered
@click.argument("words", nargs=-1, metavar="TEXT")
@options.text_file
@options.files
@options.rig
@options.as_json
def comment(
    number: int, words: tuple[str, ...], text_file: str | None, files: tuple[str, ...], rig: str | None, as_json: bool
) -> None:
    """Add to a row in your own words, which every stage is shown.

    One that has been handed in goes back to its author. One that is done gets a row to follow it up.

    Example: rig queue comment 7 "Mention it in the README too"
    """
    from supervisor.ops import comments

    row = call(comments.add, number, options.words_or_file(words, text_file), uploads.read(files))
    if row["id"] == number:
        output.report(row, as_json, f"That is now part of row {number}, which is {row['state']} at {row['stage']}.")
    else:
        output.report(row, as_json, f"Row {number} is past changing, so row {row['id']} follows it up.")


@queue.command()
@numbered
@row_options
def edit(number: int, rig: str | None, as_json: bool, **fields: Any) -> None:
    """Change a row. An empty value clears a field.

    Example: rig queue edit 7 --priority urgent
    """
    changes = given(fields)
    if not changes:
        raise click.UsageError("Say what to change.")
    row = call(rows.edit, number, changes)
    output.report(row, as_json, brief(row))


@queue.command("list")
@click.option("--destination", metavar="SEAT", help="Only rows that this seat holds or is to start.")
@click.option(
    "--state", type=click.Choice(list(map(str, RowState)), case_sensitive=False), help="Only rows in this state."
)
@click.option("--all", "everything", is_flag=True, help="Finished rows too.")
@click.option("--limit", type=options.NUMBER, default=100, metavar="N", help="At most this many. Default: 100.")
@options.rig
@options.as_json
def list_rows(
    destination: str | None, state: str | None, everything: bool, limit: int, rig: str | None, as_json: bool
) -> None:
    """List the open rows.

    Example: rig queue list --all
    """
    page = call(rows.list_rows, rig, destination, state, everything, limit)
    output.table(page["rows"], ("id", "state", "stage", "owner", "summary", "reason"), as_json, "No rows.")
    if page["more"]:
        output.note(f"Only {limit} are shown, and more were left out. Raise --limit to see them.")


@queue.command()
@numbered
@options.rig
@options.as_json
def show(number: int, rig: str | None, as_json: bool) -> None:
    """Show a row, and who has held it.

    Example: rig queue show 7
    """
    row = call(rows.show, number)
    contract = {name: text for name, text in row["contract"].items() if name != "scope" and text not in row["body"]}
    history = [
        f"{past['started_at']}  {past['stage']}  {past['seat']}  {past['outcome'] or 'holds it'}"
        + "".join(f"\n    {line}" for line in past["summary"].splitlines())
        for past in row["history"]
    ]
    parts = [
        output.fields(row | contract | row["notes"], [*SHOWN, *contract, *row["notes"]]),
        "\n".join(f"{hold['by']} holds it: {hold['reason']}" for hold in row["holds"]),
        "\n".join(f"verify: {command}" for command in row["verify"]),
        row["body"],
        "\n".join(map(_said, row["remarks"])),
        "\n".join(history),
    ]
    output.report(row, as_json, "\n\n".join(filter(None, parts)))
