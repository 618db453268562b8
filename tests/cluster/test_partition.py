"""Hosts in network namespaces: one is cut off, one is killed, and the database goes away."""

import json
import shutil
import time
from contextlib import ExitStack, closing
from operator import attrgetter

import psutil
import pytest

from supervisor.host import processes
from supervisor.ops import asks, messages
from supervisor.store.postgres import IDLE_IN_TRANSACTION, close_spare
from supervisor.views.seats import seat_views
from tests.support.hosts import Hosts
from tests.support.network import HUB, Machine, Network
from tests.support.postgres import Postgres
from tests.support.world import BUILDER, REVIEWER, kill, running, until

pytestmark = pytest.mark.slow
NAMES = ("one", "two", "three")
by_name = attrgetter("name")
LOST_AFTER = 10
NEVER = 3600
WAITING = "The store cannot be reached. Waiting for it to come back."
# A row notes each launch that begins it, waits to be let through, and notes the launch that finishes it.
BUILD = """```scripted-build
mkdir -p {row}
echo $RIG_LAUNCH_ID >>{row}/begun
until [ -e {gates}/{row} ] || [ -e {gates}/$RIG_LAUNCH_ID ]; do sleep 0.2; done
echo $RIG_LAUNCH_ID >>{row}/finished
```"""
# The trunk has moved, and whoever pushed it has not been told yet.
TRAP = """#!/bin/sh
if grep -q ' refs/heads/main$' && mv {gates}/trap {gates}/sprung 2>/dev/null; then
    while [ -e {gates}/sprung ]; do sleep 0.1; done
fi
"""


class Lab:
    """Three machines that have joined, their database and their remote."""

    def __init__(self, stack):
        self.network = network = stack.enter_context(Network(*NAMES))
        self.database = stack.enter_context(closing(Postgres(network.address(HUB), network.enter(HUB))))
        stack.callback(close_spare)
        url = self.database.database()

        def make(name):
            return Machine(network.enter(name), self.database.nearby(url))

        first = stack.enter_context(closing(make("one")))
        self.hosts = stack.enter_context(Hosts(first, url, *NAMES[1:], make=make))
        self.one, self.two, self.three = self.hosts.worlds.values()
        self.stack = stack
        self.gates = first.root / "gates"
        self.gates.mkdir()
        for name in NAMES:
            self.hosts.join(name)
        for world in (self.two, self.three):  # From another repository, a command would have to name the rig.
            shutil.rmtree(world.repo / ".git")

    def up(self, *members, **settings):
        self.hosts.up(*members, supervise={"lost_after": f"{NEVER}s", "checkpoint_every": "1s"}, **settings)

    def spawn(self, *args):
        return self.stack.enter_context(self.three.spawn(*args))

    def silences(self):
        def read(session):
            cluster = session.store.hosts.cluster()
            return {name: cluster.now - host.seen_at for name, host in cluster.hosts.items()}

        return self.three.look(read)

    def seats(self):
        return self.three.look(lambda session: seat_views(session, sorted(session.store.seats.all(), key=by_name)))

    def give_up_on(self, host):
        """The limit is short only once it has run out, so that a healthy host that stalls does not race it."""
        until(lambda: self.silences()[host] > LOST_AFTER)
        self.three.limit(lost_after=LOST_AFTER)
        until(lambda: all(seat["host"] != host for seat in self.seats()))
        self.three.limit(lost_after=NEVER)

    def builder_on(self, host):
        """Once it is in the middle of a row, and that is checkpointed. With its agent's environment."""

        def find():
            for seat in self.seats():
                if (seat["host"], seat["role"]) == (host, "implementer") and seat["row"] and seat["pid"]:
                    env = processes.environment(seat["pid"])
                    if not env:  # It is being started afresh for its row.
                        continue
                    files = self.three.look(
                        lambda session, row=seat["row"]: session.store.rows.get(row).checkpoint.files
                    )
                    begun = files and self.hosts.git("show", f"{files}:{seat['row']}/begun")
                    if begun and env["RIG_LAUNCH_ID"] in begun:
                        return seat | {"env": env, "launch": env["RIG_LAUNCH_ID"]}
            return None

        return until(find)

    def let_through(self, *names):
        for name in names:
            (self.gates / str(name)).touch()

    def catch_landing(self, row):
        """Returns with the row on the remote's trunk, and the store unaware of it."""
        hook = self.hosts.remote / "hooks/post-receive"
        hook.write_text(TRAP.format(gates=self.gates))
        hook.chmod(0o755)
        self.let_through("trap", row)
        until((self.gates / "sprung").exists)
        assert (self.landed()[-1], self.three.row(row)["state"]) == (row, "active")

    def landed(self):
        trailers = self.hosts.git("log", "--reverse", "--format=%(trailers:key=Rig-Row,valueonly)", "main")
        return list(map(int, trailers.split()))

    def launches(self, row, name):
        return self.hosts.git("show", f"main:{row}/{name}").split()


