"""`rig plan`."""

# Each subcommand imports its operations late, so that only a planning session loads the council and Textual.

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from supervisor.cli import options, output
from supervisor.cli.rooms import describe
from supervisor.cli.transport import call, session, waiter
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import decode

if TYPE_CHECKING:
    from supervisor.client.attendance import Attendance
    from supervisor.imports.upload import Upload
    from supervisor.views.council import CouncilView
    from supervisor.views.rooms import PostView

TROUBLED = ("needs_input", "limited", "stuck", "unknown")


@click.group(invoke_without_command=True)
@click.option(
    "--resume", metavar="[SESSION]", is_flag=False, flag_value="", help="Open a saved session. Default: the latest."
)
@click.option("--research", is_flag=True, help="Have the planners study the code and its history before they answer.")
@click.option(
    "--runtime", "runtimes", metavar="R[:MODEL]", multiple=True, help="A planner. Default: one of each family."
)
@click.option("--repo", metavar="DIR", help="The repository. Default: the current one.")
@click.option("--from", "source", metavar="FILE", help="Begin by asking for a plan of what this file describes.")
@options.trust
@click.pass_context
def plan(
    context: click.Context,
    resume: str | None,
    research: bool,
    runtimes: tuple[str, ...],
    repo: str | None,
    source: str | None,
    trust: bool,
) -> None:
    """Work out a plan in a chat with several models.

    By default, there is one planner from each model family. When the plan is ready, run `rig plan approve`. If the
    input is a pipe, each line is a message or a /command.

    Example: rig plan --research
    """
    if context.invoked_subcommand:
        return
    from supervisor.client.attendance import Attendance
    from supervisor.ops import council

    opening = _opening_message(source) if source else None
    name = call(council.open_session, resume, repo, runtimes, trust, research)
    attendance = Attendance(session().home, name)
    if opening:
        attendance.enter(session(), opening)
    refused = False
    if output.interactive():
        from supervisor.console.council import CouncilApp

        CouncilApp(session().home, session().folder, attendance).run()
    else:
        refused = _converse(attendance)
    still_working = attendance.leave(session())
    busy = " The planners are finishing their turn." if still_working else ""
    output.note(f"Saved.{busy} To go on: rig plan --resume {attendance.name}")
    sys.exit(refused)


