"""`rig up`: check everything first, then write what should be. The supervisor does the rest."""

import os
from collections.abc import Mapping
from pathlib import Path

from supervisor.host import backups, passed_versions
from supervisor.host.git import branches, checkouts, locate, signing
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig, RigKind, Source
from supervisor.model.text import listed, suggest
from supervisor.ops import OpenTo, operation
from supervisor.runtimes import deciders
from supervisor.seats import environment
from supervisor.session import Session
from supervisor.spec import shipped
from supervisor.spec import team as teams
from supervisor.teams import allocate, preflight, relocation, resolve, withholding
from supervisor.teams.resolve import ResolvedTeam
from supervisor.teams.starting import as_stored, local, place, start
from supervisor.views.teams import TeamView, planned_seat_view, team_settings_view
from supervisor.work import branch_renames, notifications


@operation("start a team", open_to=OpenTo.OPERATOR)
def up(
    session: Session,
    word: str | None = None,
    name: str | None = None,
    repo: str | None = None,
    runtime: str | None = None,
    variables: Mapping[str, str] | None = None,
    *,
    dry_run: bool = False,
    prune: bool = False,
    trust: bool = False,
) -> TeamView:
    env = session.context.env(session.caller.rig) if session.caller else environment.inherited()
    session.store.database.require_sound()
    warnings = [*_about_lost_store(session), *_meet_repository(session, repo, dry_run=dry_run)]
    source, known = _find_source(session, word, repo)
    source = source._replace(
        runtime=runtime.lower() if runtime else source.runtime, vars={**source.vars, **(variables or {})}
    )
    operates = known.kind == RigKind.OPERATOR if known else _is_operator(source)
    if operates:
        # Its repository is an empty one of our own, so there is nothing in it to distrust.
        repo = str(Git.init_with_commit(session.home.desk).path)
        trust = True
    folder = Path(repo).resolve() if repo else Path(session.require_clone(known).repo) if known else session.folder
    if known and not repo and not Path(known.repo, ".git").exists():
        raise RigError(f"{known.name} was on {known.repo}, which is gone. If you have moved it, run this again in it.")
    git = _usable_repo(locate.main_checkout(folder) if folder and folder.is_dir() else None, folder)
    inspector = preflight.Inspector(env, git.path, session.store.seats.all(), session.home.secrets)
    if known and source.word not in shipped.teams() and not os.path.isfile(source.word):
        plan = as_stored(session, known._replace(rules=known.rules._replace(trunk=branch_renames.trunk_now(known))))
    else:
        plan = _draw(session, source, name or (known.name if known else None), git, inspector)
    plan = place(session, plan._replace(rig=plan.rig._replace(kind=RigKind.OPERATOR)) if operates else plan)
    if not (session.context.is_shared or all(withholding.is_whole(plan.rig, seat) for seat in plan.seats)):
        raise RigError(
            "A credential in the team's settings is not in this RIG_HOME. Give the team file and --var again."
        )
    extra = [seat for seat in session.store.seats.all(plan.rig.name) if seat.name not in plan.env]
    team = plan.seats if prune else [*plan.seats, *extra]
    warnings += [*plan.warnings, *(preflight.warnings(plan.rig, team) if plan.rig.kind == RigKind.TEAM else ())]
    if plan.rig.rules.decider.runtime and (trouble := deciders.problem(plan.rig.rules.decider, env)):
        warnings.append(f"The decider cannot be reached, and merges will hold until it can: {trouble}.")
    subscribe = notifications.make_topic(session.home, env, plan.rig.rules.notify.to)
    warnings += [*preflight.destinations(session.home, env, plan.rig), *preflight.github(env, plan.rig)]
    far = (
        sorted({seat.host for seat in plan.seats} - {allocate.own_name(session.context)})
        if session.context.is_shared
        else []
    )
    if far and plan.rig.rules.copy:
        warnings.append(f"worktree.copy is taken from each host's own clone, so put those files on {listed(far)} too.")
    if session.context.is_shared and not session.context.member and allocate.first_capacity(session.context) == 0:
        warnings.append("This machine joins with no capacity. To give it seats: rig host join --capacity N")
    if extra and not prune:
        warnings.append(f"Not in the team file: {listed(seat.local_name for seat in extra)}. --prune removes them.")
    here = local(session, plan.seats)
    billing = {seat.name: inspector.health(seat, plan.env[seat.name]).billing for seat in here}
    problems = inspector.problems(here, plan.env, trust=trust) if dry_run else []
    if plan.rig.kind == RigKind.TEAM and (unsigned := signing.problem(git, env)):
        if not dry_run:
            raise RigError(unsigned)
        problems.append(unsigned)
    trusted = set() if dry_run else start(session, plan, inspector, extra, trust=trust, prune=prune)
    return {
        **team_settings_view(plan.rig),
        "detected": list(plan.detected),
        "review": preflight.independence(plan.rig, team),
        "subscribe": None if session.caller else subscribe,
        "trusted": sorted(trusted),
        "untried": inspector.untried(here, plan.env, passed_versions.read(session.home)),
        "warnings": warnings + problems,
        "seats": [planned_seat_view(seat, billing.get(seat.name)) for seat in plan.seats],
    }


