"""The change of a row or of a mission, as a patch."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from supervisor.host.git import spans
from supervisor.host.git.repository import Git
from supervisor.host.git.spans import Span
from supervisor.model.errors import BadInput, FieldName, RigError
from supervisor.model.proofs import ProofKind
from supervisor.model.rigs import Rig
from supervisor.model.rows import MissionPart, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.ops import OpenTo, operation
from supervisor.rules import races
from supervisor.rules.races import is_kept_blind
from supervisor.session import Session
from supervisor.views.diffs import ChangedFileView, ChangesView, Diff, RowDiffView
from supervisor.work import mission_rows, row_spans
from supervisor.work.races import open_attempts
from supervisor.work.row_access import visible_row

MAX_DIFF = 400_000


class _Change(NamedTuple):
    row: Row
    span: Span
    reviewed: str | None = None
    label: str | None = None


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int, commit: str | None = None, *, since_review: bool = False) -> Diff:
    """Return the start of what the row would land or has landed. With `commit`, it is the change up to that commit.

    With `since_review`, it is only what is new since the last verdict, if there is one.
    """
    row = visible_row(session, number)
    rig = session.context.rig(row.rig)
    change = _change_of(session, rig, row, commit, since_review) if session.context.has_clone(rig) else None
    if not change:
        return {"text": "", "is_cut": False}
    text = session.store.mask(spans.patch(Git(rig.repo), change.span, ())).encode(errors="replace").decode()
    if len(text) <= MAX_DIFF:
        return {"text": text, "is_cut": False}
    return {"text": f"{text[:MAX_DIFF]}\n... (cut short)", "is_cut": True}


@operation(open_to=OpenTo.SEATS)
def whole(
    session: Session,
    number: int | None,
    *,
    mission: str | None = None,
    rig: str | None = None,
    since_review: bool = False,
    paths: Sequence[str] = (),
    stat_width: int = 0,
) -> ChangesView:
    """Return all of a row's change, or that of each row of a mission. `paths` begin at the repository's root."""
    if (number is None) == (mission is None):
        raise BadInput("Name one row, or give ", FieldName("mission"), ". See: rig queue list --all")
    notes: list[str] = []
    if number is None:
        team = session.team(rig)
        rows = _rows_of_mission(session, team, mission or "", notes)
    else:
        rows = [visible_row(session, number)]
        session.require_of(rig, f"Row {number}", rows[0].rig)
        team = session.context.rig(rows[0].rig)
    git = Git(session.require_clone(team).repo)
    views = []
    for row in rows:
        if row.race.is_on and not row.finished:
            changes = _changes_of_race(session, team, row)
            views += [_view(session, git, change, paths, stat_width) for change in changes]
            if not changes:
                notes.append(f"Row {row.id} is racing, and there is no attempt to show yet.")
            continue
        change = _change_of(session, team, row, None, since_review)
        view = _view(session, git, change, paths, stat_width) if change else None
        if view:
            views.append(view)
        note = _note(row, view, since_review=since_review, has_paths=bool(paths))
        if note:
            notes.append(note)
    return {"rows": views, "notes": notes}


def _changes_of_race(session: Session, rig: Rig, row: Row) -> list[_Change]:
    """Find each attempt's change. A seat that may judge them gets them only by their labels."""
    if races.is_picking(row) and not (session.caller and session.caller.name in row.race.seats):
        found = [(_change_of(session, rig, row, one.head, False), one.label) for one in row.race.finalists]
        return [change._replace(label=label) for change, label in found if change]
    attempts = open_attempts(session.store, row)
    if session.caller and is_kept_blind(session.caller, row):
        attempts = [attempt for attempt in attempts if attempt.owner == session.caller.name]
    return list(filter(None, (_change_of(session, rig, attempt, None, False) for attempt in attempts)))


def _rows_of_mission(session: Session, rig: Rig, mission: str, notes: list[str]) -> list[Row]:
    """Pick the rows that together are a mission's change. What is left out is added to the notes."""
    rows = session.store.rows.of_mission(rig.name, mission)
    if not rows:
        mission_rows.require_known(session.store, rig, mission)
    rows = [row for row in rows if row.lands and not row_spans.is_catch_up(row)]
    cancelled = [row for row in rows if row.state == RowState.CANCELLED]
    standing = [row for row in rows if row not in cancelled]
    if cancelled and any(row.head or row.branch for row in standing):
        notes.append(f"Row {listed(row.id for row in cancelled)} was cancelled, and is left out.")
        rows = standing
    # A final row has all that the rows before it landed on the mission's branch, and any rework of that.
    gathered = {number for row in rows if row.part == MissionPart.FINAL for number in row.after}
    rows = [row for row in rows if row.id not in gathered]
    return sorted(rows, key=lambda row: (0, row.moved_at) if row.state == RowState.DONE else (1, row.id))


def _change_of(session: Session, rig: Rig, row: Row, commit: str | None, since_review: bool) -> _Change | None:
    """Find what to compare. It is None if git has no commit of the row."""
    git = Git(rig.repo)
    with suppress(RigError):
        session.context.sharing.receive(rig, row)
    head = git.commit(commit) if commit else None
    span = row_spans.up_to(git, rig, row, head) if head else row_spans.of(git, rig, row)
    if not span or (commit and not head):
        return None
    reviewed = _last_reviewed(session, row) if since_review else None
    if not reviewed:
        return _Change(row, span)
    if not git.commit(reviewed):
        raise RigError(f"git no longer has {reviewed[:12]}, which was reviewed. For all of it: rig diff {row.id}")
    head = head or row_spans.head_of(git, row)
    latest = row_spans.up_to(git, rig, row, head) if head else span
    return _Change(row, spans.since(git, row_spans.up_to(git, rig, row, reviewed), latest), reviewed)


def _last_reviewed(session: Session, row: Row) -> str | None:
    """Return the commit of the latest verdict of a review, whether that passed it or not."""
    kinds = {ProofKind.GITHUB_REVIEW, *row.stage_names(StageKind.REVIEW)}
    return next((proof.commit for proof in reversed(session.store.proofs.of(row.id)) if proof.kind in kinds), None)


def _view(session: Session, git: Git, change: _Change, paths: Sequence[str], stat_width: int) -> RowDiffView:
    row, span, reviewed, label = change
    counts = spans.line_counts(git, span, paths)
    files: list[ChangedFileView] = [{"path": path, "added": added, "removed": gone} for path, added, gone in counts]
    text = session.store.mask(spans.patch(git, span, paths, stat_width))
    return {
        "row": row.id,
        "attempt": label,
        "summary": row.summary,
        "state": row.state,
        "landed": row_spans.landed(git, session.context.rig(row.rig), row) is not None,
        "before": span.before,
        "after": span.after,
        "reviewed": reviewed,
        "files": files,
        "text": f"{text}\n" if text else "",
    }


def _note(row: Row, view: RowDiffView | None, *, since_review: bool, has_paths: bool) -> str | None:
    if not view:
        had_commits = row.head or row.landing.merged
        return f"git no longer has the commits of row {row.id}." if had_commits else f"Row {row.id} has no commits."
    if not view["files"]:
        where = " in those paths" if has_paths else ""
        when = f" since its review of {view['reviewed'][:12]}" if view["reviewed"] else ""
        return f"Row {row.id} has committed no change{where}{when}."
    if since_review and not view["reviewed"]:
        return f"Row {row.id} has had no review, so all of it is shown."
    if row.reverted_by:
        return f"Row {row.id} has since been reverted, by row {row.reverted_by}."
    return None
