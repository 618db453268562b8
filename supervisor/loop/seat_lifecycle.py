"""The seats' part of a sweep: compare what is wanted with what runs, and close the difference."""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from supervisor.cluster import provision
from supervisor.context import Context
from supervisor.host.tmux import Pane, TmuxError
from supervisor.loop.recovery import SweepSnapshot
from supervisor.model.seats import DesiredState, Launch, LaunchCause, RelayStage, Seat, SeatState
from supervisor.model.text import listed
from supervisor.rules import idleness
from supervisor.rules.stuck import StuckVerdict
from supervisor.seats import conversations, handover, hook_check, launch, leftovers, progress, stopping
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat, Watcher
from supervisor.seats.state import set_state
from supervisor.workers import Workers

BUSY_FOR = 30
WAITING = (SeatState.ASLEEP, SeatState.LIMITED)  # These need no process.


class SeatLifecycle:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.errors = workers.errors
        self.watcher = Watcher()
        self.lookout = hook_check.HookCheck()
        self.panes: dict[str, Pane] = {}  # By seat, as last listed.
        self.busy_until: dict[str, float] = {}
        # Set-up commands all at once would starve each other.
        self.starts = threading.Semaphore(max(4, 2 * (os.cpu_count() or 1)))

    def _still_up(self, context: Context, name: str) -> Callable[[], bool]:
        return lambda: self.workers.running() and context.seat(name).wanted == DesiredState.UP

    def sweep(
        self,
        context: Context,
        facts: SweepSnapshot,
        seats: Sequence[Seat],
        held: set[str],
        assess: Callable[[ObservedSeat], StuckVerdict],
    ) -> dict[str, ObservedSeat]:
        """Returns the seats that are running, as just seen. Adds to `held` those that it gives to a worker."""
        starting = {seat.name for seat in seats if (seat.state, seat.wanted) == (SeatState.STARTING, DesiredState.UP)}
        seats = [seat for seat in seats if seat.name not in held and not _settled(seat)]
        self.panes = {}
        if not seats:
            return {}
        launches = {live.id: live for live in context.store.launches.here()}
        try:
            panes = context.tmux.panes()
            own = self.panes = {pane.seat: pane for pane in panes if pane.launch}
            running = [
                (seat, launches[pane.launch], pane)
                for seat in seats
                if (pane := own.get(seat.name))
                and pane.launch == seat.launch
                and pane.launch in launches
                and not pane.dead
            ]
            seen = {view.seat.name: view for view in self.watcher.look(context, running)}
        except TmuxError as error:
            for seat in (seat for seat in seats if seat.launch or seat.state not in WAITING):
                self._unknown(context, seat, str(error))
            return {}
        alive = {seat.name for seat, _, _ in running}
        views = {}
        for seat in seats:
            with self.errors(context, "watching it", seat):
                if seat.name in seen:
                    views[seat.name] = view = self.watcher.judge(context, seen[seat.name], assess)
                    job = self._for_running(context, facts, view)
                elif first := [name for name in seat.spec.after if name in starting and _to_start(seat)]:
                    job = None
                    reason = f"waiting for {listed(first)} to start"
                    if seat.reason != reason:
                        set_state(context.store, seat, SeatState.STARTING, reason)
                elif seat.name not in alive:
                    job = self._for_absent(
                        context, facts, seat, launches.get(seat.launch or ""), own.get(seat.name), panes
                    )
                else:
                    job = None
                gate = None if seat.launch or seat.wanted != DesiredState.UP else self.starts
                if job:
                    held.add(seat.name)
                    self.workers.start([seat.name], job, Task("starting or stopping it", seat), gate)
        return views

    def _for_running(
        self, context: Context, facts: SweepSnapshot, view: ObservedSeat
    ) -> Callable[[Context], object] | None:
        seat = view.seat
        rig = facts.rigs[view.seat.rig]
        now = time.time()
        stop = partial(stopping.stop, name=seat.name, pane=view.pane, view=view)
        if seat.wanted != DesiredState.UP:
            return stop
        if self.lookout.has_found(view, facts.mail.get(seat.name, ())):
            return partial(hook_check.give_up, view=view)
        free = view.at_rest or not seat.is_agent
        handed_on = seat.relaunch == LaunchCause.STUCK and seat.fresh  # Its row waits for it to let go.
        if view.at_rest and seat.name not in facts.rows:
            seat = conversations.leave_row(context.store, seat, facts.mail.get(seat.name, ()), attended=view.attended)
        stalled = seat.state in (SeatState.STUCK, SeatState.LIMITED) or handed_on
        stalled = stalled or (view.is_blocked and (seat.relaunch == LaunchCause.STUCK or seat.limit.kind is not None))
        undisturbed = view.at_rest and not view.pane.attached and seat.name not in facts.mail
        undisturbed = undisturbed and time.monotonic() > self.busy_until.get(seat.name, 0)
        if seat.relaunch in (LaunchCause.ASKED, LaunchCause.STUCK, LaunchCause.LIMIT):
            if (
                free
                or stalled
                or view.launch.ready_at is None
                or (seat.relaunch == LaunchCause.LIMIT and not view.launch.turn_at)
            ):
                return partial(stop, cause=seat.relaunch)
            context.store.seats.update(seat, relaunch=None, fresh=False)  # `rig launch` reports this as a refusal.
        elif seat.relaunch == LaunchCause.IDLE:
            if undisturbed:
                return self._unless_busy(view, partial(stop, cause=LaunchCause.IDLE))
            context.store.seats.update(seat, relaunch=None)
        elif seat.relaunch and (view.launch.ready_at is None or (free and not view.attended)):
            return partial(stop, cause=seat.relaunch)
        elif seat.focus.next:
            if (free or stalled) and not view.attended:
                return partial(stop, cause=LaunchCause.SWITCH)
        elif view.launch.leftovers_before and view.at_rest:
            return partial(leftovers.end, seat=seat, before=view.launch.leftovers_before)
        elif seat.relay.stage == RelayStage.READY and (free or stalled) and not view.attended:
            # The note first, so that the old conversation never ends without one.
            return lambda context: (handover.compose(context, rig, seat), stop(context, cause=LaunchCause.RELAY))
        elif undisturbed and not seat.relay.stage:
            if view.runtime.resumes and seat.name not in facts.rows and idleness.sleepy(seat, rig.rules, now):
                return self._unless_busy(view, partial(stop, sleep=True))
            if rig.rules.relaunch_idle_after and idleness.stale(seat, rig.rules.relaunch_idle_after, now):
                return self._unless_busy(view, partial(stop, cause=LaunchCause.IDLE))
        return None

    def _unless_busy(self, view: ObservedSeat, job: Callable[[Context], object]) -> Callable[[Context], object]:
        """An agent can end its turn and leave a test run going, which ending the agent would kill."""

        def guarded(context: Context) -> None:
            if progress.children_busy(view.launch):
                self.busy_until[view.seat.name] = time.monotonic() + BUSY_FOR
            else:
                job(context)

        return guarded

    def _for_absent(
        self,
        context: Context,
        facts: SweepSnapshot,
        seat: Seat,
        live: Launch | None,
        pane: Pane | None,
        panes: Sequence[Pane],
    ) -> Callable[[Context], object] | None:
        name = seat.name
        if live and not pane and stopping.runs_under_lost_server(live, panes) and seat.wanted == DesiredState.UP:
            self._unknown(context, seat, f"its process ({live.pid}) still runs, but its tmux server cannot be reached")
            return None
        if seat.wanted != DesiredState.UP and (live or pane or seat.state != SeatState.STOPPED):
            return partial(stopping.stop, name=name, pane=pane, view=None)
        if seat.wanted == DesiredState.GONE:
            return None if context.store.rows.owned_by(name) else partial(stopping.remove, name=name)
        if seat.wanted == DesiredState.DOWN:
            set_state(context.store, seat, seat.state, seat.reason, reason_code=seat.reason_code)
            return None
        if live:
            return partial(stopping.record_exit, name=name, pane=pane if pane and pane.launch == live.id else None)
        if seat.state == SeatState.ASLEEP:
            if not (facts.sendable(seat) or (pane and pane.attached) or (seat.focus.next and name in facts.mail)):
                return None
            if name not in facts.rows:
                conversations.leave_row(context.store, seat, facts.mail.get(name, ()), attended=False)
            context.store.seats.update(seat, relaunch=LaunchCause.WOKEN)
        if time.time() >= seat.not_before and not (seat.state == SeatState.LIMITED and seat.limit.until):
            return lambda context: launch.start(
                context, name, self._still_up(context, name), provision.prepare_launch if context.is_shared else None
            )
        return None

    def label(self, context: Context, facts: SweepSnapshot, seats: Sequence[Seat]) -> None:
        """Each seat's status line."""
        changed = {}
        for seat in (seat for seat in seats if seat.name in self.panes):
            row = facts.rows.get(seat.name)
            pane = self.panes[seat.name]
            text = f"{seat.role} | {f'row {row.id}, {row.stage}' if row else 'no row'} | {seat.state}"
            text = re.sub(r"[^\w |,.-]", "_", text)
            if text != pane.label:  # tmux would read a style in #[...].
                changed[pane] = text
        if changed:
            context.tmux.label(changed)

    def _unknown(self, context: Context, seat: Seat, reason: str) -> None:
        if (seat.state, seat.reason, seat.reconciled) != (SeatState.UNKNOWN, reason, True):
            set_state(context.store, seat, SeatState.UNKNOWN, reason)


def _to_start(seat: Seat) -> bool:
    return (seat.state, seat.wanted, seat.launch) == (SeatState.STARTING, DesiredState.UP, None)


def _settled(seat: Seat) -> bool:
    """Nothing runs, and nothing should until the human says so."""
    rests = (seat.wanted, seat.state) in ((DesiredState.DOWN, SeatState.STOPPED), (DesiredState.UP, SeatState.FAILED))
    return rests and seat.reconciled and not seat.launch
