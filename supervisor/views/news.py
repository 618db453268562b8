"""Events in words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from supervisor.model.events import Event
from supervisor.model.names import local_name
from supervisor.model.seats import LaunchCause, SeatState
from supervisor.session import Session
from supervisor.views.events import EventView, event_view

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


class NewsView(EventView):
    """An event in words."""

    tone: str
    text: str


def latest_news(session: Session, rig: str | None, *, notable: bool) -> list[NewsView]:
    """Put the latest events into words. With `notable`, routine ones are left out."""
    events = session.store.events
    types = list(NOTABLE) if notable else []
    return in_words(session, events.lately(events.newest_id() - LOOK_BACK, MOST_NEWS, rig=rig, types=types))


def in_words(session: Session, events: Sequence[Event]) -> list[NewsView]:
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
