"""`rig queue import` and `export`."""

# The GitHub operations are imported late, because importing a file does not need them.

import json
import re
from collections import Counter
from pathlib import Path

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call
from supervisor.host import files
from supervisor.model.errors import BadInput
from supervisor.model.text import counted, decode
from supervisor.ops import imports
from supervisor.rules import verify_commands
from supervisor.views.imports import ImportedRowView, ImportView

MAX_FILE = 64 << 20


def github_number(text: str) -> int:
    match = re.fullmatch(r"#?0*([1-9]\d{0,9}),?", text.strip())
    if not match:
        raise BadInput(f"{text[:80]!r} is not the number of an issue or a pull request. Write it like 42.")
    return int(match[1])


def _columns(row: ImportedRowView) -> output.Cells:
    return {
        "id": row["id"],
        "state": row["state"],
        "flow": row["flow"],
        "after": row["after"],
        "summary": row["summary"],
    }


def _summary(result: ImportView, dry_run: bool) -> str:
    verb = "Would add" if dry_run else "Added"
    message = f"{verb} {counted(result['added'], 'row')}"
    if result["rows"]:
        states = Counter(row["state"] for row in result["rows"])
        message += f" ({output.cell(dict(states))})"
    message += "."
    if result["existing"]:
        message += f" Already there: {result['existing']}."
    if result.get("branch"):
        message += f" The mission is built on {result['branch']}, and lands as a whole."
    return message


@click.command("import")
@click.argument("words", metavar="FILE | --github NUMBER...", nargs=-1, required=True)
@click.option("--github", is_flag=True, help="Make a draft of each of these issues, on GitHub or Gitea.")
@click.option("--mission", metavar="M", help="Put every row in this mission.")
@click.option("--branch", metavar="NAME", help="Build the mission on this branch, and merge it once at the end.")
@click.option("--dry-run", is_flag=True, help="Show what would be added, and add nothing.")
@options.rig
@options.as_json
def load(
    words: tuple[str, ...],
    github: bool,
    mission: str | None,
    branch: str | None,
    dry_run: bool,
    rig: str | None,
    as_json: bool,
) -> None:
    """Add rows from a file, or from GitHub issues.

    The file is a Beads export, a Markdown plan or the output of `rig queue export`. If one row is invalid, none is
    added. Running it again adds no duplicates.

    Example: rig queue import implementation-plan.md --dry-run
    """
    if github and branch:
        raise click.UsageError("For issues, first run `rig mission branch MISSION BRANCH`, and leave out --branch.")
    if github:
        from supervisor.ops import pull_requests

        result = call(pull_requests.load, list(map(github_number, words)), rig, dry_run, mission)
    elif len(words) > 1:
        raise click.UsageError("Give one file, or --github and the numbers of issues.")
    else:
        name = "standard input" if words[0] == "-" else words[0]
        text = decode(options.read_file(words[0], MAX_FILE), name, MAX_FILE)
        result = call(imports.load, text, name, rig, dry_run, mission, branch)
    for note in result["notes"]:
        output.note(note)
    if dry_run and not as_json and result["rows"]:
        output.table(result["rows"], _columns, False, "")
    commands = verify_commands.listing({f"Row {row['id']}": row["verify"] for row in result["rows"]})
    if commands and not as_json:
        output.say(commands)
    output.report(result, as_json, _summary(result, dry_run))


@click.command()
@click.argument("path", required=False, metavar="[FILE]")
@options.rig
@click.option("--json", "as_json", is_flag=True, help="One array, rather than one object to a line.")
def export(path: str | None, rig: str | None, as_json: bool) -> None:
    """Write every row as JSON Lines, which `rig queue import` reads.

    Example: rig queue export > rows.jsonl
    """

    page = call(imports.export, rig)
    rows = page["items"]
    while page["more"]:
        page = call(imports.export, rig, since=rows[-1]["id"])
        rows += page["items"]
    text = json.dumps(rows, indent=2) + "\n" if as_json else "".join(f"{json.dumps(row)}\n" for row in rows)
    if path in (None, "-"):
        click.echo(text, nl=False)
    else:
        files.write(Path(path), text, 0o644)
