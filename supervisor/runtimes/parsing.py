"""Reading what the CLIs write, whose shape may change with any release."""

import json
import os
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from supervisor.model.seats import LimitKind

ERRORS = {  # In this order, since an error about money or length may come with any status.
    LimitKind.CONTEXT: r"\b413\b|prompt is too long|context.?(window|length)|request.too.large"
    r"|maximum number of tokens",
    LimitKind.REFUSED: r"\b402\b|billing|credit balance|spend(ing)?.limit|insufficient.(quota|credit|funds)"
    r"|specified API usage limits",
    LimitKind.LOGIN: r"\b401\b|unauthori[sz]ed|authentication|invalid.{0,6}api.key",
    LimitKind.USAGE: r"\b429\b|usage.limit|rate.limit|quota|resource.exhausted",
    LimitKind.OUTAGE: r"\b5\d\d\b|overloaded|server.error|high demand|disconnected|error sending request"
    r"|connection|timed? ?out|fetch failed|discovery failed|terminated|socket",
}


def json_object(line: str) -> dict[str, Any] | None:
    """Parse a JSON object. Return None for anything else."""
    try:
        value = json.loads(line)
        return value if isinstance(value, dict) else None
    except ValueError:
        return None


def objects(value: Any) -> list[dict[str, Any]]:
    """Return the objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def number(source: Any, *path: str) -> float | None:
    """Return the number at a path of keys, or None if it is missing or absurd."""
    for key in path:
        source = source.get(key) if isinstance(source, dict) else None
    return source if isinstance(source, int | float) and 0 <= source < 1e15 else None


def model_name(value: object) -> str:
    """Return what a CLI calls its model, or nothing if that is no name."""
    return value if isinstance(value, str) and re.fullmatch(r"[\w@][\w.:/@\[\]-]{0,199}", value) else ""


def counts(source: Any, within: str, names: str) -> list[int]:
    """Return the numbers `names` under the dotted path `within`, with 0 for each that is missing."""
    return [int(number(source, *f"{within}.{name}".split(".")) or 0) for name in names.split()]


def time_of(entry: Any) -> float:
    return datetime.fromisoformat(entry["timestamp"]).timestamp()


def last_lines(path: str, size: int) -> list[str]:
    """Return the lines in a file's last `size` bytes, newest first. The oldest may be cut short."""
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read().decode(errors="replace").split("\n")[::-1]


def limit_in(refusals: Mapping[LimitKind, str], *texts: str) -> LimitKind | None:
    """Return the kind of limit whose pattern matches, trying each text in turn."""
    for text in texts:
        for kind, pattern in refusals.items():
            if re.search(pattern, text, re.I):
                return kind
    return None


def provider_error(*texts: str) -> LimitKind:
    """Say what kind of error a turn ended on, from the CLI's code for it and then the provider's words."""
    kind = limit_in(ERRORS, *texts)
    if kind == LimitKind.OUTAGE and re.search(r"\b4(0[0-79]|[1-9]\d)\b", " ".join(texts)):
        return LimitKind.REFUSED  # The provider has answered, whatever the CLI calls it.
    return kind or LimitKind.REFUSED


def status_error(text: str) -> LimitKind:
    """Say what kind of error a text describes. If it starts with an HTTP status, other numbers in it are ignored."""
    status = re.match(r"[45]\d\d\b", text)
    if status:
        return provider_error(f"{status[0]} {re.sub(r'[0-9]', '', text)}")
    return provider_error(text)


def patched_files(patch: str) -> list[str]:
    """Return the files that a patch in Codex's format names."""
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)", patch)


def tool_call(name: object, arguments: Mapping[str, Any]) -> str:
    """Return a tool call as a headless seat's pane shows it."""
    return f"$ {str(arguments.get('command') or name)[:200]}"
