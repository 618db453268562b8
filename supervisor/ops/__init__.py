"""What a caller can do. Every face goes through these operations.

An operation takes a session and plain data, and returns plain data, so that a call can travel as JSON.
"""

from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from supervisor.session import Session

P = ParamSpec("P")
R = TypeVar("R")


class OpenTo(Enum):
    """Who may call an operation. The user always may."""

    USER = "the user alone"
    OPERATOR = "the operator's seat too"
    SEATS = "every seat"  # The operation may still refuse a seat, by its role or by whose row it is.

    def admits(self, session: Session) -> bool:
        if self is OpenTo.SEATS or not session.caller:
            return True
        return self is OpenTo.OPERATOR and session.is_operator


class Operation(NamedTuple):
    """An operation's function, with who may call it."""

    run: Callable[..., Any]
    open_to: OpenTo


OPERATIONS: dict[str, Operation] = {}


def name_of(function: Callable[..., Any]) -> str:
    """Return the name by which a call travels, such as `rows.create`."""
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def operation(
    action: str = "do that", *, open_to: OpenTo = OpenTo.USER
) -> Callable[[Callable[Concatenate[Session, P], R]], Callable[Concatenate[Session, P], R]]:
    """Declare an operation. It is closed to seats unless `open_to` says otherwise.

    `action` completes the refusal "Only the user may ...". The check wraps the function itself, so it holds however
    the call arrives: in this process, through a spool, or from an MCP server.
    """

    def declare(function: Callable[Concatenate[Session, P], R]) -> Callable[Concatenate[Session, P], R]:
        @wraps(function)
        def checked(session: Session, /, *args: P.args, **options: P.kwargs) -> R:
            if not open_to.admits(session):
                session.require_human(action)
            return function(session, *args, **options)

        OPERATIONS[name_of(function)] = Operation(checked, open_to)
        return checked

    return declare
