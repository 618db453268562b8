"""Steering rows by hand: asking why one waits, taking one, moving one, and holding one."""

from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Hold, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.text import listed, one_line
from supervisor.ops import OpenTo, operation
from supervisor.rules import dispatch, holds, staffing
from supervisor.rules.transitions import Move
from supervisor.session import Session
from supervisor.views.rows import ClaimedRowView, ReleasedRowView, RowView, hold_view, row_view
from supervisor.views.why import WhyView, why_view
from supervisor.work import board, holding, wakeups
from supervisor.work.row_access import changeable_row
from supervisor.work.row_edits import agent_named, refuse_last_reviewer
from supervisor.work.transitions import draft_reason, find, move


@operation(open_to=OpenTo.SEATS)
def why(session: Session, number: int) -> WhyView:
    """Say what a row waits for, and onwards through every row that it waits for."""
    return why_view(session, find(session.store, number))


def _why_not_claim(session: Session, rig: Rig, row: Row, planner: dispatch.Planner, *, named: bool) -> str | None:
    """Why the caller may not take a row."""
    seats = planner.board.seats
    seat = session.caller
    if row.state != RowState.QUEUED or row.current_stage.kind == StageKind.LAND:
        return f"it is {row.state} at {row.stage}" + f", with {row.owner}" * bool(row.owner)
    waiting = planner.held_back(row)
    if waiting:
        return waiting.reason
    other = dispatch.on_its_branch(row, session.actor, seats)
    if other:
        return f"{other.local_name} is on its branch"
    if seat is None:
        if row.current_stage.kind == StageKind.REVIEW and HUMAN in row.authors:
            return "you are one of its authors"
        return None if named or not staffing.named_seat(row) else "it is for a seat"
    if seat.name in {
        one.name for one in staffing.eligible(row, seats, rig.rules, same_family=planner.board.same_family)[0]
    }:
        return None
    return f"your seat {staffing.objection(row, seat, seats, rig.rules) or 'is not the one that this stage is for'}"


@operation(open_to=OpenTo.SEATS)
def claim(session: Session, number: int | None, rig: str | None) -> ClaimedRowView:
    """The first row that the caller may take. Losing a race for one only moves on to the next."""
    from supervisor.seats import workspace
    from supervisor.work import assign, budgets

    store = session.store
    context = session.context
    seat = session.caller
    found = (
        context.rig(find(store, number).rig) if number is not None and not seat else session.rig(None if seat else rig)
    )
    session.require_of(rig, "Your seat" if seat else f"Row {number}", found.name)
    session.require_clone(found)
    store.database.require_writable()  # Before a worktree is made.
    if seat and (held := store.rows.owned_by(seat.name)):
        raise RigError(f"You already hold row {held.id}. Finish it first: rig next")
    if seat and (found.state != RigState.UP or budgets.pausing_ask(store, found)):
        raise RigError("The team's work is paused. End your turn.")
    current = board.read(store, found)
    planner = dispatch.Planner(current)
    if number is not None and (row := find(store, number)).rig != found.name:
        raise RigError(f"Row {number} belongs to {row.rig}. Leave it.")
    for row in [find(store, number)] if number is not None else dispatch.in_turn(current):
        why_not = _why_not_claim(session, found, row, planner, named=number is not None)
        if why_not:
            if number is not None:
                raise RigError(f"Row {number} cannot be claimed: {why_not}. See: rig queue why {number}")
            continue
        taken = (
            assign.assign_to_seat(context, row, seat, lambda: True, pulled=True)
            if seat
            else assign.assign_to_user(context, row)
        )
        if taken and (assignment := store.assignments.current(taken.id)):
            worktree = (seat or workspace.user_as_seat(context, found, taken)).worktree
            brief = assignment.brief
            if seat and context.seat(seat.name).focus.next:
                brief = f"Row {taken.id} is yours. End your turn now: its brief comes in a conversation of its own."
            return {**row_view(taken), "brief": brief, "worktree": worktree}
        if number is not None and (now := find(store, number)).stage != row.stage and now.findings:
            raise RigError(f"Row {number} has gone back to {now.stage}. {now.findings}")
        if seat and context.seat(seat.name).has_unsubmitted_work:
            raise RigError("You have work that is not handed in. First: rig done")
    nothing = "There is no row for you to claim" if number is None else f"Row {number} has just been taken"
    raise RigError(f"{nothing}. {'End your turn.' if seat else 'See: rig queue list'}")


