"""A heavy job, which takes turns with others on its machine."""

from typing import NamedTuple, TypedDict

from supervisor.model.rows import Priority


class Job(NamedTuple):
    """A heavy command that runs, or waits for a slot."""

    kind: str
    priority: Priority
    command: str
    seconds: float
    lock: str = ""
    seat: str | None = None
    host: str = ""
    slots: int = 0  # The limit on all jobs at the time it was queued.
    kind_slots: int = 0  # The limit on jobs of its kind at that time.
    queued_at: float = 0
    started_at: float | None = None
    id: int = 0


class JobChanges(TypedDict, total=False):
    """The fields of a job that an update may write."""

    queued_at: float
    started_at: float | None
