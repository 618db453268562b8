"""The team file's JSON Schema, for editors.

Pydantic's own export describes values after conversion. An editor sees them before it, and with YAML's types where the
loader sees only text, so this walks the same models and says what each converter takes.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, BeforeValidator
from pydantic.fields import FieldInfo

from supervisor.rules import contract, gate, screen
from supervisor.spec import values as kinds
from supervisor.spec.schema import Section, Team
from supervisor.spec.values import NAME, NEVER, OFF, ON

Json = dict[str, Any]

SCALAR: Json = {"type": ["string", "number", "boolean"]}
BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
DESCRIPTIONS = {
    "Team.name": "The rig's name. Default: the repository's folder",
    "Team.extends": "A shipped template, or the path of another team file",
    "Team.trunk": "The branch on which rows land",
    "Team.check": "A shell command that must pass on the merged result, or none",
    "Team.flow": "The flow of a row that names none",
    "Team.flows": "Flows of your own: the stages that a row passes",
    "Team.contract": "Fields that a row needs in order to leave draft",
    "Team.vars": "Values for your prompts",
    "Team.witness": "A temporary seat that uses what a mission has built",
    "Team.decider": "A model that can hold a merge",
    "Team.notify": "Where to tell you of asks, failures, budgets, quotas and the day",
    "Team.heavy": "Slots for heavy jobs",
    "Team.culture_file": "A file that every agent is given",
    "Team.defaults": "Member keys for every member",
    "Team.roles": "Member keys for every member of a role",
    "Team.pods": "Groups of seats",
    "Team.runtimes": "Other agent CLIs",
    "Land.via": "Merge here, or through pull requests",
    "Land.auto_merge": "Merge a pull request that has passed, rather than wait for you to",
    "Land.required_bots": "Review bots whose verdict a pull request needs",
    "Member.count": "That many alike, numbered from 1",
    "Member.role": "A shipped role, or one in .rig/roles/",
    "Member.command": "What a terminal seat runs",
    "Member.after": "Seats that must be ready first",
    "Defaults.runtime": "The agent CLI, or terminal, scripted or auto",
    "Defaults.family": "Who counts as independent of whom",
    "Defaults.host": "The name or a label of the host that it must run on",
    "Defaults.args": "Appended to the CLI's command line",
    "Defaults.instructions": "Files whose text is added to the role's prompt",
    "Defaults.startup": "Messages that the seat is sent when it starts",
}


def either(*options: Json) -> Json:
    flat = [one for option in options for one in (option["anyOf"] if list(option) == ["anyOf"] else [option])]
    return {"anyOf": flat} if flat[1:] else flat[0]


def any_case(word: str, *, folded: bool = False) -> str:
    """JSON Schema's patterns have no flags."""
    return "".join(f"[{c}{c.upper()}]" if c.isalpha() else "[_-]" if c == "_" and folded else c for c in word)


def matching(pattern: str) -> Json:
    return {"type": "string", "pattern": rf"^\s*(?:{pattern})\s*$"}


def words(known: Iterable[str], *, folded: bool = False) -> Json:
    """The list is for completion, and the pattern takes other spellings."""
    return either({"enum": (names := list(known))}, matching("|".join(any_case(n, folded=folded) for n in names)))


def one_or_list(item: Json) -> Json:
    return either(item, {"type": "array", "items": item})


SWITCH = either({"type": "boolean"}, words((*ON, *OFF)))
DURATION = matching(r"(?:\d+(?:\.\d+)?\s*[dhmsDHMS]\s*)+") | {"description": "A duration, such as 90s, 15m or 1h30m"}
POSITIVE: Json = {"type": "number", "exclusiveMinimum": 0}
UNIT = rf"\$|{any_case('usd')}|(?:{any_case('dollar')}|{any_case('token')})[sS]?"
FIGURE = r"\d[\d_, ]*(?:\.\d+)?\s*[kmbKMB]?"
AMOUNT = matching(rf"\$\s*{FIGURE}\s*(?:{UNIT})?|{FIGURE}\s*(?:{UNIT})|{any_case('none')}")
PERCENT = matching(r"0*(?:100(?:\.0+)?|\d?\d(?:\.\d+)?) *%?") | {"description": "A percentage, such as 80%"}
TOPICS = get_args(get_args(kinds.Topic)[0])
# What a converter takes, where the type that it makes does not say.
TAKES: dict[Callable[..., Any], Json] = {
    kinds.seconds: DURATION,
    kinds.seconds_or_never: either(DURATION, words(NEVER)),
    kinds.percent: either(PERCENT, POSITIVE | {"maximum": 100}, words(NEVER)),
    kinds.amount: one_or_list(AMOUNT | {"description": "Such as $20 or 5M tokens"}),
    kinds.name: either(matching(NAME), {"type": "integer", "minimum": 0}, {"type": "boolean"}),
    kinds.variable: {"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
    kinds.time_of_day: either(matching(r"\d\d?(?::[0-5]\d)? *(?:[apAP][mM])?"), {"type": "integer", "maximum": 23}),
    kinds.topic: either(words(TOPICS), matching(f"(?:{'|'.join(map(any_case, TOPICS))})[sS]")),
    kinds.known_gate: words(gate.GATES),
    kinds.contract_fields: one_or_list(words((*contract.FIELDS, *contract.OPTIONAL, "full", "none"), folded=True)),
    kinds.required_notes: either(
        {"type": "boolean"},
        words(("true", "yes", "required", "full", "all", "false", "no", "none", "optional")),
        one_or_list(words(contract.NOTES, folded=True)),
    ),
    kinds.target: either(SCALAR, {"type": "object", "propertyNames": words(["flow"]), "minProperties": 1}),
}
KEYS = {kinds.variables: TAKES[kinds.variable], kinds.patterns: words(screen.PATTERNS, folded=True)}


def team_schema() -> Json:
    definitions: Json = {}
    top = section(Team, definitions, "#")
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A rig team file",
        **top,
        "definitions": definitions,
    }


