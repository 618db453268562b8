"""The record of a job of the supervisor's that has failed."""

from typing import NamedTuple


class Failure(NamedTuple):
    """Of something that the supervisor does. It stands until that has worked."""

    text: str
    at: float
    tries: int = 1
