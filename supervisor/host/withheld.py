"""Credentials from the team file. The store has a marker in place of each, and this host has the value in a file."""

import json
import os
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from supervisor.host import files, secrets
from supervisor.model.text import SEALED

FOLDER = ".withheld"
MARKER = re.compile(r"\[withheld ([0-9a-f]{16})\]")
ROUNDS = 50_000  # So that a weak password is slow to guess from its marker.


def name_of(value: str) -> str:
    """Return a value's name in its marker, which is the same on every host."""
    import hashlib  # Late, as every command comes through this module.

    return hashlib.pbkdf2_hmac("sha256", value.encode(errors="replace"), b"rig withheld", ROUNDS).hex()[:16]


def keep(vault: Path, values: Iterable[str]) -> None:
    """Store these values on this host."""
    for value in set(values) - set(_read(vault).values()):
        files.write(vault / FOLDER / name_of(value), value)


def _read(vault: Path) -> dict[str, str]:
    try:
        names = os.listdir(vault / FOLDER)
    except FileNotFoundError:
        return {}
    return _values(vault / FOLDER, frozenset(name for name in names if "." not in name))


@lru_cache(maxsize=4)
def _values(folder: Path, names: frozenset[str]) -> dict[str, str]:
    return {name: (folder / name).read_bytes().decode() for name in names}


class Keeper:
    """Masks secrets, and swaps withheld values for markers, in text that enters or leaves the store."""

    def __init__(self, vault: Path) -> None:
        self.vault = vault

    def masker(self, *, words: bool) -> Callable[[str], str]:
        return secrets.masker(self.vault, words=words)

    def sealer(self) -> Callable[[str], str]:
        """Return a function that puts a marker in place of each withheld value."""
        markers = {value: f"{SEALED}{name}]" for name, value in _read(self.vault).items()}
        if not markers:
            return str
        pattern = re.compile("|".join([MARKER.pattern, *map(re.escape, sorted(markers, key=len, reverse=True))]))
        return lambda text: pattern.sub(lambda match: markers.get(match[0], match[0]), text)

    def unseal(self, text: str, *, is_json: bool) -> str:
        """Put the values back. A marker whose value this host lacks stays as it is."""
        if SEALED not in text:
            return text
        values = {name: json.dumps(value)[1:-1] if is_json else value for name, value in _read(self.vault).items()}
        return MARKER.sub(lambda match: values.get(match[1], match[0]), text)
