"""Opening a session of the council. Each is a small rig of its own, so that each planner keeps its conversation."""

import itertools
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from supervisor import runtimes
from supervisor.host.git import locate
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Rig, RigKind, RigState, Source
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, SeatSpec
from supervisor.model.text import listed, suggest
from supervisor.planning import rooms
from supervisor.seats import environment
from supervisor.session import Session
from supervisor.spec import prompts, team
from supervisor.teams import preflight, resolve, rig_settings, starting

POD = "council"
MOST_PLANNERS = 8
SLEEP_AFTER = 900  # A screen that was killed leaves its planners running only so long.


def sessions(session: Session) -> list[tuple[Rig, str]]:
    """Each with its title, the latest first."""
    found = [(rig, rooms.room_of(session.store, rig.name)) for rig in session.store.rigs.all(RigKind.COUNCIL)]
    return [(rig, room.title) for rig, room in sorted(found, key=lambda pair: -pair[1].updated_at)]


def find_saved(session: Session, word: str | None, repo: Path | None, but: str | None = None) -> Rig:
    """By name or title; or with no word, the latest here in which anything was said."""
    known = sessions(session)
    if word:
        found = [rig for rig, title in known if word.strip().lower() in (rig.name.lower(), title.lower())]
    else:
        spoken = [rig for rig, _ in known if rig.name != but and session.store.posts.latest(rig.name, 1)]
        found = [rig for rig in spoken if not repo or rig.repo == str(repo)]
    if not found:
        names = [name for rig, title in known for name in (rig.name, title) if name]
        raise RigError(
            f"There is no session {word}. {suggest(word, names)}" if word else "There is no saved session here."
        )
    return found[0]


def _installed(inspector: preflight.Inspector) -> list[str]:
    """One CLI that is logged in for each family."""
    found: dict[str, str] = {}
    problems: list[str] = []
    for seat in (Seat("", "", "", "", "", name, "", SeatSpec()) for name in runtimes.AGENTS):
        if not runtimes.of(seat).missing(seat.runtime, inspector.env):
            problems += (health := inspector.health(seat, {})).problems
            if not health.problems:
                found.setdefault(inspector.family(seat, {}), seat.runtime)
    if not found:
        raise RigError(
            f"{problems[0]}." if problems else f"No agent CLI is installed. Install one of {listed(runtimes.AGENTS)}."
        )
    return list(found.values())


def _draw(session: Session, git: Git, wanted: Sequence[str], inspector: preflight.Inspector) -> resolve.ResolvedTeam:
    """The repository's team file supplies the trunk, the culture, the guard and any settings for the role planner."""
    path = git.path / "rig.yaml"
    source = Source(str(path) if path.is_file() else "")
    given = resolve.load_if_there(source, git.path)
    full, _ = rig_settings.rules(given, git, source)
    kept = {
        key: getattr(full, key)
        for key in ("trunk", "flows", "flow", "contract", "check", "prompts", "vars", "guard", "culture")
    }
    rules = RigSettings(**kept, sleep_after=SLEEP_AFTER, room_turns=full.room_turns)
    names = (f"{resolve.rig_name(given.name, git.path)[:36]}-plan-{number}" for number in itertools.count(1))
    name = next(name for name in names if not session.store.rigs.get(name) and not session.home.plan(name).exists())
    rig = Rig(name, str(git.path), RigState.UP, rules, Source(name), 0, time.time(), kind=RigKind.COUNCIL)
    if len(wanted) > MOST_PLANNERS:
        raise BadInput(f"A council has at most {MOST_PLANNERS} planners.")
    choices = [word.partition(":") for word in wanted or _installed(inspector)]
    roles = prompts.roles(rules.prompts)
    drafts = []
    seen = Counter[str]()
    # What the team file gives every member may have been meant for another CLI.
    given = given.model_copy(
        update={"defaults": given.defaults.model_copy(update={"model": None, "args": [], "family": None})}
    )
    for runtime, _, model in ((runtime.lower(), _, model) for runtime, _, model in choices):
        seen[runtime] += 1
        local = f"{runtime}-{seen[runtime]}" if sum(one[0].lower() == runtime for one in choices) > 1 else runtime
        settings = {"id": local, "role": "planner", "runtime": runtime, **({"model": model} if model else {})}
        member = team.given_member(given, settings, roles)
        member.write_roots = [str(session.home.plan(name))]
        drafts.append((resolve.draft(rig, given, roles, POD, local, member), member))
    return resolve.cast_seats(rig, drafts, [], inspector.pick)


def open_session(session: Session, repo: Path | None, resume: Rig | None, wanted: Sequence[str], trust: bool) -> Rig:
    """A session in which nothing was said is used again, so that looking in leaves no litter."""
    folder = Path(resume.repo) if resume else repo
    git = resolve.usable_repo(
        locate.main_checkout(folder) if folder and folder.is_dir() else None, folder or session.folder
    )
    env: Mapping[str, str] = environment.inherited()
    inspector = preflight.Inspector(env, git.path, (), session.home.secrets)
    plan = starting.as_stored(session, resume) if resume else _draw(session, git, wanted, inspector)
    for rig, title in [] if resume else sessions(session):
        unused = (rig.repo, rig.state, title) == (str(git.path), RigState.DOWN, "") and not session.store.posts.count(
            rig.name
        )
        cast = [(seat.member, seat.spec.model) for seat in session.store.seats.all(rig.name)]
        if unused and cast == [(seat.member, seat.spec.model) for seat in plan.seats]:
            plan = starting.as_stored(session, rig._replace(rules=plan.rig.rules))
            break
    plan = starting.place(session, plan)
    starting.start(session, plan, inspector, [], trust=trust)
    session.home.plan(plan.rig.name).mkdir(parents=True, exist_ok=True)
    rooms.save(session.store, rooms.room_of(session.store, plan.rig.name))
    return plan.rig
