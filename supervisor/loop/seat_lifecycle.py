"""The seats' part of a sweep: compare what is wanted with what runs, and start or stop seats to match."""

import os
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from supervisor.context import Context
from supervisor.host.tmux import Pane, TmuxError
from supervisor.loop.snapshot import Pass, SweepSnapshot
from supervisor.model.rigs import Rig
from supervisor.model.seats import DesiredState, Launch, LaunchCause, RelayStage, Seat, SeatState
from supervisor.model.text import listed
from supervisor.rules import idleness, screen
from supervisor.rules.stuck import StuckVerdict
from supervisor.seats import conversations, handover, hook_check, launch, leftovers, progress, stopping
from supervisor.seats.failures import Task
from supervisor.seats.observe import GLANCE_EVERY, SETTLED, ObservedSeat, Watcher
from supervisor.seats.state import set_state
from supervisor.workers import Workers

CHILDREN_BUSY_FOR = 30  # Seconds for which a seat is left running after its commands were found at work.
NEED_NO_PROCESS = (SeatState.ASLEEP, SeatState.LIMITED)

Job = Callable[[Context], object]


class SeatLifecycle:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.panes: dict[str, Pane] = {}  # By seat, as last listed.
        self.left_to_work: set[str] = set()  # The seats that the last pass found well into a turn.
        self._watcher = Watcher()
        self._hook_check = hook_check.HookCheck()
        self._children_busy_until: dict[str, float] = {}  # By seat.
        # Setup commands would starve each other if all ran at once.
        self._start_slots = threading.Semaphore(max(4, 2 * (os.cpu_count() or 1)))

    def sweep(
        self, this_pass: Pass, seats: Sequence[Seat], assess: Callable[[ObservedSeat], StuckVerdict]
    ) -> dict[str, ObservedSeat]:
        """Look at each seat, and give it to a worker if it must start or stop. Return those that are running."""
        context = this_pass.context
        starting = {seat.name for seat in seats if _is_starting(seat)}
        seats = [seat for seat in seats if seat.name not in this_pass.busy and not _needs_no_look(seat)]
        self.panes = {}
        self.left_to_work = set()
        if not seats:
            return {}
        self._hook_check.look_at_disk(context)
        launches = {live.id: live for live in context.store.launches.here()}
        try:
            all_panes = self._list_panes(context)
            running = self._running(seats, launches)
            self.left_to_work = {
                seat.name for seat, live, pane in running if _is_left_to_work(this_pass.snapshot, seat, live, pane)
            }
            seen = self._watcher.look(context, running, self.left_to_work)
            captured = {observed.seat.name: observed for observed in seen}
        except TmuxError as error:
            _mark_all_unknown(context, seats, str(error))
            return {}

        running_names = {seat.name for seat, _, _ in running}
        observed_seats = {}
        for seat in seats:
            with self.workers.errors(context, "watching it", seat):
                if seat.name in captured:
                    observed = self._watcher.judge(context, captured[seat.name], assess)
                    observed_seats[seat.name] = observed
                    self._start_job(this_pass, seat, self._job_for_running(this_pass, observed))
                elif seat.name not in running_names and not _wait_for_others(context, seat, starting):
                    job = self._job_for_absent(this_pass, seat, launches.get(seat.launch or ""), all_panes)
                    self._start_job(this_pass, seat, job)
        return observed_seats

    def _list_panes(self, context: Context) -> Sequence[Pane]:
        """Return every pane on the tmux server, and remember those that are ours."""
        all_panes = context.tmux.panes()
        self.panes = {pane.seat: pane for pane in all_panes if pane.launch}
        return all_panes

    def _running(self, seats: Sequence[Seat], launches: Mapping[str, Launch]) -> list[tuple[Seat, Launch, Pane]]:
        """List the seats whose current launch has a live pane."""
        running = []
        for seat in seats:
            pane = self.panes.get(seat.name)
            if pane and pane.launch == seat.launch and pane.launch in launches and not pane.dead:
                running.append((seat, launches[pane.launch], pane))
        return running

    def _start_job(self, this_pass: Pass, seat: Seat, job: Job | None) -> None:
        if not job:
            return
        is_launch = not seat.launch and seat.wanted == DesiredState.UP
        slot = self._start_slots if is_launch else None
        this_pass.busy.add(seat.name)
        self.workers.start([seat.name], job, Task("starting or stopping it", seat), slot)

    def _job_for_running(self, this_pass: Pass, observed: ObservedSeat) -> Job | None:
        """Choose what to do, if anything, to a seat whose agent is running."""
        context = this_pass.context
        snapshot = this_pass.snapshot
        seat = observed.seat
        rig = snapshot.rigs[seat.rig]
        if seat.wanted != DesiredState.UP:
            return _stop(observed)
        if self._hook_check.has_failed(observed, snapshot.messages_for(seat)):
            is_excused = self._hook_check.is_excused(context, observed)
            return partial(hook_check.try_again if is_excused else hook_check.give_up, observed=observed)
        if _was_left_half_stopped(observed):
            return _stop(observed, seat.relaunch or LaunchCause.IDLE)
        if observed.at_rest and seat.name not in snapshot.owned_rows:
            seat = conversations.leave_row(context.store, seat, snapshot.messages_for(seat), attended=observed.attended)
            if not observed.pane.attached:
                seat = conversations.get_ready(
                    context.store, seat, snapshot.messages_for(seat), snapshot.owned_rows.values()
                )

        if seat.relaunch in (LaunchCause.ASKED, LaunchCause.STUCK, LaunchCause.LIMIT):
            return _relaunch_now_or_refuse(context, seat, observed)
        if seat.relaunch == LaunchCause.IDLE:
            if self._is_undisturbed(snapshot, observed):
                return self._unless_children_busy(observed, _stop(observed, LaunchCause.IDLE))
            context.store.seats.update(seat, relaunch=None)
            return None
        if seat.relaunch and _is_good_moment_to_relaunch(observed):
            return _stop(observed, seat.relaunch)
        return self._job_between_turns(snapshot, rig, seat, observed)

    def _job_between_turns(self, snapshot: SweepSnapshot, rig: Rig, seat: Seat, observed: ObservedSeat) -> Job | None:
        """Choose among the jobs that can wait: changing conversation, ending leftovers, and sleep."""
        may_stop = (_is_free(observed) or _is_stalled(seat, observed)) and not observed.attended
        if seat.focus.next:
            return _stop(observed, LaunchCause.SWITCH) if may_stop else None
        if observed.launch.leftovers_before and observed.at_rest:
            return partial(leftovers.end, seat=seat, before=observed.launch.leftovers_before)
        if seat.relay.stage == RelayStage.READY and may_stop:
            return partial(_relay, rig=rig, seat=seat, observed=observed)
        if seat.relay.stage or not self._is_undisturbed(snapshot, observed):
            return None

        now = time.time()
        can_sleep = observed.runtime.resumes and seat.name not in snapshot.owned_rows
        if can_sleep and idleness.is_due_to_sleep(seat, rig.rules, now):
            return self._unless_children_busy(observed, _stop(observed, sleep=True))
        if rig.rules.relaunch_idle_after and idleness.is_due_for_relaunch(seat, rig.rules.relaunch_idle_after, now):
            return self._unless_children_busy(observed, _stop(observed, LaunchCause.IDLE))
        return None

    def _is_undisturbed(self, snapshot: SweepSnapshot, observed: ObservedSeat) -> bool:
        """Say whether a seat is at rest, with nobody attached and nothing to do."""
        name = observed.seat.name
        if not observed.at_rest or observed.pane.attached or name in snapshot.messages:
            return False
        return time.monotonic() > self._children_busy_until.get(name, 0)

    def _unless_children_busy(self, observed: ObservedSeat, job: Job) -> Job:
        """Make a job that does nothing while the agent's commands are at work.

        An agent can end its turn and leave a test run going, which ending the agent would kill.
        """

        def careful_job(context: Context) -> None:
            if progress.children_busy(observed.launch):
                self._children_busy_until[observed.seat.name] = time.monotonic() + CHILDREN_BUSY_FOR
            else:
                job(context)

        return careful_job

    def _job_for_absent(
        self, this_pass: Pass, seat: Seat, live: Launch | None, all_panes: Sequence[Pane]
    ) -> Job | None:
        """Choose what to do, if anything, to a seat with no live pane. `live` is the launch that the store has."""
        pane = self.panes.get(seat.name)
        if seat.wanted != DesiredState.UP:
            return _job_for_unwanted(this_pass.context, seat, live, pane)
        if live:
            return _job_for_exited(this_pass.context, seat, live, pane, all_panes)
        if seat.state == SeatState.ASLEEP:
            if not _should_wake(this_pass.snapshot, seat, pane):
                return None
            _wake(this_pass, seat)
        waits_out_limit = seat.state == SeatState.LIMITED and seat.limit.until
        if time.time() < seat.not_before or waits_out_limit:
            return None
        return partial(self._launch, name=seat.name, prepare=this_pass.peers.prepare_launch)

    def _launch(self, context: Context, name: str, prepare: Callable[[Context, Seat], None]) -> None:
        def should_continue() -> bool:
            return self.workers.running() and context.seat(name).wanted == DesiredState.UP

        launch.start(context, name, should_continue, prepare)

    def write_status_lines(self, this_pass: Pass, seats: Sequence[Seat]) -> None:
        """Show each seat's role, row and state in its tmux session."""
        changed = {}
        for seat in seats:
            pane = self.panes.get(seat.name)
            if not pane:
                continue
            row = this_pass.snapshot.owned_rows.get(seat.name)
            work = f"row {row.id}, {row.stage}" if row else "no row"
            text = re.sub(r"[^\w |,.-]", "_", f"{seat.role} | {work} | {seat.state}")  # tmux reads #[...] as a style.
            if text != pane.label:
                changed[pane] = text
        if changed:
            this_pass.context.tmux.label(changed)


