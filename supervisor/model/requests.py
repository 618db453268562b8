"""The record that keeps a repeated HTTP request from acting twice."""

from typing import NamedTuple


class ServedRequest(NamedTuple):
    """An HTTP request that has been served, and must not act again if it is repeated."""

    key: str
    at: float
    digest: str = ""  # Of the request, to tell a repeat from another use of the key.
    reply: str = ""
