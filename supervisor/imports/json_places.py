"""Where the values of a JSON text are, to name their lines and to change one without touching the rest."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from supervisor.model.errors import BadInput

GAP = re.compile(r"[\s,:]*")
DECODER = json.JSONDecoder(strict=False)  # People paste line breaks into strings.


class Place(NamedTuple):
    value: Any
    start: int
    end: int


def whole(text: str, name: str) -> Place:
    """Read a text that is one JSON value."""
    start = len(text) - len(text.lstrip("\ufeff \t\r\n"))
    try:
        value, end = DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise BadInput(f"{name}:{error.lineno}: not JSON ({error.msg}). Correct that line.") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{name} is nested too deeply, or has too long a number. Correct it.") from None
    if text[end:].strip():
        line = text.count("\n", 0, len(text) - len(text[end:].lstrip())) + 1
        raise BadInput(f"{name}:{line}: there is more after the JSON has ended. Correct that line.")
    return Place(value, start, end)


def elements(text: str, of: Place) -> Iterator[Place]:
    """Yield what is in an array. For an object, that is its keys and values in turn."""
    position = of.start + 1
    while True:
        gap = GAP.match(text, position)
        assert gap  # The pattern also matches nothing.
        if gap.end() >= of.end - 1:
            return
        value, position = DECODER.raw_decode(text, gap.end())
        yield Place(value, gap.end(), position)


def members(text: str, of: Place) -> dict[str, Place]:
    """Return the values of an object, by their keys."""
    places = list(elements(text, of))
    return {key.value: value for key, value in zip(places[::2], places[1::2], strict=True)}


def with_member(text: str, objects: list[Place], key: str, value: object) -> str:
    """Set one key in each of these objects."""
    edits = []
    for place in objects:
        member = members(text, place).get(key)
        if member:
            edits.append((member.start, member.end, json.dumps(value)))
        else:
            edits.append((place.start + 1, place.start + 1, f"{json.dumps(key)}: {json.dumps(value)}, "))
    for start, end, written in sorted(edits, reverse=True):
        text = text[:start] + written + text[end:]
    return text


class Lines:
    """Turns places into line numbers. It is quick if they are asked for in order."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._line = 1

    def of(self, place: Place) -> int:
        if place.start < self._position:
            self._position = 0
            self._line = 1
        self._line += self._text.count("\n", self._position, place.start)
        self._position = place.start
        return self._line
