"""`rig demo`."""

# The console and the report are imported late, because most demos use neither.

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
from supervisor.cli.transport import call, changes, session, waiter
from supervisor.client.supervisor_process import stop_supervisor
from supervisor.demo import project as operations
from supervisor.model.errors import RigError, TimedOut
from supervisor.model.names import local_name
from supervisor.ops import asks, events, proofs, rigs, rows, up
from supervisor.views.events import EventView

TIME_LIMIT = 120
REAL_TIME_LIMIT = 1800
GREETING = "1 to 5 change the view. Press q when you have seen enough."
INTRODUCTION = """A team of scripted agents is about to build a small library.
No model is called. The rest is real: tmux panes, git worktrees, reviews, tests and merges.
"""
REAL_INTRODUCTION = """A builder and a reviewer will do three small rows in a scratch project, with your own logins.
That costs money or quota. They are stopped at $4 or 600,000 tokens in all, give or take a request.
Claude Code, if it is one of them, is told to trust that project.
"""


@click.command()
@click.option("--keep", is_flag=True, help="Leave the team up afterwards, to explore.")
@click.option("--watch/--no-watch", "watched", default=None, help="Watch in the console. Default: ask.")
@click.option(
    "--real", is_flag=True, help="Use your own agent CLIs and logins, under a small budget, and print a report."
)
@click.option("--runtime", metavar="R", help="With --real: put both seats on this CLI.")
def demo(keep: bool, watched: bool | None, real: bool, runtime: str | None) -> None:
    """Watch a scripted team build, review and merge. Needs no account.

    With --real, your own agent CLIs do three small rows instead.

    Example: rig demo --keep
    """
    if runtime and not real:
        raise click.UsageError("--runtime is for --real.")
    if real:
        if keep or watched:
            raise click.UsageError("--real takes neither --keep nor --watch.")
        _run_for_real(runtime)
        return
    if watched and not output.interactive():
        raise RigError("--watch needs a terminal. Leave it out.")
    output.say(INTRODUCTION)
    if watched is None and output.interactive():
        watched = click.confirm("Watch it in the console?", default=True)
    started = time.monotonic()
    with _scratch_project(keep) as project:
        name = operations.free_name(session())
        call(up.up, str(project / "rig.yaml"), name, str(project))
        progress.require_ready(progress.wait_for_seats(name))
        output.say()
        count = len(operations.queue_rows(session(), name))
        if watched:
            from supervisor.console.app import FleetApp

            FleetApp(session().home, project, rig=name, greeting=GREETING).run()
        landed = _watch(name, count, TIME_LIMIT)
        took = "" if watched else f" in {time.monotonic() - started:.0f} seconds"
        output.say(f"\n$ git log --oneline\n{operations.history(project)}\n")
        output.say(f"{landed} rows were built, reviewed, tested and merged{took}.")
    if keep:
        output.say(f"The team is still up, on {project}. Try:\n  rig ps --nodes\n  rig attach review-reviewer@{name}")
        output.say(f"  rig queue list --all --rig {name}")
        output.say(f"To clear it away: rig down {name} && rig remove {name} && rm -r {project.parent}")
    else:
        output.say("It has all been cleared away. For a real team, go to your repository and run: rig up pair")


def _run_for_real(runtime: str | None) -> None:
    from supervisor.demo import reporting

    if os.environ.get("RIG_LAUNCH_ID"):
        raise RigError("Only the user may spend on a demo. Leave it to them.")
    output.say(REAL_INTRODUCTION)
    if output.interactive():
        click.confirm("Go on?", default=True, abort=True)
    started = time.monotonic()
    env = dict(os.environ)
    failure = ""
    with _scratch_project(keep=False) as project:
        try:
            call(up.up, str(operations.DEMO / "real.yaml"), "demo", str(project), runtime, trust=True)
            progress.require_ready(progress.wait_for_seats("demo"))
            output.say()
            _watch("demo", len(operations.queue_rows(session(), "demo", "real")), REAL_TIME_LIMIT)
        except RigError as error:
            failure = str(error)
        except KeyboardInterrupt:
            failure = "It was interrupted."
        outcome = failure or "all three rows landed."
        report = reporting.write(session(), "demo", env, outcome, time.monotonic() - started)
        output.say(
            f"\nThe report, to send with any question. Keys, addresses and your login name are taken out.\n\n{report}"
        )
    if failure:
        raise RigError("The demo did not finish. Its report says why.")


@contextmanager
def _scratch_project(keep: bool) -> Iterator[Path]:
    """Create the demo's project and yield its path.

    Without `keep`, the demo gets its own state folder and tmux server, and both are removed afterwards.
    """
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
                _stop_rigs()
            finally:
                stop_supervisor(session().home)
                shutil.rmtree(folder, ignore_errors=True)


def _stop_rigs() -> None:
    for rig in call(rigs.ps):
        call(rigs.down, rig["name"])
        with suppress(TimedOut):
            waiter(20).seats_settled(rig["name"])


def _findings(returned: EventView) -> str:
    """Return what the reviewer wrote when it sent a row back, or else the event's own note."""
    findings = str(returned["data"]["note"])
    for proof in sorted(call(proofs.list_proofs, returned["row"], returned["rig"]), key=lambda proof: proof["id"]):
        is_rejection = proof["kind"] == "review" and proof["verdict"] == "fail"
        if is_rejection and proof["by"] == returned["actor"] and proof["created_at"] <= returned["at"]:
            findings = proof["summary"]
    return findings


def _watch(rig: str, count: int, seconds: int) -> int:
    """Print the rows' progress from the event log until all have landed. Return how many did."""
    cursor = 0
    landed = 0
    for _ in changes(seconds):
        for event in call(events.list_events, rig, {}, since=cursor)["items"]:
            cursor = event["id"]
            data = event["data"]
            seat = local_name(event["seat"] or "")
            match event["type"], data.get("stage"):
                case "row.created", _:
                    line = f"queued     {data['summary']}"
                    colour = None
                case "row.started", "build" | "review":
                    line = f"{data['stage']:10} {seat}"
                    colour = "cyan"
                case "row.advanced", "land":
                    line = f"approved   {output.first_line(data['note'])}"
                    colour = None
                case "row.returned", _:
                    line = f"rejected   {output.first_line(_findings(event))}"
                    colour = "yellow"
                case "row.done", _:
                    line = f"merged     {call(rows.show, event['row'] or 0)['summary']}; the tests pass on main"
                    colour = "green"
                    landed += 1
                case "ask.raised", _:
                    raise RigError(f"The demo stalled: {call(asks.list_asks, rig, True)['items'][-1]['text']}")
                case _:
                    continue
            click.secho(f"row {event['row']}  {line}", fg=colour, color=output.fancy())
        if landed == count:
            return landed
    raise RigError(f"The demo did not finish within {seconds} seconds. Check this machine: rig doctor")
