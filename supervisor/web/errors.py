"""Errors as responses. Each is {"error": TEXT}."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from supervisor.model.errors import BadInput, NotFound, RigError, StoreError, Unreachable, explain
from supervisor.model.text import clean

HANDLED = (RigError, OSError, HTTPException, RequestValidationError, ClientDisconnect)
STATUSES = {NotFound: 404, BadInput: 422, StoreError: 503, RigError: 409}
MAX_TEXT = 4000  # An error may quote what it was given.


def failure(status: int, text: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": clean(text[:MAX_TEXT])}, status, headers)


def invalid(problems: Sequence[Any]) -> str:
    """From pydantic's list."""
    if problems[0]["type"] == "json_invalid":
        return f"The body is not JSON: {problems[0]['ctx']['error']}."
    return " ".join(f"{'.'.join(map(str, one['loc']))[:100]}: {one['msg']}." for one in problems[:5])


async def respond(_: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return failure(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return failure(422, invalid(error.errors()))
        case ClientDisconnect():
            return failure(400, "The body was cut short.")
        case Unreachable():
            return failure(503, str(error), {"Retry-After": "1"})
        case OSError():
            return failure(503, explain(error))
    return failure(next(status for kind, status in STATUSES.items() if isinstance(error, kind)), str(error))
