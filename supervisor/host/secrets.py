"""Secrets by name: one 0600 file each, and the mask that keeps their values out of whatever we show or store."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

MIN_LENGTH = 6  # A shorter value would be masked wherever it happened to occur.
MAX_BYTES = 64 << 10
LONG_LINE = 16  # Of a value of several lines, each one this long is masked by itself too.
WORD = r"[a-z]{,12}"
WRAP = r"(?:[ \t│┃]*\n[ \t│┃⎿└]*)?"  # Where a screen may break a line.


def read(folder: Path) -> dict[str, str]:
    """Return every secret's value by its name."""
    values: dict[str, str] = {}
    with suppress(FileNotFoundError):
        for name in sorted(os.listdir(folder)):
            with suppress(FileNotFoundError):
                if not name.startswith("."):
                    values[name] = (folder / name).read_text(encoding="utf-8")
    return values


def granted(folder: Path, env: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """Return an environment with these secrets and with no other, not even one that it inherited."""
    stored = read(folder)
    kept = {name: value for name, value in env.items() if name not in stored}
    return kept | {name: stored[name] for name in names if name in stored}


def _pieces(value: str) -> list[str]:
    lines = [line.strip() for line in value.split("\n")]
    return [value, *(line for line in lines if len(line) >= LONG_LINE and line != value)]


@lru_cache(maxsize=8)
def _patterns(folder: Path, words: bool, _: object) -> list[tuple[str, re.Pattern[str]]]:
    """Return a pattern for each value, longest first, in case one holds another. The last argument keys the cache."""
    values = {name: value for name, value in read(folder).items() if words or not re.fullmatch(WORD, value)}
    pieces = [(name, piece) for name, value in values.items() for piece in _pieces(value)]
    return [
        (name, re.compile(WRAP.join(map(re.escape, piece[:1000])) + re.escape(piece[1000:])))
        for name, piece in sorted(pieces, key=lambda pair: -len(pair[1]))
    ]


def masker(folder: Path, *, words: bool = True) -> Callable[[str], str]:
    """Return a function that masks the secrets in a text.

    Without `words`, it passes over a value that is an ordinary word, such as `postgres`.
    """
    try:
        state = (os.stat(folder).st_mtime_ns, tuple(entry.inode() for entry in os.scandir(folder)))
    except FileNotFoundError:
        return str
    return partial(_replace, _patterns(folder, words, state))


def _replace(patterns: list[tuple[str, re.Pattern[str]]], text: str) -> str:
    for name, pattern in patterns:
        text = pattern.sub(partial(_mask_for, name), text)
    return text


def _mask_for(name: str, match: re.Match[str]) -> str:
    """Return the mask for one match. It keeps the line breaks, so that later lines keep their numbers."""
    return f"[secret {name}]" + "\n" * match[0].count("\n")


def mask(folder: Path, text: str) -> str:
    return masker(folder)(text)


def scrub(path: Path, value: str) -> None:
    """Blank out a value in a file. That is done in place and at the same length, because tmux is appending to it."""
    with suppress(FileNotFoundError), path.open("r+b") as file:
        data = file.read()
        for piece in _pieces(value):
            for match in re.finditer(re.escape(piece.encode()), data):
                file.seek(match.start())
                file.write(b"*" * len(match[0]))
