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


def _require_lead_or_human(session: Session) -> None:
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
    """Add a schedule that sends `text` to `seat`, or makes a row from `fields`."""
    _require_lead_or_human(session)
    store = session.store
    now = time.time()
    if len(when) != 1:
        raise BadInput("Say when, with exactly one of --at, --every, --cron and --on.")
    sends_message = seat and text is not None and not fields
    makes_row = fields and not seat and text is None
    if not (sends_message or makes_row):
        raise BadInput(
            "Say what it does: either --send SEAT with --text, or --summary with the other options of a row."
        )
    if session.caller:
        limits.limit_schedules(store, session.caller)
    with store.transaction():
        team = session.rig(session.seat(seat, rig).rig if seat else rig)
        schedule = Schedule(team.name, session.actor, cursor=store.events.newest_id(), fields=dict(fields))
        if seat:
            schedule = schedule._replace(
                seat=agent_named(session, team, seat), text=accept(text or "", "message", limit=MAX_TEXT)
            )
        else:  # The row is made only to refuse bad fields now.
            with_fields(session, team, blank_row(session, team, team.rules.flow), {"summary": "", **fields})
        if len(store.schedules.of(team.name)) >= MAX_SCHEDULES:
            raise RigError(f"{team.name} already has {MAX_SCHEDULES} schedules. Remove one: rig schedule list")
        schedule = store.schedules.add(_with_timing(schedule, when, now))
        store.log("schedule.added", schedule, session.actor, schedule=schedule.id)
    session.wake_for(team)
    return schedule_view(schedule)


def _with_timing(schedule: Schedule, when: Mapping[str, str], now: float) -> Schedule:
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
    if kind == "every":
        schedule = schedule._replace(every=duration(text))
    else:
        schedule = schedule._replace(cron=" ".join(text.split()) or "?")
    return schedule._replace(next_at=schedules.next_run(schedule, now))


@operation(open_to=OpenTo.SEATS)
def list_schedules(session: Session, rig: str | None) -> list[ScheduleView]:
    return list(map(schedule_view, session.store.schedules.of(session.rig(rig).name)))


@operation(open_to=OpenTo.SEATS)
def remove(session: Session, number: int) -> ScheduleView:
    _require_lead_or_human(session)
    with session.store.transaction():
        schedule = session.store.schedules.get(number)
        if not schedule or (session.caller and schedule.created_by != session.actor):
            whose = " of yours" if session.caller else ""
            raise RigError(f"There is no schedule {number}{whose}. See: rig schedule list")
        session.store.schedules.delete(schedule)
        session.store.log("schedule.removed", schedule, session.actor, schedule=number)
    return schedule_view(schedule)
