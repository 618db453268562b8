"""Steering rows by hand: asking why one waits, taking one, moving one, and holding one."""

from supervisor.inbox import messages
from supervisor.model.accounts import Stoppage
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Hold, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import one_line
from supervisor.ops import OpenTo, operation
from supervisor.rules import dispatch, holds, races, staffing
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.views.rows import ClaimedRowView, ReleasedRowView, RowView, hold_view, row_view
from supervisor.views.why import WhyView, why_view
from supervisor.work import assign, budgets, holding, queue_state, wakeups
from supervisor.work.races import root_row
from supervisor.work.row_access import changeable_row
from supervisor.work.row_edits import agent_named, refuse_last_reviewer
from supervisor.work.transitions import draft_reason, find, move


@operation(open_to=OpenTo.SEATS)
def why(session: Session, number: int) -> WhyView:
    """Say what a row waits for, and onwards through every row that it waits for."""
    return why_view(session, find(session.store, number))


def _why_not_claim(session: Session, rig: Rig, row: Row, planner: dispatch.Planner, *, named: bool) -> str | None:
    """Say why the caller may not take a row, if they may not."""
    seats = planner.queue.seats
    seat = session.caller
    if row.state != RowState.QUEUED or row.current_stage.kind == StageKind.LAND:
        where = f"it is {row.state} at {row.stage}"
        return f"{where}, with {row.owner}" if row.owner else where
    waiting = planner.obstacles.of(row)
    if waiting:
        return waiting.reason
    if races.is_due(row):
        return "it is to be raced, and rig gives out its attempts"
    if row.attempt_of and (seat or not named):
        return f"it is an attempt at row {row.attempt_of}, and rig gives those out"
    other = dispatch.on_its_branch(row, session.actor, seats)
    if other:
        return f"{other.local_name} is on its branch"
    if seat is None:
        if row.current_stage.kind == StageKind.REVIEW and HUMAN in (*row.authors, *row.race.seats):
            return "you are one of its authors"
        return None if named or not staffing.named_seat(row) else "it is for a seat"
    eligible, _ = staffing.eligible(row, seats, rig.rules, same_family=planner.queue.same_family)
    if any(candidate.name == seat.name for candidate in eligible):
        return _why_quota_forbids(planner, seat, row, eligible, named=named)
    return f"your seat {staffing.objection(row, seat, seats, rig.rules) or 'is not the one that this stage is for'}"


def _why_quota_forbids(
    planner: dispatch.Planner, seat: Seat, row: Row, eligible: list[Seat], *, named: bool
) -> str | None:
    """Hold a seat that asks for work to the rules by which dispatch spends quota."""
    closure = planner.queue.closed.get(seat.name)
    if closure and closure.kind == Stoppage.RESERVE:
        return f"your seat is {closure.reason}"
    if all(allowed.name != seat.name for allowed in planner.may_take_over(row, eligible)):
        return "then only a family that wrote it could review it"
    saving = None if named else planner.free.why_saving_quota(seat, row)
    return f"your seat {saving}" if saving else None


@operation(open_to=OpenTo.SEATS)
def claim(session: Session, number: int | None, rig: str | None) -> ClaimedRowView:
    """Give the caller a row: the one with this number, or else the first that they may take."""
    team = _rig_to_claim_in(session, number, rig)
    session.require_clone(team)
    session.store.database.require_writable()  # Before a worktree is made.
    if session.caller:
        _require_free_to_work(session, team, session.caller)
    planner = dispatch.Planner(queue_state.read(session.store, team))
    claimed = _claim_first(session, team, planner) if number is None else _claim_named(session, team, planner, number)
    if claimed:
        return claimed
    problem = "There is no row for you to claim" if number is None else f"Row {number} has just been taken"
    advice = "End your turn." if session.caller else "See: rig queue list"
    raise RigError(f"{problem}. {advice}")


def _rig_to_claim_in(session: Session, number: int | None, named: str | None) -> Rig:
    if session.caller:
        rig = session.rig(None)
    elif number is None:
        rig = session.rig(named)
    else:
        rig = session.context.rig(find(session.store, number).rig)
    session.require_of(named, "Your seat" if session.caller else f"Row {number}", rig.name)
    return rig


def _require_free_to_work(session: Session, rig: Rig, seat: Seat) -> None:
    owned = session.store.rows.owned_by(seat.name)
    if owned:
        raise RigError(f"You already own row {owned.id}. Finish it first: rig next")
    if rig.state != RigState.UP or budgets.pausing_ask(session.store, rig):
        raise RigError("The team's work is paused. End your turn.")


def _claim_first(session: Session, rig: Rig, planner: dispatch.Planner) -> ClaimedRowView | None:
    """Claim the first row that the caller may take. Losing a race for one only moves on to the next."""
    for row in planner.in_turn():
        if _why_not_claim(session, rig, row, planner, named=False):
            continue
        claimed = _take(session, rig, row)
        if claimed:
            return claimed
        _refuse_with_unsubmitted_work(session)
    return None


def _claim_named(session: Session, rig: Rig, planner: dispatch.Planner, number: int) -> ClaimedRowView | None:
    row = find(session.store, number)
    if row.rig != rig.name:
        raise RigError(f"Row {number} belongs to {row.rig}. Leave it.")
    why_not = _why_not_claim(session, rig, row, planner, named=True)
    if why_not:
        raise RigError(f"Row {number} cannot be claimed: {why_not}. See: rig queue why {number}")
    claimed = _take(session, rig, row)
    if claimed:
        return claimed
    current = find(session.store, number)
    if current.stage != row.stage and current.findings:
        raise RigError(f"Row {number} has gone back to {current.stage}. {current.findings}")
    _refuse_with_unsubmitted_work(session)
    return None


