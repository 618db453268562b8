"""`rig plan`."""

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
@options.trust
@click.pass_context
def plan(
    context: click.Context, resume: str | None, research: bool, runtimes: tuple[str, ...], repo: str | None, trust: bool
) -> None:
    """Argue a plan out with a model of each family, then approve it.

    From a pipe, each line is a message or a /command.

    Example: rig plan --research
    """
    if context.invoked_subcommand:
        return
    from supervisor.client.attendance import Attendance
    from supervisor.ops import council

    name = call(council.open_session, resume, repo, runtimes, trust, research)
    here = Attendance(session().home, name)
    refused = False
    if output.interactive():
        from supervisor.console.council import CouncilApp

        CouncilApp(session().home, session().folder, here).run()
    else:
        refused = _converse(here)
    busy = " The planners are finishing their turn." * here.leave(session())
    output.note(f"Saved.{busy} To go on: rig plan --resume {here.name}")
    sys.exit(refused)


def _converse(here: "Attendance") -> bool:
    """Returns whether any line was refused."""
    refused = False
    cursor = _listen(here, None)
    for raw in sys.stdin.buffer:
        try:
            line = decode(raw, "standard input").strip()
            if not line:
                continue
            before = here.name
            result = here.enter(session(), line)
        except RigError as error:
            output.note(f"rig: {error}")
            refused = True
            continue
        if result["notice"]:
            output.say(result["notice"])
        if not result["session"]:
            break
        cursor = _listen(here, cursor if here.name == before else None)
    return refused


def _listen(here: "Attendance", cursor: int | None) -> int:
    """Print what is said until the floor is the user's again. Ctrl-C interrupts the planners."""
    from supervisor.ops import council, rooms

    def look() -> "tuple[CouncilView, list[PostView]]":
        return call(council.state, name), call(rooms.log, name, cursor, 20 if cursor is None else 10_000)["posts"]

    name = here.name
    told = set()
    try:
        for now, posts in waiter().looks(look):
            for post in posts:
                output.say(describe(post))
                cursor = post["id"]
            cursor = cursor or 0
            if not now["busy"]:
                break
            for one in now["planners"]:
                if one["state"] in TROUBLED and (one["name"], one["state"]) not in told:
                    told.add((one["name"], one["state"]))
                    output.note(f"{one['short']} is {one['state']}: {one['reason']}. See: rig attach {one['name']}")
    except KeyboardInterrupt:
        call(council.interrupt, name)
        here.leave(session())
        raise
    return cursor or 0


@plan.command()
@click.argument("path", required=False, metavar="[FILE]")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only show it.")
@click.option("--branch", metavar="NAME", help="Build it on this branch, and land it as a whole.")
@options.rig
@options.as_json
def approve(path: str | None, yes: bool, dry_run: bool, branch: str | None, rig: str | None, as_json: bool) -> None:
    """Show a plan's criteria, waves, open questions and gaps, and on a yes make it a mission.

    The default is the council's latest. From a seat, it becomes an ask.

    Example: rig plan approve docs/PLAN.md
    """
    from supervisor.ops import plans

    path = path or call(plans.latest, rig)
    text = options.read_text(path)
    name = "standard input" if path == "-" else path
    shown = call(plans.preview, text, name, rig, branch)
    (output.note if as_json else output.say)(f"{name}\n{shown['text']}\n")
    if dry_run or not shown["rows"]:
        output.report({**shown, "ask": None, "added_rows": []}, as_json, "Nothing was changed.")
        return
    if not (yes or os.environ.get("RIG_LAUNCH_ID")):
        if path == "-":
            raise RigError("The plan took standard input, so you cannot be asked. To approve it, add --yes.")
        click.echo("Start it? [y/N] ", nl=False, err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise RigError("Not approved, so nothing was changed. To approve without being asked, add --yes.")
    done = call(plans.approve, text, name, rig, branch)
    told = (
        f"Ask {done['ask']['id']} is with the user. End your turn."
        if done["ask"]
        else f'Approved. Follow it: rig mission show "{done["mission"]}"'
    )
    output.report(done, as_json, told)


@plan.command()
@click.argument("path", required=False, metavar="[FILE]")
@options.rig
@options.as_json
def sync(path: str | None, rig: str | None, as_json: bool) -> None:
    """Bring a plan's checkboxes up to date from the board.

    Example: rig plan sync docs/PLAN.md
    """
    from supervisor.host import files
    from supervisor.ops import plans

    path = path or call(plans.latest, rig)
    if path == "-":
        raise BadInput("Name the plan's file, which is changed in place.")
    data = options.read_file(path)
    tasks = call(plans.progress, decode(data, path), path, rig)
    # Nothing but the boxes changes: not its byte order mark, nor its line ends.
    lines = re.split(r"(\r\n|\r|\n)", data.decode())
    changed = 0
    for task in tasks:
        place = 2 * task["line"] - 2
        old = lines[place]
        box = re.search(r"\[\s*([xX✓✔]?)\s*\]", old)
        if box and bool(box[1]) != task["done"]:
            lines[place] = f"{old[: box.start()]}[{'x' if task['done'] else ' '}]{old[box.end() :]}"
            changed += 1
    if changed:
        files.write(Path(path).resolve(), "".join(lines).encode(), os.stat(path).st_mode & 0o777)
    counts = {"path": path, "tasks": len(tasks), "done": sum(task["done"] for task in tasks), "changed": changed}
    output.report(
        counts,
        as_json,
        "{path}: {done} of the {tasks} tasks on the board are done; {changed} changed.".format(**counts),
    )


@plan.command("list")
@options.as_json
def list_sessions(as_json: bool) -> None:
    """List the saved sessions. `rig remove NAME` deletes one, and keeps its plan.

    Example: rig plan list
    """
    from supervisor.ops import council

    saved: list[output.Cells] = []
    for project in call(council.list_projects):
        saved += [{**entry, "repo": project["repo"]} for entry in project["sessions"]]
    output.table(saved, dict, as_json, "There are none. Start one: rig plan")
