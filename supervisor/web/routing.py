"""What the API's routes share: their description, paging and idempotency keys."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.security import HTTPBearer

from supervisor.ops import receipts
from supervisor.ops.session import Data, Session, name_of
from supervisor.web import replies
from supervisor.web.calling import call
from supervisor.web.requests import Number

P = ParamSpec("P")
R = TypeVar("R")
Limit = Annotated[int, Query(ge=1, le=1000)]
PAGE = 100
SLOW = ("solo.spawn",)  # It runs the agent's CLI. If it is repeated before its receipt is stored, the name is taken.
KEY_HELP = "A repeat with the same key does nothing, and gets the first reply."


def api_router() -> APIRouter:
    """The bearer scheme is here for the document. It is `access` that checks."""
    return APIRouter(
        prefix="/api",
        dependencies=[Depends(HTTPBearer(auto_error=False, scheme_name="token"))],
        responses={"4XX": {"model": replies.Error, "description": "Refused. `error` says why."}},
    )


def gives(model: Any, status: int = 200) -> dict[str, Any]:
    """Describes a reply without filtering it, so that it stays the same as the command's --json."""
    return {"status_code": status, "response_model": None, "responses": {status: {"model": model}}}


@dataclass
class Pager:
    request: Request
    response: Response
    since: Annotated[Number, Query(description="Only those after this id.")] = 0
    limit: Limit = PAGE

    def read(
        self, operation: Callable[Concatenate[Session, int, int, P], list[Data]], *args: P.args, **options: P.kwargs
    ) -> list[Data]:
        found = call(self.request, operation, self.since, self.limit + 1, *args, **options)
        if len(found) > self.limit:
            following = self.request.url.include_query_params(since=found[self.limit - 1]["id"])
            self.response.headers["Link"] = f'<{following.path}?{following.query}>; rel="next"'
        return found[: self.limit]


@dataclass
class Changer:
    request: Request
    key: Annotated[str | None, Header(alias="Idempotency-Key", max_length=255, description=KEY_HELP)] = None

    def __call__(self, operation: Callable[Concatenate[Session, P], R], *args: P.args, **options: P.kwargs) -> R:
        def act(session: Session) -> R:
            return operation(session, *args, **options)

        if not self.key:
            return call(self.request, act)
        digest = hashlib.sha256(json.dumps([self.request.url.path, args, options], sort_keys=True).encode()).hexdigest()
        return call(self.request, receipts.once, f"key:{self.key}", digest, act, slow=name_of(operation) in SLOW)


Page = Annotated[Pager, Depends()]
Change = Annotated[Changer, Depends()]
