"""Reading the JSON that a source's command prints."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from supervisor.imports import json_objects
from supervisor.model.errors import BadInput
from supervisor.model.settings import WorkSource
from supervisor.model.sources import ItemState, Listed, Wish
from supervisor.model.text import decode, excerpt
from supervisor.spec import values
from supervisor.spec.document import fold
from supervisor.spec.schema import PLAIN_WORDS, Section
from supervisor.spec.values import Folded

MOST_ITEMS = 3000
MOST_BYTES = 32 << 20
MOST_BODY = 64 << 10
SYNONYMS = {"title": "summary", "description": "body"}
STATES = {"closed": "done", "canceled": "cancelled"}


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _word_or_none(value: Any) -> Any:
    return values.keyword(value) or None


def _state(value: Any) -> Any:
    word = values.keyword(value)
    return STATES.get(word, word) if isinstance(word, str) else word


Name = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$")]
Line = Annotated[str, Field(max_length=2000)]


class _Printed(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: Name
    summary: Annotated[Line, Field(min_length=1)]
    body: Annotated[str, Field(max_length=MOST_BODY)] = ""
    url: Line = ""
    author: Line = ""
    trusted: Annotated[bool, Folded] | None = None
    state: Annotated[ItemState, BeforeValidator(_state)] = ItemState.OPEN
    priority: Annotated[Literal["routine", "urgent", "critical"] | None, BeforeValidator(_word_or_none)] = None
    flow: Annotated[Line, Folded] = ""
    mission: Line = ""
    scope: Annotated[list[Line], BeforeValidator(_one_or_more), Field(max_length=1000)] = Field(default_factory=list)
    after: Annotated[list[Name], BeforeValidator(_one_or_more), Field(max_length=1000)] = Field(default_factory=list)


class Listing(NamedTuple):
    items: list[Listed]
    problems: list[str]  # One for each item that could not be read. It stops no other.


def read(printed: bytes, source: WorkSource) -> Listing:
    """Read an array of objects, or one object after another."""
    name = "its output"
    items: dict[str, Listed] = {}
    problems = []
    for position, (_, entry) in enumerate(json_objects.objects(decode(printed, name, MOST_BYTES), name), 1):
        if position > MOST_ITEMS:
            raise BadInput(f"It lists more than {MOST_ITEMS:,} items. Have it list fewer.")
        try:
            item = _item(entry, source)
        except ValidationError as failure:
            named = f" ({excerpt(str(entry['id']), 100)})" if entry.get("id") else ""
            problems.append(f"Item {position}{named}: {_describe(failure)}")
            continue
        if items.setdefault(item.name, item) != item:
            raise BadInput(f"It lists two different items as {item.name}. Give each an id of its own.")
    return Listing(list(items.values()), problems)


def _item(entry: dict[str, Any], source: WorkSource) -> Listed:
    given = _Printed.model_validate({_usual_name(key, entry): value for key, value in entry.items()})
    wish = Wish(
        summary=given.summary,
        body=given.body.replace("\r\n", "\n"),
        url=given.url,
        author=given.author,
        priority=given.priority or "",
        flow=given.flow,
        mission=given.mission,
        scope=tuple(given.scope),
        after=tuple(sorted(set(given.after))),
    )
    is_trusted = source.trusted if given.trusted is None else given.trusted
    return Listed(given.id, f"{source.name}:{given.id}", wish, is_trusted, given.state)


def _usual_name(key: str, entry: dict[str, Any]) -> str:
    """Take a tracker's word for a key, unless the item has rig's word too."""
    usual = SYNONYMS.get(fold(key), key)
    return key if usual in entry else usual


def _describe(failure: ValidationError) -> str:
    error = failure.errors()[0]
    words = {**PLAIN_WORDS, "string_type": "expected text", "string_pattern_mismatch": "expected one line"}
    problem = words.get(error["type"], error["msg"].removeprefix("Value error, ").replace("Input should", "should"))
    return f"{error['loc'][0]}: {problem}" if error["loc"] else problem
