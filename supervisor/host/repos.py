"""What can be learnt about a repository from its files alone, cheaply enough for every command and every sweep."""

import os
from pathlib import Path


def git_folder(checkout: Path) -> Path:
    """A checkout's own folder of git data."""
    dot = checkout / ".git"
    return dot if dot.is_dir() else (checkout / dot.read_text().removeprefix("gitdir:").strip()).resolve()


def common_folder(checkout: Path) -> Path:
    """The one that all of a repository's worktrees share."""
    own = git_folder(checkout)
    return (own / (own / "commondir").read_text().strip()).resolve() if (own / "commondir").exists() else own


def main_checkout(inside: Path) -> Path | None:
    """The repository that a folder belongs to, even from a linked worktree."""
    for folder in (inside, *inside.parents):
        if (folder / ".git").exists():
            common = common_folder(folder)
            return common.parent if common.name == ".git" else folder
    return None


def stamp(repo: Path, ref: str) -> tuple[int, ...]:
    """Changes whenever the ref may have moved."""
    found: list[int] = []
    try:
        common = common_folder(repo)
    except OSError:
        return ()
    for name in (ref, "packed-refs", "reftable/tables.list"):
        try:
            status = os.stat(common / name)
        except OSError:
            continue
        found += status.st_ino, status.st_mtime_ns
    return tuple(found)
