"""The real operations, store, git and routing in this process, with no panes: the test itself acts for each seat."""

import os
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

from supervisor.host.home import Home
from supervisor.inbox import messages
from supervisor.loop.snapshot import Pass, take_snapshot
from supervisor.loop.sweep import Sweep
from supervisor.model.errors import Interrupted, RigError
from supervisor.model.messages import MessageState
from supervisor.model.seats import SeatState
from supervisor.opening import open_context
from supervisor.ops import rows, stages, up
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.work.row_access import owned_row
from supervisor.workers import Workers
from tests.support.world import BUILDER, REVIEWER


class Inline(Workers):
    """Runs each job after the pass that started it, lets no bug hide in a log, and never rests."""

    def __init__(self, home):
        super().__init__(home, open_context)
        self.queued = []
        self.errors.report = self.raise_bug

    def raise_bug(self, subject, error):
        if not isinstance(error, RigError | OSError):
            raise error

    def start(self, keys, job, task, slot=None):
        self.queued.append(job)
        return True

    def rest(self, *keys, seconds=0):
        pass


class Desk(ExitStack):
    def __init__(self, world, *members, **settings):
        super().__init__()
        self.world = world
        self.enter_context(mock.patch.dict(os.environ, world.env, clear=True))
        self.enter_context(mock.patch("tempfile.tempdir", None))  # Or it would remember this world's for the next.
        self.other_rigs = []
        self.open()
        up.up(self.human, str(world.team_file(*(members or (BUILDER, REVIEWER)), **settings)))
        for seat in self.store.seats.all():
            workspace.ensure(self.context, self.rig, seat)
            self.store.seats.update(seat, state=SeatState.ASLEEP, reconciled=True)

    def open(self):
        self.context = self.enter_context(open_context(Home.find()))
        self.store = self.context.store
        self.human = Session(self.context, None, self.world.repo, actor="human")
        self.workers = Inline(self.context.home)
        self.sweeper = Sweep(self.workers)

    def add_rig(self, name, **settings):
        """Start a second team, on a repository of its own, and return the user's session there."""
        session = Session(self.context, None, self.world.make_repo(name), actor="human")
        up.up(session, str(self.world.team_file(name=name, **settings)))
        for seat in self.store.seats.all(name):
            workspace.ensure(self.context, self.context.rig(name), seat)
            self.store.seats.update(seat, state=SeatState.ASLEEP, reconciled=True)
        self.other_rigs.append(name)
        return session

    @property
    def rig(self):
        return self.context.rig("shop")

    def acting(self, seat):
        return self.human if seat == "human" else Session(self.context, self.context.seat(seat))

    def sweep(self, times=1):
        for _ in range(times):
            peers = self.sweeper.presence.peers(self.context)
            peers.begin_pass(self.context)
            for rig in (self.rig, *map(self.context.rig, self.other_rigs)):
                seats = self.store.seats.all(rig.name)
                self.sweeper.rig_sweep.lead(Pass(self.context, peers, self.snapshot(), {}, set()), rig, seats)
            while self.workers.queued:
                with suppress(Interrupted):
                    self.workers.queued.pop(0)(self.context)
            promised = self.snapshot().promised
            for message in self.store.messages.pending():
                if message.seat not in promised:
                    messages.set_state(self.store, message, MessageState.DELIVERED, answered_at=1, typed_at=time.time())

    def snapshot(self):
        peers = self.sweeper.presence.peers(self.context)
        return take_snapshot(self.context, peers, self.sweeper.budget_limits, self.store.rigs.all())

    def row(self, number):
        return self.store.rows.get(number)

    def sweep_until(self, condition, most=40):
        for _ in range(most):
            if condition():
                return
            self.sweep()
        raise AssertionError(
            [
                (row.id, row.state, row.stage, row.problems.last_error or row.reason)
                for row in self.store.rows.open("shop")
            ]
        )

    def settle(self):
        """Sweep until no row is on its way to the trunk."""
        self.sweep_until(
            lambda: (
                not any(
                    row.stage == "land" and row.state != "blocked" and not row.hold
                    for row in self.store.rows.open("shop")
                )
            )
        )

    def held(self, number):
        self.sweep_until(lambda: self.row(number).owner)
        return self.acting(self.row(number).owner)

    def commit(self, session, files, number=None):
        self.world.commit(files, Path(owned_row(session, "done", number)[0].worktree))

    def create(self, summary="A change", **fields):
        return rows.create(self.human, {"summary": summary, **fields})["id"]

    def build(self, number, files, **notes):
        builder = self.held(number)
        self.commit(builder, files)
        stages.done(builder, None, "Built", notes)

    def approve(self, number):
        stages.review(self.held(number), None, "Read")

    @contextmanager
    def no_trains(self):
        """Rows are still checked at hand-in."""
        sweep = self.sweeper.rig_sweep.landings.sweep

        def without_landing(context, rig, rows, busy):
            sweep(context, rig, [row for row in rows if row.current_stage.kind != "land"], busy)

        with mock.patch.object(self.sweeper.rig_sweep.landings, "sweep", without_landing):
            yield

    def ready(self, changes):
        """Rows that all reach `land` before any train leaves."""
        numbers = []
        with self.no_trains():
            for files in changes:
                number = self.create()
                numbers.append(number)
                self.build(number, files)
                self.approve(number)
        return numbers

    def attempt(self, files):
        """Take a change as far as it goes with a reviewer that approves. Returns its row."""
        number = self.create()
        self.build(number, files)
        self.held(number)
        if self.row(number).stage == "review":
            self.approve(number)
            self.settle()
        return self.row(number)

    def brief(self, number):
        self.held(number)
        return self.store.assignments.current(number).brief

    def told(self, seat):
        """All that the seat has been sent."""
        return "\n".join(message.text for message in self.store.messages.latest(100, None, seat))

    def events(self, type):
        return self.store.events.since(0, 10**6, types=[type])

    def asks(self):
        return self.store.asks.open()
