"""Which row a caller means, and whether the caller may act on it."""

from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.session import Session
from supervisor.work import witness
from supervisor.work.transitions import find


def changeable_row(session: Session, number: int) -> Row:
    """A seat may not change the terms that it is judged by, or another's rows, unless it leads the team."""
    row = find(session.store, number)
    seat = session.caller
    witness.refuse_other_work(seat)
    built = {row.routing.stage_owners.get(stage.name) for stage in row.stages if stage.kind != StageKind.WORK}
    judged = seat and seat.name in row.authors and (seat.role != "lead" or seat.name in built)
    if seat and (seat.rig != row.rig or judged or (seat.role != "lead" and row.created_by != seat.name)):
        raise RigError(
            f"Row {number} is not yours to change. If it is wrong, say what should change and why with: rig ask"
        )
    return row


def owned_row(session: Session, command: str, number: int | None) -> tuple[Seat, Row]:
    """The caller's row, and the caller as a seat. The human holds a row only by claiming it."""
    store = session.store
    if not session.caller:
        from supervisor.seats import workspace

        mine = [row for row in store.rows.owned_by_user() if number in (None, row.id)]
        here = [
            row
            for row in mine
            if session.folder and session.folder.is_relative_to(session.home.by_hand(row.rig, row.id))
        ]
        if not mine:
            raise RigError(f"`rig {command}` is for a seat, or for a row that you have taken with: rig queue claim")
        if len(here or mine) > 1:
            raise BadInput(f"You hold rows {listed(row.id for row in mine)}. Say which: rig {command} ROW")
        row = (here or mine)[0]
        return workspace.user_as_seat(session.context, session.context.rig(row.rig), row), row
    seat = session.require_seat(command)
    found = store.rows.owned_by(seat.name) if number is None else find(store, number)
    if found is None:
        raise RigError("You hold no row, so there is nothing to do. End your turn.")
    if found.owner != seat.name:
        raise RigError(
            f"Row {found.id} is not yours: it is {found.state} at {found.stage}. Leave it, and see: rig next"
        )
    return seat, found


def landing_row(session: Session, number: int) -> tuple[Rig, Row]:
    row = find(session.store, number)
    if not row.lands:
        raise RigError(f"Row {number} is a {row.flow}, which lands nothing and has no gates.")
    return session.require_clone(session.context.rig(row.rig)), row