@pytest.fixture
def lab():
    with ExitStack() as stack:
        yield Lab(stack)


@pytest.fixture(autouse=True)
def world(lab):
    """The one whose story a failed test tells."""
    return lab.three


def holdings(events):
    """Replays the log, in which no row may have two seats, nor a seat two rows. Returns each row's holders in turn."""
    held = {}
    holders = {}
    for event in events:
        row = event["row"]
        seat = event["seat"]
        if event["type"] == "row.started":
            assert row not in held, event
            assert seat is None or seat not in held.values(), event
            held[row] = seat
            holders.setdefault(row, []).append((event["data"]["stage"], seat))
        elif event["type"].startswith("row.") and event["data"].get("state") not in (None, "active"):
            held.pop(row, None)
    assert held == {}
    return holders


def test_three_hosts_land_a_mission_through_a_partition_a_dead_leader_and_a_restart_of_the_database(lab):
    one = lab.one
    two = lab.two
    three = lab.three
    team = (BUILDER | {"count": 3}, REVIEWER | {"host": "three"})
    lab.up(*(member | {"runtime": "scripted"} for member in team), land={"strategy": "squash"})
    follower = lab.spawn("events", "-f", "--json")
    waves = [[1, 2, 3, 4], [5, 6, 7, 8]]
    for row in waves[0] + waves[1]:
        after = [f"--after={earlier}" for earlier in waves[0] if row in waves[1]]
        body = BUILD.format(row=row, gates=lab.gates)
        assert one.create(f"Part {row}", "--mission", "Till", "--scope", f"{row}/", "--body", body, *after) == row
    waiter = lab.spawn("wait", 8)

    # Host two is cut off. Its agent works on and commits, while the row goes on elsewhere.
    cut = lab.builder_on("two")
    supervisor = psutil.Process(two.supervisor())
    lab.network.cut("two")
    assert "cannot be reached" in two.refusal("queue", "create", "--summary", "Never stored")
    lab.give_up_on("two")
    lab.let_through(cut["launch"])
    until(lambda: two.git("log", "-1", "--format=%s", cwd=cut["worktree"]) == f"Part {cut['row']}")
    three.row_becomes(cut["row"], state="active")
    assert running(cut["pid"])
    supervisor.suspend()  # Or it might end the old launch's processes before one of them is refused.
    lab.network.mend("two")
    assert "stale" in two.refusal("done", "--summary", "Too late", env=cut["env"], cwd=cut["worktree"])
    supervisor.resume()
    (salvaged,) = until(lambda: [event for event in three.events("work.salvaged") if event["data"]["host"] == "two"])
    kept = f"{salvaged['data']['ref']}:{cut['row']}/finished"
    assert two.git("show", kept, cwd=two.state / "clones/shop") == cut["launch"]
    until(lambda: not running(cut["pid"]))

    # The leader dies between moving the trunk and saying so, with a row in one of its seats.
    other = lab.builder_on("three")
    killed = lab.builder_on("one")
    lab.catch_landing(other["row"])
    assert three.json("ps")[0]["leader"] == "one"
    assert three.row(killed["row"])["owner"] == killed["name"]
    one.lose_power()
    (lab.gates / "sprung").unlink()
    lab.give_up_on("one")
    lab.let_through(*waves[0])

    # The database crashes at the same point of a landing, while both hosts build.
    until(lambda: sorted(lab.landed()) == waves[0])
    first = lab.builder_on("two")
    second = lab.builder_on("three")
    lab.catch_landing(first["row"])
    lab.database.stop()
    (lab.gates / "sprung").unlink()
    until(lambda: follower.notes() and waiter.notes())
    lab.database.start()
    lab.let_through(*waves[1])
    for row in waves[1]:
        three.row_becomes(row, state="done")

    landed = lab.landed()
    assert [sorted(landed[:4]), sorted(landed[4:])] == waves == three.json("mission", "show", "Till")["waves"]
    assert lab.hosts.git("rev-list", "--count", "main") == "9"
    log = three.json("events")
    assert sorted(event["row"] for event in log if event["type"] == "row.created") == sorted(landed)
    assert sorted(event["row"] for event in log if event["type"] == "row.done") == sorted(landed)
    holders = holdings(log)
    for row in landed:
        *fenced, last = lab.launches(row, "begun")
        assert lab.launches(row, "finished") == [last]
        assert len(fenced) < sum(stage == "build" for stage, _ in holders[row])
        assert [stage for stage, _ in holders[row]].count("review") == 1
    for seat in (cut, killed):
        assert seat["launch"] in lab.launches(seat["row"], "begun")[:-1]
    assert lab.launches(second["row"], "begun") == [second["launch"]]
    assert three.look(asks.list_asks, None, False)["items"] == []

    until(lambda: json.loads(follower.lines()[-1])["id"] >= log[-1]["id"])
    assert list(map(json.loads, follower.lines()))[: len(log)] == log
    assert (follower.notes(), waiter.notes(), waiter.process.wait(60)) == ([WAITING], [WAITING], 0)


