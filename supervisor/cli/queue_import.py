"""`rig queue import` and `export`."""

# The GitHub operations are imported late, because importing a file does not need them.

import json
import os
import re
import shlex
from pathlib import Path

import click

from supervisor.cli import import_report, options, output
from supervisor.cli.transport import call
from supervisor.host import files
from supervisor.imports import gathering, reading
from supervisor.imports.upload import Upload, of_text
from supervisor.model.errors import BadInput, NoTasks, RigError
from supervisor.model.text import decode
from supervisor.ops import imports


def github_number(text: str) -> int:
    match = re.fullmatch(r"#?0*([1-9]\d{0,9}),?", text.strip())
    if not match:
        raise BadInput(f"{text[:80]!r} is not the number of an issue or a pull request. Write it like 42.")
    return int(match[1])


@click.command("import")
@click.argument("words", metavar="PATH | --github NUMBER...", nargs=-1, required=True)
@click.option("--github", is_flag=True, help="Make a draft of each of these issues, on GitHub or Gitea.")
@click.option("--mission", metavar="M", help="Put every row in this mission.")
@click.option("--branch", metavar="NAME", help="Build the mission on this branch, and merge it once at the end.")
@click.option("--dry-run", is_flag=True, help="Show the waves, the stops and what is not a task, and change nothing.")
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
    """Add rows from a plan, a tracker's export or GitHub issues.

    PATH is a Markdown checklist, a file or folder of Spec Kit, Kiro, OpenSpec, Task Master, Backlog.md or Ralph, or
    an export of Jira, Linear, Beads or rig. If one row is invalid, none is added. Importing an edited plan updates the
    rows that have not started.

    Example: rig queue import specs/001-refunds --dry-run
    """
    if github and branch:
        raise click.UsageError("For issues, first run `rig mission branch MISSION BRANCH`, and leave out --branch.")
    if github:
        from supervisor.ops import pull_requests

        import_report.of_issues(
            call(pull_requests.load, list(map(github_number, words)), rig, dry_run, mission), as_json
        )
        return
    if len(words) > 1:
        raise click.UsageError("Give one file or folder, or --github and the numbers of issues.")
    uploads = _uploads_in(words[0])
    if len(uploads) == 1:
        _offer_prose_to_the_council(uploads[0], may_ask=not (dry_run or as_json))
    import_report.of_files(call(imports.load_files, uploads, rig, dry_run, mission, branch), as_json)


def _uploads_in(path: str) -> list[Upload]:
    if path != "-":
        return gathering.gather(path)
    name = "standard input"
    return [of_text(decode(options.read_file(path, gathering.MAX_BYTES), name, gathering.MAX_BYTES), name)]


def _offer_prose_to_the_council(upload: Upload, *, may_ask: bool) -> None:
    """Stop at a file that has no tasks. In a terminal, offer to have a plan made of it."""
    if not reading.is_markdown(upload):
        return
    try:
        reading.read(upload)
    except NoTasks as error:
        if os.environ.get("RIG_LAUNCH_ID"):
            raise
        if not (may_ask and upload["path"] and output.interactive()):
            file = shlex.quote(upload["name"]) if upload["path"] else "FILE"
            raise BadInput(f"{error}\nTo have a plan made from it: rig plan --from {file}") from None
        from supervisor.cli.plan import plan

        output.note(str(error))
        if not click.confirm("Have the planners make a plan from it?", err=True):
            raise RigError("Nothing was imported.") from None
        click.get_current_context().invoke(plan, source=upload["name"])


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
