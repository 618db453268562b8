"""The CPU of the everyday commands, as a multiple of a Python that does nothing."""

import resource
import statistics
import sys
from contextlib import closing

from tests.support.world import RIG, World

ROUNDS = 30
TARGET = 7
COMMANDS = {
    "ps": ["ps"],
    "send": ["send", "builder", "hello"],
    "queue create": ["queue", "create", "--summary", "A row"],
    "queue list": ["queue", "list"],
}


def cpu(world, words, **how):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    world.run(*words, **how)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure():
    with closing(World()) as world:
        for seat in world.up():
            seat.act(hang=True)  # So that no agent competes for the processor.
        world.rig("pause")
        runs = {"bare": [sys.executable, "-c", "pass"]} | {name: [RIG, *words] for name, words in COMMANDS.items()}
        # In turn, so that a change in the machine's speed falls on all alike.
        rounds = [{name: cpu(world, words) for name, words in runs.items()} for _ in range(ROUNDS)]
    median = {name: statistics.median(one[name] for one in rounds) * 1000 for name in runs}
    for name in COMMANDS:
        detail = f"{median[name]:.0f} ms against {median['bare']:.0f} ms"
        yield f"CPU of rig {name} / python -c pass", median[name] / median["bare"], TARGET, detail
