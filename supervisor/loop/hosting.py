"""A sweep's part on a shared store: this host's lease, and what it owes the others."""

import time
from collections.abc import Mapping, Sequence
from functools import partial

from supervisor.host.git import Git
from supervisor.landing.trunk import Trunk
from supervisor.loop.lease import Lease
from supervisor.loop.workers import Workers
from supervisor.model.hosts import Cluster
from supervisor.model.records import Rig, RigKind, RigState, Seat, SeatState
from supervisor.ops import outpost, withholding
from supervisor.seats import glimpses, strays, travel, workspace
from supervisor.seats.failures import Task
from supervisor.seats.site import Site
from supervisor.seats.watch import View
from supervisor.store.database import EVERYONE

CLONE_AGAIN, SHOW_AGAIN = 30, 10
TROUBLED = (SeatState.STUCK, SeatState.NEEDS_INPUT, SeatState.UNKNOWN)


class Hosting:
    def __init__(self, workers: Workers) -> None:
        self.workers, self.cluster, self.lease = workers, Cluster(), Lease()
        self.done_at: dict[str, float] = {}
        self.cleared: object = None  # This host's seats and the rigs, as they were when strays were last looked for.
        self.concerning: frozenset[str] | None = None  # The seats whose news wakes us; None is all.

    def wakes_for(self, seats: list[str]) -> bool:
        return (concerning := self.concerning) is None or not concerning.isdisjoint(seats)

    def due(self, what: str, every: float) -> bool:
        if ripe := time.monotonic() - self.done_at.get(what, -every) >= every:
            self.done_at[what] = time.monotonic()
        return ripe

    def begin(self, site: Site) -> list[Rig]:
        """Renew this host's lease, and take over the rigs whose leader has let its own run out."""
        store = site.store
        if not site.url:
            return store.rigs.all()
        self.lease.renew(site)
        self.cluster, rigs = store.hosts.cluster(), store.rigs.all()
        if not any(map(self.cluster.takes_over, rigs)):
            return rigs
        with store.transaction():
            for rig in filter(store.hosts.cluster().takes_over, store.rigs.all()):
                store.log("host.leading", store.rigs.update(rig, leader=site.host), host=site.host, after=rig.leader)
        return store.rigs.all()

    def sweep(self, site: Site, rigs: Sequence[Rig], seats: Sequence[Seat], held: set[str]) -> None:
        """A seat that is adrift is left alone until whatever it left here has been cleared up."""
        names = frozenset(seat.name for seat in seats)
        self.concerning = None if any(map(site.leads, rigs)) else names | {EVERYONE}
        held |= (adrift := {seat.name for seat in seats if seat.adrift})
        mark = names | {rig.name for rig in rigs}
        if (adrift or mark != self.cleared) and site.member and "strays" not in held:
            task = Task(f"clearing up on {site.host}", rigs[0] if rigs else None)
            self.workers.start(["strays", *adrift], partial(self.clear_strays, names=mark), task)
        for wanted in site.store.glimpses.wanted():
            if wanted.seat in names and (key := f"glimpse of {wanted.seat}") not in held:
                self.workers.start(
                    [key], partial(glimpses.serve, wanted=wanted), Task("showing its screen", site.seat(wanted.seat))
                )
        for rig in rigs if site.host in self.cluster.hosts else ():
            if rig.kind != RigKind.TEAM or not travel.travels(site, rig) or rig.state == RigState.DOWN:
                continue
            key = f"credentials of {rig.name}"
            if site.has_clone(rig) and self.due(key, CLONE_AGAIN) and not withholding.is_whole(rig):
                self.workers.start(
                    [key], partial(outpost.settle, name=rig.name), Task(f"setting it up on {site.host}", rig)
                )
            if not site.has_clone(rig):
                if self.cluster.hosts[site.host].capacity and self.due(key := f"clone of {rig.name}", CLONE_AGAIN):
                    self.workers.start(
                        [key], partial(outpost.settle, name=rig.name), Task(f"setting it up on {site.host}", rig)
                    )
            elif self.due(key := f"checkpoints of {rig.name}", rig.rules.checkpoint_every):
                self.workers.start(
                    [key], partial(self.keep_up, rig=rig), Task(f"following the remote on {site.host}", rig)
                )

    def clear_strays(self, site: Site, names: frozenset[str]) -> None:
        strays.clear(site)
        self.cleared = names

    def show(self, site: Site, views: Mapping[str, View]) -> None:
        """The leader puts a troubled seat's screen in its ask."""
        for name, view in views.items():
            if view.seat.state in TROUBLED and self.due(f"screen of {name}", SHOW_AGAIN):
                glimpses.show(site.store, name, view.screen.text)

    def keep_up(self, site: Site, rig: Rig) -> None:
        """Checkpoint the rows that are held here, follow the trunk, and drop the refs that no row needs any more."""
        store, git = site.store, Git(rig.repo)
        fetched = git.refs(travel.prefix(rig), "objectname")
        rows = store.rows.locked(rig.name)
        for row in rows:
            seat = store.seats.get(row.owner) or (row.owner and workspace.by_hand(site, rig, row))
            if seat and site.has(seat) and not seat.adrift:
                with self.workers.guard(site, f"the checkpoint of row {row.id}", rig), workspace.turn(site, seat):
                    travel.checkpoint(site, rig, workspace.of(rig, seat), row)
        (trunk := Trunk(site, rig, rig.rules.trunk)).tip()
        trunk.follow()
        needed = {commit for row in rows for commit in row.saved.pushed}
        for name, commit in fetched:
            if commit not in needed:
                git.drop_ref(name, commit)
        for row in store.rows.left_on_remote(rig.name) if site.leads(rig) else ():
            travel.clear(site, rig, row)
