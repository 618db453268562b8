"""Reading a list of JSON objects, and their fields."""

import json
import re
from collections.abc import Iterator
from typing import Any

from supervisor.model.errors import BadInput


def objects(text: str, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with its line number. They may be one to a line, or in an array as `--json` prints them."""
    between = re.compile(r"[\s,\[\]]*")
    decoder = json.JSONDecoder()
    position = 0
    line = 1
    counted = 0
    while True:
        gap = between.match(text, position)
        assert gap  # The pattern also matches nothing.
        start = gap.end()
        if start == len(text):
            return
        line += text.count("\n", counted, start)
        counted = start
        try:
            entry, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "too deep"
            raise BadInput(f"{name}:{line}: not JSON ({cause}). Correct that line.") from None
        if not isinstance(entry, dict):
            raise BadInput(f"{name}:{line}: not a JSON object. Put one object on each line.")
        yield line, entry


def typed_field(entry: dict[str, Any], key: str, kind: Any, default: Any) -> Any:
    """Return a field, or the default if it is missing. Raise TypeError if it has another type."""
    return typed(entry.get(key), key, kind, default)


def typed(value: object, name: str, kind: Any, default: Any) -> Any:
    if value is not None and not isinstance(value, kind):
        raise TypeError(f"{name} is {type(value).__name__} {str(value)[:40]!r}, which is not what is expected there")
    return default if value is None else value