@operation(open_to=OpenTo.SEATS)
def reassign(session: Session, number: int, to: str | None) -> RowView:
    """The old holder is fenced out at once, and its files follow when its turn has ended."""

    store = session.store
    session.context.sharing.before_user_lets_go(changeable_row(session, number))
    with store.transaction():
        row = before = changeable_row(session, number)
        rig = session.context.rig(row.rig)
        if row.finished or row.current_stage.kind == StageKind.LAND:
            raise RigError(
                f"Row {number} is {row.state} at {row.stage}, and needs no seat. See: rig queue show {number}"
            )
        seat = session.context.seat(agent_named(session, rig, to)) if to else None
        if seat and (objection := staffing.objection(row, seat, store.seats.all(rig.name), rig.rules)):
            raise RigError(f"{seat.name} cannot review row {number}: it {objection}. Choose another seat.")
        if seat and seat.name == row.owner:
            return row_view(row)
        if seat:
            refuse_last_reviewer(session, row, seat.name)
        if row.owner:
            unread = messages.brief_is_unread(store, row)
            avoid = row.routing.avoid if seat else (*row.routing.avoid, row.owner)
            row = move(store, row, Move.RELEASE, session.actor, f"moved by {session.actor}", avoid=avoid)
            old = store.seats.get(before.owner)
            if old and not unread:
                messages.notify(store, rig, old, "moved", {"row": row})
                launch = store.launches.get(old.launch)
                if launch:
                    store.launches.update(launch, interrupt=True)
        row = store.rows.update(row, assignee=seat and seat.name, destination=None)
        store.log("row.moved", row, session.actor, seat=row.routing.assignee)
    session.wake_for(rig)
    return row_view(row, rig.state)


@operation(open_to=OpenTo.SEATS)
def hold(session: Session, number: int, reason: str) -> RowView:
    """Whoever has it finishes their stage. Any seat may hold a row, as that can let nothing through."""
    store = session.store
    reason = one_line(reason, "reason", holds.MAX_REASON)
    with store.transaction():
        row = find(store, number)
        if session.caller and session.caller.rig != row.rig:
            raise RigError(f"Row {number} belongs to {row.rig}. Leave it.")
        if row.finished or row.landing.sealed:
            raise RigError(
                f"Row {number} is {'reaching the trunk' if row.landing.sealed else row.state}, so "
                "it is too late to hold it."
            )
        row = holding.place(store, row, Hold(session.actor, reason))
    rig = session.context.rig(row.rig)
    session.wake_for(rig)
    return row_view(row, rig.state)


@operation(open_to=OpenTo.SEATS)
def release(session: Session, number: int) -> ReleasedRowView:
    """Lift holds, wake a row that is parked until a time or on another row, or queue a draft that is whole.

    A seat lifts its own hold, and the user lifts all.
    """
    store = session.store
    with store.transaction():
        row = find(store, number)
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
            row = move(
                store,
                row,
                Move.UNBLOCK,
                session.actor,
                findings=wakeups.findings_with(row, f"{session.actor} woke it early."),
            )
        else:
            asks = listed(filter(None, [row.blocked.on_ask]))
            raise RigError(
                f"Row {number} is not on hold. "
                + (f"It waits for: rig answer {asks}" if asks else f"See: rig queue why {number}")
            )
    session.wake_for(rig)
    return {**row_view(row, rig.state), "lifted": list(map(hold_view, lifted))}
