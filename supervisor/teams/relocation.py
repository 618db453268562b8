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

MOVES = 50  # That are looked through for a rig's first name.


def moved_to(context: Context, git: Git) -> list[Rig]:
    """The rigs whose branches or worktrees are in this repository, and are no longer where the store has them.

    A clone has neither. A copy has both, but so has its original.
    """
    found = []
    for rig in context.store.rigs.all():
        old = Path(rig.repo)
        if rig.kind == RigKind.OPERATOR or old == git.path or not context.has_clone(rig):
            continue
        if _has_rig(context.home, rig, git.path) and (
            old.resolve() == git.path or not _has_rig(context.home, rig, old)
        ):
            found.append(rig)
    return found


def _has_rig(home: Home, rig: Rig, repo: Path) -> bool:
    if not (repo / ".git").exists():
        return False
    if Git(repo).call("for-each-ref", "--count=1", f"refs/heads/rig/{rig.name}/seat")[1]:
        return True
    move = relinking.Move(Path(rig.repo), repo)
    return any(relinking.belongs_to(path, move) for path in home.landing(rig.name).parent.glob("*"))


def follow(session: Session, rig: Rig, repo: Path) -> None:
    """The store is changed last, so that the next `rig up` finishes what a failure here has left."""
    store = session.store
    home = session.home
    move = relinking.Move(Path(rig.repo), repo)
    folder = home.landing(rig.name).parent
    for aside in sorted(folder.glob("*.orphaned-*"), reverse=True):
        # A supervisor that ran through the move took it for one that git had forgotten.
        place = aside.with_name(aside.name.partition(".")[0])
        if not place.exists() and relinking.belongs_to(aside, move):
            aside.rename(place)
    for path in folder.glob("*"):
        if ".orphaned-" not in path.name:
            relinking.relink(path, move)
    relinking.follow_hooks(move)
    with files.locked(home.root / "skills.lock"):
        choices = seat_skills.choices(home)
        if rig.repo in choices:
            choices[str(repo)] = choices.pop(rig.repo)
            files.write(home.skills, json.dumps(choices, indent=1))
    word = str(move.of(rig.source.word)) if Path(rig.source.word).is_absolute() else rig.source.word
    with store.transaction():
        clones = rig.clones | {session.context.host: str(repo)} if session.context.is_shared else rig.clones
        store.rigs.update(rig, repo=str(repo), source=rig.source._replace(word=word), clones=clones)
        store.log("rig.moved", rig, session.actor, old=rig.repo, new=str(repo))
        for seat in store.seats.all(rig.name):
            if seat.launch and session.context.runs(seat):  # Its sandbox and its guard name the old place.
                store.seats.update(seat, relaunch=seat.relaunch or LaunchCause.CHANGED)


def default_name(store: Store, repo: Path) -> str:
    """The folder's, unless a rig here was named after the folder that the repository used to have."""
    name = resolve.rig_name(None, repo)
    here = [rig for rig in store.rigs.all(RigKind.TEAM) if rig.repo == str(repo)]
    if any(rig.name == name for rig in here):
        return name
    for rig in here:
        moves = store.events.latest(MOVES, type="rig.moved", rig=rig.name)
        if any(resolve.rig_name(None, Path(move.data["old"])) == rig.name for move in moves):
            return rig.name
    return name
