"""The items that a team's sources list, and what has become of each."""

from enum import StrEnum
from typing import NamedTuple, TypedDict


class Wish(NamedTuple):
    """All that an item can put into a row. An approval is for exactly this."""

    summary: str
    body: str = ""
    url: str = ""
    author: str = ""
    priority: str = ""
    flow: str = ""
    mission: str = ""
    scope: tuple[str, ...] = ()
    after: tuple[str, ...] = ()  # The names of other items of its source.


class ItemState(StrEnum):
    OPEN = "open"
    DONE = "done"
    CANCELLED = "cancelled"


class Listed(NamedTuple):
    """An item, as its source has just given it."""

    name: str  # What the source calls it, such as `#12` or `ENG-7`.
    key: str  # Its row's.
    wish: Wish
    is_trusted: bool  # Only people of the project have written it.
    state: ItemState = ItemState.OPEN


class Verdict(StrEnum):
    """What the user has said of an item's latest text."""

    NONE = ""
    APPROVED = "approved"
    REJECTED = "rejected"


class Report(StrEnum):
    """How far the source has been told of the end of an item's row."""

    OWED = "owed"  # Or it will be, when the row ends.
    SENDING = "sending"  # The user's command may have been started.
    UNSURE = "unsure"  # Nobody knows how that ended, and the user has been asked.
    SETTLED = "settled"


class SourceItem(NamedTuple):
    """What is kept of an item. Until its text is trusted or approved it has no row, so no seat is given it."""

    rig: str
    source: str
    name: str
    key: str
    wish: Wish
    digest: str  # Of the wish, before any secret in it was masked.
    is_trusted: bool
    id: int = 0
    is_open: bool = True
    missed: int = 0  # How many listings in a row have left it out.
    row_id: int | None = None
    taken: str = ""  # The digest of the wish that its row has.
    verdict: Verdict = Verdict.NONE
    ask_id: int | None = None  # The open ask about its text.
    is_answered: bool = False  # That ask has been answered since its source was last read.
    report: Report = Report.OWED

    @property
    def may_be_taken(self) -> bool:
        """Whether a row may have its latest text. What the user has rejected stays so, whoever is trusted later."""
        if self.verdict == Verdict.NONE:
            return self.is_trusted
        return self.verdict == Verdict.APPROVED

    @property
    def actor(self) -> str:
        return actor_of(self.source)


def actor_of(source: str) -> str:
    return f"source-{source}"


class SourceItemChanges(TypedDict, total=False):
    source: str
    key: str
    wish: Wish
    digest: str
    is_trusted: bool
    is_open: bool
    missed: int
    row_id: int | None
    taken: str
    verdict: Verdict
    ask_id: int | None
    is_answered: bool
    report: Report
