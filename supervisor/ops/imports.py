"""Importing and exporting rows."""

from supervisor.ops import OpenTo, operation
from supervisor.planning.plan_requests import request_for
from supervisor.session import Session
from supervisor.views.imports import ExportedRowView, ImportView, exported_row_view, import_view
from supervisor.views.paging import LARGEST_PAGE, Page, page_of
from supervisor.work import importing


@operation(open_to=OpenTo.SEATS)
def export(session: Session, rig: str | None, *, since: int = 0, limit: int = LARGEST_PAGE) -> Page[ExportedRowView]:
    """List a rig's rows, with all that an import needs to make them again."""
    team = session.rig(rig)
    rows = session.store.rows.following(team.name, since, limit + 1)
    return page_of(rows, limit, lambda row: exported_row_view(team, row), latest=False)


@operation(open_to=OpenTo.SEATS)
def load(
    session: Session,
    text: str,
    name: str,
    rig: str | None,
    dry_run: bool = False,
    mission: str | None = None,
    branch: str | None = None,
) -> ImportView:
    """Import rows from the text of a file. `name` is the file's."""
    team = session.team(rig)
    imported = importing.import_file(
        session, team, text, name, request_for(session, team, text), dry_run, mission, branch
    )
    return {**import_view(imported, dry_run), "branch": imported.branch}
