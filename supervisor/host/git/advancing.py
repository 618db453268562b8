"""Moving a branch that the user may have checked out."""

import os
import shlex
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from supervisor.host import files
from supervisor.host.git import checkouts, entries, git_recovery, line_endings, locate, path_case
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError, GitKilled
from supervisor.host.git.worktree import Worktree
from supervisor.model.text import listed

LOCK_PATIENCE = 1.0  # An editor's `git status` holds the index for a moment.
UNFINISHED = {
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or a revert",
    "rebase-apply": "git am",
    "BISECT_START": "a bisect",
}


class InTheWay(GitError):
    """Something of the user's stops the branch from moving. They may clear it at any moment."""

    def __init__(self, reason: str, changes: Mapping[str, entries.Change] | None = None) -> None:
        super().__init__(reason)
        self.changes = changes or {}  # Those that files are in the way of. Empty if any change would have to wait.


def clear_way(git: Git, branch: str, old: str, new: str) -> Git | None:
    """Raise InTheWay unless the branch could move. Return the checkout that has it, if any does."""
    way = Way(git, branch)
    way.require_clear(entries.changes(git, old, new))
    return way.checkout


class Way:
    """One look at the user's checkout, by which many changes can be judged. It raises InTheWay if none could land."""

    def __init__(self, git: Git, branch: str) -> None:
        _require_seen(git)
        common = locate.common_folder(git.path)
        for pattern in ("rebase-*/head-name", "rebase-merge/update-refs"):
            for path in (*common.glob(pattern), *common.glob(f"worktrees/*/{pattern}")):
                if f"refs/heads/{branch}" in path.read_text().splitlines():
                    raise InTheWay(f"{branch} is being rebased. Finish or abort the rebase")
        folder = _holder(git, branch)
        self.checkout = Git(folder) if folder else None
        if self.checkout:
            if folder != git.path:
                _require_seen(self.checkout)
            git_recovery.repair(_as_users(self.checkout))
            _require_at_rest(self.checkout)
        self._files = _Files(self.checkout or git)

    def require_clear(self, changes: Mapping[str, entries.Change]) -> None:
        """Raise InTheWay if files of the user's are in the way of these changes."""
        if self.checkout:
            _require_no_edits(self._files, changes)
        else:
            _require_nothing_ignored(self._files, changes)


class _Files:
    """What git says of a checkout's files. It is asked each question once."""

    def __init__(self, checkout: Git) -> None:
        self.checkout = checkout
        self.is_ignored = cache(checkout.ignores)

    @cached_property
    def index(self) -> dict[str, entries.Staged]:
        return entries.index(self.checkout)

    @cached_property
    def uncommitted(self) -> set[str]:
        return set(self.checkout.uncommitted())

    @cached_property
    def unmerged(self) -> set[str]:
        return {path for path, staged in self.index.items() if staged.unmerged}


def _as_users(checkout: Git) -> Worktree:
    """Return the checkout as a Worktree that is labelled as the user's."""
    return Worktree(checkout.path, checkout.path, git_recovery.USERS)


def _require_seen(checkout: Git) -> None:
    """Refuse a checkout that git's config hides, or aims at another folder."""
    problem = checkouts.misdirection(checkout)
    if problem:
        raise InTheWay(problem)


def _holder(git: Git, branch: str) -> Path | None:
    """Return the folder that has the branch checked out.

    A worktree whose folder is gone is detached from the branch.
    """
    folders = []
    for holder in checkouts.holders(git, branch):
        if holder.is_there():
            folders.append(holder.folder)
        elif holder.data == locate.common_folder(git.path):
            raise InTheWay(f"{branch} is checked out in the checkout of {holder.data}. Switch that to another branch")
        elif (holder.data / "locked").exists():
            unlock = shlex.join(["git", "worktree", "unlock", str(holder.folder)])
            raise InTheWay(f"{branch} is checked out in {holder.folder}, which is missing. Bring it back, or: {unlock}")
        else:
            # Not pruned: it may only have been moved, and then it still has its index and files that match its HEAD.
            head = f"worktrees/{holder.data.name}/HEAD"
            git.run("update-ref", "--no-deref", "-m", "rig: its folder is gone", head, git.tip(branch))
    if len(folders) > 1:
        raise InTheWay(f"{branch} is checked out in {listed(sorted(folders))}. Switch all but one to another branch")
    return folders[0] if folders else None