def _about_lost_store(session: Session) -> list[str]:
    """A warning, if this is a new store where another has left its rigs' files and a backup."""
    home = session.home
    if session.context.is_shared or session.store.rigs.all() or not any(home.root.glob("rigs/*/environment.json")):
        return []
    return [f"The store is new, so the earlier queue is gone. The work is still in git. {backups.remedy(home)}"]


def _meet_repository(session: Session, repo: str | None, *, dry_run: bool) -> list[str]:
    """Take over the rigs whose repository has been moved to here. Returns what to tell the user."""
    root = locate.main_checkout(Path(repo).resolve()) if repo else session.repo()
    if not root:
        return []
    moved = relocation.moved_to(session.context, _usable_repo(root, root)) if session.store.rigs.all() else []
    if moved and dry_run:
        raise RigError(f"{moved[0].name} was on {moved[0].repo}, which has moved here. To follow it, drop --dry-run.")
    for rig in moved:
        relocation.follow(session, rig, root)
    return [f"The repository has moved here from {rig.repo}, and {rig.name} has followed it." for rig in moved]


def _usable_repo(root: Path | None, folder: Path | None) -> Git:
    if root and (problem := checkouts.misdirection(Git(root))):
        raise RigError(problem)
    return resolve.usable_repo(root, folder)


def _draw(session: Session, source: Source, name: str | None, git: Git, inspector: preflight.Inspector) -> ResolvedTeam:
    """A rig keeps the name and the trunk that were guessed for it, though its folder or that branch is renamed."""
    known_trunk = None
    if any(rig.repo == str(git.path) for rig in session.store.rigs.all()):
        team = resolve.load(source, git.path)
        if team.trunk and not git.has_branch(team.trunk) and (renamed := branches.renamed_to(git, team.trunk)):
            raise RigError(f"{team.trunk} has been renamed. Set `trunk: {renamed}` in the team file; the rows follow.")
        name = name or team.name or relocation.default_name(session.store, git.path)
        old = session.store.rigs.get(name)
        if old and old.repo == str(git.path) and not old.rules.push:
            trunk = branch_renames.trunk_now(old)
            if branches.was_renamed(git, trunk):
                known_trunk = trunk
    return resolve.draw(source, name, git, inspector.pick, known_trunk)


def _is_operator(source: Source) -> bool:
    """The template, or a file that extends it."""
    path = shipped.teams().get(source.word) or Path(source.word)
    return {member.role for _, _, member in teams.members(teams.load(path), [RigKind.OPERATOR])} == {RigKind.OPERATOR}


def _find_source(session: Session, word: str | None, repo: str | None) -> tuple[Source, Rig | None]:
    """The word is tried as a file, a known rig, then a template."""
    if word is None:
        root = locate.main_checkout(Path(repo).resolve()) if repo else session.repo()
        _usable_repo(root, Path(repo) if repo else session.folder)
        assert root
        here = [rig for rig in session.store.rigs.all(RigKind.TEAM) if rig.repo == str(root)]
        if (root / "rig.yaml").is_file():
            return Source(str(root / "rig.yaml")), None
        if len(here) != 1:
            raise BadInput(f"{root} has no rig.yaml. Write one with `rig init`, or use a template: rig up pair")
        return here[0].source, here[0]
    if os.path.isfile(word):
        return Source(os.path.abspath(word)), None
    known = session.store.rigs.get(word)
    if known:
        return known.source, known
    if word.lower() in shipped.teams():
        return Source(word.lower()), None
    names = [*shipped.teams(), *(rig.name for rig in session.store.rigs.all())]
    raise BadInput(f"{word} is not a file, a rig or a template. {suggest(word, names)}")
