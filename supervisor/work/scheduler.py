"""Firing schedules. Each firing and the move of its schedule are one transaction, so none is lost or repeated."""

import json
from collections.abc import Callable, Iterator

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import Interrupted, explain
from supervisor.model.events import Event
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.schedules import Schedule
from supervisor.rules import schedules
from supervisor.store.store import Store

Act = Callable[[Schedule, str, int], int]  # Sends the message or makes the row, given the cause and the depth.
PAGE = 500


def actor(schedule: Schedule) -> str:
    return f"schedule-{schedule.id}"


def cause_of_stop(schedule: Schedule) -> str:
    """Return the cause of the ask that stands while a schedule is stopped."""
    return f"{AskKind.SCHEDULE}:{schedule.id}"


def run(store: Store, rig: Rig, now: float, act: Act) -> Iterator[Ask]:
    """Fire the schedules that are due. Yield an ask for each that has had to stop."""
    for schedule in store.schedules.of(rig.name):
        if not schedule.last_error and _due(store, schedule, now):
            try:
                with store.transaction():
                    current = store.schedules.get(schedule.id)
                    if current and current.on:
                        _on_events(store, current, now, act)
                    elif current:
                        _on_time(store, current, now, act)
            except Interrupted:
                raise
            except Exception as error:  # noqa: BLE001
                schedule = store.schedules.update(schedule, last_error=explain(error))
        if schedule.last_error:
            text = f"Schedule {schedule.id} has stopped: {schedule.last_error} "
            text += f"Answer `continue`, or: rig schedule remove {schedule.id}"
            yield Ask(rig.name, AskKind.SCHEDULE, text, cause=cause_of_stop(schedule))


def _due(store: Store, schedule: Schedule, now: float) -> bool:
    if schedule.on:
        return store.events.newest_id() > schedule.cursor
    return schedule.next_at is not None and schedule.next_at <= now


def _fire(store: Store, schedule: Schedule, act: Act, now: float, cause: str = "", depth: int = 1) -> Schedule:
    made = act(schedule, cause, depth)
    store.log(
        "schedule.fired",
        schedule,
        actor(schedule),
        schedule=schedule.id,
        **{"message" if schedule.seat else "made": made},
    )
    return store.schedules.update(schedule, last_created=made, fired_at=now, unattended=schedule.unattended + 1)


def _on_time(store: Store, schedule: Schedule, now: float, act: Act) -> None:
    """Fire a timed schedule. A run is skipped while the last is unread or unfinished, so they cannot pile up."""
    if schedule.created_by != HUMAN and schedule.unattended >= schedules.most_unattended(schedule):
        store.schedules.update(
            schedule, last_error=f"{schedule.created_by} made it, and it has fired {schedule.unattended} times."
        )
        return
    if not _is_last_run_pending(store, schedule):
        _fire(store, schedule, act, now)
    next_at = schedules.next_run(schedule, now)
    if next_at is None:
        store.schedules.delete(schedule)
    else:
        store.schedules.update(schedule, next_at=next_at)


def _is_last_run_pending(store: Store, schedule: Schedule) -> bool:
    if schedule.seat:
        message = store.messages.get(schedule.last_created)
        return message is not None and message.pending
    row = store.rows.get(schedule.last_created)
    return row is not None and not row.finished


def _on_events(store: Store, schedule: Schedule, now: float, act: Act) -> None:
    """Fire a schedule for each new event that it matches. Events that were missed long ago fire it only once."""
    newest = store.events.newest_id()
    matched = store.events.since(schedule.cursor, PAGE, rig=schedule.rig, types=[schedule.on or ""])
    events = []
    for event in matched:
        depth = _depth_of(store, schedule, event)
        if depth <= schedules.MAX_DEPTH:
            events.append((event, depth))
    if schedule.unattended and store.events.since(schedule.cursor, 1, rig=schedule.rig, actor=HUMAN):
        schedule = store.schedules.update(schedule, unattended=0)
    missed = [(event, depth) for event, depth in events if now - event.at > schedules.MISSED]
    to_fire = events[len(missed) :]
    if len(missed) < PAGE:  # With more missed than one page holds, the one firing is left for the last page.
        to_fire = missed[-1:] + to_fire
    for event, depth in to_fire:
        if schedule.unattended >= schedules.most_unattended(schedule):
            error = f"it has fired {schedule.unattended} times since you last did anything, which may be a loop."
            store.schedules.update(schedule, last_error=error, cursor=event.id - 1)
            return
        about = {"row": event.row_id, "seat": event.seat, **event.data}
        details = json.dumps({key: value for key, value in about.items() if value is not None}, ensure_ascii=False)
        schedule = _fire(store, schedule, act, now, f"Event {event.id}, {event.type}: {details[:4000]}", depth)
    store.schedules.update(schedule, cursor=matched[-1].id if len(matched) == PAGE else newest)


def _depth_of(store: Store, schedule: Schedule, event: Event) -> int:
    """Count the firings that would lead to this one. What the schedule has made itself is always past the limit."""
    message = store.messages.get(event.data["message"]) if event.type.startswith("message.") else None
    row = store.rows.get(event.row_id)
    is_own_message = message is not None and message.sender == actor(schedule)
    is_own_row = row is not None and row.created_by == actor(schedule)
    if event.type.startswith("schedule.") or is_own_message or is_own_row:
        return schedules.MAX_DEPTH + 1
    return row.schedule_depth + 1 if row else 1
