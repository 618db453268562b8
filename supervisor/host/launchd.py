"""The launch agent that runs `rig tick` on macOS. Unlike a cron job, it can reach the user's login keychain."""

import hashlib
import os
import plistlib
import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from xml.parsers.expat import ExpatError

from supervisor.host import files
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import tail

SHORTEST = 60
PATIENCE = 30


def _label(home: Home) -> str:
    """Each RIG_HOME has an agent of its own."""
    return f"local.rig.tick.{hashlib.sha256(os.fsencode(home.root)).hexdigest()[:8]}"


def path(home: Home) -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{_label(home)}.plist"


def _domain() -> str:
    return f"gui/{os.getuid()}"


def _run(*words: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(["launchctl", *words], capture_output=True, text=True, timeout=PATIENCE)
    except FileNotFoundError:
        raise RigError("launchctl is not on the PATH. Put /bin on it.") from None
    except subprocess.TimeoutExpired:
        raise RigError(f"launchctl did not answer within {PATIENCE} seconds. Try: launchctl list") from None


def is_loaded(home: Home) -> bool:
    return not _run("print", f"{_domain()}/{_label(home)}").returncode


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
    _run("enable", f"{_domain()}/{_label(home)}")
    done = _run("bootstrap", _domain(), str(path(home)))
    if done.returncode:
        raise RigError(
            f"launchd did not load {path(home)}: {tail(done.stderr, 3).rstrip('.')}. "
            "It will when you next log in at this Mac's screen. If you have, allow it under Login Items."
        )


def _unload(home: Home) -> None:
    """`bootout` can return before the job has gone, and until then another cannot be loaded."""
    if not is_loaded(home):
        return
    done = _run("bootout", f"{_domain()}/{_label(home)}")
    deadline = time.monotonic() + PATIENCE
    while is_loaded(home):
        if time.monotonic() > deadline:
            raise RigError(f"launchd did not unload {_label(home)}: {tail(done.stderr, 3)}. Try again.")
        time.sleep(0.1)


def remove(home: Home) -> None:
    _unload(home)
    path(home).unlink(missing_ok=True)


def show(home: Home) -> list[str]:
    try:
        job = plistlib.loads(path(home).read_bytes())
        when = f"at login and every {job['StartInterval']}s"
        return [f"{path(home)}: {when}, {shlex.join(job['ProgramArguments'])}"]
    except FileNotFoundError:
        return []
    except (ValueError, LookupError, TypeError, ExpatError):
        return [f"{path(home)}: it has been edited, and cannot be read"]
