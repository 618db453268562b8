"""What runs `rig tick`: two crontab entries, or on macOS a launch agent."""

from supervisor.host import crontab, installation, launchd, timers
from supervisor.host.home import Home
from supervisor.model.text import duration
from supervisor.ops import OpenTo, operation
from supervisor.session import Session


@operation("change the crontab")
def install(session: Session, every: float, relaunch_idle: str | None) -> list[str]:
    """Have `rig tick` run every so many seconds. Return the entries that do it."""
    home = session.home
    arguments = ["tick"]
    if relaunch_idle is not None:
        arguments += ["--relaunch-idle", f"{duration(relaunch_idle):.0f}s"]
    installation.take_over(home)
    if timers.uses_launchd():
        launchd.install(home, every, arguments)
        _remove_cron_entries(home)
    else:
        crontab.install(home, every, arguments)
    return show(session)


@operation("change the crontab")
def remove(session: Session) -> list[str]:
    """Stop running `rig tick`. Return the entries that were removed."""
    before = show(session)
    if timers.uses_launchd():
        launchd.remove(session.home)
    _remove_cron_entries(session.home)
    return before


def _remove_cron_entries(home: Home) -> None:
    if timers.cron_entries(home):
        crontab.replace(crontab.mark_of(home), [])


@operation(open_to=OpenTo.SEATS)
def show(session: Session) -> list[str]:
    agent = launchd.show(session.home) if timers.uses_launchd() else []
    return [*agent, *timers.cron_entries(session.home)]
