"""What an import has added, and the rows of an export."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig
from supervisor.model.row_fields import ShownFields
from supervisor.model.rows import Row
from supervisor.model.text import iso
from supervisor.rules import missions
from supervisor.views.rows import shown_fields
from supervisor.work.import_matching import export_key
from supervisor.work.importing import Imported
from supervisor.work.plan_importing import ImportedPlan


class ImportedRowView(TypedDict):
    id: int
    key: str | None
    state: str
    summary: str
    flow: str
    after: list[int]
    verify: list[str]
    hold: str | None


class ImportView(TypedDict):
    added: int
    existing: int
    dry_run: bool
    notes: list[str]
    rows: list[ImportedRowView]


class StopView(TypedDict):
    """A place at which the plan asks the user whether to go on."""

    text: str
    rows: list[int]


class SkippedView(TypedDict):
    """A box that was not taken as a task."""

    line: int
    text: str
    why: str


class ImportedPlanView(TypedDict):
    file: str
    format: str
    mission: str | None
    branch: str | None
    rows: list[ImportedRowView]  # Those that are open, new or not.
    waves: list[list[int]]  # Neither a row that is on hold, nor one that only has children, is in any.
    stops: list[StopView]
    skipped: list[SkippedView]


class FileImportView(ImportView):
    branch: str | None  # The mission's.
    updated: list[ImportedRowView]
    closed: list[ImportedRowView]  # They are done or cancelled in the file.
    removed: list[ImportedRowView]  # They are no longer in the file, and so are cancelled.
    plans: list[ImportedPlanView]


class ExportedHoldView(TypedDict):
    by: str
    reason: str
    cause: str


class ExportedRowView(ShownFields):
    """All that an import needs to make the row again."""

    id: int
    contract: dict[str, str]
    state: str
    children: list[int]
    hold: str
    holds: list[ExportedHoldView]
    pause: str
    pause_is_step: bool
    key: str
    base: str | None
    created_at: str


def import_view(imported: Imported, dry_run: bool) -> ImportView:
    return {
        "added": len(imported.added),
        "existing": imported.existing,
        "dry_run": dry_run,
        "notes": imported.notes,
        "rows": [_imported_row_view(row) for row in imported.added],
    }


def _imported_row_view(row: Row) -> ImportedRowView:
    return {
        "id": row.id,
        "key": row.key,
        "state": row.state,
        "summary": row.summary,
        "flow": row.flow,
        "after": list(row.after),
        "verify": list(row.verify),
        "hold": row.hold or None,
    }


def file_import_view(plans: Sequence[ImportedPlan], notes: list[str], dry_run: bool) -> FileImportView:
    results = [plan.imported for plan in plans]
    for plan in plans:
        notes += [f"{plan.name}: {note}" if len(plans) > 1 else note for note in plan.imported.notes]
    return {
        "added": sum(len(result.added) for result in results),
        "existing": sum(result.existing for result in results),
        "dry_run": dry_run,
        "notes": notes,
        "rows": [_imported_row_view(row) for result in results for row in result.added],
        "branch": plans[0].branch if len({plan.branch for plan in plans}) == 1 else None,
        "updated": [_imported_row_view(row) for result in results for row in result.updated],
        "closed": [_imported_row_view(row) for result in results for row in result.closed],
        "removed": [_imported_row_view(row) for result in results for row in result.removed],
        "plans": [_imported_plan_view(plan) for plan in plans],
    }


def _imported_plan_view(plan: ImportedPlan) -> ImportedPlanView:
    rows = list({row.id: row for row in plan.imported.rows.values() if not row.finished}.values())
    stops: dict[str, list[int]] = {}
    for row in rows:
        if row.pause:
            stops.setdefault(row.pause, []).append(row.id)
    return {
        "file": plan.name,
        "format": plan.reading.format,
        "mission": plan.reading.mission or None,
        "branch": plan.branch,
        "rows": [_imported_row_view(row) for row in rows],
        "waves": missions.waves(missions.predecessors([row for row in rows if not row.hold])),
        "stops": [{"text": text, "rows": numbers} for text, numbers in stops.items()],
        "skipped": [{"line": box.line, "text": box.text, "why": box.why} for box in plan.reading.skipped],
    }


def exported_row_view(rig: Rig, row: Row) -> ExportedRowView:
    return {
        "id": row.id,
        **shown_fields(row),
        "contract": row.contract,
        "state": row.state,
        "children": list(row.children),
        "hold": row.hold,
        "holds": [{"by": hold.by, "reason": hold.reason, "cause": hold.cause} for hold in row.holds],
        "pause": row.pause,
        "pause_is_step": row.pause_is_step,
        "key": export_key(row),
        "base": None if row.base == rig.rules.trunk else row.base,
        "created_at": iso(row.created_at),
    }
