"""`rig demo`."""

import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from supervisor.cli import output, progress
from supervisor.cli.calling import call, changes, session, waiter
from supervisor.model.errors import RigError, TimedOut
from supervisor.ops import daemon, events, rigs, rows, up
from supervisor.ops import demo as operations

LIMIT = 120
GREETING = "1 to 5 change the view. Press q when you have seen enough."
INTRODUCTION = """A team of scripted agents is about to build a small library.
No model is called. The rest is real: tmux panes, git worktrees, reviews, tests and merges.
"""


@click.command()
@click.option("--keep", is_flag=True, help="Leave the team up afterwards, to explore.")
@click.option("--watch/--no-watch", "watched", default=None, help="Watch it in the console. A terminal is asked.")
def demo(keep: bool, watched: bool | None) -> None:
    """Watch a scripted team build, review and merge. Needs no account.

    Example: rig demo --keep
    """
    if watched and not output.interactive():
        raise RigError("--watch needs a terminal. Leave it out.")
    output.say(INTRODUCTION)
    if watched is None and output.interactive():
        watched = click.confirm("Watch it in the console?", default=True)
    started = time.monotonic()
    with scratch(keep) as project:
        name = operations.free_name(session())
        call(up.up, str(project / "rig.yaml"), name, str(project))
        progress.require_ready(progress.settle(name))
        output.say()
        count = len(operations.queue_rows(session(), name))
        if watched:
            from supervisor.console.fleet import FleetApp

            FleetApp(session().home, project, rig=name, greeting=GREETING).run()
        landed, took = watch(name, count), f" in {time.monotonic() - started:.0f} seconds" * (not watched)
        output.say(f"\n$ git log --oneline\n{operations.history(project)}\n")
        output.say(f"{landed} rows were built, reviewed, tested and merged{took}.")
    if keep:
        output.say(f"The team is still up, on {project}. Try:\n  rig ps --nodes\n  rig attach review-reviewer@{name}")
        output.say(f"  rig queue list --all --rig {name}")
        output.say(f"To clear it away: rig down {name} && rig remove {name} && rm -r {project.parent}")
    else:
        output.say("It has all been cleared away. For a real team, go to your repository and run: rig up pair")


@contextmanager
def scratch(keep: bool) -> Iterator[Path]:
    """Unless it is to be kept, the demo has a state folder and a tmux server of its own, and leaves nothing."""
    folder = Path(tempfile.mkdtemp(prefix="rig-demo-")).resolve()
    os.environ["PYTHON"] = sys.executable
    if not keep:
        os.environ.update(RIG_HOME=str(folder / "state"), RIG_TMUX_SOCKET=str(folder / "tmux"))
        for name in ("RIG_LAUNCH_ID", "RIG_SPOOL", "RIG_STORE"):
            os.environ.pop(name, None)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: sys.exit(1))
    try:
        operations.make_project(folder / "textkit")
        yield folder / "textkit"
    finally:
        if not keep:
            try:
                for rig in call(rigs.ps):
                    call(rigs.down, rig["name"])
                    with suppress(TimedOut):
                        waiter(20).settled(rig["name"])
            finally:
                daemon.stop(session().home)
                shutil.rmtree(folder, ignore_errors=True)


def watch(rig: str, count: int) -> int:
    """Tell the story from the event log, until every row has landed."""
    cursor = landed = 0
    for _ in changes(LIMIT):
        for event in call(events.read, cursor, rig):
            cursor, data = event["id"], event["data"]
            seat = (event["seat"] or "").partition("@")[0]
            match event["type"], data.get("stage"):
                case "row.created", _:
                    line, colour = f"queued     {data['summary']}", None
                case "row.started", "build" | "review":
                    line, colour = f"{data['stage']:10} {seat}", "cyan"
                case "row.advanced", "land":
                    line, colour = f"approved   {data['note']}", None
                case "row.returned", _:
                    line, colour = (
                        f"rejected   {output.first_line(data['note'].partition('): ')[2] or data['note'])}",
                        "yellow",
                    )
                case "row.done", _:
                    line, colour = (
                        f"merged     {call(rows.show, event['row'])['summary']}; the tests pass on main",
                        "green",
                    )
                    landed += 1
                case "ask.raised", _:
                    raise RigError(f"The demo stalled: {data['text']}")
                case _:
                    continue
            click.secho(f"row {event['row']}  {line}", fg=colour, color=output.fancy())
        if landed == count:
            return landed
    raise RigError(f"The demo did not finish within {LIMIT} seconds. Check this machine: rig doctor")
