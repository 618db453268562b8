"""Reading and replacing a few files of a commit, without touching any checkout."""

from collections.abc import Mapping, Sequence

from supervisor.host.git import trial_commits
from supervisor.host.git.history import Entry, History
from supervisor.host.git.repository import Git


def read(git: Git, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
    """Return the content of those of the paths that are ordinary files in a commit or a tree."""
    with History(git.path) as history:
        entries = history.entries(commit, paths)
        return {path: history.read(entries[path].id) for path in paths if path in entries and entries[path].is_file}


def with_contents(git: Git, commit: str, contents: Mapping[str, bytes]) -> str:
    """Make a commit on top of another, in which these of its files have new content. No branch leads to it."""
    with History(git.path) as history:
        entries = history.entries(commit, list(contents))
    files: dict[str, Entry | None] = {}
    for path, data in contents.items():
        files[path] = trial_commits.store(git, data.decode(errors="surrogateescape"), entries[path].mode)
    return trial_commits.with_files(git, commit, files)
