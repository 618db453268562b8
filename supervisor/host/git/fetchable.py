"""Asking a submodule's own remote whether a fresh clone could get a commit from it."""

import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from supervisor.host.git import plain_git, remotes
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.text import tail

SECONDS = 120
PROTOCOLS = "file:git:http:https:ssh"  # A branch names the address, and other transports can run a command.
NOWHERE = r"(?i)not appear to be a git repository|repository .*not found|transport '.*' not allowed"


class NoRepository(GitError):
    """The server answered, and has no repository at that address."""


def resolve(git: Git, remote: str | None, url: str) -> str:
    """Return a submodule's full address.

    As in git, a relative one counts from the repository's own remote, or without one from its folder.
    """
    if not url.startswith(("./", "../")):
        return url
    remote_url = git.configured(f"remote.{remote}.url") if remote else None
    base = remote_url or str(git.path)
    base = str((git.path / base).resolve()) if is_local(base) and "://" not in base else base.rstrip("/")
    separator = "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            base, separator, _ = base.rpartition("/" if "/" in base else ":")
    return f"{base}{separator}{url}"


def is_local(url: str) -> bool:
    return url.startswith("file://") or ":" not in url.partition("/")[0]


def without_login(url: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", url)


def lacking(url: str, commits: Collection[str], env: Mapping[str, str]) -> set[str]:
    """Return the commits that cannot be fetched from an address.

    They are fetched into an empty repository, since ours may have them anyway.
    """
    env = {**env, "GIT_ALLOW_PROTOCOL": PROTOCOLS, "LC_ALL": "C"}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Git.init(Path(folder), "main")
        remotes.add(scratch, "origin", url)

        def ask(*words: str) -> plain_git.Answer:
            return plain_git.run(scratch.path, env, "-c", "core.hooksPath=/dev/null", *words, seconds=SECONDS)

        fetch = ("fetch", "--quiet", "--no-tags", "--no-auto-gc", "--filter=tree:0", "origin")
        if not ask(*fetch, "--depth=1", *commits).status:
            return set()
        # Either it lacks one, or it serves only what its refs name, or it is out of reach.
        unshallow = ["--unshallow"] if (scratch.path / ".git/shallow").exists() else []
        answer = ask(*fetch, *unshallow, "+refs/heads/*:refs/there/heads/*", "+refs/tags/*:refs/there/tags/*")
        if answer.status and answer.output.strip():
            reason = without_login(tail(answer.output, 6))
            if re.search(NOWHERE, reason):
                raise NoRepository(reason)
            raise GitError(reason)
        return set(commits) - set(scratch.run("rev-list", "--all").split())