def _is_left_to_work(snapshot: SweepSnapshot, seat: Seat, live: Launch, pane: Pane) -> bool:
    """Say whether a seat is well into a turn, by its own hooks, and nothing is to be typed into it or done to it."""
    if seat.state != SeatState.WORKING or live.hook != SeatState.WORKING or time.time() - live.prompt_at < SETTLED:
        return False
    if seat.name in snapshot.messages or live.interrupt or pane.attached or snapshot.may_not_spend(seat):
        return False
    is_watched_closely = snapshot.rigs[seat.rig].rules.stuck_after < 10 * GLANCE_EVERY
    return seat.wanted == DesiredState.UP and not (seat.relaunch or is_watched_closely)


def _stop(observed: ObservedSeat, cause: LaunchCause | None = None, *, sleep: bool = False) -> Job:
    """Make the job that stops a running seat. With a `cause`, it is launched again afterwards."""
    name = observed.seat.name
    return partial(stopping.stop, name=name, pane=observed.pane, observed=observed, cause=cause, sleep=sleep)


def _relay(context: Context, rig: Rig, seat: Seat, observed: ObservedSeat) -> None:
    handover.compose(context, rig, seat)  # The note comes first, so that the conversation never ends without one.
    stopping.stop(context, seat.name, observed.pane, observed, LaunchCause.RELAY)


