"""The REST API's rigs, seats, rows, messages and asks. Each docstring goes into the OpenAPI document."""

from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter, Query, Request

from supervisor.ops import asks, comments, daemon, events, messages, paging, rigs, rooms, roster, rows, seats, spawning
from supervisor.session import Data, Session
from supervisor.web import replies
from supervisor.web.requests import (
    Name,
    NewMessage,
    NewRow,
    NewSeat,
    Nothing,
    Number,
    RowChanges,
    Start,
    State,
    Text,
    Words,
)
from supervisor.web.routing import PAGE, Change, Limit, Page, Verbatim, api_router, gives
from supervisor.web.transport import call, session

router = api_router()
open_router = APIRouter(prefix="/api")
Everything = Annotated[bool, Query(alias="all", description="Finished ones too.")]
VERSION = version("rig")


@open_router.head("/health", include_in_schema=False)
@open_router.get("/health", **gives(replies.Health))
async def health() -> Data:
    """Needs no token."""
    return {"ok": True}


@router.get("/status", **gives(replies.Status))
def status(request: Request) -> Data:
    """To miss no later change, follow the events since `last_event`."""
    with session(request) as human:
        last = events.newest(human)
        return {"version": VERSION, "supervisor": daemon.status(human.home), "rigs": rigs.ps(human), "last_event": last}


@router.get("/rigs", **gives(list[replies.Rig]))
def list_rigs(request: Request) -> list[Data]:
    return call(request, rigs.ps)


@router.get("/rigs/{name}", **gives(replies.Rig))
def show_rig(request: Request, name: Name) -> Data:
    return call(request, rigs.ps, name)[0]


@router.get("/rigs/{name}/room", **gives(replies.Room))
def read_room(request: Request, name: Name, since: Number | None = None, limit: Limit = PAGE) -> Data:
    """The latest posts; or with `since`, the first ones after that post."""
    return call(request, rooms.log, name, since, limit)


@router.post("/rigs/{name}/room", **gives(replies.Post, 201))
def say_in_room(change: Change, name: Name, body: Text) -> Data:
    return change(rooms.say, body.text, name)


@router.get("/seats", **gives(list[replies.Seat]))
def list_seats(request: Request, rig: Name | None = None) -> list[Data]:
    return call(request, seats.nodes, rig)


@router.post("/seats", **gives(replies.Spawned, 202))
def spawn_seat(change: Change, body: NewSeat) -> Data:
    """Adds one seat to a rig. It does not wait for the seat to be ready."""
    return change(
        spawning.spawn, body.runtime, body.name, body.role, body.row, body.prompt, body.vars, body.rig, body.trust
    )


@router.get("/seats/{name}", **gives(replies.Seat))
def show_seat(request: Request, name: Name, rig: Name | None = None) -> Data:
    return call(request, seats.status, name, rig)


@router.post("/seats/{name}/start", **gives(replies.Seat, 202))
def start_seat(change: Change, name: Name, rig: Name | None = None, body: Start | None = None) -> Data:
    """Starts a stopped or failed seat, or relaunches an idle one. A busy one is left alone."""
    return change(seats.launch, name, rig, bool(body and body.fresh))


@router.post("/seats/{name}/stop", **gives(replies.Seat, 202))
def stop_seat(change: Change, name: Name, rig: Name | None = None, body: Nothing | None = None) -> Data:
    """Its row goes to another seat if one can take it. Its work is kept."""

    def stop(human: Session, rig: str | None) -> Data:
        stopping = roster.stop(human, name, rig)
        human.wake_for(human.rig(stopping["rig"]))
        return seats.status(human, stopping["name"])

    return change(stop, rig)


@router.get("/rows", **gives(list[replies.Row]))
def list_rows(
    page: Page,
    rig: Name | None = None,
    state: State | None = None,
    mission: Name | None = None,
    everything: Everything = False,
) -> Verbatim:
    """The open ones, unless `state` or `all` says otherwise."""
    return page.read(paging.rows, rig, state, mission, everything)


@router.post("/rows", **gives(replies.Row, 201))
def create_row(change: Change, body: NewRow) -> Data:
    return change(rows.create, body.given(), body.rig, body.uploads())


@router.get("/rows/{id}", **gives(replies.Row))
def show_row(request: Request, id: Number) -> Data:
    """With the `history` of who has held it."""
    return call(request, rows.show, id)


@router.patch("/rows/{id}", **gives(replies.Row))
def edit_row(change: Change, id: Number, body: RowChanges) -> Data:
    return change(rows.edit, id, body.changes())


@router.post("/rows/{id}/comments", **gives(replies.Row))
def comment_on_row(change: Change, id: Number, body: Words) -> Data:
    """Returns the row that will act on it, which is a new one if this one is done."""
    return change(comments.add, id, body.text, body.uploads())


@router.post("/rows/{id}/cancel", **gives(replies.Row))
def cancel_row(change: Change, id: Number, body: Nothing | None = None) -> Data:
    return change(rows.cancel, id)


@router.get("/messages", **gives(list[replies.Message]))
def list_messages(page: Page, rig: Name | None = None, seat: Name | None = None) -> Verbatim:
    return page.read(paging.messages, rig, seat)


@router.post("/messages", **gives(replies.Message, 201))
def send_message(change: Change, body: NewMessage) -> Data:
    """It is stored now, and typed as soon as that is safe."""
    return change(messages.send, body.text, body.seat, None, body.rig, body.now, body.separate, body.uploads())[0]


@router.get("/messages/{id}", **gives(replies.Message))
def show_message(request: Request, id: Number) -> Data:
    return call(request, messages.show, [id])[0]


@router.get("/asks", **gives(list[replies.Ask]))
def list_asks(page: Page, rig: Name | None = None, everything: Everything = False) -> Verbatim:
    return page.read(paging.asks, rig, everything)


@router.get("/asks/{id}", **gives(replies.Ask))
def show_ask(request: Request, id: Number) -> Data:
    return call(request, paging.ask, id)


@router.post("/asks/{id}/answer", **gives(replies.Ask))
def answer_ask(change: Change, id: Number, body: Words) -> Data:
    return change(asks.answer, id, body.text, body.uploads())
