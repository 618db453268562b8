"""The REST API's summary. Each docstring goes into the OpenAPI document."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from supervisor.ops import summary
from supervisor.views.summary.gathering import LookView, SummaryView
from supervisor.web.requests import Body, Name
from supervisor.web.routing import Change, api_router, gives
from supervisor.web.transport import call

router = api_router()
Period = Annotated[Name | None, Query(description="Such as 3d or today. Default: since your last look.")]


class LookedAt(Body):
    until: float = Field(ge=0, allow_inf_nan=False, description="The `until` of the summary that was looked at.")
    read: bool = Field(False, description="The next summary is to begin there at once.")


@router.get("/summary", **gives(list[SummaryView]))
def read_summary(
    request: Request, rig: Name | None = None, since: Period = None, brief: bool = False
) -> list[SummaryView]:
    """Sum up one rig, or every team. This does not count as a look."""
    return call(request, summary.summary, rig, since, brief)


@router.post("/rigs/{name}/looks", **gives(LookView))
def note_look(change: Change, name: Name, body: LookedAt) -> LookView:
    """Note that you have looked at a rig's summary."""
    return change(summary.look, name, body.until, body.read)
