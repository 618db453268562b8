"""What a brief shows of the rows of other rigs that its row comes after. The seat's worktree has none of that work."""

from typing import NamedTuple

from supervisor.context import Context
from supervisor.host.git import spans
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import clean, excerpt, listed
from supervisor.rules.transitions import Move
from supervisor.store.store import Store
from supervisor.work import mission_rows, row_spans

# A brief is typed in full only up to 16 KiB. The rows share these bytes, and commands show the rest.
MOST_TOLD = 4
REQUEST_BYTES = 1200
RESULT_BYTES = 800
DIFF_BYTES = 3000
MOST_FILES = 15


class EarlierRow(NamedTuple):
    id: int
    rig: str
    summary: str
    request: str
    result: str  # What its last author said of it.
    commit: str  # Empty if it landed nothing.
    branch: str
    files: str
    diff: str  # Empty if this host cannot read it.


class EarlierWork(NamedTuple):
    rows: list[EarlierRow]
    others: str  # The numbers of those that there is no room for.


def for_brief(context: Context, row: Row) -> EarlierWork:
    store = context.store
    numbers = sorted(store.rows.outside(row.rig, set(row.after)))
    done = [part for number in numbers for part in _done_parts(store, number)]
    told = done[:MOST_TOLD]
    return EarlierWork(
        [_tell(context, other, len(told)) for other in told], listed((other.id for other in done[MOST_TOLD:]), 30)
    )


def _done_parts(store: Store, number: int) -> list[Row]:
    """Return the row if it is done. An epic has no change of its own, so its children stand for it."""
    row = store.rows.get(number)
    if not row or row.state != RowState.DONE:
        return []
    return [part for child in row.children for part in _done_parts(store, child)] or [row]


def _tell(context: Context, row: Row, sharing: int) -> EarlierRow:
    store = context.store
    rig = context.rig(row.rig)
    landed = mission_rows.final_row_of(store, row) or row
    files, diff = _change(context, rig, row)
    request = "\n\n".join([row.body, *(f"{name}: {text}" for name, text in row.contract.items() if text)])
    return EarlierRow(
        id=row.id,
        rig=row.rig,
        summary=excerpt(row.summary, 200),
        request=_cut(request.strip(), REQUEST_BYTES // sharing),
        result=_cut(_result(store, row), RESULT_BYTES // sharing),
        commit=(landed.landed_as or "")[:12] if row.landed_as else "",
        branch=landed.base,
        files=_cut(files, RESULT_BYTES // sharing),
        diff=_cut(diff, DIFF_BYTES // sharing),
    )


def _result(store: Store, row: Row) -> str:
    working = {stage.name for stage in row.stages if stage.kind != StageKind.REVIEW}
    for past in reversed(store.assignments.of(row.id)):
        if past.stage in working and past.outcome in (Move.ADVANCE, Move.DIVERT):
            return past.summary
    return row.reason


def _change(context: Context, rig: Rig, row: Row) -> tuple[str, str]:
    """Return the files that a row changed, and its diff. Without its repository, the store still has some names."""
    noted = row.landing.changed
    unnamed = noted.total - len(noted.names)
    from_store = ", ".join(noted.names) + (f" and {unnamed} more" if unnamed > 0 else "")
    if not row.landed_as or not context.has_clone(rig):
        return from_store, ""
    try:
        context.sharing.receive(rig, row)
        git = Git(rig.repo)
        span = row_spans.landed(git, rig, row)
        if not span:
            return from_store, ""
        files = listed((path for path, _, _ in spans.line_counts(git, span, ())), MOST_FILES)
        return files, context.store.mask(spans.patch(git, span, ()))
    except (RigError, OSError):  # Trouble with that repository must not keep this rig's row from starting.
        return from_store, ""


def _cut(text: str, most_bytes: int) -> str:
    encoded = text.encode(errors="replace")
    kept = clean(encoded[:most_bytes].decode(errors="ignore"))
    return kept if len(encoded) <= most_bytes else f"{kept}\n(It goes on.)"
