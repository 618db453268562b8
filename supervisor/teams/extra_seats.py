"""Adding one seat that the team file does not list."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.seats import Seat
from supervisor.rules import steps
from supervisor.seats import environment, workspace
from supervisor.session import Session
from supervisor.teams import enrolment, resolve, rig_settings, starting, withholding
from supervisor.teams.cli_checks import CliChecker, untrusted_error
from supervisor.teams.resolve import ResolvedTeam
from supervisor.work import notifications


def prepare(
    session: Session,
    rig: Rig,
    pod: str,
    member: str,
    settings: Mapping[str, Any],
    variables: Mapping[str, str],
    trust: bool,
) -> ResolvedTeam:
    """Work out a new seat and check that it can start. `save` then stores it.

    What is not given comes from the team file's first member of the same role. The rig's rules stay as they are.
    """

    seats = session.store.seats.all(rig.name)
    repo = Path(rig.repo)
    if any(seat.local_name.lower() == f"{pod}-{member}".lower() for seat in seats):
        raise RigError(f"There is already a seat {pod}-{member}. Choose another name, or: rig launch {pod}-{member}")
    existing = session.store.rigs.get(rig.name)
    if existing:
        session.require_clone(existing)
    is_running = existing and existing.state != RigState.DOWN
    base_env = session.context.env(rig.name) if is_running else environment.inherited()
    checker = CliChecker(base_env, repo, seats, session.home.secrets)
    rig_with_variables = rig._replace(rules=rig.rules._replace(vars={**rig.rules.vars, **variables}))
    team_file = resolve.load_if_there(rig.source, repo)
    team = resolve.resolve_extra_seat(rig_with_variables, team_file, seats, pod, member, settings, checker.pick)
    team = starting.place(session, team)
    machine = starting.choose_machine(session, base_env)
    for seat in steps.at_each_step(starting.local_seats(session, team.seats)):
        _require_ready(checker, seat, team.env[seat.name], trust=trust)
    if not existing:
        workspace.fresh_tip(rig, rig.rules.trunk)
    machine.save(session.home)
    others = {other.name: session.context.own_variables(other) for other in seats}
    environment.save(session.home, rig.name, base_env, others | team.env)
    return team._replace(stored=rig)


def _require_ready(checker: CliChecker, seat: Seat, env: dict[str, str], *, trust: bool) -> None:
    """Refuse a seat whose CLI could not start. With `trust`, tell the CLI to trust the repository."""
    health = checker.health(seat, env)
    if health.problems:
        raise RigError(f"{health.problems[0]}.")
    if health.untrusted:
        if not trust:
            raise untrusted_error(seat, checker.repo)
        runtimes.of(seat).trust({**checker.env, **env}, checker.repo)


def save(session: Session, team: ResolvedTeam) -> Seat:
    """Store the seat that `prepare` worked out, and bring its rig up if that is new or down."""
    store = session.store
    with store.transaction():
        enrolment.enrol_if_shared(session.context, session.actor)
        placed = starting.place(session, team)
        withholding.save_credentials(session.context, placed.rig, placed.seats)
        existing = store.rigs.get(team.rig.name)
        if not existing:
            rig = notifications.with_addresses_hidden(session.home, team.stored or team.rig)
            store.log("rig.up", store.rigs.add(rig._replace(port=placed.rig.port)), session.actor)
        elif existing.state == RigState.DOWN:
            store.log("rig.up", store.rigs.update(existing, state=RigState.UP), session.actor)
        starting.save_seats(session, placed)
    return placed.seats[0]


def empty_rig(session: Session) -> Rig:
    """Make a rig with no seats for this repository, with the settings of its rig.yaml if it has one."""
    git = resolve.usable_repo(session.repo(), session.folder)
    path = git.path / "rig.yaml"
    source = Source(str(path) if path.is_file() else "")
    team = resolve.load_if_there(source, git.path)
    rules, _ = rig_settings.rules(team, git, source)
    return Rig(resolve.rig_name(team.name, git.path), str(git.path), RigState.UP, rules, source, 0, time.time())
