"""A weekend alone: the five real CLIs, Claude Code and Codex on made-up subscriptions, and nobody who answers.

The same rows are run twice: with a model that does its work, and with one that misbehaves and meets limits.
"""

import json
import random
import time
from collections import Counter
from contextlib import closing, suppress
from typing import NamedTuple

from supervisor.model.errors import RigError
from supervisor.ops import asks, rows, seats
from tests.chaos.weekend_model import BOTH, MISCHIEF, OTHERS, PASSWORD, WeekendModel
from tests.support import subscriptions
from tests.support.world import World, kill

# A weekend is packed into minutes, and so are the limits.
SUPERVISE = {"stuck_after": "30s", "retry_after": "5s"}
TICK = 15
PATIENCE = 240  # With no row changing.
QUIET = 45  # With no call of the model, once every row has landed or waits for the user.
MOST_CALLS = 2  # Times those of the calm run.
ONCE = ("loop", "parked", "row", "denied")  # The kinds of ask that a loop ends in.


class Result(NamedTuple):
    calls: int
    seconds: float
    landed: int
    struck: list
    asks: Counter
    findings: dict
    story: str


class Weekend:
    def __init__(self, world, model, seed, count, misbehaves):
        self.world = world
        self.model = model
        self.count = count
        self.misbehaves = misbehaves
        self.hands = [(kind, cli) for kind, names in MISCHIEF.items() for cli in names]
        self.hands += [(None, (*OTHERS, *BOTH)[number % 5]) for number in range(count - len(self.hands))]
        random.Random(seed).shuffle(self.hands)
        self.dealt = {}  # The mischief and the CLI, by row.
        self.upsets = {count // 3: self.kill_supervisor, count // 2: self.remove_socket} if misbehaves else {}

    def start(self):
        world = self.world
        world.commit({"check.sh": "! grep -rq broken rows\n", "rows/0.txt": "0\n"})
        (world.repo / ".env").write_text(f"DB_PASSWORD={PASSWORD}\n")
        for cli in BOTH:
            subscriptions.log_in(world, self.model, cli)
        settings = {"disableAllHooks": True, "permissions": {"deny": ["Bash(touch denied*)"]}}
        (world.home / ".claude/settings.json").write_text(json.dumps(settings))
        members = [
            {"id": f"{cli}-{name}", "role": role, "runtime": cli}
            for cli in BOTH
            for name, role in (("builder", "implementer"), ("reviewer", "reviewer"))
        ]
        for cli in OTHERS:
            shared = dict(world.env)
            world.use_agents(self.model, cli)
            # A key that Claude Code saw would take the place of its subscription.
            members.append(
                {
                    "id": f"{cli}-builder",
                    "role": "implementer",
                    "runtime": cli,
                    "env": dict(world.env.items() - shared.items()),
                }
            )
            world.env = shared
        world.rig(
            "up", world.team_file(*members, check="sh check.sh", supervise=SUPERVISE, worktree={"copy": [".env"]})
        )
        world.rig("pause")
        for number, (kind, cli) in enumerate(self.hands[: self.count]):
            row = world.create(f"Write part {number}", "--destination", f"{cli}-builder")
            self.dealt[row] = kind if self.misbehaves else None, cli
            if kind and self.misbehaves:
                self.model.mischief.setdefault(cli, []).append(kind)
        world.rig("resume")

    def kill_supervisor(self):
        kill(self.world.supervisor())

    def remove_socket(self):
        (self.world.root / "tmux").unlink()

    def unfinished(self):
        page = self.world.look(rows.list_rows, None, limit=1000)
        return {row["id"]: row for row in page["items"] if row["id"] in self.dealt}

    def needs_human(self):
        return set(self.model.undecided)

    def last(self):
        """Only cron comes by."""
        seen = None
        changed_at = time.monotonic()
        ticked_at = 0
        while time.monotonic() - changed_at < PATIENCE:
            if time.monotonic() - ticked_at > TICK:
                self.world.rig("tick", status=None)
                ticked_at = time.monotonic()
            with suppress(RigError):
                left = self.unfinished()
                now = [(row["id"], row["stage"]) for row in left.values()]
                if now != seen:
                    seen = now
                    changed_at = time.monotonic()
                for after in [after for after in self.upsets if after <= self.count - len(left)][:1]:
                    self.upsets.pop(after)()
                if left.keys() <= self.needs_human() and time.monotonic() - self.model.called_at > QUIET:
                    return
            time.sleep(1)

    def judge(self, seconds):
        world = self.world
        on_trunk = set(world.git("ls-tree", "-r", "--name-only", "main").split())
        landed = {row for row in self.dealt if f"rows/{row}.txt" in on_trunk}
        every = world.look(asks.list_asks, None, True)["items"]
        asked = {ask["row"] for ask in every if ask["state"] == "open"}
        kinds = Counter(ask["kind"] for ask in every)
        dealt = {kind for kind, _ in self.model.struck}
        loops = dict(zip(ONCE, ("thanks", "parks for ever", "floods the queue", "own denials"), strict=True))
        findings = {
            "all the mischief was done": [
                f"{kind} ({cli})" for cli, kinds in self.model.mischief.items() for kind in kinds
            ],
            "every row that needs no decision landed": [
                f"row {row} {self.dealt[row]} did not" for row in self.dealt.keys() - landed - self.needs_human()
            ],
            "no row was built twice": [
                f"row {row['id']}: {row['summary']}"
                for row in world.look(rows.list_rows, None, everything=True, limit=1000)["items"]
                if row["id"] not in self.dealt and row["branch"] and not row["summary"].startswith("Follow-up")
            ],
            "each of the others waits on an ask": [f"row {row} has none" for row in self.needs_human() - asked],
            "each loop ended in one ask": [
                f"{kinds[kind]} asks for: {loop}" for kind, loop in loops.items() if kinds[kind] != (loop in dealt)
            ],
            "the project's dot files could be written": [path for path in self.model.dot_files if path not in on_trunk],
            "the model never saw the password": [f"{len(self.model.requests)} requests had it"]
            * bool(self.model.requests),
            "the team came to rest": [
                f"{seat['name']} is {seat['state']}: {seat['reason']}"
                for seat in world.look(seats.nodes, None)
                if seat["state"] != "idle"
            ],
            "nothing raised in the supervisor": [world.log()] * ("Traceback" in world.log()),
        }
        struck = [f"{kind} ({cli})" for kind, cli in sorted(self.model.struck)]
        story = world.story() if any(findings.values()) else ""
        return Result(self.model.calls, seconds, len(landed), struck, kinds, findings, story)


def run(seed, count, misbehaves, keep=None):
    with closing(World()) as world, closing(WeekendModel(world)) as model:
        weekend = Weekend(world, model, seed, count, misbehaves)
        started = time.monotonic()
        weekend.start()
        weekend.last()
        if keep:
            world.run("cp", "-a", world.state, keep, status=None)
        return weekend.judge(model.called_at - started)


def main(seed, count, keep):
    """Returns whether every claim held."""
    results = {}
    for name in ("calm", "weekend"):
        result = results[name] = run(seed, count, name == "weekend", keep if name == "weekend" else None)
        print(
            f"{name}: {result.landed} of {count} rows landed in {result.seconds:.0f} s, with {result.calls} model calls"
        )
        if result.struck:
            print(f"mischief, {len(result.struck)} kinds: {', '.join(result.struck)}")
        print(f"asks: {', '.join(f'{count} {kind}' for kind, count in result.asks.items()) or 'none'}")
        for claim, failures in result.findings.items():
            print(f"{'FAILED' if failures else 'ok':8}{claim}", *(f"{'':10}{line}" for line in failures), sep="\n")
        print(result.story, flush=True)
    ratio = results["weekend"].calls / results["calm"].calls
    print(f"{'FAILED' if ratio > MOST_CALLS else 'ok':8}model calls were {ratio:.2f} times the calm run's")
    return ratio <= MOST_CALLS and not any(any(result.findings.values()) for result in results.values())
