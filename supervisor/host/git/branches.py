"""What has become of a branch, as its reflog tells: a new name, or a rewritten history."""

from supervisor.host.git.repository import Git

REFLOG_DEPTH = 100
REWRITES = 5  # Abandoned tips that are looked at.


def renamed_to(git: Git, branch: str) -> str | None:
    """Return the name that a branch has been given, if that is certain.

    `git branch -m` takes the reflog along, and writes the old name in it.
    """
    search = ("--fixed-strings", f"--grep-reflog=Branch: renamed refs/heads/{branch} to ")
    lines = git.run("log", "--walk-reflogs", "--no-show-signature", *search, "--format=%gD", "--branches", "--")
    names = dict.fromkeys(line.rpartition("@{")[0].removeprefix("refs/heads/") for line in lines.splitlines())
    # A copy, made with `git branch -c`, has that line too. And with two claims to the name, neither is sure.
    candidates = [
        name for name in names if not _reflog_says(git, name, f"Branch: copied refs/heads/.* to refs/heads/{name}$")
    ]
    return candidates[0] if len(candidates) == 1 else None


def was_renamed(git: Git, branch: str) -> bool:
    return git.has_branch(branch) and _reflog_says(git, branch, "Branch: renamed ")


def _reflog_says(git: Git, branch: str, pattern: str) -> bool:
    search = ("--basic-regexp", f"--grep-reflog={pattern}")
    return bool(git.run("log", "--walk-reflogs", "-1", *search, "--format=%H", f"refs/heads/{branch}", "--"))


def abandoned_tips(git: Git, ref: str, tip: str) -> list[str]:
    """List where a branch stood before each of its latest rewrites, newest first."""
    options = ("--walk-reflogs", f"-{REFLOG_DEPTH}", "--no-show-signature", "--format=%H")
    earlier = list(dict.fromkeys(git.call("log", *options, ref, "--").output.split()))
    if not earlier:
        return []
    ends = set(git.run("merge-base", "--independent", tip, *earlier).split())
    return [commit for commit in earlier if commit in ends and commit != tip][:REWRITES]


def made_at(git: Git, branch: str) -> int | None:
    """Return when a branch was cut, in Unix seconds, if its reflog says."""
    options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd")
    entries = git.run("log", *options, f"refs/heads/{branch}", "--").splitlines()
    return int(entries[-1].rpartition("@{")[2].removesuffix("}")) if entries else None
