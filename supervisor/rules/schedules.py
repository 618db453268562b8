"""When a schedule fires."""

from datetime import datetime

from supervisor.model.errors import BadInput
from supervisor.model.names import HUMAN
from supervisor.model.schedules import Schedule

MAX_DEPTH = 3  # Rows made by triggers on rows made by triggers.
MAX_UNATTENDED = 100  # Firings on events since the user last did anything. Every loop ends here, whatever its path.
MISSED = 60  # Events older than this were missed while down, and fire once between them.
NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


def most_unattended(schedule: Schedule) -> int:
    """Return how often a schedule may fire before the user does anything.

    A seat's ten schedules can make no more rows than a lead may file by itself.
    """
    return 15 if schedule.created_by != HUMAN and not schedule.seat else MAX_UNATTENDED


def next_run(schedule: Schedule, now: float) -> float | None:
    """Return when a schedule next fires, after a run at `now`. Runs that were missed are not made up."""
    if schedule.every:
        start = schedule.next_at or now
        return start + schedule.every * (max(0, now - start) // schedule.every + 1)
    return _by_cron(schedule.cron, now) if schedule.cron else None


def _by_cron(expression: str, now: float) -> float:
    """Return the next time that a cron expression names, in local time."""
    from cronsim import CronSim, CronSimError  # Late, to keep it out of everyday commands.

    try:
        times = CronSim(NICKNAMES.get(expression.lower(), expression), datetime.fromtimestamp(now))
        return next(moment.timestamp() for moment in times if moment.timestamp() > now)
    except (CronSimError, StopIteration) as error:
        raise BadInput(
            f"{expression!r} is not a cron expression ({str(error) or 'it never comes'}). Write it like '0 9 * * 1-5'."
        ) from None
