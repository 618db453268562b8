"""A rig's room, and what is said in it."""

from enum import StrEnum
from typing import NamedTuple, TypedDict


class StepKind(StrEnum):
    """A council's long steps."""

    NONE = ""
    CAUCUS = "caucus"  # The planners debate a topic.
    DRAFT = "draft"  # The lead writes the plan, and the others review it.
    FINALIZING = "finalizing"  # The lead answers the comments.


class Purpose(StrEnum):
    """Why a seat is given a turn. Each names its prompt in `templates/rooms`."""

    NONE = ""
    CHAT = "chat"  # It was addressed in the room.
    RESEARCH = "research"  # It is to study the code before it answers.
    NEWS = "news"  # The operator is told of asks, or of the day.
    OPENING = "opening"  # The first round of a caucus.
    PROPOSE = "propose"  # It words a recommendation.
    RESPOND = "respond"  # It gives a verdict on another's recommendation.
    DRAFT = "draft"  # It writes the plan.
    FIX = "mend"  # It fixes a plan that cannot be read.
    REVIEW = "review"  # It comments on the plan.
    REVISE = "revise"  # It revises the plan after a review.
    FINALIZE = "finalize"  # It answers the comments.


class Post(NamedTuple):
    """Something said in a rig's room."""

    rig: str
    channel: str
    sender: str
    text: str
    to: tuple[str, ...]  # The seats that it gave a turn.
    at: float
    id: int = 0
    caucus_topic: str = ""  # The user's own words, if this is rig's post that opens a caucus.


class RoomTurn(NamedTuple):
    """A seat's turn in a room."""

    seat: str
    message: int
    purpose: Purpose
    since: int  # The last post that the seat had seen before.
    tries: int = 1
    is_parked: bool = False  # Its seat is not running. The message waits for it, and the room does not.


class CouncilStep(NamedTuple):
    """Where a council stands in a caucus, a draft or finalizing."""

    kind: StepKind = StepKind.NONE
    phase: Purpose = Purpose.NONE  # What the turns that are under way are for.
    topic: str = ""  # A caucus's topic, a digest of the plan before a draft, or the lead's account in finalizing.
    round: int = 0
    rounds: int = 0
    mends: int = 0  # How often the lead has been asked to fix a plan that cannot be read.
    answers: dict[str, str] = {}  # What each seat has said in this round.


class Room(NamedTuple):
    rig: str
    updated_at: float
    seen: dict[str, int] = {}  # The last post that each seat was given.
    calls: tuple[RoomTurn, ...] = ()  # The turns that have not ended.
    busy: bool = False
    turns: int = 0  # How many turns agents have asked of each other since the user last spoke.

    # Only a council has these.
    title: str = ""
    addressed: tuple[str, ...] = ()
    lead: str | None = None
    appointed: bool = False  # The user chose the lead, so no vote replaces it.
    research: bool = False  # The next message goes with the research brief.
    step: CouncilStep = CouncilStep()
    outcomes: tuple[str, ...] = ()

    # Only the operator has these.
    last_ask_reported: int = 0  # The last ask that it was told of.
    summarized_at: float = 0  # Its last daily summary.

    @property
    def turns_under_way(self) -> list[RoomTurn]:
        return [turn for turn in self.calls if not turn.is_parked]


class RoomChanges(TypedDict, total=False):
    """The fields of a room that an update may write."""

    updated_at: float
    seen: dict[str, int]
    calls: tuple[RoomTurn, ...]
    busy: bool
    turns: int
    title: str
    addressed: tuple[str, ...]
    lead: str | None
    appointed: bool
    research: bool
    step: CouncilStep
    outcomes: tuple[str, ...]
    last_ask_reported: int
    summarized_at: float
