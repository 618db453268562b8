"""The CPU of the everyday commands, as a multiple of a Python that does nothing."""

import resource
import statistics
import sys
from contextlib import closing

from tests.support.world import RIG, World

ROUNDS = 30
TARGET = 8
COMMANDS = {
    "ps": ["ps"],
    "send": ["send", "builder", "hello"],
    "next": ["next"],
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
        builder, _ = world.up()
        builder.act(hang=True)  # So that no agent competes for the processor.
        builder.holds(world.create(), "build")
        world.rig("pause")
        runs = {"bare": [sys.executable, "-c", "pass"]} | {name: [RIG, *words] for name, words in COMMANDS.items()}
        # As a seat runs it, through the `rig` on its own PATH.
        runs["next"] = ["rig", *COMMANDS["next"]]
        env = {"next": builder.env}
        assert "Make a change" in world.run(*runs["next"], env=builder.env).stdout
        # In turn, so that a change in the machine's speed falls on all alike.
        with world.supervisor_stilled():
            rounds = [
                {name: cpu(world, words, env=env.get(name)) for name, words in runs.items()} for _ in range(ROUNDS)
            ]
    median = {name: statistics.median(one[name] for one in rounds) * 1000 for name in runs}
    for name in COMMANDS:
        detail = f"{median[name]:.0f} ms against {median['bare']:.0f} ms"
        yield f"CPU of rig {name} / python -c pass", median[name] / median["bare"], TARGET, detail
