"""The crontab entries that run `rig tick`."""

import hashlib
import os
import shlex

from supervisor.host import crontab
from supervisor.host.daemon import RIG
from supervisor.host.home import Home
from supervisor.model.errors import BadInput
from supervisor.model.text import duration
from supervisor.ops.session import Session, operation


def mark(home: Home) -> str:
    """Each RIG_HOME has entries of its own."""
    return f"# rig tick {hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"


def schedule(seconds: float) -> str:
    if seconds % 60 == 0 and seconds and 3600 % seconds == 0 and seconds < 3600:
        return f"*/{int(seconds // 60)} * * * *"
    if seconds % 3600 == 0 and seconds and 86400 % seconds == 0:
        return f"0 */{int(seconds // 3600)} * * *" if seconds < 86400 else "0 0 * * *"
    raise BadInput(
        "cron can only repeat at whole minutes that divide an hour, or hours that divide a day. Try 5m or 2h."
    )


@operation
def install(session: Session, every: float, relaunch_idle: str | None) -> list[str]:
    session.require_human("change the crontab")
    home, words = session.home, [*RIG, "tick"]
    if relaunch_idle is not None:
        words += ["--relaunch-idle", f"{duration(relaunch_idle):.0f}s"]
    command = (
        f"RIG_HOME={shlex.quote(str(home.root))} {shlex.join(words)} >>{shlex.quote(str(home.root / 'tick.log'))} 2>&1"
    )
    if not command.isprintable() or "\\" in command:
        raise BadInput(f"cron cannot run a path with a backslash or a line break in it: {command!r}. Move RIG_HOME.")
    command = command.replace("%", "\\%")  # To cron, a bare one ends the command.
    crontab.replace(mark(home), [f"{schedule(every)} {command}", f"@reboot {command}"])
    return show(session)


@operation
def remove(session: Session) -> list[str]:
    """Returns the entries that went."""
    session.require_human("change the crontab")
    before = show(session)
    crontab.replace(mark(session.home), [])
    return before


@operation
def show(session: Session) -> list[str]:
    return crontab.marked(mark(session.home))
