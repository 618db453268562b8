"""Commits that exist only to be checked. No branch leads to them, and no checkout is touched in making them."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from supervisor.host.git.entries import batches
from supervisor.host.git.history import Entry
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import IDENTITY

PLAIN = {"core.sparseCheckout": "false", "core.splitIndex": "false", "core.fsmonitor": "", "index.sparse": "false"}


def commit(git: Git, tree: str, parents: Sequence[str], message: str = "To be checked") -> str:
    """Make an unsigned commit of a tree."""
    options = []
    for parent in parents:
        options += ["-p", parent]
    return git.run("commit-tree", "--no-gpg-sign", *options, "-m", message, tree, env=IDENTITY)


def tree_of(git: Git, commit: str) -> str:
    return git.run("rev-parse", f"{commit}^{{tree}}")


def store(git: Git, text: str, mode: str) -> Entry:
    """Write a text to the repository as a file's content."""
    with tempfile.NamedTemporaryFile(prefix="rig-variant-") as file:
        file.write(text.encode(errors="surrogateescape"))
        file.flush()
        return Entry(mode, git.run("hash-object", "-w", "--no-filters", "--", file.name))


def with_files(git: Git, start: str, files: Mapping[str, Entry | None]) -> str:
    """Make a commit on top of `start` with these files changed. None takes one out."""
    absent = [path for path, entry in files.items() if not entry]
    present = [f"{entry.mode},{entry.id},{path}" for path, entry in files.items() if entry]
    with tempfile.TemporaryDirectory(prefix="rig-variant-") as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.run("read-tree", start, env=env, settings=PLAIN)
        for paths in batches(absent):
            git.run("update-index", "--force-remove", "--", *paths, env=env, settings=PLAIN)
        for batch in batches(present):
            options = []
            for entry in batch:
                options += ["--cacheinfo", entry]
            git.run("update-index", "--add", "--replace", *options, env=env, settings=PLAIN)
        return commit(git, git.run("write-tree", "--missing-ok", env=env, settings=PLAIN), [start])
