"""Rigs, as callers see them."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.seats import Seat
from supervisor.model.text import iso
from supervisor.rules import checks
from supervisor.session import Session
from supervisor.views.accounts import AccountView, account_views
from supervisor.views.choices import Choices
from supervisor.views.seats import seat_state


class TrunkCheckView(TypedDict):
    """The latest run of the check on the trunk. Until the first has finished, its figures are null."""

    command: str
    text: str
    passed: bool | None
    commit: str | None
    at: str | None
    seconds: float | None
    tests_run: int | None
    tests_failed: int | None
    tests_skipped: int | None


class RigView(TypedDict):
    """One team on one repository."""

    name: str
    rigId: str
    repo: str
    state: Annotated[str, Choices(RigState)]
    trunk: str
    seats: int
    seat_states: dict[str, int]
    rows: int
    row_states: dict[str, int]
    asks: int
    kind: Annotated[str, Choices(RigKind)]
    leader: str | None
    check: TrunkCheckView | None
    accounts: list[AccountView]


class RigStateView(TypedDict):
    name: str
    state: str


class RemovedRigView(TypedDict):
    name: str
    kept: list[str]  # Work that was not merged.


def is_listed(rig: Rig) -> bool:
    """Say whether a rig belongs in lists of rigs.

    The council's saved sessions would crowd the teams out, and `rig plan list` shows them.
    """
    return (rig.kind, rig.state) != (RigKind.COUNCIL, RigState.DOWN)


def listed_rigs(session: Session, name: str | None) -> list[Rig]:
    """Return the rig that is named, or else all that are listed."""
    if name:
        return [session.rig(name)]
    return [rig for rig in session.store.rigs.all() if is_listed(rig)]


def listed_seats(session: Session, rig: str | None) -> list[Seat]:
    names = {listed.name for listed in listed_rigs(session, rig)}
    return [seat for seat in session.store.seats.all(rig or None) if seat.rig in names]


def rig_views(session: Session, rigs: Sequence[Rig]) -> list[RigView]:
    store = session.store
    is_watched = session.watching()
    asks = Counter(ask.rig for ask in store.asks.open())
    views: list[RigView] = []
    for rig in rigs:
        seats = store.seats.all(rig.name)
        seat_states = Counter[str](seat_state(seat, is_watched(seat.host))[0] for seat in seats)
        row_states = store.rows.counts(rig.name)
        views.append(
            {
                "name": rig.name,
                "rigId": rig.name,
                "repo": rig.repo,
                "state": rig.state,
                "trunk": rig.rules.trunk,
                "seats": seat_states.total(),
                "seat_states": dict(seat_states),
                "rows": sum(row_states.values()),
                "row_states": row_states,
                "asks": asks[rig.name],
                "kind": rig.kind,
                "leader": rig.leader or None,
                "check": trunk_check_view(rig),
                "accounts": account_views(rig, seats),
            }
        )
    return views


def trunk_check_view(rig: Rig) -> TrunkCheckView | None:
    if not rig.rules.check:
        return None
    run = None if checks.is_untried(rig) else rig.trunk_check
    return {
        "command": rig.rules.check,
        "text": checks.describe(rig),
        "passed": run.passed if run else None,
        "commit": run.commit if run else None,
        "at": iso(run.at) if run else None,
        "seconds": run.seconds if run else None,
        "tests_run": run.tests_run if run else None,
        "tests_failed": run.tests_failed if run else None,
        "tests_skipped": run.tests_skipped if run else None,
    }
