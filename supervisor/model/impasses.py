"""Why a row cannot move until the user acts."""

from typing import NamedTuple


class Impasse(NamedTuple):
    """The row's number is kept apart from the words, so that rows which one thing stops can share an ask."""

    reason: str
    remedy: str = ""  # The command that ends it, less the row's number. Empty if the reason has the command.

    def text_for(self, row: int) -> str:
        return f"{self.reason}: {self.remedy} {row}" if self.remedy else self.reason
