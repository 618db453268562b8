"""The files of one commit, and the folders among them that may hold a project."""

import posixpath
import re
import tomllib
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from configparser import ConfigParser
from configparser import Error as IniError
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

Table = dict[str, Any]

# What is in these is somebody else's code, or is only there to be shown or to be tested on.
ASIDE = re.compile(
    r"""\..* | .*\{\{.* | examples? | samples? | demos? | playgrounds? | templates? | docs? | website
    | _*fixtures?_* | test[-_]?data | bench(es|marks?)? | fuzz | dist | node_modules | site-packages
    | _?vendor(ed)? | (third|3rd)[-_]?party | extern(al)? | deps""",
    re.VERBOSE | re.IGNORECASE,
)
TEST_FOLDER = re.compile(r"_*(tests?|testing)_*", re.IGNORECASE)


class Project:
    """The files of one commit."""

    def __init__(self, tracked: Collection[str], read: Callable[[str], str]) -> None:
        self.tracked = frozenset(tracked)
        self._sorted = sorted(tracked)
        self._read = read
        self._texts: dict[str, str] = {}

    def text(self, name: str) -> str:
        """Return a tracked file's text. Any other file is empty."""
        if name not in self.tracked:
            return ""
        if name not in self._texts:
            self._texts[name] = self._read(name).removeprefix("\ufeff").replace("\r\n", "\n")
        return self._texts[name]

    def under(self, path: str) -> list[str]:
        """List every file below a folder, by its path from there."""
        if not path:
            return self._sorted
        # `0` is the character after `/`.
        below = self._sorted[bisect_left(self._sorted, path + "/") : bisect_left(self._sorted, path + "0")]
        return [name[len(path) + 1 :] for name in below]

    def folders_with(self, *names: str) -> list["Folder"]:
        """List the folders that have one of these files and may be projects, the outer before the inner."""
        endings = tuple(f"/{name}" for name in names)
        paths: set[str] = set()
        for file in self._sorted:
            rooted = f"/{file}"
            if rooted.endswith(endings):
                paths.update(rooted.removesuffix(ending)[1:] for ending in endings if rooted.endswith(ending))
        return [Folder(self, path) for path in sorted(paths) if _may_be_project(path)]


class Folder(NamedTuple):
    """A folder of a project. The names that its methods take are relative to it."""

    project: Project
    path: str  # Empty for the root.

    def full(self, name: str) -> str:
        """Return a file's path from the root."""
        return posixpath.join(self.path, name)

    def files(self) -> list[str]:
        return self.project.under(self.path)

    def has_folder(self, name: str) -> bool:
        return bool(self.project.under(self.full(name)))

    def having(self, *names: str) -> tuple[str, ...]:
        """Return those of these files that the folder has."""
        return tuple(name for name in names if self.full(name) in self.project.tracked)

    def text(self, name: str) -> str:
        return self.project.text(self.full(name))

    def toml(self, name: str) -> Table:
        """Parse a TOML file. An invalid one is empty, and its own tool will report it."""
        try:
            return tomllib.loads(self.text(name))
        except (ValueError, RecursionError):
            return {}

    def ini(self, name: str) -> Table:
        return parse_ini(self.text(name))

    def holds(self, other: "Folder") -> bool:
        """Say whether the other is below this one."""
        return other.path != self.path and other.path.startswith(self.full(""))

    def path_to(self, inner: "Folder") -> str:
        return inner.path.removeprefix(self.full(""))

    def names(self, inner: "Folder", text: str) -> bool:
        """Say whether a script of this folder's speaks of an inner one."""
        return bool(re.search(rf"(?<![\w-]){re.escape(self.path_to(inner))}(?![\w.-])", text))

    def lists(self, inner: "Folder", patterns: Iterable[str]) -> bool:
        """Say whether a workspace's patterns take in an inner folder.

        Those that begin with `!` leave out.
        """
        if not self.holds(inner):
            return False
        path = self.path_to(inner)
        matching = [pattern for pattern in patterns if _matches(path, pattern.removeprefix("!"))]
        return bool(matching) and not any(pattern.startswith("!") for pattern in matching)


class Part(NamedTuple):
    """What one tool does in one folder. Commands and names are as seen from that folder."""

    folder: Folder
    check: str | None = None
    setup: str | None = None
    setup_on: tuple[str, ...] = ()
    caches: tuple[str, ...] = ()
    uncached: tuple[str, ...] = ()  # Those among them that may not be kept after all.


def is_aside(file: str) -> bool:
    """Say whether a file is in a folder of examples, fixtures or other people's code."""
    return any(ASIDE.fullmatch(name) for name in file.split("/")[:-1])


def own_files(folder: Folder, projects: Iterable[Folder]) -> list[str]:
    """List the files below a folder, without those of the projects inside it."""
    inner = tuple(folder.path_to(other) + "/" for other in projects if folder.holds(other))
    return [name for name in folder.files() if not name.startswith(inner)]


def parse_ini(text: str) -> Table:
    parser = ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except IniError:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def table(data: object, *keys: str) -> Table:
    """Return the table at these keys, or an empty one if anything else is there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def strings(value: object) -> list[str]:
    """Return the strings of a list, or the lines of a text."""
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _may_be_project(path: str) -> bool:
    return not any(ASIDE.fullmatch(name) or TEST_FOLDER.fullmatch(name) for name in path.split("/"))


def _matches(path: str, pattern: str) -> bool:
    pattern = posixpath.normpath(pattern)
    same_depth = path.count("/") == pattern.count("/")
    if "**" in pattern:
        return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", ""))
    return same_depth and fnmatchcase(path, pattern)