def section(model: type[Section], definitions: Json, address: str) -> Json:
    properties = {}
    spellings = {}
    required = []
    for name, field in model.model_fields.items():
        key = field.alias or name
        value = describe(field.annotation, field.metadata, definitions)
        pattern = f"{any_case(key, folded=True)}$"
        if field.is_required():
            required.append(
                either({"required": [key]}, {"not": {"propertyNames": {"not": {"pattern": f"^{pattern}"}}}})
            )
        else:
            value = either(value, {"type": "null"})  # A key with no value counts as left out.
        known = (DESCRIPTIONS.get(f"{base.__name__}.{key}") for base in model.__mro__)
        description = field.description or next(filter(None, known), None)
        if description:
            value = value | {"description": description}
        properties[key] = value
        spellings[f"^(?!{key}$){pattern}"] = {"$ref": f"{address}/properties/{key}"}
    found = {"type": "object", "properties": properties, "patternProperties": spellings, "additionalProperties": False}
    return found | ({"allOf": required} if required else {})


def describe(kind: Any, notes: Sequence[Any], definitions: Json) -> Json:
    """A type, with what `Annotated` and `Field` say of it."""
    notes = [one for note in notes for one in (note.metadata if isinstance(note, FieldInfo) else [note])]
    origin = get_origin(kind)
    parts = get_args(kind)
    if origin is Annotated:
        return describe(parts[0], [*parts[1:], *notes], definitions)
    if origin in (Union, UnionType):
        return either(*(describe(part, notes, definitions) for part in parts if part is not NoneType))
    functions = [note.func for note in notes if isinstance(note, BeforeValidator | AfterValidator)]
    known = [TAKES[function] for function in functions if function in TAKES]
    if known:
        return known[-1]
    if isinstance(kind, type) and issubclass(kind, Section):
        address = f"#/definitions/{kind.__name__}"
        if kind.__name__ not in definitions:
            definitions[kind.__name__] = section(kind, definitions, address)
        converters = [note.func for note in notes if isinstance(note, BeforeValidator)]
        return either({"$ref": address}, *(form for one in converters for form in shorthands(one, kind, address)))
    if origin is list:
        item = describe(parts[0], [], definitions)
        found = {"type": "array", "items": item} | limits(notes, {"min_length": "minItems", "max_length": "maxItems"})
        if kinds.as_list in functions or kinds.as_words in functions:
            return either(found, {"allOf": [SCALAR, item]} if item != SCALAR else item)
        return found
    if origin is tuple:
        items = [describe(part, [], definitions) for part in parts]
        return {"type": "array", "items": items, "minItems": len(items), "maxItems": len(items)}
    if origin is dict:
        keys = next((KEYS[one] for one in functions if one in KEYS), None) or describe(parts[0], [], definitions)
        values = describe(parts[1], [], definitions)
        values = either(values, {"type": "null"}) if kinds.variables in functions else values
        return {"type": "object", "propertyNames": keys, "additionalProperties": values}
    return scalar(kind, notes, folded=kinds.keyword in functions)


def scalar(kind: Any, notes: Sequence[Any], *, folded: bool) -> Json:
    if get_origin(kind) is Literal or (isinstance(kind, type) and issubclass(kind, Enum)):
        known = list(get_args(kind)) or [member.value for member in kind]
        return words(known) if folded else {"enum": known}
    if kind is bool:
        return either({"type": "boolean"}, {"enum": [0, 1]}, words((*ON, "false", "no", "off", *"tfyn01")))
    if kind is int:
        return either({"type": "integer"} | limits(notes, BOUNDS), matching(r"\d+"))
    if kind is float:
        return either({"type": "number"} | limits(notes, BOUNDS), matching(r"\d*\.?\d+"))
    if kind is str:
        return SCALAR | limits(notes, {"min_length": "minLength", "max_length": "maxLength"})
    raise TypeError(f"{kind} has no JSON Schema. Add its converter to TAKES.")


def limits(notes: Sequence[Any], names: dict[str, str]) -> Json:
    return {theirs: getattr(note, ours) for note in notes for ours, theirs in names.items() if hasattr(note, ours)}


def shorthands(convert: Callable[..., Any], model: type[Section], address: str) -> list[Json]:
    """What can stand for a whole section, found by trying its converter on each shape."""
    forms = []
    if convert("off") is None:
        needs_more = any(field.is_required() for field in model.model_fields.values())
        forms.append(either({"const": False}, words(OFF)) if needs_more else SWITCH)
    for sample, shape in (("word", SCALAR), (["word"], {"type": "array"})):
        made = convert(sample)
        if isinstance(made, dict):
            forms.append({"allOf": [shape, {"$ref": f"{address}/properties/{next(iter(made))}"}]})
    return forms
