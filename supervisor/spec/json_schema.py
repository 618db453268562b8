"""The team file's JSON Schema, for editors.

It is pydantic's export, in the spelling that the manual uses. The loader accepts more, such as keys in any case.
"""

from collections.abc import Callable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from supervisor.rules import contract, gate, screen
from supervisor.spec import values
from supervisor.spec.schema import Team

Json = dict[str, Any]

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
    "Team.sources": "Labels on the forge, and commands, from which rows come by themselves",
    "Team.heavy": "Slots for heavy jobs",
    "Team.culture_file": "A file that every agent is given",
    "Team.defaults": "Member keys for every member",
    "Team.roles": "Member keys for every member of a role",
    "Team.pods": "Groups of seats",
    "Team.runtimes": "Other agent CLIs",
    "Budget.reserve": "The share of each quota window that the team leaves for you",
    "Notify.answers": "Let a tap on a button of an ntfy notification answer an ask",
    "Source.label": "Each open issue with this label becomes a row",
    "Source.command": "A shell command that prints items as JSON",
    "Source.report": "A shell command that is run once for each item whose row lands",
    "Source.trusted": "The command's items need no approval, unless one says so",
    "Land.via": "Merge here, or through pull requests",
    "Land.server": "The address of Gitea or Forgejo, if the remote's URL does not tell it",
    "Land.auto_merge": "Merge a pull request that has passed, rather than wait for you to",
    "Land.required_bots": "Review bots whose verdict a pull request needs",
    "Member.count": "That many alike, numbered from 1",
    "Member.role": "A shipped role, or one in .rig/roles/",
    "Defaults.command": "What starts an ACP agent, or what a terminal seat runs",
    "Member.after": "Seats that must be ready first",
    "Defaults.runtime": "The agent CLI, or terminal, scripted or auto. Or a list, which a row moves up when it fails",
    "Defaults.model": "The model. Or a list, cheapest first, which a row moves up when it fails",
    "Step.attempts": "In the last step: how many seats race a row that gets this far",
    "Defaults.family": "Who counts as independent of whom",
    "Defaults.host": "The name or a label of the host that it must run on",
    "Defaults.args": "Appended to the CLI's command line",
    "Defaults.instructions": "Files whose text is added to the role's prompt",
    "Defaults.startup": "Messages that the seat is sent when it starts",
}


TEXT: Json = {"type": "string"}
SWITCH: Json = {"type": "boolean"}
NEVER: Json = {"enum": ["never"]}
DURATION = TEXT | {"pattern": r"^(\d+(\.\d+)?[dhms] ?)+$", "description": "A duration, such as 90s, 15m or 1h30m"}
PERCENT = TEXT | {"pattern": r"^(100|\d?\d(\.\d+)?)%$", "description": "A percentage, such as 80%"}
AMOUNT = TEXT | {"pattern": r"^(\$[\d,.]+[kM]?|[\d,.]+[kMB]? tokens|none)$", "description": "Such as $20 or 5M tokens"}


def _any_of(*forms: Json) -> Json:
    return {"anyOf": list(forms)}


def _list_of(item: Json) -> Json:
    return {"type": "array", "items": item}


CONTRACT_FIELDS = [*contract.FIELDS, *contract.OPTIONAL, "non-goals"]
# How a value is written, by its converter. Pydantic would describe the converted value, such as a number of seconds.
WRITTEN_AS: dict[Callable[..., Any], Json] = {
    values.seconds: DURATION,
    values.seconds_or_never: _any_of(DURATION, NEVER),
    values.percent: _any_of(PERCENT, NEVER),
    values.reserve: _any_of(PERCENT, {"type": "object", "propertyNames": DURATION, "additionalProperties": PERCENT}),
    values.amount: _any_of(AMOUNT, _list_of(AMOUNT)),
    values.time_of_day: TEXT | {"description": "A time of day, such as 09:00"},
    values.name: TEXT | {"pattern": f"^{values.NAME}$"},
    values.known_gate: {"enum": list(gate.GATES)},
    values.contract_fields: _any_of({"enum": ["full", "none"]}, _list_of({"enum": CONTRACT_FIELDS})),
    values.required_notes: _any_of(SWITCH, _list_of({"enum": contract.NOTES})),
    values.remote: _any_of(SWITCH, TEXT),
    values.descending: _list_of({"type": "number", "minimum": 0, "maximum": 1}) | {"minItems": 2, "maxItems": 2},
    values.patterns: {"type": "object", "propertyNames": {"enum": screen.PATTERNS}, "additionalProperties": TEXT},
    values.variables: {
        "type": "object",
        "propertyNames": TEXT | {"pattern": f"^{values.VARIABLE}$"},
        "additionalProperties": {"type": ["string", "number", "boolean"]},
    },
}
# The short forms that the manual gives for a list or a section, by its converter.
SHORT_FORMS: dict[Callable[..., Any], list[Json]] = {
    values.as_words: [TEXT],
    values.server: [TEXT, _list_of(TEXT)],
    values.destinations: [TEXT, _list_of(TEXT)],
    values.heavy: [{"type": "integer", "minimum": 1}],
    values.greeting: [TEXT],
    values.witness: [SWITCH, TEXT],
    values.decider: [TEXT],
    values.on_or_off: [{"enum": ["on", "off"]}],
    values.guard: [SWITCH, {"enum": ["off"]}],
}


class _Export(GenerateJsonSchema):
    """Pydantic's export, with values as they are written in the file."""

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> Json:
        convert = schema["function"]["function"]
        if convert in WRITTEN_AS:
            return dict(WRITTEN_AS[convert])
        full_form = super().function_before_schema(schema)
        if convert in (values.as_list, values.one_or_more):
            return _any_of(full_form, full_form["items"])
        if convert in (values.runtime_steps, values.model_steps, values.effort_steps):
            return full_form | {"items": _any_of(TEXT, full_form["items"])}
        if convert is values.flow:
            return _any_of(full_form, self.resolve_ref_schema(full_form)["properties"]["stages"])
        if convert in SHORT_FORMS:
            return _any_of(full_form, *SHORT_FORMS[convert])
        return full_form

    def function_after_schema(self, schema: core_schema.AfterValidatorFunctionSchema) -> Json:
        convert = schema["function"]["function"]
        return dict(WRITTEN_AS[convert]) if convert in WRITTEN_AS else super().function_after_schema(schema)

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> Json:
        return _any_of(*map(self.generate_inner, schema["choices"].values()))

    def dict_schema(self, schema: core_schema.DictSchema) -> Json:
        """Describe the keys too. Pydantic would let a key that is not a name through."""
        return {
            "type": "object",
            "propertyNames": self.generate_inner(schema["keys_schema"]),
            "additionalProperties": self.generate_inner(schema["values_schema"]),
        }

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Json:
        """Leave defaults out, since the models hold them in converted form."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> Json:
        section = super().model_schema(schema)
        for key, field in section["properties"].items():
            for model in reversed(schema["cls"].__mro__):
                description = DESCRIPTIONS.get(f"{model.__name__}.{key}")
                if description:
                    field["description"] = description
        return section | {"additionalProperties": False}


def team_schema() -> Json:
    """Return the JSON Schema of a team file."""
    schema = Team.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_Export)
    schema["definitions"] = schema.pop("$defs")
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema, "title": "A rig team file"}
