"""Reading another tool's YAML. Whatever key is never asked for is reported, so none can be dropped in silence."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from supervisor.model.errors import BadInput
from supervisor.model.text import clean
from supervisor.spec.document import Document, fold, with_full_stop
from supervisor.spec.values import OFF, ON


def shown(text: str, most: int = 80) -> str:
    """Make a file's text fit to quote in a message."""
    return " ".join(clean(text[:most]).split())


def _is_empty(value: Any) -> bool:
    return all(map(_is_empty, value.values())) if isinstance(value, dict) else not value


class TeamFiles:
    """The files of one team, each read once, and the warnings about them."""

    def __init__(self) -> None:
        self.files: dict[str, Keys] = {}
        self.warnings: dict[str, str] = {}

    def open(self, path: Path) -> "Keys":
        return self.files.get(os.path.realpath(path)) or self.add(Document(path))

    def add(self, document: Document) -> "Keys":
        keys = Keys(self, document, (), document.data)
        self.files[os.path.realpath(document.path)] = keys
        return keys

    def report(self, reasons: Mapping[str, str], harmless_if_empty: Collection[str]) -> tuple[str, ...]:
        """Return the warnings so far, then one for each key that nobody asked for, however often it occurs."""
        unread: dict[str, list[Keys]] = {}
        for file in self.files.values():
            for keys, key in file.unread():
                if key not in harmless_if_empty or not _is_empty(keys.data[key]):
                    unread.setdefault(key, []).append(keys)
        warnings = [f"{where}: {text}." for text, where in self.warnings.items()]
        for key, places in unread.items():
            spelt = shown(places[0].spelling[key])
            more = f" ({len(places)} places)" if places[1:] else ""
            reason = f": {reasons[key]}" if key in reasons else ""
            warnings.append(f"{places[0].where(key)}: {spelt} is not acted on{more}{reason}.")
        return tuple(warnings)


class Keys:
    """One mapping in a file."""

    def __init__(self, reading: TeamFiles, document: Document, place: tuple[str, ...], data: Any) -> None:
        self.reading = reading
        self.document = document
        self.place = place
        self.folder = Path(os.path.abspath(document.path)).parent
        if not isinstance(data, dict | None):
            raise self.error("expected keys and values here")
        self.given: dict[str, Any] = data or {}
        self.spelling: dict[str, str] = {}
        for key in self.given:
            if self.spelling.setdefault(fold(key), key) != key:
                raise self.error(f"{shown(key)} is given twice. Remove one", key)
        self.data = {key: self.given[spelt] for key, spelt in self.spelling.items()}
        self.asked: set[str] = set()
        self.inner: dict[tuple[str, ...], Keys] = {}

    def where(self, *key: str) -> str:
        return self.document.where([*self.place, *key])

    def error(self, problem: str, *key: str) -> BadInput:
        return BadInput(f"{self.where(*key)}: {with_full_stop(problem)}")

    def warn(self, text: str, *key: str) -> None:
        """Add a warning, unless the same words have been given already."""
        self.reading.warnings.setdefault(shown(text, 1000), self.where(*key))

    def take(self, key: str) -> Any:
        """Return a key's value, and note that it was read."""
        self.asked.add(key)
        return self.data.get(key)

    def skip(self) -> None:
        """Count every key as read. This is for a mapping that has had its own warning, or is not in use."""
        self.asked.update(self.data)

    def _raw(self, key: str) -> str:
        value = self.take(key)
        if not isinstance(value, str | None):
            raise self.error(f"{key}: expected text here. Quote it if it starts with [ or {{", key)
        return value or ""

    def text(self, key: str, *, required: bool = False) -> str:
        value = self._raw(key).strip()
        if not value and required:
            raise self.error(f"{key} is required")
        return value

    def word(self, key: str) -> str:
        """Return a key's value in its canonical spelling."""
        return fold(self.text(key))

    def flag(self, key: str) -> bool:
        """Return a switch, which is on unless it is turned off."""
        value = self.word(key)
        if value not in ("", *ON, *OFF):
            raise self.error(f"{key} should be true or false", key)
        return value not in OFF

    def texts(self, key: str) -> list[str]:
        value = self.take(key) or []
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(value, str | None) for value in values):
            raise self.error(f"{key}: expected a list of words here, like [a, b]", key)
        return [value for value in values if value is not None]

    def _child(self, data: Any, *place: str) -> "Keys":
        if place not in self.inner:
            self.inner[place] = Keys(self.reading, self.document, (*self.place, *place), data)
        return self.inner[place]

    def section(self, key: str) -> "Keys":
        return self._child(self.take(key), key)

    def sections(self, key: str, most: int = 1000) -> list["Keys"]:
        items = self.take(key) or []
        if not isinstance(items, list):
            raise self.error(f"{key}: expected a list here, with a - before each entry", key)
        if len(items) > most:
            raise self.error(f"{key} has {len(items):,} entries, over the limit of {most:,}. Use fewer", key)
        return [self._child(item, key, str(number)) for number, item in enumerate(items) if item is not None]

    def variables(self, key: str) -> dict[str, Any]:
        """Return a mapping whose keys are the user's own, and keep their case."""
        mapping = self.take(key) or {}
        if not isinstance(mapping, dict):
            raise self.error(f"{key}: expected keys and values here", key)
        return mapping

    def unread(self) -> list[tuple["Keys", str]]:
        """List the keys that nobody asked for, here and in every inner mapping."""
        own = [(self, key) for key in self.data if key not in self.asked]
        return own + [pair for inner in self.inner.values() for pair in inner.unread()]
