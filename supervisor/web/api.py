"""The REST API's rigs, seats, messages and asks. Each docstring goes into the OpenAPI document."""

from importlib.metadata import version

from fastapi import APIRouter, Request
from typing_extensions import TypedDict

from supervisor.ops import asks, events, messages, rigs, rooms, roster, seats, spawning
from supervisor.session import Session
from supervisor.views.asks import AskView
from supervisor.views.maintenance import SupervisorView, supervisor_view
from supervisor.views.messages import MessageView
from supervisor.views.rigs import RigView
from supervisor.views.rooms import NewPostView, RoomView
from supervisor.views.seats import SeatView
from supervisor.views.spawning import SpawnedView
from supervisor.web.requests import (
    Name,
    NewMessage,
    NewSeat,
    Nothing,
    Number,
    Start,
    Text,
    Words,
)
from supervisor.web.routing import PAGE, Change, Everything, Limit, Page, Verbatim, api_router, gives
from supervisor.web.transport import call, session

router = api_router()
open_router = APIRouter(prefix="/api")
VERSION = version("rig")


class HealthView(TypedDict):
    ok: bool


class StatusView(TypedDict):
    version: str
    supervisor: SupervisorView
    rigs: list[RigView]
    last_event: int


@open_router.head("/health", include_in_schema=False)
@open_router.get("/health", **gives(HealthView))
async def health() -> HealthView:
    """Check that the server is running. This needs no token."""
    return {"ok": True}


@router.get("/status", **gives(StatusView))
def status(request: Request) -> StatusView:
    """Show the supervisor and every rig. To miss no later change, follow the events since `last_event`."""
    with session(request) as human:
        last = events.newest(human)
        return {
            "version": VERSION,
            "supervisor": supervisor_view(human.home),
            "rigs": rigs.ps(human),
            "last_event": last,
        }


@router.get("/rigs", **gives(list[RigView]))
def list_rigs(request: Request) -> list[RigView]:
    """List the rigs."""
    return call(request, rigs.ps)


@router.get("/rigs/{name}", **gives(RigView))
def show_rig(request: Request, name: Name) -> RigView:
    """Show one rig."""
    return call(request, rigs.ps, name)[0]


@router.get("/rigs/{name}/room", **gives(RoomView))
def read_room(
    request: Request, name: Name, since: Number | None = None, before: Number | None = None, limit: Limit = PAGE
) -> RoomView:
    """Read the latest posts in a rig's chat, or the latest `before` a post. With `since`, read those after one."""
    return call(request, rooms.log, name, since, limit, before)


@router.post("/rigs/{name}/room", **gives(NewPostView, 201))
def say_in_room(change: Change, name: Name, body: Text) -> NewPostView:
    """Post in a rig's chat."""
    return change(rooms.say, body.text, name)


@router.get("/seats", **gives(list[SeatView]))
def list_seats(request: Request, rig: Name | None = None) -> list[SeatView]:
    """List the seats."""
    return call(request, seats.nodes, rig)


@router.post("/seats", **gives(SpawnedView, 202))
def spawn_seat(change: Change, body: NewSeat) -> SpawnedView:
    """Add a seat to a rig. This does not wait for the seat to be ready."""
    return change(
        spawning.spawn,
        body.runtime,
        body.name,
        body.role,
        body.row,
        body.prompt,
        body.vars,
        body.rig,
        body.trust,
        body.model,
        body.effort,
    )


@router.get("/seats/{name}", **gives(SeatView))
def show_seat(request: Request, name: Name, rig: Name | None = None) -> SeatView:
    """Show one seat."""
    return call(request, seats.status, name, rig)


@router.post("/seats/{name}/start", **gives(SeatView, 202))
def start_seat(change: Change, name: Name, rig: Name | None = None, body: Start | None = None) -> SeatView:
    """Start a stopped or failed seat, or relaunch an idle one. A busy seat is left alone."""
    return change(seats.launch, name, rig, bool(body and body.fresh))


@router.post("/seats/{name}/stop", **gives(SeatView, 202))
def stop_seat(change: Change, name: Name, rig: Name | None = None, body: Nothing | None = None) -> SeatView:
    """Stop a seat. Its work is kept, and its row goes to another seat if one can take it."""

    def stop(human: Session, rig: str | None) -> SeatView:
        stopping = roster.stop(human, name, rig)
        human.wake_for(human.rig(stopping["rig"]))
        return seats.status(human, stopping["name"])

    return change(stop, rig)


@router.get("/messages", **gives(list[MessageView]))
def list_messages(page: Page, rig: Name | None = None, seat: Name | None = None) -> Verbatim:
    """List the messages."""
    listed = call(page.request, messages.list_messages, rig, seat, since=page.since, limit=page.limit, every_rig=True)
    return page.reply(listed)


@router.post("/messages", **gives(MessageView, 201))
def send_message(change: Change, body: NewMessage) -> MessageView:
    """Send a message to a seat. It is stored now, and typed as soon as that is safe."""
    return change(messages.send, body.text, body.seat, None, body.rig, body.now, body.separate, body.uploads())[0]


@router.get("/messages/{id}", **gives(MessageView))
def show_message(request: Request, id: Number) -> MessageView:
    """Show one message, with its answer."""
    return call(request, messages.show, [id])[0]


@router.get("/asks", **gives(list[AskView]))
def list_asks(page: Page, rig: Name | None = None, everything: Everything = False) -> Verbatim:
    """List the questions and problems that are waiting for you."""
    return page.reply(call(page.request, asks.list_asks, rig, everything, since=page.since, limit=page.limit))


@router.get("/asks/{id}", **gives(AskView))
def show_ask(request: Request, id: Number) -> AskView:
    """Show one ask."""
    return call(request, asks.show, id)


@router.post("/asks/{id}/answer", **gives(AskView))
def answer_ask(change: Change, id: Number, body: Words) -> AskView:
    """Answer an ask."""
    return change(asks.answer, id, body.text, body.uploads())
