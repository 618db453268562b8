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
S = TypeVar("S", bound=Section)


def load(path: Path, children: tuple[Path, ...] = (), repo: Path | None = None) -> Team:
    document = Document(path)
    if conversion.recognises(document):
        team = conversion.translate(document, prompts.roles(prompts.overrides(repo) if repo else {}))
        _refuse_crowd(path, team.pods)
        return team
    team = validate(Team, document)
    _anchor(team, path.parent)
    _refuse_crowd(path, team.pods)
    first: dict[str, int] = {}
    for number, pod in enumerate(team.pods):
        if first.setdefault(pod.id, number) != number:
            raise BadInput(
                f"{document.where(['pods', number])}: there are two pods named {pod.id}. Join or rename them."
            )
        for place, member in enumerate(pod.members):
            member._where = document.where(["pods", number, "members", place])
    if not team.extends:
        return _with_flows_checked(team, team, document)
    parent = shipped.teams().get(team.extends.strip().lower()) or (path.parent / team.extends).resolve()
    if not parent.is_file():
        advice = suggest(team.extends, shipped.teams())
        raise BadInput(f"{document.where(['extends'])}: {team.extends} is neither a template nor a file. {advice}")
    if parent in (path.resolve(), *children) or len(children) >= MAX_EXTENDS:
        problem = f"goes round in a circle, or through more than {MAX_EXTENDS} files"
        raise BadInput(f"{document.where(['extends'])}: extends {problem}. Remove one.")
    base = load(parent, (*children, path.resolve()), repo)
    # A pod replaces the inherited one of the same name; with no members, it drops it.
    pods = {pod.id: pod for pod in (*base.pods, *team.pods)}
    _refuse_crowd(path, list(pods.values()))
    whole = _overlay(base, team).model_copy(update={"pods": list(pods.values()), "name": team.name})
    whole.roles = {role: _overlay(base.roles.get(role, given), given) for role, given in whole.roles.items()}
    return _with_flows_checked(whole, team, document)


def _anchor(team: Team, folder: Path) -> None:
    """Files are named from the folder of the team file that names them."""

    def found(name: str) -> str:
        return os.path.abspath(folder / os.path.expanduser(name))

    if team.culture_file:
        team.culture_file = found(team.culture_file)
    for given in (team.defaults, *team.roles.values(), *(member for pod in team.pods for member in pod.members)):
        if given.instructions:
            given.instructions = list(map(found, given.instructions))
        if given.skills:
            given.skills = [found(name) if "/" in name else name for name in given.skills]


def _with_flows_checked(whole: Team, own: Team, document: Document) -> Team:
    known = {*shipped.flows(), *whole.flows}
    if own.flow and own.flow not in known:
        raise BadInput(f"{document.where(['flow'])}: there is no flow {own.flow}. {suggest(own.flow, known)}")
    for name, flow in own.flows.items():
        flows.check(name, flow, known, partial(_place_of_stage, document, name))
    stages = {stage.name for flow in all_flows(whole).values() for stage in flow} if own.queue.wip else set()
    for name in own.queue.wip or ():
        if name not in stages:
            raise BadInput(
                f"{document.where(['queue', 'wip', name])}: there is no stage {name}. {suggest(name, stages)}"
            )
    return whole


def _place_of_stage(document: Document, flow: str, position: int) -> str:
    listed = ("flows", fold(flow), "stages") in document.lines
    return document.where(["flows", flow, *["stages"] * listed, position])


def all_flows(team: Team) -> dict[str, flows.Stages]:
    return flows.built_in() | {name: flows.stages(flow) for name, flow in team.flows.items()}


def _refuse_crowd(path: Path, pods: list[Pod]) -> None:
    count = sum(member.count or 1 for pod in pods for member in pod.members)
    if count > MAX_SEATS:
        raise BadInput(f"{path} has {count:,} seats, over the limit of {MAX_SEATS:,}. Use fewer.")


def _overlay(base: S, top: S) -> S:
    """`base` with every key that `top` sets."""
    changes: dict[str, Any] = {}
    for key in top.model_fields_set:
        old = getattr(base, key)
        new = getattr(top, key)
        changes[key] = (
            _overlay(old, new) if isinstance(new, Section) and old else old | new if isinstance(new, dict) else new
        )
    return base.model_copy(update=changes)


def _with_defaults(team: Team, given: Member, roles: Collection[str]) -> Member:
    """Its own settings, over its role's, over everyone's."""
    usual = given.id.lower() if given.id.lower() in roles else "implementer"
    terminal = (given if "runtime" in given.model_fields_set else team.defaults).runtime == "terminal"
    role = given.role or ("terminal" if terminal else usual)
    shared = _overlay(team.defaults, team.roles[role]) if role in team.roles else team.defaults
    settings = {key: getattr(shared, key) for key in shared.model_fields_set}
    member = _overlay(Member(id=given.id).model_copy(update=settings | {"role": role}), given)
    member.role = role
    member._where = given._where
    return member


def given_member(team: Team, settings: dict[str, Any], roles: Collection[str]) -> Member:
    """From a command's options rather than from the file."""
    try:
        given = Member.model_validate(settings)
    except ValidationError as failure:
        raise BadInput(f"{failure.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    given._where = given.id
    return _with_defaults(team, given, roles)


def members(team: Team, roles: Collection[str] = ()) -> Iterator[tuple[str, str, Member]]:
    """Each seat's pod, its name in the pod, and its settings over the team's defaults."""
    seen = set()
    for pod in team.pods:
        for given in pod.members:
            member = _with_defaults(team, given, roles)
            for name in [f"{given.id}-{n + 1}" for n in range(given.count)] if given.count else [given.id]:
                # Without regard to case, as a seat's name is also a folder's and a branch's.
                seat = f"{pod.id}-{name}".lower()
                if seat in seen:
                    raise BadInput(f"{given._where}: there are two seats named {pod.id}-{name}. Rename one.")
                seen.add(seat)
                yield pod.id, name, member
