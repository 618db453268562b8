"""How far a decider's answer is trusted."""

from enum import StrEnum
from typing import NamedTuple

from supervisor.model.settings import Decider

YES = "yes"
NO = "no"
DEFAULTS = {"merge": (0.6, 0.4), "seat": (0.7, 0.4), "stuck": (0.8, 0.6)}  # The confidence to act at, and to review at.


class Band(StrEnum):
    ACT = "act"
    REVIEW = "review"  # For the lead, if there is one.
    UNCERTAIN = "uncertain"  # For the user.


class Judgement(NamedTuple):
    """A decider's answer."""

    choice: str
    confidence: float
    by: str

    def in_favour(self) -> float:
        """Return the confidence in yes, whichever answer was chosen."""
        return self.confidence if self.choice == YES else 1 - self.confidence


def band(decider: Decider, question: str, judgement: Judgement) -> Band:
    """Say how far to trust an answer. For a merge the confidence in yes counts, so a confident no goes to the user."""
    act, review = decider.bands.get(question, DEFAULTS[question])
    confidence = round(judgement.in_favour() if question == "merge" else judgement.confidence, 6)
    if confidence >= act:
        return Band.ACT
    return Band.REVIEW if confidence >= review else Band.UNCERTAIN
