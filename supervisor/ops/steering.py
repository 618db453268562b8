"""Steering rows by hand: asking why one waits, taking one, moving one, and holding one."""

from collections.abc import Sequence

from supervisor.inbox import messages
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Hold, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed, one_line
from supervisor.ops import OpenTo, operation
from supervisor.rules import availability, dispatch, holds, staffing
from supervisor.rules.transitions import Move
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work import board, holding, wakeups
from supervisor.work.row_access import changeable_row
from supervisor.work.row_edits import agent_named, refuse_last_reviewer
from supervisor.work.transitions import find, lacking, move

MAX_CHAIN = 50


@operation(open_to=OpenTo.SEATS)
def why(session: Session, number: int) -> Data:
    """From the rules that dispatch uses, and onwards through every row that it waits for."""
    from supervisor.work import budgets

    store = session.store
    row = find(session.store, number)
    rig = session.context.rig(row.rig)
    seats = store.seats.all(rig.name)
    engaged = _engaged_seats(session, seats)
    current = board.read(store, rig, seats=seats, engaged=engaged)
    planner = dispatch.Planner(current)
    decisions = {decision.row.id: decision for decision in planner.plan()}
    stopped = f"the rig is {rig.state}" if rig.state != RigState.UP else ""
    if not stopped and (halt := budgets.halt(store, rig)):
        stopped = budgets.halted(halt)
    stopped = stopped or ("" if session.watching()(rig.leader) else "the supervisor is down: rig supervisor start")

    def link(one: Row) -> Data:
        decision = decisions.get(one.id)
        holder = store.seats.get(one.owner)
        reason = one.problems.last_error or (decision.reason if decision else payloads.row(one)["reason"]) or one.state
        if one.owner:
            reason = f"{one.owner} holds it" + (f", and is {holder.state}: {holder.reason}" if holder else "")
        elif stopped and one.state == RowState.QUEUED:
            reason = stopped + ("" if not decision or decision.seat else f"; besides, it {reason.removeprefix('it ')}")
        waits_for = list(decision.waits_for if decision else filter(None, [one.blocked.on_row]))
        asks = [ask.id for ask in store.asks.open(rig.name) if ask.row_id == one.id or ask.id == one.blocked.on_ask]
        return {
            "id": one.id,
            "summary": one.summary,
            "state": one.state,
            "stage": one.stage,
            "reason": reason,
            "waits_for": waits_for,
            "asks": asks,
        }

    chain = {number: link(row)}
    queue = list(chain[number]["waits_for"])
    while queue and len(chain) < MAX_CHAIN:
        other = queue.pop(0)
        if other not in chain:
            chain[other] = link(find(store, other))
            queue += chain[other]["waits_for"]
    able = {seat.name for seat in staffing.eligible(row, seats, rig.rules, same_family=current.same_family)[0]}
    chosen = decisions[number].seat if number in decisions and not stopped else None
    if stopped:  # Nothing of the plan is being carried out.
        planner = dispatch.Planner(current)

    def verdict(seat: Seat) -> str:
        if seat.name not in able:
            unfit = f"is the {seat.role}" if seat.role != row.current_stage.role else "is not the seat that it is for"
            return staffing.objection(row, seat, seats, rig.rules) or unfit
        return "is taking it" if seat == chosen else planner.unavailable(seat, row) or "is free"

    asked = [seat for seat in seats if seat.is_agent and number in decisions]
    return chain.pop(number) | {
        "chain": list(chain.values()),
        "seats": [{"seat": seat.name, "reason": verdict(seat)} for seat in asked],
    }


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
def claim(session: Session, number: int | None, rig: str | None) -> Data:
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
    if seat and (found.state != RigState.UP or budgets.halt(store, found)):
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
            assign.hand_over(context, row, seat, lambda: True, pulled=True)
            if seat
            else assign.hand_to_human(context, row)
        )
        if taken and (assignment := store.assignments.current(taken.id)):
            worktree = (seat or workspace.user_as_seat(context, found, taken)).worktree
            brief = assignment.brief
            if seat and context.seat(seat.name).focus.next:
                brief = f"Row {taken.id} is yours. End your turn now: its brief comes in a conversation of its own."
            return payloads.row(taken) | {"brief": brief, "worktree": worktree}
        if number is not None and (now := find(store, number)).stage != row.stage and now.findings:
            raise RigError(f"Row {number} has gone back to {now.stage}. {now.findings}")
        if seat and context.seat(seat.name).has_unsubmitted_work:
            raise RigError("You have work that is not handed in. First: rig done")
    nothing = "There is no row for you to claim" if number is None else f"Row {number} has just been taken"
    raise RigError(f"{nothing}. {'End your turn.' if seat else 'See: rig queue list'}")


@operation(open_to=OpenTo.SEATS)
def reassign(session: Session, number: int, to: str | None) -> Data:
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
            return payloads.row(row)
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
    return payloads.row(row, rig.state)


@operation(open_to=OpenTo.SEATS)
def hold(session: Session, number: int, reason: str) -> Data:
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
    return payloads.row(row, rig.state)


@operation(open_to=OpenTo.SEATS)
def release(session: Session, number: int) -> Data:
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
            if wakeups.stranded(store, row):
                row = move(store, row, Move.UNBLOCK, session.actor)
        elif changeable_row(session, number).state == RowState.DRAFT:
            reason = lacking(row, rig.rules)
            if reason:
                raise RigError(f"Row {number} stays a draft: {reason}")
            row = move(store, row, Move.READY, session.actor)
        elif row.blocked.on_row or row.blocked.until is not None:
            row = move(
                store, row, Move.UNBLOCK, session.actor, findings=wakeups.add(row, f"{session.actor} woke it early.")
            )
        else:
            asks = listed(filter(None, [row.blocked.on_ask]))
            raise RigError(
                f"Row {number} is not on hold. "
                + (f"It waits for: rig answer {asks}" if asks else f"See: rig queue why {number}")
            )
    session.wake_for(rig)
    return payloads.row(row, rig.state) | {"lifted": list(map(payloads.hold, lifted))}


def _engaged_seats(session: Session, seats: Sequence[Seat]) -> dict[str, str]:
    """Say why each seat that is engaged cannot take a row. Only the supervisor also sees their screens."""
    with_messages = {message.seat for message in session.store.messages.pending()}
    engaged = {}
    for seat in seats:
        why = availability.why_engaged(seat, has_messages=seat.name in with_messages)
        if why:
            engaged[seat.name] = why
    return engaged
