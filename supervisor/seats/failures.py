"""Writing down, on a seat or a rig, that something the supervisor does for it has failed or works again."""

import time
from typing import NamedTuple

from supervisor.model.failure import Failure
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.rules import retries
from supervisor.store.store import Store


class Task(NamedTuple):
    what: str  # For people, and unlike that of any other task of the same seat or rig.
    about: Rig | Seat | None  # With no rig at all, a failure is only logged.

    @property
    def failure(self) -> Failure | None:
        return self.about.failures.get(self.what) if self.about else None

    def __str__(self) -> str:
        return f"{self.about.name}: {self.what}" if self.about else self.what


def record(store: Store, task: Task, text: str) -> None:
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
    with store.transaction():
        about = _reread(store, task.about)
        if about:
            _write(store, about, {what: one for what, one in about.failures.items() if what != task.what})


def _reread(store: Store, about: Rig | Seat | None) -> Rig | Seat | None:
    if not about:
        return None
    return store.rigs.get(about.name) if isinstance(about, Rig) else store.seats.get(about.name)


def _write(store: Store, about: Rig | Seat, known: dict[str, Failure]) -> None:
    if isinstance(about, Rig):
        store.rigs.update(about, failures=known)
    else:
        store.seats.update(about, failures=known)
