"""A row's contract: the fields that say what is wanted, from options or from headed sections of its body."""

import re

from supervisor.model.rows import Row
from supervisor.rules import scope_words

FIELDS = ("problem", "success", "scope", "non_goals", "constraints", "validation", "output")
OPTIONAL = ("scrutiny", "budget")
NOTES = ("verified", "why", "gaps", "look_at")  # What an author can be required to tell the reviewer.
ALL_NOTES = (*NOTES, "blast_radius")
NAME = r"(problem|success|scope|non[-_ ]?goals|constraints|validation|output|scrutiny|budget)"
# For example: `## Success`, `## Scope: src/` or `**Problem:** it is slow`.
HEADING = rf"(?i)#{{1,6}}\s*\**{NAME}\**\s*(?::\**\s*(.*?))?[\s#]*|\**{NAME}\**:\**\s*(.*)"
ELSEWHERE = ""  # Stands for the name of what is under no such heading.
FROM_THE_PLAN = "From the plan"
BULLET = r"\s*([-*+]|\d+[.)])\s+(\[[ xX]\]\s*)?"
# Text that says nothing, such as `TBD`, `<describe it>` or `{{ problem }}`.
PLACEHOLDER = (
    r"(?i)[\W_]*((todo|tbd|tbc|tba|fixme|xxx|placeholder|to be (determined|decided|done)|fill (this |me )?in)"
    r"([\W_]*|\s*[:-].*)|lorem ipsum.*)?|<[^<>]*>|\[[^\[\]]*\]|\{\{.*\}\}"
)


def sections(body: str) -> dict[str, str]:
    """Return the text under each contract heading in a row's body."""
    return {name: text for name, text in _split(body).items() if name != ELSEWHERE}


def outside_sections(body: str) -> str:
    """Return the text of a row's body that is under no contract heading."""
    return _split(body).get(ELSEWHERE, "")


def own_text(body: str) -> str:
    """Return a row's body without what an import has added from around its task, which other rows have too."""
    return re.sub(rf"(?m)^## {FROM_THE_PLAN}\n(?:>.*\n?)*", "", body).strip()


def _split(body: str) -> dict[str, str]:
    if not body:
        return {}
    from textwrap import dedent  # Late, as it is slow to import.

    by_name: dict[str, list[str]] = {ELSEWHERE: []}
    lines = by_name[ELSEWHERE]
    fenced = False
    for line in body.split("\n"):
        fenced ^= line.lstrip().startswith("```")
        heading = None if fenced else re.fullmatch(HEADING, line.strip())
        if heading:
            name = re.sub(r"non.?goals", "non_goals", (heading[1] or heading[3]).lower())
            lines = by_name.setdefault(name, [])
            lines.append(heading[2] or heading[4] or "")
        elif not fenced and re.match(r"#{1,2}\s", line):
            lines = by_name[ELSEWHERE]
            lines.append(line)
        else:
            lines.append(line)
    return {name: dedent("\n".join(lines)).strip() for name, lines in by_name.items()}


def says_something(text: str) -> bool:
    """Say whether a text is more than placeholders and comments."""
    lines = re.sub(r"(?s)<!--.{0,2000}?-->", "", text).split("\n")
    return any(not re.fullmatch(PLACEHOLDER, re.sub(f"^{BULLET}", "", line).strip()[:2000]) for line in lines)


def fields(row: Row) -> dict[str, str]:
    """Return the fields that say something.

    An option wins over a section.
    """
    options = {name: text for name, text in row.contract.items() if text}
    given = sections(row.body) | options | ({"scope": ", ".join(row.scope)} if row.scope else {})
    known = {name: given[name] for name in (*FIELDS, *OPTIONAL) if name in given}
    return {name: text for name, text in known.items() if (name == "scope" and row.scope) or says_something(text)}


def missing(row: Row, required: tuple[str, ...]) -> list[str]:
    """List the required fields that a row lacks."""
    have = fields(row) if required else {}
    return [name.replace("_", "-") for name in required if name not in have]


def scope_of(body: str) -> scope_words.ParsedScope:
    """Read the Scope section of a row's body."""
    section = sections(body).get("scope", "")
    return scope_words.read(section) if section and says_something(section) else scope_words.ParsedScope()


def split_notes(summary: str) -> tuple[str, dict[str, str]]:
    """Take the author's notes out of a summary, where each begins a line, like `GAPS: ...`.

    Only one text can come from standard input, which is the way that no shell can spoil.
    """
    names = "|".join(name.upper().replace("_", "[ _-]") for name in ALL_NOTES)
    first, *rest = re.split(rf"(?m)^({names}):", summary)
    notes = {re.sub("[ -]", "_", name.lower()): text.strip() for name, text in zip(rest[::2], rest[1::2], strict=True)}
    return first.strip() or summary, notes
