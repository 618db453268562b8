"""Skills: folders with a SKILL.md, from rig itself, packs, the user and the repository."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import yaml

from supervisor.model.errors import BadInput
from supervisor.model.text import suggest
from supervisor.spec import shipped
from supervisor.spec.document import read_text

FILE = "SKILL.md"
EVERYONE = "*"
SHARED_FOLDER = ".agents/skills"  # Several agent CLIs look here.
MAX_HEAD = 16 << 10

Choices = Mapping[str, Mapping[str, bool]]  # For each skill or pack, which roles have been given or denied it.


class Skill(NamedTuple):
    name: str
    folder: Path
    source: str
    description: str
    roles: tuple[str, ...]  # Those that have it unless the user says otherwise.
    pack: str = ""  # The name of the pack that it comes in, if any.


@lru_cache(maxsize=256)  # Each seat that starts reads the same ones.
def _header(text: str) -> Mapping[str, object]:
    """Read the front matter of a SKILL.md.

    People write it by hand, so it need not be valid YAML. A colon in a description is common.
    """
    match = re.match(r"\s*---[ \t]*\n(.*?)\n---", text, re.S)
    if not match:
        return {}
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)  # Only text, lists and mappings.
    except (yaml.YAMLError, RecursionError):
        fields = dict(re.findall(r"(?m)^(\w+):[ \t]*(.*)$", match[1]))
    return {str(key).lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}


def read(folder: Path, source: str, *, given: bool = False) -> Skill:
    """Read one skill. With `given`, the roles that it names have it by default."""
    fields = _header(read_text(folder / FILE)[:MAX_HEAD])
    metadata = fields.get("metadata")
    named = metadata.get("roles") if isinstance(metadata, dict) else None
    roles = tuple(re.findall(r"[\w*-]+", named.lower())) if isinstance(named, str) else (EVERYONE,)
    text = fields.get("description")
    description = " ".join(text.split()) if isinstance(text, str) else ""
    return Skill(folder.name.lower(), folder, source, description, roles if given else ())


def _places(repo: Path | None, user: Path, packs: Path, cli_folders: Sequence[str]) -> Iterator[tuple[Path, str, bool]]:
    """Yield each folder of skills, its source, and whether its skills are given by default.

    Later folders win. A CLI finds the skills in its own folders by itself, so those are given only on request.
    """
    yield shipped.TEMPLATES / "skills", "rig", True
    for pack in sorted(packs.glob("[!.]*")):
        yield from ((folder, f"pack {pack.name}", False) for folder in (pack, pack / "skills"))
    yield from ((user / name, "user", False) for name in (SHARED_FOLDER, *cli_folders))
    if repo:
        yield from ((repo / name, "repository", False) for name in (SHARED_FOLDER, *cli_folders))
        yield repo / ".rig/skills", "repository", True


def catalogue(repo: Path | None, user: Path, packs: Path, cli_folders: Sequence[str]) -> dict[str, Skill]:
    """Return every skill that can be found, by name. `cli_folders` are where the agent CLIs keep theirs."""
    skills = {}
    for place, source, given in _places(repo, user, packs, cli_folders):
        for path in sorted(place.glob(f"[!.]*/{FILE}")):
            try:
                skill = read(path.parent, source, given=given)
                if place.is_relative_to(packs):
                    skill = skill._replace(pack=place.relative_to(packs).parts[0])
                skills[skill.name] = skill
            except BadInput:
                if given:  # Another tool's broken file is no reason not to start.
                    raise
    return skills


def has(skill: Skill, role: str, choices: Choices) -> bool:
    """Say whether a role has a skill. The most specific choice counts."""
    for name in (skill.name, skill.source):
        for who in (role, EVERYONE):
            if who in choices.get(name, {}):
                return choices[name][who]
    return bool({role, EVERYONE} & set(skill.roles))


def for_seat(known: Mapping[str, Skill], choices: Choices, role: str, own: Sequence[str]) -> dict[str, str]:
    """Return the folder of each skill that a seat has. `own` are the names and paths that the team file adds."""
    chosen = [skill for skill in known.values() if has(skill, role, choices)]
    for word in own:
        if "/" in word:
            path = Path(word)
            chosen.append(read(path.parent if path.name == FILE else path, "team file"))
        elif word.lower() in known:
            chosen.append(known[word.lower()])
        else:
            raise BadInput(f"There is no skill {word}. {suggest(word, known)} See: rig skills list")
    return {skill.name: str(skill.folder) for skill in chosen}
