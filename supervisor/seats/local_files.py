"""The user's untracked files that a worktree needs: those in `worktree.copy`, and git hooks."""

import glob
import hashlib
import os
import shutil
from pathlib import Path

from supervisor.host import files
from supervisor.host.git import git_hooks
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.model.rigs import Rig


def copied_files(rig: Rig) -> list[str]:
    """List the files in the user's checkout that `worktree.copy` names. A folder stands for all that is in it."""
    names = []
    for pattern in rig.rules.copy:
        for name in _matches(rig.repo, pattern):
            inside = glob.glob("**", root_dir=Path(rig.repo, name), recursive=True, include_hidden=True)
            paths = [Path(name), *(Path(name, inner) for inner in inside)]
            names += [str(path) for path in paths if (rig.repo / path).is_file()]
    return names


def _matches(repo: str, pattern: str) -> list[str]:
    if os.path.lexists(os.path.join(repo, pattern)):  # A real name is taken as it is, whatever characters it has.
        return [pattern]
    return glob.glob(pattern, root_dir=repo, include_hidden=True)


def _keep_edit(path: Path, replaced: Path, name: str) -> None:
    if not (replaced / name).resolve().is_relative_to(replaced.parent.resolve()):
        files.remove_folder(replaced)  # The seat has put a link there.
    (replaced / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(path, replaced / name)


def copy_to_clone(rig: Rig, clone: Git) -> None:
    """Copy the files into a new clone. Those that it tracks stay as the commit has them."""
    for name in copied_files(rig):
        if not os.path.lexists(clone.path / name) and _is_inside(clone, name):
            _copy(rig, clone, name)


def refresh(rig: Rig, tree: Worktree, replaced: Path) -> bool:
    """Copy the files whose originals have changed, and return whether that undid an edit.

    An edited file is first kept under `replaced`.
    """
    notes = tree.notes()
    saved_at = dict(notes.get("copied", {}))
    digests = dict(notes.get("copied_digests", {}))
    undid_edit = False
    for name in copied_files(rig):
        source = Path(rig.repo, name)
        target = tree.path / name
        if target.exists() and saved_at.get(name) == source.stat().st_mtime_ns:
            continue
        if not (_is_inside(tree, name) and tree.ignores(name)):
            continue
        saved_at[name] = source.stat().st_mtime_ns
        old_digest = digests.get(name)
        digests[name] = _digest(source)
        if target.is_file() and digests[name] == old_digest:
            continue
        if target.is_file() and _digest(target) not in (old_digest, digests[name]):
            _keep_edit(target, replaced, name)
            undid_edit = True
        _copy(rig, tree, name)
    if saved_at != notes.get("copied", {}):
        tree.note(copied=saved_at, copied_digests=digests)
    return undid_edit


def digests(rig: Rig, tree: Worktree) -> dict[str, str]:
    """Return a digest of each copied file that the worktree has, by which to tell later whether it was edited."""
    names = {*copied_files(rig), *tree.notes().get("copied", ())}
    return {
        name: _digest(tree.path / name) for name in names if _is_inside(tree, name) and (tree.path / name).is_file()
    }


def copy_hooks(rig: Rig, tree: Worktree) -> None:
    """Copy the user's git hooks where they lie untracked in the checkout, as husky's do."""
    names = git_hooks.untracked(tree.repo)
    tracked = tree.tracked() if names else set()
    names = [name for name in names if name not in tracked and _is_inside(tree, name)]
    for name in names:
        _copy(rig, tree, name)
    for name in names:
        if not tree.ignores(name):  # Or the seat would commit it.
            path = tree.path / name
            gitignore = path.with_name(".gitignore")
            if str(gitignore.relative_to(tree.path)) in tracked:
                tree.add_fixtures([name])
            else:
                files.write(
                    gitignore, files.last_bytes(gitignore, 1 << 16) + os.fsencode(f"\n/.gitignore\n/{path.name}\n")
                )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_inside(tree: Git, name: str) -> bool:
    """Say whether a path stays in the worktree. The branch may have put a link there that leads out."""
    return (tree.path / name).resolve().is_relative_to(tree.path)


def _copy(rig: Rig, tree: Git, name: str) -> None:
    target = tree.path / name
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(Path(rig.repo, name), target)
