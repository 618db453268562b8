"""Acting on a seat that has stopped, or that is rate-limited."""

import time
from collections.abc import Sequence

from supervisor import runtimes
from supervisor.context import Context
from supervisor.inbox import messages
from supervisor.model.accounts import Closure
from supervisor.model.ask_kinds import AskKind
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowChanges
from supervisor.model.seats import Conversation, Escalation, Launch, LaunchCause, Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.rules import blocking, dispatch, escalation, steps
from supervisor.rules.escalation import EscalationStep
from supervisor.rules.queue_state import QueueState
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.store.store import Store
from supervisor.work.transitions import block_on_ask, find, move, move_up

MAX_BLOCKED_ROWS = 2


def work_started_at(seat: Seat, row: Row | None) -> float:
    """Return when the seat was last given work, by the user or with its row."""
    return max(seat.human_at, row.moved_at if row else 0)


def take_recovery_step(
    store: Store, rig: Rig, seat: Seat, launch: Launch, row: Row | None, step: EscalationStep, *, blocked: bool
) -> None:
    """Take one recovery step with a stuck seat. The last only marks it, and an ask stands while the mark does.

    A seat that is `blocked` by a screen is told to go on only if it had something to do.
    """
    with store.transaction():
        store.log("seat.nudged", seat, step=step, reason=seat.reason, row=row.id if row else None)
        store.seats.update(
            seat, escalation=escalation.after_step(seat.escalation, step, work_started_at(seat, row), time.time())
        )
        messages.withdraw_reminders(store, seat.name)
        if step == EscalationStep.RELAUNCH and blocked:
            if row or launch.hook in (SeatState.WORKING, SeatState.NEEDS_INPUT):
                messages.post_reminder(store, rig, seat, "screen", row)
        elif step in (EscalationStep.REMIND, EscalationStep.INTERRUPT, EscalationStep.RELAUNCH):
            why = step if launch.turn_at or step == EscalationStep.RELAUNCH else "unfinished"
            messages.post_reminder(store, rig, seat, why, row, now=step == EscalationStep.REMIND)
        if step == EscalationStep.INTERRUPT:
            store.launches.update(launch, interrupt=True)
        if step in (EscalationStep.RELAUNCH, EscalationStep.HAND_OVER):
            # Its conversation is about a row that it no longer has, and is the likeliest cause besides.
            store.seats.update(seat, relaunch=LaunchCause.STUCK, fresh=step == EscalationStep.HAND_OVER)
        if step == EscalationStep.HAND_OVER and row:
            findings = (
                f"{row.findings}\n\n{seat.name} got stuck on it. To see how: rig transcript --row {row.id} --tail 20"
            )
            released = move(
                store,
                row,
                Move.RELEASE,
                SUPERVISOR,
                f"{seat.local_name} got stuck",
                avoid=row.routing.avoid if steps.can_move_up(row, seat) else (*row.routing.avoid, seat.name),
                findings=findings.strip(),
            )
            move_up(store, released)


def block_stuck_row(store: Store, queue: QueueState, decisions: Sequence[dispatch.Decision], seat: Seat) -> None:
    """Block the row that a seat is stuck on, once the user has been asked, if other work could then start.

    After a few such rows running, the seat is the likelier cause. It then stays as it is, and spends no more.
    """
    row = next((row for row in queue.rows if row.owner == seat.name), None)
    open_asks = store.asks.open(seat.rig)
    ask = next((ask for ask in open_asks if (ask.kind, ask.seat) == (AskKind.STUCK, seat.name)), None)
    if not row or not ask:
        return
    since = store.assignments.last_advanced_at(seat.name)
    stuck_asks = [other for other in open_asks if other.kind == AskKind.STUCK and other.subject == seat.name]
    if sum(other.created_at > since for other in stuck_asks) >= MAX_BLOCKED_ROWS:
        return
    if not blocking.in_the_way(_with_seat_idle(queue, seat), decisions, {row.id: ask.id}):
        return
    text = (
        f"Row {row.id} ({row.summary}) is blocked, because {seat.name} got stuck on it and what could safely be tried "
        f"has not helped. Answer with guidance, or look: rig transcript --row {row.id} --tail 20"
    )
    with store.transaction():
        ask = store.asks.update(ask, text=text, cause=None, seat=None, row_id=row.id, subject=seat.name)
        block_on_ask(store, row, ask, SUPERVISOR, f"{seat.local_name} got stuck")
        messages.withdraw_reminders(store, seat.name)
        store.seats.update(seat, relaunch=LaunchCause.STUCK, fresh=True, escalation=Escalation())


