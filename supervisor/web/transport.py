"""Reaching an operation for a request, as the human."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Concatenate, ParamSpec, TypeVar

from starlette.requests import Request

from supervisor.context import listen
from supervisor.host.wakeup import FALLBACK
from supervisor.opening import open_context
from supervisor.session import Session
from supervisor.web import browsers
from supervisor.web.settings import settings_of

P = ParamSpec("P")
R = TypeVar("R")
MIN_INTERVAL = 0.05


@contextmanager
def session(request: Request) -> Iterator[Session]:
    """Open a session as the user, with no working folder.

    It belongs to one thread, so use it inside one plain `def` and never as a dependency.
    """
    with open_context(settings_of(request).home) as context:
        yield Session(context, None)


def call(request: Request, operation: Callable[Concatenate[Session, P], R], /, *args: P.args, **options: P.kwargs) -> R:
    """Run an operation as the user. This blocks, so an `async def` must use `run_in_threadpool`."""
    with session(request) as human:
        return operation(human, *args, **options)


async def changes(request: Request, at_least_every: float = FALLBACK) -> AsyncGenerator[None]:
    """Yield at once and whenever the store may have changed, until the server stops or the caller loses access."""
    settings = settings_of(request)
    loop = asyncio.get_running_loop()
    changed = asyncio.Event()
    token = settings.token()
    browser = browsers.of_request(settings, request)

    def has_access() -> bool:
        return settings.token() == token and (not browser or browsers.is_signed_in(settings, browser))

    def hear() -> None:
        listener.wait(0)
        changed.set()

    with closing(listen(settings.home)) as listener:
        loop.add_reader(listener.descriptor, hear)
        try:
            while not settings.stopping.is_set() and has_access():
                changed.clear()
                yield
                await asyncio.sleep(MIN_INTERVAL)
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), at_least_every)
        finally:
            loop.remove_reader(listener.descriptor)
