"""From a word on the command line to the rig and seats that it describes. Changes nothing."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from supervisor import runtimes
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput, RigError
from supervisor.model.names import SHEPHERD, WITNESS
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.seats import Seat
from supervisor.model.settings import Decider, Greeting, SeatSpec, Server, Witness
from supervisor.model.text import accept, listed, suggest
from supervisor.spec import prompts, shipped
from supervisor.spec import team as teams
from supervisor.spec.document import read_text
from supervisor.spec.schema import MAX_SEATS, Member, Team
from supervisor.spec.values import MAX_NAME, NAME
from supervisor.teams import rig_settings

OF_THE_REPOSITORY = ("trunk", "check", "check_timeout", "hidden_check", "worktree", "guard", "culture_file", "notify")
WHERE_IT_LANDS = ("via", "push", "strategy", "auto_merge", "required_bots")
SET_UP_LIKE = {WITNESS: "reviewer", SHEPHERD: "implementer"}
JUDGES = ("reviewer", "qa", "test-author")


Pick = Callable[[Seat, Mapping[str, str], Counter[str]], Seat]  # Casts it, given variables and families to avoid.


class ResolvedTeam(NamedTuple):
    rig: Rig
    seats: list[Seat]
    env: dict[str, dict[str, str]]  # What the file gives each seat.
    detected: dict[str, Any]
    stored: Rig | None = None  # The rig to keep, where `rig` has values that are only for these seats' prompts.
    warnings: Sequence[str] = ()


def usable_repo(repo: Path | None, folder: Path | None) -> Git:
    if repo is None:
        raise RigError(f"{folder} is not in a git repository. Go to one, or make one with: git init")
    git = Git(repo)
    if not git.commit("HEAD") and not git.refs("refs/heads"):
        raise RigError(f"{repo} has no commits, and worktrees need one. Run: git commit --allow-empty -m Start")
    return git


def load(source: Source, repo: Path) -> Team:
    """A template takes what concerns the repository from its rig.yaml."""
    if source.word not in shipped.teams():
        return teams.load(Path(source.word), repo=repo)
    team = teams.load(shipped.teams()[source.word])
    if not (repo / "rig.yaml").is_file():
        return team
    own = teams.load(repo / "rig.yaml")
    land = team.land.model_copy(update={key: getattr(own.land, key) for key in WHERE_IT_LANDS})
    return team.model_copy(update={"land": land, **{key: getattr(own, key) for key in OF_THE_REPOSITORY}})


def load_if_there(source: Source, repo: Path) -> Team:
    return load(source, repo) if source.word in shipped.teams() or Path(source.word).is_file() else Team()


def rig_name(given: str | None, repo: Path) -> str:
    if given is None:
        return re.sub(r"[^A-Za-z0-9_]+", "-", repo.name).strip("-")[:MAX_NAME] or "rig"
    if not re.fullmatch(NAME, given):
        raise BadInput(f"{given!r} is not a name. Use up to {MAX_NAME} letters, digits, _ and -.")
    return given


def draw(source: Source, name: str | None, git: Git, pick: Pick, known_trunk: str | None = None) -> ResolvedTeam:
    team = load(source, git.path)
    settings, detected = rig_settings.rules(team, git, source, known_trunk)
    rig = Rig(rig_name(name or team.name, git.path), str(git.path), RigState.UP, settings, source, 0, time.time())
    roles = prompts.roles(settings.prompts)
    drafts = [
        (draft(rig, team, roles, pod, local, member), member) for pod, local, member in teams.members(team, roles)
    ]
    if not drafts:
        advice = f"Add pods to it, or add `extends:` and one of {listed(shipped.teams())}"
        raise BadInput(f"{source.word} has no seats. {advice}.")
    for role in set(team.roles) - set(roles):
        raise BadInput(f"{source.word}: roles: {prompts.unknown_role(role, roles)}")
    return cast_seats(rig, _in_order(drafts), (), pick)._replace(detected=detected, warnings=team._warnings)


def _in_order(drafts: list[tuple[Seat, Member]]) -> list[tuple[Seat, Member]]:
    """With each `after` as whole names. A member with a count stands for all its seats."""
    names: dict[str, list[str]] = {}
    for seat, member in drafts:
        for word in {seat.local_name, seat.member, member.id, f"{seat.pod}-{member.id}"}:
            names.setdefault(word, []).append(seat.name)
    ordered = []
    for seat, member in drafts:
        words = [word.replace(".", "-", 1) for word in member.after]
        for word in set(words) - set(names):
            raise BadInput(f"{member._where}: after: there is no seat {word}. {suggest(word, names)}")
        after = tuple(name for word in words for name in names[word])
        ordered.append((seat._replace(spec=seat.spec._replace(after=after)), member))
    try:
        TopologicalSorter({seat.name: seat.spec.after for seat, _ in ordered}).prepare()
    except CycleError as error:
        raise BadInput(f"These seats each start after the next: {listed(error.args[1])}. Remove one `after`.") from None
    return ordered


def cast_seats(rig: Rig, drafts: list[tuple[Seat, Member]], present: Sequence[Seat], pick: Pick) -> ResolvedTeam:
    """Give each its runtime and family. Judges go last, so as to differ from the builders.

    With several reviewers, every family can be reviewed by another, so each role is spread over the families.
    """
    env = {seat.name: member.env for seat, member in drafts}
    spread = sum(seat.role == "reviewer" for seat in (*present, *(seat for seat, _ in drafts))) > 1
    cast = list(present)
    for seat, _ in sorted(drafts, key=lambda pair: pair[0].role in JUDGES):
        alike = spread and seat.role in ("implementer", *JUDGES)
        avoid = Counter(other.family for other in cast if alike and other.role == seat.role)
        if seat.role in JUDGES and len(builders := {one.family for one in cast if one.role == "implementer"}) == 1:
            avoid[builders.pop()] += MAX_SEATS
        cast.append(pick(seat, env[seat.name], avoid))
    chosen = {seat.name: seat for seat in cast}
    return ResolvedTeam(rig, [chosen[seat.name] for seat, _ in drafts], env, {})


def one_more(
    rig: Rig, team: Team, seats: Sequence[Seat], pod: str, name: str, given: Mapping[str, Any], pick: Pick
) -> ResolvedTeam:
    if len(seats) >= MAX_SEATS:
        raise RigError(f"{rig.name} already has {MAX_SEATS:,} seats, which is the limit. Remove one first.")
    roles = prompts.roles(rig.rules.prompts)
    in_pod = next((seat.role for seat in seats if seat.pod == pod and seat.is_agent), None)
    member = teams.given_member(
        team, {"id": rig_name(name, Path()), "role": None if name in roles else in_pod, **given}, roles
    )
    role = draft(rig, team, roles, rig_name(pod, Path()), name, member).role
    own = {*given, *(team.roles[role].model_fields_set if role in SET_UP_LIKE and role in team.roles else ())}
    for other_pod, other_name, other in teams.members(team, roles):
        alike = draft(rig, team, roles, other_pod, other_name, other).role == SET_UP_LIKE.get(role, role)
        if alike and ("runtime" not in own or member.runtime == other.runtime):
            # Another model may be of another family.
            other = other.model_copy(update={"family": None}) if "model" in own else other
            member = other.model_copy(update={key: getattr(member, key) for key in own} | {"role": role})
            break
    rig = (
        rig._replace(source=rig.source._replace(runtime=None))
        if "runtime" in given and rig.source.runtime != "scripted"
        else rig
    )
    return cast_seats(rig, [(draft(rig, team, roles, pod, name, member), member)], seats, pick)


def digest(env: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(env.items())).encode()).hexdigest()[:12] if env else ""


def variables(rig: Rig, seat: Seat) -> dict[str, str]:
    """A seat's `env` from this host's copy of the team file, since the values never pass through the store."""
    team = load_if_there(rig.source, Path(rig.repo))
    roles = prompts.roles(rig.rules.prompts)
    drafts = [(draft(rig, team, roles, pod, local, one), one.env) for pod, local, one in teams.members(team, roles)]
    alike = [pair for pair in drafts if pair[0].role == SET_UP_LIKE.get(seat.role, seat.role)]
    for _, env in [pair for pair in drafts if pair[0].name == seat.name] or alike:
        return env
    raise RigError(f"its `env` is in the team file, and {seat.host} has none at {rig.source.word}. Push or copy it")


def as_written(rig: Rig, repo: Path) -> tuple[Rig, list[Seat]]:
    """The rig and its seats with the settings of this host's copy of the team file, as far as credentials go."""
    team = load_if_there(rig.source, repo)
    roles = prompts.roles(rig.rules.prompts)
    decider = team.runtimes.get(team.decider.runtime) if team.decider else None
    rules = rig.rules._replace(
        vars=team.vars,
        check=team.check,
        hidden_check=team.hidden_check,
        setup=team.worktree.setup,
        teardown=team.worktree.teardown,
        witness=Witness(url=team.witness.url if team.witness else None),
        decider=Decider(
            url=team.decider.url if team.decider else None, command=tuple(decider.command if decider else ())
        ),
    )
    members = list(teams.members(team, roles))
    members += [(role, role, teams.given_member(team, {"id": role, "role": role}, roles)) for role in team.roles]
    return rig._replace(rules=rules), [draft(rig, team, roles, *member) for member in members]


