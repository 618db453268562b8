"""Reading a YAML file as people save it, within limits, and remembering the line of everything in it.

Every scalar stays text and the schema converts it, so `id: no`, `name: 007` and `check: true` mean what they say.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from supervisor.model.errors import BadInput
from supervisor.model.text import MAX_TEXT, decode, unfenced

MAX_DEPTH = 32
MAX_VALUES = 100_000  # Counting each alias as all that it stands for.
NULLS = ("", "~", "null")
Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def fold(key: object) -> str:
    """Return a key in its canonical spelling: `Check-Timeout` becomes `check_timeout`."""
    return str(key).strip().lower().replace("-", "_")


def with_full_stop(problem: str) -> str:
    return problem if problem[-1] in ".?" else f"{problem}."


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_TEXT + 1), str(path))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error


def _unpasted(text: str) -> str:
    """Remove what copying from a web page adds: a code fence, and no-break spaces around keys."""
    return re.sub(r"(?m)^[ \xa0-]*(\w[\w-]*:[ \xa0]*)?", lambda start: start[0].replace("\xa0", " "), unfenced(text))


class Document:
    """A YAML file's data, with the line on which each value starts."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines: dict[tuple[str, ...], int] = {}
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0
        self.data: Any = None
        text = _unpasted(read_text(path))
        try:
            self._load(yaml.parse(text, Loader))
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line if mark else 0
            problem = getattr(error, "problem", None) or str(error).split("\n")[0]
            shown = "".join(text.split("\n")[line : line + 1])
            hint = "Indent with spaces, not tabs" if "\t" in shown else "Check the indentation, and quote any : or #"
            raise BadInput(f"{path}:{line + 1}: not valid YAML: {problem}. {hint}.") from None

    def where(self, place: Sequence[object]) -> str:
        """Return `file:line` of a value, or of the nearest thing around it."""
        keys = tuple(map(fold, place))
        line = next((self.lines[keys[:end]] for end in range(len(keys), -1, -1) if keys[:end] in self.lines), 1)
        return f"{self.path}:{line}"

    def _refuse(self, event: Any, problem: str) -> BadInput:
        return BadInput(f"{self.path}:{event.start_mark.line + 1}: {problem}.")

    def _load(self, events: Iterator[Any]) -> None:
        for event in events:
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            data = self._value(next(events), events, ())
            if data is None:
                continue
            if self.data is not None:
                raise self._refuse(event, "a second document starts here. Remove the `---`")
            self.data = data

    def _value(self, event: Any, events: Iterator[Any], place: tuple[str, ...]) -> Any:
        """Build the value that begins with this event."""
        self.lines.setdefault(place, event.start_mark.line + 1)
        before = self.values
        value: Any
        if len(place) > MAX_DEPTH:
            raise self._refuse(event, f"nested more than {MAX_DEPTH} deep. Flatten it")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._refuse(event, f"*{event.anchor} is not defined above. Quote it if it is a pattern")
            value, size = self.anchors[event.anchor]
        elif event.tag and not event.tag.endswith((":str", ":int", ":float", ":bool", ":null", ":seq", ":map")):
            raise self._refuse(event, f"tags such as {event.tag} are not allowed. Quote the value")
        elif isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value.lower() in NULLS else event.value
            size = 1 + len(event.value) // 100
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            size = 1
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                value.append(self._value(item, events, (*place, str(len(value)))))
        else:
            value = self._mapping(events, place)
            size = 1
        self.values += size
        if self.values > MAX_VALUES:
            raise self._refuse(event, f"more than {MAX_VALUES:,} values once aliases are expanded. Use fewer")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = (value, self.values - before)
        return value

    def _mapping(self, events: Iterator[Any], place: tuple[str, ...]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not hasattr(key, "value"):
                raise self._refuse(key, "a key must be a word. Quote any value that starts with {{")
            if key.value in own:
                raise self._refuse(key, f"{key.value} is given twice. Remove one")
            inner = (*place, fold(key.value))
            self.lines[inner] = key.start_mark.line + 1
            value = self._value(next(events), events, inner)
            if key.value != "<<":
                own[key.value] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise self._refuse(key, "<< merges only mappings")
                merged = other | merged
        return merged | own
