"""The process table. A process is ours only if it carries our tag in its environment, or descends from one that does.

macOS hides the environment of its own programs, such as /bin/sh. One of those is known by its session or its folder.

Each function imports psutil for itself. Every command comes through this module, and a seat's commands never need it.
"""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psutil import Process as Process

ON_MACOS = sys.platform == "darwin"
HIDES_ENVIRONMENTS = ON_MACOS
MOST_ROUNDS = 5  # Of ending a family that keeps growing.


def ancestors() -> list[int]:
    """List the ids of our parent, its parent and so on."""
    import psutil

    with suppress(psutil.Error):
        return [parent.pid for parent in psutil.Process().parents()]
    return []


def environment(pid: int) -> dict[str, str] | None:
    """Return a process's environment, or None if it has gone or is another user's."""
    import psutil

    from supervisor.host import linux

    try:
        return psutil.Process(pid).environ() if ON_MACOS else linux.environment(pid)
    except (psutil.Error, OSError, SystemError):  # A bug in psutil raises SystemError on macOS.
        return None


def _hides_tags(pid: int) -> bool:
    return HIDES_ENVIRONMENTS and environment(pid) == {}


def carries(pid: int, tag: str, value: str, ours_at: float = 0) -> bool:
    """Say whether a process has our tag.

    One that hides its tags is taken to have it, if it was already running at `ours_at`: a time when this id was known
    to be ours.
    """
    import psutil

    if ours_at and _hides_tags(pid):
        with suppress(psutil.Error, OSError):
            return started_at(psutil.Process(pid)) <= ours_at
    return (environment(pid) or {}).get(tag) == value


def exists(pid: int) -> bool:
    import psutil

    try:
        return _alive(psutil.Process(pid))
    except psutil.Error:
        return False


