"""Which files a command reads, told by their access times."""

import glob
import os
import stat
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError

LONG_AGO = 946_684_800 * 10**9  # Before any mtime, or a disk mounted with `relatime` would not note the read.


class Reads:
    def __init__(self, clone: Path, names: Sequence[str], undo: ExitStack) -> None:
        self.watched: dict[Path, str] = {}
        if not names or not _hide_from_git(Git(clone), undo):
            return
        for name in names:
            for path in (clone / name, *_compiled(clone / name)):
                with suppress(OSError, ValueError):
                    self._watch(path, name, clone)

    def _watch(self, path: Path, name: str, clone: Path) -> None:
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and Path(os.path.realpath(path)).is_relative_to(clone):
            os.utime(path, ns=(LONG_AGO, status.st_mtime_ns), follow_symlinks=False)
            self.watched[path] = name

    def opened(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for path, name in self.watched.items() if _was_read(path)))


def _compiled(path: Path) -> list[Path]:
    """List the files that Python reads in the place of a source that it has compiled before."""
    if path.suffix != ".py":
        return []
    return [Path(name) for name in glob.glob(glob.escape(f"{path.parent}/__pycache__/{path.stem}") + ".*.pyc")]


def _was_read(path: Path) -> bool:
    try:
        return path.lstat().st_atime_ns != LONG_AGO
    except OSError:
        return False


def _hide_from_git(git: Git, undo: ExitStack) -> bool:
    """Have git ignore ctimes, and return whether that worked.

    Setting a file's times changes its ctime, which a check's `git diff-index` would take for an edit.
    """
    if not (git.path / ".git").is_dir():
        return True
    try:
        git.configure("core.trustctime", "false")
    except GitError:
        return False
    undo.callback(_trust_again, git)
    return True


def _trust_again(git: Git) -> None:
    with suppress(GitError):
        git.call("config", "--unset", "core.trustctime")
