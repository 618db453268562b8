"""Converting an OpenRig team file into one of rig's."""

import re
import shlex
import unicodedata
from collections.abc import Collection
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import ValidationError

from supervisor.model.errors import BadInput
from supervisor.model.names import WITNESS
from supervisor.spec.document import Document, fold
from supervisor.spec.openrig import agents
from supervisor.spec.openrig.reader import Keys, TeamFiles, shown
from supervisor.spec.schema import MAX_SEATS, Member, Pod, Team
from supervisor.spec.values import MAX_NAME, NAME

RUNTIMES = ("claude-code", "claude", "codex", "gemini", "pi", "opencode", "terminal", "scripted", "auto")
GENERAL = "member"
ROLES = {
    **dict.fromkeys(("impl", "implementer", "implementor", "coder", "builder", "dev", "developer"), "implementer"),
    **dict.fromkeys(("reviewer", "review"), "reviewer"),
    **dict.fromkeys(("lead", "orchestrator", "orch"), "lead"),
    "qa": "qa",
    "testauthor": "test-author",
}
PERMISSIONS = {"builtin:locked": "ask", "builtin:standard": "workspace", "builtin:yolo": "unrestricted"}
RESTORE = {"resume_if_possible": "resume", "relaunch_fresh": "fresh", "checkpoint_only": "fresh"}
REASONS = {
    "cwd": "each seat works in a git worktree of its own",
    "workspace": "a rig works on the one repository that it is started in",
    "services": "start them yourself before the team",
    "continuity_policy": "rig hands over to a fresh conversation when a context fills",
}
HARMLESS_IF_EMPTY = ("subagents", "plugins", "hooks", "files", "profiles", "startup", "imports", "resources")


def recognises(document: Document) -> bool:
    """Say whether a document is an OpenRig team file."""

    def under(data: Any, key: str) -> list[Any]:
        return [value for name, value in data.items() if fold(name) == key] if isinstance(data, dict) else []

    def entries(data: Any, key: str) -> list[Any]:
        return [entry for value in under(data, key) if isinstance(value, list) for entry in value]

    members = (member for pod in entries(document.data, "pods") for member in entries(pod, "members"))
    return bool(under(document.data, "version")) and any(under(member, "agent_ref") for member in members)


def translate(document: Document, roles: Collection[str]) -> Team:
    """Convert an OpenRig team file. What rig cannot act on ends up in the team's warnings."""
    reading = TeamFiles()
    top = reading.add(document)
    top.take("version")
    pods_and_members = [(pod, pod.sections("members", MAX_SEATS)) for pod in top.sections("pods", MAX_SEATS)]
    count = sum(len(members) for _, members in pods_and_members)
    if count > MAX_SEATS:
        raise BadInput(f"{document.path} has {count:,} seats, over the limit of {MAX_SEATS:,}. Use fewer.")
    settings: dict[str, Any] = {
        "name": _valid_name(top, "name", "", set()) or None,
        "summary": top.text("summary").replace("\0", "") or None,
        "culture_file": agents.existing(top, "culture_file", required=True) if top.text("culture_file") else None,
        "permissions": _permissions(top),
    }
    maker = _MemberMaker(top, roles)
    pods: dict[str, Pod] = {}
    seats: dict[str, tuple[str, Member]] = {}  # By OpenRig's `pod.member`, with our name for it.
    pod_names: set[str] = set()
    seat_names: set[str] = set()
    for pod, members in pods_and_members:
        pod_id = pod.text("id", required=True)
        if pod_id in pods:
            raise pod.error(f"there are two pods named {shown(pod_id)}. Join or rename them")
        converted = Pod(id=_valid_name(pod, "id", "pod", pod_names), members=[])
        pods[pod_id] = converted
        shared = maker.shared + agents.startup(pod)
        for keys in members:
            address = f"{pod_id}.{keys.text('id', required=True)}"
            if address in seats:
                raise keys.error(f"there are two members named {shown(address)}. Rename one")
            member = maker.member(keys, _valid_name(keys, "id", "seat", seat_names, converted.id), shared)
            converted.members.append(member)
            seats[address] = (f"{converted.id}-{member.id}", member)
    _set_start_order(top, [pod for pod, _ in pods_and_members], seats)
    team = Team.model_validate(settings | {"pods": list(pods.values())})
    team._warnings = reading.report(REASONS, HARMLESS_IF_EMPTY)
    return team


