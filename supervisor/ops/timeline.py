"""Events in words, a row's journey and a seat's history."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from supervisor.model.errors import RigError
from supervisor.model.events import Event
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState
from supervisor.model.text import iso
from supervisor.ops import OpenTo, operation, proofs, rows, seats
from supervisor.rules import timings
from supervisor.session import Data, Session
from supervisor.views import payloads
from supervisor.work.transitions import find

KEPT = 100
LOOK_BACK = 5000  # Events.
MAX_DIFF = 400_000
# What is worth a line in the news, with its tone.
NOTABLE = {
    "ask.raised": ("warning", "{who} asks: {text}"),
    "ask.answered": ("plain", "ask {ask} was answered"),
    "ask.assumed": ("plain", "{who} assumes: {text}"),
    "rule.added": ("plain", "a new rule: {text}"),
    "row.created": ("plain", "{row} is new: {summary}"),
    "row.started": ("busy", "{who} took {row} at {stage}"),
    "row.advanced": ("plain", "{row} went on to {stage}"),
    "row.returned": ("warning", "{row} went back: {note}"),
    "row.blocked": ("warning", "{row} is parked"),
    "row.held": ("warning", "{row} is on hold: {reason}"),
    "row.done": ("good", "{row} is done: {summary}"),
    "row.cancelled": ("plain", "{row} was cancelled"),
    "mission.wave_landed": ("plain", "a witness is to try {mission}"),
    "mission.witness_failed": ("bad", "the witness failed {mission}: {text}"),
    "mission.landed": ("good", "{mission} has landed as a whole"),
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
    "seat.launched": "{who} was launched: {cause}",
    "seat.exited": "{who} exited: {ending}",
}


def _told(session: Session, events: Sequence[Event]) -> list[Data]:
    """The latest first."""
    found = []
    for event in reversed(events):
        who = (event.seat or event.actor).partition("@")[0]
        row = f"row {event.row_id}"
        values = defaultdict(str, event.data, who=who, row=row, rig=event.rig)
        if event.type == "row.done" and (done := session.store.rows.get(event.row_id)):
            values["summary"] = done.summary
        state = event.type.removeprefix("seat.")
        details = " ".join(f"{key}={value}" for key, value in event.data.items() if value not in (None, "", []))
        other = "{who} " + "{row} " * bool(event.row_id) + "{what} {rest}"
        usual = ROUTINE.get(event.type) or ("{who} is " + state if state in set(SeatState) else other)
        tone, words = NOTABLE.get(event.type, ("plain", usual))
        values.setdefault("what", event.type)
        values.update(rest=details[:300], verdict="pass" if event.data.get("passed") else "fail")
        found.append(payloads.event(event) | {"tone": tone, "text": words.format_map(values)})
    return found


def latest(session: Session, rig: str | None, *, notable: bool) -> list[Data]:
    events = session.store.events
    return _told(session, events.lately(events.newest_id() - LOOK_BACK, KEPT, rig=rig, types=list(NOTABLE) * notable))


@operation(open_to=OpenTo.SEATS)
def of_seat(session: Session, seat: str, rig: str | None = None) -> Data:
    node = seats.status(session, seat, rig)
    row = node["row"] and rows.show(session, node["row"])
    events = session.store.events.latest(KEPT, seat=node["name"])
    history = _told(session, [event for event in events if event.type not in ("message.queued", "message.typed")])
    return {"seat": node, "row": row, "history": history}


@operation(open_to=OpenTo.SEATS)
def of_row(session: Session, number: int) -> Data:
    row = rows.show(session, number)
    way = timings.legs(session.store.events.latest(1000, row_id=number), time.time())
    legs = [
        {"stage": leg.stage or row["stage"], "state": leg.state, "seat": leg.seat}
        | {"started_at": iso(leg.start), "seconds": round(leg.seconds)}
        for leg in way
    ]
    return {
        "row": row,
        "stages": [stage.name for stage in find(session.store, number).stages],
        "legs": legs,
        "worked_seconds": round(sum(leg.seconds for leg in way if leg.worked)),
        "waited_seconds": round(sum(leg.seconds for leg in way if not leg.worked)),
        "proofs": proofs.list_proofs(session, number, None),
    }


@operation(open_to=OpenTo.SEATS)
def diff(session: Session, number: int, commit: str | None = None) -> str:
    """What the row would land, or landed; or that of the commit which an ask is about."""
    from supervisor.host.git.repository import Git

    row = find(session.store, number)
    git = Git(session.context.rig(row.rig).repo)
    rig = session.context.rig(row.rig)
    if not session.context.has_clone(rig):
        return ""
    with suppress(RigError):
        session.context.sharing.receive(rig, row)
    head = commit or row.head or (row.branch and f"refs/heads/{row.branch}")
    if not head or not (head := git.commit(head) or (row.landing.merged and git.commit(row.landing.merged))):
        return ""
    base = f"{row.landing.merged}^" if row.state == RowState.DONE and row.landing.merged else rig.rules.tip_of(row.base)
    return session.store.mask(git.patch(f"{base}...{head}", (), MAX_DIFF))
