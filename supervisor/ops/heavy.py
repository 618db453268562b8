"""A caller's place in the queue for heavy jobs. The command itself runs in the caller's own process."""

import re

from supervisor.model.errors import BadInput, RigError
from supervisor.model.jobs import Job
from supervisor.model.rows import PRIORITIES, Priority
from supervisor.model.settings import Heavy
from supervisor.model.text import choice, clean
from supervisor.ops import OpenTo, operation
from supervisor.rules import job_order
from supervisor.session import Session
from supervisor.views.jobs import JobPlaceView, JobView, job_views
from supervisor.work import job_slots


@operation(open_to=OpenTo.SEATS)
def join(session: Session, lock: str, command: str, kind: str, priority: str, seconds: float | None) -> JobPlaceView:
    """Put the caller's job in the queue."""
    kind = kind.strip().lower()
    if not re.fullmatch(r"[\w-]{1,48}", kind):
        raise BadInput(f"{kind[:80]!r} is not a class. Use one word, like build or browser.")
    # With several rigs and none meant, the one with the fewest slots counts.
    settings = min(
        (rig.rules.heavy for rig in session.likely_rigs()), key=lambda heavy: heavy.slots or 1000, default=Heavy()
    )
    job = Job(
        kind,
        Priority(choice(priority, "priority", PRIORITIES)),
        clean(command)[:200],
        seconds or settings.timeout,
        lock,
    )
    job = job_slots.join(session.store, settings, job._replace(seat=session.caller.name if session.caller else None))
    return {"id": job.id, "seconds": job.seconds}


@operation(open_to=OpenTo.SEATS)
def ahead(session: Session, number: int) -> int | None:
    """Count the jobs that run or wait before this one. Return None once it may start."""
    jobs = job_slots.live_jobs(session.store)
    job = next((job for job in jobs if job.id == number), None)
    if not job:
        raise RigError("This job has lost its place in the queue. Run it again.")
    waiting = job_order.in_line(jobs)
    return None if job.started_at else len(jobs) - len(waiting) + waiting.index(job)


@operation(open_to=OpenTo.SEATS)
def leave(session: Session, number: int) -> None:
    """Take the caller's job out of the queue."""
    job = session.store.jobs.get(number)
    if job and job.seat == (session.caller.name if session.caller else None):
        session.store.jobs.delete(job)


@operation(open_to=OpenTo.SEATS)
def list_jobs(session: Session) -> list[JobView]:
    return job_views(session.store)
