"""Listing skills, and choosing who has them."""

from collections.abc import Sequence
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
    if rig or session.caller or (not session.repo() and session.store.rigs.all()):
        return Path(session.rig(rig).repo)
    return session.repo()


@operation(open_to=OpenTo.SEATS)
def list_skills(session: Session, rig: str | None) -> list[SkillView]:
    repo = _repository(session, rig)
    choices = seat_skills.choices(session.home).get(str(repo), {})
    roles = prompts.roles(prompts.overrides(repo) if repo else {})
    here = {one.name for one in session.store.rigs.all() if one.repo == str(repo)}
    seats = [seat for seat in session.store.seats.all() if seat.rig in here]
    found: list[SkillView] = []
    for name, skill in sorted(seat_skills.known(session.home, repo).items()):
        given = [role for role in roles if skills.has(skill, role, choices)]
        found.append(
            {
                "name": name,
                "source": skill.source,
                "enabled": bool(given),
                "roles": ["all"] if given == roles else given,
                "seats": [seat.name for seat in seats if name in seat.spec.skills],
                "summary": skill.description,
                "path": str(skill.folder),
            }
        )
    return found


@operation("choose skills")
def choose(session: Session, name: str, roles: Sequence[str], wanted: bool, rig: str | None) -> ChosenSkillView:
    """Seats whose skills change are relaunched between turns."""
    repo = _repository(session, rig)
    if not repo:
        raise RigError("Skills are chosen for a repository. Go to one, or give --rig NAME.")
    known = seat_skills.known(session.home, repo)
    name = name.strip().lower()
    store = session.store
    packs = {skill.pack.lower(): skill.source for skill in known.values() if skill.pack}
    if name not in known and name not in packs:
        raise BadInput(f"There is no skill or pack {name}. {suggest(name, [*known, *packs])} See: rig skills list")
    for role in {role.lower() for role in roles} - set(possible := prompts.roles(prompts.overrides(repo))):
        raise BadInput(f"There is no role {role}. {suggest(role, possible)}")
    who = [role.lower() for role in roles] or [skills.EVERYONE]
    seat_skills.choose(session.home, repo, name if name in known else packs[name], dict.fromkeys(who, wanted))
    choices = seat_skills.choices(session.home)[str(repo)]
    changed = []
    with store.transaction():
        for seat in (seat for one in store.rigs.all() if one.repo == str(repo) for seat in store.seats.all(one.name)):
            has = skills.for_seat(known, choices, seat.role, seat.spec.own_skills) if seat.is_agent else {}
            if has != seat.spec.skills:
                relaunch = seat.relaunch or (LaunchCause.CHANGED if seat.launch else None)
                store.seats.update(seat, spec=seat.spec._replace(skills=has), relaunch=relaunch)
                store.log("seat.skills", seat, session.actor, skills=list(has))
                changed.append(seat.name)
    return {"name": name, "enabled": wanted, "roles": list(roles) or ["all"], "seats": changed}
