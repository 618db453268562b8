"""One pass over everything. It keeps nothing in memory that the next supervisor could not rebuild."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from supervisor.cluster.presence import Presence
from supervisor.context import Context
from supervisor.inbox import asks
from supervisor.loop import abandoned_tries, intervals, spools
from supervisor.loop.budget_limits import BudgetLimits
from supervisor.loop.notifications import Notifier
from supervisor.loop.recovery import Recovery
from supervisor.loop.rig_sweep import RigSweep
from supervisor.loop.sandboxes import Sandboxes
from supervisor.loop.seat_lifecycle import SeatLifecycle
from supervisor.loop.seat_logs import SeatLogs
from supervisor.loop.snapshot import Pass, take_snapshot
from supervisor.loop.typing_messages import MessageTyping
from supervisor.model.ask_kinds import AskKind
from supervisor.model.errors import Interrupted
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import Seat
from supervisor.rules import retries
from supervisor.seats import failures
from supervisor.seats.failures import Task, rig_to_tell
from supervisor.workers import Workers

PASS_TASK = "the supervisor's pass"


class Sweep:
    """Makes the passes. Each of its parts remembers what it needs from one pass to the next."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.errors = workers.errors
        self.presence = Presence(workers)
        self.slow_polling = intervals.SlowPolling()
        self.budget_limits = BudgetLimits(workers)
        self.seat_lifecycle = SeatLifecycle(workers)
        self.recovery = Recovery(workers)
        self.seat_logs = SeatLogs(workers)
        self.sandboxes = Sandboxes(workers)
        self.rig_sweep = RigSweep(workers, self.recovery, self.budget_limits)
        self.typing = MessageTyping(workers)
        self.notifier = Notifier(workers)

    def run(self, context: Context) -> float:
        """Make one pass, and return the seconds until the next."""
        if self.slow_polling.continues(context):
            return intervals.LISTING
        try:
            return self._make_pass(context)
        except Interrupted:
            raise
        except Exception as error:  # noqa: BLE001
            rigs = context.store.rigs.all()
            self.errors.fail(context.store, Task(PASS_TASK, rig_to_tell(rigs)), error)
            self._ask_about_failures(context, rigs)
            return intervals.IDLE

    def _make_pass(self, context: Context) -> float:
        cpu_before = time.thread_time()
        this_pass, rigs, seats = self._begin(context)
        this_pass = self._look_at_seats(this_pass, rigs, seats)
        observed_seats = this_pass.observed_seats
        seats = [observed_seats[seat.name].seat if seat.name in observed_seats else seat for seat in seats]

        teams = {}
        for rig in rigs:
            own_seats = [seat for seat in seats if seat.rig == rig.name]
            teams[rig.name] = this_pass.peers.team(context, rig, own_seats)
        for rig in rigs:
            self._sweep_rig(this_pass, rig, teams[rig.name])
        self._finish(this_pass, rigs, seats, teams)

        if not (this_pass.busy or self.workers.busy()):
            self.slow_polling.consider(context, seats, self.seat_lifecycle.panes)
        cpu = time.thread_time() - cpu_before
        return intervals.pause(context, seats, observed_seats, self.seat_lifecycle.left_to_work, cpu)

    def _begin(self, context: Context) -> tuple[Pass, list[Rig], list[Seat]]:
        """Apply what the agents have reported, and read the store."""
        store = context.store
        peers = self.presence.peers(context)
        self.workers.notice_user(store)
        busy = set(self.workers.busy())
        rigs = peers.begin_pass(context)
        seats = store.seats.here()
        rigs_made_meanwhile = {seat.rig for seat in seats} - {rig.name for rig in rigs}
        had_reports = spools.read(context, self.workers, seats)
        if had_reports or rigs_made_meanwhile:
            seats = store.seats.here()
            rigs = store.rigs.all()
        self.recovery.begin(context, seats)
        snapshot = take_snapshot(context, peers, self.budget_limits, rigs)
        return Pass(context, peers, snapshot, {}, busy), rigs, seats

    def _look_at_seats(self, this_pass: Pass, rigs: Sequence[Rig], seats: Sequence[Seat]) -> Pass:
        """Read the screens, and start or stop seats. Return the pass with the seats that were seen running."""
        this_pass.peers.keep_in_step(this_pass.context, rigs, seats, this_pass.busy)
        assess = partial(self.recovery.assess, this_pass.snapshot)
        this_pass = this_pass._replace(observed_seats=self.seat_lifecycle.sweep(this_pass, seats, assess))
        self.seat_logs.audit_turns(this_pass)
        self.sandboxes.sweep(this_pass, seats)
        return this_pass

    def _sweep_rig(self, this_pass: Pass, rig: Rig, team: Sequence[Seat]) -> None:
        context = this_pass.context
        what = this_pass.peers.task_name(context, "supervising it")
        if what in rig.failures:
            self._ask_about_failures(context, [rig])
        with self.errors(context, what, rig):
            if context.leads(rig):
                self.rig_sweep.lead(this_pass, rig, team)
            elif team and context.has_clone(rig):
                self.rig_sweep.assist(this_pass, rig, team)

    def _finish(
        self, this_pass: Pass, rigs: Sequence[Rig], seats: Sequence[Seat], teams: Mapping[str, Sequence[Seat]]
    ) -> None:
        """Type the messages, read the logs, notify the user and write the status lines."""
        context = this_pass.context
        any_rig = rig_to_tell(rigs)
        this_pass.peers.share_screens(context, rigs, this_pass.observed_seats)
        with self.errors(context, "typing", any_rig):
            self.typing.sweep(this_pass)
        for observed in this_pass.observed_seats.values():
            with self.errors(context, "reading its logs", observed.seat):
                self.seat_logs.read(context, this_pass.snapshot.rigs[observed.seat.rig], observed)
        with self.errors(context, "looking for news to send", any_rig):
            self.notifier.sweep(context, this_pass.peers, this_pass.snapshot.rigs, teams, this_pass.busy)
        with self.errors(context, "looking for abandoned tries", any_rig):
            abandoned_tries.sweep(context, self.workers, this_pass.snapshot.rigs, this_pass.busy)
        with self.errors(context, "writing the status lines", any_rig):
            self.seat_lifecycle.write_status_lines(this_pass, seats)
        task = Task(PASS_TASK, any_rig)
        if task.failure:
            failures.clear(context.store, task)

    def _ask_about_failures(self, context: Context, rigs: Sequence[Rig]) -> None:
        """Raise and send the asks about failures, for a pass that may not get as far as a rig's asks."""
        store = context.store
        running = {rig.name: rig for rig in rigs if context.leads(rig) and rig.state != RigState.DOWN}
        teams = {name: store.seats.all(name) for name in running}
        for rig in running.values():
            standing = [ask for ask in store.asks.standing(rig.name) if ask.kind == AskKind.ERROR]
            asks.sync_standing(store, standing, list(retries.concerns(rig, teams[rig.name], time.time())))
        self.notifier.sweep(context, self.presence.peers(context), running, teams, set(self.workers.busy()))
