"""What runs `rig tick` on this machine: cron, or on macOS launchd."""

import sys
from contextlib import suppress

from supervisor.host import crontab
from supervisor.host.home import Home
from supervisor.model.errors import RigError


def uses_launchd() -> bool:
    return sys.platform == "darwin"


def cron_entries(home: Home) -> list[str]:
    """List rig's crontab entries.

    On macOS only an earlier release wrote any, so a crontab that cannot be read is no error there.
    """
    if not uses_launchd():
        return crontab.marked(crontab.mark_of(home))
    with suppress(RigError):
        return crontab.marked(crontab.mark_of(home))
    return []
