"""What a row's page and the list of rows show, gathered from the operations."""

import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlencode

from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.row_fields import ROW_FIELDS, Declared, Kind
from supervisor.model.rows import STATE_FILTERS, Row, RowState
from supervisor.model.seats import SeatState
from supervisor.model.settings import StageKind
from supervisor.ops import bulk, diffs, gates, rig_scope, rows, steering, timelines
from supervisor.rules import contract, patch_lines
from supervisor.rules.backlog import TROUBLED
from supervisor.session import Session
from supervisor.views import row_times
from supervisor.views.gates import GateView
from supervisor.views.rows import RowView
from supervisor.web.pages import Frame, TemplateValues
from supervisor.web.requests import MAX_NUMBER
from supervisor.work import diff_lines, other_rigs
from supervisor.work.transitions import find

DIFF_CACHE_SECONDS = 15  # For a branch that is being worked on, because a commit logs no event.
ROWS_A_PAGE = 50


class Editable(NamedTuple):
    """A field in the form that edits a row."""

    declared: Declared
    value: object


def row(session: Session, page_frame: Frame, number: int, rig: str | None) -> TemplateValues:
    if rig is not None:
        rig_scope.confirm(session, rig, {rig_scope.ROW: number})
    shown = timelines.of_row(session, number)
    record = find(session.store, number)
    is_changing = record.state == RowState.ACTIVE and not record.head
    values: TemplateValues = {
        **row_times.times_view(session, record),
        "row": shown,
        "finished": record.finished,
        "unsectioned": contract.outside_sections(record.body),
        "sectioned": bool(contract.sections(record.body)),
        "version": int(time.time() // DIFF_CACHE_SECONDS) if is_changing else f"{record.head}-{record.state}",
        "takes_comments": record.state != RowState.CANCELLED and (record.finished or not record.children),
        "is_racing": record.race.is_on and not record.finished,
    }
    if record.finished:
        return {**values, "gates": [], "asks": []}
    return {**values, **_steering(session, page_frame, record, shown)}


def _steering(session: Session, page_frame: Frame, record: Row, shown: RowView) -> TemplateValues:
    """Gather why an open row waits, and what can be done to it."""
    why = steering.why(session, record.id)
    awaited = {ask for wait in (why, *why["chain"]) for ask in wait["asks"]}
    agents = [seat for seat in session.store.seats.all(record.rig) if seat.is_agent and seat.name != record.owner]
    cancelled = other_rigs.never_coming(session.store, record)
    owner = session.store.seats.get(record.owner) if record.owner else None
    is_parked = record.blocked.on_row or record.blocked.until is not None
    return {
        "why": why,
        "is_owner_troubled": bool(owner and owner.state in (*TROUBLED, SeatState.STOPPED)),
        "asks": [ask for ask in page_frame["every_ask"] if ask["id"] in awaited],
        "gates": _gates(session, record),
        "cancel_effects": bulk.preview_cancel(session, {"numbers": [record.id]}, None)["effects"],
        "can_release": bool(record.holds or is_parked or record.state == RowState.DRAFT),
        "can_move": record.current_stage.kind != StageKind.LAND and not record.children and not _is_in_no_seat(record),
        "agents": agents,
        "lost": cancelled,
        "still_after": [other for other in record.after if other not in cancelled],
        "editable": _editable(record, shown),
    }


def _is_in_no_seat(record: Row) -> bool:
    """Say whether it is a race whose attempts are being built, or an attempt that has been."""
    is_at_review = record.current_stage.kind == StageKind.REVIEW
    return is_at_review if record.attempt_of else record.race.is_on and not is_at_review


def _gates(session: Session, record: Row) -> list[GateView]:
    if record.head and not record.race.is_on:
        with suppress(RigError, OSError):  # It lands nothing, or its repository is gone, as its diff will say.
            return [gate for gate in gates.show(session, record.id) if gate["verdict"] != "not_applicable"]
    return []


def _editable(record: Row, shown: RowView) -> list[Editable]:
    """List the fields that may still be changed. One of the contract that the body gives is edited there."""
    fields = []
    for name, declared in ROW_FIELDS.items():
        if record.branch and not declared.field.editable_once_started:
            continue
        is_in_contract = declared.field.kind is Kind.CONTRACT or name == "budget"
        fields.append(Editable(declared, record.contract.get(name) if is_in_contract else shown.get(name)))
    return fields


def diff(session: Session, number: int, commit: str | None) -> TemplateValues:
    """Read a row's diff, with the commit that a comment on one of its lines is about."""
    try:
        record = find(session.store, number)
        rig = session.context.rig(record.rig)
        if session.context.has_clone(rig):
            commit = diff_lines.commit_shown(Git(rig.repo), record, commit) or commit
        patch = diffs.of_row(session, number, commit)
    except (RigError, OSError) as error:
        return {"files": [], "trouble": f"The diff could not be read. {error}"}
    return {
        "files": patch_lines.files_of(patch["text"]),
        "trouble": "Nothing has been committed." if record.finished else "",
        "cut": patch["is_cut"],
        "commit": commit,
        "checksum": zlib.crc32(f"{commit}{patch['text']}".encode(errors="replace")),
    }


class Filters(NamedTuple):
    """What the list of rows is narrowed by. An empty one narrows nothing."""

    search: str
    state: str
    mission: str
    rig: str


def listing(session: Session, page_frame: Frame, filters: Filters, before: int | None) -> TemplateValues:
    page = rows.list_rows(
        session,
        filters.rig or None,
        state=filters.state or None,
        mission=filters.mission or None,
        search=filters.search,
        everything=True,
        before=before or MAX_NUMBER,
        limit=ROWS_A_PAGE,
        every_rig=True,
    )
    found = page["items"][::-1]
    rigs = [rig["name"] for rig in (*page_frame["rigs"], *page_frame["hidden"])]
    given = {name: value for name, value in filters._asdict().items() if value}
    return {
        "found": found,
        "filters": filters,
        "states": STATE_FILTERS,
        "rig_names": rigs,
        "missions": _missions(session, [filters.rig] if filters.rig else rigs, filters.mission),
        "newest": f"/rows?{urlencode(given)}" if before else None,
        "older": f"/rows?{urlencode({**given, 'before': found[-1]['id']})}" if page["more"] else None,
    }


def _missions(session: Session, rigs: Sequence[str], chosen: str) -> list[str]:
    names = {name for rig in rigs for name, _, _ in session.store.rows.missions(rig)}
    return sorted(filter(None, {*names, chosen}))
