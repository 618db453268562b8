"""A sweep's part on a shared store: this host's lease, and what it owes the others."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from supervisor.cluster import orphans, provision, screens, work_sync
from supervisor.cluster.lease import Lease
from supervisor.context import Context
from supervisor.host.git.repository import Git
from supervisor.landing.trunk import Trunk
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.seats import Seat, SeatState
from supervisor.rules.hosts import Cluster
from supervisor.seats import workspace
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat
from supervisor.store.database import EVERYONE
from supervisor.teams import withholding
from supervisor.workers import Workers

CLONE_AGAIN = 30
SHOW_AGAIN = 10
TROUBLED = (SeatState.STUCK, SeatState.NEEDS_INPUT, SeatState.UNKNOWN)


class Membership:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.cluster = Cluster()
        self.lease = Lease()
        self.done_at: dict[str, float] = {}
        self.cleared: object = None  # This host's seats and the rigs, as they were when strays were last looked for.
        self.concerning: frozenset[str] | None = None  # The seats whose news wakes us; None is all.

    def wakes_for(self, seats: list[str]) -> bool:
        concerning = self.concerning
        return concerning is None or not concerning.isdisjoint(seats)

    def _due(self, what: str, every: float) -> bool:
        ripe = time.monotonic() - self.done_at.get(what, -every) >= every
        if ripe:
            self.done_at[what] = time.monotonic()
        return ripe

    def begin(self, context: Context) -> list[Rig]:
        """Renew this host's lease, and take over the rigs whose leader has let its own run out."""
        store = context.store
        if not context.is_shared:
            return store.rigs.all()
        self.lease.renew(context)
        self.cluster = store.hosts.cluster()
        rigs = store.rigs.all()
        if not any(map(self.cluster.takes_over, rigs)):
            return rigs
        with store.transaction():
            for rig in filter(store.hosts.cluster().takes_over, store.rigs.all()):
                store.log(
                    "host.leading", store.rigs.update(rig, leader=context.host), host=context.host, after=rig.leader
                )
        return store.rigs.all()

    def sweep(self, context: Context, rigs: Sequence[Rig], seats: Sequence[Seat], held: set[str]) -> None:
        """A seat that is adrift is left alone until whatever it left here has been cleared up."""
        names = frozenset(seat.name for seat in seats)
        self.concerning = None if any(map(context.leads, rigs)) else names | {EVERYONE}
        held |= (adrift := {seat.name for seat in seats if seat.evicted})
        mark = names | {rig.name for rig in rigs}
        if (adrift or mark != self.cleared) and context.member and "strays" not in held:
            task = Task(f"clearing up on {context.host}", rigs[0] if rigs else None)
            self.workers.start(["strays", *adrift], partial(self._clear_strays, names=mark), task)
        for wanted in context.store.remote_screens.wanted():
            if wanted.seat in names and (key := f"glimpse of {wanted.seat}") not in held:
                self.workers.start(
                    [key], partial(screens.serve, wanted=wanted), Task("showing its screen", context.seat(wanted.seat))
                )
        for rig in rigs if context.host in self.cluster.hosts else ():
            if rig.kind != RigKind.TEAM or not work_sync.travels(context, rig) or rig.state == RigState.DOWN:
                continue
            key = f"credentials of {rig.name}"
            if context.has_clone(rig) and self._due(key, CLONE_AGAIN) and not withholding.is_whole(rig):
                self.workers.start(
                    [key], partial(provision.set_up_rig, name=rig.name), Task(f"setting it up on {context.host}", rig)
                )
            if not context.has_clone(rig):
                if self.cluster.hosts[context.host].capacity and self._due(key := f"clone of {rig.name}", CLONE_AGAIN):
                    self.workers.start(
                        [key],
                        partial(provision.set_up_rig, name=rig.name),
                        Task(f"setting it up on {context.host}", rig),
                    )
            elif self._due(key := f"checkpoints of {rig.name}", rig.rules.checkpoint_every):
                self.workers.start(
                    [key], partial(self.keep_up, rig=rig), Task(f"following the remote on {context.host}", rig)
                )

    def _clear_strays(self, context: Context, names: frozenset[str]) -> None:
        orphans.clear(context)
        self.cleared = names

    def show(self, context: Context, views: Mapping[str, ObservedSeat]) -> None:
        """The leader puts a troubled seat's screen in its ask."""
        for name, view in views.items():
            if view.seat.state in TROUBLED and self._due(f"screen of {name}", SHOW_AGAIN):
                screens.show(context.store, name, view.screen.text)

    def keep_up(self, context: Context, rig: Rig) -> None:
        """Checkpoint the rows that are held here, follow the trunk, and drop the refs that no row needs any more."""
        store = context.store
        git = Git(rig.repo)
        fetched = git.refs(work_sync.prefix(rig), "objectname")
        rows = store.rows.claiming_scope(rig.name)
        for row in rows:
            seat = store.seats.get(row.owner) or (row.owner and workspace.user_as_seat(context, rig, row))
            if seat and context.runs(seat) and not seat.evicted:
                with (
                    self.workers.errors(context, f"the checkpoint of row {row.id}", rig),
                    workspace.lock(context, seat),
                ):
                    work_sync.checkpoint(context, rig, workspace.of(rig, seat), row)
        trunk = Trunk(context, rig, rig.rules.trunk)
        trunk.tip()
        trunk.follow()
        needed = {commit for row in rows for commit in row.checkpoint.pushed}
        for name, commit in fetched:
            if commit not in needed:
                git.drop_ref(name, commit)
        for row in store.rows.left_on_remote(rig.name) if context.leads(rig) else ():
            work_sync.clear(context, rig, row)
