"""`rig summary` after a weekend of 200 rows, beside listing those rows."""

import statistics
import time
from collections import Counter
from contextlib import closing

from tests.support import weekend
from tests.support.desk import Desk
from tests.support.world import World

ROWS = 200
ROUNDS = 15
COMMANDS = {"summary": ["summary"], "list": ["queue", "list", "--all", "--limit", str(ROWS)]}


def seconds(world, words):
    started = time.perf_counter()
    world.rig(*words)
    return time.perf_counter() - started


def require_same_counts(world):
    (view,) = world.json("summary")
    states = Counter(row["state"] for row in world.json(*COMMANDS["list"]))
    assert states.pop("done") + states.pop("cancelled") == sum(view["finished"].values())
    assert states == view["row_states"]


def measure():
    with closing(World()) as world:
        with Desk(world, *weekend.TEAM, **weekend.SETTINGS) as desk:
            weekend.seed(desk, ROWS)
        require_same_counts(world)
        rounds = [{name: seconds(world, words) for name, words in COMMANDS.items()} for _ in range(ROUNDS)]
    median = {name: statistics.median(one[name] for one in rounds) for name in COMMANDS}
    detail = f"{median['summary'] * 1000:.0f} ms against {median['list'] * 1000:.0f} ms"
    yield f"rig summary of {ROWS} rows / rig queue list --all", median["summary"] / median["list"], 3, detail
