"""The API's events: reading the log, adding to it and following it."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import Depends, Header, Query, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from supervisor.model.errors import RigError
from supervisor.ops import events
from supervisor.views import paging
from supervisor.views.events import EventView
from supervisor.web.requests import Name, NewEvent, Number
from supervisor.web.routing import Change, Page, Verbatim, api_router, as_json, gives
from supervisor.web.transport import call, changes

router = api_router()


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


async def filters(
    types: Annotated[list[Name] | None, Query(alias="type", description="`*` is a wildcard.")] = None,
    row: Number | None = None,
    seat: Name | None = None,
    actor: Name | None = None,
) -> events.EventFilters:
    return {"types": types or [], "row": row, "seat": seat, "actor": actor}


Filters = Annotated[events.EventFilters, Depends(filters)]


def _read(
    request: Request, rig: str | None, only: events.EventFilters, since: int, limit: int = paging.LARGEST_PAGE
) -> paging.Page[EventView]:
    return call(request, events.list_events, rig, only, since=since, limit=limit, every_rig=True)


@router.get("/events", **gives(list[EventView]))
def list_events(page: Page, only: Filters, rig: Name | None = None) -> Verbatim:
    """List the events, oldest first."""
    return page.reply(_read(page.request, rig, only, page.since, page.limit))


@router.post("/events", **gives(EventView, 201))
def publish_event(change: Change, body: NewEvent) -> Verbatim:
    """Add your own event to the log. `rig wait` and schedules can react to it."""
    return Verbatim(change(events.publish, body.type, json.dumps(body.data), body.rig, body.row), 201)


@router.get("/events/stream", response_class=EventStream, status_code=200)
def follow_events(
    request: Request,
    only: Filters,
    rig: Name | None = None,
    since: Annotated[Number | None, Query(description="Start after this event. Default: from now.")] = None,
    last: Annotated[Number | None, Header(alias="Last-Event-ID", description="Overrides `since`.")] = None,
) -> EventStream:
    """Follow the log as server-sent events. Each has its `id`, and the event as JSON in `data`."""
    if last is not None:
        cursor = last
    elif since is not None:
        cursor = since
    else:
        cursor = call(request, events.newest)
    _read(request, rig, only, cursor, 0)  # A bad filter is refused while there can still be a status.
    return EventStream(frames(request, cursor, rig, only), headers={"X-Accel-Buffering": "no"})


async def frames(request: Request, cursor: int, rig: str | None, only: events.EventFilters) -> AsyncIterator[str]:
    yield f"retry: 2000\nid: {cursor}\n\n"  # A client that is cut off before the first event resumes from here.
    with suppress(RigError):  # Its rig was removed. A client that comes back is told so.
        async with aclosing(changes(request)) as wakeups:
            async for _ in wakeups:
                while page := (await run_in_threadpool(_read, request, rig, only, cursor))["items"]:
                    yield "".join(f"id: {event['id']}\ndata: {as_json(event)}\n\n" for event in page)
                    cursor = page[-1]["id"]
                yield ":\n\n"  # Or a proxy would take a quiet stream for a dead one.
