"""The launch agent that runs `rig tick` on macOS. Unlike a cron job, it can reach the user's login keychain."""

import hashlib
import os
import plistlib
import shlex
import time
from collections.abc import Sequence
from pathlib import Path
from xml.parsers.expat import ExpatError

from supervisor.host import files, programs
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import tail

SHORTEST = 60
PATIENCE = 30


def _label(home: Home) -> str:
    """Return the launch agent's name. Each RIG_HOME has its own."""
    return f"local.rig.tick.{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"


def path(home: Home) -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{_label(home)}.plist"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _launchctl(*words: str) -> programs.Result:
    try:
        return programs.run(["launchctl", *words], seconds=PATIENCE)
    except FileNotFoundError:
        raise RigError("launchctl is not on the PATH. Put /bin on it.") from None
    except TimeoutError:
        raise RigError(f"launchctl did not answer within {PATIENCE} seconds. Try: launchctl list") from None


def is_loaded(home: Home) -> bool:
    return not _launchctl("print", f"{_domain()}/{_label(home)}").status


def install(home: Home, every: float, arguments: Sequence[str]) -> None:
    if every < SHORTEST:
        raise BadInput("That is too often: a minute is the least. Try 5m or 2h.")
    if not str(home.root).isprintable():
        raise BadInput(f"launchd cannot run a path with a control character in it: {str(home.root)!r}. Move RIG_HOME.")
    job = {
        "Label": _label(home),
        "ProgramArguments": [str(home.command), *arguments],
        "EnvironmentVariables": {"RIG_HOME": str(home.root)},
        "StartInterval": round(every),
        "RunAtLoad": True,
        "StandardOutPath": str(home.tick_log),
        "StandardErrorPath": str(home.tick_log),
        # The supervisor, tmux and the seats may all descend from a tick. They must outlive it, and not be throttled.
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",
    }
    _unload(home)
    files.write(path(home), plistlib.dumps(job), 0o644)
    _launchctl("enable", f"{_domain()}/{_label(home)}")
    result = _launchctl("bootstrap", _domain(), str(path(home)))
    if result.status:
        raise RigError(
            f"launchd did not load {path(home)}: {tail(result.errors, 3).rstrip('.')}. "
            "It will when you next log in at this Mac's screen. If you have, allow it under Login Items."
        )


def _unload(home: Home) -> None:
    """Unload the job, and wait until it has gone.

    `bootout` can return before that, and until then no new job can be loaded.
    """
    if not is_loaded(home):
        return
    result = _launchctl("bootout", f"{_domain()}/{_label(home)}")
    deadline = time.monotonic() + PATIENCE
    while is_loaded(home):
        if time.monotonic() > deadline:
            raise RigError(f"launchd did not unload {_label(home)}: {tail(result.errors, 3)}. Try again.")
        time.sleep(0.1)


def remove(home: Home) -> None:
    _unload(home)
    path(home).unlink(missing_ok=True)


def show(home: Home) -> list[str]:
    """Describe the installed launch agent in one line. The list is empty if there is none."""
    try:
        job = plistlib.loads(path(home).read_bytes())
        when = f"at login and every {job['StartInterval']}s"
        return [f"{path(home)}: {when}, {shlex.join(job['ProgramArguments'])}"]
    except FileNotFoundError:
        return []
    except (ValueError, LookupError, TypeError, ExpatError):
        return [f"{path(home)}: it has been edited, and cannot be read"]
