"""Seats, as callers see them."""

import time
from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig
from supervisor.model.seats import DesiredState, LaunchCause, ReasonCode, Seat, SeatState
from supervisor.model.text import age, iso
from supervisor.rules import accounts, retries
from supervisor.session import Session
from supervisor.views.choices import Choices

UNWATCHED = "the supervisor is down, so this was not checked. Start it: rig supervisor start"


class QuotaView(TypedDict):
    """How much of one window of a subscription is used, in percent."""

    window: str
    used: float
    resets_at: str


class SeatView(TypedDict):
    """One agent, or a terminal."""

    name: str
    rig: str
    role: str
    runtime: str
    family: str
    model: str | None
    host: str | None
    state: Annotated[str, Choices(SeatState)]
    reason: str
    since: str
    row: int | None
    worktree: str
    port: int
    granted: list[str]
    pid: int | None
    conversation: str | None
    context: float | None
    quota: list[QuotaView]
    scratch: str | None


class SeatProgressView(TypedDict):
    seat: SeatView
    reason_without_age: str  # Unlike the seat's reason, it does not change every second.
    pending: bool  # The supervisor has yet to do what was last asked for it.


class ScreenView(TypedDict):
    seat: str
    text: str


class PromptView(TypedDict):
    seat: str
    prompt: str
    brief: str | None


class NamedSeatView(TypedDict):
    name: str
    rig: str


class StoppingSeatView(NamedSeatView):
    cursor: int  # The latest event before it was asked to stop.
    unsent: list[int]  # Messages that it has not been given.


def seat_views(session: Session, seats: Sequence[Seat]) -> list[SeatView]:
    rows = session.store.rows.by_owner()
    is_watched = session.watching()
    pids = {launch.seat: launch.pid for launch in session.store.launches.live()}
    rigs = {name: session.context.rig(name) for name in {seat.rig for seat in seats}}
    views: list[SeatView] = []
    for seat in seats:
        state, reason = seat_state(seat, is_watched(seat.host))
        row = rows.get(seat.name)
        views.append(
            {
                "name": seat.name,
                "rig": seat.rig,
                "role": seat.role,
                "runtime": seat.runtime,
                "family": seat.family,
                "model": seat.spec.model,
                "host": seat.host or None,
                "state": state,
                "reason": reason,
                "since": iso(seat.since),
                "row": row.id if row else None,
                "worktree": seat.worktree,
                "port": seat.port,
                "granted": list(seat.granted),
                "pid": pids.get(seat.name),
                "conversation": seat.conversation,
                "context": seat.usage.context,
                "quota": quota_views(rigs[seat.rig], seat),
                "scratch": str(session.home.scratch(seat.name)) if session.context.runs(seat) else None,
            }
        )
    return views


def seat_view(session: Session, seat: Seat) -> SeatView:
    return seat_views(session, [seat])[0]


def seat_state(seat: Seat, watched: bool, *, with_age: bool = True) -> tuple[SeatState, str]:
    """Return a seat's state and the reason for it.

    With no supervisor watching, what the store remembers of a running seat may no longer be true.
    """
    if not watched and seat.launch and not seat.evicted:
        where = f"on {seat.host}, " if seat.host else ""
        return SeatState.UNKNOWN, f"last seen {seat.state}; {where}{UNWATCHED}"
    headline, newline, rest = seat.reason.partition("\n")
    if seat.has_unsubmitted_work:
        headline += ", with work that is not submitted"
    if seat.relay.stage:
        headline += ", and is moving to a fresh conversation"
    for what, failure in retries.standing(seat.failures, time.time()).items():
        headline += "; " + retries.describe(what, failure).partition("\n")[0]
    if with_age:
        headline += f" ({age(time.time() - seat.since)})"
    return seat.state, f"{headline}{newline}{rest}"


def quota_views(rig: Rig, seat: Seat) -> list[QuotaView]:
    """List the quotas of a seat's account. A window that has reset since it was reported is left out."""
    return [
        {"window": window, "used": quota.used, "resets_at": iso(quota.resets_at)}
        for window, quota in (seat.usage.quota | accounts.of(rig, seat).quota).items()
        if quota.resets_at > time.time()
    ]


def is_pending(seat: Seat) -> bool:
    """Say whether the supervisor has yet to do what was last asked for the seat."""
    if not seat.reconciled or seat.wanted == DesiredState.GONE:
        return True
    if seat.wanted == DesiredState.DOWN:
        return seat.state != SeatState.STOPPED
    at_once = seat.relaunch in (LaunchCause.ASKED, LaunchCause.IDLE)
    is_due = seat.relaunch is not None and seat.reason_code == ReasonCode.READY
    relaunching = seat.launch is not None and (at_once or is_due)
    return relaunching or seat.state in (SeatState.STARTING, SeatState.STOPPED)
