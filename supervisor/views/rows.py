"""Rows, as callers see them."""

from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.remarks import Lines, Remark, RemarkKind, Side
from supervisor.model.rigs import RigState
from supervisor.model.row_fields import ShownFields
from supervisor.model.rows import Assignment, Ending, Fault, Hold, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import iso
from supervisor.rules import contract, criteria, holds
from supervisor.seats import attachments
from supervisor.session import Session
from supervisor.views.choices import Choices
from supervisor.views.races import AttemptView, attempt_views


class HoldView(TypedDict):
    by: str
    reason: str


class RowView(ShownFields):
    """One piece of work."""

    id: int
    rig: str
    stage: str
    stage_kind: Annotated[str, Choices(StageKind)]
    outcomes: dict[str, str]
    state: Annotated[str, Choices(RowState)]
    reason: str | None
    owner: str | None
    created_by: str
    authors: list[str]
    destination: str | None
    assignee: str | None
    key: str | None
    part: str | None
    base: str
    branch: str | None
    head: str | None
    reverts: list[int]  # They are out only once this row has landed.
    reverted_by: int | None  # Only a revert that has landed, and still stands.
    merged: str | None  # The commit as which it landed. None until it has.
    ending: Annotated[str, Choices(Ending)] | None
    children: list[int]
    attempt_of: int | None  # The row in whose race it is an attempt.
    follows_up: int | None
    plan_file: str | None  # The file that it was imported from.
    plan_tasks: list[str]  # The ids of its tasks there.
    locked: list[str]
    pull: str | None
    notes: dict[str, str]
    findings: str | None
    fault: str | None
    hold: str | None
    holds: list[HoldView]
    not_needed: bool
    contract: dict[str, str]
    criteria: list[str]
    created_at: str
    moved_at: str


class PastStageView(TypedDict):
    """One time that a seat owned the row."""

    stage: str
    seat: str
    outcome: str | None
    summary: str
    started_at: str
    ended_at: str | None


class LinesView(TypedDict):
    """The lines of the diff that a comment is about."""

    path: str
    line: int
    end_line: int
    side: Annotated[str, Choices(Side)]
    commit: str
    quote: str
    label: str


class RemarkView(TypedDict):
    """Words that bear on what the row is to be, as they were said."""

    kind: Annotated[str, Choices(RemarkKind)]
    by: str
    to: str | None
    question: str | None
    text: str
    files: list[str]
    lines: LinesView | None
    at: str


class RowDetailView(RowView):
    """A row, with who has owned it and what was said about it."""

    history: list[PastStageView]
    remarks: list[RemarkView]
    race: list[AttemptView]  # A seat that could build or judge them is not shown them until the race is decided.
    open_revert: int | None  # The row that is to revert it, and has yet to land.


class ClaimedRowView(RowView):
    brief: str
    worktree: str


class CancelledRowView(RowView):
    effects: list[str]  # What that has done to other rows.


class CancelPreviewView(TypedDict):
    """What cancelling these rows would do to other rows."""

    rows: list[int]
    effects: list[str]


class ReleasedRowView(RowView):
    lifted: list[HoldView]


class OwnWorkView(TypedDict):
    """What `rig next` tells a seat."""

    seat: str
    role: str
    worktree: str
    row: RowView | None
    brief: str | None
    note: str | None
    commands: list[str]


def shown_fields(row: Row) -> ShownFields:
    return {
        "summary": row.summary,
        "body": row.body,
        "flow": row.flow,
        "scope": list(row.scope),
        "after": list(row.after),
        "priority": row.priority,
        "mission": row.mission,
        "slice": row.slice,
        "fresh": row.routing.new_conversation_per_seat,
        "model": row.model,
        "effort": row.effort,
        "attempts": row.attempts,
        "verify": list(row.verify),
    }


