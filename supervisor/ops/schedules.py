"""Messages and rows that come by themselves."""

import time
from collections.abc import Mapping

from supervisor.model.errors import BadInput, RigError
from supervisor.model.events import accept_event_type
from supervisor.model.row_fields import RowFields
from supervisor.model.schedules import Schedule
from supervisor.model.text import accept, duration, iso, moment
from supervisor.ops import OpenTo, operation
from supervisor.rules import schedules
from supervisor.session import Session
from supervisor.views.schedules import ScheduleView, schedule_view
from supervisor.work import limits
from supervisor.work.row_edits import agent_named, blank_row, with_fields

MAX_SCHEDULES = 200
MAX_TEXT = 256 << 10


def _require_leader(session: Session) -> None:
    if not (session.caller and session.caller.role == "lead"):
        session.require_human("change a schedule")


@operation(open_to=OpenTo.SEATS)
def add(
    session: Session,
    when: Mapping[str, str],
    seat: str | None,
    text: str | None,
    fields: RowFields,
    rig: str | None,
) -> ScheduleView:
    _require_leader(session)
    store = session.store
    now = time.time()
    if len(when) != 1:
        raise BadInput("Say when, with exactly one of --at, --every, --cron and --on.")
    if bool(seat) != (text is not None) or bool(seat) == bool(fields):
        raise BadInput(
            "Say what it does: either --send SEAT with --text, or --summary with the other options of a row."
        )
    if session.caller:
        limits.limit_schedules(store, session.caller)
    with store.transaction():
        found = session.rig(session.seat(seat, rig).rig if seat else rig)
        schedule = Schedule(found.name, session.actor, cursor=store.events.newest_id(), fields=dict(fields))
        if seat:
            schedule = schedule._replace(
                seat=agent_named(session, found, seat), text=accept(text or "", "message", limit=MAX_TEXT)
            )
        else:
            with_fields(session, found, blank_row(session, found, found.rules.flow), {"summary": "", **fields})
        if len(store.schedules.of(found.name)) >= MAX_SCHEDULES:
            raise RigError(f"{found.name} already has {MAX_SCHEDULES} schedules. Remove one: rig schedule list")
        schedule = store.schedules.add(_timed(schedule, when, now))
        store.log("schedule.added", schedule, session.actor, schedule=schedule.id)
    session.wake_for(found)
    return schedule_view(schedule)


def _timed(schedule: Schedule, when: Mapping[str, str], now: float) -> Schedule:
    ((kind, text),) = when.items()
    if kind == "on":
        return schedule._replace(on=accept_event_type(text))
    if kind == "at":
        at = moment(text, now)
        if at < now - schedules.MISSED:
            raise BadInput(f"{iso(at)} has passed. Give a time to come.")
        return schedule._replace(next_at=at)
    if kind == "every" and duration(text) < 1:
        raise BadInput("A schedule repeats at most once a second.")
    schedule = (
        schedule._replace(every=duration(text))
        if kind == "every"
        else schedule._replace(cron=" ".join(text.split()) or "?")
    )
    return schedule._replace(next_at=schedules.next_run(schedule, now))


@operation(open_to=OpenTo.SEATS)
def list_schedules(session: Session, rig: str | None) -> list[ScheduleView]:
    return list(map(schedule_view, session.store.schedules.of(session.rig(rig).name)))


@operation(open_to=OpenTo.SEATS)
def remove(session: Session, number: int) -> ScheduleView:
    _require_leader(session)
    with session.store.transaction():
        schedule = session.store.schedules.get(number)
        if not schedule or (session.caller and schedule.created_by != session.actor):
            raise RigError(f"There is no schedule {number}{' of yours' * bool(session.caller)}. See: rig schedule list")
        session.store.schedules.delete(schedule)
        session.store.log("schedule.removed", schedule, session.actor, schedule=number)
    return schedule_view(schedule)
