"""Writing down, on a seat or a rig, that something the supervisor does for it has failed or works again."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.model.failure import Failure
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import Seat
from supervisor.rules import retries
from supervisor.store.store import Store


class Task(NamedTuple):
    """Something that the supervisor does for a seat or a rig, and whose failure is recorded there."""

    what: str  # It is shown to people. It is also the failure's key, so no two tasks of a seat or rig share it.
    about: Rig | Seat | None  # With no rig at all, a failure is only logged.

    @property
    def failure(self) -> Failure | None:
        return self.about.failures.get(self.what) if self.about else None

    def __str__(self) -> str:
        return f"{self.about.name}: {self.what}" if self.about else self.what


def record(store: Store, task: Task, text: str) -> None:
    """Record that a task has failed, and count its tries."""
    with store.transaction():
        about = _reread(store, task.about)
        if not about:
            return
        known = retries.standing(about.failures, time.time())
        tries = known[task.what].tries + 1 if task.what in known else 1
        if tries <= retries.ASK_AFTER_TRIES:
            store.log("work.failed", about, task=task.what, error=text[:300], tries=tries)
        _write(store, about, known | {task.what: Failure(text[:2000], time.time(), tries)})


def clear(store: Store, task: Task) -> None:
    """Forget a task's failure, now that it has worked."""
    with store.transaction():
        about = _reread(store, task.about)
        if about:
            _write(store, about, {what: failure for what, failure in about.failures.items() if what != task.what})


def rig_to_tell(rigs: Sequence[Rig]) -> Rig | None:
    """Choose the rig on which to record a failure that concerns them all: the first that is not down, if any."""
    return min(rigs, key=lambda rig: rig.state == RigState.DOWN, default=None)


def _reread(store: Store, about: Rig | Seat | None) -> Rig | Seat | None:
    if not about:
        return None
    return store.rigs.get(about.name) if isinstance(about, Rig) else store.seats.get(about.name)


def _write(store: Store, about: Rig | Seat, known: dict[str, Failure]) -> None:
    if isinstance(about, Rig):
        store.rigs.update(about, failures=known)
    else:
        store.seats.update(about, failures=known)
