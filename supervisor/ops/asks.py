"""Questions for the human, and their answers."""

import time
from collections.abc import Sequence

from supervisor.inbox import asks
from supervisor.inbox.asks import MAX_OPEN
from supervisor.model.ask_kinds import DELEGABLE, AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.rigs import Delegation
from supervisor.model.seats import Seat
from supervisor.model.text import accept, iso, listed
from supervisor.model.uploads import Uploads
from supervisor.ops import OpenTo, operation
from supervisor.rules import answers
from supervisor.seats import attachments
from supervisor.session import Session
from supervisor.views.asks import AskView, DelegationView, ask_view
from supervisor.views.paging import Page, page_of
from supervisor.work import questions, remarks

# The late imports keep git and Jinja out of `rig asks`.

MAX_TEXT = 64 << 10
MAX_OPTIONS = 20


@operation(open_to=OpenTo.SEATS)
def ask(
    session: Session, text: str, options: Sequence[str] = (), routine: bool = False, assumption: str | None = None
) -> AskView:
    """Ask the user a question.

    The seat keeps its row until other work wants the seat. With an assumption, nothing waits at all.
    """
    store = session.store
    seat = session.require_seat("ask")
    rig = session.context.rig(seat.rig)
    text = accept(text, "question", limit=MAX_TEXT)
    if len(options) > MAX_OPTIONS:
        raise BadInput(f"Give at most {MAX_OPTIONS} options.")
    choices = tuple(accept(option, "option", limit=500) for option in options)
    question = Ask(rig.name, AskKind.QUESTION, text, seat=seat.name, options=choices)
    if assumption is not None:
        return ask_view(_assume(session, seat, question, accept(assumption, "assumption", limit=MAX_TEXT)))
    if not store.rows.owned_by(seat.name):
        from supervisor.work import adopting

        adopting.adopt(session.context, rig, seat)
    with store.transaction():
        question = question._replace(row_id=_row_in_question(session, seat))
        open_asks = [ask for ask in store.asks.open(rig.name) if ask.seat == seat.name]
        duplicates = [ask for ask in open_asks if (ask.text, ask.row_id) == (text, question.row_id)]
        if duplicates:
            return ask_view(duplicates[0])
        if sum(ask.row_id == question.row_id for ask in open_asks) >= MAX_OPEN:
            raise RigError(f"You already have {MAX_OPEN} questions open. End your turn and wait for the answers.")
        return ask_view(questions.raise_question(store, rig, question, routine=routine))


def _row_in_question(session: Session, seat: Seat) -> int | None:
    """Find the row that the seat owns, or else the one that it has given up in this turn."""
    store = session.store
    row = store.rows.owned_by(seat.name) or store.rows.get(session.context.seat(seat.name).checkout)
    return row.id if row and not row.finished else None


def _assume(session: Session, seat: Seat, question: Ask, assumption: str) -> Ask:
    """Record a question that the seat has answered for itself."""
    store = session.store
    now = time.time()
    with store.transaction():
        number = _row_in_question(session, seat)
        assumed = question._replace(kind=AskKind.ASSUMPTION, row_id=number, created_at=now, closed_at=now)
        assumed = store.asks.add(assumed._replace(state=AskState.ANSWERED, answer=assumption, answered_by=seat.name))
        store.log("ask.assumed", assumed, seat.name, ask=assumed.id, text=assumption[:200])
        row = store.rows.get(number)
        if row:
            remarks.attach(store, row, [remarks.of_answer(assumed)])
    return assumed


