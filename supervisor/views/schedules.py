"""Schedules, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.row_fields import RowFields
from supervisor.model.schedules import Schedule
from supervisor.model.text import age, iso


class ScheduleView(TypedDict):
    id: int
    rig: str
    created_by: str
    cron: str | None
    on: str | None
    seat: str | None
    every_seconds: float | None
    when: str
    text: str | None
    row: RowFields | None
    next_at: str | None
    fired_at: str | None
    reason: str | None


def schedule_view(schedule: Schedule) -> ScheduleView:
    return {
        "id": schedule.id,
        "rig": schedule.rig,
        "created_by": schedule.created_by,
        "cron": schedule.cron,
        "on": schedule.on,
        "seat": schedule.seat,
        "every_seconds": schedule.every,
        "when": _when(schedule),
        "text": schedule.text or None,
        "row": schedule.row_fields or None,
        "next_at": iso(schedule.next_at),
        "fired_at": iso(schedule.fired_at),
        "reason": schedule.last_error or None,
    }


def _when(schedule: Schedule) -> str:
    if schedule.every:
        return f"every {age(schedule.every)}"
    if schedule.cron:
        return f"cron {schedule.cron}"
    if schedule.on:
        return f"on {schedule.on}"
    return "once"
