"""`rig up`: check everything first, then write what should be. The supervisor does the rest."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from supervisor import runtimes
from supervisor.host import backups, branches, checkouts, installation, repos, signing, tmux, tried
from supervisor.host.daemon import Machine
from supervisor.host.git import Git
from supervisor.model import budget
from supervisor.model.errors import BadInput, RigError
from supervisor.model.records import Cause, Limit, Rig, RigKind, RigState, Seat, Source, Wanted
from supervisor.model.text import listed, suggest
from supervisor.ops import blueprint, hosts, placing, preflight, relocation, rulebook, withholding
from supervisor.ops.blueprint import Blueprint
from supervisor.ops.session import Data, Session, operation
from supervisor.runtimes import deciders
from supervisor.seats import environment, fence, kit, refusals, workspace
from supervisor.seats.state import ask_for
from supervisor.spec import prompts, shipped, skills, trial
from supervisor.spec import team as teams
from supervisor.work import catching_up, notifications, renames

SANDBOXED = "runs in a sandbox that has the network, and of your files only its worktree, git's data and its login"


@operation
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
) -> Data:
    if not session.above_all:
        session.require_human("start a team")
    env = session.site.env(session.caller.rig) if session.caller else environment.inherited()
    session.store.database.require_sound()
    warnings = [*_about_lost_store(session), *_meet_repository(session, repo, dry_run=dry_run)]
    source, known = find_source(session, word, repo)
    source = source._replace(
        runtime=runtime.lower() if runtime else source.runtime, vars={**source.vars, **(variables or {})}
    )
    if operates := (known.kind == RigKind.OPERATOR if known else is_operator(source)):
        # Its repository is an empty one of our own, so there is nothing in it to distrust.
        repo, trust = str(Git.begin(session.home.desk).path), True
    folder = Path(repo).resolve() if repo else Path(session.require_clone(known).repo) if known else session.folder
    if known and not repo and not Path(known.repo, ".git").exists():
        raise RigError(f"{known.name} was on {known.repo}, which is gone. If you have moved it, run this again in it.")
    git = _usable_repo(repos.main_checkout(folder) if folder and folder.is_dir() else None, folder)
    inspector = preflight.Inspector(env, git.path, session.store.seats.all(), session.home.secrets)
    if known and source.word not in shipped.teams() and not os.path.isfile(source.word):
        plan = as_stored(session, known._replace(rules=known.rules._replace(trunk=renames.trunk_now(known))))
    else:
        plan = _draw(session, source, name or (known.name if known else None), git, inspector)
    plan = place(session, plan._replace(rig=plan.rig._replace(kind=RigKind.OPERATOR)) if operates else plan)
    if not (session.site.url or all(withholding.is_whole(plan.rig, seat) for seat in plan.seats)):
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
    far = sorted({seat.host for seat in plan.seats} - {placing.own_name(session.site)}) if session.site.url else []
    if far and plan.rig.rules.copy:
        warnings.append(f"worktree.copy is taken from each host's own clone, so put those files on {listed(far)} too.")
    if session.site.url and not session.site.member and placing.first_capacity(session.site) == 0:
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
    rules = plan.rig.rules
    return {
        "name": plan.rig.name,
        "repo": plan.rig.repo,
        "kind": plan.rig.kind,
        "paused": plan.rig.state == RigState.PAUSED,
        **{
            key: getattr(rules, key)
            for key in ("trunk", "check", "setup", "copy", "strategy", "push", "via", "auto_merge", "approval", "risky")
        },
        "detected": list(plan.detected),
        "review": preflight.independence(plan.rig, team),
        "budget": {key: budget.words(getattr(rules, key)) or None for key in ("per_row", "per_day")},
        "notify": [word.partition("://")[0] for word in rules.notify.to],
        "subscribe": None if session.caller else subscribe,
        "trusted": sorted(trusted),
        "untried": inspector.untried(here, plan.env, tried.read(session.home)),
        "warnings": warnings + problems,
        "seats": [
            {key: getattr(seat, key) for key in ("name", "role", "runtime", "family")}
            | {
                "allowed": SANDBOXED if seat.spec.sandbox else runtimes.of(seat).allows(),
                "billing": billing.get(seat.name) or None,
                "host": seat.host or None,
            }
            for seat in plan.seats
        ],
    }


def _about_lost_store(session: Session) -> list[str]:
    """A warning, if this is a new store where another has left its rigs' files and a backup."""
    home = session.home
    if session.site.url or session.store.rigs.all() or not any(home.root.glob("rigs/*/environment.json")):
        return []
    return [f"The store is new, so the earlier queue is gone. The work is still in git. {backups.remedy(home)}"]


def _meet_repository(session: Session, repo: str | None, *, dry_run: bool) -> list[str]:
    """Take over the rigs whose repository has been moved to here. Returns what to tell the user."""
    root = repos.main_checkout(Path(repo).resolve()) if repo else session.repo()
    if not root:
        return []
    moved = relocation.moved_to(session.site, _usable_repo(root, root)) if session.store.rigs.all() else []
    if moved and dry_run:
        raise RigError(f"{moved[0].name} was on {moved[0].repo}, which has moved here. To follow it, drop --dry-run.")
    for rig in moved:
        relocation.follow(session, rig, root)
    return [f"The repository has moved here from {rig.repo}, and {rig.name} has followed it." for rig in moved]