def row_view(row: Row, rig_state: RigState = RigState.UP, open_asks: Sequence[Ask] = ()) -> RowView:
    return {
        "id": row.id,
        "rig": row.rig,
        **shown_fields(row),
        "stage": row.stage,
        "stage_kind": row.current_stage.kind,
        "outcomes": row.current_stage.outcomes,
        "state": row.state,
        "reason": row_reason(row, rig_state) or _open_question(row, open_asks),
        "owner": row.owner,
        "created_by": row.created_by,
        "authors": list(row.authors),
        "destination": row.destination,
        "assignee": row.routing.assignee,
        "key": row.key,
        "part": row.part or None,
        "base": row.base,
        "branch": row.branch,
        "head": row.head,
        "reverts": list(row.reverts),
        "reverted_by": row.reverted_by,
        "merged": row.landed_as,
        "ending": row.ending,
        "children": list(row.children),
        "attempt_of": row.attempt_of,
        "follows_up": row.follows_up,
        "plan_file": row.plan_entry.file or None,
        "plan_tasks": row.plan_entry.task_ids,
        "locked": list(row.locked_tests.files),
        "pull": row.pull.url or None,
        "notes": row.notes,
        "findings": row.findings or None,
        "fault": row.problems.fault or None,
        "hold": row.hold or None,
        "holds": [hold_view(hold) for hold in row.holds],
        "not_needed": bool(row.exit),
        "contract": contract.fields(row),
        "criteria": criteria.of(row),
        "created_at": iso(row.created_at),
        "moved_at": iso(row.moved_at),
    }


def row_reason(row: Row, rig_state: RigState = RigState.UP) -> str | None:
    """Say why the row is where it is, if anything is known."""
    if row.hold and not row.finished:
        return holds.why_held(row)
    if rig_state != RigState.UP and row.state == RowState.QUEUED:
        return f"the rig is {rig_state}"
    if row.ending == Ending.ON_MISSION_BRANCH:
        return f"{row.reason}. That is its mission's branch: it is not on the trunk yet"
    if row.landed_as and row.problems.fault == Fault.OFF_TRUNK:
        return f"{row.reason}, but {row.base} no longer has it"
    return row.problems.last_error or row.reason or None


def _open_question(row: Row, open_asks: Sequence[Ask]) -> str | None:
    """Name its owner's question. Such a row stays active until other work needs its seat."""
    for ask in open_asks:
        if (ask.kind, ask.row_id, ask.seat) == (AskKind.QUESTION, row.id, row.owner):
            return f"its owner has a question: rig answer {ask.id} TEXT"
    return None


def hold_view(hold: Hold) -> HoldView:
    return {"by": hold.by, "reason": hold.reason}


def row_detail_view(session: Session, row: Row) -> RowDetailView:
    open_revert = session.store.rows.open_revert_of(row)
    return {
        **row_view(row, session.context.rig(row.rig).state, session.store.asks.open(row.rig)),
        "history": [_past_stage_view(past) for past in session.store.assignments.of(row.id)],
        "remarks": [remark_view(session, row, remark) for remark in session.store.remarks.of(row.id)],
        "race": attempt_views(session, row),
        "open_revert": open_revert.id if open_revert else None,
    }


def _past_stage_view(past: Assignment) -> PastStageView:
    return {
        "stage": past.stage,
        "seat": past.seat,
        "outcome": past.outcome,
        "summary": past.summary,
        "started_at": iso(past.started_at),
        "ended_at": iso(past.ended_at),
    }


def remark_view(session: Session, row: Row, remark: Remark) -> RemarkView:
    if session.caller:
        paths = [attachments.copy_for(session.context, session.caller, stored) for stored in remark.files]
    else:
        paths = [attachments.path_of(session.context, row.rig, stored) for stored in remark.files]
    return {
        "kind": remark.kind,
        "by": remark.by,
        "to": remark.to or None,
        "question": remark.question or None,
        "text": remark.text,
        "files": [str(path) for path in paths],
        "lines": _lines_view(remark.lines) if remark.lines.path else None,
        "at": iso(remark.at),
    }


def _lines_view(lines: Lines) -> LinesView:
    return {
        "path": lines.path,
        "line": lines.first,
        "end_line": lines.last,
        "side": lines.side,
        "commit": lines.commit,
        "quote": lines.quote,
        "label": lines.label,
    }
