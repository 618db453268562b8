"""Events in words, a row's journey and a seat's history."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

from typing_extensions import TypedDict

from supervisor.model.events import Event
from supervisor.model.names import HUMAN, local_name
from supervisor.model.rows import Row
from supervisor.model.seats import Ending, LaunchCause, SeatState
from supervisor.model.text import iso
from supervisor.rules import timings
from supervisor.session import Session
from supervisor.views.events import EventView, event_view
from supervisor.views.proofs import ProofView, proof_views
from supervisor.views.rows import RowDetailView, row_detail_view
from supervisor.views.seats import SeatView, seat_view
from supervisor.work.transitions import find

MOST_NEWS = 100
LOOK_BACK = 5000  # How many of the latest events are searched for news.
# What is worth a line in the news, with its tone.
NOTABLE = {
    "ask.raised": ("warning", "{who} asks: {text}"),
    "ask.answered": ("plain", "ask {ask} was answered"),
    "ask.assumed": ("plain", "{who} assumes: {text}"),
    "rule.added": ("plain", "a new rule: {text}"),
    "row.created": ("plain", "{row} is new: {summary}"),
    "row.started": ("busy", "{who} took {row} at {stage}"),
    "row.raced": ("busy", "{row} is raced, with {count} attempts"),
    "row.attempt_started": ("busy", "{who} took {row}, an attempt"),
    "row.race_ended": ("plain", "the race of {row} is over: {result}"),
    "row.advanced": ("plain", "{row} went on to {stage}"),
    "row.returned": ("warning", "{row} went back: {note}"),
    "row.blocked": ("warning", "{row} is blocked"),
    "row.held": ("warning", "{row} is on hold: {reason}"),
    "row.done": ("good", "{row} is done: {summary}"),
    "row.cancelled": ("plain", "{row} was cancelled"),
    "mission.wave_landed": ("plain", "a witness is to try {mission}"),
    "mission.witness_failed": ("bad", "the witness failed {mission}: {text}"),
    "mission.landed": ("good", "{mission} has landed"),
    "seat.stuck": ("bad", "{who} is stuck: {reason}"),
    "seat.failed": ("bad", "{who} failed: {reason}"),
    "seat.limited": ("warning", "{who} is limited: {reason}"),
    "seat.needs_input": ("warning", "{who} waits at a dialog"),
    "seat.nudged": ("warning", "{who} was nudged: {step}"),
    "guard.refused": ("warning", "the guard refused {who}: {what}"),
    "guard.failed": ("warning", "the guard could not follow a command of {who}: {reason}"),
    "notification.delayed": ("warning", "{to} could not be notified: {reason}"),
    "trunk.red": ("bad", "{base} of {rig} fails its check"),
    "trunk.first_check": ("plain", "{rig}: {text}"),
    "teardown.failed": ("warning", "teardown failed in {worktree}: {reason}"),
    "trunk.green": ("good", "{base} of {rig} passes again"),
    "rig.up": ("plain", "{rig} is up"),
    "rig.down": ("plain", "{rig} is down"),
    "rig.paused": ("plain", "{rig} is paused"),
    "rig.resumed": ("plain", "{rig} runs again"),
}
ROUTINE = {
    "message.queued": "message {message} waits for {who}",
    "message.typed": "message {message} was typed into {who}",
    "message.delivered": "{who} has message {message}",
    "proof.added": "{row}: a {kind} verdict, {verdict}",
    "seat.launched": "{who} was launched {why}",
    "seat.exited": "{who} exited: {ending}",
    "seat.added": "{who} joined the team",
    "seat.stopping": "{who} was told to stop",
    "seat.reminded": "{who} was reminded of its work",
    "message.failed": "message {message} did not reach {who}: {reason}",
}
# These would crowd all else out of a seat's history.
EVERY_TURN = ("seat.idle", "seat.working", "message.queued", "message.typed", "message.delivered")
LAUNCHED = {
    LaunchCause.ASKED: "on request",
    LaunchCause.CHANGED: "with its new settings",
    LaunchCause.RESTART: "again, after it died",
    LaunchCause.STUCK: "again, after it was stuck",
    LaunchCause.LIMIT: "again, after a limit",
    LaunchCause.IDLE: "again, after a long idle time",
    LaunchCause.WOKEN: "from its sleep",
    LaunchCause.RELAY: "again, with a fresh conversation",
    LaunchCause.SWITCH: "again, in another conversation",
}
ENDINGS = {
    Ending.STOPPED: ("plain", "was stopped"),
    Ending.CRASHED: ("bad", "crashed"),
    Ending.LOST: ("bad", "lost its pane"),
}


class NewsView(EventView):
    """An event in words."""

    tone: str
    text: str


class SeatNewsView(NewsView):
    detail: str  # Such as the question that was answered, or what the agent printed before it crashed.


class SeatHistoryView(TypedDict):
    seat: SeatView
    row: RowDetailView | None
    history: list[SeatNewsView]
    has_older: bool


class LegView(TypedDict):
    """A stretch of time that a row spent in one state at one stage."""

    stage: str
    state: str
    seat: str | None
    started_at: str
    seconds: int


class TimesView(TypedDict):
    legs: list[LegView]
    worked_seconds: int
    waited_seconds: int


class JourneyView(TimesView):
    row: RowDetailView
    proofs: list[ProofView]


def latest_news(session: Session, rig: str | None, *, notable: bool) -> list[NewsView]:
    """Put the latest events into words. With `notable`, routine ones are left out."""
    events = session.store.events
    types = list(NOTABLE) if notable else []
    return _news(session, events.lately(events.newest_id() - LOOK_BACK, MOST_NEWS, rig=rig, types=types))


def seat_history_view(session: Session, name: str, before: int | None = None, most: int = MOST_NEWS) -> SeatHistoryView:
    """Show a seat, with the latest things that have happened to it, or the latest `before` an event."""
    seat = seat_view(session, session.seat(name))
    row = row_detail_view(session, find(session.store, seat["row"])) if seat["row"] else None
    events = session.store.events.of_seat(seat["name"], EVERY_TURN, most + 1, before)
    history = [_seat_news(session, event) for event in reversed(events[-most:])]
    return {"seat": seat, "row": row, "history": history, "has_older": len(events) > most}


def _seat_news(session: Session, event: Event) -> SeatNewsView:
    """Put a seat's event into words, with what the log itself cuts short or leaves out."""
    store = session.store
    news: SeatNewsView = {**_news(session, [event])[0], "detail": ""}
    who = local_name(event.seat or "")
    ask = store.asks.get(event.data.get("ask")) if event.type in ("ask.raised", "ask.answered") else None
    if ask and event.type == "ask.raised":
        news["text"] = f"{who} asks: {ask.text}"
    elif ask:
        by = "you" if event.actor == HUMAN else event.actor
        news["text"] = f"{by} answered ask {ask.id}: {ask.answer}"
        news["detail"] = ask.text
    elif event.type == "seat.exited" and event.seat:
        news["tone"], what = ENDINGS[event.data["ending"]]
        if event.data["ending"] == Ending.CRASHED and not session.context.seat(event.seat).is_agent:
            news["tone"], what = "plain", "ended"  # A terminal's command may simply have finished.
        news["text"] = f"{who} {what}"
        launch = store.launches.last_ended(event.seat, event.at)
        news["detail"] = launch.output if launch else ""
    return news


