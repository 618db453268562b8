"""From a word on the command line to the rig and seats that it describes. Changes nothing."""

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
from supervisor.model.settings import Decider, Witness
from supervisor.model.steps import Choice, Step
from supervisor.model.text import listed, suggest
from supervisor.rules import steps
from supervisor.spec import prompts, shipped
from supervisor.spec import team as teams
from supervisor.spec.schema import MAX_SEATS, Member, Team
from supervisor.spec.values import MAX_NAME, NAME
from supervisor.teams import inheriting, rig_settings
from supervisor.teams.member_seats import build_seat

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
        runtime = runtimes.of(chosen)
        made = steps.as_step(chosen, attempts=step.attempts)
        picked.append(made._replace(runs_any_family=not runtime.family, takes_model=runtime.takes_model()))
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
    example = inheriting.fitted(example)
    if "model" in own_keys:  # Another model may be of another family.
        example = example.model_copy(update={"family": None})
    if own_keys & {"model", "effort"}:  # The example's list is not this seat's.
        own_model = member.model if "model" in own_keys and isinstance(member.model, str) else None
        example = inheriting.on_one_step(example, own_model)
    copy = example.model_copy(update={key: getattr(member, key) for key in own_keys} | {"role": role})
    copy._layers = ()  # They are the example's, and have been seen to.
    return copy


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
