"""From a word on the command line to the rig and seats that it describes. Changes nothing."""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from supervisor import runtimes
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput, RigError
from supervisor.model.names import SHEPHERD, WITNESS
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.seats import Seat
from supervisor.model.settings import Decider, Greeting, SeatSpec, Server, Witness
from supervisor.model.steps import Choice, Step
from supervisor.model.text import accept, listed, suggest
from supervisor.rules import accounts, steps
from supervisor.spec import prompts, shipped
from supervisor.spec import steps as written_steps
from supervisor.spec import team as teams
from supervisor.spec.document import read_text
from supervisor.spec.schema import MAX_SEATS, Member, Team
from supervisor.spec.steps import WrittenStep
from supervisor.spec.values import MAX_NAME, NAME, as_words
from supervisor.teams import rig_settings

REPOSITORY_KEYS = (
    "trunk",
    "check",
    "check_timeout",
    "hidden_check",
    "worktree",
    "guard",
    "culture_file",
    "notify",
    "sources",
)
LANDING_KEYS = ("via", "server", "push", "strategy", "auto_merge", "required_bots")
# A temporary seat takes its settings from a member of another role.
SET_UP_LIKE = {WITNESS: "reviewer", SHEPHERD: "implementer"}
JUDGES = ("reviewer", "qa", "test-author")


# Fills in a seat's runtime and family, given its variables and the families to avoid.
Pick = Callable[[Seat, Mapping[str, str], Counter[str]], Seat]


class ResolvedTeam(NamedTuple):
    """A rig and its seats as they should be, before they are stored."""

    rig: Rig
    seats: list[Seat]
    env: dict[str, dict[str, str]]  # What the file gives each seat.
    detected: dict[str, Any]
    stored: Rig | None = None  # The rig to keep, where `rig` has values that are only for these seats' prompts.
    warnings: Sequence[str] = ()


def usable_repo(repo: Path | None, folder: Path | None) -> Git:
    """Open the repository, or refuse a folder in which no team can run."""
    if repo is None:
        raise RigError(f"{folder} is not in a git repository. Go to one, or make one with: git init")
    git = Git(repo)
    if not git.commit("HEAD") and not git.refs("refs/heads"):
        raise RigError(f"{repo} has no commits, and worktrees need one. Run: git commit --allow-empty -m Start")
    return git


def load(source: Source, repo: Path) -> Team:
    """Load a team file or a template. A template takes what concerns the repository from its rig.yaml."""
    if source.word not in shipped.teams():
        return teams.load(Path(source.word), repo=repo)
    team = teams.load(shipped.teams()[source.word])
    if not (repo / "rig.yaml").is_file():
        return team
    repo_team = teams.load(repo / "rig.yaml")
    land = team.land.model_copy(update={key: getattr(repo_team.land, key) for key in LANDING_KEYS})
    return team.model_copy(update={"land": land, **{key: getattr(repo_team, key) for key in REPOSITORY_KEYS}})


def load_if_there(source: Source, repo: Path) -> Team:
    """Load a team file or a template, or return an empty team if there is neither."""
    return load(source, repo) if source.word in shipped.teams() or Path(source.word).is_file() else Team()


def rig_name(given: str | None, repo: Path) -> str:
    """Check the name that was given, or make one from the repository's folder."""
    if given is None:
        return re.sub(r"[^A-Za-z0-9_]+", "-", repo.name).strip("-")[:MAX_NAME] or "rig"
    if not re.fullmatch(NAME, given):
        raise BadInput(f"{given!r} is not a name. Use up to {MAX_NAME} letters, digits, _ and -.")
    return given


def resolve_team(
    source: Source, name: str | None, git: Git, pick: Pick, known_trunk: str | None = None
) -> ResolvedTeam:
    """Work out the rig and the seats that a team file or a template describes."""
    team = load(source, git.path)
    settings, detected = rig_settings.rules(team, git, source, known_trunk)
    rig = Rig(rig_name(name or team.name, git.path), str(git.path), RigState.UP, settings, source, 0, time.time())
    roles = prompts.roles(settings.prompts)
    members = _seats_of_members(rig, team, roles)
    if not members:
        advice = f"Add pods to it, or add `extends:` and one of {listed(shipped.teams())}"
        raise BadInput(f"{source.word} has no seats. {advice}.")
    for role in team.roles:
        if role not in roles:
            raise BadInput(f"{source.word}: roles: {prompts.unknown_role(role, roles)}")
    resolved = choose_runtimes(rig, _with_start_order(members), (), pick)
    return resolved._replace(detected=detected, warnings=team._warnings)


