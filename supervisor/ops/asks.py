"""Questions for the human, and their answers."""

import re
import time
from collections.abc import Sequence

from supervisor.inbox import asks, messages
from supervisor.inbox.asks import MAX_OPEN
from supervisor.model.asks import DELEGABLE, UNANSWERABLE, Ask, AskState
from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.missions import BranchState
from supervisor.model.rigs import Delegation, Rig
from supervisor.model.rows import Hold, Part, Row
from supervisor.model.seats import DesiredState, Escalation, LaunchCause, Seat
from supervisor.model.text import accept, iso, listed
from supervisor.model.uploads import Uploads
from supervisor.ops import OpenTo, operation
from supervisor.rules import standing_asks
from supervisor.rules.transitions import Move
from supervisor.seats import attachments, rate_limits
from supervisor.seats.state import request_start
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work import answers, early_exit, holding, questions, remarks, wakeups
from supervisor.work.transitions import move, restarted

MAX_TEXT = 64 << 10
MAX_OPTIONS = 20
GRANT_NOTHING = ("reject", "refuse", "deny", "no", "seen")
# An answer that ends a row is made of these. With any other word, it is for the seat to read.
AGREEING = {"close", "yes", "y", "ok", "okay", "agreed"}
POLITE = {"it", "this", "that", "the", "row", "then", "just", "please", "thanks"}
NOT_YET = r"(?i)\W*(no?|not|nope|don'?t|do not|stop|wait|hold|cancel|reject)\b"


@operation(open_to=OpenTo.SEATS)
def ask(
    session: Session, text: str, options: Sequence[str] = (), routine: bool = False, assumption: str | None = None
) -> Data:
    """The seat keeps its row until other work wants the seat. With an assumption, nothing waits at all."""
    store = session.store
    seat = session.require_seat("ask")
    rig = session.context.rig(seat.rig)
    text = accept(text, "question", limit=MAX_TEXT)
    if len(options) > MAX_OPTIONS:
        raise BadInput(f"Give at most {MAX_OPTIONS} options.")
    choices = tuple(accept(option, "option", limit=500) for option in options)
    question = Ask(rig.name, "question", text, seat=seat.name, options=choices)
    if assumption is not None:
        return payloads.ask(_assume(session, seat, question, accept(assumption, "assumption", limit=MAX_TEXT)))
    if not store.rows.held_by(seat.name):
        from supervisor.work import adopting

        adopting.adopt(session.context, rig, seat)
    with store.transaction():
        question = question._replace(row_id=_row_in_question(session, seat))
        mine = [ask for ask in store.asks.open(rig.name) if ask.seat == seat.name]
        same = [ask for ask in mine if (ask.text, ask.row_id) == (text, question.row_id)]
        if same:
            return payloads.ask(same[0])
        if sum(ask.row_id == question.row_id for ask in mine) >= MAX_OPEN:
            raise RigError(f"You already have {MAX_OPEN} questions open. End your turn and wait for the answers.")
        return payloads.ask(questions.put(store, rig, question, routine=routine))


def _row_in_question(session: Session, seat: Seat) -> int | None:
    """Find the row that it holds, or else the one that it has let go of in this turn."""
    store = session.store
    row = store.rows.held_by(seat.name) or store.rows.get(session.context.seat(seat.name).checkout)
    return row.id if row and not row.finished else None


def _assume(session: Session, seat: Seat, question: Ask, assumption: str) -> Ask:
    """Record a question that the seat has answered for itself."""
    store = session.store
    now = time.time()
    with store.transaction():
        number = _row_in_question(session, seat)
        made = question._replace(kind="assumption", row_id=number, created_at=now, closed_at=now)
        made = store.asks.add(made._replace(state=AskState.ANSWERED, answer=assumption, answered_by=seat.name))
        store.log("ask.assumed", made, seat.name, ask=made.id, text=assumption[:200])
        if number and (row := store.rows.get(number)):
            remarks.attach(store, row, [remarks.of_answer(made)])
    return made


@operation(open_to=OpenTo.SEATS)
def list_asks(session: Session, rig: str | None, everything: bool) -> list[Data]:
    name = rig and session.rig(rig).name
    return [
        payloads.ask(ask)
        for ask in (session.store.asks.latest(200, name) if everything else session.store.asks.open(name))
    ]


