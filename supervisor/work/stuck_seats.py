"""Acting on a seat that has stopped, or that its provider has turned away."""

import time
from collections.abc import Sequence

from supervisor import runtimes
from supervisor.context import Context
from supervisor.inbox import messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Conversation, Escalation, Launch, LaunchCause, Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.rules import blocking, dispatch, escalation
from supervisor.rules.escalation import EscalationStep
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.store.store import Store
from supervisor.work.transitions import block_on_ask, move

MOST_PARKED = 2


def work_started_at(seat: Seat, row: Row | None) -> float:
    return max(seat.human_at, row.moved_at if row else 0)


def take_recovery_step(
    store: Store, rig: Rig, seat: Seat, launch: Launch, row: Row | None, step: EscalationStep, *, blocked: bool
) -> None:
    """The last step only marks the seat: the ask stands for as long as the mark does.

    A seat that is `blocked` by a screen is told to go on only if it had something to do.
    """
    with store.transaction():
        store.log("seat.nudged", seat, step=step, reason=seat.reason, row=row and row.id)
        store.seats.update(
            seat, escalation=escalation.climbed(seat.escalation, step, work_started_at(seat, row), time.time())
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
            news = f"{row.findings}\n\n{seat.name} got stuck on it. To see how: rig transcript --row {row.id} --tail 20"
            move(
                store,
                row,
                Move.RELEASE,
                SUPERVISOR,
                f"{seat.local_name} got stuck",
                avoid=(*row.routing.avoid, seat.name),
                findings=news.strip(),
            )


def block_stuck_row(store: Store, board: dispatch.Board, decisions: Sequence[dispatch.Decision], seat: Seat) -> None:
    """Park the row that a seat is stuck on, once the user has been asked, if other work could then start.

    After a few such rows running, the seat is the likelier cause. It then stays as it is, and spends no more.
    """
    row = next((row for row in board.rows if row.owner == seat.name), None)
    open_asks = store.asks.open(seat.rig)
    ask = next((ask for ask in open_asks if (ask.kind, ask.seat) == (AskKind.STUCK, seat.name)), None)
    if not row or not ask:
        return
    since = store.assignments.last_advanced_at(seat.name)
    if (
        sum((one.kind, one.subject) == (AskKind.STUCK, seat.name) and one.created_at > since for one in open_asks)
        >= MOST_PARKED
    ):
        return
    freed = board._replace(
        seats=[one._replace(state=SeatState.IDLE) if one.name == seat.name else one for one in board.seats],
        engaged={name: why for name, why in board.engaged.items() if name != seat.name},
    )
    if not blocking.in_the_way(freed, decisions, {row.id: ask.id}):
        return
    text = (
        f"Row {row.id} ({row.summary}) is parked, because {seat.name} got stuck on it and what could safely be tried "
        f"has not helped. Answer with guidance, or look: rig transcript --row {row.id} --tail 20"
    )
    with store.transaction():
        ask = store.asks.update(ask, text=text, cause=None, seat=None, row_id=row.id, subject=seat.name)
        block_on_ask(store, row, ask, SUPERVISOR, f"{seat.local_name} got stuck")
        messages.withdraw_reminders(store, seat.name)
        store.seats.update(seat, relaunch=LaunchCause.STUCK, fresh=True, escalation=Escalation())


def release_unstarted(context: Context, seat: Seat, row: Row) -> None:
    """A limited seat gives up a row that it has not touched. One that it has begun is worth waiting for."""
    store = context.store
    tree = workspace.of(context.rig(seat.rig), seat)
    held = store.assignments.current(row.id)
    if not held or tree.head() != held.commit or tree.dirty():
        return
    launches = [
        *store.launches.ended_since(seat.name, held.started_at),
        *filter(None, [store.launches.get(seat.launch)]),
    ]
    read = not any(message.row_id == row.id and not message.pastes for message in store.messages.pending(seat.name))
    # A task may leave no trace in git, and only a runtime that reports its spend also reports its tool calls.
    unseen = read and row.current_stage.kind == StageKind.WORK and not runtimes.of(seat).reports
    if unseen or any(max(launch.calls.novel_at, launch.calls.repeated_at) > held.started_at for launch in launches):
        return
    with store.transaction():
        seat = context.seat(seat.name)
        if seat.state != SeatState.LIMITED:
            return
        earlier = [past for past in store.assignments.of(row.id)[:-1] if past.seat in row.authors]
        authors = tuple(name for name in row.authors if name != seat.name or any(past.seat == name for past in earlier))
        family = next(
            (past.family for past in reversed(earlier) if authors and past.seat == authors[-1]),
            row.routing.author_family,
        )
        move(
            store,
            row,
            Move.RELEASE,
            SUPERVISOR,
            f"{seat.local_name} is limited",
            authors=authors,
            stage_owners={
                stage: name
                for stage, name in row.routing.stage_owners.items()
                if (stage, name) != (row.stage, seat.name)
            },
            author_family=family if authors else None,
        )
        seat = store.seats.update(seat, limit=seat.limit._replace(cut=False))
        if read and seat.focus.row == row.id:
            # The brief stands unanswered there, so any later turn would tempt it to build the row a second time.
            store.seats.update(seat, focus=seat.focus._replace(next=seat.focus.own or Conversation()))
