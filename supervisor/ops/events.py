"""The log: reading it, adding to it and waiting on it."""

import json
import re
from contextlib import suppress
from typing import Any

from typing_extensions import TypedDict

from supervisor.model.errors import BadInput, NotFound
from supervisor.model.events import Event, accept_event_type
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.text import accept, listed
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.events import EventView, VisitsView, event_view
from supervisor.views.paging import LARGEST_PAGE, Page, page_of
from supervisor.views.rows import row_view
from supervisor.views.seats import seat_view
from supervisor.work.row_access import is_hidden, visible_row
from supervisor.work.transitions import find

MAX_DATA = 64 << 10
MAX_NESTING = 32
TOO_DEEP = f"The event's data is nested more than {MAX_NESTING} deep. Flatten it."
RESERVED_PREFIXES = {
    "ask",
    "decider",
    "github",
    "guard",
    "host",
    "message",
    "mission",
    "notification",
    "plan",
    "pr",
    "proof",
    "relay",
    "rig",
    "room",
    "row",
    "schedule",
    "seat",
    "secret",
    "trunk",
    "work",
}


class EventFilters(TypedDict, total=False):
    types: list[str]  # `*` stands for anything.
    row: int | None
    seat: str | None
    actor: str | None


def _full_name(session: Session, given: str, rig: str | None) -> str:
    """Return the full name of a seat, which may have been removed since."""
    try:
        return session.seat(given, rig).name
    except NotFound:
        local_name, _, rig_in_name = given.replace(".", "-", 1).partition("@")
        removals = session.store.events.latest(LARGEST_PAGE, type="seat.removed", rig=rig_in_name or rig or None)
        removed = {event.seat for event in removals if event.seat}
        matches = {name for name in removed if re.fullmatch(rf"([^-]+-)?{re.escape(local_name)}@.*", name)}
        if len(matches) > 1:
            raise BadInput(
                f"{given} fits several seats that have ended. Name one of: {listed(sorted(matches))}"
            ) from None
        if not matches:
            raise
        return matches.pop()


def _actor_named(session: Session, given: str, rig: str | None) -> str:
    """Return an actor's full name. An actor that is no seat keeps the name that was given."""
    with suppress(NotFound):
        return given if given in (HUMAN, SUPERVISOR, "github") else _full_name(session, given, rig)
    return given


def _columns(session: Session, rig: str | None, filters: EventFilters, every_rig: bool) -> dict[str, Any]:
    """Turn a caller's filters into the store's. With several rigs and none meant, it is every rig's events."""
    seat = filters.get("seat")
    actor = filters.get("actor")
    number = filters.get("row")
    seat = _full_name(session, seat, rig) if seat else None
    row = session.store.rows.get(number)
    if row:
        session.require_of(rig, f"Row {row.id}", row.rig)
    if rig:
        likely = [session.rig(rig)]
    elif every_rig or seat or number:
        likely = []
    else:
        likely = session.likely_rigs()
    return {
        "rig": likely[0].name if len(likely) == 1 else None,
        "seat": seat,
        "row_id": number,
        "actor": _actor_named(session, actor, rig) if actor else None,
        "types": [accept_event_type(text) for text in filters.get("types", [])][:100],
    }


@operation(open_to=OpenTo.SEATS)
def list_events(
    session: Session,
    rig: str | None,
    filters: EventFilters,
    *,
    since: int | None = None,
    limit: int = LARGEST_PAGE,
    every_rig: bool = False,
) -> Page[EventView]:
    """List events. With `every_rig`, no rig is assumed when none is named."""
    table = session.store.events
    columns = _columns(session, rig, filters, every_rig)
    events = table.latest(limit + 1, **columns) if since is None else table.since(since, limit + 1, **columns)
    return page_of(_without_hidden(session, events), limit, event_view, latest=since is None)


def _without_hidden(session: Session, events: list[Event]) -> list[Event]:
    """Empty the events of the attempts that the caller must not read. They stay, so that no cursor sticks at them."""
    if not session.caller:
        return events
    rows = filter(None, map(session.store.rows.get, {event.row_id for event in events if event.row_id}))
    hidden = {row.id for row in rows if is_hidden(session, row)}
    return [
        event._replace(actor=SUPERVISOR, seat=None, data={}) if event.row_id in hidden else event for event in events
    ]


@operation(open_to=OpenTo.SEATS)
def newest(session: Session) -> int:
    """Return the id of the latest event."""
    return session.store.events.newest_id()


@operation(open_to=OpenTo.SEATS)
def publish(session: Session, type: str, text: str | None, rig: str | None, row: int | None = None) -> EventView:
    """Add an event of the caller's own to the log. `text` is its data, as JSON."""
    type = accept_event_type(type)
    if "*" in type or type.split(".")[0] in RESERVED_PREFIXES:
        raise BadInput(
            f"{type} has a wildcard, or a prefix that only rig itself uses. Choose a name like deploy.finished."
        )
    try:
        data = json.loads(
            accept(text or "{}", "event's data", limit=MAX_DATA), parse_constant=str, parse_float=_parse_float
        )
    except RecursionError:
        raise BadInput(TOO_DEEP) from None
    except ValueError as error:
        raise BadInput(f"The event's data is not JSON: {error}. Write it like '{{\"version\": 3}}'.") from None
    if _depth(data) > MAX_NESTING:
        raise BadInput(TOO_DEEP)
    team = session.rig(find(session.store, row).rig if row else rig)
    session.require_of(rig, f"Row {row}", team.name)
    event = session.store.publish(
        type,
        session.actor,
        team.name,
        session.caller.name if session.caller else None,
        row,
        data if isinstance(data, dict) else {"value": data},
    )
    if session.store.schedules.of(team.name):
        session.wake_for(team)
    return event_view(event)


def _parse_float(text: str) -> float | str:
    """Read a number, but keep one that overflows as text, because JSON has no infinity."""
    number = float(text)
    return number if abs(number) != float("inf") else text


def _depth(data: Any) -> int:
    """Count how deep lists and objects are nested. It does not recurse, so any depth is safe."""
    depth = 0
    level = _children(data)
    while level:
        depth += 1
        next_level = []
        for value in level:
            next_level += _children(value)
        level = next_level
    return depth


def _children(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []


@operation(open_to=OpenTo.SEATS)
def visits(session: Session, target: str, since: int | None, rig: str | None) -> VisitsView:
    """Show a row or a seat, with each state that it has been in since the cursor.

    A state may be over before anybody looks.
    """
    table = session.store.events
    cursor = table.newest_id()
    row = None
    seat = None
    states: list[str | None]
    if target.isdecimal():
        row = row_view(visible_row(session, int(target[:30])))
        session.require_of(rig, f"Row {row['id']}", row["rig"])
        events = [] if since is None else table.since(since, LARGEST_PAGE, row_id=row["id"], types=["row.*"])
        states = [*(event.data.get("state") for event in events), row["state"]]
    else:
        seat = seat_view(session, session.seat(target, rig))
        events = [] if since is None else table.since(since, LARGEST_PAGE, seat=seat["name"], types=["seat.*"])
        states = [*(event.type.removeprefix("seat.") for event in events), seat["state"]]
    if len(events) == LARGEST_PAGE:
        cursor = events[-1].id
    return {"row": row, "seat": seat, "states": states, "cursor": cursor}
