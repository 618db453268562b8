"""`rig queue`."""

from typing import Any, ClassVar

import click

from supervisor.cli import options, output
from supervisor.cli.lazy import Lazy
from supervisor.cli.row_options import given_fields, row_options
from supervisor.cli.transport import call
from supervisor.host import uploads
from supervisor.model.names import HUMAN
from supervisor.model.rows import STATE_FILTERS, Ending
from supervisor.model.settings import StageKind
from supervisor.ops import rows
from supervisor.views.rows import RowView

numbered = click.argument("number", type=options.ROW, metavar="ROW")


def brief(row: RowView) -> str:
    """Describe a row's state in a line or two."""
    headline = f"Row {row['id']} is {row['state']}: {row['summary']}"
    return f"{headline}\n  {row['reason']}" if row["reason"] else headline


class Queue(Lazy):
    modules: ClassVar = {
        "show": "queue_show",
        "comment": "queue_comment",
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
    is_past_start = row["owner"] or row["stage_kind"] in (StageKind.REVIEW, StageKind.LAND)
    if changes.get("attempts", 1) > 1 and is_past_start and row["stage_kind"] != StageKind.TESTS:
        output.note("It is under way, so it races only if it comes back to be built.")


def stage_of(row: RowView) -> str | None:
    """Name the row's stage. One that was over before it was imported has never been at any."""
    return None if row["ending"] == Ending.IMPORTED else row["stage"]


def _columns(row: RowView) -> output.Cells:
    return {
        "id": row["id"],
        "state": row["state"],
        "stage": stage_of(row),
        "owner": row["owner"],
        "summary": row["summary"],
        "reason": row["reason"],
    }


@queue.command("list")
@click.option("--destination", metavar="SEAT", help="Only rows that this seat owns or will start.")
@click.option("--state", type=click.Choice(STATE_FILTERS, case_sensitive=False), help="Only rows in this state.")
@click.option("--mission", metavar="M", help="Only rows of this mission.")
@click.option("--search", metavar="WORDS", help="Only rows, finished too, whose text or comments have all the words.")
@click.option("--all", "everything", is_flag=True, help="Include finished rows.")
@click.option("--limit", type=options.NUMBER, default=100, metavar="N", help="At most this many. Default: 100.")
@options.rig
@options.as_json
def list_rows(
    destination: str | None,
    state: str | None,
    mission: str | None,
    search: str | None,
    everything: bool,
    limit: int,
    rig: str | None,
    as_json: bool,
) -> None:
    """List the open rows, or search all of them.

    Example: rig queue list --search "refund rounding"
    """
    page = call(
        rows.list_rows,
        rig,
        state=state,
        destination=destination,
        mission=mission,
        search=search,
        everything=everything,
        limit=limit,
    )
    output.table(page["items"], _columns, as_json, "No rows.")
    if page["more"]:
        output.note(f"Only {limit} are shown, and more were left out. Raise --limit to see them.")
