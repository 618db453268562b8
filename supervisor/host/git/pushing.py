"""Pushing to a remote as the user's own `git push` would: with their pre-push hook, and with the LFS objects."""

from collections.abc import Mapping

from supervisor.host.git import lfs, plain_git
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.text import tail


def push(git: Git, remote: str, branch: str, old: str, new: str, env: Mapping[str, str]) -> None:
    """Push a branch, provided that the remote still has it at `old`. If that is empty, it must have no such branch."""
    ref = f"refs/heads/{branch}"
    words = ("--quiet", "--no-follow-tags", f"--force-with-lease={ref}:{old}", remote, f"{new}:{ref}")
    if not lfs.in_use(git):
        _push(git, env, *words)
        return
    # A dry run lets the hook refuse before anything is sent. The LFS objects then go before their commits.
    _push(git, env, "--dry-run", *words)
    lfs.upload(git, remote, [new], env)
    _push(git, env, "--no-verify", *words)


def _push(git: Git, env: Mapping[str, str], *words: str) -> None:
    answer = plain_git.run(git.path, env, "push", *words)
    if answer.status:
        raise GitError(f"`git push` failed in {git.path}: {tail(answer.output, 20)}")


def push_each(
    git: Git, remote: str, refs: Mapping[str, str], leases: Mapping[str, str], env: Mapping[str, str]
) -> tuple[set[str], str]:
    """Set each ref to its commit, or delete it if that is empty. One with a lease is rewritten only from there.

    Return the refs that are now as asked, and git's message. One that is refused does not stop the others.
    This is for unfinished work, which the user's pre-push hook is not asked about.
    """
    commits = sorted(set(refs.values()) - {""})
    if commits and lfs.in_use(git):
        lfs.upload(git, remote, commits, env)
    words = [f"--force-with-lease={ref}:{old}" for ref, old in leases.items()]
    words += [remote, *(f"{commit}:{ref}" for ref, commit in refs.items())]
    _, output, errors = git.call("push", "--porcelain", "--no-follow-tags", *words)
    lines = (line.split("\t") for line in output.splitlines() if "\t" in line and not line.startswith("!"))
    return {fields[1].rpartition(":")[2] for fields in lines}, errors or output
