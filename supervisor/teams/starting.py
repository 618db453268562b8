"""Writing a resolved team to the store, and starting the supervisor for it."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from supervisor import runtimes
from supervisor.host import installation, tmux
from supervisor.host.daemon import Machine
from supervisor.host.git import remotes
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import DesiredState, LaunchCause, Limit, Seat, SeatChanges
from supervisor.seats import environment, guard_policy, rate_limits, seat_skills, workspace
from supervisor.seats.state import request_start
from supervisor.session import Session
from supervisor.spec import prompts, skills, template_check
from supervisor.teams import allocate, enrolment, preflight, withholding
from supervisor.teams.resolve import ResolvedTeam
from supervisor.work import branch_renames, notifications, store_recovery


def start(
    session: Session,
    plan: ResolvedTeam,
    inspector: preflight.Inspector,
    extra: Sequence[Seat],
    *,
    trust: bool,
    prune: bool = False,
) -> set[str]:
    """Returns the files in which a CLI was told to trust the repository."""
    env = dict(inspector.env)
    machine = choose_machine(session, env)
    here = local(session, plan.seats)
    problems = inspector.problems(here, plan.env, trust=trust)
    if problems:
        raise RigError("\n".join(problems))
    untrusting = [seat for seat in here if inspector.health(seat, plan.env[seat.name]).untrusted]
    trusted = {str(runtimes.of(seat).trust(env | plan.env[seat.name], inspector.repo)) for seat in untrusting}
    workspace.fresh_tip(plan.rig, plan.rig.rules.trunk)
    machine.save(session.home)
    installation.take_over(session.home)
    kept = {seat.name: session.context.own_variables(seat) for seat in extra}
    environment.save(session.home, plan.rig.name, env, kept | plan.env)
    old = session.store.rigs.get(plan.rig.name)
    if old:
        branch_renames.follow_setting(session.context, old._replace(repo=plan.rig.repo), plan.rig.rules.trunk)
    store_recovery.run(session.context)
    _save(session, plan, extra, prune)
    notifications.forget_unused(session.context)
    session.wake()
    return trusted


def local(session: Session, seats: Sequence[Seat]) -> list[Seat]:
    """Each other host looks into its own CLIs and logins, as it starts a seat."""
    return [seat for seat in seats if not session.context.is_shared or seat.host == allocate.own_name(session.context)]


def as_stored(session: Session, rig: Rig) -> ResolvedTeam:
    """Its file has gone, but the store knows the team."""
    seats = [seat for seat in session.store.seats.all(rig.name) if seat.wanted != DesiredState.GONE]
    return ResolvedTeam(rig, seats, {seat.name: session.context.own_variables(seat) for seat in seats}, {})


def place(session: Session, plan: ResolvedTeam) -> ResolvedTeam:
    """Give the seats their ports, worktrees and prompts. What an earlier `rig up` gave them stays."""
    store = session.store
    rig = plan.rig
    others = {seat.name: seat for seat in store.seats.all()}
    placer = allocate.Allocator(session.context, list(others.values()))
    old = store.rigs.get(rig.name)
    if old:
        joining = (
            not session.context.has_clone(old)
            and old.rules.url
            and remotes.leads_to(Git(rig.repo), old.rules.push or "", old.rules.url)
        )
        if old.kind != rig.kind or (old.repo != rig.repo and not joining):
            raise RigError(f"There is already a rig {rig.name}, on {old.repo}. Give this one another name with --name.")
        real = any(seat.rig == rig.name and seat.runtime != "scripted" and seat.is_agent for seat in others.values())
        if rig.source.runtime == "scripted" and real and store.rows.open(rig.name):
            raise RigError(
                f"{rig.name} has open rows, which scripted seats would approve unread. Rehearse under another --name."
            )
    paused = old is not None and old.state == RigState.PAUSED
    rig = rig._replace(port=old.port if old else placer.rig_port(), state=RigState.PAUSED if paused else RigState.UP)
    template_check.require_sound(rig)
    seats = []
    offered = seat_skills.known(session.home, Path(rig.repo))
    choices = seat_skills.choices(session.home).get(rig.repo, {})
    for seat in plan.seats:
        seat = placer.place(rig, seat, others.get(seat.name))
        spec = seat.spec
        if spec and seat.is_agent:
            served = (word for one in spec.mcp.values() for word in (*one.command, *one.env.values(), one.url or ""))
            for word in (*spec.command, *spec.resume, *spec.wrap, *served):
                prompts.word(word, rig, seat, "", "")
            has = skills.for_seat(offered, choices, seat.role, spec.own_skills)
            seat = seat._replace(spec=spec._replace(prompt=prompts.role(rig, seat), skills=has))
        seats.append(seat)
    return plan._replace(rig=rig, seats=seats)


def choose_machine(session: Session, env: dict[str, str]) -> Machine:
    """All the rigs of one RIG_HOME share a tmux server, which can change only while no seat runs."""
    program, path = tmux.locate(os.environ)
    old = Machine.load(session.home)
    if old and os.access(old.tmux, os.X_OK) and any(seat.launch for seat in session.store.seats.here()):
        if os.environ.get("RIG_TMUX_SOCKET") and path != old.socket:
            raise RigError(
                f"Seats already run on the tmux server at {old.socket}. Unset RIG_TMUX_SOCKET, or use another RIG_HOME."
            )
        program = old.tmux
        path = old.socket
    return Machine(program, path, env)


def _save(session: Session, plan: ResolvedTeam, extra: Sequence[Seat], prune: bool) -> None:
    store = session.store
    rig = plan.rig
    with store.transaction():
        if session.context.is_shared:
            enrolment.enrol(session.context, actor=session.actor)
        plan = place(session, plan)  # Again, in case another `rig up` took the same ports.
        rig = notifications.with_addresses_hidden(session.home, plan.rig)
        withholding.keep(session.context, rig, plan.seats)
        old = store.rigs.get(rig.name)
        if old:
            # The user may have fixed what made a trunk fail, so it is due to be checked again.
            red = {base: failure._replace(at=0) for base, failure in old.broken_trunks.items()}
            store.rigs.update(old, state=rig.state, rules=rig.rules, source=rig.source, broken_trunks=red)
            host = session.context.host
            if host:
                store.rigs.update(old, origin=host, clones=old.clones | {host: rig.repo})
        else:
            store.rigs.add(rig)
        store.log("rig.up", rig, session.actor)
        save_seats(session, plan)
        for seat in extra:
            if prune:
                store.seats.update(seat, wanted=DesiredState.GONE, reconciled=False)
            elif seat.wanted != DesiredState.GONE:
                request_start(store, seat, session.actor)
        withholding.take_out(session.context, rig)


def save_seats(session: Session, plan: ResolvedTeam) -> None:
    store = session.store
    for seat in plan.seats:
        was = store.seats.get(seat.name)
        if not was:
            was = store.seats.add(seat._replace(since=time.time()))
            store.log("seat.added", seat, session.actor)
        changes: SeatChanges = {"role": seat.role, "runtime": seat.runtime, "family": seat.family, "spec": seat.spec}
        if was.runtime != seat.runtime:
            changes["fresh"] = True
        if (was.runtime, was.spec.model, was.spec.env_digest) != (seat.runtime, seat.spec.model, seat.spec.env_digest):
            if was.limit.until:
                was = rate_limits.resume(store, plan.rig, was, relaunch=False)
            changes |= {"limit": Limit(), "usage": was.usage._replace(quota={})}  # They were another account's.
        # Patterns are only how we read the screen, and the leader sees to a new host, so these restart nothing.
        alike = was.spec._replace(screen=seat.spec.screen, host=seat.spec.host) == seat.spec
        if was.launch and (was.runtime != seat.runtime or not alike):
            changes["relaunch"] = LaunchCause.CHANGED
        now = request_start(store, was, session.actor, **changes)
        if now.launch and session.context.runs(now):
            unguarded = not (session.home.seat(seat.name) / "guard.json").exists()
            if guard_policy.write(session.context, plan.rig, now) and unguarded:
                store.seats.update(now, relaunch=now.relaunch or LaunchCause.CHANGED)