def _with_seat_idle(queue: QueueState, seat: Seat) -> QueueState:
    """Return the queue as it would be if the seat were free."""
    return queue._replace(
        seats=[other._replace(state=SeatState.IDLE) if other.name == seat.name else other for other in queue.seats],
        engaged={name: why for name, why in queue.engaged.items() if name != seat.name},
    )


def release_unstarted(context: Context, seat: Seat, row: Row) -> None:
    """Take a row from a rate-limited seat that has not touched it. A row that it has begun is worth waiting for."""
    store = context.store
    tree = workspace.of(context.rig(seat.rig), seat)
    assignment = store.assignments.current(row.id)
    if not assignment or tree.head() != assignment.commit or tree.dirty():
        return
    has_called_tools = _has_called_tools(store, seat, assignment.started_at)
    pending = store.messages.pending(seat.name)
    has_read_brief = not any(message.row_id == row.id and not message.pastes for message in pending)
    # A task may leave no trace in git, and only a runtime that reports its spend also reports its tool calls.
    may_have_begun = has_read_brief and row.current_stage.kind == StageKind.WORK and not runtimes.of(seat).reports
    if may_have_begun or has_called_tools:
        return
    with store.transaction():
        seat = context.seat(seat.name)
        if seat.state not in (SeatState.LIMITED, SeatState.ASLEEP):
            return
        move(store, row, Move.RELEASE, SUPERVISOR, f"{seat.local_name} is limited", **_without_seat(store, row, seat))
        _forget_row(store, seat, row, has_read_brief=has_read_brief)


def move_row(store: Store, row: Row, taker: Seat, closure: Closure) -> None:
    """Take a row from a seat whose account is closed, for a seat or a step on another. No model is asked for anything.

    The row's branch and its uncommitted files follow as they do after any release. See work/takeover.py for the note.
    """
    with store.transaction():
        seat = store.seats.get(row.owner)
        current = find(store, row.id)
        launch = store.launches.get(seat.launch) if seat else None
        is_in_turn = launch is not None and launch.hook == SeatState.WORKING
        if not seat or is_in_turn or (current.owner, current.moved_at) != (row.owner, row.moved_at):
            return
        has_read_brief = not messages.brief_is_unread(store, row)
        where = steps.label_of(steps.for_row(row, taker)) if taker.name == seat.name else taker.local_name
        note = f"moved to {where}, as {seat.runtime} was {closure.reason}"
        move(store, row, Move.RELEASE, SUPERVISOR, note, assignee=taker.name)
        _forget_row(store, seat, row, has_read_brief=has_read_brief)


def _forget_row(store: Store, seat: Seat, row: Row, *, has_read_brief: bool) -> None:
    """Keep a limited seat from going on with a row that it has lost, once its limit is over."""
    seat = store.seats.update(seat, limit=seat.limit._replace(cut=False))
    if has_read_brief and seat.focus.row == row.id:
        # The brief stands unanswered there, so any later turn would tempt it to build the row a second time.
        store.seats.update(seat, focus=seat.focus._replace(next=seat.focus.own or Conversation()))


def _has_called_tools(store: Store, seat: Seat, since: float) -> bool:
    launches = [*store.launches.ended_since(seat.name, since), store.launches.get(seat.launch)]
    return any(max(launch.calls.novel_at, launch.calls.repeated_at) > since for launch in launches if launch)


def _without_seat(store: Store, row: Row, seat: Seat) -> RowChanges:
    """Return the changes that undo the seat's present assignment. It stays an author if it was one before."""
    earlier = [past for past in store.assignments.of(row.id)[:-1] if past.seat in row.authors]
    families = {past.seat: past.family for past in earlier}
    authors = tuple(name for name in row.authors if name != seat.name or name in families)
    family = families.get(authors[-1], row.routing.author_family) if authors else None
    stage_owners = dict(row.routing.stage_owners)
    if stage_owners.get(row.stage) == seat.name:
        del stage_owners[row.stage]
        stage_owners |= {past.stage: past.seat for past in earlier if past.stage == row.stage}
    return {"authors": authors, "stage_owners": stage_owners, "author_family": family}