def journey_view(session: Session, number: int) -> JourneyView:
    row = find(session.store, number)
    return {**times_view(session, row), "row": row_detail_view(session, row), "proofs": proof_views(session, row)}


def times_view(session: Session, row: Row) -> TimesView:
    """Show how long a row has spent in each state at each stage."""
    legs = timings.legs(session.store.events.latest(1000, row_id=row.id), time.time())
    return {
        "legs": [
            {
                "stage": leg.stage or row.stage,
                "state": leg.state,
                "seat": leg.seat,
                "started_at": iso(leg.start),
                "seconds": round(leg.seconds),
            }
            for leg in legs
        ],
        "worked_seconds": round(sum(leg.seconds for leg in legs if leg.worked)),
        "waited_seconds": round(sum(leg.seconds for leg in legs if not leg.worked)),
    }


def _news(session: Session, events: Sequence[Event]) -> list[NewsView]:
    """Put events into words, the latest first."""
    news: list[NewsView] = []
    for event in reversed(events):
        tone, template = NOTABLE.get(event.type) or ("plain", _routine_template(event))
        news.append({**event_view(event), "tone": tone, "text": template.format_map(_template_values(session, event))})
    return news


def _routine_template(event: Event) -> str:
    if event.type in ROUTINE:
        return ROUTINE[event.type]
    state = event.type.removeprefix("seat.")
    if state in set(SeatState):
        return "{who} is " + state
    return "{who} {row} {what} {rest}" if event.row_id else "{who} {what} {rest}"


def _template_values(session: Session, event: Event) -> Mapping[str, object]:
    who = local_name(event.seat or event.actor)
    values = defaultdict(str, event.data, who=who, row=f"row {event.row_id}", rig=event.rig)
    done = session.store.rows.get(event.row_id) if event.type == "row.done" else None
    if done:
        values["summary"] = done.summary
    if event.type == "seat.launched":
        values["why"] = LAUNCHED.get(event.data["cause"], f"({event.data['cause']})")
    details = " ".join(f"{key}={value}" for key, value in event.data.items() if value not in (None, "", []))
    values.setdefault("what", event.type)
    values.update(rest=details[:300], verdict="pass" if event.data.get("passed") else "fail")
    return values
