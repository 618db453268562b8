"""`rig onboard`: from a folder or an address to a team that has been briefed."""

import re
from collections.abc import Mapping
from pathlib import Path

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
from supervisor.teams import first_team_file, resolve, rig_settings
from supervisor.views.teams import OnboardingView

ADDRESS = r"(?i)(https?|ssh|git|file)://\S+|[\w.-]+@[\w.-]+:\S+"
NO_LEAD = "That team has no lead to take a plan. Choose another, or leave out --plan and use: rig plan approve"


def _destination(source: str, into: str | None, folder: str, new: bool) -> tuple[Path, str | None]:
    """The checkout, and the address to clone it from if it is not there yet."""
    url = source if re.fullmatch(ADDRESS, source) else None
    if not url and not source.rstrip("/").endswith("/.git") and (bare := Path(folder, source).resolve()).is_dir():
        url = str(bare) if (bare / "HEAD").is_file() and (bare / "objects").is_dir() else None
    if (url and new) or (into and not url):
        raise BadInput("--new is for a path, and --into for an address.")
    name = re.split(r"[/:]", source.rstrip("/"))[-1].removesuffix(".git")
    path = Path(folder, Path(into or (name if url else source)).expanduser()).resolve()
    if (path / ".git").exists():
        if url and Git(path).configured("remote.origin.url") != url:
            raise RigError(f"{path} is already another repository. Choose a folder with --into.")
        return locate.main_checkout(path) or path, None
    if path.is_file() or (url and path.is_dir() and any(path.iterdir())):
        raise RigError(f"{path} is in the way. Choose another folder.")
    if not url and (inside := locate.main_checkout(next(filter(Path.is_dir, (path, *path.parents))))):
        raise RigError(f"{path} is not a git repository, but is inside one. Did you mean {inside}?")
    if not url and not new:
        raise RigError(f"{path} is not a git repository. To make it one, add --new.")
    if not url and path.is_dir() and any(path.iterdir()):
        advice = "Commit those that the team should see (git init; git add; git commit), and leave out --new"
        raise RigError(f"{path} has files, which a new repository would hide from the seats. {advice}.")
    return path, url


def _refuse_early(template: str, given: Mapping[str, str | None]) -> None:
    """Before anything is cloned or created."""
    known = [*runtimes.BUILT_IN, *runtimes.ALIASES, "auto"]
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
    """`given` has team, name, runtime, into, and the plan's text. What is already there is never replaced."""
    template = (given.get("team") or "core").lower()
    known = [name for name in shipped.teams() if name != RigKind.OPERATOR]
    if template not in known:
        raise BadInput(f"There is no team {template}. {suggest(template, known)}")
    path, url = _destination(source, given.get("into"), folder, new)
    if session.caller and path.is_relative_to(session.home.root):
        raise RigError(f"{path} is inside rig's own state. Give an absolute path, or --into, under the user's home.")
    name = resolve.rig_name(given.get("name"), path)
    steps = []
    taken = session.store.rigs.get(name)
    if taken and taken.repo != str(path):
        raise RigError(f"There is already a rig {name}, on {taken.repo}. Give this one another name with --name.")
    if not (path / "rig.yaml").is_file():
        _refuse_early(template, given)
    if url:
        steps.append(f"Clone {re.sub(r'//[^/@]*@', '//', url)} into {path}")
        if apply:
            remotes.clone(url, path)
    elif created := not (path / ".git").exists():
        steps.append(f"Create a repository in {path}, with an empty first commit on main")
        if apply and created:
            Git.init_with_commit(path)
    git = Git(path) if (path / ".git").exists() else None
    if git and not git.commit("HEAD") and not git.refs("refs/heads"):
        steps.append("Make an empty first commit, which worktrees need")
        git = Git.init_with_commit(path) if apply else None
    found = rig_settings.guess(git) if git else {}
    own = teams.load(path / "rig.yaml", repo=path) if (path / "rig.yaml").is_file() else None
    if own:
        steps.append("Keep its rig.yaml" + f", rather than the team {template}" * bool(given.get("team")))
    else:
        detected = f": trunk {found['trunk']}, check {found['check'] or 'none found'}" if found else ""
        steps.append(f"Write rig.yaml for the team {template}{detected}")
        if found:
            steps.append(f"Copy into each worktree only these ignored files: {listed(found['copy']) or 'none'}")
    steps.append(
        "Keep its CULTURE.md" if (path / "CULTURE.md").exists() else "Write CULTURE.md, for your standing decisions"
    )
    members = list(teams.members(own or teams.load(shipped.teams()[template]), prompts.roles({})))
    led = any(member.role == "lead" for _, _, member in members)
    if given.get("plan") and not led:
        raise BadInput(NO_LEAD)
    steps.append(f"Start the team: {len(members)} seats")
    steps += ["Brief the lead" + ", who brings the plan back for your approval" * bool(given.get("plan"))] * led
    result: OnboardingView = {
        "repo": str(path),
        "rig": own.name if own and own.name and not given.get("name") else name,
        "applied": apply,
        "steps": steps,
        "warnings": [],
        "lead": None,
    }
    if not apply:
        return result
    if not own:
        files.write(path / "rig.yaml", first_team_file.render(found | {"name": name, "extends": template}), 0o644)
    if not (path / "CULTURE.md").exists():
        files.write(path / "CULTURE.md", prompts.fill({}, "culture", {}) + "\n", 0o644)
    team = up.up(session, str(path / "rig.yaml"), result["rig"], str(path), given.get("runtime"), trust=trust)
    return {**result, "warnings": team["warnings"], "lead": _brief_lead(session, result["rig"], given.get("plan"))}


def _brief_lead(session: Session, name: str, plan: str | None) -> str | None:
    """Tell the lead about the project, the first time or when there is a plan. Returns the lead, if there is one."""
    store = session.store
    rig = session.context.rig(name)
    lead = next((seat for seat in store.seats.all(name) if seat.role == "lead"), None)
    with store.transaction():
        briefed = store.events.latest(1, rig=name, type="rig.onboarded")
        store.log("rig.onboarded", rig, session.actor)
        if lead and (plan or not briefed):
            messages.post(store, lead, prompts.render("notices/onboarded", rig, lead, plan=plan), session.actor)
    return lead.name if lead else None
