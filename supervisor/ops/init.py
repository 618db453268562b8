"""`rig init`: a first team file for a repository."""

import json
import re
import shutil

from supervisor import runtimes
from supervisor.host import files
from supervisor.host.git import git_hooks
from supervisor.model.errors import RigError
from supervisor.ops import operation
from supervisor.session import Data, Session
from supervisor.spec import prompts, shipped, team
from supervisor.teams import resolve, rig_settings


def _quoted(value: str) -> str:
    """JSON is YAML, but plain words read better."""
    plain = re.fullmatch(r"[\w./][\w./=-]*( [\w./=&-]+)*", value) and value.lower() != "null"
    return value if plain else json.dumps(value, ensure_ascii=False)


def team_file(values: Data) -> str:
    risky = team.load(shipped.teams()["pair"]).land.risky
    return prompts.fill({}, "team-file", {"extends": None, "quoted": _quoted, "risky": risky} | values) + "\n"


@operation
def init(session: Session, force: bool = False, keep: bool = False) -> Data:
    """With `keep`, a file that is already there is no error."""
    session.require_human("write the team file")
    git = resolve.usable_repo(session.repo(), session.folder)
    path = git.path / "rig.yaml"
    if path.exists() and not force:
        if keep:
            return {"path": None}
        raise RigError(f"{path} already exists. Edit it, or replace it with: rig init --force")
    found = rig_settings.guess(git) | {"agents": [name for name in runtimes.AGENTS if shutil.which(name)]}
    files.write(path, team_file(found | {"name": resolve.rig_name(None, git.path)}), 0o644)
    return {"path": str(path), **found}


@operation
def hooks(session: Session) -> list[str]:
    session.require_human("install git hooks")
    return list(map(str, git_hooks.install(resolve.usable_repo(session.repo(), session.folder))))


@operation
def agent_commands(session: Session) -> list[str]:
    """Where Claude Code and Codex each look for a repository's skills."""
    session.require_human("install a skill")
    root = resolve.usable_repo(session.repo(), session.folder).path
    text = (shipped.TEMPLATES / "driver/SKILL.md").read_bytes()
    paths = [root / folder / "skills/rig/SKILL.md" for folder in (".claude", ".agents")]
    edited = [path for path in paths if path.exists() and path.read_bytes() != text]
    if edited:
        raise RigError(f"{edited[0]} is already there, and differs. Remove it, then run this again.")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write(path, text, 0o644)
    return list(map(str, paths))
