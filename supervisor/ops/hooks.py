"""What a CLI's hooks ask the supervisor. It has applied the seat's earlier reports by the time that it answers."""

import json
from typing import Any

from supervisor import runtimes
from supervisor.inbox import news
from supervisor.model.errors import RigError
from supervisor.model.seats import SeatState
from supervisor.model.text import MAX_TEXT, clean
from supervisor.ops import OpenTo, asks, operation
from supervisor.rules import envelope
from supervisor.seats import hooks, leftovers
from supervisor.session import Session
from supervisor.spec import prompts
from supervisor.work import budgets, unfinished


@operation(open_to=OpenTo.SEATS)
def stop(session: Session, event: dict[str, Any]) -> str | None:
    """Return what the stop hook prints to keep the turn going, if it should go on.

    The same reply works for Claude Code, Codex and Gemini CLI.
    """
    seat = session.require_seat("hook")
    signal = runtimes.of(seat).parse_hook_event(event)
    if signal.state != SeatState.IDLE or not signal.served:
        return None
    answer = clean(signal.answer[:MAX_TEXT]) if signal.answer else signal.answer
    reason = unfinished.at_stop_hook(session.context, seat, answer)
    return _block(reason) if reason else None


@operation(open_to=OpenTo.SEATS)
def question(session: Session, event: dict[str, Any]) -> str | None:
    """Turn a call of the CLI's own tool for questions into asks. Return what the model is told in its place."""
    seat = session.require_seat("hook")
    tool_input = event.get("tool_input")
    questions = runtimes.of(seat).parse_questions(tool_input if isinstance(tool_input, dict) else {})
    try:
        raised = [asks.ask(session, asked.text, asked.options)["id"] for asked in questions]
    except RigError as error:
        return str(error)
    if not raised:
        return None
    return prompts.render("notices/asked", session.context.rig(seat.rig), seat, asks=raised)


@operation(open_to=OpenTo.SEATS)
def prompt(session: Session, event: dict[str, Any]) -> str | None:
    """Return the news for a prompt that came in no envelope, such as one that the human typed in the pane.

    A CLI's notice that we ended one of its commands is refused: it would cost a turn, and might start it again. So is
    any such notice while the team may spend no more.
    """
    with session.store.transaction():
        seat = session.require_seat("hook")
        text = str(event.get("prompt"))
        if envelope.receipts(text):
            return None
        if text.startswith(hooks.TASK_NOTICE) and leftovers.just_ended(session.store, seat):
            return _block("rig ended that command, because its row is over.")
        if text.startswith(hooks.TASK_NOTICE) and budgets.pausing_ask(session.store, session.context.rig(seat.rig)):
            return _block("The team may spend no more for now. See: rig asks")
        unread = news.due(seat)
        news.mark_read(session.store, seat.name, unread)
    return envelope.preface(unread)


def _block(reason: str) -> str:
    """Write the reply by which a hook refuses a prompt or the end of a turn."""
    return json.dumps({"decision": "block", "reason": reason})
