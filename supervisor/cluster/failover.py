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
    Focus,
    LaunchCause,
    LaunchEnding,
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
    """Move the seats that ought to move. Return those that have nowhere to go."""
    leaving = [seat for seat in seats if cluster.lost(seat.host, rig.rules.lost_after) or cluster.misplaced(seat)]
    if not leaving:
        return []
    load = hosts.load_of(store.seats.all())
    stranded = []
    for seat in leaving:
        target = cluster.choose(rig, seat, load)
        if not target and seat.wanted == DesiredState.UP:
            stranded.append(seat)
        if cluster.lost(seat.host, rig.rules.lost_after):
            _leave_lost_host(store, rig, seat, seats, target, load)
        elif target and _can_move_now(seat) and seat.name not in busy:
            _leave_live_host(store, rig, seat, target, load)
    return stranded


def _can_move_now(seat: Seat) -> bool:
    """Say whether the seat is resting, with nothing on its host that a move would lose."""
    has_work_there = seat.checkout or seat.has_unsubmitted_work or seat.has_unsent_text
    return seat.state in RESTING and not has_work_there and seat.wanted != DesiredState.GONE


def _leave_live_host(store: Store, rig: Rig, seat: Seat, target: Host, load: Counter[str]) -> None:
    with store.transaction():
        if store.seats.get(seat.name) != seat or _is_on_lost_host(store, rig, seat):
            return
        if not store.rows.owned_by(seat.name):
            _relocate(store, rig, _evict(store, seat, LaunchEnding.STOPPED), target, load)


def _leave_lost_host(
    store: Store, rig: Rig, seat: Seat, seats: Sequence[Seat], target: Host | None, load: Counter[str]
) -> None:
    if not target and _needs_nothing_more(store, rig, seat, seats):
        return
    with store.transaction():
        if store.seats.get(seat.name) == seat and _is_on_lost_host(store, rig, seat):
            _give_up(store, rig, seat, seats, target, load)


def _is_on_lost_host(store: Store, rig: Rig, seat: Seat) -> bool:
    """Read the lease again, under the lock, since the host may just have come back."""
    return store.hosts.cluster().lost(seat.host, rig.rules.lost_after)


def _needs_nothing_more(store: Store, rig: Rig, seat: Seat, seats: Sequence[Seat]) -> bool:
    """Say whether all has been done for a lost seat that cannot move."""
    if not (seat.evicted and seat.reconciled) or seat.wanted == DesiredState.GONE:
        return False
    row = store.rows.owned_by(seat.name)
    return not (row and staffing.has_stand_in(row, seats, rig.rules))


def _give_up(
    store: Store, rig: Rig, seat: Seat, seats: Sequence[Seat], target: Host | None, load: Counter[str]
) -> None:
    """Go on without a seat whose host is lost.

    Its agent may well be running, so it is evicted only if the seat or its row can go on elsewhere.
    """
    reason = f"its host, {seat.host}, is out of reach"
    row = store.rows.owned_by(seat.name)
    if not (target or seat.wanted != DesiredState.UP or (row and staffing.has_stand_in(row, seats, rig.rules))):
        set_state(store, seat, SeatState.UNKNOWN, reason, evicted=True)
        return
    seat = _evict(store, seat, LaunchEnding.LOST)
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
    """Take down a rig whose only host is gone for good, and which so has no leader to stop it."""
    store.log("rig.down", store.rigs.update(rig, state=RigState.DOWN), actor)
    for seat in store.seats.all(rig.name):
        reason = f"its host, {host}, was removed"
        set_state(
            store, _evict(store, seat, LaunchEnding.LOST), SeatState.STOPPED, reason, actor, wanted=DesiredState.DOWN
        )


def _evict(store: Store, seat: Seat, ending: LaunchEnding) -> Seat:
    """End the seat's launch in the store. Its launch id is then stale, so whatever its agent says is refused."""
    launch = store.launches.get(seat.launch)
    if launch:
        cut_short = stopping.close(store, seat, launch, ending)
        if cut_short and ending == LaunchEnding.LOST and not store.rows.owned_by(seat.name):
            messages.report_loss(store, cut_short[-1], f"was being worked on when {seat.host} went out of reach")
    return store.seats.update(seat, evicted=True, checkout=None, detached=False, has_unsubmitted_work=False)


def _relocate(store: Store, rig: Rig, seat: Seat, host: Host, load: Counter[str]) -> None:
    """Give a seat to another host.

    A CLI keeps a conversation on its own host, so the seat starts a new one from a hand-over note.
    """
    moved = seat._replace(
        host=host.name, port=_free_port(store, host), worktree=str(Home(Path(host.home)).worktree(seat.name))
    )
    spec = seat.spec
    relay = Relay()
    if seat.is_agent:
        spec = spec._replace(prompt=prompts.role(rig, moved))
        relay = Relay(RelayStage.READY, f"it has moved from {seat.host}")
    store.log("seat.moved", seat, host=host.name, left=seat.host)
    if seat.wanted == DesiredState.UP:
        load[host.name] += 1
    seat = store.seats.update(
        seat,
        host=host.name,
        port=moved.port,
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


def _free_port(store: Store, host: Host) -> int:
    taken = {seat.port for seat in store.seats.all() if seat.host == host.name}
    taken.update(rig.port for rig in store.rigs.all())
    return next(port for port in hosts.PORTS if port not in taken)
