"""Finding rows by words. A word is plain text, and is found anywhere and in any case."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from supervisor.model.text import accept

MAX_SEARCH = 1000


def words_of(text: str) -> list[str]:
    """Split what a user has typed into words. Double quotes keep a phrase together."""
    text = _folded(accept(text, "search", required=False, limit=MAX_SEARCH))
    return [phrase or word for phrase, word in re.findall(r'(?<!\S)["“]([^"“”]+)["”](?!\S)|(\S+)', text)]


def matches(words: Sequence[str], number: int, texts: Iterable[str | None]) -> bool:
    """Say whether each word is in a row's texts, or is its number."""
    whole = _folded(" ".join(filter(None, texts)))
    return all(word in whole or word.removeprefix("#") == str(number) for word in words)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
