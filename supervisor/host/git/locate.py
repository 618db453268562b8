"""Finding a checkout's git data from its files alone.

Every command looks for the repository that it is run in, and every sweep looks for refs that may have moved. Neither
can afford to start git or to import GitPython. So this module follows two of git's files, which each hold one path:
`.git` and `commondir`. It reads no refs and no settings.
"""

import os
from contextlib import suppress
from pathlib import Path

ENCLOSURE = "rig-sandbox"  # In a sandboxed worktree's entry: the git data that it has in place of the user's.


def entry_folder(checkout: Path) -> Path:
    """Return the folder that a checkout's `.git` is or names. Outside a sandbox, that is its `git_folder`."""
    return _resolved(checkout, _follow_dot_git(checkout))


def git_folder(checkout: Path) -> Path:
    """Return a checkout's own folder of git data."""
    folder = _follow_dot_git(checkout)
    enclosed = folder / ENCLOSURE / "own"
    if folder.name != ".git" and enclosed.is_dir():
        folder = enclosed
    return _resolved(checkout, folder)


def has_enclosure_folder(checkout: Path) -> bool:
    """Say whether a worktree may be sandboxed. It is asked before every git command, so it resolves no paths."""
    try:
        with open(f"{checkout}/.git") as link:
            entry = link.read().removeprefix("gitdir:").strip()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return False
    return os.path.isdir(os.path.join(checkout, entry, ENCLOSURE))


def common_folder(checkout: Path) -> Path:
    """Return the folder of git data that all of a repository's worktrees share."""
    return _resolved(checkout, _follow_commondir(checkout))


def refs_folder(checkout: Path) -> Path:
    """Return the folder with the branches that git sees in a checkout."""
    own = git_folder(checkout)
    return own.with_name("git") if own.parent.name == ENCLOSURE else common_folder(checkout)


def main_checkout(inside: Path) -> Path | None:
    """Return the repository that a folder belongs to, even from a linked worktree."""
    for folder in (inside, *inside.parents):
        if (folder / ".git").exists():
            common = common_folder(folder)
            return common.parent if common.name == ".git" else folder
    return None


def has_ref_file(repo: Path, ref: str) -> bool:
    """Say whether a ref has a file of its own. One that is packed, or in a reftable, has none."""
    try:
        return (_follow_commondir(repo) / ref).is_file()
    except OSError:
        return False


def stamp(repo: Path, ref: str) -> tuple[int, ...]:
    """Return a value that changes whenever the ref may have moved."""
    try:
        common = _follow_commondir(repo)
    except OSError:
        return ()
    numbers = []
    for name in (ref, "packed-refs", "reftable/tables.list"):
        with suppress(OSError):
            status = os.stat(common / name)
            numbers += [status.st_ino, status.st_mtime_ns]
    return tuple(numbers)


def _follow_dot_git(checkout: Path) -> Path:
    dot_git = checkout / ".git"
    if dot_git.is_dir():
        return dot_git
    return checkout / dot_git.read_text().removeprefix("gitdir:").strip()


def _follow_commondir(checkout: Path) -> Path:
    own = _follow_dot_git(checkout)
    link = own / "commondir"
    return own / link.read_text().strip() if link.exists() else own


def _resolved(checkout: Path, folder: Path) -> Path:
    return folder if folder == checkout / ".git" else folder.resolve()
