"""What one response of a model has cost."""

from typing import NamedTuple


class Usage(NamedTuple):
    at: float
    rig: str
    seat: str
    row_id: int | None
    input: int = 0  # Tokens, apart from those read from the cache.
    cached: int = 0
    output: int = 0
    cost: float | None = None  # Dollars, if the CLI reports them.
    id: int = 0
    runtime: str = ""
    model: str = ""  # Empty if it is not known.