def _valid_name(keys: Keys, key: str, fallback: str, taken: set[str], pod: str = "") -> str:
    """Return a valid name that is not yet taken.

    Case is ignored, as a seat's name is also a folder's and a branch's.
    """
    given = keys.text(key)
    stem = given
    if not re.fullmatch(NAME, given):
        plain = "".join(letter for letter in unicodedata.normalize("NFKD", given) if not unicodedata.combining(letter))
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", plain).strip("-")[:MAX_NAME] or fallback
    name = stem
    number = 1
    while f"{pod}-{name}".lower() in taken:
        number += 1
        name = f"{stem[: MAX_NAME - 5]}-{number}"
    taken.add(f"{pod}-{name}".lower())
    if name != given:
        keys.warn(f"{shown(given)!r} cannot be a name here, and becomes {name or 'that of the repository'}", key)
    return name


def _permissions(keys: Keys) -> str | None:
    policy = keys.text("permission_policy")
    if policy.lower() not in ("", *PERMISSIONS):
        keys.warn(f"permission_policy {shown(policy)} is not acted on", "permission_policy")
    return PERMISSIONS.get(policy.lower())


def _restore_policy(levels: list[Keys]) -> str:
    """Return `fresh` if any level asks for a fresh conversation, and otherwise `resume`."""
    policies = [(keys, keys.word("restore_policy")) for keys in levels]
    for keys, policy in policies:
        if policy == "checkpoint_only":
            keys.warn("checkpoint_only starts a fresh conversation, with no checkpoint", "restore_policy")
        elif policy and policy not in RESTORE:
            keys.warn(f"restore_policy {shown(policy)} is not acted on", "restore_policy")
    return "fresh" if any(RESTORE.get(policy) == "fresh" for _, policy in policies) else "resume"


def _role_meant(name: str, roles: Collection[str]) -> str | None:
    """Return the role that a name clearly means.

    `independent-reviewer` and `dev2` are clear. `qa-lead` and `review-tools` are not.
    """
    name = name.lower()
    if name in roles and name != WITNESS:
        return name
    words = re.findall(r"[a-z]+", re.sub(r"test[\W_]author", "testauthor", name))
    meant = {ROLES[word] for word in words if word in ROLES}
    return ROLES[words[-1]] if len(meant) == 1 and words[-1] in ROLES else None


