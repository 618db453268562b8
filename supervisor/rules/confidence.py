"""How far a decider's answer is trusted."""

from enum import StrEnum
from typing import NamedTuple

from supervisor.model.settings import Decider

YES = "yes"
NO = "no"
DEFAULTS = {"merge": (0.6, 0.4), "seat": (0.7, 0.4), "stuck": (0.8, 0.6)}


class Band(StrEnum):
    ACT = "act"
    REVIEW = "review"  # For the lead, if there is one.
    UNCERTAIN = "uncertain"  # For the human.


class Judgement(NamedTuple):
    choice: str
    confidence: float
    by: str

    def in_favour(self) -> float:
        """Of yes, whichever was chosen."""
        return self.confidence if self.choice == YES else 1 - self.confidence


def band(decider: Decider, question: str, judgement: Judgement) -> Band:
    """For a merge it is the confidence in yes that counts, so a confident no goes to the human."""
    act, review = decider.bands.get(question, DEFAULTS[question])
    confidence = round(judgement.in_favour() if question == "merge" else judgement.confidence, 6)
    return Band.ACT if confidence >= act else Band.REVIEW if confidence >= review else Band.UNCERTAIN
