"""The route that carries the commands of another machine's `rig`. It is private: both must be of one version."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, TypeAdapter, ValidationError

from supervisor.host.remote import PATH
from supervisor.model.errors import BadInput, RigError
from supervisor.ops import (
    asks,
    bulk,
    comments,
    events,
    imports,
    messages,
    name_of,
    rig_scope,
    rigs,
    roster,
    rows,
    seats,
    spawning,
    steering,
    summary,
    timelines,
)
from supervisor.web.api import VERSION
from supervisor.web.errors import invalid
from supervisor.web.requests import MAX_NUMBER, EventFilters, RowChanges, RowChoice
from supervisor.web.routing import Verbatim
from supervisor.web.transport import call

# None of these takes the name of a file or a folder, or needs the caller's terminal.
REMOTE_OPERATIONS: tuple[Callable[..., Any], ...] = (
    *(rigs.ps, seats.nodes, seats.status, seats.progress, seats.capture, spawning.spawn, spawning.end, roster.kept),
    *(messages.send, messages.show, messages.list_messages, asks.list_asks, asks.answer),
    *(
        rows.create,
        rows.edit,
        rows.cancel,
        rows.list_rows,
        rows.show,
        comments.add,
        imports.load,
        imports.load_files,
        imports.export,
    ),
    *(steering.why, steering.reassign, steering.hold, steering.release, bulk.cancel, bulk.hold, bulk.release),
    *(bulk.preview_cancel, timelines.of_row),
    *(events.list_events, events.newest, events.publish, events.visits, rig_scope.confirm),
    *(summary.summary, summary.look),
)
OPERATIONS = {name_of(operation): operation for operation in REMOTE_OPERATIONS}
# These arguments are checked as the API's bodies are, with limits on their sizes.
SHAPES = {
    "choice": RowChoice,
    "fields": RowChanges,
    "filters": EventFilters,
}

router = APIRouter(include_in_schema=False)


class Call(BaseModel):
    version: str
    operation: str = ""
    args: list[Any] = []
    options: dict[str, Any] = {}


def _storable(value: Any) -> Any:
    """Return a value as the store can hold it.

    Numbers must be in range. Text loses any NUL or half of a surrogate pair.
    """
    if isinstance(value, int) and not 0 <= value <= MAX_NUMBER:
        raise BadInput("A number is out of range.")
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_none=True)
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return value.replace("\0", "").encode(errors="replace").decode() if isinstance(value, str) else value


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _arguments(operation: Callable[..., Any], body: Call) -> dict[str, Any]:
    signature = inspect.signature(operation)
    try:
        _, *given = signature.bind(None, *body.args, **body.options).arguments.items()
        kinds = {name: SHAPES.get(name, signature.parameters[name].annotation) for name, _ in given}
        return {name: _storable(_adapter(kinds[name]).validate_python(value)) for name, value in given}
    except ValidationError as error:
        raise BadInput(invalid(error.errors())) from None
    except TypeError as error:
        raise BadInput(
            f"{body.operation} was called wrongly: {error}. Install the same rig on both machines."
        ) from None


@router.post(PATH)
def carry(request: Request, body: Call) -> Verbatim:
    """Run one operation for another machine's `rig`."""
    if body.version != VERSION:
        raise RigError(f"The server runs rig {VERSION}, and this is {body.version[:50]}. Install the same on both.")
    operation = OPERATIONS.get(body.operation)
    if not operation:
        raise RigError("That cannot work on another machine, and RIG_URL is set. Run it where the team is.")
    return Verbatim({"result": call(request, operation, **_arguments(operation, body))})
