"""What OpenRig gives a seat when it starts: start-up blocks, and agent folders with their profiles and resources."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from supervisor.model.text import suggest
from supervisor.spec.document import fold, read_text
from supervisor.spec.openrig.reader import Keys, shown

MAX_STARTUP = 100  # Files, and actions, in one block.
OCCASIONS = {"fresh_start": "fresh", "restore": "resume"}
SKILL_FOLDERS = ("skills", ".claude/skills", ".agents/skills")  # Beside the team file, for skills that none declares.
FILES, AFTER_FILES, AFTER_READY = range(3)


@dataclass
class Layer:
    """What one level of an OpenRig file, such as a pod or a profile, adds to a seat."""

    instructions: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    messages: list[tuple[int, dict[str, Any]]] = field(default_factory=list)  # Each with its phase.
    mcp: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __add__(self, other: "Layer") -> "Layer":
        return Layer(
            self.instructions + other.instructions,
            self.skills + other.skills,
            self.messages + other.messages,
            self.mcp | other.mcp,
        )


def _path_in(keys: Keys, key: str) -> str:
    """Return the path that a key names.

    As in OpenRig, it may not lie outside the file's folder, because its text goes to a model.
    """
    given = keys.text(key, required=True).replace("\\", "/")
    if given.startswith("/") or ".." in given.split("/"):
        raise keys.error(f"{shown(given)} is outside {keys.folder}. Give a path from there, without ..", key)
    return str(keys.folder / given)


def existing(keys: Keys, key: str, *, required: bool, inside: str = "") -> str | None:
    """Return the path that a key names, if it exists. A folder counts if it holds the file `inside`."""
    path = _path_in(keys, key)
    if os.path.isfile(path) or (inside and os.path.isfile(os.path.join(path, inside))):
        return path
    missing = shown(os.path.join(path, inside) if inside and os.path.isdir(path) else path, 500)
    if required:
        raise keys.error(f"the required file {missing} is missing. Add it, or remove it from here", key)
    keys.warn(f"{missing} is missing, and is left out", key)
    return None


def _occasions(entry: Keys) -> list[str]:
    given = [fold(word) for word in entry.texts("applies_on")] or list(OCCASIONS)
    for word in given:
        if word not in OCCASIONS:
            entry.warn(f"the occasion {shown(word)} is not acted on", "applies_on")
    return [ours for word, ours in OCCASIONS.items() if word in given]


def startup(owner: Keys) -> Layer:
    """Read a `startup` block."""
    block = owner.section("startup")
    layer = Layer()
    for entry in block.sections("files", MAX_STARTUP):
        _add_file(layer, entry)
    for action in _actions(block):
        text = action.text("value", required=True)
        if re.match(r"/[\w:-]+(\s|$)", text):
            action.skip()
            action.warn(f"{shown(text.split()[0])} is not sent: slash commands are never typed", "value")
            continue
        repeats = action.flag("idempotent")
        on = [occasion for occasion in _occasions(action) if repeats or occasion == "fresh"]
        if on:
            layer.messages.append((_phase(action), {"send": text, "on": on}))
    return layer


def _phase(action: Keys) -> int:
    given = action.word("phase")
    if given not in ("", "after_files", "after_ready"):
        action.warn(f"the phase {shown(given)} is not acted on", "phase")
    return AFTER_READY if given == "after_ready" else AFTER_FILES


def _actions(block: Keys) -> list[Keys]:
    """List those that send text."""
    actions = []
    for action in block.sections("actions", MAX_STARTUP):
        kind = fold(action.text("type", required=True))
        if kind == "send_text":
            actions.append(action)
            continue
        action.skip()
        why = ": slash commands are never typed" if kind == "slash_command" else ""
        action.warn(f"actions of type {shown(kind)} are not acted on{why}", "type")
    return actions


def terminal_lines(member: Keys) -> list[str]:
    """Return what OpenRig would type into a terminal's shell.

    Only the member's own actions count. A pod's or a rig's text is prose for agents.
    """
    actions = sorted(_actions(member.section("startup")), key=_phase)
    for action in actions:
        if not action.flag("idempotent") or len(_occasions(action)) < len(OCCASIONS):
            action.warn("a terminal's commands run each time that it is launched, even those meant to run once")
        action.take("applies_on")
    return [action.text("value", required=True) for action in actions]


def _add_file(layer: Layer, entry: Keys) -> None:
    kind = entry.word("kind")
    if kind not in ("", "file"):
        entry.skip()
        entry.warn(f"start-up entries of kind {shown(kind)} are not acted on", "kind")
        return
    hint = entry.word("delivery_hint")
    inside = "SKILL.md" if hint == "skill_install" else ""
    path = existing(entry, "path", required=entry.flag("required"), inside=inside)
    on = _occasions(entry)
    if not path or not on:
        return
    if hint not in ("", "auto", "guidance_merge", "skill_install", "send_text"):
        entry.warn(f"the delivery_hint {shown(hint)} is read as auto", "delivery_hint")
        hint = ""
    if hint == "send_text" or (hint in ("", "auto") and not path.lower().endswith(".md")):
        text = read_text(Path(path)).strip()
        if text:
            layer.messages.append((FILES, {"send": text, "on": on}))
        return
    if len(on) < len(OCCASIONS):
        entry.warn("applies_on is not acted on for guidance and skills, which a seat has at every start", "applies_on")
    _add_guidance_or_skill(layer, entry, path, hint)


def _add_guidance_or_skill(layer: Layer, entry: Keys, path: str, hint: str) -> None:
    if hint != "guidance_merge" and (os.path.isdir(path) or os.path.basename(path) == "SKILL.md"):
        layer.skills.append(path.removesuffix("/SKILL.md"))
        return
    if hint == "skill_install":
        entry.warn(f"{path} is not a SKILL.md, so its text goes in the prompt", "path")
    layer.instructions.append(path)


def agent_file(keys: Keys, key: str) -> Keys | None:
    """Open the agent.yaml that a reference names."""
    given = keys.text(key)
    scheme, colon, path = given.replace("\\", "/").partition(":")
    if not colon or fold(scheme) not in ("local", "path"):
        keys.warn(f"{key} {shown(given) or 'is missing, and'} names no folder, so only rig's own prompt is used", key)
        return None
    folder = os.path.normpath(keys.folder / path.strip())
    file = Path(folder, "agent.yaml")
    if not os.path.isfile(file):
        keys.warn(f"{file} is missing, so its guidance, skills and defaults are left out", key)
        return None
    agent = keys.reading.open(file)
    agent.take("name")  # Both are there for whatever imports it.
    agent.take("version")
    return agent


def profile_of(member: Keys, agent: Keys) -> Keys:
    """Return the profile that a member chooses among its agent's."""
    profiles = agent.section("profiles")
    profiles.skip()
    name = member.text("profile")
    if name and fold(name) not in (*profiles.data, "none"):
        advice = suggest(name, profiles.given).removesuffix(".")
        member.warn(f"{agent.document.path} has no profile {shown(name)}, so none is used. {advice}", "profile")
    return profiles.section(fold(name or "default"))