@operation(open_to=OpenTo.SEATS)
def answer(session: Session, number: int, text: str, files: Uploads = ()) -> Data:
    store = session.store
    found = session.store.asks.get(number)
    is_referred = found is not None and found.lead == session.actor
    if not (session.is_operator or is_referred):
        session.require_human("answer an ask")
    if not found:
        raise NotFound(f"There is no ask {number}. See: rig asks")
    text = accept(text, "answer", limit=MAX_TEXT)
    if files and not (found.seat or found.row_id):
        raise BadInput(f"Ask {number} is about no seat or row, so nobody would see the files. Answer without them.")
    attached = attachments.accept(session.context, found.rig, files)
    with store.transaction():
        found = store.asks.get(number) or found
        if found.kind == "assumption":
            how = f"rig queue comment {found.row_id} TEXT" if found.row_id else f"rig send {found.seat} TEXT"
            raise RigError(f"{found.seat} went on without an answer to ask {number}. To correct it: {how}")
        if found.state != AskState.OPEN:
            raise RigError(f"Ask {number} is already {found.state}. See: rig asks")
        if found.kind in UNANSWERABLE:
            raise RigError(f"Ask {number} takes no answer. It closes once you have done what it says:\n{found.text}")
        text = chosen(found, store.mask(text))
        if session.caller and not is_referred:
            from supervisor.planning.operator import may_answer

            if found.seat == session.actor or not may_answer(session.context.rig(found.rig), found):
                raise RigError(
                    f"Only the user may answer ask {number}. Give them your advice and: rig answer {number} TEXT"
                )
            text += " (the operator's answer, by the user's leave)" * (text not in found.options)
        found = asks.close(store, store.asks.update(found, files=attached), text, session.actor)
        _pass_on(session, found)
    session.wake_for(session.context.rig(found.rig))
    return payloads.ask(found)


@operation(open_to=OpenTo.SEATS)
def delegate(session: Session, kinds: Sequence[str] | None, seconds: float | None, rig: str | None) -> Data:
    """With `kinds` of None, only shows what stands."""
    found = session.team(rig)
    if kinds is not None:
        session.require_human("give the operator leave")
        strange = set(kinds) - set(DELEGABLE)
        if strange:
            raise BadInput(f"Only you can answer {listed(strange)}. Choose from: {listed(DELEGABLE)}")
        leave = Delegation(tuple(kinds), time.time() + seconds if seconds is not None and kinds else None)
        with session.store.transaction():
            found = session.store.rigs.update(found, delegated=leave)
            session.store.log("rig.delegated", found, session.actor, kinds=leave.kinds, until=iso(leave.until))
    leave = found.delegated if (found.delegated.until or float("inf")) > time.time() else Delegation()
    return {"rig": found.name, "kinds": leave.kinds, "until": iso(leave.until)}


def chosen(ask: Ask, text: str) -> str:
    """An agent can read any answer. The supervisor cannot read a condition, so words may follow only a refusal."""
    options = ("continue", "no") if ask.kind == "pause" else ask.options
    option = next((option for option in options if option.lower() == text.strip().lower()), None)
    if ask.kind == "exit" and _agrees_to_close(text):
        return early_exit.CLOSE
    if not options or option or ask.kind in ("question", "exit") or (ask.kind == "pause" and re.match(NOT_YET, text)):
        return option or text
    word, gap, rest = re.split(r"([\s.,:;!]+|\Z)", text.strip(), maxsplit=1)
    word = word.lower()
    refusal = next((option for option in options if option in GRANT_NOTHING), None)
    if refusal and word in ("yes", "y", "ok"):
        word = options[0]
    elif refusal and word in ("no", "n"):
        word = "" if rest and not gap.strip(" ") else refusal  # "no problem" is no refusal.
    if word not in options:
        raise BadInput(f"Answer ask {ask.id} with one of: {listed(options)}")
    if rest and word != refusal:
        otherwise = f", or `{refusal}` and then your words" * bool(refusal)
        raise BadInput(
            f"Ask {ask.id} is still open: `{word}` takes effect at once, so no words may follow it. "
            f"Answer `{word}` alone{otherwise}."
        )
    return f"{word} {rest}".strip()