class _MemberMaker:
    """Makes members, working out only once what several of them share."""

    def __init__(self, top: Keys, roles: Collection[str]) -> None:
        self.top = top
        self.roles = roles
        self.env = top.variables("env")
        self.shared = agents.startup(top)
        self.agent_layer = cache(agents.agent_layer)

    def member(self, keys: Keys, name: str, shared: agents.Layer) -> Member:
        terminal = "terminal" in (keys.word("runtime"), keys.word("agent_ref").removeprefix("builtin:"))
        settings = self.terminal(keys) if terminal else self.agent(keys, shared)
        try:
            member = Member.model_validate({"id": name, "env": self.env | keys.variables("env"), **settings})
        except ValidationError as failure:
            error = failure.errors()[0]
            raise keys.error(f"{name}: {error['loc'][0]}: {error['msg'].removeprefix('Value error, ')}") from None
        member._where = keys.where()
        return member

    def terminal(self, keys: Keys) -> dict[str, Any]:
        keys.take("profile")
        lines = agents.terminal_lines(keys)
        if not lines:
            return {"runtime": "terminal"}
        # They were written to be typed into the user's shell, which then stays open.
        shell = 'exec "${SHELL:-/bin/sh}"'
        script = "\n".join([*lines, shell])
        return {"runtime": "terminal", "command": f"{shell} -c {shlex.quote(script)}"}

    def agent(self, keys: Keys, shared: agents.Layer) -> dict[str, Any]:
        keys.take("profile")
        preferences = [keys]
        lifecycles = [keys]
        agent = agents.agent_file(keys, "agent_ref")
        if agent:
            profile = agents.profile_of(keys, agent)
            defaults = agent.section("defaults")
            preferences += [profile.section("preferences"), defaults]
            lifecycles += [profile.section("lifecycle"), defaults.section("lifecycle")]
        chosen = {
            key: next(filter(None, [level.text(key) for level in preferences]), None)
            for key in ("runtime", "model", "effort")
        }
        runtime = fold(chosen["runtime"] or "claude-code").replace("_", "-")
        if runtime not in RUNTIMES:
            keys.warn(f"there is no runtime {shown(runtime)}: its seats use an installed CLI and its model", "runtime")
            runtime = "auto"
            chosen = {}
        own = self.agent_layer(agent, profile, runtime, self.top.folder) if agent else agents.Layer()
        combined = own + shared + agents.startup(keys)
        return chosen | {
            "runtime": runtime,
            "role": self.role(keys),
            "permissions": _permissions(keys),
            "restore": _restore_policy(lifecycles),
            "instructions": list(dict.fromkeys(combined.instructions)),
            "skills": list(dict.fromkeys(combined.skills)) or None,
            "startup": [message for _, message in sorted(combined.messages, key=lambda pair: pair[0])],
            "mcp": {re.sub(r"(?a)[^\w-]|^-", "_", name)[:MAX_NAME]: server for name, server in combined.mcp.items()},
        }

    def role(self, keys: Keys) -> str:
        given = keys.text("role")
        if given:
            role = _role_meant(given, self.roles)
            if not role:
                keys.warn(f"there is no role {shown(given)}: such a seat is a general {GENERAL}", "role")
            return role or GENERAL
        folder = re.split(r"[:/\\]", keys.text("agent_ref").rstrip("/\\"))[-1]
        return _role_meant(folder, self.roles) or _role_meant(keys.text("id"), self.roles) or GENERAL


def _set_start_order(top: Keys, pods: list[Keys], seats: dict[str, tuple[str, Member]]) -> None:
    """Give each member the seats that start before it."""
    before: dict[str, dict[str, Keys]] = {address: {} for address in seats}
    spellings = {address.lower(): address for address in seats} | {address: address for address in seats}
    for owner in (*pods, top):
        prefix = "" if owner is top else f"{owner.text('id')}."
        for edge in owner.sections("edges", 10 * MAX_SEATS):
            _add_edge(before, edge, prefix, spellings)
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        cycle = error.args[1]
        circle = shown(" before ".join(cycle), 500)
        raise before[cycle[-1]][cycle[-2]].error(f"the start order is a cycle: {circle}. Remove one edge") from None
    for address, (_, member) in seats.items():
        if before[address]:
            member.after = [seats[other][0] for other in before[address]]


def _add_edge(before: dict[str, dict[str, Keys]], edge: Keys, prefix: str, spellings: dict[str, str]) -> None:
    """Note which of an edge's two members starts first. `prefix` is that of the pod in which the edge stands."""
    kind = fold(edge.text("kind", required=True))
    ends = []
    for key in ("from", "to"):
        end = edge.text(key, required=True)
        if "." not in end or prefix + end in before:
            end = prefix + end
        ends.append(spellings.get(end) or spellings.get(end.lower(), end))
    unknown = [end for end in ends if end not in before]
    if kind not in ("delegates_to", "spawned_by"):
        edge.warn(f"edges of kind {shown(kind)} are not acted on: any seat can reach any other", "kind")
    elif unknown:
        edge.warn(f"there is no member {shown(unknown[0])}, so its edges are left out")
    else:
        first, second = ends if kind == "delegates_to" else reversed(ends)
        before[second][first] = edge
