"""The user's checkouts of a repository: which of them have a branch, and whether git still sees them as they are."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from supervisor.host.git import locate
from supervisor.host.git.repository import Git


class Holder(NamedTuple):
    """A checkout that has a certain branch checked out."""

    folder: Path
    data: Path  # Its own folder of git data.

    def is_there(self) -> bool:
        try:
            return locate.git_folder(self.folder).samefile(self.data)
        except OSError:
            return False


def holders(git: Git, branch: str) -> list[Holder]:
    """List the checkouts that are on a branch, whether or not their folders are still there."""
    common = locate.common_folder(git.path)
    checkouts = []
    for link in common.glob("worktrees/*/gitdir"):
        if _is_on(git, link.parent, f"worktrees/{link.parent.name}/HEAD", branch):
            folder = Path(os.path.normpath(link.parent / link.read_text().removesuffix("\n"))).parent
            checkouts.append(Holder(folder, link.parent))
    if locate.git_folder(git.path) == common:
        if git.branch() == branch and _has_files(git):
            checkouts.append(Holder(git.path, common))
    elif _is_on(git, common, "main-worktree/HEAD", branch) and not _says_bare(git):
        # The first checkout keeps its git data elsewhere, as a submodule does.
        work_tree = _setting(git, "core.worktree")
        checkouts.append(Holder((common / work_tree.value).resolve() if work_tree else common.parent, common))
    return checkouts


def _is_on(git: Git, data: Path, head: str, branch: str) -> bool:
    """Say whether a worktree is on a branch.

    Its HEAD is read as a file, since a process for each of a hundred seats would slow every landing. `git worktree
    list` would not do, as it does not name the folders of git data.
    """
    try:
        target = (data / "HEAD").read_text().strip().removeprefix("ref: ")
    except FileNotFoundError:  # It is being added or removed.
        return False
    if target == "refs/heads/.invalid":  # A reftable's placeholder.
        target = git.maybe("symbolic-ref", "-q", head) or ""
    return target == f"refs/heads/{branch}"


def _says_bare(git: Git) -> bool:
    setting = _setting(git, "core.bare", "--type=bool")
    return setting is not None and setting.value == "true"


def _has_files(git: Git) -> bool:
    """Say whether the repository has a checkout of its own.

    A bare one whose worktrees lie in its folder has none. `core.bare` alone does not show that, as it may be set by
    mistake.
    """
    if not _says_bare(git):
        return True
    if not (locate.git_folder(git.path) / "index").exists():
        return False
    names = git.call("ls-tree", "-z", "--name-only", "HEAD", env={"GIT_WORK_TREE": str(git.path)}).output.split("\0")
    return names == [""] or any(name and os.path.lexists(git.path / name) for name in names)


class _Setting(NamedTuple):
    file: Path
    value: str


def _setting(git: Git, key: str, *options: str) -> _Setting | None:
    """Return one of the repository's own settings, with the file that it is in.

    git is told the work tree, since it will do nothing at all while `core.worktree` names a folder that is gone.
    """
    env = {"GIT_WORK_TREE": str(git.path)}
    status, output, _ = git.call("config", "-z", "--show-origin", "--show-scope", *options, "--get", key, env=env)
    if status:
        return None
    scope, origin, value, _ = output.split("\0")
    return _Setting(git.path / origin.removeprefix("file:"), value) if scope in ("local", "worktree") else None


def misdirection(git: Git) -> str | None:
    """Return what to tell the user, if git's config hides this checkout or aims it at another folder."""
    if not (git.path / ".git").exists():
        return None
    data = locate.git_folder(git.path)
    bare = _setting(git, "core.bare", "--type=bool")
    if bare and bare.value == "true" and _applies(git, bare) and _has_files(git):
        advice = _how_to_fix(bare, "core.bare", "false")
        return f"git's config says core.bare, so git does not see the checkout {git.path}. {advice}"
    work_tree = _setting(git, "core.worktree")
    if work_tree and _applies(git, work_tree) and (data / work_tree.value).resolve() != git.path.resolve():
        change = ("--unset-all", "core.worktree") if data.name == ".git" else ("core.worktree", str(git.path))
        advice = _how_to_fix(work_tree, *change)
        return f"git's config has core.worktree, which aims the checkout {git.path} at {work_tree.value}. {advice}"
    return None


def _applies(git: Git, setting: _Setting) -> bool:
    """Say whether `core.bare` or `core.worktree` holds for this checkout.

    A linked worktree takes these two from the shared file only once worktrees can have files of their own.
    """
    if locate.git_folder(git.path) == locate.common_folder(git.path) or setting.file.name == "config.worktree":
        return True
    own_files = _setting(git, "extensions.worktreeConfig", "--type=bool")
    return own_files is not None and own_files.value == "true"


def _how_to_fix(setting: _Setting, *change: str) -> str:
    return f"To fix it: {shlex.join(['git', '-C', '/', 'config', '--file', str(setting.file), *change])}"
