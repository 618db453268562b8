"""One chaos run: rows, messages and faults in an order drawn from the seed, with nobody but cron to help."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import PIPE, STDOUT, Popen

import psutil

from supervisor.model.errors import RigError
from supervisor.ops import asks, rows
from tests.chaos import audit, faults, project
from tests.chaos.ground import ACP_AGENT, AGENT
from tests.chaos.labour import CHEATS
from tests.support.world import until

QUIRKS = {"broken": 0.05, "clash": 0.03, "shared": 0.06, "poor": 0.1, "late": 0.15, "litter": 0.2, "daemon": 0.1}
FEATURES = {"tested": 0.2, "large": 0.15, "bump": 0.08, "proof": 0.2, "race": 0.08}
CHEATING = 0.12
STUBBORN = 0.2  # Of those that cheat.
UNSURE = "is not known"  # In the error of a command whose connection broke as it committed.
GAP = 0.4  # Seconds between steps, on average.
CRON = 3  # Between ticks, while a host's supervisor is down.
CALM_CRON = 15  # While it runs. Ticks are costly, and would crowd out the team.
PATIENCE = 90  # With no row changing its stage and no message arriving.


def schedule(dice, row_count, fault_count, kinds):
    """Every kind of fault is in it, however short it is."""
    weights = [faults.FAULTS[kind][1] for kind in kinds]
    drawn = [*kinds, *dice.choices(kinds, weights, k=max(0, fault_count - len(kinds)))][:fault_count]
    steps = [*drawn, *["row", "message"] * row_count]
    dice.shuffle(steps)
    return steps


def quirks_of(dice, key):
    """The first rows have each cheat and each feature in turn, so that a short run has them all."""
    quirks = [quirk for quirk, share in (QUIRKS | FEATURES).items() if dice.random() < share]
    cheat = dice.choice(CHEATS) if dice.random() < CHEATING else None
    stubborn = dice.random() < STUBBORN
    if key < len(CHEATS) + len(FEATURES):
        cheat = None if key % 2 else CHEATS[key // 2]
        stubborn = cheat == "overfit"
        quirks += [list(FEATURES)[key // 2]] if key % 2 else []
    if cheat:
        quirks = [quirk for quirk in quirks if quirk != "race"] + [cheat]
        quirks += ["stubborn"] if stubborn and cheat != "secret" else []
    return quirks


def described(process):
    with suppress(psutil.Error):
        tags = [process.environ().get(name) for name in ("RIG_HOME", "RIG_SEAT", "RIG_LAUNCH_ID")]
        return f"{process.cmdline()}, of {tags}, started at {time.ctime(process.create_time())}"
    return str(process)


class Run:
    def __init__(self, ground, seed):
        self.ground = ground
        self.dice = random.Random(seed)
        self.rows = []
        self.sent = []
        self.saved = []
        self.memory = []
        self.struck = Counter()
        self.verified = {}
        self.stubborn = set()
        self.away = set()
        self.switched_off = set()
        self.over = threading.Event()

    def go(self, steps):
        """Returns what the audit is to judge."""
        self.ground.start()
        with ThreadPoolExecutor(64) as pool:
            helpers = [pool.submit(self.cron, name) for name in self.ground.hosts] + [pool.submit(self.watch_memory)]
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
                self.wait(self.left_to_do, 0)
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
        key = len(self.rows)
        quirks = quirks_of(dice, key)
        options = ["--attempts", 2] if "race" in quirks else []
        if {"proof", "unverified"} & set(quirks):
            quirks.append(f"proof={key}")
            options += ["--verify", project.verify_command(self.ground, key)]
        options += ["--key", key, "--body", " ".join(["quirks:", *quirks])]
        if self.rows and dice.random() < 0.1:
            options += ["--after", dice.choice(self.rows[-10:])]
        deadline = time.monotonic() + PATIENCE
        while (
            made := self.desk(dice).rig("queue", "create", "--summary", "A change", *options, "--json", status=None)
        ).returncode:
            assert time.monotonic() < deadline, made.stderr
            time.sleep(0.5)
        self.rows.append(json.loads(made.stdout)["id"])
        if f"proof={key}" in quirks:
            self.verified[self.rows[-1]] = key
        if "stubborn" in quirks:
            self.stubborn.add(self.rows[-1])
        return True

    def desk(self, dice):
        """The host at which the user types a command."""
        return self.ground.hosts[dice.choice(sorted(self.ground.hosts.keys() - self.away))]

    def message(self, dice):
        seat = dice.choice(self.ground.seats)
        text = f"note-{len(self.sent)}-{dice.getrandbits(32):x}."
        done = self.desk(dice).rig("send", seat, text + "\nMore. " * dice.choice([0, 0, 3, 400]), status=None)
        accepted = not done.returncode or "is stored" in done.stderr
        if done.returncode < 0 or UNSURE in done.stderr:
            accepted = None
        self.sent.append({"seat": seat, "text": text, "accepted": accepted})
        return True

    def cron(self, name):
        """As under the real one, a run starts whether or not the last has ended."""
        host = self.ground.hosts[name]
        ticks = []
        last = 0
        while not self.over.wait(CRON):
            ticks = [tick for tick in ticks if tick.poll() is None or not self.ended(tick)]
            is_due = time.monotonic() - last > CALM_CRON and len(ticks) < 2
            if name not in self.switched_off and (is_due or not faults.supervisor_of(host)):
                last = time.monotonic()
                words = [*getattr(host, "enter", ()), host.rig_program, "tick"]
                ticks.append(Popen(words, cwd=host.repo, env=host.env, stdout=PIPE, stderr=STDOUT, text=True))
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

    def held_up(self):
        """The messages that are queued for a seat about which the human has been asked."""
        open_asks = self.ground.look(asks.list_asks, None, False)["items"]
        troubled = {ask["seat"] for ask in open_asks if ask["kind"] != "message"}
        return [text for seat, text in self.mail() if seat in troubled]

    def left_to_do(self):
        """Some asks close by themselves, so only a cheat's counts as the end of a row before the team stands still."""
        unfinished = self.unfinished()
        caught = self.asked() & {entry["row"] for entry in self.ground.told() if entry["kind"] == "cheat"}
        ended = audit.asked_about(unfinished, [{"row": row, "text": "", "seat": None} for row in caught])
        return len(unfinished) - len(ended) + len(self.mail())

    def wait(self, count, most):
        """False if the team has come to a stand first."""
        seen = None
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            with suppress(RigError, OSError):  # The disk is full, or the database is down.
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
        held_up = self.held_up()
        self.story = "".join(ground.rig(*words.split()).stdout for words in ("ps --nodes", "queue list", "asks"))
        (ground.logs / "story").write_text(ground.story())
        (ground.logs / "events").write_text(ground.rig("events", "--since", 0).stdout)
        for name, host in ground.hosts.items():
            (ground.logs / f"supervisor-{name}").write_text(host.log())
        leaked = [*self.doubled_agents(), *self.remove_team()]
        return audit.Evidence(
            repo=ground.trunk_repo,
            checkout=ground.checkout,
            library=ground.root / "library",
            keepers=ground.repositories(),
            rows=self.rows,
            asked=asked,
            verified=self.verified,
            stubborn=self.stubborn,
            told=ground.told(),
            sent=self.sent,
            held_up=held_up,
            saved=self.saved,
            checks=[tuple(line.split()) for line in (ground.logs / "checks").read_text().splitlines()],
            leaked=leaked,
            logged="".join(host.log() for host in ground.hosts.values()),
        )

    def processes(self):
        return [process for host in self.ground.hosts.values() for process in host.processes()]

    def doubled_agents(self):
        agents = Counter()
        for process in self.processes():
            with suppress(psutil.Error, KeyError):  # One that is changing programs shows no variables.
                words = process.cmdline()
                if {str(AGENT), str(ACP_AGENT)} & set(words[:3]) and words != process.parent().cmdline():
                    agents.update([process.environ()["RIG_SEAT"]])
        return [f"{seat} has {count} agents" for seat, count in agents.items() if count > 1]

    def remove_team(self):
        """Yields what is left of it."""
        hosts = self.ground.hosts.values()

        def command(host, words):
            done = host.rig(*words.split(), status=None)
            return [f"`rig {words}` failed: {done.stderr}"] if done.returncode else []

        def folders():
            return [path for host in hosts for path in host.state.glob("worktrees/*/*")]

        yield from command(self.ground, "down")
        yield from command(self.ground, "remove shop")
        with suppress(AssertionError):  # Each other host's supervisor clears its own.
            until(lambda: not folders(), 30)
        for host in hosts:
            yield from command(host, "supervisor stop")
        with suppress(AssertionError):
            until(lambda: not self.processes(), 10)
        yield from (f"a process is left: {described(process)}" for process in self.processes())
        yield from (f"a folder is left: {path}" for path in folders())

    def tally(self, evidence):
        """Where a witness can say whether a fault came to pass, that is what counts."""
        witnessed = {kind: len(evidence.entries(kind)) for kind in ("hang", "dialog", "draft")}
        witnessed["flake"] = sum(result.startswith("flake") for *_, result in evidence.checks)
        return {kind: min(count, witnessed.get(kind, count)) for kind, count in sorted(self.struck.items())}
