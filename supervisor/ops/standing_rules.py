"""What the user tells every seat, now and later."""

import re
import time

from supervisor.inbox import messages, news
from supervisor.model.errors import BadInput, NotFound, RigError
from supervisor.model.rigs import Rig, StandingRule
from supervisor.model.seats import Seat, SeatState
from supervisor.model.text import accept
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.spec import prompts
from supervisor.views.settings import RuleView, rule_view
from supervisor.work import remarks

MAX_BYTES = 8000  # In all. They are part of every seat's prompt.
LOOK_BACK = 20


@operation(open_to=OpenTo.SEATS)
def list_rules(session: Session, rig: str | None) -> list[RuleView]:
    return [rule_view(rule) for rule in session.rig(rig).standing_rules]


@operation(open_to=OpenTo.SEATS)
def add(session: Session, text: str, rig: str | None) -> RuleView:
    store = session.store
    text = accept(text, "rule", limit=MAX_BYTES)
    with store.transaction():
        found = session.rig(rig)
        if session.caller:
            _require_users_words(session, session.caller, found, text)
        same = [rule for rule in found.standing_rules if rule.text == text]
        if same:
            return rule_view(same[0])
        if sum(len(one.encode()) for one in (text, *(rule.text for rule in found.standing_rules))) > MAX_BYTES:
            raise BadInput(
                f"The rules would be over {MAX_BYTES:,} bytes. Remove some, or move them to the culture file."
            )
        number = max((rule.id for rule in found.standing_rules), default=0) + 1
        rule = StandingRule(number, text, session.actor, time.time())
        found = store.rigs.update(found, standing_rules=(*found.standing_rules, rule))
        store.log("rule.added", found, session.actor, rule=rule.id, text=text[:200])
        _tell_everyone(session, found, rule, stands=True)
    session.wake_for(found)
    return rule_view(rule)


@operation("remove a rule")
def remove(session: Session, number: int, rig: str | None) -> RuleView:
    store = session.store
    with store.transaction():
        found = session.rig(rig)
        gone = next((rule for rule in found.standing_rules if rule.id == number), None)
        if not gone:
            raise NotFound(f"There is no rule {number}. See: rig rule")
        found = store.rigs.update(found, standing_rules=tuple(rule for rule in found.standing_rules if rule != gone))
        store.log("rule.removed", found, session.actor, rule=number)
        _tell_everyone(session, found, gone, stands=False)
    session.wake_for(found)
    return rule_view(gone)


def _require_users_words(session: Session, seat: Seat, rig: Rig, text: str) -> None:
    """A rule binds every agent, so none may make one up, or cut the "never" off the front of one."""
    store = session.store
    messages = store.messages.latest(LOOK_BACK, None, seat.name)
    heard = [one.text for one in messages if not one.notice and remarks.speaks_for_user(store, one.sender)]
    heard += [remark.text for remark in remarks.all_heard_by(store, seat) if remarks.speaks_for_user(store, remark.by)]
    heard += [remark.text for remark in remarks.heard_at_work(store, seat)]
    wanted = _sentences(text)
    for sentences in map(_sentences, heard if seat.rig == rig.name or session.is_operator else ()):
        if wanted and any(sentences[start : start + len(wanted)] == wanted for start in range(len(sentences))):
            return
    raise RigError(
        "A rule must be the user's own words to you, in whole sentences. Give them exactly as they were said."
    )


def _sentences(text: str) -> list[list[str]]:
    found = (re.findall(r"\w+", sentence.lower()) for sentence in re.split(r"[.!?](?:\s|$)|\n\s*(?:\n|[-*] )", text))
    return [words for words in found if words]


def _tell_everyone(session: Session, rig: Rig, rule: StandingRule, *, stands: bool) -> None:
    """One that is at work hears at once. The others hear with their next prompt, so that it costs them no turn."""
    values = {"rule": rule, "stands": stands}
    for seat in session.store.seats.all(rig.name):
        if not seat.is_agent or seat.name == session.actor:
            continue
        if seat.state == SeatState.WORKING:
            messages.notify(session.store, rig, seat, "rule", values, now=True)
        else:
            news.add(session.store, seat, prompts.render("notices/rule", rig, seat, **values), f"rule {rule.id}")
