"""The function that acts on the answer to each kind of ask."""

from typing import assert_never

from supervisor.answers import blocked_rows, gates, plans, questions, schedules, seats, sources, trunk
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.session import Session


def apply(session: Session, ask: Ask) -> None:
    """Act on an ask that has just been answered, in the same transaction."""
    rig = session.context.rig(ask.rig)
    match ask.kind:
        case AskKind.QUESTION:
            questions.deliver(session, rig, ask)
        case AskKind.EXIT:
            questions.close_or_deliver(session, rig, ask)
        case AskKind.OVERRIDE:
            gates.override(session, rig, ask)
            questions.deliver(session, rig, ask)
        case AskKind.FOLDER:
            seats.grant_folder(session, rig, ask)
            questions.deliver(session, rig, ask)
        case AskKind.PLAN:
            plans.approve_or_reject(session, rig, ask)
        case AskKind.PAUSE:
            blocked_rows.continue_or_hold(session, ask)
        case AskKind.ROUNDS | AskKind.PARKED:
            blocked_rows.unblock_with_guidance(session, ask)
        case AskKind.MODEL:
            blocked_rows.retry_or_reset_model(session, ask)
        case AskKind.APPROVAL:
            gates.approve_or_reject(session, rig, ask)
            blocked_rows.unblock(session, ask)
        case AskKind.FAULT:
            blocked_rows.retry_or_restart(session, rig, ask)
        case AskKind.ROW_BUDGET:
            blocked_rows.unblock_with_guidance(session, ask)
            seats.tell_seat(session, rig, ask)
        case AskKind.CHECK:
            trunk.retry_or_fix_check(session, rig, ask)
        case AskKind.FAILING:
            trunk.accept_failures(session, rig, ask)
        case AskKind.RED:
            blocked_rows.unblock(session, ask)
        case AskKind.UNTESTED:
            trunk.land_untested_or_hold(session, rig, ask)
        case AskKind.LOGIN:
            seats.resume_refused(session, rig, ask, relaunch=True)
        case AskKind.LIMIT:
            seats.resume_refused(session, rig, ask, relaunch=False)
        case AskKind.SCHEDULE:
            schedules.resume(session, ask)
        case AskKind.OUTSIDER:
            sources.approve_or_reject(session, ask)
        case AskKind.REPORT:
            sources.report_again_or_not(session, ask)
        case AskKind.FAILED:
            seats.relaunch_with_guidance(session, ask)
        case AskKind.STUCK:  # It is about the seat, or about the row that has been taken from the seat.
            seats.relaunch_with_guidance(session, ask)
            blocked_rows.unblock_with_guidance(session, ask)
        case AskKind.LOOP | AskKind.DENIED | AskKind.MESSAGE:
            seats.tell_seat(session, rig, ask)
        case AskKind.DAY_BUDGET | AskKind.FRUITLESS | AskKind.FALLBACK:
            pass  # The sweep reads the answer: see work/budgets.py and rules/standing_asks.py.
        case AskKind.BREACH | AskKind.TEMPLATE | AskKind.NOTIFY | AskKind.UNSURE | AskKind.MERGED:
            pass  # The answer only says that the user has seen it.
        case AskKind.ASSUMPTION | AskKind.DIALOG | AskKind.UNKNOWN | AskKind.UNSENT_TEXT | AskKind.ROW | AskKind.CIRCLE:
            pass  # It takes no answer.
        case AskKind.DRAFTS | AskKind.PULL | AskKind.HOST | AskKind.DISK | AskKind.ERROR:
            pass  # It takes no answer.
        case _:
            assert_never(ask.kind)
