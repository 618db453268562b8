"""Rendering a repository's own templates on made-up values, so that a slip shows at `rig up` and not on Saturday."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, TemplateError, TemplateNotFound, meta, nodes

from supervisor.model import contract
from supervisor.model.errors import BadInput
from supervisor.model.records import HUMAN, Ask, Rig, Row, RowState, Seat
from supervisor.model.settings import SeatSpec
from supervisor.model.text import suggest
from supervisor.spec import prompts

# These are for no seat.
UNADDRESSED = (
    "rows/",
    "judgements/",
    "github/",
    "rooms/plan",
    "rooms/outcome",
    "rooms/checkpoint",
    "notices/why-tests",
)
# What a template is given that the shipped one does not use, by the start of its name.
SPARE = {
    "briefs/": {"notes"},
    "rooms/": {"me", "posts", "more", "step", "plan", "planners"},
    "notices/why-tests": {"row"},
    "roles/": {"culture", "instructions"},
}


class Anything(str):
    """Stands for a value of any shape."""

    unsafe_callable = alters_data = False  # Jinja's sandbox asks.

    def __getattr__(self, name: str) -> "Anything":
        return self

    def __getitem__(self, key: Any) -> "Anything":
        return self

    def __call__(self, *args: Any, **options: Any) -> "Anything":
        return self

    def __iter__(self) -> Iterator["Anything"]:
        return iter(())


class AnyKeys(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return key


def require_sound(rig: Rig) -> None:
    own = rig.rules.prompts
    if not own:
        return
    environment, shipped = prompts.environment(tuple(own.items())), prompts.environment().list_templates()
    for name in own:
        if name in shipped or name.startswith("roles/"):  # The others are tried where they are included.
            try:
                _try(environment, rig, name)
            except (TemplateError, RecursionError, ArithmeticError) as error:
                cause = f"there is no template {error}" if isinstance(error, TemplateNotFound) else error
                raise BadInput(
                    f"{rig.repo}/.rig/{name} fails: {str(cause).rstrip('.')}. Correct the template."
                ) from None


def _try(environment: Environment, rig: Rig, name: str) -> None:
    values = _values(rig, name)
    for part in _parts(environment, name):
        if part in rig.rules.prompts:
            _refuse_unknown_names(environment, part, values, is_included=part != name)
    try:
        environment.get_template(name).render(values)
    except (TypeError, ValueError, LookupError) as error:
        if isinstance(error, TemplateError):
            raise
        # Otherwise it has done something with a made-up value that a real one may well allow.


def _values(rig: Rig, name: str) -> dict[str, Any]:
    stages = rig.rules.flows[rig.rules.flow]
    commit, fields = "0" * 40, dict.fromkeys((*contract.FIELDS, *contract.OPTIONAL), "text")
    row = Row(rig.name, "text", rig.rules.flow, stages, stages[0].name, RowState.ACTIVE, HUMAN, 0, 0, rig.rules.trunk)
    row = row._replace(branch="branch", head=commit, fork=commit, tests=commit, mission="mission", contract=fields)
    row = row._replace(notes=AnyKeys(), holders=AnyKeys(), authors=("author",), scope=("src/",), after=(1,))
    known = {"row": row, "stage": stages[0], "contract": fields, "ask": Ask(rig.name, "question", "text")}
    values = {one: known.get(one, Anything("text")) for one in _given_to(name)} | prompts.rig_context(rig)
    if not name.startswith(UNADDRESSED):
        values |= prompts.context(rig, Seat("seat", rig.name, "pod", "member", "member", "", "", SeatSpec()))
    if name.startswith("roles/"):  # One that no seat has may be another team's. The others are rendered in earnest.
        values["vars"] = AnyKeys(rig.rules.vars)
    return values


@cache
def _given_to(name: str) -> frozenset[str]:
    """Name the values of a template: those that ours uses, or any of ours that includes it."""
    ours = prompts.environment()
    names = {one for start, spare in SPARE.items() if name.startswith(start) for one in spare}
    for root in (one for one in ours.list_templates() if not one.startswith("shipped/")):
        if name in _shipped_parts(root) or (name.startswith("briefs/") and root.startswith("briefs/")):
            for part in _shipped_parts(root):
                names |= _used_by_shipped(part)
    return frozenset(names)


@cache
def _used_by_shipped(name: str) -> set[str]:
    return meta.find_undeclared_variables(_parsed(prompts.environment(), name))


@cache
def _shipped_parts(name: str) -> list[str]:
    return _parts(prompts.environment(), name)


@cache
def _parsed(environment: Environment, name: str) -> nodes.Template:
    assert environment.loader
    return environment.parse(environment.loader.get_source(environment, name)[0])


def _parts(environment: Environment, name: str) -> list[str]:
    """List a template and all that it must include, at any depth."""
    parts = [name]
    for part in parts:
        tree = _parsed(environment, part)
        optional = {
            node.template.value
            for node in tree.find_all(nodes.Include)
            if node.ignore_missing and isinstance(node.template, nodes.Const)
        }
        for included in meta.find_referenced_templates(tree):
            if included and included not in parts and included not in optional:
                parts.append(included)
    return parts


def _refuse_unknown_names(environment: Environment, name: str, values: Mapping[str, Any], *, is_included: bool) -> None:
    """Look into every branch, as one rendering takes only some."""
    tree = _parsed(environment, name)
    tests = [node for node in tree.find_all((nodes.Test, nodes.Filter)) if isinstance(node, nodes.Test | nodes.Filter)]
    guarded = [node.node for node in tests if node.name in ("defined", "undefined", "default", "d")]
    assigned = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
    unknown = meta.find_undeclared_variables(tree) - values.keys() - assigned
    unknown -= {node.name for node in guarded if isinstance(node, nodes.Name)}
    if unknown and not is_included:  # Whatever includes it may have set more.
        raise TemplateError(f"it is given no `{min(unknown)}`. {suggest(min(unknown), values)}")
    for node in tree.find_all(nodes.Getattr):
        owner = node.node.name if isinstance(node.node, nodes.Name) else ""
        if owner in ("row", "stage", "vars") and owner in values and owner not in assigned and node not in guarded:
            value = values[owner]
            is_key = isinstance(value, AnyKeys) or (isinstance(value, dict) and node.attr in value)
            if not (is_key or hasattr(value, node.attr)):
                raise TemplateError(f"line {node.lineno}: `{owner}` has no `{node.attr}`")
