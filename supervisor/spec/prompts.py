"""Rendering prompts. Users' text only ever enters as a variable, never as a template."""

import shlex
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, StrictUndefined, TemplateError, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from supervisor.model.errors import BadInput
from supervisor.model.proofs import REJECT_CODES
from supervisor.model.rigs import Rig
from supervisor.model.rows import PART_WITH_FIELD, Row
from supervisor.model.seats import Seat
from supervisor.model.text import clean, suggest
from supervisor.rules import criteria, exits
from supervisor.spec import replaced, shipped
from supervisor.spec.document import read_text

SUFFIXES = (".md", ".j2", ".jinja", ".txt")
FOLDERS = ("", "roles/", "briefs/", "notices/", "rows/", "judgements/", "rooms/", "github/")
MAX_ROLE = 100_000  # Codex takes it as one argument, and Linux allows 128 KiB.
FAILURES = (TemplateError, ArithmeticError, LookupError, TypeError, ValueError, RecursionError)


class _PromptEnvironment(ImmutableSandboxedEnvironment):
    """Shows a row to a template as one flat list of fields.

    Users keep changed copies of our templates, so these names hold however the record is arranged.
    """

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Row):
            if attribute == "tests":
                return obj.locked_tests.commit
            if attribute == "locked":
                return obj.locked_tests.files
            if attribute == "fresh":
                return obj.routing.retry_in_new_conversation
            if attribute in PART_WITH_FIELD:
                return obj.value_of(attribute)
        return super().getattr(obj, attribute)


def gather(folder: Path) -> dict[str, str]:
    """Read a folder's templates by name: `roles/lead` is roles/lead.md."""
    templates = {}
    for prefix in FOLDERS:
        for path in sorted((folder / prefix).glob("[!.]*")):
            if path.suffix in SUFFIXES and path.is_file():
                templates[prefix + path.name.split(".")[0].lower()] = read_text(path)
    return templates


@lru_cache(maxsize=16)
def environment(overrides: tuple[tuple[str, str], ...] = ()) -> ImmutableSandboxedEnvironment:
    """Return a Jinja environment with the shipped templates, and the repository's over them."""
    built_in = gather(shipped.TEMPLATES)
    templates = built_in | {f"shipped/{name}": text for name, text in built_in.items()} | dict(overrides)
    jinja = _PromptEnvironment(
        loader=DictLoader(templates),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters["quoted"] = shlex.quote
    jinja.filters["criteria"] = criteria.to_answer
    jinja.filters["answer_lines"] = criteria.form
    return jinja


def overrides(repo: Path) -> dict[str, str]:
    """Return the repository's own templates.

    They are read once, at `rig up`.
    """
    templates = gather(repo / ".rig")
    templates.pop("readme", None)
    for name, text in templates.items():
        try:
            environment().parse(text)
        except TemplateSyntaxError as error:
            raise BadInput(f"{repo}/.rig/{name}, line {error.lineno}: {error.message}. Correct the template.") from None
    return templates


def roles(own: Mapping[str, str]) -> list[str]:
    """List the roles, both the shipped ones and those among the repository's templates."""
    names = environment(tuple(own.items())).list_templates()
    return [name.removeprefix("roles/") for name in names if name.startswith("roles/")]


def unknown_role(role: str, roles: list[str]) -> str:
    return f"there is no role {role}. {suggest(role, roles)} Or write .rig/roles/{role}.md"


def rig_context(rig: Rig) -> dict[str, Any]:
    """Return the values that every template is given."""
    return {
        "rig": rig.name,
        "trunk": rig.rules.trunk,
        "check": rig.rules.check,
        "required": rig.rules.contract,
        "required_notes": rig.rules.notes,
        "codes": REJECT_CODES,
        "exits": exits.MEANINGS,
        "vars": rig.rules.vars,
    }


def context(rig: Rig, seat: Seat) -> dict[str, Any]:
    """Return the values that every template for a seat is given."""
    return rig_context(rig) | {"seat": seat.name, "role": seat.role, "worktree": seat.worktree, "port": seat.port}


def fill(own: Mapping[str, str], name: str, values: Mapping[str, Any]) -> str:
    """Render a template by name. `own` are the repository's templates."""
    return clean(environment(tuple(own.items())).get_template(name).render(values)).strip()


def role(rig: Rig, seat: Seat) -> str:
    """Render a seat's role prompt."""
    try:
        text = fill(
            rig.rules.prompts,
            "seat",
            context(rig, seat) | {"culture": rig.rules.culture, "instructions": seat.spec.instructions},
        )
    except FAILURES as error:
        advice = f"Correct the template in {rig.repo}/.rig, or set the value with --var"
        raise BadInput(f"The prompt for the role {seat.role} fails: {error}. {advice}.") from None
    if len(text.encode()) > MAX_ROLE:
        raise BadInput(f"The prompt for the role {seat.role} is over {MAX_ROLE:,} bytes. Have it name a file instead.")
    return text


def render(name: str, rig: Rig, seat: Seat, **values: Any) -> str:
    """Render a brief or a notice for a seat."""
    return compose(rig, name, context(rig, seat) | values)


def compose(rig: Rig, name: str, values: Mapping[str, Any]) -> str:
    """Render a template that is for no particular seat. If the repository's version fails, use the shipped one."""
    values = rig_context(rig) | dict(values)
    try:
        return fill(rig.rules.prompts, name, values)
    except FAILURES as error:
        if not rig.rules.prompts:
            raise
        replaced.errors[rig.name, name] = str(error)
        return fill({}, name, values)


def standing_rules(rig: Rig, seat: Seat) -> str:
    """Render what follows the role's prompt. It is kept apart, so that a new rule restarts nobody."""
    return render("rules", rig, seat, rules=rig.standing_rules) if rig.standing_rules and seat.is_agent else ""


def word(template: str, rig: Rig, seat: Seat, role_file: str, conversation: str, scratch: str = "") -> str:
    """Render one word of a command in the team file: a custom runtime's, a wrapper's or an MCP server's."""
    values = {
        "scratch": scratch,
        "role_file": role_file,
        "conversation": conversation,
        "model": seat.spec.model or "",
        "effort": seat.spec.effort or "",
    }
    try:
        return environment().from_string(template).render(context(rig, seat) | values) if "{" in template else template
    except FAILURES as error:
        raise BadInput(f"{seat.local_name}: {template!r} fails: {error}. Correct the team file.") from None
