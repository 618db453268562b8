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
THEIRS = (".agents/skills", ".claude/skills", ".codex/skills", ".gemini/skills")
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
    """People write these by hand, and a colon in a description is not YAML."""
    found = re.match(r"\s*---[ \t]*\n(.*?)\n---", text, re.S)
    if not found:
        return {}
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)  # Only text, lists and mappings.
    except (yaml.YAMLError, RecursionError):
        fields = dict(re.findall(r"(?m)^(\w+):[ \t]*(.*)$", found[1]))
    return {str(key).lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}


def read(folder: Path, source: str, *, given: bool = False) -> Skill:
    fields = _header(read_text(folder / FILE)[:MAX_HEAD])
    more = fields.get("metadata")
    named = more.get("roles") if isinstance(more, dict) else None
    roles = tuple(re.findall(r"[\w*-]+", named.lower())) if isinstance(named, str) else (EVERYONE,)
    text = fields.get("description")
    description = " ".join(text.split()) if isinstance(text, str) else ""
    return Skill(folder.name.lower(), folder, source, description, roles if given else ())


def _places(repo: Path | None, user: Path, packs: Path) -> Iterator[tuple[Path, str, bool]]:
    """Later ones win. A CLI finds the skills in its own folders by itself, so those are given only on request."""
    yield shipped.TEMPLATES / "skills", "rig", True
    for pack in sorted(packs.glob("[!.]*")):
        yield from ((folder, f"pack {pack.name}", False) for folder in (pack, pack / "skills"))
    yield from ((user / name, "user", False) for name in THEIRS)
    if repo:
        yield from ((repo / name, "repository", False) for name in THEIRS)
        yield repo / ".rig/skills", "repository", True


def catalogue(repo: Path | None, user: Path, packs: Path) -> dict[str, Skill]:
    found = {}
    for place, source, given in _places(repo, user, packs):
        for path in sorted(place.glob(f"[!.]*/{FILE}")):
            try:
                skill = read(path.parent, source, given=given)
                if place.is_relative_to(packs):
                    skill = skill._replace(pack=place.relative_to(packs).parts[0])
                found[skill.name] = skill
            except BadInput:
                if given:  # Another tool's broken file is no reason not to start.
                    raise
    return found


def has(skill: Skill, role: str, choices: Choices) -> bool:
    """The most particular choice counts."""
    for name in (skill.name, skill.source):
        for who in (role, EVERYONE):
            if who in choices.get(name, {}):
                return choices[name][who]
    return bool({role, EVERYONE} & set(skill.roles))


def for_seat(known: Mapping[str, Skill], choices: Choices, role: str, own: Sequence[str]) -> dict[str, str]:
    """Each one's folder. `own` are the names and paths that the team file adds."""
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
