"""What can be learnt about a repository from its files alone, cheaply enough for every command and every sweep."""

import os
import re
from contextlib import suppress
from pathlib import Path

COMMIT = r"([0-9a-f]{40}|[0-9a-f]{64})\n"
ENCLOSURE = "rig-sandbox"  # In a sandboxed worktree's entry: the git data that it has in place of the user's.


def _entry(checkout: Path) -> Path:
    dot = checkout / ".git"
    return dot if dot.is_dir() else checkout / dot.read_text().removeprefix("gitdir:").strip()


def _way_to(checkout: Path, *, common: bool = False) -> Path:
    """`git_folder` or `common_folder`, good for reading a file in it. Resolving it costs more than that."""
    own = _entry(checkout)
    if common:
        link = own / "commondir"
        return own / link.read_text().strip() if link.exists() else own
    return enclosed if own.name != ".git" and (enclosed := own / ENCLOSURE / "own").is_dir() else own


def entry_folder(checkout: Path) -> Path:
    """The one that a checkout's `.git` names. Unless it is sandboxed, that is its `git_folder`."""
    way = _entry(checkout)
    return way if way == checkout / ".git" else way.resolve()


def refs_folder(checkout: Path) -> Path:
    """The one with the branches that git sees in a checkout."""
    own = git_folder(checkout)
    return own.with_name("git") if own.parent.name == ENCLOSURE else common_folder(checkout)


def git_folder(checkout: Path) -> Path:
    """A checkout's own folder of git data."""
    way = _way_to(checkout)
    return way if way == checkout / ".git" else way.resolve()


def common_folder(checkout: Path) -> Path:
    """The one that all of a repository's worktrees share."""
    way = _way_to(checkout, common=True)
    return way if way == checkout / ".git" else way.resolve()


def main_checkout(inside: Path) -> Path | None:
    """The repository that a folder belongs to, even from a linked worktree."""
    for folder in (inside, *inside.parents):
        if (folder / ".git").exists():
            common = common_folder(folder)
            return common.parent if common.name == ".git" else folder
    return None


def head_ref(checkout: Path) -> str | None:
    """The branch's whole ref, or HEAD when it is detached. Like the next, None means that git must be asked."""
    with suppress(OSError, ValueError):
        text = (_way_to(checkout) / "HEAD").read_text()
        if re.fullmatch(COMMIT, text):
            return "HEAD"
        # It counts only with a file of its own, which rules out a reftable's placeholder and a chain of links.
        found = re.fullmatch(r"ref: (refs/heads/\S+)\n", text)
        if found and loose(checkout, found[1]):
            return found[1]
    return None


def loose(checkout: Path, ref: str) -> str | None:
    """The commit of a branch that has a file of its own, which git renames into place and prefers to a packed one."""
    with suppress(OSError, ValueError):
        text = (_way_to(checkout, common=ref != "HEAD") / ref).read_text()
        if re.fullmatch(COMMIT, text) and re.match(r"HEAD|refs/(heads|remotes)/", ref) and ".." not in ref:
            return text.strip()
    return None


def stamp(repo: Path, ref: str) -> tuple[int, ...]:
    """Changes whenever the ref may have moved."""
    found: list[int] = []
    try:
        common = _way_to(repo, common=True)
    except OSError:
        return ()
    for name in (ref, "packed-refs", "reftable/tables.list"):
        try:
            status = os.stat(common / name)
        except OSError:
            continue
        found += status.st_ino, status.st_mtime_ns
    return tuple(found)
