"""Making a row's summary and body out of another tool's fields."""

import json
import re
from collections.abc import Iterable, Mapping

from supervisor.model.row_fields import RowFields
from supervisor.rules import contract

LONGEST_SUMMARY = 250
LONGEST_LABEL = 50
PRIORITIES = {
    "blocker": "critical",
    "critical": "critical",
    "highest": "critical",
    "urgent": "critical",
    "high": "urgent",
}


def fields_of(title: str, parts: Iterable[str]) -> RowFields:
    """Make a summary and a body. A title that is too long for a summary also begins the body."""
    title = " ".join(title.split())
    overflow = title if len(title) > LONGEST_SUMMARY else ""
    return {"summary": title[:LONGEST_SUMMARY], "body": paragraphs(overflow, *parts)}


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip("\n").rstrip() for part in parts if part.strip())


def label(text: str) -> str:
    """Shorten a title, to name a mission or a slice."""
    return " ".join(text.split())[:LONGEST_LABEL].strip()


def priority(word: object) -> str:
    return PRIORITIES.get(str(word).strip().lower(), "routine")


def section(heading: str, text: str) -> str:
    return f"## {heading}\n{text.strip()}" if text.strip() else ""


def quoted(text: str) -> str:
    """Quote text that is about several rows, so that no line of it is read as a field of one row's contract."""
    return "\n".join(f"> {line}".rstrip() for line in text.strip("\n").split("\n"))


def from_the_plan(text: str) -> str:
    return section(contract.FROM_THE_PLAN, quoted(text)) if text.strip() else ""


def without_limits(text: str) -> str:
    """Quote the lines that rig would read as a scope or a budget. In another tool's plan, they are only words."""
    lines = text.split("\n")
    for place, line in enumerate(lines):
        heading = re.fullmatch(contract.HEADING, line.strip()[:2000])
        if heading and (heading[1] or heading[3]).lower() in ("scope", "budget"):
            lines[place] = f"> {line.strip()}"
    return "\n".join(lines)


def as_text(value: object) -> str:
    """Write the value of a field for a person to read."""
    if value is None:
        return ""
    if isinstance(value, list):
        return "\n".join(f"- {as_text(entry)}" for entry in value)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def other_fields(fields: Mapping[str, object], tool: str) -> str:
    """List the fields for which rig has no place of its own."""
    lines = []
    for name, value in fields.items():
        text = ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
        if text.strip():
            lines.append(f"- {name}: " + text.strip().replace("\n", "\n  "))
    return section(f"Other fields in {tool}", "\n".join(lines))