def await_exit(pid: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while exists(pid) and time.monotonic() < deadline:
        time.sleep(0.02)


def parent(pid: int) -> tuple[int, str] | None:
    """Return the id and the name of a process's parent."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(pid).parent()
        if process:
            return process.pid, process.name()
    return None


def family(tag: str, value: str, root: int | None = None) -> "set[Process]":
    """Find the tagged processes and their descendants. `root` is one known to be ours that may have hidden its tag."""
    import psutil

    members = set()
    for pid in psutil.pids():
        if pid != os.getpid() and (pid == root or carries(pid, tag, value)):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process not in members:
                    members |= {process, *process.children(recursive=True)}
    if HIDES_ENVIRONMENTS:
        members |= with_descendants(_hidden_beside(members))
    return {process for process in members if process.pid != os.getpid()}


def environments_with(tag: str, value: str) -> list[dict[str, str]]:
    """Return the environment of each process that has this tag."""
    import psutil

    environments = [environment(pid) or {} for pid in psutil.pids()]
    return [env for env in environments if env.get(tag) == value]


def _hidden_beside(ours: "set[Process]") -> "set[Process]":
    """Find the processes with hidden tags that share a session with one of ours.

    A session counts only if its leader is ours or has ended.
    """
    pids = {process.pid for process in ours}
    sessions = set()
    for pid in pids:
        with suppress(OSError):
            sessions.add(os.getsid(pid))
    our_leaders = [leader for leader in sessions if leader in pids or not exists(leader)]
    return {process for leader in our_leaders for process in in_session(leader) if _hides_tags(process.pid)}


def hidden_orphans(folder: Path, since: float = 0, until: float = float("inf")) -> "set[Process]":
    """Find the processes with hidden tags that an ended session left running in a folder of ours.

    What the user runs there from a terminal is not among them, as that terminal's shell still leads its session.
    """
    import psutil

    orphans = set()
    for pid in inside(folder) if HIDES_ENVIRONMENTS else ():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            leader = os.getsid(pid)
            is_orphan = not exists(leader) or (leader == pid and process.ppid() == 1)
            if is_orphan and _hides_tags(pid) and since <= started_at(process) <= until:
                orphans.add(process)
    return orphans


def left_behind(
    tag: str, value: str, root: int, since: float, until: float, *, detaches_servers: bool = False
) -> "set[Process]":
    """Find what a running agent's commands started between two times.

    What was there before is the CLI. A server that the CLI starts later for itself is told from a command by two
    things: it is in the CLI's session, and the CLI talks to it on its standard input. For a CLI that
    `detaches_servers`, the second is enough.
    """
    import psutil

    ours = family(tag, value)
    if carries(root, tag, value, since):
        ours |= in_session(root)
    kept: dict[int, int] = {}  # The session of each.
    helpers = set()
    leftovers = set()
    for process in sorted(ours, key=_parents_first):
        with suppress(psutil.Error, OSError):
            started = started_at(process)
            parent_id = process.ppid()
            session = os.getsid(process.pid)
            may_be_server = kept.get(parent_id) == session or (detaches_servers and parent_id == root)
            if process.pid == root or started < since:
                kept[process.pid] = session
            elif may_be_server and (parent_id in helpers or _reads_a_pipe(process.pid)):
                kept[process.pid] = session
                helpers.add(process.pid)
            elif started <= until:
                leftovers.add(process)
    return leftovers


def _parents_first(process: "Process") -> tuple[float, int]:
    import psutil

    try:
        return process.create_time(), process.pid
    except psutil.Error:  # On macOS it is read anew, and the process may have gone.
        return 0, process.pid


def _reads_a_pipe(pid: int) -> bool:
    """Say whether a process's standard input is a pipe or a socket. psutil lists neither."""
    if ON_MACOS:
        from supervisor.host import darwin

        return darwin.reads_a_pipe(pid)
    return os.readlink(f"/proc/{pid}/fd/0").startswith(("pipe:", "socket:"))


def with_descendants(processes: "set[Process]") -> "set[Process]":
    import psutil

    members = set(processes)
    for process in processes:
        with suppress(psutil.Error):
            members.update(process.children(recursive=True))
    return members


def names(processes: "set[Process]") -> list[str]:
    import psutil

    process_names = []
    for process in processes:
        with suppress(psutil.Error):
            process_names.append(process.name())
    return sorted(process_names)


def _alive(process: "Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def outlast(processes: "set[Process]", seconds: float) -> "set[Process]":
    """Wait for processes to end, and return those that are still running."""
    deadline = time.monotonic() + seconds
    while True:
        processes = set(filter(_alive, processes))
        if not processes or time.monotonic() >= deadline:
            return processes
        time.sleep(0.02)


def end(processes: "set[Process]", grace: float = 3) -> None:
    """Terminate processes, and kill those that stay. psutil checks each start time, so a reused id gets no signal."""
    import psutil

    for signal in (psutil.Process.terminate, psutil.Process.kill):
        # The oldest go first. A shell that outlived its child, however briefly, would run its next command.
        for process in sorted(processes, key=_age_order):
            with suppress(psutil.Error):
                signal(process)
        processes = outlast(processes, grace)


def end_family(tag: str, value: str, root: int | None = None, others: "Iterable[Process]" = ()) -> None:
    """End a family and some `others`, and then look again, since one of them may have forked after it was found."""
    members = set(filter(_alive, family(tag, value, root).union(others)))
    for _ in range(MOST_ROUNDS):
        if not members:
            return
        end(members)
        members = family(tag, value) - members


def _age_order(process: "Process") -> tuple[float, int]:
    import psutil

    with suppress(psutil.Error):
        return process.create_time(), process.pid
    return 0, process.pid


def work_done(tag: str, value: str, root: int | None, ready_at: float) -> dict[int, float]:
    """Return the seconds of CPU, by process, used by what an agent has started.

    Those that were there when it became ready are the CLI itself, whose spinner burns some even in a hang. Of their
    time only that of the children that they have reaped counts.
    """
    import psutil

    seconds = {}
    for process in family(tag, value, root if root and exists(root) else None):
        with suppress(psutil.Error, OSError):
            times = process.cpu_times()
            if ON_MACOS:
                from supervisor.host import darwin

                used = darwin.childrens_time(process.pid)
            else:
                used = times.children_user + times.children_system
            if process.pid != root and started_at(process) > ready_at:
                used += times.user + times.system
            seconds[process.pid] = used
    return seconds


def started_at(process: "Process") -> float:
    """Return when a process started.

    On Linux psutil adds the boot time in whole seconds, which can put the start up to a second early.
    """
    if sys.platform == "darwin":
        return _birth(process)
    return _birth(process) + time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)


def _birth(process: "Process") -> float:
    """Return a start time that stays as it is when the clock is set. On Linux it is counted from the boot."""
    import psutil

    if ON_MACOS:
        from supervisor.host import darwin

        return darwin.started_at(process.pid)
    return round(process.create_time() - psutil.boot_time(), 2)


def fingerprint(pid: int) -> str | None:
    """Return a text that tells a process from a later one with the same id, or None if it has ended."""
    import psutil

    with suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        if _alive(process):
            return f"{process.name()} {process.uids().real} {_birth(process)}"
    return None


def inside(folder: Path, name: str = "") -> list[int]:
    """List the processes whose working folder is under this one, and whose name starts with `name`."""
    import psutil

    pids = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if Path(process.cwd()).is_relative_to(folder) and process.name().startswith(name):
                pids.append(process.pid)
    return pids


def run_limited(command: Sequence[str], tag: str, value: str, seconds: float, keep_open: int) -> int | None:
    """Run a command on our own terminal, which sh cannot. Return its status, or None if it took too long."""
    import signal
    import subprocess

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with subprocess.Popen(command, env={**os.environ, tag: value}, pass_fds=[keep_open]) as child:
        try:
            return child.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if child.poll() is None:
                end_family(tag, value, child.pid)


def load(folder: Path) -> dict[str, Any]:
    """Return the machine's load, and how full its memory and the folder's disk are."""
    import psutil

    memory = psutil.virtual_memory()
    disk = psutil.disk_usage(str(folder))
    return {
        "cores": os.cpu_count() or 1,
        "load": [round(average, 1) for average in os.getloadavg()],
        "memory_percent": round(memory.percent),
        "disk_percent": round(disk.percent),
        "disk_free_gb": round(disk.free / (1 << 30), 1),
    }


def booted_at() -> float:
    import psutil

    return psutil.boot_time()


def in_session(leader: int) -> "set[Process]":
    """Find the processes in a session, whether or not they have our tag.

    The leader must be a process of ours that is running or has only just ended.
    """
    import psutil

    members = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == leader != os.getsid(0):
                members.add(psutil.Process(pid))
    return members
