"""What an import has added, and the rows of an export."""

from typing import NotRequired

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig
from supervisor.model.row_fields import ShownFields
from supervisor.model.rows import Row
from supervisor.model.text import iso
from supervisor.views.rows import shown_fields
from supervisor.work.importing import Imported, export_key


class ImportedRowView(TypedDict):
    id: int
    key: str | None
    state: str
    summary: str
    flow: str
    after: list[int]
    verify: list[str]


class ImportView(TypedDict):
    added: int
    existing: int
    dry_run: bool
    notes: list[str]
    rows: list[ImportedRowView]
    branch: NotRequired[str | None]  # The mission's, for an import from a file.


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
