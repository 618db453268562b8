"""Whether work is going on by itself, so that the machine should stay awake for it."""

from collections.abc import Sequence

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat, SeatState
from supervisor.rules import accounts, submitted
from supervisor.rules.availability import AT_WORK

NOT_MOVING = (SeatState.FAILED, SeatState.STOPPED, SeatState.NEEDS_INPUT)


def seats_are_busy(seats: Sequence[Seat]) -> bool:
    return any(seat.state in AT_WORK for seat in seats)


def rows_are_moving(rig: Rig, rows: Sequence[Row], seats: Sequence[Seat], asks: Sequence[Ask], now: float) -> bool:
    """Say whether any row of a running rig can go on without the user.

    A row that waits for another row does not count, as that one is looked at too.
    """
    # An assumption is only told, and the work goes on.
    awaited = [ask for ask in asks if ask.kind != AskKind.ASSUMPTION]
    asked_rows = {ask.row_id for ask in awaited}
    asked_seats = {ask.seat for ask in awaited if not ask.row_id}
    states = {seat.name: seat.state for seat in seats}
    limited = [seat for seat in seats if seat.limit.until or accounts.reserved(rig, seat, now)]
    recovering = {seat.role for seat in limited if seat.name not in asked_seats}

    def moves(row: Row) -> bool:
        if row.id in asked_rows or row.holds or row.owner == HUMAN:
            return False
        if row.race.is_on and row.state == RowState.ACTIVE and not row.owner:
            return row.race.stalled_at is not None  # Otherwise it waits for its attempts.
        if row.state == RowState.BLOCKED:
            return row.blocked.until is not None
        if row.owner:
            return row.owner not in asked_seats and states.get(row.owner) not in NOT_MOVING
        return _unowned_row_moves(rig, row, recovering)

    return any(map(moves, rows))


def _unowned_row_moves(rig: Rig, row: Row, recovering_roles: set[str]) -> bool:
    """Say whether a row that no seat owns can go on without the user."""
    if row.state == RowState.DRAFT or row.children or row.pull.call:
        return False
    if row.state == RowState.ACTIVE or not row.current_stage.role:  # It is being checked, or landed.
        return True
    return row.current_stage.role in recovering_roles or submitted.is_due(row, rig.rules)
