"""Opening a session of the council. Each is a small rig of its own, so that each planner keeps its conversation."""

import itertools
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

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
from supervisor.teams import member_seats, resolve, rig_settings, starting
from supervisor.teams.cli_checks import CliChecker

POD = "council"
MOST_PLANNERS = 8
SLEEP_AFTER = 900  # A screen that was killed leaves its planners running only so long.


def sessions(session: Session) -> list[tuple[Rig, str]]:
    """List the council's sessions with their titles, the latest first."""
    councils = [(rig, rooms.room_of(session.store, rig.name)) for rig in session.store.rigs.all(RigKind.COUNCIL)]
    return [(rig, room.title) for rig, room in sorted(councils, key=lambda pair: -pair[1].updated_at)]


def find_saved(session: Session, query: str | None, repo: Path | None, but: str | None = None) -> Rig:
    """Find a session by name or title. With neither, find the latest here in which anything was said."""
    known = sessions(session)
    if query:
        matches = [rig for rig, title in known if query.strip().lower() in (rig.name.lower(), title.lower())]
    else:
        spoken = [rig for rig, _ in known if rig.name != but and session.store.posts.latest(rig.name, 1)]
        matches = [rig for rig in spoken if not repo or rig.repo == str(repo)]
    if not matches:
        names = [name for rig, title in known for name in (rig.name, title) if name]
        raise RigError(
            f"There is no session {query}. {suggest(query, names)}" if query else "There is no saved session here."
        )
    return matches[0]


def _installed(checker: CliChecker) -> list[str]:
    """Name one CLI that is logged in for each family."""
    by_family: dict[str, str] = {}
    problems: list[str] = []
    for runtime in runtimes.to_choose_from(checker.env.get("PATH", "")):
        seat = Seat("", "", "", "", "", runtime, "", SeatSpec())
        health = checker.health(seat, {})
        problems += health.problems
        if not health.problems:
            by_family.setdefault(checker.family(seat, {}), runtime)
    if by_family:
        return list(by_family.values())
    if problems:
        raise RigError(f"{problems[0]}.")
    raise RigError(f"No agent CLI is installed. Install one of {listed(runtimes.AGENTS)}.")


class _Planner(NamedTuple):
    name: str
    runtime: str
    model: str


def _planners(choices: Sequence[str]) -> list[_Planner]:
    """Read choices of the form RUNTIME[:MODEL]. Planners that share a runtime are numbered."""
    totals = Counter(choice.partition(":")[0].lower() for choice in choices)
    seen = Counter[str]()
    planners = []
    for choice in choices:
        runtime, _, model = choice.partition(":")
        runtime = runtime.lower()
        seen[runtime] += 1
        name = f"{runtime}-{seen[runtime]}" if totals[runtime] > 1 else runtime
        planners.append(_Planner(name, runtime, model))
    return planners


def _council_rules(team_rules: RigSettings) -> RigSettings:
    """Keep those of the team's settings that apply to a council."""
    return RigSettings(
        trunk=team_rules.trunk,
        flows=team_rules.flows,
        flow=team_rules.flow,
        contract=team_rules.contract,
        check=team_rules.check,
        prompts=team_rules.prompts,
        vars=team_rules.vars,
        guard=team_rules.guard,
        culture=team_rules.culture,
        room_turns=team_rules.room_turns,
        sleep_after=SLEEP_AFTER,
    )


def _new_council(session: Session, git: Git, wanted: Sequence[str], checker: CliChecker) -> resolve.ResolvedTeam:
    """Work out a new council's rig and seats.

    The repository's team file supplies the trunk, the culture, the guard and any settings for the role planner.
    """
    path = git.path / "rig.yaml"
    source = Source(str(path) if path.is_file() else "")
    given = resolve.load_if_there(source, git.path)
    team_rules, _ = rig_settings.rules(given, git, source)
    rules = _council_rules(team_rules)
    names = (f"{resolve.rig_name(given.name, git.path)[:36]}-plan-{number}" for number in itertools.count(1))
    name = next(name for name in names if not session.store.rigs.get(name) and not session.home.plan(name).exists())
    rig = Rig(name, str(git.path), RigState.UP, rules, Source(name), 0, time.time(), kind=RigKind.COUNCIL)
    if len(wanted) > MOST_PLANNERS:
        raise BadInput(f"A council has at most {MOST_PLANNERS} planners.")
    planners = _planners(wanted or _installed(checker))
    roles = prompts.roles(rules.prompts)
    drafts = []
    # What the team file gives every member may have been meant for another CLI.
    given = given.model_copy(
        update={"defaults": given.defaults.model_copy(update={"model": None, "args": [], "family": None})}
    )
    for planner in planners:
        settings = {"id": planner.name, "role": "planner", "runtime": planner.runtime}
        if planner.model:
            settings["model"] = planner.model
        member = team.given_member(given, settings, roles)
        member.write_roots = [str(session.home.plan(name))]
        drafts.append((member_seats.build_seat(rig, given, roles, POD, planner.name, member), member))
    return resolve.choose_runtimes(rig, drafts, [], checker.pick)


def _unused_session(session: Session, plan: resolve.ResolvedTeam) -> Rig | None:
    """Find a stopped session with the same repository and planners, in which nothing was said."""
    wanted = [(seat.member, seat.spec.model) for seat in plan.seats]
    for rig, title in sessions(session):
        if rig.repo != plan.rig.repo or rig.state != RigState.DOWN or title or session.store.posts.count(rig.name):
            continue
        if wanted == [(seat.member, seat.spec.model) for seat in session.store.seats.all(rig.name)]:
            return rig
    return None


def open_session(session: Session, repo: Path | None, resume: Rig | None, wanted: Sequence[str], trust: bool) -> Rig:
    """Start a new session of the council, or resume one, and return its rig."""
    folder = Path(resume.repo) if resume else repo
    git = resolve.usable_repo(
        locate.main_checkout(folder) if folder and folder.is_dir() else None, folder or session.folder
    )
    env: Mapping[str, str] = environment.inherited()
    checker = CliChecker(env, git.path, (), session.home.secrets)
    if resume:
        plan = starting.as_stored(session, resume)
    else:
        plan = _new_council(session, git, wanted, checker)
        unused = _unused_session(session, plan)
        if unused:  # It is used again, so that looking in leaves no litter.
            plan = starting.as_stored(session, unused._replace(rules=plan.rig.rules))
    plan = starting.place(session, plan)
    starting.start(session, plan, checker, [], trust=trust)
    session.home.plan(plan.rig.name).mkdir(parents=True, exist_ok=True)
    rooms.save(session.store, rooms.room_of(session.store, plan.rig.name))
    return plan.rig
