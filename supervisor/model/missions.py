"""A mission's plan, and the branch that it is built on."""

from enum import StrEnum
from typing import NamedTuple, TypedDict

from supervisor.model.remarks import Remark


class BranchState(StrEnum):
    UNCUT = "uncut"  # The supervisor has yet to make it.
    BUILDING = "building"
    OFFERED = "offered"  # Its final row is open, and has all of its work.
    RESTING = "resting"  # It has nothing to land, or its final row was cancelled.
    LANDED = "landed"


class Plan(NamedTuple):
    """A mission's plan, as it was approved or imported."""

    rig: str
    mission: str
    text: str
    summary: str = ""  # Its success criteria.
    request: tuple[Remark, ...] = ()  # What the user had asked for.
    branch: str | None = None  # The branch to build it on. Set only while it is a proposal.
    ask_id: int | None = None  # The ask that waits for the user's yes. None once it is approved.
    path: str = ""  # As its rows have it in `PlanEntry.plan`. For a proposal, the file that it was read from.
    documents: tuple[str, ...] = ()  # The paths of its spec, its design and the like.
    id: int = 0


class PlanDocument(NamedTuple):
    """A copy of a document beside a plan, kept because the trunk did not have it."""

    plan_id: int
    path: str
    text: str
    id: int = 0


class MissionBranch(NamedTuple):
    """The branch that a mission is built on, until its final row has landed."""

    rig: str
    mission: str
    name: str
    state: BranchState = BranchState.UNCUT
    ours: bool = False  # rig made it, so `rig gc` may remove it.
    final_row: int | None = None  # The latest row that was made to take it to the trunk.
    followed_at: float = 0  # It has what the trunk had at this time.
    gathered_at: float = 0  # When its final row last took in its work, or the user said to land it as it is.
    last_error: str = ""
    id: int = 0


class MissionBranchChanges(TypedDict, total=False):
    """The fields of a mission branch that an update may write."""

    name: str
    state: BranchState
    ours: bool
    final_row: int | None
    followed_at: float
    gathered_at: float
    last_error: str
