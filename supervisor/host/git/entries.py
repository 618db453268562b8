"""One path as a commit, the index and the disk each have it, without trusting what `git status` is told to skip."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.host.git.repository import Git

FILE = "100644"
PROGRAM = "100755"
LINK = "120000"
SUBMODULE = "160000"
BATCH = 200  # Paths on one command line.


class Entry(NamedTuple):
    mode: str
    id: str


class Change(NamedTuple):
    before: Entry | None
    after: Entry | None


class Staged(NamedTuple):
    entry: Entry
    assumed_unchanged: bool
    skipped: bool  # By a sparse checkout, or by hand.
    unmerged: bool


def batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Split paths into lots that fit on one command line."""
    for start in range(0, len(paths), BATCH):
        yield paths[start : start + BATCH]


def changes(git: Git, old: str, new: str) -> dict[str, Change]:
    """Return each path that differs between two commits, as each has it."""
    fields = git.paths("diff-tree", "-r", "--no-renames", "--ignore-submodules=none", old, new, "--")
    by_path = {}
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, letter = details.removeprefix(":").split()
        before = None if letter == "A" else Entry(old_mode, old_id)
        by_path[path] = Change(before, None if letter == "D" else Entry(new_mode, new_id))
    return by_path


def index(checkout: Git) -> dict[str, Staged]:
    """Return each path that is in a checkout's index."""
    by_path = {}
    for line in checkout.paths("ls-files", "--stage", "-v"):
        details, _, path = line.partition("\t")
        tag, mode, object_id, stage = details.split()
        by_path[path] = Staged(Entry(mode, object_id), tag.islower(), tag in "Ss", stage != "0")
    return by_path


def on_disk(checkout: Git, paths: Iterable[str]) -> dict[str, Entry]:
    """Return what `git add` would make of those paths that are files or links."""
    by_path = {}
    plain_files = []
    for name in paths:
        path = checkout.path / name
        if path.is_symlink():
            target = os.fsencode(os.readlink(path))
            algorithm = checkout.run("rev-parse", "--show-object-format")
            by_path[name] = Entry(LINK, hashlib.new(algorithm, b"blob %d\0%s" % (len(target), target)).hexdigest())
        elif path.is_file():
            plain_files.append(name)
    for batch in batches(plain_files):
        for name, blob in zip(batch, checkout.run("hash-object", "--", *batch).split(), strict=True):
            by_path[name] = Entry(PROGRAM if (checkout.path / name).stat().st_mode & 0o100 else FILE, blob)
    return by_path


def alike(one: Entry | None, other: Entry | None) -> bool:
    """Say whether two entries have the same content. The executable bit does not count, as not every disk keeps it."""
    if one is None or other is None:
        return one is other
    return one.id == other.id and (one.mode == LINK) == (other.mode == LINK)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def displaced_by(root: Path, name: str) -> list[str]:
    """List the other files and links that would have to go for a file to be written at this path."""
    for parent in reversed(Path(name).parents[:-1]):
        if os.path.lexists(root / parent) and not is_folder(root / parent):
            return [str(parent)]
    if not is_folder(root / name):
        return []
    return [str(path.relative_to(root)) for path in (root / name).rglob("*") if not is_folder(path)]
