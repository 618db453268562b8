"""Following a repository that has been moved or renamed."""

import json
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files
from supervisor.host.git import relinking
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.model.rigs import Rig, RigKind
from supervisor.model.seats import LaunchCause
from supervisor.seats import seat_skills
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.teams import resolve

MOVES = 50  # How many moves are looked through for a rig's first name.


def moved_to(context: Context, git: Git) -> list[Rig]:
    """List the rigs whose branches or worktrees are in this repository, and no longer where the store says.

    A clone has neither. A copy has both, but so has its original.
    """
    moved = []
    for rig in context.store.rigs.all():
        old_repo = Path(rig.repo)
        if rig.kind == RigKind.OPERATOR or old_repo == git.path or not context.has_clone(rig):
            continue
        if not _has_rig(context.home, rig, git.path):
            continue
        if old_repo.resolve() == git.path or not _has_rig(context.home, rig, old_repo):
            moved.append(rig)
    return moved


def _has_rig(home: Home, rig: Rig, repo: Path) -> bool:
    """Say whether a repository has any of the rig's seat branches or worktrees."""
    if not (repo / ".git").exists():
        return False
    if Git(repo).call("for-each-ref", "--count=1", f"refs/heads/rig/{rig.name}/seat")[1]:
        return True
    move = relinking.Move(Path(rig.repo), repo)
    return any(relinking.belongs_to(path, move) for path in home.landing(rig.name).parent.glob("*"))


def follow(session: Session, rig: Rig, repo: Path) -> None:
    """Point a rig's worktrees, hooks, skills and record at the repository's new place.

    The store is changed last, so that the next `rig up` finishes what a failure here has left.
    """
    move = relinking.Move(Path(rig.repo), repo)
    _relink_worktrees(session.home.landing(rig.name).parent, move)
    relinking.follow_hooks(move)
    _move_skill_choices(session.home, rig.repo, str(repo))
    _record_move(session, rig, repo, move)


def _relink_worktrees(folder: Path, move: relinking.Move) -> None:
    for orphan in sorted(folder.glob("*.orphaned-*"), reverse=True):
        # A supervisor that ran through the move took it for a worktree that git had forgotten.
        original = orphan.with_name(orphan.name.partition(".")[0])
        if not original.exists() and relinking.belongs_to(orphan, move):
            orphan.rename(original)
    for path in folder.glob("*"):
        if ".orphaned-" not in path.name:
            relinking.relink(path, move)


def _move_skill_choices(home: Home, old_repo: str, new_repo: str) -> None:
    with files.locked(home.root / "skills.lock"):
        choices = seat_skills.choices(home)
        if old_repo in choices:
            choices[new_repo] = choices.pop(old_repo)
            files.write(home.skills, json.dumps(choices, indent=1))


def _record_move(session: Session, rig: Rig, repo: Path, move: relinking.Move) -> None:
    store = session.store
    source = rig.source
    if Path(source.word).is_absolute():
        source = source._replace(word=str(move.of(source.word)))
    with store.transaction():
        clones = rig.clones | {session.context.host: str(repo)} if session.context.is_shared else rig.clones
        store.rigs.update(rig, repo=str(repo), source=source, clones=clones)
        store.log("rig.moved", rig, session.actor, old=rig.repo, new=str(repo))
        for seat in store.seats.all(rig.name):
            if seat.launch and session.context.runs(seat):  # Its sandbox and its guard name the old place.
                store.seats.update(seat, relaunch=seat.relaunch or LaunchCause.CHANGED)


def default_name(store: Store, repo: Path) -> str:
    """Return the folder's name, unless a rig here was named after the folder that the repository used to have."""
    name = resolve.rig_name(None, repo)
    here = [rig for rig in store.rigs.all(RigKind.TEAM) if rig.repo == str(repo)]
    if any(rig.name == name for rig in here):
        return name
    for rig in here:
        moves = store.events.latest(MOVES, type="rig.moved", rig=rig.name)
        if any(resolve.rig_name(None, Path(move.data["old"])) == rig.name for move in moves):
            return rig.name
    return name
