"""Which row a caller means, and whether the caller may act on it."""

from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules.races import is_kept_blind
from supervisor.session import Session
from supervisor.work import races
from supervisor.work.transitions import find


def changeable_row(session: Session, number: int) -> Row:
    """Return the row, if the caller may edit it."""
    row = find(session.store, number)
    seat = session.caller
    if seat:
        from supervisor.work import witness  # Late, as the user's commands need nothing of missions.

        witness.refuse_other_work(seat)
    if seat and not _may_change(seat, races.root_row(session.store, row)):
        raise RigError(
            f"Row {number} is not yours to change. If it is wrong, say what should change and why with: rig ask"
        )
    return row


def _may_change(seat: Seat, row: Row) -> bool:
    """Say whether a seat may edit a row. None may change the terms that it is judged by, and only a lead another's."""
    if seat.rig != row.rig or seat.name in row.race.seats:
        return False
    is_author = seat.name in row.authors
    if seat.role != "lead":
        return row.created_by == seat.name and not is_author
    builders = {row.routing.stage_owners.get(stage.name) for stage in row.stages if stage.kind != StageKind.WORK}
    return not (is_author and seat.name in builders)


def is_hidden(session: Session, row: Row) -> bool:
    """Say whether a row is an attempt that the caller, who may pick among them or builds another, must not read yet."""
    seat = session.caller
    if not seat or not row.attempt_of or row.owner == seat.name or seat.name in row.routing.stage_owners.values():
        return False
    return is_kept_blind(seat, races.root_row(session.store, row))


def visible_row(session: Session, number: int) -> Row:
    """Return the row, if the caller may read it."""
    row = find(session.store, number)
    if is_hidden(session, row):
        raise RigError(
            f"Row {number} is another seat's attempt at row {row.attempt_of}, which is still racing. Leave it."
        )
    return row


def refuse_look_at_entrant(session: Session, target: Seat) -> None:
    """Keep a seat that builds or judges an attempt from reading the pane or messages of another in the same race."""
    owned = session.store.rows.owned_by(session.actor) if session.caller else None
    if owned and target.name != session.actor and target.name in races.root_row(session.store, owned).race.seats:
        raise RigError("That seat's work is closed to you until your row's race is decided. Go on without it.")


def owned_row(session: Session, command: str, number: int | None) -> tuple[Seat, Row]:
    """Return the caller as a seat, and the row that it owns."""
    if not session.caller:
        return _claimed_row(session, command, number)
    seat = session.require_seat(command)
    row = session.store.rows.owned_by(seat.name) if number is None else find(session.store, number)
    if row is None:
        raise RigError("You own no row, so there is nothing to do. End your turn.")
    if row.owner != seat.name:
        raise RigError(f"Row {row.id} is not yours: it is {row.state} at {row.stage}. Leave it, and see: rig next")
    return seat, row


def _claimed_row(session: Session, command: str, number: int | None) -> tuple[Seat, Row]:
    """Find the row that the user has claimed. Among several, the current folder decides."""
    from supervisor.seats import workspace  # Late, as it loads GitPython.

    claimed = [row for row in session.store.rows.owned_by_user() if number in (None, row.id)]
    if not claimed:
        raise RigError(f"`rig {command}` is for a seat, or for a row that you have taken with: rig queue claim")
    folder = session.folder
    here = [row for row in claimed if folder and folder.is_relative_to(session.home.by_hand(row.rig, row.id))]
    row, *others = here or claimed
    if others:
        raise BadInput(f"You own rows {listed(other.id for other in claimed)}. Say which: rig {command} ROW")
    return workspace.user_as_seat(session.context, session.context.rig(row.rig), row), row


def landing_row(session: Session, number: int) -> tuple[Rig, Row]:
    """Return a row that is to land, and its rig. Any other row is refused."""
    row = visible_row(session, number)
    if not row.lands:
        raise RigError(f"Row {number} is a {row.flow}, which lands nothing and has no gates.")
    return session.require_clone(session.context.rig(row.rig)), row
