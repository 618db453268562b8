"""A repository's remotes: their addresses, cloning and fetching."""

import os
import re
from contextlib import suppress
from pathlib import Path

from supervisor.host import files
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import TIMEOUT, GitError, SaidNo
from supervisor.model.text import tail

# isort: split
import git as gitpython  # After the runner, which tells GitPython to start without git.

QUIET_FETCH = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")


def clone(url: str, path: Path, remote: str = "origin", branch: str | None = None) -> None:
    """Clone a repository as the user would. `Repo.clone_from` has no time limit."""
    # Without the setting, an agent's `git submodule update` does nothing, and its next commit moves the submodule back.
    options = ["--quiet", f"--origin={remote}", "--config=submodule.active=."]
    if branch:
        options.append(f"--branch={branch}")
    command = ["git", "clone", *options, "--", url, str(path)]
    try:
        gitpython.Git().execute(command, env={"GIT_TERMINAL_PROMPT": "0"}, kill_after_timeout=TIMEOUT)
    except gitpython.CommandError as error:
        reason = tail(str(error.stderr).strip().removeprefix("stderr: ").strip("'"), 3)
        raise GitError(f"The clone failed: {reason}\nCheck the address, and that git is logged in to it.") from None


def names(git: Git) -> list[str]:
    with git.open_repo() as repo:
        return list(repo.git.remote().split())


def add(git: Git, remote: str, url: str) -> None:
    with git.open_repo() as repo:
        repo.git.remote("add", "--", remote, url)


def all_urls(git: Git) -> list[str]:
    """List the addresses that any remote is fetched from or pushed to."""
    with git.open_repo() as repo, suppress(SaidNo):
        settings = repo.git.config(r"^remote\..*\.(push)?url$", get_regexp=True)
        return [line.partition(" ")[2] for line in settings.splitlines()]
    return []


def address(git: Git, remote: str) -> str:
    """Return a remote's address as it may be shown to other machines: with no password, and not relative."""
    url = git.configured(f"remote.{remote}.url") or ""
    url = re.sub(r"^(https?://)[^/]*@|^(\w+://[^/:@]*):[^/]*(@)", r"\1\2\3", url)
    is_folder = url and ":" not in url.partition("/")[0]
    return os.path.normpath(git.path / url) if is_folder else url


def leads_to(git: Git, remote: str, url: str) -> bool:
    """Say whether a remote is the repository at this address, be that over ssh or https."""
    return _host_and_path(url) == _host_and_path(address(git, remote))


def _host_and_path(url: str) -> str:
    return re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/*$", "", url).replace(":", "/").lower()


def fetch(git: Git, remote: str, branch: str) -> None:
    """Update our copy of one of a remote's branches."""
    fetch_ref(git, remote, f"refs/heads/{branch}", f"refs/remotes/{remote}/{branch}")


def fetch_ref(git: Git, remote: str, their_ref: str, our_ref: str) -> None:
    """Copy a remote's ref to one of ours. Fetches take turns, since two at once trip over the ref."""
    with git.open_repo() as repo, files.locked(Path(repo.common_dir, "rig-fetch.lock")):
        repo.git.fetch(*QUIET_FETCH, remote, f"+{their_ref}:{our_ref}")


def tip(git: Git, remote: str, branch: str) -> str | None:
    """Ask a remote where a branch is now. None if it has no such branch."""
    wanted = f"refs/heads/{branch}"
    with git.open_repo() as repo:
        listing = str(repo.git.ls_remote(remote, wanted))
    for line in listing.splitlines():
        commit, ref = line.split("\t")
        if ref == wanted:
            return commit
    return None
