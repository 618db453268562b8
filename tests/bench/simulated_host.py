"""A host for the benchmark: the real supervisor and store, with no tmux, no git and agents that only make the writes.

usage: python -m tests.bench.simulated_host, with RIG_HOME set
"""

import random
import threading
import time
from unittest import mock

from supervisor.host.home import Home
from supervisor.inbox import messages
from supervisor.loop import process
from supervisor.model.messages import MessageState
from supervisor.opening import open_context
from supervisor.rules.transitions import Move
from supervisor.work.transitions import move

TOOL_CALL = 10  # Seconds between a working agent's hooks, each of which is one transaction.
TICK = 0.5
TREE = mock.Mock(**{"head.return_value": "0" * 40, "repo.has_branch.return_value": False})
BRIEF = {"carried": None, "setup_failure": None, "resumed": False, "hand_off": None, "conflict": False}
BRIEF |= {"takeover": None}
ABSENT = {
    "loop.seat_lifecycle.SeatLifecycle.sweep": {},
    "loop.tidying.Tidying.sweep": None,
    "loop.row_audits.RowAudits.sweep": None,
    "cluster.membership.Membership._sync_with_remote": None,
    "cluster.orphans.clear": None,
    "seats.guard_policy.write": None,
    "seats.workspace.ensure": TREE,
    "seats.workspace.has_own_work": False,
    "work.assign.prepare": BRIEF,
}


def agents(home):
    """Each takes its brief and calls tools. One that holds a measured row finishes it at once."""
    with open_context(home) as context:
        store = context.store
        chance = random.Random(context.host)
        while True:
            time.sleep(TICK)
            for seat in store.seats.where("host = ? AND checkout IS NOT NULL", context.host):
                if seat.note == "busy":
                    if chance.random() < TICK / TOOL_CALL:
                        with store.transaction():
                            store.seats.update(context.seat(seat.name), rested_at=time.time())
                elif row := store.rows.owned_by(seat.name):
                    for message in store.messages.pending(seat.name):
                        messages.set_state(store, message, MessageState.DELIVERED, answered_at=time.time())
                    with store.transaction():
                        move(store, row, Move.ADVANCE, seat.name)
                        store.seats.update(seat, checkout=None, since=time.time())


for name, value in ABSENT.items():
    mock.patch(f"supervisor.{name}", lambda *_, value=value, **__: value).start()
threading.Thread(target=agents, args=(Home.find(),), daemon=True).start()
process.run(Home.find())
