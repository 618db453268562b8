"""What the API's routes share: their description, their query, paging and idempotency keys."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Header, Query, Request
from fastapi.dependencies.models import Dependant
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from typing_extensions import TypedDict

from supervisor.model.errors import BadInput
from supervisor.ops import name_of
from supervisor.session import Session
from supervisor.views import paging
from supervisor.web import idempotency
from supervisor.web.requests import Number
from supervisor.web.transport import call

P = ParamSpec("P")
R = TypeVar("R")
Limit = Annotated[int, Query(ge=1, le=paging.LARGEST_PAGE)]
Everything = Annotated[bool, Query(alias="all", description="Include finished ones.")]
PAGE = 100
REPEATABLE = ("type",)
# Too slow for one transaction. A repeat that comes before the receipt is stored cannot act again: the seat's name is
# taken, or the rows already have a revert.
SLOW = ("spawning.spawn", "reverts.revert")
KEY_HELP = "A repeat with the same key does nothing, and gets the first reply."


class ErrorView(TypedDict):
    error: str


class Numbered(TypedDict):
    id: int


Item = TypeVar("Item", bound=Numbered)


def as_json(data: Any) -> str:
    """Encode data as JSON, even if an event in it holds half a surrogate pair or an infinite number."""
    try:
        return json.dumps(data, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(data), parse_constant=str))


class Verbatim(JSONResponse):
    """A JSON response that bypasses FastAPI's encoder, which drops keys such as `_sample`."""

    def render(self, content: Any) -> bytes:
        return as_json(content).encode()


def _parameters(dependant: Dependant) -> list[str]:
    own = [field.alias for field in dependant.query_params]
    return own + [name for inner in dependant.dependencies for name in _parameters(inner)]


async def check_query(request: Request) -> None:
    """Refuse unknown and repeated query parameters, which FastAPI would drop silently."""
    known = _parameters(request.scope["route"].dependant)
    for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
        if name not in known:
            takes = f"It takes: {', '.join(known)}." if known else "It takes none."
            body = " Fields go in the JSON body." if request.method != "GET" else ""
            raise BadInput(f"This route has no query parameter {name[:80]!r}. {takes}{body}")
        if times > 1 and name not in REPEATABLE:
            raise BadInput(f"The query parameter {name} is given {times} times. Give it once.")
        if name in ("rig", "seat") and not request.query_params[name]:
            raise BadInput(f"The query parameter {name} is empty. Name a {name}, or leave it out.")


def api_router() -> APIRouter:
    """Return a router for API routes. The bearer scheme only documents the token; `access` checks it."""
    return APIRouter(
        prefix="/api",
        default_response_class=Verbatim,
        dependencies=[Depends(HTTPBearer(auto_error=False, scheme_name="token")), Depends(check_query)],
        responses={"4XX": {"model": ErrorView, "description": "Refused. `error` says why."}},
    )


def gives(model: Any, status: int = 200) -> dict[str, Any]:
    """Document a route's reply without filtering it, so that it stays the same as the command's --json."""
    return {"status_code": status, "response_model": None, "responses": {status: {"model": model}}}


@dataclass
class Pager:
    request: Request
    since: Annotated[Number, Query(description="Only those after this id.")] = 0
    limit: Limit = PAGE

    def reply(self, page: paging.Page[Item]) -> Verbatim:
        """Answer with the page's items, and a link to the next page if there is one."""
        reply = Verbatim(page["items"])
        if page["more"]:
            query = [pair for pair in self.request.query_params.multi_items() if pair[0] != "since"]
            following = urlencode([*query, ("since", page["items"][-1]["id"])])
            reply.headers["Link"] = f'<{self.request.scope["path"]}?{following}>; rel="next"'
        return reply


@dataclass
class Changer:
    """Runs an operation that changes something, at most once for each Idempotency-Key."""

    request: Request
    key: Annotated[str | None, Header(alias="Idempotency-Key", max_length=255, description=KEY_HELP)] = None

    def __call__(self, operation: Callable[Concatenate[Session, P], R], *args: P.args, **options: P.kwargs) -> R:
        def act(session: Session) -> R:
            return operation(session, *args, **options)

        if not self.key:
            return call(self.request, act)
        digest = hashlib.sha256(
            json.dumps([self.request.scope["path"], args, options], sort_keys=True).encode()
        ).hexdigest()
        return call(self.request, idempotency.once, f"key:{self.key}", digest, act, slow=name_of(operation) in SLOW)


Page = Annotated[Pager, Depends()]
Change = Annotated[Changer, Depends()]
