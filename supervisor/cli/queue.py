"""`rig queue`."""

# Comments are imported late, so that `list`, `show` and `create` stay quick.

from typing import Any, ClassVar

import click

from supervisor.cli import options, output
from supervisor.cli.lazy import Lazy
from supervisor.cli.row_options import given_fields, row_options
from supervisor.cli.transport import call
from supervisor.host import uploads
from supervisor.model.names import HUMAN
from supervisor.model.row_fields import labels_of
from supervisor.model.rows import RowState
from supervisor.ops import rows
from supervisor.views.rows import RemarkView, RowDetailView, RowView

numbered = click.argument("number", type=options.ROW, metavar="ROW")


def brief(row: RowView) -> str:
    """Describe a row's state in a line or two."""
    headline = f"Row {row['id']} is {row['state']}: {row['summary']}"
    return f"{headline}\n  {row['reason']}" if row["reason"] else headline


def _describe_remark(remark: RemarkView) -> str:
    verb = {"request": "asked", "follow_up": "added", "answer": "answered", "assumption": "assumed"}[remark["kind"]]
    lines = [f"Question: {remark['question']}"] if remark["question"] else []
    lines += [remark["text"], *(f"Attached: {path}" for path in remark["files"])]
    body = "\n".join(filter(None, lines)).replace("\n", "\n    ")
    return f"{remark['at']}  {remark['by']} {verb}\n    {body}"


class Queue(Lazy):
    modules: ClassVar = {
        "why": "queue_steering",
        "claim": "queue_steering",
        "move": "queue_steering",
        "hold": "queue_steering",
        "release": "queue_steering",
        "cancel": "queue_steering",
        "import": "queue_import",
        "export": "queue_import",
    }


@click.group(cls=Queue)
def queue() -> None:
    """Create, list and manage rows. A row is one piece of work.

    Example: rig queue create --summary "Add a --quiet flag"
    """


@queue.command()
@row_options
@options.files
def create(rig: str | None, files: tuple[str, ...], as_json: bool, **values: Any) -> None:
    """Queue a piece of work.

    Example: rig queue create --summary "Add a --quiet flag" --scope src/cli/
    """
    fields = given_fields(values)
    if "summary" not in fields:
        raise click.UsageError("--summary is required.")
    row = call(rows.create, fields, rig, uploads.read(files))
    output.report(row, as_json, brief(row))
    if "scope" in row["contract"] and not row["scope"] and row["state"] != "draft":
        output.note("Its Scope names no path, so it is only words for the agent. To limit the files, give --scope.")
    expects_a_run = fields.get("validation") or "VERIFY:" in row["body"]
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
    """Add a comment to a row. Every seat that works on the row sees it.

    If the row has been submitted, it goes back to its author. If it is done, a follow-up row is created.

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
def edit(number: int, rig: str | None, as_json: bool, **values: Any) -> None:
    """Change a row. An empty value clears a field.

    Example: rig queue edit 7 --priority urgent
    """
    changes = given_fields(values)
    if not changes:
        raise click.UsageError("Say what to change.")
    row = call(rows.edit, number, changes)
    output.report(row, as_json, brief(row))


def _columns(row: RowView) -> output.Cells:
    return {
        "id": row["id"],
        "state": row["state"],
        "stage": row["stage"],
        "owner": row["owner"],
        "summary": row["summary"],
        "reason": row["reason"],
    }


@queue.command("list")
@click.option("--destination", metavar="SEAT", help="Only rows that this seat owns or will start.")
@click.option(
    "--state", type=click.Choice(list(map(str, RowState)), case_sensitive=False), help="Only rows in this state."
)
@click.option("--all", "everything", is_flag=True, help="Include finished rows.")
@click.option("--limit", type=options.NUMBER, default=100, metavar="N", help="At most this many. Default: 100.")
@options.rig
@options.as_json
def list_rows(
    destination: str | None, state: str | None, everything: bool, limit: int, rig: str | None, as_json: bool
) -> None:
    """List the open rows.

    Example: rig queue list --all
    """
    page = call(rows.list_rows, rig, state=state, destination=destination, everything=everything, limit=limit)
    output.table(page["items"], _columns, as_json, "No rows.")
    if page["more"]:
        output.note(f"Only {limit} are shown, and more were left out. Raise --limit to see them.")


def _revert_details(row: RowDetailView) -> output.Cells:
    """Say what a row reverts and what reverts it, in the tense that is true."""
    verb = "is_to_revert"
    if row["state"] in (RowState.DONE, RowState.CANCELLED):
        verb = "reverts" if row["merged"] and row["state"] == RowState.DONE else "was_made_to_revert"
    return {verb: row["reverts"], "reverted_by": row["reverted_by"], "to_be_reverted_by": row["open_revert"]}


def _details(row: RowDetailView) -> output.Cells:
    return {
        "id": row["id"],
        "rig": row["rig"],
        "summary": row["summary"],
        "flow": row["flow"],
        "stage": row["stage"],
        "state": row["state"],
        "reason": row["reason"],
        "owner": row["owner"],
        "destination": row["destination"],
        "assignee": row["assignee"],
        "authors": row["authors"],
        "priority": row["priority"],
        "scope": row["scope"],
        "after": row["after"],
        **_revert_details(row),
        **labels_of(row),
        "base": row["base"],
        "branch": row["branch"],
        "head": row["head"],
    }


@queue.command()
@numbered
@options.rig
@options.as_json
def show(number: int, rig: str | None, as_json: bool) -> None:
    """Show a row, and the seats that have worked on it.

    Example: rig queue show 7
    """
    row = call(rows.show, number)
    contract = {name: text for name, text in row["contract"].items() if name != "scope" and text not in row["body"]}
    history = []
    for past in row["history"]:
        history.append(f"{past['started_at']}  {past['stage']}  {past['seat']}  {past['outcome'] or 'owns it'}")
        history += [f"    {line}" for line in past["summary"].splitlines()]
    parts = [
        output.fields({**_details(row), **contract, **row["notes"]}),
        "\n".join(f"{hold['by']} holds it: {hold['reason']}" for hold in row["holds"]),
        "\n".join(f"verify: {command}" for command in row["verify"]),
        row["body"],
        "\n".join(map(_describe_remark, row["remarks"])),
        "\n".join(history),
    ]
    output.report(row, as_json, "\n\n".join(filter(None, parts)))
