"""The record of a job of the supervisor's that has failed."""

from typing import NamedTuple


class Failure(NamedTuple):
    """The latest failure of one of the supervisor's tasks. It stays until that task has worked."""

    text: str
    at: float
    tries: int = 1
