"""The entry point. A command's module is imported only when that command runs."""

import atexit
import gc
import os
import sys

import click

from supervisor.cli.lazy import Lazy
from supervisor.model.errors import RigError, explain
from supervisor.model.text import clean

# Each command and its module, under the heading that it has in the help.
SECTIONS = {
    "Set up": {
        "demo": "demo",
        "init": "setup",
        "doctor": "setup",
        "templates": "templates",
        "onboard": "onboard",
        "completion": "completion",
    },
    "Run a team": {"up": "up", "ps": "rigs", "down": "rigs", "pause": "rigs", "resume": "rigs", "remove": "rigs"},
    "Give it work": {
        "plan": "plan",
        "send": "messages",
        "room": "rooms",
        "queue": "queue",
        "asks": "asks",
        "answer": "asks",
        "delegate": "asks",
        "wait": "events",
        "mission": "missions",
        "schedule": "schedules",
        "spawn": "solo",
        "end": "solo",
    },
    "Look closer": {
        "console": "console",
        "web": "web",
        "summary": "usage",
        "attach": "seats",
        "capture": "seats",
        "transcript": "seats",
        "prompt": "seats",
        "inbox": "messages",
        "events": "events",
        "salvage": "salvage",
    },
    "Guard the trunk": {"gate": "gates", "proof": "proofs", "approvals": "gates", "revert": "gates", "pr": "pulls"},
    "Equip the seats": {"skills": "skills", "secret": "secrets", "guard": "guard"},
    "Keep it going": {
        "seat": "seat",
        "launch": "seats",
        "usage": "usage",
        "cron": "upkeep",
        "tick": "upkeep",
        "gc": "upkeep",
        "supervisor": "daemon",
        "host": "hosts",
        "store": "store",
    },
    "For agents": {
        "next": "stages",
        "done": "stages",
        "approve": "stages",
        "reject": "stages",
        "block": "stages",
        "ask": "asks",
        "heavy": "heavy",
        "mcp": "mcp",
        "hook": "seats",
    },
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(Lazy):
    modules = MODULES

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from supervisor.cli import overview

        overview.write(formatter, SECTIONS)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rig", message="rig %(version)s")
@click.option("--rig", metavar="NAME", help="The rig (team) meant, if not the one on this repository.")
def rig(rig: str | None) -> None:
    """Run coding agents as a team. Only reviewed and tested work is merged."""
    if os.environ.get("RIG_URL") and sys.argv[-1] not in ("-h", "--help"):
        from supervisor.cli import remote

        remote.admit(click.get_current_context().invoked_subcommand)


def main() -> None:
    # Imports make thousands of objects and no garbage. Searching them, during and at exit, is a tenth of a command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        rig(prog_name="rig")
    except RigError as error:
        fail(str(error), error.status)
    except OSError as error:
        fail(explain(error), 1)


def fail(message: str, status: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:  # It is standard output that is full or closed, and the interpreter would try again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    print(f"rig: {clean(message)}", file=sys.stderr)
    sys.exit(status)
