"""The root of the commands. A command's module is imported only when that command runs."""

# The help screen and the remote check are imported late, because most commands need neither.

import os
import sys

import click

from supervisor.cli import named_rig
from supervisor.cli.lazy import Lazy

# Each command and its module, under the heading that it has in the help.
SECTIONS = {
    "Start": {"demo": "demo", "init": "setup", "doctor": "setup", "up": "up", "down": "rigs", "ps": "rigs"},
    "Give work": {"send": "messages", "queue": "queue", "plan": "plan", "wait": "events", "rule": "standing_rules"},
    "Watch": {"console": "console", "web": "web", "attach": "seats", "summary": "summary", "usage": "usage"},
    "Answer": {"asks": "asks", "answer": "asks"},
    "Review, merge": {
        "diff": "diff",
        "try": "trying",
        "gate": "gates",
        "approvals": "gates",
        "revert": "revert",
        "pr": "pull_requests",
        "proof": "proofs",
    },
    "Seats": {
        "seat": "seat_group",
        "launch": "seats",
        "spawn": "spawn",
        "end": "spawn",
        "capture": "seats",
        "transcript": "seats",
        "prompt": "seats",
        "inbox": "messages",
        "room": "rooms",
    },
    "Teams": {
        "pause": "rigs",
        "resume": "rigs",
        "remove": "rigs",
        "templates": "templates",
        "onboard": "onboard",
        "mission": "missions",
        "delegate": "asks",
    },
    "Automate": {"schedule": "schedules", "cron": "maintenance", "events": "events", "mcp": "mcp"},
    "Configure": {"secret": "secrets", "skills": "skills", "guard": "guard", "completion": "completion"},
    "Maintain": {
        "salvage": "salvage",
        "gc": "maintenance",
        "tick": "maintenance",
        "supervisor": "supervisor_process",
        "store": "store",
        "host": "hosts",
    },
    "Run by agents": {
        "next": "stages",
        "done": "stages",
        "approve": "stages",
        "reject": "stages",
        "block": "stages",
        "ask": "asks",
        "heavy": "heavy",
        "hook": "seats",
    },
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(Lazy):
    modules = MODULES

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and ctx.params.get("rig") and not ctx.resilient_parsing:
            named_rig.require_rig_option(ctx, command, rest)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from supervisor.cli import help_screen

        help_screen.write(formatter, SECTIONS)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rig", message="rig %(version)s")
@click.option("--rig", metavar="NAME", help="The rig (team) to use. Default: this repository's.")
def rig(rig: str | None) -> None:
    """Run coding agents as a team. Only reviewed and tested work is merged."""
    if os.environ.get("RIG_URL") and sys.argv[-1] not in ("-h", "--help"):
        from supervisor.cli import remote

        remote.admit(click.get_current_context().invoked_subcommand)