def _relaunch_now_or_refuse(context: Context, seat: Seat, observed: ObservedSeat) -> Job | None:
    """Make the job for a relaunch that cannot wait. If it would cut a turn short, drop the request."""
    is_unready = observed.launch.ready_at is None
    is_past_limit = seat.relaunch == LaunchCause.LIMIT and not observed.launch.turn_at
    if _is_free(observed) or _is_stalled(seat, observed) or is_unready or is_past_limit:
        return _stop(observed, seat.relaunch)
    context.store.seats.update(seat, relaunch=None, fresh=False)  # `rig launch` reports this as a refusal.
    return None


def _was_left_half_stopped(observed: ObservedSeat) -> bool:
    """Say whether a supervisor ended after it had typed the command to quit. That would pass for the user's draft."""
    runtime = observed.runtime
    if not runtime.quit or observed.pane.attached or observed.activity != SeatState.IDLE or observed.at_rest:
        return False
    return screen.box_holds_only(observed.screen, runtime.patterns, runtime.quit)


def _is_good_moment_to_relaunch(observed: ObservedSeat) -> bool:
    return observed.launch.ready_at is None or (_is_free(observed) and not observed.attended)


def _is_free(observed: ObservedSeat) -> bool:
    return observed.at_rest or not observed.seat.is_agent