def _seats_of_members(rig: Rig, team: Team, roles: list[str]) -> list[tuple[Seat, Member]]:
    return [
        (build_seat(rig, team, roles, pod, name, member), member) for pod, name, member in teams.members(team, roles)
    ]


def _with_start_order(members: list[tuple[Seat, Member]]) -> list[tuple[Seat, Member]]:
    """Turn each `after` into full names of seats. A member with a count stands for all its seats."""
    seats_called: dict[str, list[str]] = {}
    for seat, member in members:
        for name in {seat.local_name, seat.member, member.id, f"{seat.pod}-{member.id}"}:
            seats_called.setdefault(name, []).append(seat.name)
    ordered = []
    for seat, member in members:
        after = []
        for given in member.after:
            name = given.replace(".", "-", 1)
            if name not in seats_called:
                raise BadInput(f"{member._where}: after: there is no seat {name}. {suggest(name, seats_called)}")
            after += seats_called[name]
        ordered.append((seat._replace(spec=seat.spec._replace(after=tuple(after))), member))
    try:
        TopologicalSorter({seat.name: seat.spec.after for seat, _ in ordered}).prepare()
    except CycleError as error:
        raise BadInput(f"These seats each start after the next: {listed(error.args[1])}. Remove one `after`.") from None
    return ordered


def choose_runtimes(rig: Rig, members: list[tuple[Seat, Member]], present: Sequence[Seat], pick: Pick) -> ResolvedTeam:
    """Give each new seat its runtime and family. Judges go last, so as to differ from the builders."""
    env = {seat.name: member.env for seat, member in members}
    new_seats = [seat for seat, _ in members]
    has_several_reviewers = sum(seat.role == "reviewer" for seat in (*present, *new_seats)) > 1
    chosen = list(present)
    for seat in sorted(new_seats, key=lambda seat: seat.role in JUDGES):
        avoid = _families_to_avoid(seat, chosen, has_several_reviewers)
        chosen.append(_with_each_step_picked(seat, env[seat.name], avoid, pick))
    by_name = {seat.name: seat for seat in chosen}
    return ResolvedTeam(rig, [by_name[seat.name] for seat in new_seats], env, {})


def _with_each_step_picked(seat: Seat, env: Mapping[str, str], avoid: Counter[str], pick: Pick) -> Seat:
    picked: list[Step] = []
    for step, at_step in zip(seat.steps, steps.at_each_step([seat]), strict=True):
        chosen = pick(at_step, env, avoid)
        runs_any_family = not runtimes.of(chosen).family
        picked.append(steps.as_step(chosen, runs_any_family=runs_any_family, attempts=step.attempts))
    distinct = tuple(step for step, _ in groupby(picked))  # With --runtime, steps can come to be the same.
    return steps.with_steps(seat, distinct, Choice())


def _families_to_avoid(seat: Seat, chosen: Sequence[Seat], has_several_reviewers: bool) -> Counter[str]:
    """Weigh how much speaks against each family for this seat.

    With several reviewers, every family can be reviewed by another, so each role is spread over the families.
    """
    avoid = Counter[str]()
    if has_several_reviewers and seat.role in ("implementer", *JUDGES):
        avoid.update(other.family for other in chosen if other.role == seat.role)
    builders = [other for other in chosen if other.role == "implementer"]
    if seat.role in JUDGES and len({_families(other) for other in builders}) == 1:
        avoid.update(dict.fromkeys(_families(builders[0]), MAX_SEATS))
    return avoid


def _families(seat: Seat) -> frozenset[str]:
    return frozenset(step.family for step in steps.of(seat))


