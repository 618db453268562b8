"""Threads for everything slow, so that the sweep never waits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TypeVar

from supervisor.host import bell
from supervisor.host.home import Home
from supervisor.model.errors import Interrupted, RigError
from supervisor.seats.site import Site
from supervisor.store.tables import Store

log = logging.getLogger(__name__)
REST = 2.0  # After a failure, so that a job that cannot work does not spin.
REPEAT_LOG = 300
MANY = 5
R = TypeVar("R")


class Guard:
    """The boundary at which one bad seat, row or job is logged and the rest go on."""

    def __init__(self) -> None:
        self.logged: dict[str, float] = {}

    def report(self, subject: str, error: BaseException) -> None:
        now, line = time.monotonic(), f"{subject}: {error}"
        self.logged = {text: at for text, at in self.logged.copy().items() if now - at < REPEAT_LOG}
        if line not in self.logged:
            self.logged[line] = now
            log.error("%s", line, exc_info=None if isinstance(error, RigError | OSError) else error)

    @contextmanager
    def __call__(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.report(subject, error)


def at_once(store: Store, steps: Sequence[Callable[[], R]]) -> list[R] | None:
    """Many seats' writes for the price of one commit.

    None if they are few, or if one fails and so all are undone. They are then to be taken singly, each under the guard.
    """
    if len(steps) >= MANY:
        with suppress(Exception), store.transaction():
            return [step() for step in steps]
    return None


class Workers:
    """A job holds named things, such as a seat or a repository, and nothing is held by two jobs at once."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.guard = Guard()
        self.stopping = threading.Event()
        self.jobs: dict[str, threading.Thread] = {}
        self.resting: dict[str, float] = {}

    def running(self) -> bool:
        return not self.stopping.is_set()

    def held(self) -> frozenset[str]:
        """Taken before the store is read, so that a job that ends meanwhile is not mistaken for one not yet begun."""
        now = time.monotonic()
        for key, until in self.resting.copy().items():
            if until <= now:
                del self.resting[key]
        return frozenset([*self.jobs.copy(), *self.resting.copy()])

    def rest(self, *keys: str, seconds: float = REST) -> None:
        self.resting.update(dict.fromkeys(keys, time.monotonic() + seconds))

    def start(
        self, keys: list[str], job: Callable[[Site], object], gate: AbstractContextManager[object] | None = None
    ) -> None:
        def work() -> None:
            try:
                with gate or nullcontext(), Site(self.home) as site:
                    job(site)
            except Interrupted:
                pass
            except Exception as error:  # noqa: BLE001
                self.guard.report(keys[0], error)
                self.rest(*keys)
            finally:
                for key in keys:
                    self.jobs.pop(key, None)
                bell.poke(self.home.bells / bell.SUPERVISOR_BELL)

        if not any(key in self.jobs for key in keys):
            thread = threading.Thread(target=work, name=keys[0], daemon=True)
            self.jobs.update(dict.fromkeys(keys, thread))
            thread.start()

    def stop(self, seconds: float) -> None:
        self.stopping.set()
        deadline = time.monotonic() + seconds
        for thread in self.jobs.copy().values():
            thread.join(max(0, deadline - time.monotonic()))
