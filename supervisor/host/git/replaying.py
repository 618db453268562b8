"""Making the same changes on top of another commit, without touching any checkout."""

import re
from collections.abc import Mapping, Sequence

from supervisor.host.git import merging, signing, trial_commits
from supervisor.host.git.history import History
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError


def three_way(
    git: Git, base: str, ours: str, theirs: str, settings: Mapping[str, str] | None = None
) -> tuple[str, list[str]]:
    """Merge these commits or trees. Return the tree, which has markers where they conflict, and those files."""
    git = git.outside  # The merge runs there, and would not find a commit that was made in a sandbox.
    # Before 2.40 git cannot be told the base, so three stand-in commits lead it there.
    root = trial_commits.commit(git, f"{base}^{{tree}}", [])
    one, other = (trial_commits.commit(git, f"{side}^{{tree}}", [root]) for side in (ours, theirs))
    tree, conflicts = merging.try_merge(git, one, other, settings=settings)
    if not tree:
        raise GitError(f"git could not merge {ours[:12]} and {theirs[:12]} in {git.path}. See: git fsck")
    return tree, conflicts


def _merged_tree(git: Git, base: str, ours: str, theirs: str) -> str | None:
    """Return the merged tree, or None if they conflict."""
    tree, conflicts = three_way(git, base, ours, theirs)
    return None if conflicts else tree


def adds_nothing(git: Git, commit: str, to: str) -> bool:
    """Say whether `to` already has every change of a commit that it does not descend from."""
    return merging.try_merge(git, to, commit, unrelated=True) == (git.run("rev-parse", f"{to}^{{tree}}"), [])


def replant(history: History, commits: Sequence[str], base: str, onto: str) -> str | None:
    """Make the changes of `commits` on top of `onto`. Return the new head, or None if they conflict.

    The commits come oldest first, and their changes count from `base`. They stay apart if they are a plain line that
    applies step by step. Otherwise they become one.
    """
    parents = history.commits(commits[-1:], [base])
    is_plain_line = list(parents.values()) == [[parent] for parent in (base, *commits[:-1])]
    if is_plain_line:
        head = _copy_each(history, commits, parents, onto)
        if head:
            return head
    non_merges = [commit for commit in commits if len(parents[commit]) == 1]
    message = "\n".join(history.message(commit) for commit in non_merges or commits)[:30_000]
    return _copy(history, base, commits[-1], onto, message)


def _copy_each(history: History, commits: Sequence[str], parents: dict[str, list[str]], onto: str) -> str | None:
    for commit in commits:
        copy = _copy(history, parents[commit][0], commit, onto, history.message(commit))
        if not copy:
            return None
        onto = copy
    return onto


def _copy(history: History, base: str, commit: str, onto: str, message: str) -> str | None:
    git = history.git
    tree = _merged_tree(git, base, onto, commit)
    if not tree:
        return None
    env = {}
    author = re.search(r"(?m)^author (.+) <(.*)> (\d+ [-+]\d+)$", history.read(commit).decode(errors="replace"))
    if author:
        env = {"GIT_AUTHOR_NAME": author[1], "GIT_AUTHOR_EMAIL": author[2], "GIT_AUTHOR_DATE": f"@{author[3]}"}
    return signing.commit(git, tree, [onto], message[:30_000], env)


def squashed(git: Git, like: str, parents: Sequence[str], message: str, at: float) -> str:
    """Make a commit with the files of another, in the user's name and with a given date."""
    date = f"@{int(at)} +0000"
    return signing.commit(
        git, f"{like}^{{tree}}", parents, message, {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    )