def _usable_repo(root: Path | None, folder: Path | None) -> Git:
    if root and (problem := checkouts.misdirection(Git(root))):
        raise RigError(problem)
    return blueprint.usable_repo(root, folder)


def _draw(session: Session, source: Source, name: str | None, git: Git, inspector: preflight.Inspector) -> Blueprint:
    """A rig keeps the name and the trunk that were guessed for it, though its folder or that branch is renamed."""
    known_trunk = None
    if any(rig.repo == str(git.path) for rig in session.store.rigs.all()):
        team = blueprint.load(source, git.path)
        if team.trunk and not git.has_branch(team.trunk) and (renamed := branches.renamed_to(git, team.trunk)):
            raise RigError(f"{team.trunk} has been renamed. Set `trunk: {renamed}` in the team file; the rows follow.")
        name = name or team.name or relocation.default_name(session.store, git.path)
        old = session.store.rigs.get(name)
        if old and old.repo == str(git.path) and not old.rules.push:
            trunk = renames.trunk_now(old)
            if branches.was_renamed(git, trunk):
                known_trunk = trunk
    return blueprint.draw(source, name, git, inspector.pick, known_trunk)


def start(
    session: Session,
    plan: Blueprint,
    inspector: preflight.Inspector,
    extra: Sequence[Seat],
    *,
    trust: bool,
    prune: bool = False,
) -> set[str]:
    """Returns the files in which a CLI was told to trust the repository."""
    env = dict(inspector.env)
    machine = choose_machine(session, env)
    if problems := inspector.problems(here := local(session, plan.seats), plan.env, trust=trust):
        raise RigError("\n".join(problems))
    untrusting = [seat for seat in here if inspector.health(seat, plan.env[seat.name]).untrusted]
    trusted = {str(runtimes.of(seat).trust(env | plan.env[seat.name], inspector.repo)) for seat in untrusting}
    workspace.fresh_tip(plan.rig, plan.rig.rules.trunk)
    machine.save(session.home)
    installation.take_over(session.home)
    kept = {seat.name: session.site.own_variables(seat) for seat in extra}
    environment.save(session.home, plan.rig.name, env, kept | plan.env)
    if old := session.store.rigs.get(plan.rig.name):
        renames.follow_setting(session.site, old._replace(repo=plan.rig.repo), plan.rig.rules.trunk)
    catching_up.run(session.site)
    save(session, plan, extra, prune)
    notifications.forget_unused(session.site)
    session.wake()
    return trusted


def local(session: Session, seats: Sequence[Seat]) -> list[Seat]:
    """Each other host looks into its own CLIs and logins, as it starts a seat."""
    return [seat for seat in seats if not session.site.url or seat.host == placing.own_name(session.site)]


def is_operator(source: Source) -> bool:
    """The template, or a file that extends it."""
    path = shipped.teams().get(source.word) or Path(source.word)
    return {member.role for _, _, member in teams.members(teams.load(path), [RigKind.OPERATOR])} == {RigKind.OPERATOR}


def find_source(session: Session, word: str | None, repo: str | None) -> tuple[Source, Rig | None]:
    """The word is tried as a file, a known rig, then a template."""
    if word is None:
        root = repos.main_checkout(Path(repo).resolve()) if repo else session.repo()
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
    if known := session.store.rigs.get(word):
        return known.source, known
    if word.lower() in shipped.teams():
        return Source(word.lower()), None
    names = [*shipped.teams(), *(rig.name for rig in session.store.rigs.all())]
    raise BadInput(f"{word} is not a file, a rig or a template. {suggest(word, names)}")


def teamless(session: Session) -> Rig:
    """A rig for this repository, with the settings of its rig.yaml if it has one, and no seats."""
    git = blueprint.usable_repo(session.repo(), session.folder)
    source = Source(str(path) if (path := git.path / "rig.yaml").is_file() else "")
    team = blueprint.load_if_there(source, git.path)
    rules, _ = rulebook.rules(team, git, source)
    return Rig(blueprint.rig_name(team.name, git.path), str(git.path), RigState.UP, rules, source, 0, time.time())


def as_stored(session: Session, rig: Rig) -> Blueprint:
    """Its file has gone, but the store knows the team."""
    seats = [seat for seat in session.store.seats.all(rig.name) if seat.wanted != Wanted.GONE]
    return Blueprint(rig, seats, {seat.name: session.site.own_variables(seat) for seat in seats}, {})


