"""Loading team files, with what they extend, and flows."""

import os
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from supervisor.model.errors import BadInput
from supervisor.model.text import suggest
from supervisor.spec import flows, prompts, shipped
from supervisor.spec.document import Document, fold
from supervisor.spec.openrig import conversion
from supervisor.spec.schema import MAX_SEATS, Member, Pod, Section, Team, validate

MAX_EXTENDS = 16
SectionType = TypeVar("SectionType", bound=Section)


def load(path: Path, children: tuple[Path, ...] = (), repo: Path | None = None) -> Team:
    """Load a team file, over the one that it extends. `children` are the files that led here by extending it."""
    document = Document(path)
    if conversion.recognises(document):
        team = conversion.translate(document, prompts.roles(prompts.overrides(repo) if repo else {}))
        _refuse_too_many_seats(path, team.pods)
        return team
    team = validate(Team, document)
    _make_paths_absolute(team, path.parent)
    _refuse_too_many_seats(path, team.pods)
    _check_pods(team, document)
    if not team.extends:
        return _with_flows_checked(team, team, document)
    parent = _parent_file(team.extends, document, children)
    base = load(parent, (*children, path.resolve()), repo)
    # A pod replaces the inherited one of the same name; with no members, it drops it.
    pods = {pod.id: pod for pod in (*base.pods, *team.pods)}
    _refuse_too_many_seats(path, list(pods.values()))
    merged = _overlay(base, team).model_copy(update={"pods": list(pods.values()), "name": team.name})
    merged.roles = {role: _overlay(base.roles.get(role, given), given) for role, given in merged.roles.items()}
    return _with_flows_checked(merged, team, document)


def _check_pods(team: Team, document: Document) -> None:
    """Refuse two pods of one name, and note where each member stands in the file."""
    seen = set()
    for number, pod in enumerate(team.pods):
        if pod.id in seen:
            where = document.where(["pods", number])
            raise BadInput(f"{where}: there are two pods named {pod.id}. Join or rename them.")
        seen.add(pod.id)
        for position, member in enumerate(pod.members):
            member._where = document.where(["pods", number, "members", position])


def _parent_file(extends: str, document: Document, children: tuple[Path, ...]) -> Path:
    where = document.where(["extends"])
    parent = shipped.teams().get(extends.strip().lower()) or Path(os.path.realpath(document.path.parent / extends))
    if not os.path.isfile(parent):
        raise BadInput(f"{where}: {extends} is neither a template nor a file. {suggest(extends, shipped.teams())}")
    if parent in (document.path.resolve(), *children) or len(children) >= MAX_EXTENDS:
        raise BadInput(
            f"{where}: extends goes round in a circle, or through more than {MAX_EXTENDS} files. Remove one."
        )
    return parent


def _make_paths_absolute(team: Team, folder: Path) -> None:
    """Resolve the files that a team file names against its folder."""

    def absolute(name: str) -> str:
        return os.path.abspath(folder / os.path.expanduser(name))

    if team.culture_file:
        team.culture_file = absolute(team.culture_file)
    for given in (team.defaults, *team.roles.values(), *(member for pod in team.pods for member in pod.members)):
        if given.instructions:
            given.instructions = list(map(absolute, given.instructions))
        if given.skills:
            given.skills = [absolute(name) if "/" in name else name for name in given.skills]


def _with_flows_checked(merged: Team, own: Team, document: Document) -> Team:
    known = {*shipped.flows(), *merged.flows}
    if own.flow and own.flow not in known:
        raise BadInput(f"{document.where(['flow'])}: there is no flow {own.flow}. {suggest(own.flow, known)}")
    for name, flow in own.flows.items():
        flows.check(name, flow, known, partial(_place_of_stage, document, name))
    stages = {stage.name for flow in all_flows(merged).values() for stage in flow} if own.queue.wip else set()
    for name in own.queue.wip or ():
        if name not in stages:
            raise BadInput(
                f"{document.where(['queue', 'wip', name])}: there is no stage {name}. {suggest(name, stages)}"
            )
    return merged


def _place_of_stage(document: Document, flow: str, position: int) -> str:
    if ("flows", fold(flow), "stages") in document.lines:
        return document.where(["flows", flow, "stages", position])
    return document.where(["flows", flow, position])


def all_flows(team: Team) -> dict[str, flows.Stages]:
    return flows.built_in() | {name: flows.stages(flow) for name, flow in team.flows.items()}


def _refuse_too_many_seats(path: Path, pods: list[Pod]) -> None:
    count = sum(member.count or 1 for pod in pods for member in pod.members)
    if count > MAX_SEATS:
        raise BadInput(f"{path} has {count:,} seats, over the limit of {MAX_SEATS:,}. Use fewer.")


def _overlay(base: SectionType, top: SectionType) -> SectionType:
    """Return `base` with every key that `top` sets."""
    changes: dict[str, Any] = {}
    for key in top.model_fields_set:
        old = getattr(base, key)
        new = getattr(top, key)
        if isinstance(new, Section) and old:
            changes[key] = _overlay(old, new)
        elif isinstance(new, dict) and old:
            changes[key] = old | new
        else:
            changes[key] = new
    return base.model_copy(update=changes)


def _with_defaults(team: Team, given: Member, roles: Collection[str]) -> Member:
    """Return a member's own settings, over its role's, over everyone's."""
    usual = given.id.lower() if given.id.lower() in roles else "implementer"
    terminal = (given if "runtime" in given.model_fields_set else team.defaults).runtime == "terminal"
    role = given.role or ("terminal" if terminal else usual)
    shared = _overlay(team.defaults, team.roles[role]) if role in team.roles else team.defaults
    settings = {key: getattr(shared, key) for key in shared.model_fields_set}
    member = _overlay(Member(id=given.id).model_copy(update=settings | {"role": role}), given)
    member.role = role
    member._where = given._where
    member._has_own_command = given.command is not None
    member._layers = (team.defaults, team.roles[role], given) if role in team.roles else (team.defaults, given)
    return member


def given_member(team: Team, settings: dict[str, Any], roles: Collection[str]) -> Member:
    """Make a member from a command's options, with the team's defaults."""
    try:
        given = Member.model_validate(settings)
    except ValidationError as failure:
        raise BadInput(f"{failure.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    given._where = given.id
    return _with_defaults(team, given, roles)


def members(team: Team, roles: Collection[str] = ()) -> Iterator[tuple[str, str, Member]]:
    """Yield each seat's pod, its name in the pod, and its settings over the team's defaults."""
    seen = set()
    for pod in team.pods:
        for given in pod.members:
            member = _with_defaults(team, given, roles)
            names = [f"{given.id}-{number + 1}" for number in range(given.count)] if given.count else [given.id]
            for name in names:
                # Without regard to case, as a seat's name is also a folder's and a branch's.
                seat = f"{pod.id}-{name}".lower()
                if seat in seen:
                    raise BadInput(f"{given._where}: there are two seats named {pod.id}-{name}. Rename one.")
                seen.add(seat)
                yield pod.id, name, member
