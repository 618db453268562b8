"""Cancelling, holding or releasing many rows at once."""

from collections.abc import Callable, Sequence

from typing_extensions import TypedDict

from supervisor.model.errors import BadInput, RigError
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.ops import OpenTo, operation, rows, steering
from supervisor.rules.cancelling import describe
from supervisor.rules.races import without_attempts
from supervisor.session import Session
from supervisor.views.rows import CancelPreviewView, RowView, row_view
from supervisor.work import cancelling
from supervisor.work.transitions import find


class RowChoice(TypedDict, total=False):
    """Rows by number, by range and by filter. The filters narrow the others, or else pick from all open rows."""

    numbers: list[int]
    ranges: list[list[int]]  # Each is a first and a last number.
    by: str | None
    state: str | None
    mission: str | None
    priority: str | None
    held: bool


@operation(open_to=OpenTo.SEATS)
def cancel(session: Session, choice: RowChoice, rig: str | None, dry_run: bool) -> list[RowView]:
    team = session.team(rig)
    return _change_all(session, team, _chosen(session, choice, team), rows.cancel, dry_run)


@operation(open_to=OpenTo.SEATS)
def preview_cancel(session: Session, choice: RowChoice, rig: str | None) -> CancelPreviewView:
    """Say what cancelling these rows would do to other rows. Nothing is changed."""
    numbers = choice.get("numbers")
    team = session.rig(find(session.store, numbers[0]).rig if numbers and not rig else rig)
    chosen = [row.id for row in _chosen(session, choice, team)]
    return {"rows": chosen, "effects": describe(cancelling.effects_of(session.store, team.name, chosen))}


@operation(open_to=OpenTo.SEATS)
def hold(session: Session, choice: RowChoice, rig: str | None, dry_run: bool, reason: str) -> list[RowView]:
    team = session.team(rig)
    chosen = _chosen(session, choice, team)
    return _change_all(session, team, chosen, lambda caller, number: steering.hold(caller, number, reason), dry_run)


@operation(open_to=OpenTo.SEATS)
def release(session: Session, choice: RowChoice, rig: str | None, dry_run: bool) -> list[RowView]:
    """Lift holds. A range or a filter wakes blocked rows or queues drafts only if it names that state."""
    team = session.team(rig)
    chosen = _chosen(session, choice, team)
    if choice.get("state") not in (RowState.BLOCKED, RowState.DRAFT):
        chosen = [row for row in chosen if row.holds or row.id in choice.get("numbers", [])]
    return _change_all(session, team, chosen, steering.release, dry_run)


def _chosen(session: Session, choice: RowChoice, rig: Rig) -> list[Row]:
    """Return the rows that a choice means, in the order of their numbers."""
    if not any(choice.values()):
        raise BadInput("Name the rows, or give a filter such as --mission. See: rig queue list")
    named = [find(session.store, number) for number in choice.get("numbers", [])]
    for row in named:
        session.require_of(rig.name, f"Row {row.id}", row.rig)
    candidates = without_attempts(session.store.rows.open(rig.name))
    ranges = choice.get("ranges", [])
    if named or ranges:
        in_range = [row for row in candidates if any(first <= row.id <= last for first, last in ranges)]
        candidates = [*named, *in_range]
    creator = choice.get("by")
    if creator is not None and creator not in (HUMAN, SUPERVISOR, *(row.created_by for row in candidates)):
        choice = {**choice, "by": session.seat(creator, rig.name).name}
    by_number = {row.id: row for row in candidates if _matches_filters(row, choice)}
    return [by_number[number] for number in sorted(by_number)]


def _matches_filters(row: Row, choice: RowChoice) -> bool:
    if choice.get("held") and not row.holds:
        return False
    return (
        choice.get("by") in (None, row.created_by)
        and choice.get("state") in (None, row.state)
        and choice.get("mission") in (None, row.mission)
        and choice.get("priority") in (None, row.priority)
    )


def _change_all(
    session: Session, rig: Rig, chosen: Sequence[Row], act: Callable[[Session, int], RowView], dry_run: bool
) -> list[RowView]:
    """Change all of the rows or none, so that the supervisor starts none of them in between."""
    if dry_run:
        return [row_view(row, rig.state) for row in chosen]
    quiet = session.quietly()
    changed = []
    with session.store.transaction():
        for row in chosen:
            try:
                changed.append(act(quiet, row.id))
            except RigError as error:
                raise RigError(f"{error}\nNo row was changed. Leave out row {row.id}.") from None
    if changed:
        session.wake_for(rig)
    return changed
