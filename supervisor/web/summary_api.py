"""The REST API's summary and usage. Each docstring goes into the OpenAPI document."""

import time
from typing import Annotated, Literal

from fastapi import Query, Request
from pydantic import Field

from supervisor.ops import summary, usage
from supervisor.rules.budget import looking_back
from supervisor.views.model_usage import ModelUsageView
from supervisor.views.summary.gathering import LookView, SummaryView
from supervisor.views.usage import UsageView
from supervisor.web.requests import Body, Name
from supervisor.web.routing import Change, api_router, gives
from supervisor.web.transport import call

router = api_router()
Period = Annotated[Name | None, Query(description="Such as 3d or today. Default: since your last look.")]
UsagePeriod = Annotated[Name | None, Query(description="Such as 3d or today. Default: all time.")]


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


@router.get("/usage", **gives(list[UsageView]))
def read_usage(
    request: Request, rig: Name | None = None, by: Literal["rig", "seat", "row"] = "seat", since: UsagePeriod = None
) -> list[UsageView]:
    """Add up tokens and cost by rig, seat or row."""
    return call(request, usage.totals, rig, by, _start_of(since))


@router.get("/usage/models", **gives(list[ModelUsageView]))
def read_model_usage(request: Request, rig: Name | None = None, since: UsagePeriod = None) -> list[ModelUsageView]:
    """Give each runtime and model's first-pass rate, rounds, time and cost, at each stage."""
    return call(request, usage.models, rig, _start_of(since))


def _start_of(period: str | None) -> float:
    return 0 if period is None else looking_back(period, time.time())