def resolve_extra_seat(
    rig: Rig, team: Team, seats: Sequence[Seat], pod: str, name: str, given: Mapping[str, Any], pick: Pick
) -> ResolvedTeam:
    """Work out one seat that the team file does not list. It is set up like the first member of its role."""
    if len(seats) >= MAX_SEATS:
        raise RigError(f"{rig.name} already has {MAX_SEATS:,} seats, which is the limit. Remove one first.")
    roles = prompts.roles(rig.rules.prompts)
    role_in_pod = next((seat.role for seat in seats if seat.pod == pod and seat.is_agent), None)
    settings = {"id": rig_name(name, Path()), "role": None if name in roles else role_in_pod, **given}
    member = teams.given_member(team, settings, roles)
    role = build_seat(rig, team, roles, rig_name(pod, Path()), name, member).role
    own_keys = set(given)
    if role in SET_UP_LIKE and role in team.roles:
        own_keys |= team.roles[role].model_fields_set
    for other_pod, other_name, other in teams.members(team, roles):
        has_role = build_seat(rig, team, roles, other_pod, other_name, other).role == SET_UP_LIKE.get(role, role)
        if has_role and ("runtime" not in own_keys or member.runtime == other.runtime):
            member = _set_up_like(other, member, own_keys, role)
            break
    if "runtime" in given and rig.source.runtime != "scripted":
        rig = rig._replace(source=rig.source._replace(runtime=None))
    return choose_runtimes(rig, [(build_seat(rig, team, roles, pod, name, member), member)], seats, pick)


def _set_up_like(example: Member, member: Member, own_keys: set[str], role: str) -> Member:
    """Copy the example, but keep what the new member sets for itself."""
    if "model" in own_keys:  # Another model may be of another family.
        example = example.model_copy(update={"family": None})
    if own_keys & {"model", "effort"}:  # The example's list is not this seat's.
        first = written_steps.of_member(example)[0]
        example = example.model_copy(update={key: getattr(first, key) for key in written_steps.LISTABLE})
    return example.model_copy(update={key: getattr(member, key) for key in own_keys} | {"role": role})


def digest(env: Mapping[str, str]) -> str:
    """Return a short hash of a seat's variables, which is stored in place of their values."""
    return hashlib.sha256(repr(sorted(env.items())).encode()).hexdigest()[:12] if env else ""


def variables(rig: Rig, seat: Seat) -> dict[str, str]:
    """Read a seat's `env` from this host's copy of the team file, since the values never pass through the store."""
    team = load_if_there(rig.source, Path(rig.repo))
    members = _seats_of_members(rig, team, prompts.roles(rig.rules.prompts))
    for listed_seat, member in members:
        if listed_seat.name == seat.name:
            return member.env
    for listed_seat, member in members:
        if listed_seat.role == SET_UP_LIKE.get(seat.role, seat.role):
            return member.env
    raise RigError(f"its `env` is in the team file, and {seat.host} has none at {rig.source.word}. Push or copy it")


def as_written(rig: Rig, repo: Path) -> tuple[Rig, list[Seat]]:
    """Return the rig and its seats with the credentials that this host's copy of the team file gives them."""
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
    return rig._replace(rules=rules), [build_seat(rig, team, roles, *member) for member in members]


def build_seat(rig: Rig, team: Team, roles: list[str], pod: str, name: str, member: Member) -> Seat:
    """Make the seat for one member of a team file, at its first step. Its runtimes may still be `auto`."""
    written = [_with_runtime(rig, team, member, step) for step in written_steps.of_member(member)]
    role = member.role or ""
    if role not in roles and written[0].runtime != "terminal":
        raise BadInput(f"{member._where}: {prompts.unknown_role(role, roles)}")
    seats = []
    for step in written:
        spec = _seat_spec(team, member, step)
        if step.runtime in team.runtimes:
            spec = _with_custom_runtime(spec, team, member, step.runtime)
        if spec.headless and spec.permissions == "ask":
            advice = "Change its mode or permissions"
            raise BadInput(f"{member._where}: a headless seat has no dialogs to ask in. {advice}.")
        seats.append(Seat(f"{pod}-{name}@{rig.name}", rig.name, pod, name, role, step.runtime, step.family or "", spec))
    all_steps = [steps.as_step(seat, attempts=step.attempts) for seat, step in zip(seats, written, strict=True)]
    return seats[0]._replace(steps=tuple(all_steps))


