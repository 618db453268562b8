"""A reviewer's permission for a row to change the trunk's tests: each test by name, and the words that ask for it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.model.reports import SEPARATOR
from supervisor.model.text import listed

# For example: `ACCEPT: test_total` or `- **Quote:** round down`.
LINE = re.compile(r"(?im)^[\s>*-]*(accept|quote)\**:\**[ \t]*(.+)$")
FEWEST_WORDS = 3
WRAPPERS = "`\"'“”‘’ "


class Acceptance(NamedTuple):
    tests: tuple[str, ...]
    quotes: tuple[str, ...]


def read(summary: str) -> Acceptance:
    """Read the `ACCEPT:` and `QUOTE:` lines of a reviewer's summary."""
    lines = [(kind.lower(), text.strip()) for kind, text in LINE.findall(summary)]
    tests = tuple(text for kind, text in lines if kind == "accept")
    quotes = tuple(text for kind, text in lines if kind == "quote")
    return Acceptance(tests, quotes)


def form(failing: Sequence[str]) -> str:
    """Write the lines that a reviewer's summary needs."""
    return "\n".join([*(f"ACCEPT: {name}" for name in failing), "QUOTE: the words of the request that call for that"])


def problem(given: Acceptance, failing: Sequence[str], request: Sequence[str] | None) -> str:
    """Say what is lacking. With no `request`, the user is the reviewer, and need not quote."""
    accepted = {text.strip(WRAPPERS) for line in given.tests for text in (line, *line.split(","))}
    missing = [name for name in failing if accepted.isdisjoint(_ways_to_name(name, failing))]
    if missing:
        return f"you have not accepted {listed(missing, 30)}"
    if request is None:
        return ""
    if not given.quotes:
        return "you have not quoted the request"
    texts = [_words(text) for text in request]
    for quote in given.quotes:
        words = _words(quote)
        if not any(words in text for text in texts):
            return f"the request does not say {quote[:200]!r}. Copy its words exactly"
        if len(words.split()) < FEWEST_WORDS and words not in texts:
            return f"{quote!r} is too short to show what was asked. Quote at least {FEWEST_WORDS} words"
    return ""


def _ways_to_name(name: str, failing: Sequence[str]) -> set[str]:
    """Return the names by which a test may be accepted.

    The file and the groups can be left out, as long as only one test is then meant.
    """
    parts = name.split(SEPARATOR)
    endings = (SEPARATOR.join(parts[start:]) for start in range(1, len(parts)))
    short = {end for end in endings if sum(other.endswith(SEPARATOR + end) for other in failing) == 1}
    return {text.strip(WRAPPERS) for text in (name, *short)}


def _words(text: str) -> str:
    """Reduce a text to its words, since case, spacing and punctuation are lost in copying.

    Each Chinese, Japanese or Korean letter is a word. The spaces at the ends keep a word from matching in part.
    """
    return " " + " ".join(re.findall(r"[\u2e80-\u9fff\uac00-\ud7af]|[^\W_]+", text.casefold())) + " "
