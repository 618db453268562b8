"""Which heavy jobs may start: urgent ahead of routine, then first come first served, and none is ever pre-empted."""

from collections import Counter
from collections.abc import Sequence

from supervisor.model.jobs import Job


def admitted(jobs: Sequence[Job]) -> list[Job]:
    """List the jobs that may start now. One that waits only because its own class is full holds up no other."""
    running = Counter(job.kind for job in jobs if job.started_at)
    starting = []
    for job in in_line(jobs):
        if running.total() >= job.slots:
            break
        if not job.kind_slots or running[job.kind] < job.kind_slots:
            running[job.kind] += 1
            starting.append(job)
    return starting


def in_line(jobs: Sequence[Job]) -> list[Job]:
    """List the waiting jobs, in the order in which they start."""
    return sorted((job for job in jobs if not job.started_at), key=lambda job: (-job.priority.rank, job.id))
