"""Listing and dispatch, timed in this process, as the store's history and its open rows grow."""

import time
from contextlib import ExitStack, closing
from functools import partial

from supervisor.ops import rigs, rows
from supervisor.rules import dispatch
from supervisor.work import queue_state
from supervisor.work.row_edits import blank_row
from tests.support.desk import Desk
from tests.support.world import BUILDER, REVIEWER, World

SCOPES = [(), ("src/",), ("docs/",), ("src/app/", "tests/")]


def quickest(actions, rounds):
    """In turn, so that a change in the machine's speed falls on all alike; and the least, since noise only adds."""

    def timed(action):
        started = time.process_time()
        action()
        return (time.process_time() - started) * 1000

    return list(map(min, zip(*([timed(action) for action in actions] for _ in range(rounds)), strict=True)))


def add_open(desk, total):
    """A mix: a quarter come after another row, and three quarters have scopes."""
    blank = blank_row(desk.human, desk.rig, "change")._replace(summary="A row", body="Some words. " * 40)
    with desk.store.transaction():
        last = 1
        for n in range(len(desk.store.rows.open("shop")), total):
            last = desk.store.rows.add(blank._replace(scope=SCOPES[n % 4], after=(last,) if n % 4 == 1 else ())).id


def add_finished(desk, total):
    database = desk.store.database
    columns = desk.store.rows.columns.replace('"id", ', "")
    while (have := database.query("""SELECT count(*) FROM "rows" WHERE state = 'done'""")[0][0]) < total:
        with desk.store.transaction():
            database.query(
                f"""INSERT INTO "rows" ({columns}) SELECT {columns} FROM "rows" WHERE state = 'done' LIMIT ?""",
                [total - have],
            )


def listing(desk):
    return rows.list_rows(desk.human, None, everything=False)


def listing_all(desk):
    return rows.list_rows(desk.human, None, everything=True)


def counting(desk):
    return rigs.ps(desk.human)


def dispatching(desk):
    return dispatch.plan(queue_state.read(desk.store, desk.rig))


def board_of(stack, finished, still_open):
    world = stack.enter_context(closing(World()))
    desk = stack.enter_context(Desk(world, BUILDER | {"count": 8}, REVIEWER | {"count": 2}))
    desk.store.rows.add(blank_row(desk.human, desk.rig, "change")._replace(summary="Finished", state="done"))
    add_finished(desk, finished)
    add_open(desk, still_open)
    return desk


def measure():
    with ExitStack() as stack:
        young, old = (board_of(stack, finished, 100) for finished in (100, 1_000_000))
        for name, action in (
            ("listing", listing),
            ("listing --all", listing_all),
            ("ps", counting),
            ("dispatch", dispatching),
        ):
            few, many = quickest([partial(action, desk) for desk in (young, old)], 50)
            yield f"{name}, 1,000,000 finished rows / 100", many / few, 2, f"{many:.1f} ms against {few:.1f} ms"
        for count in (1000, 10_000):
            few, many = quickest([partial(dispatching, desk) for desk in (young, board_of(stack, 100, count))], 15)
            # Half as much again is allowed for the sort, and for caches that the rows no longer fit in.
            yield (
                f"dispatch for each of {count:,} open rows / of 100",
                many / count / (few / 100),
                1.5,
                f"{many:.0f} ms in all",
            )
