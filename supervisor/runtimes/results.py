"""What a runtime learns from its CLI: its health, its usage, its output and its questions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from supervisor.model.seats import Quota


class Health(NamedTuple):
    """Whether a CLI is ready to start, and who pays for its requests."""

    version: str = ""
    billing: str = ""
    problems: Sequence[str] = ()  # Each says how to fix it.
    untrusted: bool = False
    model: str = ""  # The one that its own settings choose, where that decides its family.


class TokenUsage(NamedTuple):
    """The tokens that one response of the model used, according to the CLI's own log."""

    at: float
    response: str
    input: int
    cached: int
    output: int
    occupied: int | None = None  # Tokens of the context, where the log is the place to learn that.
    window: int = 0
    quota: dict[str, Quota] | None = None
    model: str = ""  # The conversation's own, where the log is the place to learn that. Never a sub-agent's.


class HeadlessLine(NamedTuple):
    """One line of a headless call's output, parsed."""

    text: str | None = None
    conversation: str | None = None
    figures: dict[str, Any] | None = None  # To be filed as a hook event.


class Question(NamedTuple):
    """What a model wants to ask the user through its CLI's own tool."""

    text: str
    options: tuple[str, ...] = ()
