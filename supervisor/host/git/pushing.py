"""Pushing to a remote as the user's own `git push` would: with their pre-push hook, and with the LFS objects."""

import re
from collections.abc import Mapping

from supervisor.host.git import lfs, plain_git
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.text import tail

# What a server says when it refuses the commits themselves, and not the pusher or the branch.
ABOUT_COMMITS = (
    r"(?i)\bGH00[19]\b|push protection|\b(?:secrets?|leaks?|credentials?) (?:\w+ )?(?:detected|found)"
    r"|(?:contains?|found|detected) (?:\w+ )?secrets?\b|commit message|file (?:path|size|extension)|large files?\b"
)


class CommitsRefused(GitError):
    """The remote will not have what is in the commits, such as a secret. Only their author can mend that."""

    def __init__(self, text: str, words: str) -> None:
        super().__init__(text)
        self.words = words  # The remote's own.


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
    if not answer.status:
        return
    problem = f"`git push` failed in {git.path}: {tail(answer.output, 20)}"
    remotes_words = "\n".join(re.findall(r"(?m)^remote: *(\S.*?)\s*$", answer.output))
    if "[remote rejected]" in answer.output and re.search(ABOUT_COMMITS, remotes_words):
        raise CommitsRefused(problem, remotes_words)
    raise GitError(problem)


def problem(git: Git, remote: str, branch: str, env: Mapping[str, str]) -> str:
    """Say why the remote would turn this user's push away. Nothing is sent, and no hook runs."""
    commit = git.commit(f"refs/remotes/{remote}/{branch}") or "HEAD"
    words = ("push", "--dry-run", "--no-verify", "--no-follow-tags", remote, f"+{commit}:refs/heads/rig-dry-run")
    answer = plain_git.run(git.path, env, *words, seconds=20)
    return tail(answer.output, 3) if answer.status else ""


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
    if "cannot lock ref" in output + errors:  # Another push of ours has just set it, as a rule to the same commit.
        _, output, errors = git.call("push", "--porcelain", "--no-follow-tags", *words)
    lines = (line.split("\t") for line in output.splitlines() if "\t" in line and not line.startswith("!"))
    return {fields[1].rpartition(":")[2] for fields in lines}, errors or output
