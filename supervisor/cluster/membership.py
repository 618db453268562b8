"""A sweep's steps on a shared store: this host's lease, and what it owes the other hosts."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from supervisor.cluster import failover, orphans, provision, screens
from supervisor.cluster.lease import Lease
from supervisor.cluster.offers import Offers
from supervisor.cluster.peers import HandOver, Peers
from supervisor.cluster.work_sync import WorkSync
from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import Seat, SeatState
from supervisor.rules import hosts
from supervisor.rules.hosts import Cluster
from supervisor.seats import workspace
from supervisor.seats.failures import Task, rig_to_tell
from supervisor.seats.observe import ObservedSeat
from supervisor.store.database import EVERYONE
from supervisor.teams import withholding
from supervisor.workers import Workers

SET_UP_EVERY = 30  # Seconds between tries at setting a rig up here.
SHARE_SCREEN_EVERY = 10
TROUBLED = (SeatState.STUCK, SeatState.NEEDS_INPUT, SeatState.UNKNOWN)
ORPHANS_KEY = "orphans"


class Membership(Peers):
    """What a host does at each step that `Peers` names."""

    def __init__(self, workers: Workers) -> None:
        self.lease = Lease()
        self._workers = workers
        self._cluster = Cluster()
        self._offers = Offers(workers)
        self._done_at: dict[str, float] = {}
        self._names_when_cleared: frozenset[str] | None = None  # The seats and rigs at the last look for orphans.
        self._waking_seats: frozenset[str] | None = None  # A commit about one of these wakes us. None is all.

    def wakes_for(self, seats: list[str]) -> bool:
        """Say whether a commit about these seats concerns this host. It is called from another thread."""
        waking_seats = self._waking_seats
        return waking_seats is None or not waking_seats.isdisjoint(seats)

    def begin_pass(self, context: Context) -> list[Rig]:
        """Renew this host's lease, and take over the rigs whose leader has let its own run out."""
        store = context.store
        self.lease.renew(context)
        self._cluster = store.hosts.cluster()
        rigs = store.rigs.all()
        if not any(self._cluster.takes_over(rig) for rig in rigs):
            return rigs
        with store.transaction():
            cluster = store.hosts.cluster()  # Read again under the lock, since another host may have been first.
            for rig in store.rigs.all():
                if cluster.takes_over(rig):
                    taken_over = store.rigs.update(rig, leader=context.host)
                    store.log("host.leading", taken_over, host=context.host, after=rig.leader)
        return store.rigs.all()

    def owned_rows(self, context: Context) -> dict[str, Row]:
        return context.store.rows.by_owner(context.host)

    def team(self, context: Context, rig: Rig, own_seats: Sequence[Seat]) -> list[Seat]:
        """Add other hosts' seats for the leader, and for a host that may have to find a stand-in for one of its own."""
        may_need_stand_in = any(seat.state in (SeatState.STUCK, SeatState.LIMITED) for seat in own_seats)
        if not (context.leads(rig) or may_need_stand_in):
            return list(own_seats)
        by_name = {seat.name: seat for seat in own_seats}
        return [by_name.get(seat.name, seat) for seat in context.store.seats.all(rig.name)]

    def task_name(self, context: Context, what: str) -> str:
        return f"{what} on {context.host}" if context.host else what

    def sends_notifications(self, context: Context, rig: Rig) -> bool:
        if self._cluster.alive(rig.origin):  # The host of `rig up` is the one that is sure to have the address.
            return rig.origin == context.host
        return context.leads(rig)

    def keep_in_step(self, context: Context, rigs: Sequence[Rig], seats: Sequence[Seat], busy: set[str]) -> None:
        with self._workers.errors(context, f"keeping up with the other hosts on {context.host}", rig_to_tell(rigs)):
            seat_names = frozenset(seat.name for seat in seats)
            leads_any = any(context.leads(rig) for rig in rigs)
            self._waking_seats = None if leads_any else seat_names | {EVERYONE}
            self._look_for_orphans(context, rigs, seats, busy)
            self._serve_screens(context, seat_names, busy)
            if context.host not in self._cluster.hosts:
                return
            for rig in rigs:
                if rig.kind == RigKind.TEAM and context.sharing.is_used_by(rig) and rig.state != RigState.DOWN:
                    self._look_after_clone(context, rig)

    def _look_for_orphans(self, context: Context, rigs: Sequence[Rig], seats: Sequence[Seat], busy: set[str]) -> None:
        """Start clearing up if a seat was evicted, or if the seats or the rigs have changed.

        An evicted seat is left alone until whatever it left here has been cleared up.
        """
        evicted = {seat.name for seat in seats if seat.evicted}
        busy.update(evicted)
        names = frozenset(seat.name for seat in seats) | {rig.name for rig in rigs}
        is_due = bool(evicted) or names != self._names_when_cleared
        if is_due and context.member and ORPHANS_KEY not in busy:
            task = Task(f"clearing up on {context.host}", rigs[0] if rigs else None)
            self._workers.start([ORPHANS_KEY, *evicted], partial(self._clear_orphans, names=names), task)

    def _clear_orphans(self, context: Context, names: frozenset[str]) -> None:
        orphans.clear(context)
        self._names_when_cleared = names

    def _serve_screens(self, context: Context, seat_names: Collection[str], busy: set[str]) -> None:
        for request in context.store.remote_screens.wanted():
            key = f"screen of {request.seat}"
            if request.seat in seat_names and key not in busy:
                task = Task("showing its screen", context.seat(request.seat))
                self._workers.start([key], partial(screens.serve, request=request), task)

    def _look_after_clone(self, context: Context, rig: Rig) -> None:
        """Make this host's clone of a rig, or keep it up to date."""
        set_up = partial(provision.set_up_rig, name=rig.name)
        set_up_task = Task(f"setting it up on {context.host}", rig)
        if not context.has_clone(rig):
            key = f"clone of {rig.name}"
            if self._cluster.hosts[context.host].capacity and self._is_due(key, SET_UP_EVERY):
                self._workers.start([key], set_up, set_up_task)
            return

        key = f"credentials of {rig.name}"
        if self._is_due(key, SET_UP_EVERY) and not withholding.has_credentials(rig):
            self._workers.start([key], set_up, set_up_task)

        key = f"checkpoints of {rig.name}"
        if self._is_due(key, rig.rules.checkpoint_every):
            task = Task(f"following the remote on {context.host}", rig)
            self._workers.start([key], partial(self._sync_with_remote, rig=rig), task)

    def _sync_with_remote(self, context: Context, rig: Rig) -> None:
        """Checkpoint the rows that are owned here, follow the trunk, and drop the refs that no row needs any more."""
        store = context.store
        sync = WorkSync(context)
        git = Git(rig.repo)
        fetched_refs = git.refs(sync.ref_prefix(rig), "objectname")
        rows = store.rows.claiming_scope(rig.name)
        for row in rows:
            self._checkpoint(sync, rig, row)

        provision.update_trunk(context, rig)

        needed: set[str] = set()
        for row in rows:
            needed.update(row.checkpoint.pushed)
        for name, commit in fetched_refs:
            if commit not in needed:
                git.drop_ref(name, commit)
        if context.leads(rig):
            for row in store.rows.left_on_remote(rig.name):
                sync.delete_remote_refs(rig, row)

    def _checkpoint(self, sync: WorkSync, rig: Rig, row: Row) -> None:
        context = sync.context
        if not row.owner:
            return
        seat = context.store.seats.get(row.owner) or workspace.user_as_seat(context, rig, row)
        if context.runs(seat) and not seat.evicted:
            with self._workers.errors(context, f"the checkpoint of row {row.id}", rig), workspace.lock(context, seat):
                sync.checkpoint(rig, workspace.of(rig, seat), row)

    def prepare_launch(self, context: Context, seat: Seat) -> None:
        provision.prepare_launch(context, seat)

    def share_screens(self, context: Context, rigs: Sequence[Rig], observed_seats: Mapping[str, ObservedSeat]) -> None:
        """Store each troubled seat's screen, which the leader puts in its ask."""
        with self._workers.errors(context, f"showing the screens of {context.host}", rig_to_tell(rigs)):
            for name, observed in observed_seats.items():
                if observed.seat.state in TROUBLED and self._is_due(f"screen of {name}", SHARE_SCREEN_EVERY):
                    screens.save(context.store, name, observed.screen.text)

    def shared_screen(self, context: Context, seat: str) -> str:
        stored = context.store.remote_screens.get(seat)
        return stored.screen if stored else ""

    def move_seats(self, context: Context, rig: Rig, seats: Sequence[Seat], busy: Collection[str]) -> list[Ask]:
        if not context.sharing.is_used_by(rig):
            return []
        stranded = failover.run(context.store, rig, seats, self._cluster, busy)
        return list(hosts.concerns(rig, stranded))

    def barred_seats(self, context: Context, rig: Rig, seats: Sequence[Seat]) -> dict[str, str]:
        if not context.sharing.is_used_by(rig):
            return {}
        reasons = {seat.name: self._cluster.objection(rig, seat) for seat in seats}
        return {name: reason for name, reason in reasons.items() if reason}

    def offer(self, context: Context, row: Row, seat: Seat) -> None:
        self._offers.make(context, row, seat)

    def follow_offers(
        self, context: Context, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat], on_failure: Callable[[str], None]
    ) -> Sequence[Row]:
        if not context.sharing.is_used_by(rig):
            return rows
        return self._offers.follow(context, rows, seats, on_failure)

    def take_offers(
        self,
        context: Context,
        seats: Sequence[Seat],
        busy: set[str],
        is_engaged: Callable[[Seat], bool],
        hand_over: HandOver,
    ) -> None:
        self._offers.take(context, seats, busy, is_engaged, hand_over)

    def _is_due(self, what: str, every: float) -> bool:
        """Say whether something was last due so many seconds ago. If so, start counting again."""
        is_due = time.monotonic() - self._done_at.get(what, -every) >= every
        if is_due:
            self._done_at[what] = time.monotonic()
        return is_due