def _imports(agent: Keys) -> list[Keys]:
    agents = []
    for entry in agent.sections("imports", MAX_STARTUP):
        wanted = entry.text("version")
        other = agent_file(entry, "ref")
        if other:
            agents.append(other)
            if wanted and wanted != other.text("version"):
                entry.warn(f"{other.document.path} is not at version {shown(wanted)}, but is used", "version")
    return agents


def _selected(agent: Keys, profile: Keys, category: str) -> dict[str, Keys | None]:
    """Return the declaration of each resource that a profile uses: the agent's own first, then its imports'."""
    declared: dict[str, Keys] = {}
    for source in (agent, *_imports(agent)):
        for entry in source.section("resources").sections(category):
            name = entry.text("id", required=True)
            entry.asked.update(("path", "runtime", "type") if category == "runtime_resources" else ("path",))
            declared.setdefault(name, entry)
            declared.setdefault(f"{source.text('name')}:{name}", entry)
    return {name: declared.get(name.strip()) for name in profile.section("uses").texts(category)}


def agent_layer(agent: Keys, profile: Keys, runtime: str, team_folder: Path) -> Layer:
    """Collect the guidance, skills, MCP servers and start-up messages of an agent's profile."""
    layer = Layer()
    for category in ("guidance", "skills", "runtime_resources"):
        for name, entry in _selected(agent, profile, category).items():
            if entry:
                _add_resource(layer, entry, category, runtime)
            elif category == "skills" and (folder := _skill_beside(team_folder, name)):
                layer.skills.append(str(folder))
            else:
                profile.warn(f"{shown(name)} is not among the declared {category}, and is left out", "uses", category)
    return layer + startup(agent) + startup(profile)


def _add_resource(layer: Layer, entry: Keys, category: str, runtime: str) -> None:
    if category == "runtime_resources":
        layer.mcp |= _servers(entry, runtime)
    elif category == "skills":
        path = existing(entry, "path", required=False, inside="SKILL.md")
        if path:
            layer.skills.append(path)
    else:
        path = existing(entry, "path", required=False)
        if path:
            layer.instructions.append(path)


def _skill_beside(team_folder: Path, name: str) -> Path | None:
    folders = (team_folder / folder / name for folder in SKILL_FOLDERS)
    return next((folder for folder in folders if os.path.isfile(folder / "SKILL.md")), None)


def _servers(resource: Keys, runtime: str) -> dict[str, dict[str, Any]]:
    kind = resource.word("type")
    if kind != "claude_mcp_fragment":
        resource.warn(f"resources of type {shown(kind)} are not acted on", "type")
        return {}
    if runtime not in ("claude", "claude-code"):
        return {}
    path = existing(resource, "path", required=False)
    if not path:
        return {}
    listing = resource.reading.open(Path(path)).section("mcpservers")
    servers: dict[str, dict[str, Any]] = {}
    for key, name in listing.spelling.items():
        server = listing.section(key)
        kind = server.word("type")
        command = server.text("command")
        url = server.text("url")
        if kind not in ("", "stdio", "http") or bool(command) == bool(url):
            server.skip()
            server.warn(f"the MCP server {shown(name)} is left out: it needs either a command or an http url")
        elif url:
            servers[name] = {"url": url}
        else:
            servers[name] = {"command": [command, *server.texts("args")], "env": server.variables("env")}
    return servers
