"""Finding, starting and stopping the one supervisor of a RIG_HOME."""

import fcntl
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files, ssh_agent, wakeup
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.text import tail

# -E and -P: neither the project's PYTHONPATH nor a `supervisor` folder in a worktree may shadow our modules.
PYTHON = (sys.executable, "-EP")
RIG = (*PYTHON, "-m", "supervisor")
PATIENCE = 20
HEARTBEAT = 5
HUNG = 300
HANDED_ON = "RIG_SUPERVISOR_LOCK"  # Passes the lock's descriptor to an upgraded supervisor.


class Machine(NamedTuple):
    """What the latest `rig up` saw, so that RIG_HOME alone is enough for cron."""

    tmux: str
    socket: str
    env: dict[str, str]

    @classmethod
    def load(cls, home: Home) -> "Machine | None":
        try:
            return cls(**json.loads(home.machine.read_bytes()))
        except FileNotFoundError:
            return None

    def save(self, home: Home) -> None:
        ssh_agent.adopt(home, ssh_agent.SUPERVISORS, self.env)
        files.write(home.machine, json.dumps(self._asdict()))


def pid(home: Home) -> int | None:
    """Return the process id of the supervisor, if one is running."""
    return holder(home.lock)


def holder(path: Path) -> int | None:
    """Return the id of the process that holds a lock. A remembered id alone could be a stranger's by now."""
    try:
        lock = path.open("rb")
    except FileNotFoundError:
        return None
    with lock:
        for _ in range(200):
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                text = os.pread(lock.fileno(), 32, 0).strip()
                if text:
                    return int(text)
                time.sleep(0.005)  # It holds the lock and is about to write its id in it.
            else:
                return None
    return None


def claim(home: Home) -> int | None:
    """Become the supervisor. Return the lock's descriptor, or None if another process has it."""
    handed_on = os.environ.pop(HANDED_ON, "")
    if handed_on:
        os.set_inheritable(int(handed_on), False)
        return int(handed_on)
    return take(home.lock)


def take(path: Path) -> int | None:
    """Take a lock and write our id in it. Return its descriptor, or None if another process has it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    for _ in range(20):  # A process that calls `holder` has the lock for an instant.
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        else:
            os.pwrite(descriptor, f"{os.getpid():<16}".encode(), 0)
            return descriptor
    os.close(descriptor)
    return None


def start(home: Home, fallback_env: Callable[[], dict[str, str]]) -> int:
    """Start the supervisor unless it is running, and return its process id."""
    running = pid(home)
    if running:
        return running
    import subprocess  # Late, since most commands find it running. sh would cost them more still.

    # Commands that find it down together start one between them.
    with files.locked(home.root / "start.lock"), home.log.open("ab") as log:
        running = pid(home)
        if running:
            return running
        machine = Machine.load(home)
        env = (machine.env if machine else fallback_env()) | {"RIG_HOME": str(home.root)}
        # Through a shell that exits at once, so that the supervisor is not our child.
        command = ["/bin/sh", "-c", '"$@" &', "sh", *RIG, "supervisor", "run"]
        subprocess.run(
            command, cwd=home.root, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        until(lambda: pid(home) is not None)
        running = pid(home)
        if running:
            return running
    output = tail(files.last_bytes(home.log, 4096).decode(errors="replace"), 3)
    raise RigError(f"The supervisor did not start. The end of {home.log}:\n{output}")


def stop(home: Home) -> bool:
    """Stop the supervisor, and return whether there was one."""
    return end_holder(home.lock)


def end_holder(path: Path) -> bool:
    """End the process that holds a lock, and return whether there was one."""
    running = holder(path)
    if not running:
        return False
    for number in (signal.SIGTERM, signal.SIGKILL):
        try:
            os.kill(running, number)
        except ProcessLookupError:
            break
        if until(lambda: holder(path) != running):
            break
    return True


def end_if_hung(home: Home) -> int | None:
    """Kill a supervisor that has stopped sweeping, and return its id.

    A supervisor touches its lock as it sweeps. If the machine has only slept, it does so when it is woken.
    """
    running = pid(home)
    if not running:
        return None
    last_heartbeat = home.lock.stat().st_mtime
    if time.time() - last_heartbeat < HUNG:
        return None
    wakeup.poke(home.bells / wakeup.SUPERVISOR_BELL)
    if until(lambda: home.lock.stat().st_mtime != last_heartbeat) or pid(home) != running:
        return None
    os.kill(running, signal.SIGKILL)
    until(lambda: pid(home) != running)
    return running


def until(condition: Callable[[], bool]) -> bool:
    """Wait for a condition, and return whether it came true in time."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