def test_a_host_that_is_cut_off_starts_nothing_and_catches_up(lab):
    two = lab.two
    three = lab.three
    lab.up(*({"id": name, "role": "implementer", "host": "two"} for name in ("talker", "crasher")))
    talker = lab.hosts.seat("talker", "two")
    crasher = lab.hosts.seat("crasher", "two")
    talker.act(hang=True)
    asked = lab.spawn("send", "talker", "How is it going?", "--reply")
    talker.hears("How is it going?")
    talker.becomes("working")
    pid = talker.status()["pid"]
    supervisor = two.supervisor()

    lab.network.cut("two")
    kill(crasher.heard("start")[-1]["pid"])
    two.run("rig", "hook", "idle", "--answer-file", "-", env=talker.env, input="Well, in the dark")
    refusal = two.refusal("send", "talker", "Never stored")
    assert ("cannot be reached" in refusal, "Nothing was changed" in refusal) == (True, True)
    three.rig("send", "talker", "Sent meanwhile")
    until(lambda: "cannot be reached" in two.log())
    assert (len(crasher.heard("start")), talker.prompts("meanwhile"), asked.process.poll()) == (1, [], None)

    lab.network.mend("two")
    assert (asked.process.wait(60), asked.lines()) == (0, ["Well, in the dark"])
    talker.hears("Sent meanwhile")
    crasher.starts(2)
    assert not any(
        "Never" in message["text"] for message in three.look(messages.list_messages, None, None, limit=20)["items"]
    )
    assert (talker.status()["pid"], two.supervisor()) == (pid, supervisor)


def test_a_long_outage_of_the_database_moves_no_seat_and_ends_no_wait(lab):
    three = lab.three
    lab.up(BUILDER | {"count": 3})
    team = [lab.hosts.seat(f"builder-{number}") for number in (1, 2, 3)]
    for _ in team:
        lab.one.create()
    until(lambda: all(seat.prompts("row") for seat in team))
    for seat in team:
        seat.world.rests(seat)  # After its reminder.
    team[0].act(hang=True)
    asked = lab.spawn("send", team[0].name, "Still there?", "--reply")
    team[0].hears("Still there?")
    before = [(seat["host"], seat["pid"], seat["row"]) for seat in lab.seats()]
    assert sorted(host for host, *_ in before) == sorted(NAMES)

    three.limit(lost_after=LOST_AFTER)
    lab.database.stop()
    until(asked.notes)
    time.sleep(LOST_AFTER + 2)  # The outage itself.
    lab.network.cut("one")  # The others find the database first.
    lab.database.start()
    until(lambda: min(lab.silences().values()) < LOST_AFTER)
    lab.network.mend("one")
    until(lambda: max(lab.silences().values()) < LOST_AFTER)
    three.limit(lost_after=NEVER)

    team[0].world.run("rig", "hook", "idle", "--answer-file", "-", env=team[0].env, input="Yes")
    assert (asked.process.wait(60), asked.lines(), asked.notes()) == (0, ["Yes"], [WAITING])
    assert [(seat["host"], seat["pid"], seat["row"]) for seat in lab.seats()] == before
    assert three.events("seat.moved") + three.events("row.released") == []


def test_a_short_outage_of_the_database_is_not_counted_as_a_hosts_silence(lab):
    lab.up(BUILDER | {"count": 2})
    lab.hosts.seat("builder-1", "one")
    away = lab.hosts.seat("builder-2").status()["host"]
    lab.three.limit(lost_after=LOST_AFTER)
    until(lambda: lab.silences()["one"] < 0.5)
    lab.database.stop()
    lab.network.cut(away)
    until(lambda: "ERROR store" in lab.one.log())
    time.sleep(2)  # The outage itself.
    back = time.monotonic()
    lab.database.start()
    until(lambda: lab.three.events("seat.moved"))
    assert time.monotonic() - back > LOST_AFTER


def test_a_host_that_waits_for_its_turn_to_write_is_not_lost(lab):
    """As all do when another is cut off in the middle of a transaction."""
    lab.up(BUILDER | {"count": 2})
    lab.hosts.seat("builder-1", "one")
    seat = lab.hosts.seat("builder-2")
    seat.becomes("idle")
    lab.three.limit(lost_after=LOST_AFTER)

    def hold_up(session):
        with session.store.transaction():
            seat.world.run("rig", "hook", "working", env=seat.env)
            began = session.store.hosts.cluster().now
            until(lambda: session.store.hosts.cluster().now - began > IDLE_IN_TRANSACTION)

    lab.three.look(hold_up)
    until(lambda: lab.three.events("seat.working") or lab.three.events("seat.moved"))
    assert lab.three.events("seat.moved") == []
