"""An ask: a question that only the user can answer."""

from enum import StrEnum
from typing import NamedTuple, TypedDict

from supervisor.model.ask_kinds import AskKind, Takes
from supervisor.model.gates import GateName


class AskState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"  # Its cause went away first.


class Ask(NamedTuple):
    """A question that only the user can answer."""

    rig: str
    kind: AskKind
    text: str
    created_at: float = 0
    id: int = 0
    cause: str | None = None  # Set while the condition that raised it stands, so that it is asked once.
    seat: str | None = None
    row_id: int | None = None
    options: tuple[str, ...] = ()  # Each is an `Option`, unless a seat has suggested it.
    gate: GateName | None = None  # The gate that an approval or an override is for.
    commit: str | None = None  # The one commit that a yes is for.
    subject: str | None = None  # What else it is about, such as a folder, a plan or a branch.
    reason: str = ""  # Why an override is wanted.
    verify: tuple[str, ...] = ()  # The commands of a plan that its text shows. A yes covers no others.
    lead: str | None = None  # The seat that may answer it too.
    message_to_lead: int | None = None  # The message that put it to the lead. None once the user has been told of it.
    state: AskState = AskState.OPEN
    answer: str | None = None  # An option, perhaps with a space and words after it. Or only words.
    answered_by: str | None = None
    files: tuple[str, ...] = ()  # Those attached to the answer.
    closed_at: float | None = None

    def for_seats(self) -> "Ask":
        """Return it as an agent may read it. Text from outside the project begins on the second line."""
        if self.kind != AskKind.OUTSIDER:
            return self
        first_line = self.text.partition("\n")[0]
        return self._replace(text=f"{first_line} (only the user is shown it)")

    @property
    def is_answerable(self) -> bool:
        return self.state == AskState.OPEN and self.kind.traits.takes != Takes.NOTHING

    @property
    def chosen(self) -> str:
        """The option that it was answered with, if rig acts on its options."""
        return (self.answer or "").partition(" ")[0]

    @property
    def words(self) -> str:
        """The words that followed the chosen option."""
        return (self.answer or "").partition(" ")[2]


class AskChanges(TypedDict, total=False):
    """The fields of an ask that an update may write."""

    text: str
    cause: str | None
    seat: str | None
    row_id: int | None
    commit: str | None
    subject: str | None
    lead: str | None
    message_to_lead: int | None
    state: AskState
    answer: str | None
    answered_by: str | None
    files: tuple[str, ...]
    closed_at: float | None
