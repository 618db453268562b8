"""A running team of the benchmarks' own agents, and what a process has used."""

import os
import re
import select
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil

from supervisor.host import daemon
from supervisor.host.home import Home
from supervisor.model.seats import SeatState
from supervisor.opening import open_context
from supervisor.runtimes import input_box
from tests.support.world import PATIENCE, ROOT, World, until

# A team file cannot set the settling delay, so the supervisor is started with that of the CLI that is stood in for.
SUPERVISOR = "from supervisor.runtimes.custom import Custom; Custom.paste_delay = {}; import supervisor.__main__"


def used(process):
    """Seconds of CPU, with those of the children that it has waited for."""
    return sum(process.cpu_times()[:4])


def megabytes(process):
    """Resident now, with its children. One that has yet to run its own program has only its parent's memory."""
    total = 0
    for one in (process, *process.children(recursive=True)):
        try:
            if one is process or one.cmdline() != process.cmdline():
                total += one.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return total / 1e6


class Crew(ExitStack):
    def __init__(self, settle, *, trace_git=False):
        super().__init__()
        self.world = world = self.enter_context(closing(World()))
        os.mkfifo(world.root / "heard")
        self.fifo = self.enter_context(open(os.open(world.root / "heard", os.O_RDWR), "rb", buffering=0))  # noqa: SIM115
        home = Home(world.state)
        self.context = self.enter_context(open_context(home))
        self.store = self.context.store
        words = [sys.executable, "-c", SUPERVISOR.format(settle), "supervisor", "run"]
        env = world.env | ({"GIT_TRACE": str(world.root / "git.trace")} if trace_git else {})
        started = subprocess.Popen(words, env=env, cwd=world.root, start_new_session=True)
        self.callback(started.wait)
        self.callback(started.kill)
        self.supervisor = psutil.Process(until(lambda: daemon.pid(home)))

    def up(self, *members, **settings):
        agent = [sys.executable, str(ROOT / "tests/bench/agent.py"), str(self.world.root / "heard")]
        runtime = {"command": agent, "resume": agent, "quit": "/quit", "screen": input_box.patterns("bench")}
        self.world.rig("up", self.world.team_file(*members, runtime=runtime, **settings))
        return [seat.name for seat in self.store.seats.all()]

    def call(self, *words):
        """With no timeout, because with one `subprocess` polls, and so adds to the time."""
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        subprocess.run(words, env=self.world.env, cwd=self.world.repo, check=True, start_new_session=True, **quiet)

    def git_commands(self):
        """The name of each git command that the supervisor has run, with `trace_git`."""
        return re.findall(r"trace: built-in: git (\S+)", (self.world.root / "git.trace").read_text())

    def heard(self, count=1):
        """When the last of the next so many prompts was submitted."""
        times = []
        while len(times) < count:
            assert select.select([self.fifo], [], [], PATIENCE)[0], self.world.story()
            times.append(float(self.fifo.readline().split()[1]))
        return max(times)

    def rests(self, seconds=PATIENCE):
        def resting():
            waiting = self.store.messages.pending() or self.store.messages.where("answered_at IS NULL")
            return not waiting and all(seat.state == SeatState.IDLE for seat in self.store.seats.all())

        until(resting, seconds)
