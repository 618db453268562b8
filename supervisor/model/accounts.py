"""An account with a provider. Its quota and its limits hold for every seat that is logged in to it."""

from enum import StrEnum
from typing import NamedTuple

from supervisor.model.seats import Limit, Quota


class Account(NamedTuple):
    """What a rig's seats have learned about one account. It outlasts them."""

    quota: dict[str, Quota] = {}  # By window.
    read_at: dict[str, float] = {}  # When each window's reading was taken.
    reserved_at: float = 0  # When a reading first reached the reserve, if it is there now.
    limit: Limit = Limit()  # The latest refusal, until a seat tries again.


class Stoppage(StrEnum):
    RESERVE = "reserve"  # What is left of a window is the user's.
    USED_UP = "used_up"  # A window is full, and a request was refused.
    REFUSED = "refused"  # A request was refused. That may hold for only one model, or for only a moment.


class Closure(NamedTuple):
    """Why an account is to be given no work, and until when."""

    kind: Stoppage
    since: float
    until: float
    headline: str  # It names that time.
    detail: str = ""

    @property
    def reason(self) -> str:
        return f"{self.headline} ({self.detail})" if self.detail else self.headline
