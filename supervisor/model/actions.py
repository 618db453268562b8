"""An action: a command that a seat ran, or an edit that it made."""

from enum import StrEnum
from typing import NamedTuple, TypedDict


class ActionKind(StrEnum):
    COMMAND = "command"
    EDIT = "edit"
    SCREEN = "screen"  # What the pane showed, for a runtime with no session file.


class ActionState(StrEnum):
    OK = "ok"
    FAILED = "failed"
    RUNNING = "unfinished"  # Its CLI has not written down that it ended.


class Action(NamedTuple):
    """Something that a seat did. Its texts are masked and cut."""

    rig: str
    seat: str
    session: str  # Its CLI's name for the conversation.
    call: str  # Its CLI's name for the tool call.
    at: float
    kind: ActionKind
    command: str  # For an edit, the files.
    state: ActionState = ActionState.RUNNING
    status: int | None = None
    output: str = ""
    subagent: bool = False
    row_id: int | None = None
    assignment: int | None = None
    id: int = 0


class ActionChanges(TypedDict, total=False):
    """The fields of an action that an update may write."""

    state: ActionState
    status: int | None
    output: str
