"""The answer about a schedule that has stopped."""

from supervisor.model.asks import Ask
from supervisor.session import Session
from supervisor.work import scheduler


def resume(session: Session, ask: Ask) -> None:
    store = session.store
    for schedule in store.schedules.of(ask.rig):
        if ask.cause == scheduler.cause_of_stop(schedule):
            store.schedules.update(schedule, last_error="", unattended=0)
            store.asks.update(ask, cause=None)  # So that it is asked again if it stops again at once.
