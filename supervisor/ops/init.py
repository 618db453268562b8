"""`rig init`: a first team file for a repository."""

from supervisor import runtimes
from supervisor.host import files
from supervisor.host.git import git_hooks
from supervisor.model.errors import RigError
from supervisor.ops import operation
from supervisor.session import Session
from supervisor.spec import shipped
from supervisor.teams import first_team_file, resolve, rig_settings
from supervisor.views.teams import TeamFileView


@operation("write the team file")
def init(session: Session, force: bool = False, keep: bool = False) -> TeamFileView:
    """Write rig.yaml for the caller's repository. With `keep`, a file that is already there is no error."""
    git = resolve.usable_repo(session.repo(), session.folder)
    path = git.path / "rig.yaml"
    if path.exists() and not force:
        if keep:
            return {"path": None}
        raise RigError(f"{path} already exists. Edit it, or replace it with: rig init --force")
    detected = rig_settings.guess(git)
    agents = runtimes.to_choose_from()
    values = {**detected, "agents": agents, "name": resolve.rig_name(None, git.path)}
    files.write(path, first_team_file.render(values), 0o644)
    return {
        "path": str(path),
        "trunk": detected["trunk"],
        "check": detected["check"],
        "setup": detected["setup"],
        "setup_on": list(detected["setup_on"]),
        "copy": list(detected["copy"]),
        "agents": agents,
    }


@operation("install git hooks")
def hooks(session: Session) -> list[str]:
    """Install rig's git hooks, and return their paths."""
    return list(map(str, git_hooks.install(resolve.usable_repo(session.repo(), session.folder))))


@operation("install a skill")
def agent_commands(session: Session) -> list[str]:
    """Install rig's skill where Claude Code and Codex each look for a repository's skills."""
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
