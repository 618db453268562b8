"""Importing and exporting rows."""

from collections.abc import Sequence

from supervisor.imports.item import require_few_enough
from supervisor.imports.upload import Upload, of_text
from supervisor.model.errors import BadInput, NoTasks
from supervisor.ops import OpenTo, operation
from supervisor.planning.plan_requests import request_for
from supervisor.session import Session
from supervisor.views.imports import ExportedRowView, FileImportView, exported_row_view, file_import_view
from supervisor.views.paging import LARGEST_PAGE, Page, page_of
from supervisor.work import importing, plan_importing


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
) -> FileImportView:
    """Import rows from a text that is in no file. `name` is what errors call it."""
    return load_files(session, [of_text(text, name)], rig, dry_run, mission, branch)


@operation(open_to=OpenTo.SEATS)
def load_files(
    session: Session,
    uploads: Sequence[Upload],
    rig: str | None,
    dry_run: bool = False,
    mission: str | None = None,
    branch: str | None = None,
) -> FileImportView:
    """Import rows from plans and exports: from all of them, or from none."""
    team = session.team(rig)
    if branch and len(uploads) > 1 and not mission:
        raise BadInput(f"A branch is for one mission, and these are {len(uploads)} plans. Name one, or add --mission.")
    readings = []
    notes = []
    for upload in uploads:
        try:
            readings.append((upload, plan_importing.read(upload, mission)))
        except NoTasks:
            if len(uploads) == 1:
                raise
            notes.append(f"{upload['name']} has no tasks, so it was left out.")
    require_few_enough(sum(len(reading.items) for _, reading in readings), "That folder")
    request = request_for(session, team, uploads[0]["files"][0]["text"]) if readings else []
    quiet = session.quietly()
    plans = []
    with importing.rolled_back(session.store) if dry_run else session.store.transaction():
        for upload, reading in readings:
            matched = plan_importing.match(session, team, upload, reading, mission)
            plans.append(plan_importing.apply(quiet, team, matched, request, branch))
    if not dry_run:
        session.wake_for(team)
    return file_import_view(plans, notes, dry_run)
