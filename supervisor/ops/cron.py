"""What runs `rig tick`: two crontab entries, or on macOS a launch agent."""

import sys
from contextlib import suppress

from supervisor.host import crontab, installation, launchd
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.text import duration
from supervisor.ops import operation
from supervisor.session import Session


def uses_launchd() -> bool:
    return sys.platform == "darwin"


def cron_entries(home: Home) -> list[str]:
    """On macOS, those that a release wrote. It does not matter there if the crontab cannot be read."""
    if not uses_launchd():
        return crontab.marked(crontab.mark_of(home))
    with suppress(RigError):
        return crontab.marked(crontab.mark_of(home))
    return []


@operation
def install(session: Session, every: float, relaunch_idle: str | None) -> list[str]:
    session.require_human("change the crontab")
    home = session.home
    arguments = ["tick"]
    if relaunch_idle is not None:
        arguments += ["--relaunch-idle", f"{duration(relaunch_idle):.0f}s"]
    installation.take_over(home)
    if uses_launchd():
        launchd.install(home, every, arguments)
        _leave_cron(home)
    else:
        crontab.install(home, every, arguments)
    return show(session)


@operation
def remove(session: Session) -> list[str]:
    """Returns the entries that went."""
    session.require_human("change the crontab")
    before = show(session)
    if uses_launchd():
        launchd.remove(session.home)
    _leave_cron(session.home)
    return before


def _leave_cron(home: Home) -> None:
    if cron_entries(home):
        crontab.replace(crontab.mark_of(home), [])


@operation
def show(session: Session) -> list[str]:
    agent = launchd.show(session.home) if uses_launchd() else []
    return [*agent, *cron_entries(session.home)]
