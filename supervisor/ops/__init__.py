"""What a caller can do. Every face goes through these."""

from collections.abc import Callable
from typing import Any, TypeVar

Operation = TypeVar("Operation", bound=Callable[..., Any])
OPERATIONS: dict[str, Callable[..., Any]] = {}


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


def operation(function: Operation) -> Operation:
    """It takes a session and plain data and returns plain data, so that the call can travel."""
    OPERATIONS[name_of(function)] = function
    return function
