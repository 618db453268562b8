"""Errors as responses. Each is {"error": TEXT}, or an error page for a browser."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from supervisor.host.remote import PATH
from supervisor.model.errors import BadInput, NotFound, RigError, StoreError, Unreachable, explain
from supervisor.model.text import clean, suggest
from supervisor.web import board
from supervisor.web.requests import NewRow, NewSeat
from supervisor.web.settings import settings_of
from supervisor.web.sign_in import signed_in

HANDLED = (RigError, OSError, HTTPException, RequestValidationError, ClientDisconnect)
STATUSES = {NotFound: 404, BadInput: 422, StoreError: 503, RigError: 409}
FIELDS = {*NewRow.model_fields, *NewSeat.model_fields}
MAX_TEXT = 4000  # An error may quote what it was given.


def failure(status: int, text: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": clean(text[:MAX_TEXT])}, status, headers)


def invalid(problems: Sequence[Any]) -> str:
    """Turn pydantic's list of problems into a message."""
    if problems[0]["type"] == "json_invalid":
        return f"The body is not JSON: {problems[0]['ctx']['error']}."
    return " ".join(f"{'.'.join(map(str, problem['loc']))[:100]}: {problem['msg']}." for problem in problems[:5])


def _unrouted(request: Request) -> str:
    path = request.scope["path"][:300]
    if path.endswith(PATH) and path != PATH:
        return f"RIG_URL is to be the server's own address. Take {path.removesuffix(PATH)} off its end."
    if not path.startswith("/api"):
        return f"There is no page {path}."
    nearest = suggest(re.sub(r"/\d+", "/{id}", path.rstrip("/")), request.app.openapi()["paths"])
    return f"There is no route {path}. {nearest} See: /api/openapi.json"


def _reply(request: Request, status: int, text: str) -> Response:
    """Answer with JSON, or with a page of the board for a browser that has signed in."""
    path = request.scope["path"]
    if status in (404, 422) and not path.startswith("/api") and signed_in(settings_of(request), request):
        with suppress(RigError, OSError):
            return board.missing(request, status, text if status == 404 else _unrouted(request))
    return failure(status, text)


def respond(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=404):
            return _reply(request, 404, _unrouted(request))
        case HTTPException(status_code=405):
            return failure(405, f"This route does not take {request.method}. See: /api/openapi.json", error.headers)
        case HTTPException() if isinstance(error.__cause__, UnicodeDecodeError):
            return failure(400, f"The body is not UTF-8, at byte {error.__cause__.start + 1}. Send it as UTF-8.")
        case HTTPException():
            return failure(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return _reply(request, 422, invalid(error.errors()))
        case ClientDisconnect():
            return failure(400, "The body was cut short.")
        case Unreachable():
            return failure(503, str(error), {"Retry-After": "1"})
        case OSError():
            return failure(503, explain(error))
    assert isinstance(error, RigError)
    status = next(status for kind, status in STATUSES.items() if isinstance(error, kind))
    is_from_command = request.scope["path"] == PATH  # Another machine's `rig`, whose user gives options.
    return _reply(request, status, str(error) if is_from_command else error.naming_fields(FIELDS))