def place(session: Session, plan: Blueprint) -> Blueprint:
    """Give the seats their ports, worktrees and prompts. What an earlier `rig up` gave them stays."""
    store, rig = session.store, plan.rig
    others = {seat.name: seat for seat in store.seats.all()}
    placer = placing.Placer(session.site, list(others.values()))
    if old := store.rigs.get(rig.name):
        joining = (
            not session.site.has_clone(old)
            and old.rules.url
            and Git(rig.repo).same_remote(old.rules.push or "", old.rules.url)
        )
        if old.kind != rig.kind or (old.repo != rig.repo and not joining):
            raise RigError(f"There is already a rig {rig.name}, on {old.repo}. Give this one another name with --name.")
        real = any(seat.rig == rig.name and seat.runtime != "scripted" and seat.is_agent for seat in others.values())
        if rig.source.runtime == "scripted" and real and store.rows.open(rig.name):
            raise RigError(
                f"{rig.name} has open rows, which scripted seats would approve unread. Rehearse under another --name."
            )
    paused = old is not None and old.state == RigState.PAUSED
    rig = rig._replace(port=old.port if old else placer.rig_port(), state=RigState.PAUSED if paused else RigState.UP)
    trial.require_sound(rig)
    seats, offered = [], kit.known(session.home, Path(rig.repo))
    choices = kit.choices(session.home).get(rig.repo, {})
    for seat in plan.seats:
        seat = placer.place(rig, seat, others.get(seat.name))
        if (spec := seat.spec) and seat.is_agent:
            served = (word for one in spec.mcp.values() for word in (*one.command, *one.env.values(), one.url or ""))
            for word in (*spec.command, *spec.resume, *spec.wrap, *served):
                prompts.word(word, rig, seat, "", "")
            has = skills.for_seat(offered, choices, seat.role, spec.own_skills)
            seat = seat._replace(spec=spec._replace(prompt=prompts.role(rig, seat), skills=has))
        seats.append(seat)
    return plan._replace(rig=rig, seats=seats)


def choose_machine(session: Session, env: dict[str, str]) -> Machine:
    """All the rigs of one RIG_HOME share a tmux server, which can change only while no seat runs."""
    program, path = tmux.locate(os.environ)
    old = Machine.load(session.home)
    if old and os.access(old.tmux, os.X_OK) and any(seat.launch for seat in session.store.seats.here()):
        if os.environ.get("RIG_TMUX_SOCKET") and path != old.socket:
            raise RigError(
                f"Seats already run on the tmux server at {old.socket}. Unset RIG_TMUX_SOCKET, or use another RIG_HOME."
            )
        program, path = old.tmux, old.socket
    return Machine(program, path, env)


def save(session: Session, plan: Blueprint, extra: Sequence[Seat], prune: bool) -> None:
    store, rig = session.store, plan.rig
    with store.transaction():
        if session.site.url:
            hosts.enrol(session.site, actor=session.actor)
        plan = place(session, plan)  # Again, in case another `rig up` took the same ports.
        rig = notifications.sealed(session.home, plan.rig)
        withholding.keep(session.site, rig, plan.seats)
        if old := store.rigs.get(rig.name):
            host = session.site.host
            where: Data = {"origin": host, "clones": old.clones | {host: rig.repo}} if host else {}
            # The user may have mended what made a trunk fail, so it is due to be checked again.
            red = {base: failure._replace(at=0) for base, failure in old.red.items()}
            store.rigs.update(old, state=rig.state, rules=rig.rules, source=rig.source, red=red, **where)
        else:
            store.rigs.add(rig)
        store.log("rig.up", rig, session.actor)
        save_seats(session, plan)
        for seat in extra:
            if prune:
                store.seats.update(seat, wanted=Wanted.GONE, checked=False)
            elif seat.wanted != Wanted.GONE:
                ask_for(store, seat, session.actor)
        withholding.take_out(session.site, rig)


def save_seats(session: Session, plan: Blueprint) -> None:
    store = session.store
    for seat in plan.seats:
        if not (was := store.seats.get(seat.name)):
            was = store.seats.add(seat._replace(since=time.time()))
            store.log("seat.added", seat, session.actor)
        changes = {key: getattr(seat, key) for key in ("role", "runtime", "family", "spec")}
        if was.runtime != seat.runtime:
            changes["fresh"] = True
        if (was.runtime, was.spec.model, was.spec.env_digest) != (seat.runtime, seat.spec.model, seat.spec.env_digest):
            if was.limit.until:
                was = refusals.resume(store, plan.rig, was, relaunch=False)
            changes |= {"limit": Limit(), "gauge": was.gauge._replace(quota={})}  # They were another account's.
        # Patterns are only how we read the screen, and the leader sees to a new host, so these restart nothing.
        alike = was.spec._replace(screen=seat.spec.screen, host=seat.spec.host) == seat.spec
        if was.launch and (was.runtime != seat.runtime or not alike):
            changes["relaunch"] = Cause.CHANGED
        if (now := ask_for(store, was, session.actor, **changes)).launch and session.site.has(now):
            unguarded = not (session.home.seat(seat.name) / "guard.json").exists()
            if fence.raise_fence(session.site, plan.rig, now) and unguarded:
                store.seats.update(now, relaunch=now.relaunch or Cause.CHANGED)
