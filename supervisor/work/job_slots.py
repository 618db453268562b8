"""The machine's queue for heavy jobs. A job lives for as long as its lock file is held, however its holder ends."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files, wakeup
from supervisor.model.errors import Interrupted
from supervisor.model.jobs import Job
from supervisor.model.settings import Heavy
from supervisor.rules import job_order
from supervisor.store.store import Store

INSIDE = "RIG_HEAVY"  # Set for a job's command, which must not queue behind itself.
GRACE = 30  # Past its time limit, for a holder that has been suspended and cannot end its own command.
LOOK_AGAIN = 0.5  # A holder that is killed wakes nobody.


def count(settings: Heavy) -> int:
    """Return how many heavy jobs may run at once."""
    return settings.slots or max(2, (os.cpu_count() or 1) // 4)


def join(store: Store, settings: Heavy, job: Job) -> Job:
    """Add a job to this machine's queue."""
    job = job._replace(slots=count(settings), kind_slots=settings.classes.get(job.kind, 0))
    return store.jobs.add(job._replace(host=store.database.host, queued_at=time.time()))


def live_jobs(store: Store) -> list[Job]:
    """Return this machine's jobs, after deleting the dead and starting those whose turn it is."""
    jobs = store.jobs.on(store.database.host)
    now = time.time()
    dead = [
        job
        for job in jobs
        if not files.is_locked(Path(job.lock)) or now > (job.started_at or now) + job.seconds + GRACE
    ]
    if not dead and not job_order.admitted(jobs):
        return jobs
    with store.transaction():
        for job in dead:
            store.jobs.delete(job)
        for job in job_order.admitted(store.jobs.on(store.database.host)):
            store.jobs.update(job, started_at=now)
        return store.jobs.on(store.database.host)


@contextmanager
def slot(context: Context, settings: Heavy, job: Job, wanted: Callable[[], bool]) -> Iterator[None]:
    """Wait for a slot for one of the supervisor's own checks, and hold it."""
    with files.held(context.home.root / "heavy") as (lock, _), closing(wakeup.Listener(context.home.bells)) as listener:
        job = join(context.store, settings, job._replace(lock=str(lock)))
        try:
            while not any(other.id == job.id and other.started_at for other in live_jobs(context.store)):
                if not wanted():
                    raise Interrupted("the check is no longer wanted")
                listener.wait(LOOK_AGAIN)
            yield
        finally:
            context.store.jobs.delete(job)
