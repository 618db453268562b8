"""`rig onboard`: from a folder or an address to a team that has been briefed."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.host import files
from supervisor.host.git import locate, remotes
from supervisor.host.git.repository import Git
from supervisor.inbox import messages
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import RigKind
from supervisor.model.text import listed, suggest
from supervisor.ops import OpenTo, operation, up
from supervisor.session import Session
from supervisor.spec import prompts, shipped
from supervisor.spec import team as teams
from supervisor.spec.schema import Team
from supervisor.teams import first_team_file, resolve, rig_settings
from supervisor.views.teams import OnboardingView

ADDRESS = r"(?i)(https?|ssh|git|file)://\S+|[\w.-]+@[\w.-]+:\S+"
NO_LEAD = "That team has no lead to take a plan. Choose another, or leave out --plan and use: rig plan approve"


def _destination(source: str, into: str | None, folder: str, new: bool) -> tuple[Path, str | None]:
    """Return the checkout's path, and the address to clone it from if it is not there yet."""
    url = _clone_address(source, folder)
    if (url and new) or (into and not url):
        raise BadInput("--new is for a path, and --into for an address.")
    target = source
    if url:
        target = into or re.split(r"[/:]", source.rstrip("/"))[-1].removesuffix(".git")
    path = Path(folder, Path(target).expanduser()).resolve()
    if (path / ".git").exists():
        if url and Git(path).configured("remote.origin.url") != url:
            raise RigError(f"{path} is already another repository. Choose a folder with --into.")
        return locate.main_checkout(path) or path, None
    if path.is_file() or (url and _has_files(path)):
        raise RigError(f"{path} is in the way. Choose another folder.")
    if not url:
        _require_room_for_new_repository(path, new)
    return path, url


def _clone_address(source: str, folder: str) -> str | None:
    """Return the source as something to clone, if it is an address or a bare repository."""
    if re.fullmatch(ADDRESS, source):
        return source
    if source.rstrip("/").endswith("/.git"):
        return None
    path = Path(folder, source).resolve()
    is_bare = (path / "HEAD").is_file() and (path / "objects").is_dir()
    return str(path) if is_bare else None


def _has_files(path: Path) -> bool:
    return path.is_dir() and any(path.iterdir())


def _require_room_for_new_repository(path: Path, new: bool) -> None:
    nearest_folder = next(folder for folder in (path, *path.parents) if folder.is_dir())
    enclosing = locate.main_checkout(nearest_folder)
    if enclosing:
        raise RigError(f"{path} is not a git repository, but is inside one. Did you mean {enclosing}?")
    if not new:
        raise RigError(f"{path} is not a git repository. To make it one, add --new.")
    if _has_files(path):
        advice = "Commit those that the team should see (git init; git add; git commit), and leave out --new"
        raise RigError(f"{path} has files, which a new repository would hide from the seats. {advice}.")


def _refuse_early(template: str, given: Mapping[str, str | None]) -> None:
    """Refuse a bad runtime, or a plan with no lead to take it, before anything is cloned or created."""
    known = [*runtimes.NAMES, *runtimes.ALIASES, "auto"]
    runtime = (given.get("runtime") or "auto").lower()
    if runtime not in known:
        raise BadInput(f"There is no runtime {runtime}. {suggest(runtime, known)}")
    members = teams.members(teams.load(shipped.teams()[template]), prompts.roles({}))
    if given.get("plan") and not any(member.role == "lead" for _, _, member in members):
        raise BadInput(NO_LEAD)


