"""The board's routes. They only read: its script acts through the API."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse, HTMLResponse, PlainTextResponse, RedirectResponse, Response

from supervisor.cluster.screens import Monitor
from supervisor.host.home import Home
from supervisor.model.errors import NotFound, RigError
from supervisor.opening import open_context
from supervisor.ops import reverts
from supervisor.session import Session
from supervisor.web import front_page, pages, proof_files, row_pages, sign_in
from supervisor.web.rendering import render
from supervisor.web.requests import Name, Number, RigName, State
from supervisor.web.transport import call, session

router = APIRouter()
TERMINAL_LINES = 300


def _hidden(request: Request) -> list[str]:
    """Return the rigs that this browser hides. They are in a cookie, so the first page already leaves them out."""
    return request.cookies.get("rig_hidden", "").split(".")


def _page(
    request: Request, template: str, gather: Callable[[Session, pages.Frame], pages.TemplateValues] | None = None
) -> HTMLResponse:
    with session(request) as human:
        frame = pages.frame(human, _hidden(request))
        values = {**frame, "link_to": partial(sign_in.link_to, request)}
        try:
            own = gather(human, frame) if gather else {}
            return HTMLResponse(render(template, {**values, **own}))
        except RigError as error:
            status = 404 if isinstance(error, NotFound) else 409
            return HTMLResponse(render("missing.html", {**values, "trouble": str(error)}), status)


def missing(request: Request, status: int, trouble: str) -> HTMLResponse:
    frame = call(request, pages.frame, _hidden(request))
    return HTMLResponse(render("missing.html", {**frame, "trouble": trouble}), status)


@router.get("/")
def board(request: Request, since: Name | None = None) -> HTMLResponse:
    return _page(request, "board.html", partial(front_page.gather, period=since or None))


@router.get("/rows")
def rows(
    request: Request,
    search: Name = "",
    state: State | Literal[""] = "",
    mission: Name = "",
    rig: Name = "",
    before: Number | None = None,
) -> HTMLResponse:
    filters = row_pages.Filters(search, state, mission, rig)
    return _page(request, "rows.html", partial(row_pages.listing, filters=filters, before=before))


@router.get("/rows/{number}")
def row(request: Request, number: Number, rig: RigName | None = None) -> HTMLResponse:
    return _page(request, "row.html", partial(row_pages.row, number=number, rig=rig))


@router.get("/rows/{number}/diff")
def diff(
    request: Request, number: Number, commit: Annotated[str | None, Query(pattern="^[0-9a-f]{7,64}$")] = None
) -> HTMLResponse:
    return HTMLResponse(render("diff.html", call(request, row_pages.diff, number, commit)))


@router.get("/rows/{number}/revert")
def revert_preview(request: Request, number: Number) -> HTMLResponse:
    return HTMLResponse(render("revert.html", call(request, reverts.preview, [number])))


@router.get("/rows/{number}/proofs/{proof}/{file}")
def attachment(request: Request, number: Number, proof: int, file: int) -> FileResponse:
    path, media_type = call(request, proof_files.find, number, proof, file)
    return FileResponse(
        path,
        # The styles are those with which a browser centres a picture.
        headers={"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'"},
        media_type=media_type,
        filename=path.name,
        content_disposition_type="attachment" if media_type == proof_files.BYTES else "inline",
    )


@router.get("/seats")
def seats(request: Request) -> HTMLResponse:
    return _page(request, "seats.html")


@router.get("/seats/{name}")
def seat(
    request: Request, name: Name, rig: Name | None = None, messages: Number | None = None, history: Number | None = None
) -> HTMLResponse:
    """Show a seat. `messages` and `history` each go back to what came before that id."""
    gather = partial(pages.seat, name=name, rig=rig, before_message=messages, before_event=history)
    return _page(request, "seat.html", gather)


@lru_cache(16)
def _monitor_of(root: Path, seat: str) -> tuple[Monitor, Lock]:
    """Return a seat's screen monitor and its lock. It is cached, so a request replays only new output."""
    return Monitor(Home(root), seat, open_context), Lock()


@router.get("/seats/{name}/terminal")
def terminal(request: Request, name: Name, rig: Name | None = None) -> PlainTextResponse:
    with session(request) as human:
        monitor, lock = _monitor_of(human.home.root, human.seat(name, rig).name)
    with lock:
        text = "\n".join(line.rstrip() for line in monitor.look(TERMINAL_LINES)).strip("\n")
        return PlainTextResponse(text, headers={"X-Rig-Terminal": "live" if monitor.is_live else "ended"})


@router.get("/rooms")
def first_room(request: Request) -> Response:
    """Redirect to the room that this browser was last in, or else to the first rig's.

    A fixed address stops a new rig from replacing the page while someone is typing.
    """
    frame = call(request, pages.frame, _hidden(request))
    names = [rig["name"] for rig in frame["rigs"] or frame["hidden"]]
    last = request.cookies.get("rig_room")
    if names:
        return RedirectResponse(f"/rooms/{last if last in names else names[0]}")
    return HTMLResponse(render("room.html", {**frame, "rig": None}))


@router.get("/rooms/{rig}")
def room(request: Request, rig: Name, before: Number | None = None) -> HTMLResponse:
    return _page(request, "room.html", partial(pages.room, rig=rig, before=before))
