"""Telling a seat at once that its turn has ended with no verdict or submission.

Each message that a seat reads allows one such reminder. A reminder allows none, so they cannot loop.
"""

from supervisor.context import Context
from supervisor.inbox import messages
from supervisor.model.ask_kinds import AskKind
from supervisor.model.messages import Notice
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.rows import Row
from supervisor.model.seats import Reminder, Seat
from supervisor.rules import envelope
from supervisor.seats import workspace
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.work import budgets


def at_stop_hook(context: Context, seat: Seat, answer: str | None) -> str | None:
    """Return the words that keep the turn going, or None if it may end. `answer` is what the agent has said."""
    rig = context.rig(seat.rig)
    commit = _unsubmitted_commit(context, rig, seat)
    with context.store.transaction():
        row = context.store.rows.owned_by(seat.name)
        if not _use_reminder(context.store, rig, context.seat(seat.name), row, commit):
            return None
        messages.keep_answer(context.store, seat.name, answer)
        return f"{envelope.CONTINUATION} {prompts.render('notices/unfinished', rig, seat, row=row)}"


def after_turn(context: Context, name: str) -> None:
    """Post the reminder, for a CLI with no stop hook or whose hook could not reach the supervisor."""
    store = context.store
    seat = context.seat(name)
    rig = context.rig(seat.rig)
    try:
        commit = _unsubmitted_commit(context, rig, seat)
        with store.transaction():
            row = store.rows.owned_by(name)
            if _use_reminder(store, rig, context.seat(name), row, commit):
                text = prompts.render("notices/unfinished", rig, seat, row=row)
                messages.post(store, seat, text, notice=Notice.REMINDER, row_id=row.id if row else None)
    finally:
        skip_reminder(store, seat)


def skip_reminder(store: Store, seat: Seat) -> None:
    """Note that this turn needs no reminder. A later one may still have it."""
    with store.transaction():
        launch = store.launches.get(seat.launch)
        if launch and launch.reminder == Reminder.DUE:
            store.launches.update(launch, reminder=Reminder.ALLOWED)


def may_have_own_work(rig: Rig, seat: Seat) -> bool:
    return rig.kind == RigKind.TEAM and seat.role == "implementer" and not seat.checkout


def _unsubmitted_commit(context: Context, rig: Rig, seat: Seat) -> str | None:
    if not may_have_own_work(rig, seat):
        return None
    tree = workspace.of(rig, seat)
    return tree.head() if tree.exists() and workspace.has_own_commits(rig, tree) else None


def _use_reminder(store: Store, rig: Rig, seat: Seat, row: Row | None, commit: str | None) -> bool:
    """Use up the seat's reminder, if it needs it."""
    launch = store.launches.get(seat.launch)
    if not launch or not launch.reminder:
        return False
    if not row and (seat.checkout or commit in (None, launch.reminded_of)):
        return False
    if _is_excused(store, rig, seat, row):
        return False
    store.launches.update(launch, reminder=None, reminded_of="" if row else commit or "")
    store.log("seat.reminded", seat, row=row.id if row else None)
    return True


def _is_excused(store: Store, rig: Rig, seat: Seat, row: Row | None) -> bool:
    """Say whether the seat had a good reason to end its turn, such as an open ask or a message that waits."""
    if seat.relay.stage or seat.focus.next or seat.limit.until or store.messages.count_pending(seat.name):
        return True
    for ask in store.asks.open(rig.name):
        if row:  # A question that an earlier owner left open is not what this seat waits for.
            is_about_its_work = ask.row_id == row.id and ask.seat in (seat.name, None)
        else:
            is_about_its_work = (ask.seat, ask.row_id) == (seat.name, None)
        if is_about_its_work and ask.kind != AskKind.ASSUMPTION:  # With that, the seat has said that it goes on.
            return True
    return budgets.pausing_ask(store, rig) is not None
