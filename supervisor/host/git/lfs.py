"""Git LFS objects: where they are kept here, and moving them to and from a remote."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from supervisor.host.git import locate, plain_git
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.text import tail

PATHS_AT_ONCE = 200
ABSENT = r"(?i)does not exist|\[404\]|missing object|remote missing|no such file"


def folder(git: Git) -> Path:
    """Return the folder that holds a repository's LFS objects."""
    return locate.common_folder(git.path) / (git.configured("lfs.storage") or "lfs") / "objects"


def path_of(objects: Path, oid: str) -> Path:
    return objects / oid[:2] / oid[2:4] / oid


def in_use(git: Git) -> bool:
    """Say whether there is any object here that a push could need."""
    return any(folder(git).glob("*/*/*"))


def upload(git: Git, remote: str, commits: Iterable[str], env: Mapping[str, str]) -> None:
    """Push the objects of these commits and of those before them, as far as the remote lacks them."""
    answer = plain_git.run(git.path, env, "lfs", "push", remote, *commits)
    if answer.status:
        raise GitError(f"The LFS objects could not be pushed to {remote}: {tail(answer.output, 8)}")


def download(git: Git, remote: str, commit: str, paths: Sequence[str], env: Mapping[str, str]) -> None:
    """Fetch these files' objects, as far as the remote has them. It raises only if the remote gave no answer."""
    patterns = ["/" + re.sub(r"[][*,\\]", "?", path) for path in paths]
    for start in range(0, len(patterns), PATHS_AT_ONCE):
        batch = ",".join(patterns[start : start + PATHS_AT_ONCE])
        answer = plain_git.run(git.path, env, "lfs", "fetch", f"--include={batch}", "--exclude=", remote, commit)
        if answer.status and not re.search(ABSENT, answer.output):
            raise GitError(f"{remote} could not be asked for LFS objects: {tail(answer.output, 3)}")
