"""The REST API's rows. Each docstring goes into the OpenAPI document."""

from fastapi import Request

from supervisor.ops import comments, rows
from supervisor.views.rows import RowDetailView, RowView
from supervisor.web.requests import Name, NewRow, Nothing, Number, RowChanges, State, Words
from supervisor.web.routing import Change, Everything, Page, Verbatim, api_router, gives
from supervisor.web.transport import call

router = api_router()


@router.get("/rows", **gives(list[RowView]))
def list_rows(
    page: Page,
    rig: Name | None = None,
    state: State | None = None,
    mission: Name | None = None,
    everything: Everything = False,
) -> Verbatim:
    """List the open rows. Use `state` or `all` to see others."""
    listed = call(
        page.request,
        rows.list_rows,
        rig,
        state=state,
        mission=mission,
        everything=everything,
        since=page.since,
        limit=page.limit,
        every_rig=True,
    )
    return page.reply(listed)


@router.post("/rows", **gives(RowView, 201))
def create_row(change: Change, body: NewRow) -> RowView:
    """Queue a piece of work."""
    return change(rows.create, body.given(), body.rig, body.uploads())


@router.get("/rows/{id}", **gives(RowDetailView))
def show_row(request: Request, id: Number) -> RowDetailView:
    """Show one row. `history` lists the seats that have worked on it."""
    return call(request, rows.show, id)


@router.patch("/rows/{id}", **gives(RowView))
def edit_row(change: Change, id: Number, body: RowChanges) -> RowView:
    """Change the given fields of a row."""
    return change(rows.edit, id, body.changes())


@router.post("/rows/{id}/comments", **gives(RowView))
def comment_on_row(change: Change, id: Number, body: Words) -> RowView:
    """Add a comment to a row, and return that row. If it is done, return a new follow-up row."""
    return change(comments.add, id, body.text, body.uploads())


@router.post("/rows/{id}/cancel", **gives(RowView))
def cancel_row(change: Change, id: Number, body: Nothing | None = None) -> RowView:
    """Cancel a row. Its branch is kept."""
    return change(rows.cancel, id)
