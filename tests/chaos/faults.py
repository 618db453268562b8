"""The faults. Each takes the run and dice of its own, and returns whether it struck."""

import fcntl
import json
import os
import pty
import signal
import struct
import subprocess
import termios
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from supervisor.host import daemon
from supervisor.host.home import Home

FOR_EVER = 1e6
filling = threading.Lock()
committing = threading.Lock()
outage = threading.Lock()
restarting = threading.Lock()


def kill(process, with_children):
    """As the kernel would, short of memory; or a service manager, which ends a whole group."""
    try:
        if with_children and process.is_running() and (group := os.getpgid(process.pid)) != os.getpgrp():
            os.killpg(group, signal.SIGKILL)
        else:
            process.kill()
    except (psutil.Error, OSError):
        return False
    return True


def kill_at_work(process, dice):
    """Left to chance, few would fall in the instant when its git holds a lock."""
    deadline = time.monotonic() + dice.choice([0, 3])
    with suppress(psutil.Error, OSError, KeyError):  # An agent that is only starting has no variables yet.
        git = Path(process.environ()["RIG_HOME"]).with_name("shop") / ".git"
        own = "worktrees/" + process.environ().get("RIG_SEAT", "*").removesuffix("@shop")
        while time.monotonic() < deadline and not any([*git.glob("index.lock"), *git.glob(f"{own}/*.lock")]):
            time.sleep(0.002)
    return kill(process, dice.random() < 0.6)


def panes(ground, field):
    listed = ground.tmux("list-panes", "-aF", f"#{{pane_dead}} #S #{{{field}}}", status=None)
    return {seat: int(value) for dead, seat, value in map(str.split, listed.splitlines()) if dead == "0"}


def any_host(run, dice):
    return dice.choice(list(run.ground.hosts.values()))


def victim(ground, dice, *, over_acp=True):
    """A running seat and its process. Mostly one that has just been active, where a fault does more harm."""
    active = panes(ground, "window_activity")
    pids = panes(ground, "pane_pid")
    seats = sorted(active.keys() & pids.keys(), key=lambda seat: (-active[seat], seat))
    seats = [seat for seat in seats if over_acp or "-acp-" not in seat]
    with suppress(psutil.Error):
        if seats and (seat := dice.choice(seats[:5] if dice.random() < 0.7 else seats)):
            return seat, psutil.Process(pids[seat])
    return None, None


def order(run, dice, **what):
    """The agent's log says whether it came to pass."""
    with suppress(OSError):
        seat = victim(any_host(run, dice), dice, over_acp=False)[0]
        if seat:
            descriptor = os.open(run.ground.logs / f"{seat}.orders", os.O_WRONLY | os.O_NONBLOCK)
            os.write(descriptor, json.dumps(what).encode() + b"\n")
            os.close(descriptor)
            return True
    return False


def kill_agent(run, dice):
    process = victim(any_host(run, dice), dice)[1]
    return bool(process) and kill_at_work(process, dice)


def supervisor_of(ground):
    with suppress(psutil.Error):
        pid = daemon.pid(Home(ground.state))
        return psutil.Process(pid) if pid else None


def kill_supervisor(run, dice):
    process = supervisor_of(any_host(run, dice))
    return bool(process) and kill_at_work(process, dice)


def kill_tmux(run, dice):
    with suppress(psutil.Error):
        return any(kill(psutil.Process(pid), False) for pid in set(panes(any_host(run, dice), "pid").values()))
    return False


def hang(run, dice):
    """In a turn, heeding Esc or not; or frozen whole, in a turn or out of one, for a while or for good."""
    how = dice.choice(["heeding", "deaf", "freeze", "freeze"])
    return order(run, dice, do=how, seconds=dice.choice([3, 7, 12, FOR_EVER]))


def open_dialog(run, dice):
    return order(run, dice, do="dialog", seconds=dice.uniform(1, 12))


