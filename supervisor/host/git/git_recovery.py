"""Clearing up after a git of ours that stopped halfway, because it was killed or the disk was full.

git writes a checkout's files before it moves HEAD. Left like that, they would pass for somebody's uncommitted work.
A file is taken back only on proof: it is exactly what git was to write, or it is a piece of that and was last changed
while our git ran. A lock in the user's checkout needs the same proof. All else is somebody's work, and is left.
"""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from supervisor.host import files, processes
from supervisor.host.git import entries, locate, path_case, salvage, submodules
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitKilled
from supervisor.host.git.worktree import ONLY_MISSING, SUBMODULES_NOTE, Worktree
from supervisor.model.errors import Interrupted, RigError

NOTE = "rig-moving"
DEATH = "rig-died"  # Written at the moment when the supervisor dies during a move.
NOTE_BYTES = 200  # Room for the times, so that they can be added on a full disk.
USERS = "your/checkout"  # The label of a checkout that is not ours.
BLOCK = 512
STALE_LOCK = 10
OUTLIVES = 600  # A git can outlive the supervisor that ran it. Later than this, a running one is somebody else's.
LOCKED = ("index", "HEAD", "ORIG_HEAD", "rig-index")
# Any other failure is a refusal, which git makes before it writes a file.
WHILE_WRITING = r"unable to (write|create) (file|symlink)|cannot create directory|(smudge|external) filter|took over"
WHY = "taken back after git stopped halfway"


class _Move(NamedTuple):
    old: str
    new: str
    began: int = 0  # When git started, by the disk's clock. Zero unless it is known to have broken off.
    ended: int = 0  # When it broke off, by the same clock.
    killed: bool = False
    outlived: bool = False  # Nobody saw git end, so it may be running still.

    def saw_change(self, path: Path) -> bool:
        """Say whether a path was last changed while git ran. A deletion shows in the nearest folder that is left."""
        nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
        return self.began <= nearest.lstat().st_ctime_ns <= self.ended


@contextmanager
def moving(checkout: Worktree, old: str, new: str) -> Iterator[None]:
    """Wrap a command that takes the files from one commit to another, and clear up if it stops halfway."""
    note = locate.git_folder(checkout.path) / NOTE
    locks_before = _locks(checkout, checkout.branch())
    note.with_name(DEATH).unlink(missing_ok=True)
    files.write(note, f"{old} {new}".ljust(NOTE_BYTES), durable=False)
    try:
        with files.locked(note), _witness(note.with_name(DEATH)), path_case.old_names_gone(checkout, old, new):
            yield
    except RigError as error:
        with suppress(RigError, OSError):
            killed = isinstance(error, GitKilled) or _left_a_lock(checkout, locks_before, error)
            if killed or re.search(WHILE_WRITING, str(error)):
                _record_end(note, old, new, killed)
            _repair_move(checkout)
        raise
    note.unlink(missing_ok=True)


@contextmanager
def _witness(death_note: Path) -> Iterator[None]:
    """Have a shell, which a kill of our process group spares, write a note if we never get to the end."""
    command = ["/bin/sh", "-c", 'read -r _ || : >"$1"', "sh", str(death_note)]
    # Not with sh, since this shell waits on a pipe that we hold open.
    shell = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        yield
    finally:
        shell.communicate(b"\n")


def _left_a_lock(checkout: Worktree, before: list[Path], error: RigError) -> bool:
    """Say whether a new lock shows that git was killed.

    A git that ends by itself takes its locks away. In the user's checkout a new lock could as well be theirs.
    """
    if checkout.label == USERS or ".lock" in str(error):
        return False
    return any(lock not in before for lock in _locks(checkout, checkout.branch()))


def _record_end(note: Path, old: str, new: str, killed: bool) -> None:
    began = note.stat().st_mtime_ns
    os.utime(note)
    ended = note.stat().st_mtime_ns
    with note.open("r+") as file:
        file.write(f"{old} {new} {began} {ended} {int(killed)}")


def _read(note: Path) -> _Move | None:
    death = note.with_name(DEATH)
    match files.last_bytes(note, NOTE_BYTES).decode(errors="replace").split():
        case [old, new] if death.exists():
            return _Move(old, new, note.stat().st_mtime_ns, death.stat().st_mtime_ns, killed=True, outlived=True)
        case [old, new]:
            return _Move(old, new, outlived=True)
        case [old, new, began, ended, killed]:
            return _Move(old, new, int(began), int(ended), killed == "1")
    return None


def repair(checkout: Worktree) -> None:
    """Clear up after a move, or an update of the submodules, that did not finish."""
    _repair_move(checkout)
    _finish_submodules(checkout)


def _finish_submodules(tree: Worktree) -> None:
    """Update the submodules again if the last update stopped halfway. Edits that it would discard are salvaged."""
    note = locate.git_folder(tree.path) / SUBMODULES_NOTE
    if tree.label == USERS or not note.exists():
        return
    may_be_running = abs(time.time() - note.stat().st_mtime) < OUTLIVES
    if files.is_locked(note) or (may_be_running and processes.inside(tree.path, "git")) or clear_locks(tree):
        raise Interrupted(f"git is still at work in {tree.path}")
    only_missing = files.last_bytes(note, NOTE_BYTES) == ONLY_MISSING.encode()
    submodules.mark_half_made_as_missing(tree, locate.entry_folder(tree.path))
    if not only_missing:
        salvage.keep_submodules(tree, WHY, [])
    tree.update_submodules(only_missing=only_missing)


