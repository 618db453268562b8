"""Wildcards, .gitignore rules and a bounded walk. `pathspec` and `glob` are too slow to import, and have no bound."""

import os

MAX_ENTRIES = 5000  # For one walk or one glob.
MAX_SECONDS = 1.0  # Of CPU, for one command or search.
# Other people's code, whose test keys are nobody's secret and whose size would use up the walk.
VENDORED = {".git", "node_modules", ".venv", "venv", "site-packages", "__pycache__"}


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def wild(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def like(name: str, pattern: str) -> bool:
    if not wild(pattern):
        return name == pattern
    if pattern[0] == "*" and not wild(pattern[1:]):
        return name.endswith(pattern[1:])
    if pattern[-1] == "*" and not wild(pattern[:-1]):
        return name.startswith(pattern[:-1])
    from fnmatch import fnmatchcase  # It brings in `re`, which the common shapes above do without.

    return fnmatchcase(name, pattern.replace("[^", "[!"))


def covered(path: str, rules: list[str], verdict: bool = False) -> bool:
    """Whether .gitignore rules match a path or a folder above it. The last that does decides, or else `verdict`."""
    names = path.strip("/").split("/")
    for rule in rules:
        body = rule.removeprefix("!").rstrip("/")
        parts = body.removeprefix("./").lstrip("/").split("/") if "/" in body else ["**", body]
        ends = {0}
        for part in parts:
            if part == "**" and ends:
                ends = set(range(min(ends), len(names) + 1))
            else:
                ends = {end + 1 for end in ends if end < len(names) and like(names[end], part)}
        if ends:
            verdict = not rule.startswith("!")
    return verdict


def head(path: str) -> str:
    """The start of a regular file. Opening a pipe or a device could block."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(65536).decode(errors="replace").removeprefix("\ufeff")
    except OSError:
        pass
    return ""


def above(path: str) -> list[str]:
    """A path and the folders above it, nearest first, as far as the top of its repository."""
    paths = [path]
    while not os.path.exists(paths[-1] + "/.git") and os.path.dirname(paths[-1]) != paths[-1]:
        paths.append(os.path.dirname(paths[-1]))
    return paths


def ignored(path: str, repo: str) -> bool:
    folders = above(os.path.dirname(path))[::-1]
    verdict = False
    for folder, file in [
        (folders[0], repo + "/.git/info/exclude"),
        *((each, each + "/.gitignore") for each in folders),
    ]:
        rules = [line.strip() for line in head(file).splitlines() if line.strip() and line[0] != "#"]
        verdict = covered(path[len(folder) :], rules, verdict)
    return verdict


def _entries(folder: str, most: int) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            return [entry for _, entry in zip(range(most), listing, strict=False)]
    except OSError:
        return []


def walk(top: str, depth: int = 100) -> list[str]:
    """What is under a folder, shallowest first, because that is where credentials are kept."""
    found: list[str] = []
    folders = [(top, 1)]
    for folder, level in folders:
        if len(found) >= MAX_ENTRIES or level > depth:
            break
        for entry in _entries(folder, MAX_ENTRIES - len(found)):
            found.append(entry.path)
            if entry.name not in VENDORED and entry.is_dir(follow_symlinks=False):
                folders.append((entry.path, level + 1))
    return found


def glob(pattern: str, cwd: str) -> list[str]:
    paths = [""]
    left = MAX_ENTRIES
    for part in pattern.split("/"):
        found = []
        for path in paths:
            names = [part]
            if wild(part):
                names = [entry.name for entry in _entries(os.path.join(cwd, path), left)]
                left -= len(names)
                names = [name for name in names if (name[0] != "." or part[0] == ".") and like(name, part)]
            found += [f"{path}{name}/" for name in names]
        paths = found
    return sorted(path[:-1] for path in paths if os.path.lexists(os.path.join(cwd, path[:-1])))


def braces(word: str, most: int = 256) -> list[str]:
    """`a{b,c}` as `ab` and `ac`."""
    done = []
    todo = [word]
    for _ in range(most):
        if not todo:
            break
        word = todo.pop()
        start = comma = -1
        for at, letter in enumerate(word if "{" in word else ""):
            start = at if letter == "{" else start
            comma = at if letter == "," else comma
            if letter == "}" and 0 <= start < comma:
                todo += [word[:start] + each + word[at + 1 :] for each in word[start + 1 : at].split(",")[:most][::-1]]
                break
            start = -1 if letter == "}" else start
        else:
            done.append(word)
    return done
