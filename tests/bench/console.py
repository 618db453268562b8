"""What the console costs: open on a large idle team, and to its first frame as the store's history grows."""

import sys
import time
from contextlib import ExitStack, closing

import psutil

from tests.bench.board import board_of
from tests.bench.commands import cpu
from tests.support.world import BUILDER, RIG, World, until

SEATS = 100
SECONDS = 60
ROUNDS = 5


def idle_share(world, view):
    screen = world.terminal(view, f"exec {RIG} console --view {view}", (176, 50))
    until(lambda: "0 asks" in screen())
    process = psutil.Process(int(world.tmux("display", "-p", "-t", f"={view}:", "#{pane_pid}")))
    time.sleep(2)  # Its start is not what is measured.
    process.cpu_percent()
    time.sleep(SECONDS)
    share = process.cpu_percent()
    world.tmux("kill-session", "-t", f"={view}")
    return share


def measure():
    with closing(World()) as world:
        world.rig("up", world.team_file(BUILDER | {"count": SEATS}), "--runtime", "scripted")
        time.sleep(120)  # Until ages are in minutes, as those of an idle team are.
        for view in ("focus", "matrix"):
            yield f"console, {view}, {SEATS} idle seats: % of a core", idle_share(world, view), 2, f"over {SECONDS} s"
    with ExitStack() as stack:
        worlds = [board_of(stack, finished, 100).world for finished in (100, 1_000_000)]
        for view in ("focus", "control", "river", "pool"):
            words = [sys.executable, RIG, "console", "--once", "--size", "176x50", "--view", view]
            few, many = map(min, zip(*([cpu(world, words) for world in worlds] for _ in range(ROUNDS)), strict=True))
            yield f"first frame, {view}, 1,000,000 finished rows / 100", many / few, 2, f"{many:.2f} s, {few:.2f} s"
