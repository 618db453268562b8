"""The user's crontab. Only lines that end with our mark are ever changed, and the rest are kept byte for byte."""

import hashlib
import os
import re
import shlex
from collections.abc import Sequence

from supervisor.host import programs
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import tail


def _crontab(argument: str, stdin: bytes = b"") -> programs.Result:
    try:
        return programs.run(["crontab", argument], seconds=30, env={**os.environ, "LC_ALL": "C"}, stdin=stdin)
    except FileNotFoundError:
        raise RigError("crontab is not on the PATH. Install cron (sudo apt-get install cron).") from None
    except TimeoutError:
        raise RigError("crontab did not answer within 30 seconds. Try: crontab -l") from None


def _read() -> list[str]:
    """Return the crontab's lines. One that cannot be read is not an empty one, or writing would wipe it."""
    result = _crontab("-l")
    if result.status and "no crontab for" not in result.errors:
        raise RigError(f"`crontab -l` failed, so nothing was changed: {tail(result.errors, 3)}")
    return os.fsdecode(result.stdout).removesuffix("\n").split("\n") if result.stdout else []


def marked(mark: str) -> list[str]:
    """List the lines that end with a mark."""
    return [line for line in _read() if line.rstrip().endswith(mark)]


def replace(mark: str, entries: Sequence[str]) -> None:
    """Put these entries in place of the lines that end with a mark."""
    before = _read()
    after = [line for line in before if not line.rstrip().endswith(mark)]
    after += [f"{entry} {mark}" for entry in entries]
    if after == before:
        return
    result = _crontab("-", os.fsencode("".join(f"{line}\n" for line in after)))
    if result.status:
        raise RigError(f"crontab refused the change: {tail(result.errors, 3)}")


def mark_of(home: Home) -> str:
    """Return the comment that ends our entries. Each RIG_HOME has its own."""
    return f"# rig tick {hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"


def _schedule(seconds: float) -> str:
    if seconds % 60 == 0 and seconds and 3600 % seconds == 0 and seconds < 3600:
        return f"*/{int(seconds // 60)} * * * *"
    if seconds % 3600 == 0 and seconds and 86400 % seconds == 0:
        return f"0 */{int(seconds // 3600)} * * *" if seconds < 86400 else "0 0 * * *"
    raise BadInput(
        "cron can only repeat at whole minutes that divide an hour, or hours that divide a day. Try 5m or 2h."
    )


def _command(home: Home, arguments: Sequence[str]) -> str:
    root = shlex.quote(str(home.root))
    log = shlex.quote(str(home.tick_log))
    text = f"RIG_HOME={root} {shlex.join([str(home.command), *arguments])} >>{log} 2>&1"
    if not text.isprintable() or "\\" in text:
        raise BadInput(f"cron cannot run a path with a backslash or a line break in it: {text!r}. Move RIG_HOME.")
    return text.replace("%", "\\%")  # To cron, a bare one ends the command.


def install(home: Home, every: float, arguments: Sequence[str]) -> None:
    """Write the entries that run `rig tick` on a schedule and at each boot."""
    text = _command(home, arguments)
    replace(mark_of(home), [f"{_schedule(every)} {text}", f"@reboot {text}"])


def repoint(home: Home) -> None:
    """Make entries that name a Python run RIG_HOME's own `rig`, since an upgrade may remove that Python."""
    entries = []
    for line in marked(mark_of(home)):
        match = re.match(r"(.*?) RIG_HOME=.* -m supervisor (tick[\w -]*) >>", line)
        if not match:
            return
        schedule, arguments = match.groups()
        entries.append(f"{schedule} {_command(home, arguments.split())}")
    if entries:
        replace(mark_of(home), entries)
