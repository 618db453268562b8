"""Which installed rig serves a RIG_HOME.

Seats, hooks, the guard and cron outlive an upgrade, so none of them names our Python. They run the scripts in `bin`,
which are written anew by the rig that takes over, and which go and look for that one when theirs is gone.
"""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host import daemon, files
from supervisor.host.home import Home
from supervisor.model.errors import RigError

PACKAGE = str(Path(__file__).parents[1])
MOST_LAUNCHERS = 5
# -IS: no start-up beyond the interpreter's own, and nothing of the project's on the path.
GUARD = "import sys; sys.path += sys.argv[2:]; from supervisor.guard.hook import main; main(sys.argv[1])"
# An installer takes the old files away some seconds before the new ones are there. The wait is well inside the time
# that a CLI gives a hook. `supervisor status` has the rig that runs it take over, and needs no store.
SCRIPT = """#!/bin/sh
# {mark}
rig_tries=0
until [ -x {python} ] && [ -f {main} ]; do
    for rig_folder in {folders}; do
        if [ -x "$rig_folder/rig" ] && [ ! -e "$rig_folder/.python" ] && command -p grep -q {mark} {script}; then
            (unset PYTHONPATH PYTHONHOME; RIG_HOME={root} "$rig_folder/rig" supervisor status)
        fi
    done </dev/null >/dev/null 2>&1
    command -p grep -q {mark} {script} || exec {script} "$@"
    rig_tries=$((rig_tries + 1))
    if [ "$rig_tries" -gt 8 ]; then
        echo {gone} >&2
        exit 127
    fi
    command -p sleep 1
done
exec {command}
"""


class Installation(NamedTuple):
    python: str
    package: str
    # Folders from which the user has run `rig`, where an upgrade is likely to put it too.
    launchers: Sequence[str] = ()

    @classmethod
    def load(cls, home: Home) -> "Installation | None":
        try:
            return cls(**json.loads(home.installation.read_bytes()))
        except (OSError, ValueError):  # A sandbox may refuse it.
            return None

    def is_there(self) -> bool:
        return os.access(self.python, os.X_OK) and os.path.isfile(f"{self.package}/__main__.py")

    def is_this(self) -> bool:
        return self.package == PACKAGE and os.path.dirname(self.python) == os.path.dirname(sys.executable)

    def schema(self) -> int:
        """Return the version of the store that it writes."""
        return sum(1 for _ in Path(self.package, "store/migrations").glob("*.sql"))

    def stamp(self) -> str:
        """Return a digest that changes when any of its files does."""
        import hashlib  # Late, since every command comes through this module.

        digest = hashlib.sha256(os.fsencode(self.package))
        for folder, folders, names in os.walk(self.package):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(name for name in names if not name.startswith(".")):  # An editor's, or the Finder's.
                with suppress(OSError):
                    status = os.stat(f"{folder}/{name}")
                    digest.update(repr((name, status.st_mtime_ns, status.st_size)).encode())
        return digest.hexdigest()[:16]


THIS = Installation(sys.executable, PACKAGE)


def keep_current(home: Home) -> None:
    """Take over from a rig that is gone, or that could not read the store once this one has opened it."""
    serving = Installation.load(home)
    if not serving:
        due = home.command.exists()
    elif serving.is_this():
        due = False
    else:
        due = not serving.is_there() or serving.schema() < THIS.schema()
    if due and THIS.is_there():
        take_over(home)


def take_over(home: Home) -> None:
    """Make this the rig that seats, hooks and cron run.

    A supervisor of another installation notices, and restarts as this one.
    """
    home.create()
    with files.locked(home.root / "installation.lock"):
        before = Installation.load(home)
        # A release that kept no record has a supervisor which does not look for an upgrade, so it is restarted.
        is_released = not before and home.command.exists()
        was_running = is_released and daemon.pid(home) != os.getpid() and daemon.stop(home)
        launcher = [os.path.dirname(os.path.abspath(sys.argv[0]))] if os.path.basename(sys.argv[0]) == "rig" else []
        earlier = before.launchers if before else ()
        launchers = list(dict.fromkeys([*launcher, *earlier]))[:MOST_LAUNCHERS]
        _write_scripts(home, launchers)
        files.update(home.installation, json.dumps(THIS._replace(launchers=launchers)._asdict()))
    if is_released and sys.platform != "darwin":  # There, writing a crontab opens a dialog.
        from supervisor.host import crontab  # Late, since every command comes through this module.

        with suppress(RigError):
            crontab.repoint(home)
    if was_running:
        daemon.start(home, dict)


def _write_scripts(home: Home, launchers: list[str]) -> None:
    """Write the scripts in `bin`. Nothing else is there, so that our Python does not become the seats' `python`."""
    # Late, since every command comes through this module.
    import hashlib
    import shlex
    import sysconfig

    machine = daemon.Machine.load(home)
    env = machine.env if machine else {}
    folders = [*launchers, *env.get("PATH", "").split(os.pathsep), f"{env.get('HOME', '.')}/.local/bin"]
    libraries = [os.path.dirname(PACKAGE), *map(sysconfig.get_path, ("purelib", "platlib"))]
    libraries += [path for path in sys.path if path.endswith("-packages")]
    commands = {
        home.command: f'{shlex.join(daemon.RIG)} "$@"',
        home.python: f'{shlex.quote(sys.executable)} "$@"',
        home.guard: f'{shlex.join([sys.executable, "-IS", "-c", GUARD])} "$1" {shlex.join(dict.fromkeys(libraries))}',
    }
    gone = f"rig is no longer installed at {PACKAGE}. The user must install it, and then run: rig tick"
    for script, command in commands.items():
        text = SCRIPT.format(
            mark=hashlib.sha256(os.fsencode(sys.executable + PACKAGE)).hexdigest()[:16],
            python=shlex.quote(sys.executable),
            main=shlex.quote(f"{PACKAGE}/__main__.py"),
            folders=shlex.join(dict.fromkeys(filter(os.path.isabs, folders))),
            script=shlex.quote(str(script)),
            root=shlex.quote(str(home.root)),
            gone=shlex.quote(gone),
            command=command,
        )
        files.update(script, text, 0o700)
