"""A bounded look over a clone, for what decides how its test runners can be listened to."""

import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

DEEPEST = 6
MOST_FOLDERS = 20_000
MOST_SCRIPTS = 1000
LONGEST_SCRIPT = 128 << 10
NOT_ENTERED = (".git", "node_modules", "__pycache__")
ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")
SCRIPT = re.compile(
    r"(?i)(gnu)?makefile|\.?justfile|taskfile\.ya?ml|package\.json|\.npmrc|pyproject\.toml|pytest\.ini|\.?mise\.toml"
    r"|\.env.*|.*\.(env|mk|sh|bash)"
)


class Folder(NamedTuple):
    path: Path
    names: frozenset[str]

    @property
    def is_environment(self) -> bool:
        return not self.names.isdisjoint(ENVIRONMENT_SIGNS)


class Survey:
    def __init__(self, clone: Path, command: str) -> None:
        self.clone = clone
        self.command = command
        self.folders = [folder for folder in walk(clone) if not folder.is_environment]
        paths = [
            folder.path / name for folder in self.folders for name in sorted(folder.names) if _is_script(folder, name)
        ]
        self.scripts = "\n".join([command, *map(_script_text, paths[:MOST_SCRIPTS])])

    def mentions(self, pattern: str) -> bool:
        """Say whether the command, or a script or a setting that it might use, has this in it."""
        return re.search(pattern, self.scripts) is not None

    def having(self, name: str) -> list[Path]:
        """List the folders that contain a file or folder of this name."""
        return [folder.path for folder in self.folders if name in folder.names]


def walk(top: Path) -> Iterator[Folder]:
    """Go through the folders, the nearest first, following no link and entering no Python environment."""
    waiting = deque([(top, 0)])
    for _ in range(MOST_FOLDERS):
        if not waiting:
            return
        path, depth = waiting.popleft()
        try:
            with os.scandir(path) as listing:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            continue
        folder = Folder(path, frozenset(entries))
        yield folder
        if depth < DEEPEST and not folder.is_environment:
            inner = sorted(name for name, is_folder in entries.items() if is_folder and name not in NOT_ENTERED)
            waiting.extend((path / name, depth + 1) for name in inner)


def first_bytes(path: Path, size: int) -> bytes:
    """Read the start of an ordinary file. Anything else, such as a link or a pipe, is empty."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(path.lstat().st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
                return file.read(size)
    return b""


def _is_script(folder: Folder, name: str) -> bool:
    if "." not in name and folder.path.name in ("bin", "script", "scripts", "ci", ".ci", "tools"):
        return True
    return SCRIPT.fullmatch(name) is not None


def _script_text(path: Path) -> str:
    return first_bytes(path, LONGEST_SCRIPT).decode(errors="replace")