def _require_at_rest(checkout: Git) -> None:
    """Refuse a checkout in which a git command is running or unfinished."""
    git_folder = locate.git_folder(checkout.path)
    for marker, operation in UNFINISHED.items():
        if (git_folder / marker).exists():
            raise InTheWay(f"{operation} is in progress in {checkout.path}. Finish or abort it")
    deadline = time.monotonic() + LOCK_PATIENCE
    while locks := git_recovery.users_locks(checkout):
        if time.monotonic() > deadline:
            raise InTheWay(f"git has locked {checkout.path}. If no git is running there, delete {listed(locks)}")
        time.sleep(0.05)


def _require_no_edits(found: _Files, changes: Mapping[str, entries.Change]) -> None:
    checkout = found.checkout
    blocking = found.unmerged | found.uncommitted.intersection(changes)
    blocking.update(_hidden_edits(checkout, {path: found.index[path] for path in changes if path in found.index}))
    blocking.update(_untracked_in_the_way(checkout.path, changes))
    if blocking:
        names = listed(sorted(blocking))
        raise InTheWay(f"files in {checkout.path} are in the way: {names}. Commit or move them", changes)


def _untracked_in_the_way(root: Path, changes: Mapping[str, entries.Change]) -> list[str]:
    """List the files and folders that these changes would overwrite without meaning to."""
    deleted = path_case.Paths(root, (path for path, change in changes.items() if change.after is None))
    blocking = []
    for path, (before, after) in changes.items():
        is_folder = entries.is_folder(root / path)
        if after is None or (after.mode == entries.SUBMODULE and is_folder):
            continue
        displaced = [name for name in entries.displaced_by(root, path) if name not in deleted]
        if displaced:
            blocking.append(f"{path}/" if is_folder else displaced[0])
        elif before is None and _is_untracked(root, path, deleted):
            blocking.append(path)
    return blocking


def _require_nothing_ignored(found: _Files, changes: Mapping[str, entries.Change]) -> None:
    """Refuse to add a file where a checkout that is on another branch has an ignored one.

    The next `git switch` would stop for an untracked file, but it deletes an ignored one.
    """
    checkout = found.checkout
    blocking = set()
    for path, (before, after) in changes.items():
        full_path = checkout.path / path
        if after is None or after.mode == entries.SUBMODULE:
            continue
        if entries.is_folder(full_path):
            if checkout.paths("ls-files", "--others", "--ignored", "--exclude-standard", "--", path):
                blocking.add(f"{path}/")
        elif before is None:
            existing = [path] if os.path.lexists(full_path) else entries.displaced_by(checkout.path, path)
            blocking.update(filter(found.is_ignored, existing))
    if blocking:
        raise InTheWay(
            f"ignored files in {checkout.path} are in the way: {listed(sorted(blocking))}. Move them", changes
        )


def _is_untracked(root: Path, path: str, deleted: path_case.Paths) -> bool:
    """Say whether an untracked file stands at a new path.

    Behind a link, or on a disk that ignores case, what stands there may be the file of a path that is deleted.
    """
    if not os.path.lexists(root / path) or entries.is_folder(root / path) or path in deleted:
        return False
    return not any(str(above) in deleted and (root / above).is_symlink() for above in Path(path).parents)


