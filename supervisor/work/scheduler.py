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
    """Yields an ask for each schedule that has had to stop."""
    for schedule in store.schedules.of(rig.name):
        if not schedule.last_error and _due(store, schedule, now):
            try:
                with store.transaction():
                    current = store.schedules.get(schedule.id)
                    if current:
                        (_on_events if current.on else _on_time)(store, current, now, act)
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
    """A run is skipped while the last one has not been read or finished, so that they cannot pile up."""
    if schedule.created_by != HUMAN and schedule.unattended >= schedules.most_unattended(schedule):
        store.schedules.update(
            schedule, last_error=f"{schedule.created_by} made it, and it has fired {schedule.unattended} times."
        )
        return
    message = store.messages.get(schedule.last_created)
    row = store.rows.get(schedule.last_created)
    if not (message and message.pending if schedule.seat else row and not row.finished):
        _fire(store, schedule, act, now)
    next_at = schedules.next_run(schedule, now)
    if next_at is None:
        store.schedules.delete(schedule)
    else:
        store.schedules.update(schedule, next_at=next_at)


def _on_events(store: Store, schedule: Schedule, now: float, act: Act) -> None:
    newest = store.events.newest_id()
    matched = store.events.since(schedule.cursor, PAGE, rig=schedule.rig, types=[schedule.on or ""])
    events = [
        (event, depth) for event in matched if (depth := _depth_of(store, schedule, event)) <= schedules.MAX_DEPTH
    ]
    if schedule.unattended and store.events.since(schedule.cursor, 1, rig=schedule.rig, actor=HUMAN):
        schedule = store.schedules.update(schedule, unattended=0)
    missed = [pair for pair in events if now - pair[0].at > schedules.MISSED]
    # With more missed than one page holds, the one firing is left for the last page.
    for event, depth in [*(missed[-1:] if len(missed) < PAGE else ()), *events[len(missed) :]]:
        if schedule.unattended >= schedules.most_unattended(schedule):
            trouble = f"it has fired {schedule.unattended} times since you last did anything, which may be a loop."
            store.schedules.update(schedule, last_error=trouble, cursor=event.id - 1)
            return
        about = {"row": event.row_id, "seat": event.seat, **event.data}
        details = json.dumps({key: value for key, value in about.items() if value is not None}, ensure_ascii=False)
        schedule = _fire(store, schedule, act, now, f"Event {event.id}, {event.type}: {details[:4000]}", depth)
    store.schedules.update(schedule, cursor=matched[-1].id if len(matched) == PAGE else newest)


def _depth_of(store: Store, schedule: Schedule, event: Event) -> int:
    """What a schedule has made itself never fires it again."""
    made = store.messages.get(event.data["message"]) if event.type.startswith("message.") else None
    row = store.rows.get(event.row_id)
    if event.type.startswith("schedule.") or actor(schedule) in (made and made.sender, row and row.created_by):
        return schedules.MAX_DEPTH + 1
    return (row.schedule_depth if row else 0) + 1
