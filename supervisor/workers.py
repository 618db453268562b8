"""Threads for everything slow, so that the sweep never waits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import NamedTuple, TypeVar

from supervisor.context import Context
from supervisor.host import wakeup
from supervisor.host.home import Home
from supervisor.model.errors import Interrupted, RigError, explain
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.rules.retries import LONGEST_PAUSE, is_pausing, pause
from supervisor.seats import failures
from supervisor.seats.failures import Task
from supervisor.store.store import Store

log = logging.getLogger(__name__)
REST = 2.0  # After a failure, so that a job that cannot work does not spin.
REPEAT_LOG = 300
MANY = 5
R = TypeVar("R")


class ErrorBoundary:
    """The boundary at which one bad seat, row or job is put on record, and the rest go on."""

    def __init__(self) -> None:
        self.logged: dict[str, float] = {}
        self.user_acted_at = 0.0  # They may have mended the cause, so a pause that began before is over.

    def report(self, subject: object, error: BaseException) -> None:
        now = time.monotonic()
        line = f"{subject}: {error}"
        self.logged = {text: at for text, at in self.logged.copy().items() if now - at < REPEAT_LOG}
        if line not in self.logged:
            self.logged[line] = now
            log.error("%s", line, exc_info=None if isinstance(error, RigError | OSError) else error)

    def is_pausing(self, task: Task) -> bool:
        failure = task.failure
        return failure is not None and failure.at > self.user_acted_at and is_pausing(failure, time.time())

    def fail(self, store: Store, task: Task, error: Exception) -> None:
        self.report(task, error)
        if not isinstance(error, Interrupted) and not self.is_pausing(task):
            with self.logging("recording a failure"):
                failures.record(store, task, explain(error))

    @contextmanager
    def logging(self, subject: str) -> Iterator[None]:
        """For what cannot be put on record, since the store itself may be the cause."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.report(subject, error)

    @contextmanager
    def __call__(self, context: Context, what: str, about: Rig | Seat | None) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.fail(context.store, Task(what, about), error)
        else:
            if about and what in about.failures:
                failures.clear(context.store, Task(what, about))


def in_one_transaction(store: Store, steps: Sequence[Callable[[], R]]) -> list[R] | None:
    """Many seats' writes for the price of one commit.

    None if they are few, or if one fails and so all are undone. They are then to be taken singly, each under the guard.
    """
    if len(steps) >= MANY:
        with suppress(Exception), store.transaction():
            return [step() for step in steps]
    return None


class Setback(NamedTuple):
    tries: int
    at: float


class Workers:
    """A job holds named things, such as a seat or a repository, and nothing is held by two jobs at once."""

    def __init__(self, home: Home, open_context: Callable[[Home], Context]) -> None:
        self.home = home
        self.open_context = open_context
        self.errors = ErrorBoundary()
        self.stopping = threading.Event()
        self.jobs: dict[str, threading.Thread] = {}
        self.resting: dict[str, float] = {}
        self.setbacks: dict[str, Setback] = {}  # By key.
        self.event_seen = 0

    def running(self) -> bool:
        return not self.stopping.is_set()

    def busy(self) -> frozenset[str]:
        """Taken before the store is read, so that a job that ends meanwhile is not mistaken for one not yet begun."""
        now = time.monotonic()
        for key, until in self.resting.copy().items():
            if until <= now:
                self.resting.pop(key, None)
        return frozenset([*self.jobs.copy(), *self.resting.copy()])

    def rest(self, *keys: str, seconds: float = REST) -> None:
        until = time.monotonic() + seconds
        self.resting.update({key: max(until, self.resting.get(key, 0)) for key in keys})

    def back_off(self, key: str, first: float) -> None:
        """Rest something whose trouble is on record elsewhere, for longer each time that it soon fails again."""
        now = time.monotonic()
        self.setbacks = {name: one for name, one in self.setbacks.copy().items() if now - one.at < 2 * LONGEST_PAUSE}
        tries = self.setbacks[key].tries + 1 if key in self.setbacks else 1
        self.setbacks[key] = Setback(tries, now)
        self.rest(key, seconds=pause(tries, first))

    def notice_user(self, store: Store) -> None:
        """End the pauses that follow failures, if the user has done anything since the last look."""
        cursor = self.event_seen
        self.event_seen = store.events.newest_id()
        if 0 < cursor < self.event_seen and store.events.since(cursor, 1, actor=HUMAN):
            self.errors.user_acted_at = time.time()
            for key in self.setbacks.copy():
                self.resting.pop(key, None)

    def start(
        self,
        keys: list[str],
        job: Callable[[Context], object],
        task: Task,
        gate: AbstractContextManager[object] | None = None,
    ) -> bool:
        """Returns whether it was started. One that has failed lately is not, and then holds up nothing else."""
        if any(key in self.jobs for key in keys) or self.errors.is_pausing(task):
            return False
        thread = threading.Thread(target=self._work, args=(keys, job, task, gate), name=keys[0], daemon=True)
        self.jobs.update(dict.fromkeys(keys, thread))
        thread.start()
        return True

    def _work(
        self, keys: list[str], job: Callable[[Context], object], task: Task, gate: AbstractContextManager[object] | None
    ) -> None:
        try:
            with gate or nullcontext(), self.open_context(self.home) as context:
                self._attempt(context, keys, job, task)
        except Exception as error:  # noqa: BLE001
            self.errors.report(task, error)
            self.rest(*keys)
        finally:
            for key in keys:
                self.jobs.pop(key, None)
            wakeup.poke(self.home.bells / wakeup.SUPERVISOR_BELL)

    def _attempt(self, context: Context, keys: list[str], job: Callable[[Context], object], task: Task) -> None:
        try:
            job(context)
        except Interrupted:
            return
        except Exception as error:  # noqa: BLE001
            self.errors.fail(context.store, task, error)
            self.rest(*keys)  # In case it could not be put on record.
        else:
            if task.failure:
                failures.clear(context.store, task)

    def stop(self, seconds: float) -> None:
        self.stopping.set()
        deadline = time.monotonic() + seconds
        for thread in self.jobs.copy().values():
            thread.join(max(0, deadline - time.monotonic()))
