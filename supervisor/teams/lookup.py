"""Finding the team file, the repository and the team that the arguments of `rig up` mean."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from supervisor.host.git import branches, checkouts, locate
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig, RigKind, Source
from supervisor.model.text import suggest
from supervisor.session import Session
from supervisor.spec import shipped
from supervisor.spec import team as teams
from supervisor.teams import relocation, resolve, starting
from supervisor.teams.resolve import ResolvedTeam
from supervisor.work import branch_renames


class Target(NamedTuple):
    """What is to be started, and where."""

    source: Source
    git: Git
    stored: Rig | None  # The rig that the user has named, if they have named one.
    is_operator: bool


def follow_moved_repository(session: Session, repo: str | None, *, dry_run: bool) -> list[str]:
    """Take over the rigs whose repository has been moved to here. Return what to tell the user."""
    root = _checkout(session, repo)
    if not root or not session.store.rigs.all():
        return []
    moved = relocation.moved_to(session.context, _usable_repo(root, root))
    if moved and dry_run:
        raise RigError(f"{moved[0].name} was on {moved[0].repo}, which has moved here. To follow it, drop --dry-run.")
    for rig in moved:
        relocation.follow(session, rig, root)
    return [f"The repository has moved here from {rig.repo}, and {rig.name} has followed it." for rig in moved]


def find_target(
    session: Session, given: str | None, repo: str | None, runtime: str | None, variables: Mapping[str, str]
) -> Target:
    """Find the team file and the repository. `given` is tried as a file, a known rig, and then a template."""
    source, stored = _default_source(session, repo) if given is None else _named_source(session, given)
    source = source._replace(runtime=runtime.lower() if runtime else source.runtime, vars={**source.vars, **variables})
    is_operator = stored.kind == RigKind.OPERATOR if stored else _describes_operator(source)
    if is_operator:
        repo = str(Git.init_with_commit(session.home.desk).path)
    return Target(source, _find_repository(session, repo, stored), stored, is_operator)


def load_team(session: Session, target: Target, name: str | None, pick: resolve.Pick) -> ResolvedTeam:
    """Work the team out from its file or template, or take it from the store if the file has gone."""
    stored = target.stored
    if stored and target.source.word not in shipped.teams() and not os.path.isfile(target.source.word):
        rules = stored.rules._replace(trunk=branch_renames.trunk_now(stored))
        team = starting.as_stored(session, stored._replace(rules=rules))
    else:
        if stored and not name:
            name = stored.name
        name, trunk = _earlier_name_and_trunk(session, target, name or None)
        team = resolve.resolve_team(target.source, name, target.git, pick, trunk)
    if target.is_operator:
        return team._replace(rig=team.rig._replace(kind=RigKind.OPERATOR))
    return team


def _earlier_name_and_trunk(session: Session, target: Target, name: str | None) -> tuple[str | None, str | None]:
    """Return the name and the trunk that a rig keeps, though its folder or that branch has been renamed."""
    git = target.git
    if not any(rig.repo == str(git.path) for rig in session.store.rigs.all()):
        return name, None
    team = resolve.load(target.source, git.path)
    if team.trunk and not git.has_branch(team.trunk):
        renamed = branches.renamed_to(git, team.trunk)
        if renamed:
            raise RigError(f"{team.trunk} has been renamed. Set `trunk: {renamed}` in the team file; the rows follow.")
    name = name or team.name or relocation.default_name(session.store, git.path)
    stored = session.store.rigs.get(name)
    if stored and stored.repo == str(git.path) and not stored.rules.push:
        trunk = branch_renames.trunk_now(stored)
        if branches.was_renamed(git, trunk):
            return name, trunk
    return name, None


def _default_source(session: Session, repo: str | None) -> tuple[Source, Rig | None]:
    """Take the repository's rig.yaml, or else its only rig."""
    root = _checkout(session, repo)
    _usable_repo(root, Path(repo) if repo else session.folder)
    assert root
    if (root / "rig.yaml").is_file():
        return Source(str(root / "rig.yaml")), None
    rigs_here = [rig for rig in session.store.rigs.all(RigKind.TEAM) if rig.repo == str(root)]
    if len(rigs_here) != 1:
        raise BadInput(f"{root} has no rig.yaml. Write one with `rig init`, or use a template: rig up pair")
    return rigs_here[0].source, rigs_here[0]


def _named_source(session: Session, given: str) -> tuple[Source, Rig | None]:
    if os.path.isfile(given):
        return Source(os.path.abspath(given)), None
    stored = session.store.rigs.get(given)
    if stored:
        return stored.source, stored
    if given.lower() in shipped.teams():
        return Source(given.lower()), None
    names = [*shipped.teams(), *(rig.name for rig in session.store.rigs.all())]
    raise BadInput(f"{given} is not a file, a rig or a template. {suggest(given, names)}")


def _describes_operator(source: Source) -> bool:
    """Say whether this is the operator's template, or a file that extends it."""
    path = shipped.teams().get(source.word) or Path(source.word)
    roles = {member.role for _, _, member in teams.members(teams.load(path), [RigKind.OPERATOR])}
    return roles == {RigKind.OPERATOR}


def _find_repository(session: Session, repo: str | None, stored: Rig | None) -> Git:
    folder = session.folder
    if repo:
        folder = Path(repo).resolve()
    elif stored:
        folder = Path(session.require_clone(stored).repo)
        if not (folder / ".git").exists():
            raise RigError(
                f"{stored.name} was on {stored.repo}, which is gone. If you have moved it, run this again in it."
            )
    root = locate.main_checkout(folder) if folder and folder.is_dir() else None
    return _usable_repo(root, folder)


def _checkout(session: Session, repo: str | None) -> Path | None:
    return locate.main_checkout(Path(repo).resolve()) if repo else session.repo()


def _usable_repo(root: Path | None, folder: Path | None) -> Git:
    problem = checkouts.misdirection(Git(root)) if root else None
    if problem:
        raise RigError(problem)
    return resolve.usable_repo(root, folder)