@operation(open_to=OpenTo.SEATS)
def list_asks(
    session: Session, rig: str | None, everything: bool, *, since: int | None = None, limit: int = 200
) -> Page[AskView]:
    """List the open asks, or closed ones too. Without `since`, no open ask is left out, whatever the limit."""
    table = session.store.asks
    name = session.rig(rig).name if rig else None

    def view(ask: Ask) -> AskView:
        return ask_view(ask.for_seats() if session.caller else ask)

    if since is not None:
        states = [] if everything else [AskState.OPEN]
        return page_of(table.after(since, limit + 1, states, rig=name), limit, view, latest=False)
    if everything:
        return page_of(table.latest(limit + 1, name), limit, view, latest=True)
    return {"items": [view(ask) for ask in table.open(name)], "more": False}


@operation("look an ask up by its number")
def show(session: Session, number: int) -> AskView:
    ask = session.store.asks.get(number)
    if not ask:
        raise NotFound(f"There is no ask {number}. See: rig asks --all")
    return ask_view(ask)


@operation(open_to=OpenTo.SEATS)
def answer(session: Session, number: int, text: str, files: Uploads = ()) -> AskView:
    """Answer an ask, and act on the answer in the same transaction."""
    from supervisor.answers import effects

    store = session.store
    ask = store.asks.get(number)
    is_its_lead = ask is not None and ask.lead == session.actor
    if not (session.is_operator or is_its_lead):
        session.require_human("answer an ask")
    if not ask:
        raise NotFound(f"There is no ask {number}. See: rig asks")
    text = accept(text, "answer", limit=MAX_TEXT)
    if files and not (ask.seat or ask.row_id):
        raise BadInput(f"Ask {number} is about no seat or row, so nobody would see the files. Answer without them.")
    attached = attachments.accept(session.context, ask.rig, files)
    with store.transaction():
        ask = store.asks.get(number) or ask
        _require_open(ask)
        text = answers.read(ask, store.mask(text))
        if session.caller and not is_its_lead:
            _require_delegated(session, ask)
            if text not in ask.options:
                text += " (the operator's answer, with the user's permission)"
        ask = asks.close(store, store.asks.update(ask, files=attached), text, session.actor)
        effects.apply(session, ask)
    session.wake_for(session.context.rig(ask.rig))
    return ask_view(ask)


def _require_open(ask: Ask) -> None:
    if ask.kind == AskKind.ASSUMPTION:
        how = f"rig queue comment {ask.row_id} TEXT" if ask.row_id else f"rig send {ask.seat} TEXT"
        raise RigError(f"{ask.seat} went on without an answer to ask {ask.id}. To correct it: {how}")
    if ask.state != AskState.OPEN:
        raise RigError(f"Ask {ask.id} is already {ask.state}. See: rig asks")


def _require_delegated(session: Session, ask: Ask) -> None:
    """Refuse an answer of the operator's, unless the user has permitted it."""
    from supervisor.planning.operator import may_answer

    if ask.seat == session.actor or not may_answer(session.context.rig(ask.rig), ask):
        raise RigError(f"Only the user may answer ask {ask.id}. Give them your advice and: rig answer {ask.id} TEXT")


@operation(open_to=OpenTo.SEATS)
def delegate(session: Session, kinds: Sequence[str] | None, seconds: float | None, rig: str | None) -> DelegationView:
    """Choose the kinds of ask that the operator may answer. With `kinds` of None, only show them."""
    team = session.team(rig)
    if kinds is not None:
        session.require_human("let the operator answer asks")
        not_delegable = set(kinds) - set(DELEGABLE)
        if not_delegable:
            raise BadInput(f"Only you can answer {listed(not_delegable)}. Choose from: {listed(DELEGABLE)}")
        until = time.time() + seconds if seconds is not None and kinds else None
        delegation = Delegation(tuple(AskKind(kind) for kind in kinds), until)
        with session.store.transaction():
            team = session.store.rigs.update(team, delegated=delegation)
            session.store.log("rig.delegated", team, session.actor, kinds=delegation.kinds, until=iso(delegation.until))
    delegation = team.delegated
    if delegation.until and delegation.until <= time.time():
        delegation = Delegation()
    return {"rig": team.name, "kinds": list(delegation.kinds), "until": iso(delegation.until)}
