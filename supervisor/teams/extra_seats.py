"""Adding one seat that the team file does not list."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.seats import Seat
from supervisor.runtimes.results import Health
from supervisor.seats import environment, workspace
from supervisor.session import Session
from supervisor.teams import enrolment, preflight, resolve, rig_settings, starting, withholding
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
    """What is not given comes from the team file's first member of the same role. The rig's rules stay as they are."""

    seats = session.store.seats.all(rig.name)
    repo = Path(rig.repo)
    if any(seat.local_name.lower() == f"{pod}-{member}".lower() for seat in seats):
        raise RigError(f"There is already a seat {pod}-{member}. Choose another name, or: rig launch {pod}-{member}")
    known = session.store.rigs.get(rig.name)
    if known:
        session.require_clone(known)
    base = session.context.env(rig.name) if known and known.state != RigState.DOWN else environment.inherited()
    inspector = preflight.Inspector(base, repo, seats, session.home.secrets)
    prompted = rig._replace(rules=rig.rules._replace(vars={**rig.rules.vars, **variables}))
    plan = resolve.one_more(
        prompted, resolve.load_if_there(rig.source, repo), seats, pod, member, settings, inspector.pick
    )
    plan = starting.place(session, plan)
    (seat,) = plan.seats
    machine = starting.choose_machine(session, base)
    health = inspector.health(seat, plan.env[seat.name]) if starting.local(session, [seat]) else Health()
    if health.problems:
        raise RigError(f"{health.problems[0]}.")
    if health.untrusted and not trust:
        raise preflight.distrust(seat, repo)
    if health.untrusted:
        runtimes.of(seat).trust(base | plan.env[seat.name], repo)
    if not known:
        workspace.fresh_tip(rig, rig.rules.trunk)
    machine.save(session.home)
    environment.save(
        session.home, rig.name, base, {other.name: session.context.own_variables(other) for other in seats} | plan.env
    )
    return plan._replace(stored=rig)


def enlist(session: Session, plan: ResolvedTeam) -> Seat:

    store = session.store
    with store.transaction():
        if session.context.is_shared:
            enrolment.enrol(session.context, actor=session.actor)
        placed = starting.place(session, plan)
        withholding.keep(session.context, placed.rig, placed.seats)
        old = store.rigs.get(plan.rig.name)
        if not old or old.state == RigState.DOWN:
            rig = (
                store.rigs.update(old, state=RigState.UP)
                if old
                else store.rigs.add(
                    notifications.with_addresses_hidden(session.home, plan.stored or plan.rig)._replace(
                        port=placed.rig.port
                    )
                )
            )
            store.log("rig.up", rig, session.actor)
        starting.save_seats(session, placed)
    return placed.seats[0]


def teamless(session: Session) -> Rig:
    """A rig for this repository, with the settings of its rig.yaml if it has one, and no seats."""
    git = resolve.usable_repo(session.repo(), session.folder)
    path = git.path / "rig.yaml"
    source = Source(str(path) if path.is_file() else "")
    team = resolve.load_if_there(source, git.path)
    rules, _ = rig_settings.rules(team, git, source)
    return Rig(resolve.rig_name(team.name, git.path), str(git.path), RigState.UP, rules, source, 0, time.time())
