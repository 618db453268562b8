"""What the supervisor uses beside chatty agents, against a libtmux loop that captures each pane once a second."""

import shlex
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil

from supervisor.seats.observe import SETTLED
from tests.bench import recording
from tests.bench.idle import LOOP, watch
from tests.support.model_server import Model
from tests.support.world import AGENTS, ROOT, World, until

SEATS = {"claude": 14, "codex": 13}
SECONDS = 120
# Only a launch has the seat's name. rig's other calls, as for the version, go to the real CLI.
STAND_IN = '#!/bin/sh\n[ -n "$RIG_LAUNCH_ID" ] || exec {real} "$@"\nexec {replayer}\n'


def stand_in_for(world, runtime):
    recorded = recording.record(runtime)
    folder = world.root / f"recorded-{runtime}"
    folder.mkdir()
    for part in ("start", "turns", "log"):
        (folder / part).write_bytes(getattr(recorded, part))
    (folder / "seconds").write_text(str(recorded.seconds))
    replayer = shlex.join([sys.executable, str(ROOT / "tests/bench/replayer.py"), str(folder)])
    program = world.bin / runtime
    program.unlink()
    program.write_text(STAND_IN.format(real=shlex.quote(str(AGENTS / runtime)), replayer=replayer))
    program.chmod(0o755)
    return folder


def states(world):
    return Counter(node["state"] for node in world.json("ps", "--nodes"))


def measure():
    count = sum(SEATS.values())
    with closing(World()) as world, closing(Model()) as model:
        world.use_agents(model, *SEATS)
        folders = [stand_in_for(world, runtime) for runtime in SEATS]
        members = [{"id": runtime, "runtime": runtime, "count": seats} for runtime, seats in SEATS.items()]
        world.rig("up", world.team_file(*members))
        for folder in folders:
            (folder / "go").touch()
        until(lambda: states(world)["working"] > count * 0.8)
        words = [sys.executable, "-c", LOOP, world.root / "tmux"]
        with subprocess.Popen(words, env=world.env, stdout=subprocess.PIPE) as loop:
            try:
                assert int(loop.stdout.readline()) == count
                time.sleep(2 * SETTLED)
                # At the same time, since the speed of a shared core changes from one minute to the next.
                with ThreadPoolExecutor() as pool:
                    processes = map(psutil.Process, (loop.pid, world.supervisor()))
                    (theirs, _), (ours, size) = pool.map(watch, processes, [SECONDS] * 2)
            finally:
                loop.kill()
        seen = states(world)
        assert seen["working"] > count * 0.8, seen
    printed = sum(len(recording.record(name).turns) / recording.record(name).seconds * n for name, n in SEATS.items())
    detail = f"{ours:.1%} of a core against {theirs:.1%}; {size:.0f} MB; the panes print {printed / 1000:.0f} kB/s"
    yield f"CPU with {count} busy seats / a libtmux loop's", ours / theirs, 0.5, detail
