"""The accounts that a rig's seats spend, as callers see them."""

import time
from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.accounts import Stoppage
from supervisor.model.rigs import Rig
from supervisor.model.seats import DesiredState, Seat
from supervisor.model.text import iso, listed
from supervisor.rules import accounts


class WindowView(TypedDict):
    """One quota window. The shares are in percent."""

    window: str
    used: float
    reserve: float
    resets_at: str
    read_at: str


class AccountView(TypedDict):
    runtime: str
    seats: list[str]
    quota: list[WindowView]
    closed_until: str | None  # While it is used up, or at its reserve.
    text: str | None  # How it holds work up, if it does.


def account_views(rig: Rig, seats: Sequence[Seat]) -> list[AccountView]:
    """List the accounts that have a quota or a limit now."""
    if not rig.accounts:
        return []
    by_account: dict[str, list[Seat]] = {}
    for seat in seats:
        if seat.is_agent and seat.wanted != DesiredState.GONE:
            by_account.setdefault(accounts.name_of(seat), []).append(seat)
    views = [_account_view(rig, sharing, time.time()) for sharing in by_account.values()]
    return [view for view in views if view["quota"] or view["closed_until"]]


def _account_view(rig: Rig, seats: list[Seat], now: float) -> AccountView:
    account = accounts.of(rig, seats[0])
    closure = accounts.closure(rig, seats[0], now)
    if closure and closure.kind == Stoppage.REFUSED:
        closure = None  # It stops only the seat that met it, whose own state says so.
    room = accounts.room(account, rig.rules, now)
    who = f"{seats[0].runtime} ({listed((seat.local_name for seat in seats), 4)})"
    text = None
    if closure:
        text = f"{who} is {closure.reason}."
    elif room <= accounts.LOW:
        text = f"{who} has {max(0, room):.0f}% of its quota left, so it finishes rows before it begins more."
    windows: list[WindowView] = [
        {
            "window": window,
            "used": reading.used,
            "reserve": accounts.reserve_of(rig.rules, window),
            "resets_at": iso(reading.resets_at),
            "read_at": iso(account.read_at[window]),
        }
        for window, reading in accounts.current_windows(account, now).items()
    ]
    return {
        "runtime": seats[0].runtime,
        "seats": [seat.name for seat in seats],
        "quota": windows,
        "closed_until": iso(closure.until) if closure else None,
        "text": text,
    }
