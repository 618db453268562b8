"""Heavy jobs, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.jobs import Job
from supervisor.model.text import iso
from supervisor.rules import job_order
from supervisor.store.store import Store
from supervisor.work import job_slots


class JobPlaceView(TypedDict):
    """A caller's place in the queue, and its time limit."""

    id: int
    seconds: float


# Written as a call, because `class` is a keyword.
JobView = TypedDict(
    "JobView",
    {
        "id": int,
        "state": str,
        "class": str,
        "priority": str,
        "seat": str | None,
        "command": str,
        "queued_at": str,
        "started_at": str | None,
    },
)


def job_views(store: Store) -> list[JobView]:
    """List the jobs that run, and then those that wait, in their order."""
    jobs = job_slots.live_jobs(store)
    running = [job for job in jobs if job.started_at]
    return [_job_view(job) for job in (*running, *job_order.in_line(jobs))]


def _job_view(job: Job) -> JobView:
    return {
        "id": job.id,
        "state": "active" if job.started_at else "queued",
        "class": job.kind,
        "priority": job.priority,
        "seat": job.seat,
        "command": job.command,
        "queued_at": iso(job.queued_at),
        "started_at": iso(job.started_at),
    }