def draft(rig: Rig, team: Team, roles: list[str], pod: str, local: str, member: Member) -> Seat:
    known = [*runtimes.BUILT_IN, *team.runtimes, "auto"]
    taken = set(team.runtimes) & {*runtimes.BUILT_IN, *runtimes.ALIASES, "auto"}
    if taken:
        raise BadInput(f"{rig.source.word}: the runtime {listed(taken)} is built in. Give yours another name.")
    runtime = runtimes.ALIASES.get(member.runtime, member.runtime)
    if runtime not in known:
        raise BadInput(f"{member._where}: there is no runtime {runtime}. {suggest(runtime, known)}")
    if (member.command is not None) and runtime != "terminal":
        raise BadInput(f"{member._where}: command is for `runtime: terminal`. For an agent, use args or runtimes.")
    forced = rig.source.runtime and runtimes.ALIASES.get(rig.source.runtime, rig.source.runtime)
    if forced and forced not in known:
        raise BadInput(f"There is no runtime {forced}. {suggest(forced, known)}")
    if forced and runtime not in (forced, "terminal"):
        # These were written for another CLI. A rehearsal keeps the families, so that reviews go the same way.
        family = member.family or (runtime != "auto" and runtimes.family(runtime, member.model)) or None
        dropped: dict[str, Any] = {
            "model": None,
            "effort": None,
            "args": [],
            "screen": {},
            "family": family if forced == "scripted" else None,
        }
        runtime = forced
        member = member.model_copy(update=dropped)
    role = member.role or ""
    if role not in roles and runtime != "terminal":
        raise BadInput(f"{member._where}: {prompts.unknown_role(role, roles)}")
    spec = SeatSpec(
        model=member.model,
        effort=member.effort,
        args=tuple(member.args),
        permissions=member.permissions or team.permissions,
        headless=member.mode == "headless" and runtime not in ("terminal", "scripted"),
        command=("/bin/sh", "-c", member.command) if isinstance(member.command, str) else tuple(member.command or ()),
        screen=member.screen,
        env_digest=digest(member.env),
        host=member.host,
        sandbox=member.sandbox,
        wrap=tuple(member.wrap),
        write_roots=tuple(member.write_roots),
        secrets=tuple(member.secrets),
        own_skills=tuple(member.skills or ()),
        instructions="\n\n".join(read_text(Path(name)).strip() for name in member.instructions),
        mcp={name: Server((*one.command, *one.args), one.env, one.url) for name, one in member.mcp.items()},
        after=tuple(member.after),
        forgets=member.restore == "fresh",
        startup=tuple(Greeting(accept(one.send, "start-up message"), tuple(one.on)) for one in member.startup),
    )
    custom = team.runtimes.get(runtime)
    if custom:
        own: dict[str, Any] = {
            "command": tuple(custom.command),
            "resume": tuple(custom.resume),
            "screen": custom.screen | member.screen,
        }
        spec = spec._replace(quit=custom.quit, interrupt=custom.interrupt, hooks=custom.hooks, **own)
        if not (spec.hooks or spec.headless or "ready" in spec.screen):
            advice = f"Give runtimes.{runtime} screen.ready, or hooks: true"
            raise BadInput(f"{member._where}: nothing would show when it is safe to type into {runtime}. {advice}.")
    if spec.headless and spec.permissions == "ask":
        raise BadInput(f"{member._where}: a headless seat has no dialogs to ask in. Change its mode or permissions.")
    return Seat(f"{pod}-{local}@{rig.name}", rig.name, pod, local, role, runtime, member.family or "", spec)
