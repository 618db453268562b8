"""Rendering a repository's own templates on made-up values, so that a mistake shows at `rig up` and not later."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, TemplateError, TemplateNotFound, Undefined, meta, nodes

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import BadInput
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import LockedTests, Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import SeatSpec
from supervisor.model.text import suggest
from supervisor.rules import contract
from supervisor.spec import prompts

# Errors that come from the made-up values, and not from the template.
OF_MADE_UP_VALUES = r"Anything|has no element|sequence was empty"
# These are for no seat.
UNADDRESSED = (
    "rows/",
    "judgements/",
    "github/",
    "rooms/plan",
    "rooms/outcome",
    "rooms/checkpoint",
    "notices/why-tests",
    "notices/honest",
)
# What a template is given that the shipped one does not use, by the start of its name.
SPARE = {
    "briefs/": {"notes"},
    "rooms/": {"me", "posts", "more", "first_post", "room", "is_guest", "step", "plan", "planners"},
    "notices/why-tests": {"row"},
    "roles/": {"culture", "instructions"},
}


class Anything(str):
    """Stands for a value of any shape."""

    # Jinja's sandbox asks for these.
    unsafe_callable = False
    alters_data = False

    def __getattr__(self, name: str) -> "Anything":
        return self

    def __getitem__(self, key: Any) -> "Anything":
        return self

    def __call__(self, *args: Any, **options: Any) -> "Anything":
        return self

    def __add__(self, other: Any) -> "Anything":
        return self

    __radd__ = __add__

    def __iter__(self) -> Iterator["Anything"]:
        return iter(())


class AnyKeys(dict[str, str]):
    """A mapping that has every key."""

    def __missing__(self, key: str) -> str:
        return key


def require_sound(rig: Rig) -> None:
    """Raise BadInput if one of the repository's templates cannot be rendered."""
    own = rig.rules.prompts
    if not own:
        return
    environment = prompts.environment(tuple(own.items()))
    shipped = prompts.environment().list_templates()
    for name in own:
        if name in shipped or name.startswith("roles/"):  # The others are tried where they are included.
            try:
                _try_rendering(environment, rig, name)
            except (TemplateError, RecursionError) as error:
                raise BadInput(f"{rig.repo}/.rig/{name} fails: {_cause(error)}. Correct the template.") from None


def _cause(error: Exception) -> str:
    return f"there is no template {error}" if isinstance(error, TemplateNotFound) else str(error).rstrip(".")


def _try_rendering(environment: Environment, rig: Rig, name: str) -> None:
    """Render a template on a bare row and on a full one.

    An error counts only if both give it. Any other may come from the made-up values.
    """
    full = _made_up_values(rig, name)
    for part in _parts(environment, name):
        if part in rig.rules.prompts:
            _refuse_unknown_names(environment, part, full, is_included=part != name)
    bare = full | {"row": _bare_row(rig)} if "row" in full else full
    first, second = (_rendering_error(environment, name, values) for values in (full, bare))
    if first and first == second and not re.search(OF_MADE_UP_VALUES, first):
        raise TemplateError(first)


def _rendering_error(environment: Environment, name: str, values: Mapping[str, Any]) -> str:
    try:
        environment.get_template(name).render(values)
    except (TemplateError, TypeError, ArithmeticError, RecursionError) as error:
        return _cause(error)
    except (ValueError, LookupError):
        pass  # It depends on what a value says.
    return ""


def _bare_row(rig: Rig) -> Row:
    stages = rig.rules.flows[rig.rules.flow]
    return Row(rig.name, "bare", rig.rules.flow, stages, stages[0].name, RowState.ACTIVE, HUMAN, 0, 0, rig.rules.trunk)


def _made_up_values(rig: Rig, name: str) -> dict[str, Any]:
    stages = rig.rules.flows[rig.rules.flow]
    commit = "0" * 40
    fields = dict.fromkeys((*contract.FIELDS, *contract.OPTIONAL), "text")
    row = _bare_row(rig)._replace(summary="text", body="text", mission="mission", contract=fields)
    row = row.with_changes(branch=f"rig/{rig.name}/row/1", head=commit, fork=commit, locked_tests=LockedTests(commit))
    row = row.with_changes(notes=AnyKeys(), stage_owners=AnyKeys(), authors=("author",), scope=("src/",), after=(1,))
    known = {"row": row, "stage": stages[0], "contract": fields, "ask": Ask(rig.name, AskKind.QUESTION, "text")}
    values = {variable: known.get(variable, Anything("text")) for variable in _given_to(name)} | prompts.rig_context(
        rig
    )
    if not name.startswith(UNADDRESSED):
        values |= prompts.context(rig, Seat("seat", rig.name, "pod", "member", "member", "", "", SeatSpec()))
    if name.startswith("roles/"):  # One that no seat has may be another team's. The others are rendered in earnest.
        values["vars"] = AnyKeys(rig.rules.vars)
    return values


@cache
def _given_to(name: str) -> frozenset[str]:
    """Name the values of a template: those that ours uses, or any of ours that includes it."""
    ours = prompts.environment()
    names = {entry for start, spare in SPARE.items() if name.startswith(start) for entry in spare}
    for root in (entry for entry in ours.list_templates() if not entry.startswith("shipped/")):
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
        for node in _parsed(environment, part).find_all(nodes.Include):
            if not isinstance(node.template, nodes.Const) or node.ignore_missing:
                continue
            included = node.template.value
            if isinstance(included, str) and included not in parts:
                parts.append(included)
    return parts


def _refuse_unknown_names(environment: Environment, name: str, values: Mapping[str, Any], *, is_included: bool) -> None:
    """Raise TemplateError if a template uses a name that it is not given.

    Look into every branch, as one rendering takes only some.
    """
    tree = _parsed(environment, name)
    tests = [node for node in tree.find_all((nodes.Test, nodes.Filter)) if isinstance(node, nodes.Test | nodes.Filter)]
    guarded = [node.node for node in tests if node.name in ("defined", "undefined", "default", "d")]
    assigned = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
    unknown = meta.find_undeclared_variables(tree) - values.keys() - assigned
    unknown -= {node.name for node in guarded if isinstance(node, nodes.Name)}
    if unknown and not is_included:  # Whatever includes it may have set more.
        raise TemplateError(f"it is given no `{min(unknown)}`. {suggest(min(unknown), values)}")
    _refuse_unknown_fields(environment, tree, values, guarded, assigned)


def _refuse_unknown_fields(
    environment: Environment,
    tree: nodes.Template,
    values: Mapping[str, Any],
    guarded: list[nodes.Expr | None],
    assigned: set[str],
) -> None:
    """Raise TemplateError if a template reads a field that a row or a stage lacks, without testing for it."""
    for node in tree.find_all(nodes.Getattr):
        owner = node.node.name if isinstance(node.node, nodes.Name) else ""
        is_ours = owner in ("row", "stage") and owner in values and owner not in assigned
        if is_ours and node not in guarded and isinstance(environment.getattr(values[owner], node.attr), Undefined):
            raise TemplateError(f"line {node.lineno}: `{owner}` has no `{node.attr}`")
