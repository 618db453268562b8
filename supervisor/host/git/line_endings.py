"""Files that git calls modified though nobody has touched them.

A file that was committed before an attribute such as `text` or `filter=lfs` came to cover it would be stored
differently today. So git lists it as modified straight after checking it out, refuses to merge over it, and takes it
into any `git add -A`.
"""

import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from supervisor.host.git import locate
from supervisor.host.git.runner import Runner

AT_ONCE = 500  # Names on one command line.


def untouched(git: Runner, env: Mapping[str, str] | None = None) -> list[str]:
    """List the modified files that are still exactly as git checked them out."""
    names = []
    for entry in _modified_entries(git, env):
        staged, endings, name = entry.split("\t", 2)
        mode, blob, stage = staged.split()
        path = git.path / name
        if stage != "0" or mode != _mode_of(path):
            continue
        if _hash(path, like=blob) == blob or (endings.startswith("i/mixed") and _as_checked_out(git, name, blob)):
            names.append(name)
    return names


def _modified_entries(git: Runner, env: Mapping[str, str] | None) -> Iterator[str]:
    """Yield the index's entry for each modified file.

    The names are asked for first, because with `--stage` git would list, and read, every file.
    """
    names = [name for name in git.run("ls-files", "-z", "--modified", env=env).split("\0") if name]
    for start in range(0, len(names), AT_ONCE):
        listing = git.run("ls-files", "-z", "--stage", "--eol", "--", *names[start : start + AT_ONCE], env=env)
        yield from filter(None, listing.split("\0"))


def mark_unchanged(git: Runner, among: Collection[str] | None = None) -> None:
    """Have git itself see those files as unchanged, until somebody does change them.

    git reads a file only if its size or time differs from the index's note, or if it is as new as the index itself.
    """
    names = [name for name in untouched(git) if among is None or name in among]
    if not names:
        return
    index = locate.git_folder(git.path) / "index"
    # While the index is dated ahead, git notes the new files without reading them back.
    ahead = time.time() + 60
    os.utime(index, (ahead, ahead))
    try:
        for start in range(0, len(names), AT_ONCE):
            git.run("checkout-index", "--force", "--index", "--", *names[start : start + AT_ONCE])
            os.utime(index, (ahead, ahead))
        time.sleep(1.05 - time.time() % 1)  # git compares whole seconds.
    finally:
        os.utime(index)


def _mode_of(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    return "100755" if path.stat().st_mode & stat.S_IXUSR else "100644"


def _hash(path: Path, like: str) -> str:
    digest = hashlib.new("sha1" if len(like) == 40 else "sha256", f"blob {path.stat().st_size}\0".encode())
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()


def _as_checked_out(git: Runner, name: str, blob: str) -> bool:
    """Say whether a file has exactly the content that a checkout of the blob would write."""
    written = git.run("cat-file", "--filters", f"--path={name}", blob)
    return written == os.fsdecode((git.path / name).read_bytes()).removesuffix("\n")
