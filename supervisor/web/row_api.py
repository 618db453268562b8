"""The REST API's rows. Each docstring goes into the OpenAPI document."""

from typing import Annotated

from fastapi import Depends, Query, Request

from supervisor.ops import bulk, comments, reverts, rig_scope, rows, steering, timelines
from supervisor.views.reverts import RevertPreview, RevertView
from supervisor.views.row_timeline import RowTimelineView
from supervisor.views.rows import CancelledRowView, CancelPreviewView, ReleasedRowView, RowView
from supervisor.views.why import WhyView
from supervisor.web.requests import (
    Comments,
    Name,
    NewOwner,
    NewRow,
    Nothing,
    Number,
    Reason,
    RevertChoice,
    RevertOfMany,
    RevertOfOne,
    RowChanges,
    State,
)
from supervisor.web.routing import Change, Everything, Page, Verbatim, api_router, gives
from supervisor.web.transport import call

router = api_router()
Search = Annotated[Name | None, Query(description="Only rows, finished too, whose text or comments have these words.")]
OwnRig = Annotated[Name | None, Query(min_length=1, description="If it is given, a row of another rig is refused.")]


def _row_of_rig(request: Request, id: Number, rig: OwnRig = None) -> int:
    if rig:
        call(request, rig_scope.confirm, rig, {rig_scope.ROW: id})
    return id


RowNumber = Annotated[int, Depends(_row_of_rig)]


@router.get("/rows", **gives(list[RowView]))
def list_rows(
    page: Page,
    rig: Name | None = None,
    state: State | None = None,
    mission: Name | None = None,
    search: Search = None,
    everything: Everything = False,
) -> Verbatim:
    """List the open rows. Use `state`, `search` or `all` to see others."""
    listed = call(
        page.request,
        rows.list_rows,
        rig,
        state=state,
        mission=mission,
        everything=everything,
        search=search,
        since=page.since,
        limit=page.limit,
        every_rig=True,
    )
    return page.reply(listed)


@router.post("/rows", **gives(RowView, 201))
def create_row(change: Change, body: NewRow) -> RowView:
    """Queue a piece of work."""
    return change(rows.create, body.given(), body.rig, body.uploads())


@router.get("/rows/{id}", **gives(RowTimelineView))
def show_row(request: Request, number: RowNumber) -> RowTimelineView:
    """Show one row. `timeline` is all that has happened to it, and `history` lists the seats that have had it."""
    return call(request, timelines.of_row, number)


@router.get("/rows/{id}/why", **gives(WhyView))
def explain_row(request: Request, number: RowNumber) -> WhyView:
    """Say what a row waits for, and onwards through every row that it waits for."""
    return call(request, steering.why, number)


@router.patch("/rows/{id}", **gives(RowView))
def edit_row(change: Change, number: RowNumber, body: RowChanges) -> RowView:
    """Change the given fields of a row, such as its priority."""
    return change(rows.edit, number, body.changes())


@router.post("/rows/{id}/comments", **gives(RowView))
def comment_on_row(change: Change, number: RowNumber, body: Comments) -> RowView:
    """Comment on a row, or on lines of its diff, and return that row. If it is done, return its follow-up row."""
    return change(comments.add, number, body.text, body.uploads(), body.on_lines())


@router.post("/rows/{id}/hold", **gives(RowView))
def hold_row(change: Change, number: RowNumber, body: Reason | None = None) -> RowView:
    """Put a row on hold. It does not move on or merge until it is released."""
    reason = (body.reason or "").strip() if body else ""
    return change(steering.hold, number, reason or "no reason was given")


@router.post("/rows/{id}/release", **gives(ReleasedRowView))
def release_row(change: Change, number: RowNumber, body: Nothing | None = None) -> ReleasedRowView:
    """Lift a row's holds, wake it if it is blocked on a time or a row, or queue it if it is a complete draft."""
    return change(steering.release, number)


@router.post("/rows/{id}/move", **gives(RowView))
def move_row(change: Change, number: RowNumber, body: NewOwner | None = None) -> RowView:
    """Give a row, with its work so far, to another seat."""
    return change(steering.reassign, number, body.to if body else None)


@router.get("/rows/{id}/cancel", **gives(CancelPreviewView))
def preview_cancel(request: Request, number: RowNumber) -> CancelPreviewView:
    """Say what cancelling a row would do to other rows."""
    return call(request, bulk.preview_cancel, {"numbers": [number]}, None)


@router.post("/rows/{id}/cancel", **gives(CancelledRowView))
def cancel_row(change: Change, number: RowNumber, body: Nothing | None = None) -> CancelledRowView:
    """Cancel a row, with its open children if it is an epic. Its branch is kept."""
    return change(rows.cancel, number)


@router.get("/rows/{id}/revert", **gives(RevertPreview))
def preview_revert_of_row(request: Request, number: RowNumber) -> RevertPreview:
    """Say what reverting a landed row would take out, and what depends on that."""
    return call(request, reverts.preview, [number])


@router.post("/rows/{id}/revert", **gives(RevertView))
def revert_row(change: Change, number: RowNumber, body: RevertOfOne | None = None) -> RevertView:
    """Make a row that takes a landed row back out, and return the new row."""
    body = body or RevertOfOne(shown=None)
    return change(reverts.revert, [number], body.reason, shown=body.shown)


@router.post("/reverts/preview", **gives(RevertPreview))
def preview_revert(request: Request, body: RevertChoice) -> RevertPreview:
    """Say what reverting several rows or a mission would take out, and what depends on that. It changes nothing."""
    return call(request, reverts.preview, body.rows, mission=body.mission, rig=body.rig)


@router.post("/reverts", **gives(RevertView))
def revert(change: Change, body: RevertOfMany) -> RevertView:
    """Make one row that takes several landed rows or a mission back out, and return it."""
    return change(reverts.revert, body.rows, body.reason, mission=body.mission, rig=body.rig, shown=body.shown)
