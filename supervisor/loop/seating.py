"""The seats' part of a sweep: compare what is wanted with what runs, and close the difference."""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from supervisor.host.tmux import Pane, TmuxError
from supervisor.loop.care import Facts
from supervisor.loop.workers import Workers
from supervisor.model import rest
from supervisor.model.records import Cause, Launch, RelayStage, Seat, SeatState, Wanted
from supervisor.model.stuck import Verdict
from supervisor.model.text import listed
from supervisor.ops import outpost
from supervisor.seats import conversations, ending, hookless, launch, leftovers, pulse, relay
from supervisor.seats.failures import Task
from supervisor.seats.site import Site
from supervisor.seats.state import set_state
from supervisor.seats.watch import View, Watcher

BUSY_FOR = 30
WAITING = (SeatState.ASLEEP, SeatState.LIMITED)  # These need no process.


class Seating:
    def __init__(self, workers: Workers) -> None:
        self.workers, self.guard = workers, workers.guard
        self.watcher = Watcher()
        self.lookout = hookless.Lookout()
        self.panes: dict[str, Pane] = {}  # By seat, as last listed.
        self.busy_until: dict[str, float] = {}
        # Set-up commands all at once would starve each other.
        self.starts = threading.Semaphore(max(4, 2 * (os.cpu_count() or 1)))

    def still_up(self, site: Site, name: str) -> Callable[[], bool]:
        return lambda: self.workers.running() and site.seat(name).wanted == Wanted.UP

    def sweep(
        self, site: Site, facts: Facts, seats: Sequence[Seat], held: set[str], assess: Callable[[View], Verdict]
    ) -> dict[str, View]:
        """Returns the seats that are running, as just seen. Adds to `held` those that it gives to a worker."""
        starting = {seat.name for seat in seats if (seat.state, seat.wanted) == (SeatState.STARTING, Wanted.UP)}
        seats = [seat for seat in seats if seat.name not in held and not settled(seat)]
        self.panes = {}
        if not seats:
            return {}
        launches = {live.id: live for live in site.store.launches.here()}
        try:
            panes = site.tmux.panes()
            own = self.panes = {pane.seat: pane for pane in panes if pane.launch}
            running = [
                (seat, launches[pane.launch], pane)
                for seat in seats
                if (pane := own.get(seat.name))
                and pane.launch == seat.launch
                and pane.launch in launches
                and not pane.dead
            ]
            seen = {view.seat.name: view for view in self.watcher.look(site, running)}
        except TmuxError as error:
            for seat in (seat for seat in seats if seat.launch or seat.state not in WAITING):
                self.unknown(site, seat, str(error))
            return {}
        alive = {seat.name for seat, _, _ in running}
        views = {}
        for seat in seats:
            with self.guard(site, "watching it", seat):
                if seat.name in seen:
                    views[seat.name] = view = self.watcher.judge(site, seen[seat.name], assess)
                    job = self.for_running(site, facts, view)
                elif first := [name for name in seat.spec.after if name in starting and to_start(seat)]:
                    job = None
                    if seat.reason != (reason := f"waiting for {listed(first)} to start"):
                        set_state(site.store, seat, SeatState.STARTING, reason)
                elif seat.name not in alive:
                    job = self.for_absent(site, facts, seat, launches.get(seat.launch or ""), own.get(seat.name), panes)
                else:
                    job = None
                gate = None if seat.launch or seat.wanted != Wanted.UP else self.starts
                if job:
                    held.add(seat.name)
                    self.workers.start([seat.name], job, Task("starting or stopping it", seat), gate)
        return views

    def for_running(self, site: Site, facts: Facts, view: View) -> Callable[[Site], object] | None:
        seat, rig, now = view.seat, facts.rigs[view.seat.rig], time.time()
        stop = partial(ending.stop, name=seat.name, pane=view.pane, view=view)
        if seat.wanted != Wanted.UP:
            return stop
        if self.lookout.has_found(view, facts.mail.get(seat.name, ())):
            return partial(hookless.give_up, view=view)
        free = view.at_rest or not seat.is_agent
        handed_on = seat.relaunch == Cause.STUCK and seat.fresh  # Its row waits for it to let go.
        if view.at_rest and seat.name not in facts.rows:
            seat = conversations.leave_row(site.store, seat, facts.mail.get(seat.name, ()), attended=view.attended)
        stalled = seat.state in (SeatState.STUCK, SeatState.LIMITED) or handed_on
        stalled = stalled or (view.is_blocked and (seat.relaunch == Cause.STUCK or seat.limit.kind is not None))
        undisturbed = view.at_rest and not view.pane.attached and seat.name not in facts.mail
        undisturbed = undisturbed and time.monotonic() > self.busy_until.get(seat.name, 0)
        if seat.relaunch in (Cause.ASKED, Cause.STUCK, Cause.LIMIT):
            if (
                free
                or stalled
                or view.launch.ready_at is None
                or (seat.relaunch == Cause.LIMIT and not view.launch.turn_at)
            ):
                return partial(stop, cause=seat.relaunch)
            site.store.seats.update(seat, relaunch=None, fresh=False)  # `rig launch` reports this as a refusal.
        elif seat.relaunch == Cause.IDLE:
            if undisturbed:
                return self.unless_busy(view, partial(stop, cause=Cause.IDLE))
            site.store.seats.update(seat, relaunch=None)
        elif seat.relaunch and (view.launch.ready_at is None or (free and not view.attended)):
            return partial(stop, cause=seat.relaunch)
        elif seat.focus.next:
            if (free or stalled) and not view.attended:
                return partial(stop, cause=Cause.SWITCH)
        elif view.launch.leftovers_before and view.at_rest:
            return partial(leftovers.end, seat=seat, before=view.launch.leftovers_before)
        elif seat.relay.stage == RelayStage.READY and (free or stalled) and not view.attended:
            # The note first, so that the old conversation never ends without one.
            return lambda site: (relay.compose(site, rig, seat), stop(site, cause=Cause.RELAY))
        elif undisturbed and not seat.relay.stage:
            if view.runtime.resumes and seat.name not in facts.rows and rest.sleepy(seat, rig.rules, now):
                return self.unless_busy(view, partial(stop, sleep=True))
            if rig.rules.relaunch_idle_after and rest.stale(seat, rig.rules.relaunch_idle_after, now):
                return self.unless_busy(view, partial(stop, cause=Cause.IDLE))
        return None

    def unless_busy(self, view: View, job: Callable[[Site], object]) -> Callable[[Site], object]:
        """An agent can end its turn and leave a test run going, which ending the agent would kill."""

        def guarded(site: Site) -> None:
            if pulse.children_busy(view.launch):
                self.busy_until[view.seat.name] = time.monotonic() + BUSY_FOR
            else:
                job(site)

        return guarded

    def for_absent(
        self, site: Site, facts: Facts, seat: Seat, live: Launch | None, pane: Pane | None, panes: Sequence[Pane]
    ) -> Callable[[Site], object] | None:
        name = seat.name
        if live and not pane and ending.out_of_reach(live, panes) and seat.wanted == Wanted.UP:
            self.unknown(site, seat, f"its process ({live.pid}) still runs, but its tmux server cannot be reached")
            return None
        if seat.wanted != Wanted.UP and (live or pane or seat.state != SeatState.STOPPED):
            return partial(ending.stop, name=name, pane=pane, view=None)
        if seat.wanted == Wanted.GONE:
            return None if site.store.rows.held_by(name) else partial(ending.remove, name=name)
        if seat.wanted == Wanted.DOWN:
            set_state(site.store, seat, seat.state, seat.reason)
            return None
        if live:
            return partial(ending.bury, name=name, pane=pane if pane and pane.launch == live.id else None)
        if seat.state == SeatState.ASLEEP:
            if not (facts.sendable(seat) or (pane and pane.attached) or (seat.focus.next and name in facts.mail)):
                return None
            if name not in facts.rows:
                conversations.leave_row(site.store, seat, facts.mail.get(name, ()), attended=False)
            site.store.seats.update(seat, relaunch=Cause.WOKEN)
        if time.time() >= seat.not_before and not (seat.state == SeatState.LIMITED and seat.limit.until):
            return lambda site: launch.start(
                site, name, self.still_up(site, name), outpost.prepare if site.url else None
            )
        return None

    def label(self, site: Site, facts: Facts, seats: Sequence[Seat]) -> None:
        """Each seat's status line."""
        changed = {}
        for seat in (seat for seat in seats if seat.name in self.panes):
            row, pane = facts.rows.get(seat.name), self.panes[seat.name]
            text = f"{seat.role} | {f'row {row.id}, {row.stage}' if row else 'no row'} | {seat.state}"
            if (text := re.sub(r"[^\w |,.-]", "_", text)) != pane.label:  # tmux would read a style in #[...].
                changed[pane] = text
        if changed:
            site.tmux.label(changed)

    def unknown(self, site: Site, seat: Seat, reason: str) -> None:
        if (seat.state, seat.reason, seat.checked) != (SeatState.UNKNOWN, reason, True):
            set_state(site.store, seat, SeatState.UNKNOWN, reason)


def to_start(seat: Seat) -> bool:
    return (seat.state, seat.wanted, seat.launch) == (SeatState.STARTING, Wanted.UP, None)


def settled(seat: Seat) -> bool:
    """Nothing runs, and nothing should until the human says so."""
    rests = (seat.wanted, seat.state) in ((Wanted.DOWN, SeatState.STOPPED), (Wanted.UP, SeatState.FAILED))
    return rests and seat.checked and not seat.launch
