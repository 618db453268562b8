"""Cancelling, holding or releasing many rows at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from supervisor.model.errors import BadInput, RigError
from supervisor.model.names import HUMAN, SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.ops import OpenTo, operation, rows, steering
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work.transitions import find


class Choice(NamedTuple):
    """Rows by number, by range and by filter. The filters narrow the others, or else pick from all open rows."""

    numbers: Sequence[int] = ()
    ranges: Sequence[Sequence[int]] = ()  # The first and the last.
    by: str | None = None
    state: str | None = None
    mission: str | None = None
    priority: str | None = None
    held: bool = False


@operation(open_to=OpenTo.SEATS)
def cancel(session: Session, choice: Data, rig: str | None, dry_run: bool) -> Data:
    return _each(session, *_chosen(session, Choice(**choice), rig), rows.cancel, dry_run)


@operation(open_to=OpenTo.SEATS)
def hold(session: Session, choice: Data, rig: str | None, dry_run: bool, reason: str) -> Data:
    found, chosen = _chosen(session, Choice(**choice), rig)
    return _each(session, found, chosen, lambda caller, number: steering.hold(caller, number, reason), dry_run)


@operation(open_to=OpenTo.SEATS)
def release(session: Session, choice: Data, rig: str | None, dry_run: bool) -> Data:
    """A range or a filter lifts holds. It wakes parked rows or queues drafts only if it names that state."""
    wanted = Choice(**choice)
    found, chosen = _chosen(session, wanted, rig)
    if wanted.state not in (RowState.BLOCKED, RowState.DRAFT):
        chosen = [row for row in chosen if row.holds or row.id in wanted.numbers]
    return _each(session, found, chosen, steering.release, dry_run)


def _chosen(session: Session, choice: Choice, rig: str | None) -> tuple[Rig, list[Row]]:
    store = session.store
    found = session.team(rig)
    if not any(choice):
        raise BadInput("Name the rows, or give a filter such as --mission. See: rig queue list")
    named = [find(store, number) for number in choice.numbers]
    for row in named:
        session.require_of(found.name, f"Row {row.id}", row.rig)
    pool = store.rows.open(found.name)
    if choice.numbers or choice.ranges:
        pool = [*named, *(row for row in pool if any(first <= row.id <= last for first, last in choice.ranges))]
    if choice.by not in (None, HUMAN, SUPERVISOR, *(row.created_by for row in pool)):
        choice = choice._replace(by=session.seat(choice.by or "", found.name).name)
    by_number = {row.id: row for row in pool if _fits(row, choice)}
    return found, [by_number[number] for number in sorted(by_number)]


def _fits(row: Row, choice: Choice) -> bool:
    wanted = (choice.by, choice.state, choice.mission, choice.priority)
    has = (row.created_by, row.state, row.mission, row.priority)
    is_alike = all(one in (None, other) for one, other in zip(wanted, has, strict=True))
    return is_alike and (bool(row.holds) or not choice.held)


def _each(
    session: Session, rig: Rig, chosen: Sequence[Row], act: Callable[[Session, int], Data], dry_run: bool
) -> Data:
    """All or none, so that the supervisor starts none of them in between."""
    if dry_run:
        return {"rows": [payloads.row(row, rig.state) for row in chosen]}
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
    return {"rows": changed}
