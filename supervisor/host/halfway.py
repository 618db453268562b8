"""Clearing up after a git of ours that stopped halfway, because it was killed or the disk was full.

git writes a checkout's files before it moves HEAD. Left like that, they would pass for somebody's uncommitted work.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from supervisor.host import files, processes, repos
from supervisor.model.errors import Interrupted, RigError

if TYPE_CHECKING:
    from supervisor.host.git import Git

NOTE = "rig-moving"
STALE_LOCK = 10
OUTLIVES = 600  # A git can outlive the supervisor that ran it. Later than this, a running one is somebody else's.
LOCKED = ("index", "HEAD", "ORIG_HEAD", "rig-index")


@contextmanager
def moving(checkout: "Git", old: str, new: str) -> Iterator[None]:
    """Around a command that takes the files from one commit to another."""
    note = repos.git_folder(checkout.path) / NOTE
    files.write(note, f"{old} {new}", durable=False)
    try:
        with files.locked(note):
            yield
    except RigError:
        with suppress(RigError, OSError):
            mend(checkout)
        raise
    note.unlink(missing_ok=True)


def mend(checkout: "Git") -> None:
    """Take back the files of a move that did not finish. One that anybody has changed since is left as it is."""
    note = repos.git_folder(checkout.path) / NOTE
    if not note.exists():
        return
    began = note.stat().st_mtime
    busy = clear_locks(checkout, checkout.branch(), since=began) or processes.inside(checkout.path, "git")
    if files.is_locked(note) or (busy and abs(time.time() - began) < OUTLIVES):
        raise Interrupted(f"git is still at work in {checkout.path}")
    if ours := leftovers(checkout):
        tracked = set(checkout.paths("ls-tree", "-r", "--name-only", "HEAD"))
        for path in sorted(ours, key=tracked.__contains__):  # A new file may stand where an old one's folder was.
            checkout.run("reset", "--quiet", "HEAD", "--", path)
            if path in tracked:
                checkout.run("checkout-index", "--force", "--index", "--", path)
            else:
                (checkout.path / path).unlink(missing_ok=True)
    note.unlink()


def leftovers(checkout: "Git") -> list[str]:
    """The uncommitted files that are the doing of an unfinished move, and of nobody else."""
    old, _, new = files.last_bytes(repos.git_folder(checkout.path) / NOTE, 200).decode().partition(" ")
    if not new or checkout.commit("HEAD") == new:
        return []
    touched = set(checkout.differing(old, new)).intersection(checkout.uncommitted())
    return [path for path in touched if begun(checkout, new, path)]


def begun(checkout: "Git", commit: str, name: str) -> bool:
    """Whether a file is gone, or is the commit's version or the start of that. Then it holds nothing to lose."""
    if not (path := checkout.path / name).is_symlink() and not path.is_file():
        return not path.exists()
    missing, text, _ = checkout.call("cat-file", "--filters", f"{commit}:{name}")
    here = os.readlink(path) if path.is_symlink() else os.fsdecode(path.read_bytes())
    return not missing and f"{text}\n".startswith(here)


def clear_locks(checkout: "Git", *branches: str | None, since: float = 0) -> list[Path]:
    """A git that is killed leaves its locks behind. Returns those that are too young to be taken for that."""
    own, common, young = repos.git_folder(checkout.path), repos.common_folder(checkout.path), []
    locks = [own / f"{name}.lock" for name in LOCKED] + [
        common / f"refs/heads/{name}.lock" for name in branches if name
    ]
    for lock in locks:
        with suppress(FileNotFoundError, NotADirectoryError):
            if time.time() - (made := lock.stat().st_mtime) <= STALE_LOCK:
                young.append(lock)
            elif made >= since and not processes.inside(checkout.path, "git"):
                lock.unlink()
    return young
