"""The log: reading it, adding to it and waiting on it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from supervisor.model.errors import BadInput, NotFound
from supervisor.model.events import accept_event_type
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.text import accept, listed
from supervisor.ops import OpenTo, operation
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work.transitions import find

PAGE = 1000
MAX_DATA = 64 << 10
MAX_NESTING = 32
OURS = {"ask", "decider", "github", "guard", "host", "message", "mission", "notification", "plan", "pr", "proof"}
OURS |= {"relay", "rig", "room", "row", "schedule", "seat", "secret", "trunk", "work"}


def _full_name(session: Session, word: str, rig: str | None) -> str:
    """Of a seat, which may have been removed since."""
    try:
        return session.seat(word, rig).name
    except NotFound:
        local, _, named = word.replace(".", "-", 1).partition("@")
        removals = session.store.events.latest(PAGE, type="seat.removed", rig=named or rig or None)
        gone = {event.seat for event in removals if event.seat}
        found = {name for name in gone if re.fullmatch(rf"([^-]+-)?{re.escape(local)}@.*", name)}
        if len(found) > 1:
            raise BadInput(f"{word} fits several seats that have ended. Name one of: {listed(sorted(found))}") from None
        if not found:
            raise
        return found.pop()


def _actor_named(session: Session, word: str, rig: str | None) -> str:
    """Not every actor is a seat."""
    with suppress(NotFound):
        return word if word in (HUMAN, SUPERVISOR, "github") else _full_name(session, word, rig)
    return word


def narrowed(session: Session, rig: str | None, filters: Mapping[str, Any]) -> dict[str, Any]:
    """With several rigs and none meant, every rig's events."""
    seat = _full_name(session, filters["seat"], rig) if filters.get("seat") else None
    row = session.store.rows.get(filters.get("row"))
    if row:
        session.require_of(rig, f"Row {row.id}", row.rig)
    likely = [session.rig(rig)] if rig else [] if seat or filters.get("row") else session.likely_rigs()
    return {
        "rig": likely[0].name if len(likely) == 1 else None,
        "seat": seat,
        "row_id": filters.get("row"),
        "actor": _actor_named(session, filters["actor"], rig) if filters.get("actor") else None,
        "types": list(map(accept_event_type, filters.get("types", ())))[:100],
    }


@operation(open_to=OpenTo.SEATS)
def read(
    session: Session,
    since: int,
    rig: str | None = None,
    last: int | None = None,
    filters: Mapping[str, Any] | None = None,
) -> list[Data]:
    """One page after `since`; or the `last` few."""
    events = session.store.events
    only = narrowed(session, rig, filters or {})
    found = events.latest(last, **only) if last is not None else events.since(since, PAGE, **only)
    return [payloads.event(event) for event in found if event.id > since]


@operation(open_to=OpenTo.SEATS)
def newest(session: Session) -> int:
    return session.store.events.newest_id()


@operation(open_to=OpenTo.SEATS)
def publish(session: Session, type: str, text: str | None, rig: str | None, row: int | None = None) -> Data:
    type = accept_event_type(type)
    if "*" in type or type.split(".")[0] in OURS:
        raise BadInput(
            f"{type} has a wildcard, or a prefix that only rig itself uses. Choose a name like deploy.finished."
        )
    try:
        data = json.loads(accept(text or "{}", "event's data", limit=MAX_DATA), parse_constant=str, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The event's data is not JSON: {error}. Write it like '{{\"version\": 3}}'.") from None
    if _depth(data) > MAX_NESTING:
        raise BadInput(f"The event's data is nested more than {MAX_NESTING} deep. Flatten it.")
    found = session.rig(find(session.store, row).rig if row else rig)
    session.require_of(rig, f"Row {row}", found.name)
    event = session.store.publish(
        type,
        session.actor,
        found.name,
        session.caller and session.caller.name,
        row,
        data if isinstance(data, dict) else {"value": data},
    )
    if session.store.schedules.of(found.name):
        session.wake_for(found)
    return payloads.event(event)


def _finite(text: str) -> float | str:
    """JSON has no infinity."""
    number = float(text)
    return number if abs(number) != float("inf") else text


def _depth(data: Any) -> int:
    level = [data]
    levels = 0
    while level := [
        item
        for one in level
        if isinstance(one, dict | list)
        for item in (one.values() if isinstance(one, dict) else one)
    ]:
        levels += 1
    return levels


@operation(open_to=OpenTo.SEATS)
def visits(session: Session, target: str, since: int | None, rig: str | None) -> Data:
    """A row or a seat, with each state that it has been in since the cursor: one may be over before anybody looks."""
    from supervisor.ops.seats import status

    events = session.store.events
    cursor = events.newest_id()
    if target.isdecimal():
        now = payloads.row(find(session.store, int(target[:30])))
        session.require_of(rig, f"Row {now['id']}", now["rig"])
        passed = [] if since is None else events.since(since, PAGE, row_id=now["id"], types=["row.*"])
        states = [event.data.get("state") for event in passed]
    else:
        now = status(session, target, rig)
        passed = [] if since is None else events.since(since, PAGE, seat=now["name"], types=["seat.*"])
        states = [event.type.removeprefix("seat.") for event in passed]
    return {"now": now, "states": [*states, now["state"]], "cursor": passed[-1].id if len(passed) == PAGE else cursor}
