"""What the API accepts. These fix types and sizes; the rules are the operations' own."""

from typing import Annotated, Any, Literal, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from supervisor.model.line_comments import MAX_LINE_COMMENTS, LineComment
from supervisor.model.remarks import Side
from supervisor.model.row_fields import MAX_ITEMS, MAX_NAME, ROW_FIELDS, Declared, RowFields
from supervisor.model.rows import RowState
from supervisor.model.uploads import MAX_FILES, Uploads

MAX_NUMBER = 1 << 62
# Neither the store nor a command line can hold a NUL.
Name = Annotated[str, Field(max_length=MAX_NAME, pattern=r"^[^\x00]*$")]
RigName = Annotated[Name, Field(min_length=1)]  # An empty one must not pass for the only rig.
Number = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
State = Annotated[RowState | Literal["open"], BeforeValidator(str.lower)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt key must not be lost in silence.


Model = TypeVar("Model", bound=Body)


def with_row_fields(model: type[Model]) -> type[Model]:
    """Give a body each field of a row that it does not declare itself."""
    fields: dict[str, Any] = {}
    for name, declared in ROW_FIELDS.items():
        if name not in model.model_fields:
            examples = list(declared.field.choices) or None
            fields[name] = (_type_of(declared) | None, Field(None, description=declared.field.help, examples=examples))
    return create_model(model.__name__, __base__=model, __doc__=model.__doc__, **fields)


def _type_of(declared: Declared) -> Any:
    item: Any = declared.type
    if item is int:
        item = Number
    elif item is str and declared.field.limit <= MAX_NAME:
        item = Name
    return Annotated[list[item], Field(max_length=MAX_ITEMS)] if declared.is_list else item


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


class OnLines(Body):
    """A comment on one line of a row's diff, or on a range of them."""

    text: str
    path: str = Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")
    line: Number
    side: Side = Field(Side.NEW, description="`old` for a line that the row removes, by its number before the change.")
    end_line: Number | None = None
    end_side: Side | None = Field(None, description="Default: the same as `side`.")
    commit: Name | None = Field(None, description="The commit that the diff went up to. Default: the row's latest.")


class Comments(WithFiles):
    text: str = Field("", description="A comment on the whole row. It is needed unless there are `lines`.")
    lines: list[OnLines] = Field([], max_length=MAX_LINE_COMMENTS)

    def on_lines(self) -> list[LineComment]:
        return [cast(LineComment, comment.model_dump(exclude_none=True)) for comment in self.lines]


class Reason(Body):
    reason: str | None = None


class NewOwner(Body):
    to: Name | None = Field(None, description="A seat. Default: the next free one.")


class RevertOfOne(Reason):
    shown: list[Number] | None = Field(
        None, max_length=MAX_ITEMS, description="The preview's rows. It is refused if it would now take out others."
    )


class RevertChoice(Body):
    rows: list[Number] = Field([], max_length=MAX_ITEMS)
    mission: Name | None = None
    rig: RigName | None = None


class RevertOfMany(RevertOfOne, RevertChoice):
    """The arguments of `rig revert`."""


@with_row_fields
class RowChanges(Body):
    """The options of `rig queue create`. In a change, null or an empty value clears a field."""

    def changes(self) -> RowFields:
        fields = {}
        for name, value in self.model_dump(exclude_unset=True).items():
            fields[name] = ROW_FIELDS[name].empty if value is None else value
        return cast(RowFields, fields)


@with_row_fields
class NewRow(WithFiles):
    summary: str = Field(description=ROW_FIELDS["summary"].field.help)
    rig: RigName | None = Field(None, description="Needed when there are several rigs.")

    def given(self) -> RowFields:
        return cast(RowFields, self.model_dump(exclude_none=True, include=set(ROW_FIELDS)))


class NewMessage(Words):
    seat: Name = Field(min_length=1)
    rig: RigName | None = None
    now: bool = Field(False, description="Type it even during a turn.")
    separate: bool = Field(False, description="Do not add the message to the seat's row.")


class Start(Body):
    fresh: bool = Field(False, description="Start a new conversation.")


class NewSeat(Body):
    """The arguments of `rig spawn`."""

    runtime: Name
    name: Name
    rig: RigName | None = None
    role: Name | None = None
    row: Number | None = None
    model: Name | None = None
    effort: Name | None = None
    prompt: str | None = None
    vars: dict[Name, Name] = Field({}, max_length=100)
    trust: bool = False


class NewEvent(Body):
    type: Name = Field(examples=["deploy.finished"])
    data: dict[str, Any] = {}
    rig: RigName | None = None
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
