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
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.rules.retries import LONGEST_PAUSE, is_pausing, pause
from supervisor.seats import failures
from supervisor.seats.failures import Task
from supervisor.store.store import Store

log = logging.getLogger(__name__)
PAUSE_AFTER_FAILURE = 2.0  # So that a job that cannot work does not spin.
LOG_AGAIN_AFTER = 300
MANY = 5  # So many seats are worth handling together.
R = TypeVar("R")


class ErrorBoundary:
    """Catches the error of one seat, row or job and records it, so that the rest go on."""

    def __init__(self) -> None:
        self.logged: dict[str, float] = {}
        self.user_acted_at = 0.0  # They may have fixed the cause, so a pause that began before is over.

    def report(self, subject: object, error: BaseException) -> None:
        """Write an error to the log, unless the same line was written lately."""
        now = time.monotonic()
        line = f"{subject}: {error}"
        self.logged = {text: at for text, at in self.logged.copy().items() if now - at < LOG_AGAIN_AFTER}
        if line not in self.logged:
            self.logged[line] = now
            log.error("%s", line, exc_info=None if isinstance(error, RigError | OSError) else error)

    def is_pausing(self, task: Task) -> bool:
        """Say whether a task has failed too recently to be tried again."""
        failure = task.failure
        return failure is not None and failure.at > self.user_acted_at and is_pausing(failure, time.time())

    def fail(self, store: Store, task: Task, error: Exception) -> None:
        """Log a task's error, and record it on the task's seat or rig."""
        self.report(task, error)
        if not isinstance(error, Interrupted) and not self.is_pausing(task):
            with self.logging("recording a failure"):
                failures.record(store, task, explain(error))

    @contextmanager
    def logging(self, subject: str) -> Iterator[None]:
        """Catch any error and only log it. This is for steps where the store itself may be the cause."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.report(subject, error)

    @contextmanager
    def __call__(self, context: Context, what: str, about: Rig | Seat | None) -> Iterator[None]:
        """Catch any error and record it as this task's failure. Success clears an earlier failure."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.fail(context.store, Task(what, about), error)
        else:
            if about and what in about.failures:
                failures.clear(context.store, Task(what, about))


def in_one_transaction(store: Store, steps: Sequence[Callable[[], R]]) -> list[R] | None:
    """Run many seats' steps for the price of one commit, and return their results.

    Return None if they are few, or if one fails and so all are undone. The caller then takes them one at a time, each
    within the error boundary.
    """
    if len(steps) >= MANY:
        with suppress(Exception), store.transaction():
            return [step() for step in steps]
    return None


class Setback(NamedTuple):
    """How often something has failed lately, and when it last did."""

    tries: int
    at: float


def row_key(row: Row) -> str:
    """Return the key that a job takes to have a row to itself."""
    return f"row {row.id}"


def hand_over_task(row: Row, seat: Seat) -> Task:
    return Task(f"giving it {row_key(row)}", seat)


class Workers:
    """Runs jobs in threads. Each job takes keys, such as a seat's name, and no two jobs have the same key at once."""

    def __init__(self, home: Home, open_context: Callable[[Home], Context]) -> None:
        self.home = home
        self.open_context = open_context
        self.errors = ErrorBoundary()
        self.stopping = threading.Event()
        self.jobs: dict[str, threading.Thread] = {}
        self.paused_until: dict[str, float] = {}
        self.setbacks: dict[str, Setback] = {}  # By key.
        self.event_seen = 0

    def running(self) -> bool:
        """Say whether the supervisor is going on. A long job asks this, and gives up if not."""
        return not self.stopping.is_set()

    def busy(self) -> frozenset[str]:
        """Return the keys that a job has taken, or that are resting.

        Call this before reading the store, so that a job that ends meanwhile is not mistaken for one not yet begun.
        """
        now = time.monotonic()
        for key, until in self.paused_until.copy().items():
            if until <= now:
                self.paused_until.pop(key, None)
        return frozenset([*self.jobs.copy(), *self.paused_until.copy()])

    def rest(self, *keys: str, seconds: float = PAUSE_AFTER_FAILURE) -> None:
        """Count these keys as busy for a while."""
        until = time.monotonic() + seconds
        self.paused_until.update({key: max(until, self.paused_until.get(key, 0)) for key in keys})

    def back_off(self, key: str, first: float) -> None:
        """Rest a key whose failure is recorded elsewhere, for longer each time that it soon fails again."""
        now = time.monotonic()
        self.setbacks = {
            name: setback for name, setback in self.setbacks.copy().items() if now - setback.at < 2 * LONGEST_PAUSE
        }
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
                self.paused_until.pop(key, None)

    def start(
        self,
        keys: list[str],
        job: Callable[[Context], object],
        task: Task,
        slot: AbstractContextManager[object] | None = None,
        *,
        wakes: bool = True,
    ) -> bool:
        """Start a job in a thread, and return whether it was started.

        It is not started if another job has one of its keys, or if it has failed lately. It waits for `slot` before it
        runs. Its end `wakes` the supervisor, unless nothing waits for what it does.
        """
        if any(key in self.jobs for key in keys) or self.errors.is_pausing(task):
            return False
        thread = threading.Thread(target=self._work, args=(keys, job, task, slot, wakes), name=keys[0], daemon=True)
        self.jobs.update(dict.fromkeys(keys, thread))
        thread.start()
        return True

    def _work(
        self,
        keys: list[str],
        job: Callable[[Context], object],
        task: Task,
        slot: AbstractContextManager[object] | None,
        wakes: bool,
    ) -> None:
        try:
            with slot or nullcontext(), self.open_context(self.home) as context:
                self._attempt(context, keys, job, task)
        except Exception as error:  # noqa: BLE001
            self.errors.report(task, error)
            self.rest(*keys)
        finally:
            for key in keys:
                self.jobs.pop(key, None)
            if wakes:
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
        """Tell the jobs to give up, and wait so long for them."""
        self.stopping.set()
        deadline = time.monotonic() + seconds
        for thread in self.jobs.copy().values():
            thread.join(max(0, deadline - time.monotonic()))