def type_draft(run, dice):
    """A human attaches, types, and later rubs it out; sometimes after being away."""
    ground = any_host(run, dice)
    seat = victim(ground, dice, over_acp=False)[0]
    if not seat:
        return False
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 51, 160, 0, 0))
    words = ["tmux", "-u", "-S", ground.root / "tmux", "attach", "-t", f"={seat}"]
    env = ground.env | {"TERM": "xterm"}
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs, env=env, start_new_session=True) as client:
        os.set_blocking(ours, False)
        for letter in ["", "", *"μιασκεψη", *[""] * dice.randrange(25, 50)]:
            time.sleep(0.15)
            with suppress(OSError):
                os.write(ours, letter.encode())
                os.read(ours, 1 << 20)
        client.kill()
    os.close(ours)
    os.close(theirs)
    time.sleep(dice.choice([0, 0, 8]))
    ground.tmux("send-keys", "-t", f"={seat}:", "Ω", status=None)
    return True


def fill_disk(run, dice):
    """Whatever is freed is taken again, a moment later, so that some writes fail part way."""
    if not filling.acquire(blocking=False):
        return False
    path = run.ground.disk / "filler"
    end = time.monotonic() + dice.uniform(1, 5)
    try:
        with path.open("wb") as file:
            while time.monotonic() < end:
                room = os.statvfs(path)
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, room.f_bavail * room.f_frsize)
                time.sleep(dice.uniform(0.01, 0.3))
    finally:
        path.unlink()
        filling.release()
    return True


def move_trunk(run, dice):
    """The user commits in their own checkout, where they also have a file that they do not commit."""
    ground = run.ground
    names = [f"{dice.getrandbits(64):016x}" for _ in range(2)]
    with committing, suppress(OSError):
        for name in names:
            (ground.checkout / f"{name}.txt").write_text(name)
            run.saved.append({"seat": "the user", "path": f"{name}.txt", "text": name})
        path = f"{names[0]}.txt"
        ground.git("add", path, cwd=ground.checkout, status=None)
        done = ground.run("git", "commit", "-qm", "By the user", "--only", path, cwd=ground.checkout, status=None)
        return not done.returncode and ground.publish()
    return False


def flake(run, dice):
    """The check's log says whether it came to pass."""
    for _ in range(dice.choice([1, 1, 1, 2, 4])):
        (run.ground.logs / "flakes" / f"{dice.getrandbits(64):x}").touch()
    return True


@contextmanager
def away(run, dice):
    """Yield the name of a host that is not away already, or None if two are."""
    with outage:
        present = sorted(run.ground.hosts.keys() - run.away)
        name = dice.choice(present) if len(present) > 1 else None
        run.away |= {name} - {None}
    try:
        yield name
    finally:
        with outage:
            run.away -= {name}


def partition(run, dice):
    """For an instant, for long enough to lose its seats, or for long enough to lose the lead as well."""
    with away(run, dice) as name:
        if name:
            run.ground.network.cut(name)
            time.sleep(dice.choice([2, 8, 25, 40]))
            run.ground.network.mend(name)
    return bool(name)


def cut_power(run, dice):
    """All of a host's processes end at one instant. Its cron brings it back."""
    with away(run, dice) as name:
        if name:
            run.switched_off.add(name)
            run.ground.hosts[name].lose_power()
            time.sleep(dice.choice([2, 8, 25, 40]))
            run.switched_off.remove(name)
    return bool(name)


def restart_database(run, dice):
    """It stops as in a crash, and recovers from its log."""
    if not restarting.acquire(blocking=False):
        return False
    try:
        run.ground.database.stop()
        time.sleep(dice.choice([0, 2, 8]))
        run.ground.database.start()
    finally:
        restarting.release()
    return True


# Each fault, and its weight in the draw.
FAULTS = {
    "agent": (kill_agent, 25),
    "supervisor": (kill_supervisor, 10),
    "tmux": (kill_tmux, 3),
    "hang": (hang, 12),
    "dialog": (open_dialog, 16),
    "draft": (type_draft, 14),
    "disk": (fill_disk, 5),
    "trunk": (move_trunk, 9),
    "flake": (flake, 6),
    "partition": (partition, 4),
    "power": (cut_power, 2),
    "database": (restart_database, 3),
}
ONLY_ON_HOSTS = ("partition", "power", "database")
