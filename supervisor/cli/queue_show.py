"""`rig queue show`."""

import textwrap

import click

from supervisor.cli import options, output
from supervisor.cli.queue import numbered, stage_of
from supervisor.cli.transport import call
from supervisor.model.names import local_name
from supervisor.model.row_fields import labels_of
from supervisor.model.rows import RowState
from supervisor.model.timeline import EntryKind, Tone
from supervisor.ops import timelines
from supervisor.rules.stage_progress import Progress
from supervisor.views.races import AttemptView
from supervisor.views.row_timeline import RowTimelineView
from supervisor.views.rows import RowDetailView
from supervisor.views.timeline_entries import EntryView

FAILURE_LINES = 12


def _revert_details(row: RowDetailView) -> output.Cells:
    """Say what a row reverts and what reverts it, in the tense that is true."""
    verb = "is_to_revert"
    if row["state"] in (RowState.DONE, RowState.CANCELLED):
        verb = "reverts" if row["merged"] and row["state"] == RowState.DONE else "was_made_to_revert"
    return {verb: row["reverts"], "reverted_by": row["reverted_by"], "to_be_reverted_by": row["open_revert"]}


def _details(row: RowTimelineView) -> output.Cells:
    return {
        "id": row["id"],
        "rig": row["rig"],
        "summary": row["summary"],
        "flow": row["flow"],
        "stage": stage_of(row),
        "passed": [stage["name"] for stage in row["stages"] if stage["progress"] == Progress.PASSED],
        "state": row["state"],
        "reason": row["reason"],
        "owner": row["owner"],
        "destination": row["destination"],
        "assignee": row["assignee"],
        "authors": row["authors"],
        "priority": row["priority"],
        "model": row["model"],
        "effort": row["effort"],
        "scope": row["scope"],
        "after": row["after"],
        "children": row["children"],
        "attempts": row["attempts"] if row["attempts"] > 1 else None,
        "attempt_of": row["attempt_of"],
        "follows_up": row["follows_up"],
        "followed_up_by": row["followed_up_by"],
        **_revert_details(row),
        **labels_of(row),
        "base": row["base"],
        "branch": row["branch"],
        "head": row["head"],
        "pull": row["pull"],
    }


def _describe(entry: EntryView) -> str:
    """Give an entry's headline, and below it what was said. Of a check, only the end of a failure is given."""
    headline = f"{entry['at']}  {local_name(entry['by'])} {entry['title']}"
    if entry["commit"]:
        headline += f"  [{entry['commit'][:8]}{', no longer counts' if entry['is_outdated'] else ''}]"
    text = entry["text"]
    if entry["kind"] == EntryKind.CHECK:
        text = "\n".join(text.split("\n")[-FAILURE_LINES:]) if entry["tone"] == Tone.BAD else ""
    quote = textwrap.indent(entry["lines"]["quote"], "| ") if entry["lines"] else ""
    below = "\n".join(filter(None, [quote, text, *(f"Attached: {path}" for path in entry["files"])]))
    return "\n".join(filter(None, [headline, textwrap.indent(below, "    ")]))


def _attempt(attempt: AttemptView) -> str:
    """Say whose an attempt is, how it stands and where its work is."""
    name = f"Attempt {attempt['label']}, row {attempt['row']}" if attempt["label"] else f"Attempt, row {attempt['row']}"
    by = f", by {local_name(attempt['seat'])} ({attempt['family']})" if attempt["seat"] else ""
    lines = [f"{name}{by}: {attempt['standing']}"]
    if attempt["branch"]:
        lines.append(f"    Its commits are on {attempt['branch']}: rig diff {attempt['row']}")
    if attempt["uncommitted"]:
        lines.append(f"    Its uncommitted files are in {attempt['uncommitted']}")
    return "\n".join(lines)


def _where_to_read_on(row: RowTimelineView) -> str:
    kinds = {entry["kind"] for entry in row["timeline"]}
    lines = []
    if EntryKind.COMMANDS in kinds:
        lines.append(f"The commands, with their output: rig transcript --row {row['id']}")
    if EntryKind.CHECK in kinds:
        lines.append(f"The checks in full: rig proof list {row['id']}")
    return "\n".join(lines)


@click.command()
@numbered
@options.rig
@options.as_json
def show(number: int, rig: str | None, as_json: bool) -> None:
    """Show a row, and all that has happened to it.

    Example: rig queue show 7
    """
    row = call(timelines.of_row, number)
    contract = {name: text for name, text in row["contract"].items() if name != "scope" and text not in row["body"]}
    parts = [
        output.fields({**_details(row), **contract, **row["notes"]}),
        "\n".join(f"{hold['by']} holds it: {hold['reason']}" for hold in row["holds"]),
        "\n".join(f"verify: {command}" for command in row["verify"]),
        row["body"],
        "\n".join(map(_attempt, row["race"])),
        "\n".join(map(_describe, row["timeline"])),
        _where_to_read_on(row),
    ]
    output.report(row, as_json, "\n\n".join(filter(None, parts)))