def _hidden_edits(checkout: Git, touched: dict[str, entries.Staged]) -> list[str]:
    """List the edited files that `git status` has been told to pass over."""
    hidden = {path: entry for path, entry in touched.items() if entry.assumed_unchanged or entry.skipped}
    on_disk = entries.on_disk(checkout, hidden)
    edited = []
    for path, staged in hidden.items():
        left_out = staged.skipped and path not in on_disk
        if staged.entry.mode != entries.SUBMODULE and not (left_out or entries.alike(on_disk.get(path), staged.entry)):
            edited.append(path)
    return edited


def advance(git: Git, branch: str, old: str, new: str) -> bool:
    """Move a branch forward, unless it is no longer at `old`. Whoever has it checked out loses nothing."""
    with files.locked(locate.common_folder(git.path)):
        if git.tip(branch) != old:
            return False
        checkout = clear_way(git, branch, old, new)
        if checkout:
            # Moving the ref under a checkout would make the user's next commit undo the merge.
            _fast_forward(checkout, branch, old, new)
        else:
            _move_ref(git, branch, old, new)
        moved = git.is_ancestor(new, git.tip(branch))
    if moved and checkout:
        _follow_submodules(checkout, old, new)
    return moved


def _fast_forward(checkout: Git, branch: str, old: str, new: str) -> None:
    """Fast-forward a checkout, provided that it is still on the branch."""
    if checkout.branch() != branch:
        return
    line_endings.mark_unchanged(checkout, among=checkout.differing(old, new))
    action = f"rig: land {os.urandom(4).hex()}"
    with git_recovery.moving(_as_users(checkout), old, new):
        options = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        status, output, errors = checkout.call("merge", *options, new, env={"GIT_REFLOG_ACTION": action})
        if status < 0:
            raise GitKilled(f"`git merge` was killed in {checkout.path}")
        if status and checkout.branch() == branch:
            raise checkout.failure("merge", errors or output)
    if checkout.branch() != branch and checkout.tip(branch) == old:
        # The user switched at the last moment. If it is their branch that has moved, it goes back.
        latest = checkout.run("log", "--walk-reflogs", "-1", "--no-show-signature", "--format=%gs", "HEAD", "--")
        if latest.startswith(action):
            checkout.run("reset", "--quiet", "--keep", "--no-recurse-submodules", "HEAD@{1}")


def _move_ref(git: Git, branch: str, old: str, new: str) -> None:
    """Move a branch that is checked out nowhere."""
    ref = f"refs/heads/{branch}"
    git.run("update-ref", "-m", "rig: land", ref, new, old)
    for holder in checkouts.holders(git, branch):
        # The user has switched to it this moment, and may have been given the files of `old`.
        checkout = Git(holder.folder)
        if set(checkout.differing(old, new)) & set(checkout.paths("diff-index", "--cached", "--name-only", new, "--")):
            git.run("update-ref", "-m", "rig: it was checked out meanwhile", ref, old, new)


def _follow_submodules(checkout: Git, old: str, new: str) -> None:
    """Fetch what a pull would, and check it out where the user has not touched the submodule.

    One that is left behind shows as modified, and `git commit -a` would move it back.
    """
    for path, (before, after) in entries.changes(checkout, old, new).items():
        if not (before and after and before.mode == after.mode == entries.SUBMODULE):
            continue
        inner = Git(checkout.path / path)
        with suppress(GitError):  # The row has landed all the same. This includes one that was never initialised.
            for wanted in ((), ("origin", after.id)):
                if not inner.commit(after.id):
                    inner.run("fetch", "--quiet", *wanted)
            recurses = (checkout.configured("submodule.recurse") or "").lower() in ("true", "yes", "on", "1")
            if inner.commit("HEAD") == before.id and (recurses or not inner.branch()):
                _require_at_rest(inner)
                _require_no_edits(_Files(inner), entries.changes(inner, before.id, after.id))
                options = ("--quiet", "--detach", "--no-overwrite-ignore", "--no-recurse-submodules")
                inner.run("checkout", *options, after.id)
                _follow_submodules(inner, before.id, after.id)