@operation("onboard a project", open_to=OpenTo.OPERATOR)
def onboard(
    session: Session, source: str, folder: str, given: Mapping[str, str | None], new: bool, apply: bool, trust: bool
) -> OnboardingView:
    """Set a repository up for a team and start the team. Without `apply`, only list the steps.

    `given` has team, name, runtime, into, and the plan's text. What is already there is never replaced.
    """
    template = _accept_template(given.get("team"))
    path, url = _destination(source, given.get("into"), folder, new)
    name = _accept_name_and_place(session, given.get("name"), path)
    if not (path / "rig.yaml").is_file():
        _refuse_early(template, given)
    git, steps = _prepare_repository(path, url, apply)
    detected = rig_settings.guess(git) if git else {}
    own_team = teams.load(path / "rig.yaml", repo=path) if (path / "rig.yaml").is_file() else None
    if not own_team:
        steps += _steps_to_write_team_file(template, detected)
    elif given.get("team"):
        steps.append(f"Keep its rig.yaml, rather than the team {template}")
    else:
        steps.append("Keep its rig.yaml")
    has_culture = (path / "CULTURE.md").exists()
    steps.append("Keep its CULTURE.md" if has_culture else "Write CULTURE.md, for your standing decisions")
    steps += _steps_to_start(own_team or teams.load(shipped.teams()[template]), given.get("plan"))
    if own_team and own_team.name and not given.get("name"):
        name = own_team.name
    result: OnboardingView = {
        "repo": str(path),
        "rig": name,
        "applied": apply,
        "steps": steps,
        "warnings": [],
        "lead": None,
    }
    if not apply:
        return result
    if not own_team:
        files.write(path / "rig.yaml", first_team_file.render(detected | {"name": name, "extends": template}), 0o644)
    if not has_culture:
        files.write(path / "CULTURE.md", prompts.fill({}, "culture", {}) + "\n", 0o644)
    team = up.up(session, str(path / "rig.yaml"), name, str(path), given.get("runtime"), trust=trust)
    return {**result, "warnings": team["warnings"], "lead": _brief_lead(session, name, given.get("plan"))}


def _accept_template(given: str | None) -> str:
    template = (given or "core").lower()
    known = [name for name in shipped.teams() if name != RigKind.OPERATOR]
    if template not in known:
        raise BadInput(f"There is no team {template}. {suggest(template, known)}")
    return template


def _accept_name_and_place(session: Session, given: str | None, path: Path) -> str:
    """Return the new rig's name. Refuse one that is taken, and a place that a seat may not choose."""
    if session.caller and path.is_relative_to(session.home.root):
        raise RigError(f"{path} is inside rig's own state. Give an absolute path, or --into, under the user's home.")
    name = resolve.rig_name(given, path)
    existing = session.store.rigs.get(name)
    if existing and existing.repo != str(path):
        raise RigError(f"There is already a rig {name}, on {existing.repo}. Give this one another name with --name.")
    return name


def _prepare_repository(path: Path, url: str | None, apply: bool) -> tuple[Git | None, list[str]]:
    """Clone or create the repository if need be. Return it if it now has a commit, and the steps that this takes."""
    steps = []
    if url:
        without_login = re.sub(r"//[^/@]*@", "//", url)
        steps.append(f"Clone {without_login} into {path}")
        if apply:
            remotes.clone(url, path)
    elif not (path / ".git").exists():
        steps.append(f"Create a repository in {path}, with an empty first commit on main")
        if apply:
            Git.init_with_commit(path)
    git = Git(path) if (path / ".git").exists() else None
    if git and not git.commit("HEAD") and not git.refs("refs/heads"):
        steps.append("Make an empty first commit, which worktrees need")
        git = Git.init_with_commit(path) if apply else None
    return git, steps


def _steps_to_write_team_file(template: str, detected: Mapping[str, Any]) -> list[str]:
    write = f"Write rig.yaml for the team {template}"
    if not detected:
        return [write]
    return [
        f"{write}: trunk {detected['trunk']}, check {detected['check'] or 'none found'}",
        f"Copy into each worktree only these ignored files: {listed(detected['copy']) or 'none'}",
    ]


def _steps_to_start(team: Team, plan: str | None) -> list[str]:
    roles = [member.role for _, _, member in teams.members(team, prompts.roles({}))]
    if plan and "lead" not in roles:
        raise BadInput(NO_LEAD)
    steps = [f"Start the team: {len(roles)} seats"]
    if plan:
        steps.append("Brief the lead, who brings the plan back for your approval")
    elif "lead" in roles:
        steps.append("Brief the lead")
    return steps


def _brief_lead(session: Session, name: str, plan: str | None) -> str | None:
    """Tell the lead about the project, the first time or when there is a plan. Return the lead, if there is one."""
    store = session.store
    rig = session.context.rig(name)
    lead = next((seat for seat in store.seats.all(name) if seat.role == "lead"), None)
    with store.transaction():
        briefed = store.events.latest(1, rig=name, type="rig.onboarded")
        store.log("rig.onboarded", rig, session.actor)
        if lead and (plan or not briefed):
            messages.post(store, lead, prompts.render("notices/onboarded", rig, lead, plan=plan), session.actor)
    return lead.name if lead else None
