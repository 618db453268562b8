"""Wildcards, .gitignore rules, and walks of the disk that are bounded."""

import glob
import os
import re
from collections import deque
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import Pattern

MAX_ENTRIES = 5000  # For one walk or one glob.
MAX_SECONDS = 1.0  # Of CPU, for one command or search.
# Other people's code, whose test keys are nobody's secret and whose size would use up the walk.
VENDORED = {".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__"}


def inside(path: str, folder: str) -> bool:
    """Say whether a path is a folder or lies under it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def like(name: str, pattern: str) -> bool:
    """Say whether a name matches a shell pattern."""
    return fnmatchcase(name, _for_python(pattern))


def _for_python(pattern: str) -> str:
    return pattern.replace("[^", "[!")


def covered(path: str, rules: list[str], default: bool = False) -> bool:
    """Say whether .gitignore rules match a path or a folder above it. The last rule that matches decides."""
    for rule in reversed(rules):
        pattern = _compile(rule)
        if pattern and pattern.match_file(path.lstrip("/")):
            return bool(pattern.include)
    return default


@lru_cache(maxsize=16384)
def _compile(rule: str) -> "Pattern | None":
    """Return None for a rule that is malformed, which git passes over too."""
    # Late, since it doubles the guard's time and most tool calls meet no rule.
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    if rule.startswith(("./", "!./")):  # People write this for the root, though git does not read it so.
        rule = rule.replace("./", "/", 1)
    try:
        return GitIgnoreSpecPattern(rule)
    except (ValueError, re.error):
        return None


def ignored(path: str, repo: str) -> bool:
    """Say whether the .gitignore files above a path, or the repository's own list, ignore it."""
    folders = up_to_repository(os.path.dirname(path))[::-1]
    sources = [(folders[0], f"{repo}/.git/info/exclude")]
    sources += [(folder, f"{folder}/.gitignore") for folder in folders]
    if os.path.isdir(path):
        path += "/"
    is_ignored = False
    for folder, file in sources:
        is_ignored = covered(path[len(folder) :], head(file).splitlines(), is_ignored)
    return is_ignored


def head(path: str) -> str:
    """Return the start of a regular file. Anything else is empty, since opening a pipe or a device could block."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return file.read(65536).decode("utf-8-sig", errors="replace")
    except OSError:
        return ""


def up_to_repository(path: str) -> list[str]:
    """List a path and the folders above it, nearest first, as far as the top of its repository."""
    paths = [path]
    while not os.path.exists(f"{path}/.git") and os.path.dirname(path) != path:
        path = os.path.dirname(path)
        paths.append(path)
    return paths


def walk(top: str, depth: int = 100) -> list[str]:
    """List what is under a folder, shallowest first, because that is where credentials are kept.

    `os.walk` goes deep first, and lists all of a folder however large it is.
    """
    paths: list[str] = []
    waiting = deque([(top, 1)])
    while waiting and len(paths) < MAX_ENTRIES:
        folder, level = waiting.popleft()
        if level > depth:
            break
        for entry in _first_entries(folder, MAX_ENTRIES - len(paths)):
            paths.append(entry.path)
            if entry.name not in VENDORED and entry.is_dir(follow_symlinks=False):
                waiting.append((entry.path, level + 1))
    return paths


def _first_entries(folder: str, most: int) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return list(islice(listing, most))
    except OSError:
        return []


def expand_glob(pattern: str, cwd: str) -> list[str]:
    """List the paths that a shell pattern names.

    It goes one level at a time, and stops at MAX_ENTRIES. In one go, `/*/*/*/*/x` could search the whole disk.
    """
    folders = [""]
    room = MAX_ENTRIES
    for part in pattern.split("/"):
        deeper = []
        for folder in folders:
            names = [part]
            if has_wildcard(part):
                names = list(islice(glob.iglob(_for_python(part), root_dir=os.path.join(cwd, folder)), room))
                room -= len(names)
            deeper += [f"{folder}{name}/" for name in names]
        folders = deeper
    paths = [folder.removesuffix("/") for folder in folders]
    return sorted(path for path in paths if os.path.lexists(os.path.join(cwd, path)))


def expand_braces(word: str, most: int = 256) -> list[str]:
    """Turn `a{b,c}` into `ab` and `ac`. It stops after `most` steps."""
    expanded = []
    waiting = [word]
    for _ in range(most):
        if not waiting:
            break
        word = waiting.pop()
        braces = next((match for match in re.finditer(r"\{([^{}]*)\}", word) if "," in match[1]), None)
        if braces:
            choices = braces[1].split(",")[:most]
            waiting += [word[: braces.start()] + choice + word[braces.end() :] for choice in reversed(choices)]
        else:
            expanded.append(word)
    return expanded
