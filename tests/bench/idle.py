"""What the supervisor uses to watch an idle team, against a libtmux loop that captures each pane once a second."""

import subprocess
import sys
import time
from contextlib import closing

import psutil

from supervisor.loop.intervals import SILENT
from tests.bench.crew import megabytes, used
from tests.support.world import BUILDER, World

SEATS = 100
SECONDS = 30
LOOP = """
import sys, time, libtmux
panes = libtmux.Server(socket_path=sys.argv[1]).panes
print(len(panes), flush=True)
while True:
    began = time.monotonic()
    for pane in panes:
        pane.capture_pane()
    time.sleep(max(0, began + 1 - time.monotonic()))
"""


def watch(process, seconds):
    """Its share of a core, and the most memory that it was seen to hold."""
    before = used(process)
    began = time.monotonic()
    sizes = []
    while time.monotonic() < began + seconds:
        sizes.append(megabytes(process))
        time.sleep(0.25)
    return (used(process) - before) / (time.monotonic() - began), max(sizes)


def measure():
    with closing(World()) as world:
        world.rig("up", world.team_file(BUILDER | {"count": SEATS}), "--runtime", "scripted")
        supervisor = psutil.Process(world.supervisor())
        words = [sys.executable, "-c", LOOP, world.root / "tmux"]
        with subprocess.Popen(words, env=world.env, stdout=subprocess.PIPE) as loop:
            try:
                assert int(loop.stdout.readline()) == SEATS
                theirs, _ = watch(psutil.Process(loop.pid), SILENT)  # Meanwhile the team's start fades.
            finally:
                loop.kill()
        ours, size = watch(supervisor, SECONDS)
    detail = f"{ours:.2%} of a core against {theirs:.0%}, which is 1/{theirs / ours:.0f}"
    yield f"CPU with {SEATS} idle seats / a 30th of a libtmux loop's", ours / (theirs / 30), 1, detail
    yield f"MB with {SEATS} idle seats", size, 80, "resident, with its children"