def _take(session: Session, rig: Rig, row: Row) -> ClaimedRowView | None:
    """Make the caller the row's owner. Return None if that did not work, as when another was quicker."""
    context = session.context
    seat = session.caller
    if seat:
        taken = assign.assign_to_seat(context, row, seat, lambda: True, pulled=True)
    else:
        taken = assign.assign_to_user(context, row)
    assignment = session.store.assignments.current(taken.id) if taken else None
    if not taken or not assignment:
        return None
    worktree = (seat or workspace.user_as_seat(context, rig, taken)).worktree
    brief = assignment.brief
    if seat and context.seat(seat.name).focus.next:
        brief = f"Row {taken.id} is yours. End your turn now: its brief comes in a conversation of its own."
    return {**row_view(taken), "brief": brief, "worktree": worktree}


def _refuse_with_unsubmitted_work(session: Session) -> None:
    if session.caller and session.context.seat(session.caller.name).has_unsubmitted_work:
        raise RigError("You have work that is not submitted. First: rig done")


@operation(open_to=OpenTo.SEATS)
def reassign(session: Session, number: int, to: str | None) -> RowView:
    """Move a row to a seat, or away from its owner.

    The old owner loses the row at once, and its files follow when its turn has ended.
    """

    store = session.store
    session.context.sharing.before_user_lets_go(changeable_row(session, number))
    with store.transaction():
        row = changeable_row(session, number)
        rig = session.context.rig(row.rig)
        if row.finished or row.current_stage.kind == StageKind.LAND:
            raise RigError(
                f"Row {number} is {row.state} at {row.stage}, and needs no seat. See: rig queue show {number}"
            )
        if row.race.is_on and not races.is_picking(row):
            raise RigError(f"Row {number} is racing, so move one of its attempts instead. See: rig queue show {number}")
        if row.attempt_of and row.current_stage.kind == StageKind.REVIEW:
            raise RigError(f"Row {number} has been submitted. To choose who picks, move row {row.attempt_of}.")
        seat = session.context.seat(agent_named(session, rig, to)) if to else None
        if seat:
            objection = staffing.objection(row, seat, store.seats.all(rig.name), rig.rules)
            if objection:
                raise RigError(f"{seat.name} cannot review row {number}: it {objection}. Choose another seat.")
            if seat.name == row.owner:
                return row_view(row)
            refuse_last_reviewer(session, row, seat.name)
        if row.owner:
            row = _take_from_owner(session, rig, row, row.owner, avoid_owner=seat is None)
        row = store.rows.update(row, assignee=seat.name if seat else None, destination=None)
        store.log("row.moved", row, session.actor, seat=row.routing.assignee)
    session.wake_for(rig)
    return row_view(row, rig.state)


def _take_from_owner(session: Session, rig: Rig, row: Row, owner: str, *, avoid_owner: bool) -> Row:
    """Queue a row again. If its seat has read the brief, tell the seat and interrupt its turn."""
    store = session.store
    seat = messages.owner_at_work(store, row)
    avoid = (*row.routing.avoid, owner) if avoid_owner else row.routing.avoid
    row = move(store, row, Move.RELEASE, session.actor, f"moved by {session.actor}", avoid=avoid)
    if seat:
        messages.call_off(store, rig, seat, "moved", row)
    return row


@operation(open_to=OpenTo.SEATS)
def hold(session: Session, number: int, reason: str) -> RowView:
    """Put a row on hold. Its owner finishes their stage.

    Any seat may hold a row, as that can let nothing through.
    """
    store = session.store
    reason = one_line(reason, "reason", holds.MAX_REASON)
    with store.transaction():
        row = root_row(store, find(store, number))
        number = row.id
        if session.caller and session.caller.rig != row.rig:
            raise RigError(f"Row {number} belongs to {row.rig}. Leave it.")
        if row.finished or row.landing.sealed:
            state = "reaching the trunk" if row.landing.sealed else row.state
            raise RigError(f"Row {number} is {state}, so it is too late to hold it.")
        row = holding.place(store, row, Hold(session.actor, reason))
    rig = session.context.rig(row.rig)
    session.wake_for(rig)
    return row_view(row, rig.state)


@operation(open_to=OpenTo.SEATS)
def release(session: Session, number: int) -> ReleasedRowView:
    """Lift holds, wake a row that is blocked until a time or on another row, or queue a complete draft.

    A seat lifts its own hold, and the user lifts all.
    """
    store = session.store
    with store.transaction():
        row = find(store, number)
        raced = root_row(store, row)
        if raced.holds:
            row = raced
        rig = session.context.rig(row.rig)
        lifted = holds.liftable(row, session.actor)
        if row.holds and not lifted:
            session.require_human(f"release another's hold ({holds.describe(row.holds)})")
        if lifted:
            row = holding.lift(store, row, lifted, session.actor)
            if wakeups.is_stranded(store, row):
                row = move(store, row, Move.UNBLOCK, session.actor)
        elif changeable_row(session, number).state == RowState.DRAFT:
            reason = draft_reason(row, rig.rules)
            if reason:
                raise RigError(f"Row {number} stays a draft: {reason}")
            row = move(store, row, Move.READY, session.actor)
        elif row.blocked.on_row or row.blocked.until is not None:
            findings = wakeups.findings_with(row, f"{session.actor} woke it early.")
            row = move(store, row, Move.UNBLOCK, session.actor, findings=findings)
        elif row.blocked.on_ask:
            raise RigError(
                f"Row {number} is not on hold. It waits for the answer to ask {row.blocked.on_ask}. See: rig asks"
            )
        else:
            raise RigError(f"Row {number} is not on hold. See: rig queue why {number}")
    session.wake_for(rig)
    return {**row_view(row, rig.state), "lifted": list(map(hold_view, lifted))}
