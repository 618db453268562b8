"""Reaching an operation: in this process, or through the seat's spool when a sandbox keeps it from the store."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import click

from supervisor.host.bell import Listener
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.ops.session import Session, calling_seat, name_of
from supervisor.seats.site import Site

P = ParamSpec("P")
R = TypeVar("R")
FALLBACK = 5.0  # In case a ring is lost.
SANDBOX_PAUSE = 0.5


def working_folder() -> Path | None:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return None


def session() -> Session:
    context = click.get_current_context().find_root()
    if context.obj is None:
        site = context.with_resource(Site(Home.find()))
        context.obj = Session(site, calling_seat(site), working_folder())
    return cast(Session, context.obj)


def call(operation: Callable[Concatenate[Session, P], R], /, *args: P.args, **options: P.kwargs) -> R:
    if not (folder := os.environ.get("RIG_SPOOL")):
        return operation(session(), *args, **options)
    from supervisor.host import spool

    request: dict[str, Any] = {"operation": name_of(operation), "args": args, "options": options}
    reply = spool.call(Path(folder), os.environ.get("RIG_LAUNCH_ID", "none"), request)
    if "error" in reply:
        error = RigError(reply["error"])
        error.status = reply["status"]
        raise error
    return cast(R, reply["result"])


def changes(seconds: float | None = None, *, at_least_every: float = FALLBACK) -> Iterator[None]:
    """Yields at once, then whenever the store may have changed, until the time is up."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    if os.environ.get("RIG_SPOOL"):  # A sandbox cannot listen for the bell.
        yield
        while time.monotonic() < deadline:
            time.sleep(SANDBOX_PAUSE)
            yield
        return
    with closing(Listener(session().home.bells)) as listener:
        yield
        while (left := deadline - time.monotonic()) > 0:
            listener.wait(min(left, at_least_every))
            yield