def _repair_move(checkout: Worktree) -> None:
    """Take back the files of a move that did not finish, after keeping them on a salvage ref."""
    note = locate.git_folder(checkout.path) / NOTE
    if not note.exists():
        return
    move = _read(note)
    may_be_running = move is not None and move.outlived and abs(time.time() - note.stat().st_mtime) < OUTLIVES
    if files.is_locked(note) or (may_be_running and processes.inside(checkout.path, "git")):
        raise Interrupted(f"git is still at work in {checkout.path}")
    branch = checkout.branch()
    for lock in _locks(checkout, branch):
        if move and move.killed and move.saw_change(lock):
            lock.unlink(missing_ok=True)
    if checkout.label != USERS and clear_locks(checkout, branch):
        raise Interrupted(f"git is still at work in {checkout.path}")
    # A worktree of ours may repair its own index when it is asked. The user's is only read.
    leftover_paths = leftovers(Git(checkout.path) if checkout.label == USERS else checkout)
    if leftover_paths:
        if _locks(checkout, branch):
            return  # The next command that needs the lock reports it.
        _take_back(checkout, leftover_paths)
    if move and checkout.label != USERS and _left_submodules_behind(checkout, move):
        checkout.note_submodules_due()
    note.unlink(missing_ok=True)
    note.with_name(DEATH).unlink(missing_ok=True)


def _left_submodules_behind(checkout: Worktree, move: _Move) -> bool:
    """Say whether git got as far as the new commit, and that has other submodules than the old one."""
    if checkout.commit("HEAD") != move.new or not checkout.commit(move.old):
        return False
    return submodules.differ(checkout, move.old, move.new)


def _take_back(checkout: Worktree, paths: list[str]) -> None:
    head = checkout.head()
    (locate.git_folder(checkout.path) / "rig-index.lock").unlink(missing_ok=True)
    salvage.keep_commit(checkout, salvage.snapshot(checkout, head, paths, WHY, staged=False), WHY)
    tracked = set(checkout.paths("ls-tree", "-r", "--name-only", head))
    for batch in entries.batches(paths):
        checkout.run("reset", "--quiet", head, "--", *batch)
    for path in set(paths) - tracked:  # First, as a new file may stand where an old one's folder was.
        if not entries.is_folder(checkout.path / path) and files.is_inside(checkout.path, path):
            with suppress(FileNotFoundError, NotADirectoryError):
                (checkout.path / path).unlink()
    for batch in entries.batches(sorted(tracked.intersection(paths))):
        checkout.run("checkout-index", "--force", "--index", "--", *batch)


def leftovers(checkout: Git) -> list[str]:
    """List the uncommitted files that are the doing of an unfinished move, and of nobody else."""
    move = _read(locate.git_folder(checkout.path) / NOTE)
    if not move or not (checkout.commit(move.old) and checkout.commit(move.new)):
        return []
    changes = entries.changes(checkout, move.old, move.new)
    suspects = set(changes).intersection(checkout.uncommitted())
    has_arrived = checkout.commit("HEAD") == checkout.commit(move.new)  # A checkout goes on past a failed write.
    if not has_arrived:
        suspects -= set(checkout.differing(move.old, "HEAD"))
    staged = entries.index(checkout)
    on_disk = entries.on_disk(checkout, suspects)
    proven = []
    for path in suspects:
        before, after = changes[path]
        if (staged[path].entry if path in staged else None) not in (before, after):
            continue
        is_complete = not has_arrived and entries.alike(on_disk.get(path), after)
        if is_complete or (move.saw_change(checkout.path / path) and _is_begun(checkout, move, path)):
            proven.append(path)
    # Putting a file back would delete whatever stands in its place, or in its folder's.
    ours = set(proven)
    return sorted(path for path in ours if ours.issuperset(entries.displaced_by(checkout.path, path)))


def _is_begun(checkout: Git, move: _Move, name: str) -> bool:
    """Say whether a file is gone, or is the start of its new version. git deletes a file and then writes it."""
    path = checkout.path / name
    if not os.path.lexists(path):
        return True
    if path.is_symlink() or not path.is_file():
        return False
    piece = path.read_bytes()

    def starts(commit: str) -> bool:
        missing, text, _ = checkout.call("cat-file", "--filters", f"{commit}:{name}")
        return not missing and os.fsencode(f"{text}\n").startswith(piece)

    # Somebody may have shortened the old version instead. A write breaks off at the end of a block, and they would not.
    return starts(move.new) and (len(piece) % BLOCK == 0 or not starts(move.old))


def _locks(checkout: Git, *branches: str | None) -> list[Path]:
    own = locate.git_folder(checkout.path)
    common = locate.refs_folder(checkout.path)
    paths = [own / f"{name}.lock" for name in LOCKED]
    paths += [common / f"refs/heads/{name}.lock" for name in branches if name]
    return [path for path in paths if os.path.lexists(path)]


def users_locks(checkout: Git) -> list[Path]:
    """List the locks that would stop a move of the checkout."""
    return [lock for lock in _locks(checkout, checkout.branch()) if lock.name != "rig-index.lock"]


def clear_locks(checkout: Git, *branches: str | None) -> list[Path]:
    """Remove a killed git's locks from a worktree of ours and its submodules. Return any too young to tell."""
    young = []
    for lock in _locks(checkout, *branches) + submodules.locks(checkout):
        with suppress(FileNotFoundError):
            if time.time() - lock.stat().st_mtime <= STALE_LOCK:
                young.append(lock)
            elif not processes.inside(checkout.path, "git"):
                lock.unlink()
    return young
