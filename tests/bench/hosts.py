"""Dispatch through a real PostgreSQL, with simulated hosts and seats; and how many transactions its one lock passes."""

import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from unittest import mock

import psutil

from supervisor.host import files
from supervisor.host.home import Home
from supervisor.loop.sweep import Sweep
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState
from supervisor.opening import open_context
from supervisor.ops import rows, up
from supervisor.session import Session
from supervisor.teams import enrolment
from supervisor.work.row_edits import blank_row
from tests.bench.board import quickest
from tests.support.desk import Inline
from tests.support.hosts import Hosts
from tests.support.postgres import Postgres
from tests.support.world import BUILDER, ROOT, World, until

ROWS = 200
EVERY = 0.3  # The pace of 1,000 seats that each finish a stage every five minutes.
SECONDS = 5


def team(stack, url, seats, count):
    """Nine seats in ten are at work on a row. The host that leads has no seats, so every row is an offer."""
    world = stack.enter_context(closing(World()))
    stack.enter_context(Hosts(world, url))
    homes = [Home(world.root / f"host{number}") for number in range(count + 1)]
    for number, home in enumerate(homes):
        files.write(home.address, url)
        with open_context(home) as context:
            context.store.hosts.update(enrolment.enrol(context, f"h{number}"), capacity=seats // count * bool(number))
    world.env["RIG_HOME"] = str(homes[0].root)
    human = Session(stack.enter_context(open_context(homes[0])), None, world.repo, actor="human")
    path = world.team_file(BUILDER | {"count": seats}, land={"push": True}, flow="task")
    store = human.store
    with mock.patch.dict(os.environ, world.env, clear=True):
        up.up(human, str(path))
    with store.transaction():
        rig = store.rigs.update(human.rig(None), clones={f"h{number}": str(world.repo) for number in range(count + 1)})
        for number, seat in enumerate(store.seats.all()):
            store.seats.update(seat, state=SeatState.ASLEEP, reconciled=True)
            if number % 10:
                held = blank_row(human, rig, "task")._replace(
                    state=RowState.ACTIVE, owner=seat.name, body="Words. " * 100
                )
                store.seats.update(seat, checkout=store.rows.add(held).id, note="busy")
    return world, human, homes


def start(stack, world, homes):
    command = [sys.executable, "-m", "tests.bench.simulated_host"]
    started = [subprocess.Popen(command, cwd=ROOT, env=world.env | {"RIG_HOME": str(home.root)}) for home in homes]
    for process in started:
        stack.callback(process.wait)
        stack.callback(process.kill)
    until(lambda: all(home.log.exists() for home in homes), 300)
    return [psutil.Process(process.pid) for process in started]


def dispatch(server, seats, count):
    """The milliseconds from each row's creation until its seat holds it, and what the leader and the others used."""
    with ExitStack() as stack:
        world, human, homes = team(stack, server.database(), seats, count)
        processes = start(stack, world, homes)

        def run(many):
            numbers = []
            every = EVERY if seats > 10 else 0.7  # Its one free seat must have finished.
            for _ in range(many):
                numbers.append(rows.create(human, {"summary": "Measured"})["id"])
                time.sleep(every)
            until(lambda: all(human.store.rows.get(number).finished for number in numbers), 600)
            return numbers

        def used():
            return time.monotonic(), *(sum(process.cpu_times()[:2]) for process in processes)

        run(2 * count + 5)
        before = used()
        numbers = run(ROWS)
        seconds, leader, *others = (after - earlier for earlier, after in zip(before, used(), strict=True))
        events = [human.store.events.since(0, 2, row_id=number, types=["row.*"]) for number in numbers]
        assert all(started.type == "row.started" for _, started in events)
        waits = [(started.at - created.at) * 1000 for created, started in events]
        shares = f"leader {leader / seconds:.0%} of a core, each other host {statistics.mean(others) / seconds:.1%}"
        return statistics.quantiles(waits, n=100)[98], f"median {statistics.median(waits):.0f} ms; {shares}"


def sweep(server, seats, count):
    """The milliseconds of CPU that the leader takes to read the team and decide on one row."""
    with ExitStack() as stack:
        _, human, _ = team(stack, server.database(), seats, count)
        rows.create(human, {"summary": "Waiting"})
        return quickest([partial(Sweep(Inline(human.home)).run, human.context)], 10)[0]


def write(root):
    with open_context(Home(root)) as context:
        count = 0
        deadline = time.monotonic() + SECONDS
        while time.monotonic() < deadline:
            with context.store.transaction():
                context.store.rigs.all()
                context.store.publish("counted", "bench", None, None, None, {})
            count += 1
        return count


def transactions(server):
    with closing(World()) as world, ProcessPoolExecutor(4) as pool:
        files.write(Home(world.state).address, server.database())
        return sum(pool.map(write, [world.state] * 4)) / SECONDS


def measure():
    with closing(Postgres(durable=True)) as server:
        rate = transactions(server)
        yield "ms for which a transaction holds the lock", 1000 / rate, 10, f"{rate:.0f} a second, from 4 processes"
        small = sweep(server, 100, 2)
        large = sweep(server, 1000, 20)
        yield (
            "leader's sweep for each of 1,000 seats / of 100",
            large / small / 10,
            1.5,
            f"{large:.0f} ms; {small:.0f} ms",
        )
        few, detail = dispatch(server, 10, 1)
        for seats, count in ((300, 6), (1000, 20)):
            many, said = dispatch(server, seats, count)
            against = f"{many:.0f} ms ({said}) against {few:.0f} ms ({detail})"
            yield f"99th percentile of dispatch, {seats:,} seats / 10", many / few, 10, against
