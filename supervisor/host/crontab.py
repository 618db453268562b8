"""The user's crontab. Only lines that end with our mark are ever changed, and the rest are kept byte for byte."""

import hashlib
import os
import re
import shlex
import subprocess
from collections.abc import Sequence

from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import tail


def _run(argument: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["crontab", argument], input=given, capture_output=True, env={**os.environ, "LC_ALL": "C"}, timeout=30
        )
    except FileNotFoundError:
        raise RigError("crontab is not on the PATH. Install cron (sudo apt-get install cron).") from None
    except subprocess.TimeoutExpired:
        raise RigError("crontab did not answer within 30 seconds. Try: crontab -l") from None


def _read() -> list[str]:
    """A crontab that cannot be read is not an empty one, or writing would wipe it."""
    done = _run("-l")
    if done.returncode and b"no crontab for" not in done.stderr:
        raise RigError(f"`crontab -l` failed, so nothing was changed: {tail(os.fsdecode(done.stderr), 3)}")
    return os.fsdecode(done.stdout).removesuffix("\n").split("\n") if done.stdout else []


def marked(mark: str) -> list[str]:
    return [line for line in _read() if line.rstrip().endswith(mark)]


def replace(mark: str, entries: Sequence[str]) -> None:
    before = _read()
    after = [*(line for line in before if not line.rstrip().endswith(mark)), *(f"{entry} {mark}" for entry in entries)]
    if after != before and (done := _run("-", os.fsencode("".join(f"{line}\n" for line in after)))).returncode:
        raise RigError(f"crontab refused the change: {tail(os.fsdecode(done.stderr), 3)}")


def mark_of(home: Home) -> str:
    """Each RIG_HOME has entries of its own."""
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
    text = _command(home, arguments)
    replace(mark_of(home), [f"{_schedule(every)} {text}", f"@reboot {text}"])


def repoint(home: Home) -> None:
    """The entries that a release wrote name its Python, which an upgrade may remove."""
    lines = marked(mark_of(home))
    parts = [re.match(r"(.*?) RIG_HOME=.* -m supervisor (tick[\w -]*) >>", line) for line in lines]
    if lines and all(parts):
        replace(mark_of(home), [f"{found[1]} {_command(home, found[2].split())}" for found in filter(None, parts)])
