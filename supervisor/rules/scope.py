"""Scopes: gitignore-style patterns from the repository's root."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product

from supervisor.model.errors import BadInput

MAX_PATTERNS = 200
MAX_LENGTH = 500
WILD = frozenset("*?[\\")
REMEMBERED = 1 << 16  # Limited, or a supervisor would remember the patterns of every row that it ever had.


def accept(patterns: Iterable[str]) -> tuple[str, ...]:
    """Check and tidy a caller's patterns."""
    scope = tuple(dict.fromkeys(pattern.strip().removeprefix("./") or "**" for pattern in patterns))
    if len(scope) > MAX_PATTERNS:
        raise BadInput(f"A scope holds at most {MAX_PATTERNS} patterns. Name folders instead of files.")
    for pattern in scope:
        if len(pattern) > MAX_LENGTH:
            raise BadInput(f"A scope's pattern has at most {MAX_LENGTH} characters. Shorten {pattern[:80]!r}.")
        if not pattern.isprintable() or {"..", "!"} & set(pattern.split("/")):
            raise BadInput(f"{pattern[:80]!r} is not a scope. Give a pattern from the root, like src/auth/ or *.md.")
    return tuple("**" if pattern in (".", "/") else pattern for pattern in scope)


def _anchored(pattern: str) -> str:
    """Anchor a pattern at the root.

    `docs/` means the root's docs, as people expect; only a lone wildcard name such as `*.md` matches anywhere.
    """
    sign = "!" if pattern.startswith("!") else ""
    path = pattern.removeprefix("!")
    if "/" not in path and WILD & set(path):
        return f"{sign}**/{path}"
    return f"{sign}/{path.lstrip('/')}"


def outside(scope: Sequence[str], paths: Iterable[str]) -> list[str]:
    """List the paths that a scope does not cover. An empty scope covers everything."""
    if not scope:
        return []
    from pathspec import GitIgnoreSpec  # Late, to keep it out of everyday commands.

    spec = GitIgnoreSpec.from_lines(map(_anchored, scope))
    return [path for path in paths if not spec.match_file(path)]


def matching(patterns: Sequence[str], paths: Iterable[str]) -> list[str]:
    """List the paths that match, as gitignore reads patterns: at any depth.

    Letter case is ignored, since these patterns name files that need care, and more is safer.
    """
    if not patterns:
        return []
    from pathspec import GitIgnoreSpec  # Late, to keep it out of everyday commands.

    spec = GitIgnoreSpec.from_lines(pattern.lower() for pattern in patterns)
    return [path for path in paths if spec.match_file(path.lower())]


def literal(path: str) -> str:
    """Return a pattern that matches exactly this path."""
    return "/" + "".join(f"\\{letter}" if letter in WILD else letter for letter in path)


def overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    """Say whether some file could lie in both.

    Exclusions are ignored, which errs towards yes.
    """
    pairs = product(inclusions(first), inclusions(second))
    return any(patterns_overlap(left, right) for left, right in pairs)


def inclusions(scope: Sequence[str]) -> list[str]:
    """List a scope's patterns, without its exclusions."""
    return [pattern for pattern in scope if pattern[0] != "!"]


def patterns_overlap(first: str, second: str) -> bool:
    return _paths_meet(_segments(first), _segments(second))


@lru_cache(maxsize=REMEMBERED)
def stem(pattern: str) -> str:
    """Return a pattern's text up to its first wildcard. Two patterns overlap only if one stem begins the other."""
    return re.split(r"[]*?[\\]", "/".join(_segments(pattern)), maxsplit=1)[0]


@lru_cache(maxsize=REMEMBERED)
def _segments(pattern: str) -> tuple[str, ...]:
    parts = tuple(_anchored(pattern).strip("/").split("/"))
    names_files = "." in parts[-1][1:] and WILD & set(parts[-1]) and not pattern.endswith("/")
    return parts if names_files else (*parts, "**")


@lru_cache(maxsize=REMEMBERED)
def _paths_meet(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Say whether one path could match both patterns, each given as its segments."""
    if not first or not second:
        return all(part == "**" for part in first + second)
    if "**" in (first[0], second[0]):
        return _paths_meet(first[1:], second) or _paths_meet(first, second[1:])
    return _names_meet(first[0], second[0]) and _paths_meet(first[1:], second[1:])


def _names_meet(first: str, second: str) -> bool:
    """Say whether one name could match both, judged by the plain text at their two ends."""
    if not WILD & set(first + second):
        return first == second
    for first_text, second_text in ((first, second), (first[::-1], second[::-1])):
        for left, right in zip(f"{first_text}/", f"{second_text}/", strict=False):  # The slash marks the end.
            if {left, right} & (WILD | {"]"}):
                break
            if left != right:
                return False
    return True
