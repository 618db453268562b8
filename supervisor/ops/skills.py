"""Listing skills, and choosing who has them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from supervisor.model.errors import BadInput, RigError
from supervisor.model.seats import LaunchCause
from supervisor.model.text import suggest
from supervisor.ops import OpenTo, operation
from supervisor.seats import seat_skills
from supervisor.session import Session
from supervisor.spec import prompts, skills
from supervisor.views.settings import ChosenSkillView, SkillView


def _repository(session: Session, rig: str | None) -> Path | None:
    """Return the repository whose skills are meant: a rig's, or else the one that the user is in."""
    if rig or session.caller or (not session.repo() and session.store.rigs.all()):
        return Path(session.rig(rig).repo)
    return session.repo()


@operation(open_to=OpenTo.SEATS)
def list_skills(session: Session, rig: str | None) -> list[SkillView]:
    repo = _repository(session, rig)
    choices = seat_skills.choices(session.home).get(str(repo), {})
    roles = prompts.roles(prompts.overrides(repo) if repo else {})
    rigs_here = {team.name for team in session.store.rigs.all() if team.repo == str(repo)}
    seats = [seat for seat in session.store.seats.all() if seat.rig in rigs_here]
    views: list[SkillView] = []
    for name, skill in sorted(seat_skills.known(session.home, repo).items()):
        its_roles = [role for role in roles if skills.has(skill, role, choices)]
        views.append(
            {
                "name": name,
                "source": skill.source,
                "enabled": bool(its_roles),
                "roles": ["all"] if its_roles == roles else its_roles,
                "seats": [seat.name for seat in seats if name in seat.spec.skills],
                "summary": skill.description,
                "path": str(skill.folder),
            }
        )
    return views


@operation("choose skills")
def choose(session: Session, name: str, roles: Sequence[str], wanted: bool, rig: str | None) -> ChosenSkillView:
    """Give a skill or a pack to some roles, or take it away. Seats whose skills change are relaunched between turns."""
    repo = _repository(session, rig)
    if not repo:
        raise RigError("Skills are chosen for a repository. Go to one, or give --rig NAME.")
    known = seat_skills.known(session.home, repo)
    name = name.strip().lower()
    packs = {skill.pack.lower(): skill.source for skill in known.values() if skill.pack}
    if name not in known and name not in packs:
        raise BadInput(f"There is no skill or pack {name}. {suggest(name, [*known, *packs])} See: rig skills list")
    known_roles = prompts.roles(prompts.overrides(repo))
    for role in map(str.lower, roles):
        if role not in known_roles:
            raise BadInput(f"There is no role {role}. {suggest(role, known_roles)}")
    who = [role.lower() for role in roles] or [skills.EVERYONE]
    seat_skills.choose(session.home, repo, name if name in known else packs[name], dict.fromkeys(who, wanted))
    changed = _update_seats(session, repo, known)
    return {"name": name, "enabled": wanted, "roles": list(roles) or ["all"], "seats": changed}


def _update_seats(session: Session, repo: Path, known: Mapping[str, skills.Skill]) -> list[str]:
    """Give each seat on the repository the skills that are now chosen for it. Return the seats that have changed."""
    store = session.store
    choices = seat_skills.choices(session.home)[str(repo)]
    changed = []
    with store.transaction():
        seats = []
        for rig in store.rigs.all():
            if rig.repo == str(repo):
                seats += store.seats.all(rig.name)
        for seat in seats:
            chosen = skills.for_seat(known, choices, seat.role, seat.spec.own_skills) if seat.is_agent else {}
            if chosen != seat.spec.skills:
                relaunch = seat.relaunch or (LaunchCause.CHANGED if seat.launch else None)
                store.seats.update(seat, spec=seat.spec._replace(skills=chosen), relaunch=relaunch)
                store.log("seat.skills", seat, session.actor, skills=list(chosen))
                changed.append(seat.name)
    return changed
