"""Scopes: gitignore-style patterns from the repository's root."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from supervisor.model.errors import BadInput

MAX_PATTERNS = 200
MAX_LENGTH = 500
WILD = frozenset("*?[\\")


def accept(patterns: Iterable[str]) -> tuple[str, ...]:
    scope = tuple(dict.fromkeys(pattern.strip().removeprefix("./") or "**" for pattern in patterns))
    if len(scope) > MAX_PATTERNS:
        raise BadInput(f"A scope holds at most {MAX_PATTERNS} patterns. Name folders instead of files.")
    for pattern in scope:
        if not pattern.isprintable() or len(pattern) > MAX_LENGTH or {"..", "!"} & set(pattern.split("/")):
            raise BadInput(f"{pattern[:80]!r} is not a scope. Give a pattern from the root, like src/auth/ or *.md.")
    return tuple("**" if pattern in (".", "/") else pattern for pattern in scope)


def _anchored(pattern: str) -> str:
    """`docs/` means the root's docs, as people expect; only a lone wildcard name such as `*.md` matches anywhere."""
    sign, path = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if "/" not in path and WILD & set(path):
        return f"{sign}**/{path}"
    return f"{sign}/{path.lstrip('/')}"


def outside(scope: Sequence[str], paths: Iterable[str]) -> list[str]:
    """The paths that a scope does not cover. No scope covers everything."""
    if not scope:
        return []
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(map(_anchored, scope))
    return [path for path in paths if not spec.match_file(path)]


def matching(patterns: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Exactly as gitignore reads them, at any depth and in any letter case: for what needs care, more is safer."""
    if not patterns:
        return []
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(pattern.lower() for pattern in patterns)
    return [path for path in paths if spec.match_file(path.lower())]


def literal(path: str) -> str:
    return "/" + "".join(f"\\{letter}" if letter in WILD else letter for letter in path)


def overlap(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether some file could lie in both. Exclusions are ignored, which errs towards yes."""
    return any(_paths_meet(_segments(a), _segments(b)) for a in one if a[0] != "!" for b in other if b[0] != "!")


@lru_cache(maxsize=4096)
def _segments(pattern: str) -> tuple[str, ...]:
    parts = tuple(_anchored(pattern).strip("/").split("/"))
    names_files = "." in parts[-1][1:] and WILD & set(parts[-1]) and not pattern.endswith("/")
    return parts if names_files else (*parts, "**")


@lru_cache(maxsize=1 << 16)  # Bounded, or a supervisor would remember every pair of rows that it ever had.
def _paths_meet(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    if not a or not b:
        return all(part == "**" for part in a + b)
    if "**" in (a[0], b[0]):
        return _paths_meet(a[1:], b) or _paths_meet(a, b[1:])
    return _names_meet(a[0], b[0]) and _paths_meet(a[1:], b[1:])


def _names_meet(a: str, b: str) -> bool:
    """Whether one name could match both, judged by the plain text at their two ends."""
    if not WILD & set(a + b):
        return a == b
    for x, y in ((a, b), (a[::-1], b[::-1])):
        for left, right in zip(x, y, strict=False):
            if {left, right} & (WILD | {"]"}):
                break
            if left != right:
                return False
    return True
