"""Moving seats off a host that is lost, is being drained, or no longer fits them. The rig's leader does it."""

import time
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from supervisor.host.home import Home
from supervisor.inbox import messages
from supervisor.model.hosts import Host
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import (
    ContextUsage,
    DesiredState,
    Ending,
    Focus,
    LaunchCause,
    Limit,
    Relay,
    RelayStage,
    Seat,
    SeatState,
)
from supervisor.rules import hosts, staffing
from supervisor.rules.hosts import Cluster
from supervisor.rules.transitions import Move
from supervisor.seats import stopping
from supervisor.seats.state import set_state
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import wakeups
from supervisor.work.transitions import move

RESTING = (SeatState.IDLE, SeatState.ASLEEP, SeatState.STOPPED, SeatState.FAILED, SeatState.LIMITED)


def run(store: Store, rig: Rig, seats: Sequence[Seat], cluster: Cluster, busy: Collection[str]) -> list[Seat]:
    """Returns the seats that ought to move and have nowhere to go."""
    leaving = [seat for seat in seats if cluster.lost(seat.host, rig.rules.lost_after) or cluster.misplaced(seat)]
    load = hosts.load_of(store.seats.all() if leaving else ())
    stranded = []
    for seat in leaving:
        lost = cluster.lost(seat.host, rig.rules.lost_after)
        target = cluster.choose(rig, seat, load)
        stranded += [seat] * (not target and seat.wanted == DesiredState.UP)
        if not lost:
            at_rest = seat.state in RESTING and not (seat.checkout or seat.has_unsubmitted_work or seat.has_unsent_text)
            if not (target and at_rest and seat.name not in busy and seat.wanted != DesiredState.GONE):
                continue
        elif not target and _settled(store, rig, seat, seats):
            continue
        with store.transaction():
            # The lease is read again under the lock, since the host may just have come back.
            if store.seats.get(seat.name) == seat and lost == store.hosts.cluster().lost(
                seat.host, rig.rules.lost_after
            ):
                if lost:
                    _give_up(store, rig, seat, seats, target, load)
                elif target and not store.rows.owned_by(seat.name):
                    _relocate(store, rig, _fence(store, seat, Ending.STOPPED), target, load)
    return stranded


def _settled(store: Store, rig: Rig, seat: Seat, seats: Sequence[Seat]) -> bool:
    """Whether all has been done for a lost seat that cannot move."""
    marked = seat.evicted and seat.reconciled and seat.wanted != DesiredState.GONE
    row = store.rows.owned_by(seat.name) if marked else None
    return marked and not (row and staffing.has_stand_in(row, seats, rig.rules))


def _give_up(
    store: Store, rig: Rig, seat: Seat, seats: Sequence[Seat], target: Host | None, load: Counter[str]
) -> None:
    """Its agent may well be running. It is fenced off only if something is to go on without it."""
    reason = f"its host, {seat.host}, is out of reach"
    row = store.rows.owned_by(seat.name)
    if not (target or seat.wanted != DesiredState.UP or (row and staffing.has_stand_in(row, seats, rig.rules))):
        set_state(store, seat, SeatState.UNKNOWN, reason, evicted=True)
        return
    seat = _fence(store, seat, Ending.LOST)
    if row:
        news = (
            f"{seat.name} had it on {seat.host}, which went out of reach. You have its work up to the last checkpoint."
        )
        move(store, row, Move.RELEASE, SUPERVISOR, reason, findings=wakeups.findings_with(row, news))
    if seat.wanted == DesiredState.GONE:
        messages.withdraw(store, seat.name, "the seat was removed")
        store.log("seat.removed", seat, kept=[f"{seat.host}:{seat.worktree}"])
        store.seats.delete(seat)
    elif target:
        _relocate(store, rig, seat, target, load)
    else:
        state = SeatState.UNKNOWN if seat.wanted == DesiredState.UP else SeatState.STOPPED
        set_state(store, seat, state, f"{reason}; if its agent runs, it is ended when the host is back")


def abandon(store: Store, rig: Rig, host: str, actor: str) -> None:
    """A rig whose only host is gone for good has no leader left to stop it."""
    store.log("rig.down", store.rigs.update(rig, state=RigState.DOWN), actor)
    for seat in store.seats.all(rig.name):
        reason = f"its host, {host}, was removed"
        set_state(store, _fence(store, seat, Ending.LOST), SeatState.STOPPED, reason, actor, wanted=DesiredState.DOWN)


def _fence(store: Store, seat: Seat, how: Ending) -> Seat:
    """From here on its launch id is stale, so whatever its agent says is refused."""
    launch = store.launches.get(seat.launch)
    if launch:
        cut = stopping.close(store, seat, launch, how)
        if cut and how == Ending.LOST and not store.rows.owned_by(seat.name):
            messages.report_loss(store, cut[-1], f"was being worked on when {seat.host} went out of reach")
    return store.seats.update(seat, evicted=True, checkout=None, detached=False, has_unsubmitted_work=False)


def _relocate(store: Store, rig: Rig, seat: Seat, host: Host, load: Counter[str]) -> None:
    """A conversation is kept by its CLI on its own host, so the seat starts a new one from a hand-over note."""
    taken = {other.port for other in store.seats.all() if other.host == host.name} | {
        one.port for one in store.rigs.all()
    }
    port = next(port for port in hosts.PORTS if port not in taken)
    worktree = Home(Path(host.home)).worktree(seat.name)
    moved = seat._replace(host=host.name, port=port, worktree=str(worktree))
    spec = seat.spec._replace(prompt=prompts.role(rig, moved)) if seat.is_agent else seat.spec
    relay = Relay(RelayStage.READY, f"it has moved from {seat.host}") if seat.is_agent else Relay()
    store.log("seat.moved", seat, host=host.name, left=seat.host)
    load[host.name] += seat.wanted == DesiredState.UP
    seat = store.seats.update(
        seat,
        host=host.name,
        port=port,
        worktree=moved.worktree,
        spec=spec,
        granted=(),
        conversation=None,
        focus=Focus(),
        relay=relay,
        limit=Limit(),
        usage=ContextUsage(),
    )
    if seat.wanted == DesiredState.UP:
        reason = f"moving to {host.name}"
        set_state(
            store, seat, SeatState.STARTING, reason, relaunch=LaunchCause.RESTART, not_before=0, forgiven_at=time.time()
        )
    else:
        set_state(store, seat, SeatState.STOPPED, "stopped by the user")
