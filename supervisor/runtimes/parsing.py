"""Reading what the CLIs write, whose shape may change with any release."""

import json
import os
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from supervisor.model.records import LimitKind


def json_object(line: str) -> dict[str, Any] | None:
    try:
        return found if isinstance(found := json.loads(line), dict) else None
    except ValueError:
        return None


def number(source: Any, *path: str) -> float | None:
    for key in path:
        source = source.get(key) if isinstance(source, dict) else None
    return source if isinstance(source, int | float) and 0 <= source < 1e15 else None


def counts(source: Any, within: str, names: str) -> list[int]:
    """Several figures, each 0 if it is missing. Paths are written with dots."""
    return [int(number(source, *f"{within}.{name}".split(".")) or 0) for name in names.split()]


def time_of(entry: Any) -> float:
    return datetime.fromisoformat(entry["timestamp"]).timestamp()


def last_lines(path: str, size: int) -> list[str]:
    """Newest first. The oldest may be cut short."""
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read().decode(errors="replace").split("\n")[::-1]


def limit_in(refusals: Mapping[LimitKind, str], *texts: str) -> LimitKind | None:
    """By the first text that any of the patterns is found in."""
    return next((kind for text in texts for kind, words in refusals.items() if re.search(words, text, re.I)), None)


def tool_call(name: object, given: Mapping[str, Any]) -> str:
    """As a headless seat's pane shows it."""
    return f"$ {str(given.get('command') or name)[:200]}"
