"""The root of the commands. A command's module is imported only when that command runs."""

import os
import sys

import click

from supervisor.cli import named_rig
from supervisor.cli.lazy import Lazy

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
        "rule": "standing_rules",
        "queue": "queue",
        "asks": "asks",
        "answer": "asks",
        "delegate": "asks",
        "wait": "events",
        "mission": "missions",
        "schedule": "schedules",
        "spawn": "spawn",
        "end": "spawn",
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
    "Guard the trunk": {
        "gate": "gates",
        "proof": "proofs",
        "approvals": "gates",
        "revert": "gates",
        "pr": "pull_requests",
    },
    "Equip the seats": {"skills": "skills", "secret": "secrets", "guard": "guard"},
    "Keep it going": {
        "seat": "seat_group",
        "launch": "seats",
        "usage": "usage",
        "cron": "maintenance",
        "tick": "maintenance",
        "gc": "maintenance",
        "supervisor": "supervisor_process",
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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and ctx.params.get("rig") and not ctx.resilient_parsing:
            named_rig.require_heeded(ctx, command, rest)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from supervisor.cli import help_screen

        help_screen.write(formatter, SECTIONS)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rig", message="rig %(version)s")
@click.option("--rig", metavar="NAME", help="The rig (team) meant, if not the one on this repository.")
def rig(rig: str | None) -> None:
    """Run coding agents as a team. Only reviewed and tested work is merged."""
    if os.environ.get("RIG_URL") and sys.argv[-1] not in ("-h", "--help"):
        from supervisor.cli import remote

        remote.admit(click.get_current_context().invoked_subcommand)
