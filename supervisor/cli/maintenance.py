"""`rig tick`, `rig cron` and `rig gc`."""

# Garbage collection is imported late, because `rig tick` runs often and does not need it.

import time

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, waiter
from supervisor.host import timers
from supervisor.model.errors import TimedOut
from supervisor.model.text import duration, iso
from supervisor.ops import cron as entries
from supervisor.ops import tick as ticks
from supervisor.views.maintenance import CollectedView

SETTLE_SECONDS = 240
IDLE_HELP = "Relaunch seats that have been idle this long, once each time that they go idle."


def _wait_for_seats() -> bool:
    return any(waiter(SETTLE_SECONDS).looks(lambda: call(ticks.settled)))


@click.command()
@click.option("--relaunch-idle", metavar="DURATION", callback=options.seconds, help=IDLE_HELP)
@options.as_json
def tick(relaunch_idle: float | None, as_json: bool) -> None:
    """Restart the supervisor and any missing seats.

    This is meant for cron. It prints nothing when there is nothing to do.

    Example: rig tick --relaunch-idle 8h
    """
    revived = call(ticks.revive)
    settled = _wait_for_seats()
    if relaunch_idle is not None:
        call(ticks.relaunch_idle, relaunch_idle)
        settled = settled and _wait_for_seats()
    actions = revived["did"] + call(ticks.outcome, revived["cursor"])
    if actions or as_json:
        output.report(actions, as_json, "\n".join(f"{iso(time.time())} {line}" for line in actions))
    if not settled:
        raise TimedOut(f"Some seats were still starting after {SETTLE_SECONDS} seconds. See: rig ps --nodes")


@click.group()
def cron() -> None:
    """Run `rig tick` regularly and after a reboot.

    This uses cron, or launchd on macOS.

    Example: rig cron install
    """


@cron.command()
@click.option("--every", metavar="DURATION", default="5m", help="How often. Default: 5m.")
@click.option("--relaunch-idle", metavar="DURATION", help=IDLE_HELP)
@options.as_json
def install(every: str, relaunch_idle: str | None, as_json: bool) -> None:
    """Add rig's two entries to your crontab.

    On macOS, add a launch agent instead. Earlier entries from rig are replaced.

    Example: rig cron install --relaunch-idle 8h
    """
    lines = call(entries.install, duration(every), relaunch_idle)
    heading = "launchd now has:" if timers.uses_launchd() else "Your crontab now has:"
    output.report(lines, as_json, "\n".join([heading, *lines]))


@cron.command()
@options.as_json
def remove(as_json: bool) -> None:
    """Remove rig's entries from your crontab and from launchd.

    Example: rig cron remove
    """
    lines = call(entries.remove)
    output.report(lines, as_json, f"Removed {len(lines)} entries." if lines else "There were none.")


@cron.command()
@options.as_json
def show(as_json: bool) -> None:
    """Print rig's crontab or launchd entries.

    Example: rig cron show
    """
    lines = call(entries.show)
    output.report(lines, as_json, "\n".join(lines) or "There are none. Add them: rig cron install")


def _columns(entry: CollectedView) -> output.Cells:
    return {"action": entry["action"], "kind": entry["kind"], "name": entry["name"], "reason": entry["reason"]}


@click.command()
@click.option("--apply", is_flag=True, help="Remove them. Without this, only list.")
@options.rig
@options.as_json
def gc(apply: bool, rig: str | None, as_json: bool) -> None:
    """List or remove the worktrees, branches and logs that are no longer needed.

    Example: rig gc --apply
    """
    from supervisor.ops.gc import collect

    garbage = call(collect, rig, apply)
    output.table(garbage, _columns, as_json, "Nothing is finished with.")
    if not as_json and any(entry["action"] == "remove" for entry in garbage):
        output.note("Nothing was changed. To remove them: rig gc --apply")
