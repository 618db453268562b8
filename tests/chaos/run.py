"""One chaos run: rows, messages and faults in an order drawn from the seed, with nobody but cron to help."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from supervisor.model.errors import RigError
from supervisor.ops import asks, rows
from tests.chaos import audit, faults
from tests.support.world import until

QUIRKS = {"broken": 0.05, "clash": 0.03, "shared": 0.06, "poor": 0.1, "late": 0.15, "litter": 0.2, "daemon": 0.1}
GAP = 0.4
CRON = 3  # Seconds between steps, on average, and between ticks.
PATIENCE = 90  # With no row changing its stage and no message arriving.


def schedule(dice, row_count, fault_count, kinds):
    """Every kind of fault is in it, however short it is."""
    weights = [faults.FAULTS[kind][1] for kind in kinds]
    drawn = [*kinds, *dice.choices(kinds, weights, k=max(0, fault_count - len(kinds)))][:fault_count]
    steps = [*drawn, *["row", "message"] * row_count]
    dice.shuffle(steps)
    return steps


class Run:
    def __init__(self, ground, seed):
        self.ground = ground
        self.dice = random.Random(seed)
        self.rows = []
        self.sent = []
        self.saved = []
        self.memory = []
        self.struck = Counter()
        self.over = threading.Event()

    def go(self, steps):
        """Returns what the audit is to judge."""
        self.ground.start()
        with ThreadPoolExecutor(64) as pool:
            helpers = [pool.submit(self.cron), pool.submit(self.watch_memory)]
            jobs = []
            try:
                for step in steps:
                    time.sleep(self.dice.expovariate(1 / GAP))
                    dice = random.Random(self.dice.random())
                    if step in faults.FAULTS:
                        jobs.append(pool.submit(self.strike, step, dice))
                    elif not getattr(self, step)(dice):
                        break
                for job in jobs:
                    job.result()
                self.wait(lambda: len(self.unfinished()) + len(self.mail()), 0)
            finally:
                self.over.set()
            for helper in helpers:
                helper.result()
        return self.wind_up()

    def strike(self, kind, dice):
        for _ in range(20):  # Its target may be down from the last one.
            if faults.FAULTS[kind][0](self, dice):
                self.struck.update([kind])
                return
            time.sleep(0.5)

    def row(self, dice):
        """The queue is kept about as long as the team is large, so that the faults last as long as the work."""
        if not self.wait(lambda: len(self.unfinished()) - len(self.asked()), len(self.ground.seats)):
            return False
        quirks = [quirk for quirk, share in QUIRKS.items() if dice.random() < share]
        options = ["--key", len(self.rows), "--body", " ".join(["quirks:", *quirks])]
        if self.rows and dice.random() < 0.1:
            options += ["--after", dice.choice(self.rows[-10:])]
        deadline = time.monotonic() + PATIENCE
        while (
            made := self.ground.rig("queue", "create", "--summary", "A change", *options, "--json", status=None)
        ).returncode:
            assert time.monotonic() < deadline, made.stderr
            time.sleep(0.5)
        self.rows.append(json.loads(made.stdout)["id"])
        return True

    def message(self, dice):
        seat = dice.choice(self.ground.seats)
        text = f"note-{len(self.sent)}-{dice.getrandbits(32):x}."
        done = self.ground.rig("send", seat, text + "\nMore. " * dice.choice([0, 0, 3, 400]), status=None)
        self.sent.append({"seat": seat, "text": text, "accepted": not done.returncode or "is stored" in done.stderr})
        return True

    def cron(self):
        """As under the real one, a run starts whether or not the last has ended."""
        ticks = []
        while not self.over.wait(CRON):
            ticks = [tick for tick in ticks if tick.poll() is None or not self.ended(tick)]
            if len(ticks) < 2 or not faults.supervisor_of(self.ground):
                ticks.append(self.ground.spawn("tick"))
        for tick in ticks:
            tick.kill()
            self.ended(tick)

    def ended(self, tick):
        said = tick.communicate()[0]
        assert "Traceback" not in said, said
        return True

    def watch_memory(self):
        while not self.over.wait(1):
            with suppress(psutil.Error):
                process = faults.supervisor_of(self.ground)
                if process and time.time() - process.create_time() > 5:
                    self.memory.append(process.memory_info().rss)

    def unfinished(self):
        return self.ground.look(rows.list_rows, None, limit=1000)["items"]

    def asked(self):
        return audit.asked_about(self.unfinished(), self.ground.look(asks.list_asks, None, False)["items"])

    def mail(self):
        return self.ground.look(lambda session: [(one.seat, one.text) for one in session.store.messages.pending()])

    def wait(self, count, most):
        """False if the team has come to a stand first."""
        seen = None
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(RigError, OSError):  # The disk is full.
                if count() <= most:
                    return True
                now = (
                    [(row["id"], row["stage"]) for row in self.unfinished()],
                    [m for m in self.mail() if "note-" in m[1]],
                )
                if now != seen:
                    seen = now
                    deadline = time.monotonic() + PATIENCE
            time.sleep(0.5)
        return False

    def wind_up(self):
        """The user stops the team and removes it, after which nothing of it may be left but commits."""
        ground = self.ground
        asked = self.asked()
        troubled = {
            ask["seat"] for ask in ground.look(asks.list_asks, None, False)["items"] if ask["kind"] != "message"
        }
        held_up = [text for seat, text in self.mail() if seat in troubled]
        self.story = "".join(ground.rig(*words.split()).stdout for words in ("ps --nodes", "queue list", "asks"))
        (ground.logs / "story").write_text(ground.story())
        ground.rig("store", "backup", ground.logs / "store")
        agents = Counter()
        for process in ground.processes():
            with suppress(psutil.Error):
                if "-BIS" in process.cmdline() and "-BIS" not in process.parent().cmdline()[:2]:
                    agents.update([process.environ()["RIG_SEAT"]])
        leaked = [f"{seat} has {count} agents" for seat, count in agents.items() if count > 1]
        for words in ("down", "remove shop", "supervisor stop"):
            done = ground.rig(*words.split(), status=None)
            if done.returncode:
                leaked.append(f"`rig {words}` failed: {done.stderr}")
        with suppress(AssertionError):
            until(lambda: not ground.processes(), 10)
        leaked += [f"a process is left: {process.cmdline()}" for process in ground.processes()]
        leaked += [f"a folder is left: {path}" for path in ground.state.glob("worktrees/*/*")]
        checks = [line.split() for line in (ground.logs / "checks").read_text().splitlines()]
        return audit.Evidence(
            ground.repo, self.rows, asked, ground.told(), self.sent, held_up, self.saved, checks, leaked
        )

    def tally(self, evidence):
        """Where a witness can say whether a fault came to pass, that is what counts."""
        witnessed = {kind: len(evidence.entries(kind)) for kind in ("hang", "dialog", "draft")}
        witnessed["flake"] = sum(result == "flake" for *_, result in evidence.checks)
        return {kind: min(count, witnessed.get(kind, count)) for kind, count in sorted(self.struck.items())}