def _is_stalled(seat: Seat, observed: ObservedSeat) -> bool:
    """Say whether a seat is getting nowhere, so that stopping it cuts nothing short."""
    if seat.state in (SeatState.STUCK, SeatState.LIMITED):
        return True
    if observed.seat.relaunch == LaunchCause.STUCK and observed.seat.fresh:  # Its row waits for it to let go.
        return True
    return observed.is_blocked and (seat.relaunch == LaunchCause.STUCK or seat.limit.kind is not None)


def _job_for_unwanted(context: Context, seat: Seat, live: Launch | None, pane: Pane | None) -> Job | None:
    """Finish stopping a seat, and then remove it if it is to go."""
    if live or pane or seat.state != SeatState.STOPPED:
        return partial(stopping.stop, name=seat.name, pane=pane, observed=None)
    if seat.wanted == DesiredState.DOWN:
        set_state(context.store, seat, seat.state, seat.reason, reason_code=seat.reason_code)  # Marks it reconciled.
        return None
    if context.store.rows.owned_by(seat.name):
        return None
    return partial(stopping.remove, name=seat.name)


def _job_for_exited(
    context: Context, seat: Seat, live: Launch, pane: Pane | None, all_panes: Sequence[Pane]
) -> Job | None:
    """Make the job that records an agent's exit, unless the agent still runs where we cannot see it."""
    if not pane and stopping.runs_under_lost_server(live, all_panes):
        _mark_unknown(context, seat, f"its process ({live.pid}) still runs, but its tmux server cannot be reached")
        return None
    own_pane = pane if pane and pane.launch == live.id else None
    return partial(stopping.record_exit, name=seat.name, pane=own_pane)


def _should_wake(snapshot: SweepSnapshot, seat: Seat, pane: Pane | None) -> bool:
    if snapshot.sendable(seat) or (pane and pane.attached):
        return True
    return bool(seat.focus.next) and seat.name in snapshot.messages  # Its messages wait for the next launch.


def _wake(this_pass: Pass, seat: Seat) -> None:
    store = this_pass.context.store
    if seat.name not in this_pass.snapshot.owned_rows:
        conversations.leave_row(store, seat, this_pass.snapshot.messages_for(seat), attended=False)
    store.seats.update(seat, relaunch=LaunchCause.WOKEN)


def _wait_for_others(context: Context, seat: Seat, starting: set[str]) -> bool:
    """Say whether a seat's launch must wait for the seats in its `after`. If so, make that its reason."""
    if not _is_starting(seat) or seat.launch is not None:
        return False
    awaited = [name for name in seat.spec.after if name in starting]
    if not awaited:
        return False
    reason = f"waiting for {listed(awaited)} to start"
    if seat.reason != reason:
        set_state(context.store, seat, SeatState.STARTING, reason)
    return True


def _mark_all_unknown(context: Context, seats: Sequence[Seat], reason: str) -> None:
    for seat in seats:
        if seat.launch or seat.state not in NEED_NO_PROCESS:
            _mark_unknown(context, seat, reason)


def _mark_unknown(context: Context, seat: Seat, reason: str) -> None:
    is_marked = seat.state == SeatState.UNKNOWN and seat.reason == reason and seat.reconciled
    if not is_marked:
        set_state(context.store, seat, SeatState.UNKNOWN, reason)


def _is_starting(seat: Seat) -> bool:
    return seat.state == SeatState.STARTING and seat.wanted == DesiredState.UP


def _needs_no_look(seat: Seat) -> bool:
    """Say whether nothing runs for a seat, and nothing should until the user says so."""
    is_stopped = seat.wanted == DesiredState.DOWN and seat.state == SeatState.STOPPED
    has_failed = seat.wanted == DesiredState.UP and seat.state == SeatState.FAILED
    return (is_stopped or has_failed) and seat.reconciled and not seat.launch