def _opening_message(path: str) -> str:
    """Ask for a plan of a file's prose. It is quoted as code, so that no `@name` in it calls anybody."""
    from supervisor.planning.rooms import MAX_POST

    text = options.read_text(path).strip()
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`+|$", text)))
    message = f"Help me turn this into a plan.\n\n{fence}\n{text}\n{fence}"
    if not text:
        raise BadInput(f"{path} is empty.")
    if len(message.encode()) > MAX_POST:
        raise BadInput(
            f"{path} is over the limit of {MAX_POST:,} bytes for a message. Commit it, and name it in rig plan."
        )
    return message


def _upload_of(path: str) -> "Upload":
    """Read the one plan that a path names."""
    from supervisor.imports import gathering, upload

    if path == "-":
        return upload.of_text(options.read_text(path), "standard input")
    first, *others = gathering.gather(path)
    if others:
        raise BadInput(f"{path} has {len(others) + 1} plans. Name one, such as {first['name']}.")
    return first


def _converse(attendance: "Attendance") -> bool:
    """Send each line of standard input to the council. Return whether any was refused."""
    refused = False
    cursor = _listen(attendance, None)
    for raw in sys.stdin.buffer:
        try:
            line = decode(raw, "standard input").strip()
            if not line:
                continue
            before = attendance.name
            result = attendance.enter(session(), line)
        except RigError as error:
            output.note(f"rig: {error}")
            refused = True
            continue
        if result["notice"]:
            output.say(result["notice"])
        if not result["session"]:
            break
        cursor = _listen(attendance, cursor if attendance.name == before else None)
    return refused


def _listen(attendance: "Attendance", cursor: int | None) -> int:
    """Print the posts until the planners have finished, and return the last post's id. Ctrl-C interrupts them."""
    from supervisor.ops import council, rooms

    def look() -> "tuple[CouncilView, list[PostView]]":
        return call(council.state, name), call(rooms.log, name, cursor, 20 if cursor is None else 10_000)["posts"]

    name = attendance.name
    reported = set()
    try:
        for state, posts in waiter().looks(look):
            for post in posts:
                output.say(describe(post))
                cursor = post["id"]
            cursor = cursor or 0
            if not state["busy"]:
                break
            for planner in state["planners"]:
                if planner["state"] in TROUBLED and (planner["name"], planner["state"]) not in reported:
                    reported.add((planner["name"], planner["state"]))
                    problem = f"{planner['short']} is {planner['state']}: {planner['reason']}"
                    output.note(f"{problem}. See: rig attach {planner['name']}")
    except KeyboardInterrupt:
        call(council.interrupt, name)
        attendance.leave(session())
        raise
    return cursor or 0


@plan.command()
@click.argument("path", required=False, metavar="[FILE]")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
@click.option("--branch", metavar="NAME", help="Build on this branch, and merge it once at the end.")
@options.rig
@options.as_json
def approve(path: str | None, yes: bool, dry_run: bool, branch: str | None, rig: str | None, as_json: bool) -> None:
    """Review a plan and, if you agree, queue its rows as a mission.

    It shows the plan's criteria, waves, open questions and gaps first. The default FILE is the council's latest
    plan. When a seat runs this, the user is asked.

    Example: rig plan approve docs/PLAN.md
    """
    from supervisor.ops import plans

    path = path or call(plans.latest, rig)
    upload = _upload_of(path)
    preview = call(plans.preview, upload, rig, branch)
    write = output.note if as_json else output.say
    write(f"{upload['name']}\n{preview['text']}\n")
    if dry_run or not (preview["rows"] or preview["changes"]):
        output.report({**preview, "ask": None, "added_rows": []}, as_json, "Nothing was changed.")
        return
    if not (yes or os.environ.get("RIG_LAUNCH_ID")):
        if path == "-":
            raise RigError("The plan took standard input, so you cannot be asked. To approve it, add --yes.")
        click.echo("Start it? [y/N] ", nl=False, err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise RigError("Not approved, so nothing was changed. To approve without being asked, add --yes.")
    result = call(plans.approve, upload, rig, branch)
    if result["ask"]:
        message = f"Ask {result['ask']['id']} is with the user. End your turn."
    else:
        message = f'Approved. Follow it: rig mission show "{result["mission"]}"'
    output.report(result, as_json, message)


@plan.command()
@click.argument("path", required=False, metavar="[FILE]")
@options.rig
@options.as_json
def sync(path: str | None, rig: str | None, as_json: bool) -> None:
    """Tick the tasks in a plan's file whose rows are done.

    rig does this by itself as rows land, so you need it only for another copy of the plan. No tick is ever cleared.

    Example: rig plan sync docs/PLAN.md
    """
    from supervisor.host import files
    from supervisor.ops import plans

    path = path or call(plans.latest, rig)
    if path == "-":
        raise BadInput("Name the plan's file, which is changed in place.")
    upload = _upload_of(path)
    # Nothing but the marks changes: not a byte order mark, nor the line ends.
    exact = {file["name"]: Path(file["name"]).read_bytes().decode() for file in upload["files"]}
    progress = call(plans.progress, upload, exact, rig)
    for name, file in progress.items():
        if file["text"] != exact[name]:
            files.write(Path(name).resolve(), file["text"].encode(), os.stat(name).st_mode & 0o777)
    counts = {
        "path": path,
        "tasks": sum(file["tasks"] for file in progress.values()),
        "done": sum(file["done"] for file in progress.values()),
        "changed": sum(file["changed"] for file in progress.values()),
    }
    output.report(
        counts,
        as_json,
        "{path}: {done} of the {tasks} tasks on the board are done; {changed} changed.".format(**counts),
    )


@plan.command("list")
@options.as_json
def list_sessions(as_json: bool) -> None:
    """List the saved planning sessions.

    `rig remove NAME` deletes a session and keeps its plan.

    Example: rig plan list
    """
    from supervisor.ops import council

    saved: list[output.Cells] = []
    for project in call(council.list_projects):
        saved += [{**entry, "repo": project["repo"]} for entry in project["sessions"]]
    output.table(saved, dict, as_json, "There are none. Start one: rig plan")
