"""What the API accepts. These fix types and sizes; the rules are the operations' own."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from supervisor.model.rows import PRIORITIES, RowState
from supervisor.model.uploads import MAX_FILES, Uploads

MAX_NUMBER = 1 << 62
# Neither the store nor a command line can hold a NUL.
Name = Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]
Number = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
State = Annotated[RowState, BeforeValidator(str.lower)]
EMPTY = {"scope": (), "after": (), "verify": (), "fresh": True}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt key must not be lost in silence.

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"rig", "files"})


class Nothing(Body):
    """For a route that takes no fields."""


class Text(Body):
    text: str


class Upload(Body):
    name: Name
    content: str = Field(description="In base64.")


class WithFiles(Body):
    files: list[Upload] = Field([], max_length=MAX_FILES, description="Files or pictures to attach.")

    def uploads(self) -> Uploads:
        return [upload.model_dump() for upload in self.files]


class Words(WithFiles, Text):
    """Text, with any files that go with it."""


class RowChanges(Body):
    """The options of `rig queue create`. In a change, null or an empty value clears a field."""

    summary: str | None = None
    body: str | None = Field(None, description="Sections such as `## Success` fill the contract.")
    destination: Name | None = Field(None, description="The seat for the first stage.")
    flow: Name | None = None
    scope: list[Name] | None = Field(None, max_length=1000, description="Globs of the paths that it may change.")
    after: list[Number] | None = Field(None, max_length=1000, description="Rows that must be done first.")
    priority: Name | None = Field(None, examples=list(PRIORITIES))
    mission: Name | None = None
    slice: Name | None = None
    base: Name | None = Field(None, description="A branch to cut from and land on, instead of the trunk.")
    fresh: bool | None = Field(None, description="False has each seat carry on in its conversation.")
    key: Name | None = Field(None, description="Creating with the same key again returns the same row.")
    problem: str | None = None
    success: str | None = None
    non_goals: str | None = None
    constraints: str | None = None
    validation: str | None = None
    verify: list[str] | None = Field(
        None, max_length=1000, description="Commands that must exit 0 at hand-in and on the merged result."
    )
    output: str | None = None
    scrutiny: str | None = None
    budget: Name | None = Field(None, examples=["$5", "2M tokens"])

    def changes(self) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True)
        return {name: EMPTY.get(name, "") if value is None else value for name, value in given.items()}


class NewRow(WithFiles, RowChanges):
    summary: str
    rig: Name | None = Field(None, description="Needed when there are several.")


class NewMessage(Words):
    seat: Name = Field(min_length=1)
    rig: Name | None = None
    now: bool = Field(False, description="Type it even during a turn.")
    separate: bool = Field(False, description="It is not about the seat's present work, so it joins no row.")


class Start(Body):
    fresh: bool = Field(False, description="In a new conversation.")


class NewSeat(Body):
    """The arguments of `rig spawn`."""

    runtime: Name
    name: Name
    rig: Name | None = None
    role: Name | None = None
    row: Number | None = None
    prompt: str | None = None
    vars: dict[Name, Name] = Field({}, max_length=100)
    trust: bool = False


class NewEvent(Body):
    type: Name = Field(examples=["deploy.finished"])
    data: dict[str, Any] = {}
    rig: Name | None = None
    row: Number | None = None


class RowChoice(Body):
    numbers: list[Number] = Field([], max_length=10_000)
    ranges: list[Annotated[list[Number], Field(min_length=2, max_length=2)]] = Field([], max_length=1000)
    by: Name | None = None
    state: Name | None = None
    mission: Name | None = None
    priority: Name | None = None
    held: bool = False


class EventFilters(Body):
    types: list[Name] = Field([], max_length=100)
    row: Number | None = None
    seat: Name | None = None
    actor: Name | None = None
