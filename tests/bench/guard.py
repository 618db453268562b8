"""The CPU that the guard adds to a tool call, as a multiple of a Python that does nothing."""

import json
import statistics
import sys
from contextlib import closing

from supervisor.host.home import Home
from supervisor.opening import open_context
from supervisor.seats import guard_policy
from tests.bench.commands import ROUNDS, cpu
from tests.support.world import BUILDER, World

CALLS = {
    "a command": ("Bash", {"command": "cd src && grep -n total cart.py | head -20; git status --short > ../status"}),
    "an edit": ("Edit", {"file_path": "src/cart.py", "old_string": "a", "new_string": "b"}),
}


def measure():
    with closing(World()) as world:
        (puppet,) = world.up(BUILDER)
        world.rig("down")
        with open_context(Home(world.state)) as context:
            hook = guard_policy.write(
                context, context.rig("shop"), context.seat(puppet.name)._replace(runtime="claude")
            )
        events = {name: json.dumps({"tool_name": tool, "tool_input": given}) for name, (tool, given) in CALLS.items()}
        runs = {"bare": ([sys.executable, "-c", "pass"], "")}
        runs |= {name: (["sh", "-c", hook], event) for name, event in events.items()}
        rounds = [
            {name: cpu(world, words, input=event) for name, (words, event) in runs.items()} for _ in range(ROUNDS)
        ]
    median = {name: statistics.median(one[name] for one in rounds) * 1000 for name in runs}
    for name in CALLS:
        detail = f"{median[name]:.0f} ms against {median['bare']:.0f} ms"
        yield f"CPU of the guard on {name} / python -c pass", median[name] / median["bare"], 4, detail
