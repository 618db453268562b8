"""Reaching an operation: in this process, through a sandboxed seat's spool, or over HTTP on another machine."""

# HTTP, the spool and the waiting code are imported late, because an everyday command needs none of them.

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

import click

from supervisor.cli import output
from supervisor.context import listen
from supervisor.host import login
from supervisor.host.home import Home
from supervisor.host.wakeup import FALLBACK
from supervisor.model.errors import RigError, result_of
from supervisor.opening import open_context
from supervisor.ops import name_of
from supervisor.session import Session, calling_seat

if TYPE_CHECKING:
    from supervisor.client.waiting import Waiter

P = ParamSpec("P")
R = TypeVar("R")
POLL = 0.5
UPGRADED = "upgraded"  # In a context: what takes a request to the rig that has replaced this one.
REST = 15  # The pause after a read, as a multiple of the CPU time that the read took.
LONGEST_REST = 0.25  # Seconds.


def working_folder() -> Path | None:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return None


def remote_url() -> str:
    """Return RIG_URL, or "" for a seat, whose shell may have read it from the user's profile."""
    return "" if os.environ.get("RIG_LAUNCH_ID") else os.environ.get("RIG_URL", "").strip()


def require_local() -> None:
    if remote_url():
        raise RigError("This works only on the machine where the team is, and RIG_URL is set. Unset it.")


def session() -> Session:
    require_local()
    return local_session()


def local_session() -> Session:
    """Return this command's session, and open it on first use."""
    root = click.get_current_context().find_root()
    if root.obj is None:
        context = root.with_resource(open_context(Home.find()))
        root.obj = Session(context, calling_seat(context), working_folder())
        if not root.obj.caller:
            login.offer(context.home)
    return cast(Session, root.obj)


def call(operation: Callable[Concatenate[Session, P], R], /, *args: P.args, **options: P.kwargs) -> R:
    """Run an operation here, through the spool or over HTTP, and return its result."""
    request: dict[str, Any] = {"operation": name_of(operation), "args": args, "options": options}
    url = remote_url()
    if url:
        from supervisor.host import remote

        return cast(R, remote.call(url, os.environ.get("RIG_API_TOKEN", ""), request))
    folder = os.environ.get("RIG_SPOOL")
    if not folder:
        forward = click.get_current_context().meta.get(UPGRADED)
        if forward:
            return cast(R, result_of(forward(request)))
        return operation(session(), *args, **options)
    from supervisor.host import spool

    return cast(R, result_of(spool.call(Path(folder), os.environ.get("RIG_LAUNCH_ID", "none"), request)))


def changes(seconds: float | None = None, *, at_least_every: float = FALLBACK) -> Iterator[None]:
    """Yield at once, and again whenever the store may have changed, until the time is up."""
    deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
    context = click.get_current_context(silent=True)
    is_upgraded = context is not None and UPGRADED in context.meta
    if os.environ.get("RIG_SPOOL") or remote_url() or is_upgraded:  # Wake-ups do not reach these, so poll.
        yield
        while time.monotonic() < deadline:
            time.sleep(POLL)
            yield
        return
    with closing(listen(session().home)) as listener:
        while True:
            began = time.thread_time()
            yield
            # A large team changes the store all the time. Reading after every change would use up a core.
            time.sleep(min(LONGEST_REST, REST * (time.thread_time() - began)))
            left = deadline - time.monotonic()
            if left <= 0:
                return
            listener.wait(min(left, at_least_every))


def waiter(seconds: float | None = None, at_least_every: float = FALLBACK) -> "Waiter":
    from supervisor.client.waiting import Transport, Waiter

    return Waiter(Transport(call, changes, output.note), seconds, at_least_every)
