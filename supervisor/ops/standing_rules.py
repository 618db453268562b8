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
LOOK_BACK = 20  # How many of a seat's messages are searched for the user's words.


@operation(open_to=OpenTo.SEATS)
def list_rules(session: Session, rig: str | None) -> list[RuleView]:
    return [rule_view(rule) for rule in session.rig(rig).standing_rules]


@operation(open_to=OpenTo.SEATS)
def add(session: Session, text: str, rig: str | None) -> RuleView:
    """Add a rule for every seat. A seat may only add the user's own words."""
    store = session.store
    text = accept(text, "rule", limit=MAX_BYTES)
    with store.transaction():
        team = session.rig(rig)
        if session.caller:
            _require_users_words(session, session.caller, team, text)
        duplicates = [rule for rule in team.standing_rules if rule.text == text]
        if duplicates:
            return rule_view(duplicates[0])
        if (
            sum(len(rule_text.encode()) for rule_text in (text, *(rule.text for rule in team.standing_rules)))
            > MAX_BYTES
        ):
            raise BadInput(
                f"The rules would be over {MAX_BYTES:,} bytes. Remove some, or move them to the culture file."
            )
        number = max((rule.id for rule in team.standing_rules), default=0) + 1
        rule = StandingRule(number, text, session.actor, time.time())
        team = store.rigs.update(team, standing_rules=(*team.standing_rules, rule))
        store.log("rule.added", team, session.actor, rule=rule.id, text=text[:200])
        _tell_everyone(session, team, rule, stands=True)
    session.wake_for(team)
    return rule_view(rule)


@operation("remove a rule")
def remove(session: Session, number: int, rig: str | None) -> RuleView:
    store = session.store
    with store.transaction():
        team = session.rig(rig)
        removed = next((rule for rule in team.standing_rules if rule.id == number), None)
        if not removed:
            raise NotFound(f"There is no rule {number}. See: rig rule")
        team = store.rigs.update(team, standing_rules=tuple(rule for rule in team.standing_rules if rule != removed))
        store.log("rule.removed", team, session.actor, rule=number)
        _tell_everyone(session, team, removed, stands=False)
    session.wake_for(team)
    return rule_view(removed)


def _require_users_words(session: Session, seat: Seat, rig: Rig, text: str) -> None:
    """Refuse a rule that the user has not said to this seat.

    A rule binds every agent, so none may make one up, or cut the "never" off the front of one.
    """
    store = session.store
    received = store.messages.latest(LOOK_BACK, None, seat.name)
    heard = [
        message.text for message in received if not message.notice and remarks.speaks_for_user(store, message.sender)
    ]
    heard += [remark.text for remark in remarks.all_heard_by(store, seat) if remarks.speaks_for_user(store, remark.by)]
    heard += [remark.text for remark in remarks.heard_at_work(store, seat)]
    may_speak_for_rig = seat.rig == rig.name or session.is_operator
    if may_speak_for_rig and any(_quotes(text, original) for original in heard):
        return
    raise RigError(
        "A rule must be the user's own words to you, in whole sentences. Give them exactly as they were said."
    )


def _quotes(text: str, original: str) -> bool:
    """Say whether the text is one or more complete sentences of the original, in a row."""
    quoted = _sentences(text)
    sentences = _sentences(original)
    return bool(quoted) and any(sentences[start : start + len(quoted)] == quoted for start in range(len(sentences)))


def _sentences(text: str) -> list[list[str]]:
    """Split text into sentences, each a list of lower-case words."""
    pieces = re.split(r"[.!?](?:\s|$)|\n\s*(?:\n|[-*] )", text)
    sentences = [re.findall(r"\w+", piece.lower()) for piece in pieces]
    return [words for words in sentences if words]


def _tell_everyone(session: Session, rig: Rig, rule: StandingRule, *, stands: bool) -> None:
    """Tell the agents that a rule was added or removed.

    One that is at work hears at once. The others hear with their next prompt, so that it costs them no turn.
    """
    values = {"rule": rule, "stands": stands}
    for seat in session.store.seats.all(rig.name):
        if not seat.is_agent or seat.name == session.actor:
            continue
        if seat.state == SeatState.WORKING:
            messages.notify(session.store, rig, seat, "rule", values, now=True)
        else:
            news.add(session.store, seat, prompts.render("notices/rule", rig, seat, **values), f"rule {rule.id}")
