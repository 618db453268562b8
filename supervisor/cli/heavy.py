"""`rig heavy`."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, waiter
from supervisor.host import files, processes
from supervisor.host.home import Home
from supervisor.model.errors import RigError, TimedOut
from supervisor.model.text import age
from supervisor.ops import heavy as jobs
from supervisor.views.jobs import JobView
from supervisor.work.job_slots import INSIDE, LOOK_AGAIN


def _columns(job: JobView) -> output.Cells:
    return {
        "state": job["state"],
        "class": job["class"],
        "priority": job["priority"],
        "seat": job["seat"],
        "command": job["command"],
    }


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="[-- COMMAND...]")
@click.option("--class", "kind", metavar="C", default="default", help="The kind of job. Each can have its own limit.")
@click.option("--priority", metavar="P", default="routine", help="routine, urgent or critical.")
@click.option("--timeout", metavar="D", callback=options.seconds, help="Its time limit, once started. Default: 1h.")
@options.as_json
def heavy(command: tuple[str, ...], kind: str, priority: str, timeout: float | None, as_json: bool) -> None:
    """Run a demanding command when the machine has a free slot.

    The exit status is the command's own. With no command, list the jobs that are running or waiting.

    Example: rig heavy --class build -- cargo test
    """
    if not command:
        output.table(call(jobs.list_jobs), _columns, as_json, "No heavy jobs.")
        return
    if os.environ.get(INSIDE):
        os.execvp(command[0], command)
    with files.held(Path(os.environ.get("RIG_SPOOL") or Home.find().root / "heavy")) as (lock, descriptor):
        job = call(jobs.join, str(lock), shlex.join(command), kind, priority, timeout)
        try:
            _wait_for_slot(job["id"])
            status = processes.run_limited(command, INSIDE, lock.name, job["seconds"], descriptor)
        finally:
            with suppress(RigError):  # Letting go of the lock frees the slot just as well, only later.
                call(jobs.leave, job["id"])
    if status is None:
        raise TimedOut(
            f"{command[0]} was stopped at its time limit of {age(job['seconds'])}. To allow more, give --timeout."
        )
    sys.exit(status if status >= 0 else 128 - status)


def _wait_for_slot(number: int) -> None:
    last_reported = None
    for ahead in waiter(at_least_every=LOOK_AGAIN).looks(lambda: call(jobs.ahead, number)):
        if ahead is None:
            return
        if ahead != last_reported:
            output.note(f"rig heavy: waiting for a slot, behind {ahead}.")
            last_reported = ahead
