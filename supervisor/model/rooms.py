"""A rig's room, and what is said in it."""

from typing import NamedTuple, TypedDict


class Post(NamedTuple):
    """Something said in a rig's room."""

    rig: str
    channel: str
    sender: str
    text: str
    to: tuple[str, ...]  # The seats that it gave a turn.
    at: float
    id: int = 0


class RoomTurn(NamedTuple):
    """A seat's turn in a room."""

    seat: str
    message: int
    purpose: str
    since: int  # The last post that the seat had seen before.
    tries: int = 1


class CouncilStep(NamedTuple):
    """Where a council stands in a caucus, a draft or finalizing."""

    kind: str = ""
    phase: str = ""
    topic: str = ""  # Or a digest of the plan as it was before a draft; or, in finalizing, the lead's account.
    round: int = 0
    rounds: int = 0
    mends: int = 0
    answers: dict[str, str] = {}  # This round's.


class Room(NamedTuple):
    rig: str
    updated_at: float
    seen: dict[str, int] = {}  # The last post that each seat was given.
    calls: tuple[RoomTurn, ...] = ()
    busy: bool = False
    turns: int = 0  # That agents have asked of each other since the human last spoke.
    title: str = ""  # From here to `outcomes`: a council's.
    addressed: tuple[str, ...] = ()
    lead: str | None = None
    appointed: bool = False  # By the human, whose choice no vote replaces.
    research: bool = False  # The next message goes with the research brief.
    step: CouncilStep = CouncilStep()
    outcomes: tuple[str, ...] = ()
    told: int = 0  # These two are the operator's: the last ask that it was told of,
    summed_at: float = 0  # and its last daily summary.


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
    told: int
    summed_at: float