def _agrees_to_close(text: str) -> bool:
    words = set(re.findall(r"[\w?]+", text.lower()))
    return bool(words & AGREEING) and words <= AGREEING | POLITE


def _pass_on(session: Session, ask: Ask) -> None:
    store = session.store
    rig = session.context.rig(ask.rig)
    if ask.kind in (standing_asks.LOGIN, standing_asks.LIMIT):
        for refused in store.seats.all(ask.rig):
            if (
                refused.limit.kind
                and refused.wanted == DesiredState.UP
                and (ask.cause or "").endswith(f":{refused.runtime}")
            ):
                rate_limits.resume(store, rig, refused, relaunch=ask.kind == standing_asks.LOGIN)
    if ask.cause and (seat := store.seats.get(ask.seat)):
        # As the human's own message, which also starts the seat's ladder afresh.
        request_start(store, seat, session.actor, relaunch=LaunchCause.ASKED, ladder=Escalation())
        messages.post(store, seat, ask.answer or "", session.actor, files=ask.files)
        row = store.rows.held_by(seat.name)
        if row:
            remarks.attach(store, row, [remarks.of_answer(ask)])
    if ask.kind == "schedule" and (schedule := store.schedules.get(int((ask.cause or "0").rpartition(":")[2]))):
        store.schedules.update(schedule, trouble="", unattended=0)
        store.asks.update(ask, cause=None)
    if ask.cause:
        return  # The supervisor reads the answer for as long as the cause stands.
    if ask.kind in ("check", "untested"):
        from supervisor.landing import broken_trunk, no_check

        (broken_trunk if ask.kind == broken_trunk.CHECK else no_check).settle(store, rig, ask, session.actor)
        return
    if ask.kind == "failing":
        from supervisor.landing import known_failures

        known_failures.settle(store, rig, ask)
        return
    if ask.kind == "plan":
        from supervisor.ops import plans

        plans.settle(session, rig, ask)
        return
    if ask.kind == "folder":
        from supervisor.ops import guard

        guard.settle(session, rig, ask)
    if ask.gate:
        from supervisor.ops import gates

        gates.settle(session, rig, ask)
    if ask.kind in answers.FROM_SEATS:
        answers.deliver(store, rig, ask)
        return
    has_words = ask.files or ask.answer not in (*ask.options, "continue")
    for row in store.rows.parked_on(ask):
        if has_words:
            remarks.attach(store, row, [remarks.of_answer(ask)])
        _unpark(session, rig, row, ask)
    seat = store.seats.get(ask.seat)
    if seat:
        answers.tell(store, rig, seat, ask, None)


def restart(session: Session, rig: Rig, row: Row) -> None:
    store = session.store
    has_no_base = row.problems.fault == "base-missing"
    branch = store.mission_branches.latest(rig.name, row.mission) if row.part and row.mission else None
    if branch and row.part == Part.WHOLE:  # Built from nothing it would have none of its mission, so another is made.
        move(store, row, Move.CANCEL, session.actor, reason=f"begun again by {session.actor}, as a new row")
        store.mission_branches.update(branch, state=BranchState.BUILDING, whole=None, gathered_at=time.time())
        return
    if branch and has_no_base:  # On the trunk it would land a part of its mission alone.
        store.mission_branches.update(branch, state=BranchState.UNCUT)
    base = rig.rules.trunk if has_no_base and not branch else row.base
    changes = restarted(row.flow, row.stages)
    changes["base"] = base
    move(store, row, Move.DIVERT, session.actor, to=row.stages[0].name, **changes)


def _unpark(session: Session, rig: Rig, row: Row, ask: Ask) -> None:
    if (ask.kind, ask.answer) == ("fault", "restart"):
        restart(session, rig, row)
        return
    if ask.kind == "pause" and re.match(NOT_YET, ask.answer or ""):
        move(session.store, row, Move.UNBLOCK, session.actor)
        holding.place(session.store, row, Hold(session.actor, " ".join((ask.answer or "").split())[:200]))
        return
    findings = (
        row.findings if ask.kind in ("fault", "approval", "red") else wakeups.add(row, f"The user says: {ask.answer}")
    )
    move(
        session.store,
        row,
        Move.UNBLOCK,
        session.actor,
        findings=findings,
        rounds=row.rounds if ask.kind in ("approval", "red") else 0,
    )
