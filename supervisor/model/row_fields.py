"""The fields that a caller gives a row, declared once. The CLI, the API, MCP and imports make theirs from this.

To add a line of text such as `ticket`:

1. Add its column, in a new file of store/migrations/.
2. Add it to `Row` and `RowChanges`, in model/rows.py.
3. Add it to `RowFields` and `ShownFields`, here.
4. Add it to `shown_fields`, in views/rows.py.

A field of any other kind also needs its rule in work/row_edits.py.
"""

from enum import Enum
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from typing_extensions import TypedDict

from supervisor.model.races import MAX_ATTEMPTS
from supervisor.model.rows import PRIORITIES
from supervisor.model.text import MAX_LABEL, MAX_TEXT

MAX_SUMMARY = 1000
MAX_NAME = 300
MAX_ITEMS = 1000  # In a field that is a list.


class Kind(Enum):
    """How a field is checked and stored."""

    LABEL = "one line, in the row's field of the same name; an empty one clears it"
    CONTRACT = "prose, in the row's contract"
    OWN_RULE = "by a rule of its own, in work/row_edits.py"


class Field(NamedTuple):
    help: str
    metavar: str = "TEXT"  # What stands for its value in --help.
    kind: Kind = Kind.LABEL
    limit: int = MAX_LABEL  # On its text, or on each item of a list.
    choices: tuple[str, ...] = ()
    from_file: bool = False  # The CLI has --NAME-file too.
    editable_once_started: bool = True
    imported: bool = True  # An import reads it from the key of the same name.
    in_mcp: bool = True
    mcp_help: str = ""  # For an agent, if it needs other words.


def _prose(help: str) -> Field:
    """Declare a field of the contract. An agent gives these as sections of the body, which costs fewer tokens."""
    return Field(help, kind=Kind.CONTRACT, limit=MAX_TEXT, from_file=True, imported=False, in_mcp=False)


def _where(help: str, metavar: str, *, imported: bool = True) -> Field:
    """Declare a field that says where or when the work starts, and so cannot change afterwards."""
    return Field(help, metavar, Kind.OWN_RULE, MAX_NAME, editable_once_started=False, imported=imported)


class RowFields(TypedDict, total=False):
    """What a caller gives to create or edit a row. A field that is left out stays as it is.

    Schedules store this as JSON, so a name here never changes.
    """

    summary: Annotated[
        str, Field("One line that says what is wanted.", kind=Kind.OWN_RULE, limit=MAX_SUMMARY, from_file=True)
    ]
    body: Annotated[
        str,
        Field(
            "The details. Sections such as `## Success` fill the contract.",
            kind=Kind.OWN_RULE,
            limit=MAX_TEXT,
            from_file=True,
            mcp_help="All that the builder needs, in Markdown. The sections ## Problem, ## Success, ## Non-goals, "
            "## Constraints, ## Validation, ## Output and ## Scrutiny fill the row's contract.",
        ),
    ]
    destination: Annotated[
        str, _where("The seat for the first stage. Default: whoever is free.", "SEAT", imported=False)
    ]
    flow: Annotated[
        str,
        _where("change (build, review, land), feature, bug, task (nothing lands), feedback, or the team's own.", "F"),
    ]
    scope: Annotated[
        list[str], Field("Paths that it may change, as in a .gitignore file.", "GLOB", Kind.OWN_RULE, MAX_NAME)
    ]
    after: Annotated[list[int], _where("Rows that must be done first, of this rig or another.", "ROW", imported=False)]
    priority: Annotated[str, Field("routine, urgent or critical.", "P", Kind.OWN_RULE, MAX_NAME, PRIORITIES)]
    mission: Annotated[str, Field("A label for a group of rows.", "M")]
    slice: Annotated[str, Field("A label for a part of a mission.", "S")]
    base: Annotated[str, _where("A branch to cut from and land on, instead of the trunk.", "BRANCH")]
    fresh: Annotated[
        bool, Field("Whether each seat begins it in a new conversation, as it does by default.", kind=Kind.OWN_RULE)
    ]
    model: Annotated[
        str, Field("The model that builds it, in place of its seat's own.", "MODEL", Kind.OWN_RULE, MAX_NAME)
    ]
    effort: Annotated[str, Field("The effort for its builder, such as low or high.", "EFFORT", Kind.OWN_RULE, MAX_NAME)]
    attempts: Annotated[
        int,
        Field(
            f"Build it in up to {MAX_ATTEMPTS} seats at once, and land the best. Only the user may give this.",
            "N",
            Kind.OWN_RULE,
        ),
    ]
    key: Annotated[str, Field("Creating with the same key again returns the same row.", "K", imported=False)]
    problem: Annotated[str, _prose("A field of the contract.")]
    success: Annotated[str, _prose("A field of the contract.")]
    non_goals: Annotated[str, _prose("A field of the contract.")]
    constraints: Annotated[str, _prose("A field of the contract.")]
    validation: Annotated[str, _prose("A field of the contract.")]
    output: Annotated[str, _prose("A field of the contract.")]
    verify: Annotated[
        list[str],
        Field(
            "Commands that must exit 0 when the work is submitted, and on the merged result. "
            "Only the user may give them.",
            "COMMAND",
            Kind.OWN_RULE,
            MAX_TEXT,
        ),
    ]
    scrutiny: Annotated[str, _prose("How hard, and where, the reviewer is to look.")]
    budget: Annotated[
        str,
        Field("Like $5 or 2M tokens, in place of budget.per_row.", "AMOUNT", Kind.OWN_RULE, MAX_NAME, imported=False),
    ]


class ShownFields(TypedDict):
    """The fields that a row's JSON and its export both have, as they are stored. Every face shows the labels."""

    summary: str
    body: str
    flow: str
    scope: list[str]
    after: list[int]
    priority: str
    mission: str | None
    slice: str | None
    fresh: bool
    model: str | None
    effort: str | None
    attempts: int
    verify: list[str]


class Declared(NamedTuple):
    """One line of `RowFields`, for a face to read."""

    name: str
    type: type  # Of its value, or of each item of a list.
    is_list: bool
    field: Field

    @property
    def empty(self) -> Any:
        """The value that puts the field back to its default."""
        if self.is_list:
            return []
        if self.type is int:
            return 1
        return True if self.type is bool else ""


def _declared(name: str, annotation: object) -> Declared:
    value_type, field = get_args(annotation)
    if get_origin(value_type) is list:
        return Declared(name, get_args(value_type)[0], True, field)
    return Declared(name, value_type, False, field)


ROW_FIELDS = {name: _declared(name, annotation) for name, annotation in RowFields.__annotations__.items()}


def labels_of(row: ShownFields) -> dict[str, object]:
    """Return the labels that a row has, such as its mission."""
    labels = [name for name, declared in ROW_FIELDS.items() if declared.field.kind is Kind.LABEL]
    return {name: row.get(name) for name in labels if name in ShownFields.__annotations__ and row.get(name)}