def _with_runtime(rig: Rig, team: Team, member: Member, step: WrittenStep) -> WrittenStep:
    """Return a step on the runtime that it names, or that --runtime forces."""
    known = [*runtimes.NAMES, *team.runtimes, "auto"]
    taken = set(team.runtimes) & set(runtimes.RESERVED)
    if taken:
        raise BadInput(f"{rig.source.word}: the runtime {listed(taken)} is built in. Give yours another name.")
    aliases = {alias: name for alias, name in runtimes.ALIASES.items() if alias not in team.runtimes}
    runtime = aliases.get(step.runtime, step.runtime)
    if runtime not in known:
        raise BadInput(f"{member._where}: there is no runtime {runtime}. {suggest(runtime, known)}")
    if member._has_own_command and not {"terminal", "acp"} & {one.runtime for one in written_steps.of_member(member)}:
        advice = "For another agent, use args or runtimes"
        raise BadInput(f"{member._where}: command is for `runtime: terminal` and `runtime: acp`. {advice}.")
    step = step._replace(runtime=runtime)
    if not rig.source.runtime:
        return step
    forced = aliases.get(rig.source.runtime, rig.source.runtime)
    if forced not in known:
        raise BadInput(f"There is no runtime {forced}. {suggest(forced, known)}")
    if runtime in (forced, "terminal"):
        return step
    # A rehearsal keeps the families, so that reviews go the same way.
    family = _written_family(step) if forced == "scripted" else None
    # These settings were written for another CLI.
    return step._replace(runtime=forced, model=None, effort=None, args=[], screen={}, family=family)


def _written_family(step: WrittenStep) -> str | None:
    if step.family:
        return step.family
    if step.runtime == "auto":
        return None
    return runtimes.family(step.runtime, step.model) or None


def _command(member: Member, runtime: str) -> tuple[str, ...]:
    """Return the command of a terminal, which a shell may read, or of an agent that speaks ACP."""
    command = member.command or ()
    if runtime == "terminal" and member._has_own_command:
        return ("/bin/sh", "-c", command) if isinstance(command, str) else tuple(command)
    if runtime != "acp":
        return ()
    try:
        words = tuple(as_words(command))
    except ValueError as error:
        raise BadInput(f"{member._where}: its command cannot be read. {error}.") from None
    if not words:
        advice = "Give it in the team file, for the member or under `defaults`, as in `command: my-agent --acp`"
        raise BadInput(f"{member._where}: `runtime: acp` needs the command that starts the agent. {advice}.")
    return words


def _seat_spec(team: Team, member: Member, step: WrittenStep) -> SeatSpec:
    over_acp = step.runtime in runtimes.OVER_ACP and step.runtime not in team.runtimes
    return SeatSpec(
        model=step.model,
        effort=step.effort,
        args=tuple(step.args),
        permissions=member.permissions or team.permissions,
        headless=member.mode == "headless" and step.runtime not in ("terminal", "scripted") and not over_acp,
        # Whether an ACP agent may start depends on the team's setting. Any other follows that without a relaunch.
        guard=member.guard and not (over_acp and team.guard is None),
        command=_command(member, step.runtime),
        screen=step.screen,
        env_digest=digest(member.env),
        login=digest(accounts.login_variables(member.env, member.secrets)),
        host=member.host,
        sandbox=member.sandbox,
        wrap=tuple(member.wrap),
        write_roots=tuple(member.write_roots),
        secrets=tuple(member.secrets),
        own_skills=tuple(member.skills or ()),
        instructions="\n\n".join(read_text(Path(name)).strip() for name in member.instructions),
        mcp={name: Server((*mcp.command, *mcp.args), mcp.env, mcp.url) for name, mcp in member.mcp.items()},
        after=tuple(member.after),
        forgets=member.restore == "fresh",
        startup=tuple(Greeting(accept(step.send, "start-up message"), tuple(step.on)) for step in member.startup),
    )


def _with_custom_runtime(spec: SeatSpec, team: Team, member: Member, runtime: str) -> SeatSpec:
    """Add what the team file says of a runtime of its own."""
    custom = team.runtimes[runtime]
    spec = spec._replace(
        command=tuple(custom.command),
        resume=tuple(custom.resume),
        screen=custom.screen | spec.screen,
        quit=custom.quit,
        interrupt=custom.interrupt,
        hooks=custom.hooks,
    )
    if not (spec.hooks or spec.headless or "ready" in spec.screen):
        advice = f"Give runtimes.{runtime} screen.ready, or hooks: true"
        raise BadInput(f"{member._where}: nothing would show when it is safe to type into {runtime}. {advice}.")
    return spec
