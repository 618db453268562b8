"""Paths that differ only in spelling, on a disk that ignores case and how accents are composed.

Some such disks give each spelling an inode number of its own, and then git takes a renamed file for another one.
"""

import os
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from supervisor.host.git.runner import Runner

FORGOTTEN_WITHIN = 3.0  # Seconds for which a disk may still answer for a deleted file under another spelling.


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _as_stored(root: Path, path: str) -> Path | None:
    """Find how the disk spells a path that exists."""
    if not os.path.lexists(root / path):
        return None
    stored = root
    for part in Path(path).parts:
        names = os.listdir(stored)
        if part not in names:
            part = next((name for name in names if _folded(name) == _folded(part)), part)
        stored /= part
    return stored


class Paths:
    """Some paths in a folder. It contains each spelling that the disk takes for one of them."""

    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self.root = root
        self.alike: dict[str, list[str]] = {}
        for path in paths:
            self.alike.setdefault(_folded(path), []).append(path)

    def __contains__(self, path: str) -> bool:
        alike = self.alike.get(_folded(path), [])
        if not alike or path in alike:
            return bool(alike)
        stored = _as_stored(self.root, path)
        return stored is not None and any(_as_stored(self.root, other) == stored for other in alike)


def _with_folders(path: str) -> list[str]:
    return [path, *map(str, Path(path).parents[:-1])]


@contextmanager
def old_names_gone(git: Runner, old: str, new: str) -> Iterator[None]:
    """Wrap a command that takes a checkout to `new`. Unedited files that it respells are deleted first."""
    if not os.path.lexists(git.path / ".GIT"):  # This disk tells cases apart.
        yield
        return
    going = _respelt(git, old, new)
    try:
        _delete(git.path, going)
        yield
    finally:
        # The command has failed, or is a merge that keeps some of them.
        for path in set(going).intersection(git.paths("ls-files", "--deleted") if going else ()):
            git.call("checkout-index", "--index", "--", path)


def _respelt(git: Runner, old: str, new: str) -> dict[str, list[str]]:
    """Find each file that is to go, with the names that will take the place of its own or of its folders'."""
    listing = ("diff-tree", "-r", "--name-only", "--no-renames")
    added = git.paths(*listing, "--diff-filter=A", old, new)
    deleted = git.paths(*listing, "--diff-filter=D", old, new)
    added_names = {_folded(name): name for path in added for name in _with_folders(path)}
    new_names = {}
    for path in deleted:
        names = [
            added_names[_folded(old_name)]
            for old_name in _with_folders(path)
            if added_names.get(_folded(old_name), old_name) != old_name
        ]
        if names:
            new_names[path] = names
    edited = set(git.paths("diff", "--name-only", "--no-renames", "HEAD", "--")) if new_names else set()
    return {path: names for path, names in new_names.items() if path not in edited and not (git.path / path).is_dir()}


def _delete(root: Path, going: dict[str, list[str]]) -> None:
    for path in going:
        (root / path).unlink(missing_ok=True)
        with suppress(OSError):  # One that is not empty stays.
            for folder in _with_folders(path)[1:]:
                (root / folder).rmdir()
    deadline = time.monotonic() + FORGOTTEN_WITHIN
    for name in {name for names in going.values() for name in names}:
        while os.path.lexists(root / name) and not _is_listed(root / name) and time.monotonic() < deadline:
            time.sleep(0.05)


def _is_listed(path: Path) -> bool:
    try:
        return _folded(path.name) in map(_folded, os.listdir(path.parent))
    except OSError:
        return False
