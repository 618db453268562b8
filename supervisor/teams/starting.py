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
from supervisor.inbox import template_errors
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigState
from supervisor.model.seats import DesiredState, LaunchCause, Limit, Seat, SeatChanges
from supervisor.rules import steps
from supervisor.seats import environment, guard_policy, rate_limits, seat_skills, workspace
from supervisor.seats.state import request_start
from supervisor.session import Session
from supervisor.spec import prompts, skills, template_check
from supervisor.teams import allocate, enrolment, withholding
from supervisor.teams.cli_checks import CliChecker
from supervisor.teams.resolve import ResolvedTeam
from supervisor.work import branch_renames, notifications, store_recovery


def start(
    session: Session,
    team: ResolvedTeam,
    checker: CliChecker,
    extra: Sequence[Seat],
    *,
    trust: bool,
    prune: bool = False,
) -> set[str]:
    """Check the seats' CLIs, store the team and wake the supervisor.

    Return the files in which a CLI was told to trust the repository.
    """
    env = dict(checker.env)
    machine = choose_machine(session, env)
    here = steps.at_each_step(local_seats(session, team.seats))
    problems = checker.problems(here, team.env, trust=trust)
    if problems:
        raise RigError("\n".join(problems))
    untrusted = [seat for seat in here if checker.health(seat, team.env[seat.name]).untrusted]
    trusted = {str(runtimes.of(seat).trust(env | team.env[seat.name], checker.repo)) for seat in untrusted}
    workspace.fresh_tip(team.rig, team.rig.rules.trunk)
    machine.save(session.home)
    installation.take_over(session.home)
    extra_env = {seat.name: session.context.own_variables(seat) for seat in extra}
    environment.save(session.home, team.rig.name, env, extra_env | team.env)
    stored = session.store.rigs.get(team.rig.name)
    if stored:
        branch_renames.follow_setting(session.context, stored._replace(repo=team.rig.repo), team.rig.rules.trunk)
    store_recovery.run(session.context)
    _save(session, team, extra, prune)
    notifications.forget_unused(session.context)
    session.wake()
    return trusted


def local_seats(session: Session, seats: Sequence[Seat]) -> list[Seat]:
    """Return the seats that run on this machine. Each other host checks its own CLIs as it starts a seat."""
    return [seat for seat in seats if not session.context.is_shared or seat.host == allocate.own_name(session.context)]


def unlisted_seats(session: Session, team: ResolvedTeam) -> list[Seat]:
    """Return the rig's stored seats that its team file does not list."""
    return [seat for seat in session.store.seats.all(team.rig.name) if seat.name not in team.env]


def as_stored(session: Session, rig: Rig) -> ResolvedTeam:
    """Return a team as the store has it, for a rig whose team file has gone."""
    seats = [seat for seat in session.store.seats.all(rig.name) if seat.wanted != DesiredState.GONE]
    return ResolvedTeam(rig, seats, {seat.name: session.context.own_variables(seat) for seat in seats}, {})


def place(session: Session, team: ResolvedTeam) -> ResolvedTeam:
    """Give the seats their ports, worktrees and prompts. What an earlier `rig up` gave them stays."""
    store = session.store
    stored_seats = {seat.name: seat for seat in store.seats.all()}
    allocator = allocate.Allocator(session.context, list(stored_seats.values()))
    stored = store.rigs.get(team.rig.name)
    if stored:
        _require_same_rig(session, stored, team.rig)
        _refuse_rehearsal_on_open_rows(session, team.rig)
        state = RigState.PAUSED if stored.state == RigState.PAUSED else RigState.UP
        rig = team.rig._replace(port=stored.port, state=state)
    else:
        rig = team.rig._replace(port=allocator.rig_port(), state=RigState.UP)
    template_check.require_sound(rig)
    offered = seat_skills.known(session.home, Path(rig.repo))
    choices = seat_skills.choices(session.home).get(rig.repo, {})
    seats = []
    for seat in team.seats:
        seat = allocator.place(rig, seat, stored_seats.get(seat.name))
        if seat.is_agent:
            for at_step in steps.at_each_step([seat]):
                _check_placeholders(rig, at_step)
            chosen = skills.for_seat(offered, choices, seat.role, seat.spec.own_skills)
            seat = seat._replace(spec=seat.spec._replace(prompt=prompts.role(rig, seat), skills=chosen))
        seats.append(seat)
    for name, folder in sorted({skill for seat in seats for skill in seat.spec.skills.items()}):
        seat_skills.require_small_enough(name, folder)
    return team._replace(rig=rig, seats=seats)


def _require_same_rig(session: Session, stored: Rig, rig: Rig) -> None:
    """Refuse a name that another rig has."""
    is_same_repo = stored.repo == rig.repo or _is_first_clone_on_this_host(session, stored, rig)
    if stored.kind != rig.kind or not is_same_repo:
        raise RigError(f"There is already a rig {rig.name}, on {stored.repo}. Give this one another name with --name.")


def _is_first_clone_on_this_host(session: Session, stored: Rig, rig: Rig) -> bool:
    """Say whether this host of a shared store joins a rig with a clone of the same remote."""
    if session.context.has_clone(stored) or not stored.rules.url:
        return False
    return remotes.leads_to(Git(rig.repo), stored.rules.push or "", stored.rules.url)


def _refuse_rehearsal_on_open_rows(session: Session, rig: Rig) -> None:
    if rig.source.runtime != "scripted":
        return
    has_real_agents = any(seat.is_agent and seat.runtime != "scripted" for seat in session.store.seats.all(rig.name))
    if has_real_agents and session.store.rows.open(rig.name):
        raise RigError(
            f"{rig.name} has open rows, which scripted seats would approve unread. Rehearse under another --name."
        )


def _check_placeholders(rig: Rig, seat: Seat) -> None:
    """Fill in the seat's commands once, so that a bad placeholder is refused now and not at launch."""
    arguments = [*seat.spec.command, *seat.spec.resume, *seat.spec.wrap]
    for server in seat.spec.mcp.values():
        arguments += [*server.command, *server.env.values(), server.url or ""]
    for argument in arguments:
        prompts.word(argument, rig, seat, "", "")


def choose_machine(session: Session, env: dict[str, str]) -> Machine:
    """Choose the tmux program and socket.

    All the rigs of one RIG_HOME share a tmux server, which can change only while no seat runs.
    """
    program, socket = tmux.locate(os.environ)
    saved = Machine.load(session.home)
    if saved and os.access(saved.tmux, os.X_OK) and any(seat.launch for seat in session.store.seats.here()):
        if os.environ.get("RIG_TMUX_SOCKET") and socket != saved.socket:
            raise RigError(
                f"Seats already run on the tmux server at {saved.socket}. "
                "Unset RIG_TMUX_SOCKET, or use another RIG_HOME."
            )
        program = saved.tmux
        socket = saved.socket
    return Machine(program, socket, env)


def _save(session: Session, team: ResolvedTeam, extra: Sequence[Seat], prune: bool) -> None:
    store = session.store
    with store.transaction():
        enrolment.enrol_if_shared(session.context, session.actor)
        team = place(session, team)  # Again, in case another `rig up` took the same ports.
        rig = notifications.with_addresses_hidden(session.home, team.rig)
        withholding.save_credentials(session.context, rig, team.seats)
        _save_rig(session, rig)
        store.log("rig.up", rig, session.actor)
        template_errors.withdraw(store, rig.name)
        save_seats(session, team)
        for seat in extra:
            if prune:
                store.seats.update(seat, wanted=DesiredState.GONE, reconciled=False)
            elif seat.wanted != DesiredState.GONE:
                request_start(store, seat, session.actor)
        withholding.remove_from_store(session.context, rig)


def _save_rig(session: Session, rig: Rig) -> None:
    store = session.store
    stored = store.rigs.get(rig.name)
    if not stored:
        store.rigs.add(rig)
        return
    # The user may have fixed a broken trunk, so it is due to be checked again.
    broken = {base: failure._replace(at=0) for base, failure in stored.broken_trunks.items()}
    store.rigs.update(stored, state=rig.state, rules=rig.rules, source=rig.source, broken_trunks=broken)
    _record_clone_if_shared(session, stored, rig.repo)


def _record_clone_if_shared(session: Session, rig: Rig, repo: str) -> None:
    host = session.context.host
    if host:
        session.store.rigs.update(rig, origin=host, clones=rig.clones | {host: repo})


def save_seats(session: Session, team: ResolvedTeam) -> None:
    """Store each seat, ask for it to be started, and bring the guard of a running one up to date."""
    for seat in team.seats:
        saved = _save_seat(session, team.rig, seat)
        if saved.launch and session.context.runs(saved):
            was_unguarded = not (session.home.seat(seat.name) / "guard.json").exists()
            if guard_policy.write(session.context, team.rig, saved) and was_unguarded:
                session.store.seats.update(saved, relaunch=saved.relaunch or LaunchCause.CHANGED)


def _save_seat(session: Session, rig: Rig, seat: Seat) -> Seat:
    store = session.store
    stored = store.seats.get(seat.name)
    if not stored:
        stored = store.seats.add(seat._replace(since=time.time()))
        store.log("seat.added", seat, session.actor)
    seat = steps.running(seat, stored.choice)  # A row that has moved up stays up.
    changes: SeatChanges = {"role": seat.role, "closed_steps": (), **steps.as_changes(seat)}
    still_running = stored._replace(steps=seat.steps)
    has_new_runtime = steps.is_due_another_cli(still_running)
    if has_new_runtime:
        changes["fresh"] = True
    if has_new_runtime and stored.launch:
        # Until it has been stopped, the old CLI's screen must be read, and its tool calls guarded, as that CLI's.
        changes |= steps.as_changes(still_running._replace(spec=steps.with_cli(seat.spec, stored.spec)))
    if has_new_runtime or stored.spec.model != seat.spec.model or stored.spec.env_digest != seat.spec.env_digest:
        if stored.limit.until:
            stored = rate_limits.resume(store, rig, stored, relaunch=False)
        changes |= {"limit": Limit(), "usage": stored.usage._replace(quota={})}  # They were another account's.
    # Patterns are only how we read the screen, and the leader sees to a new host, so these restart nothing.
    has_new_spec = stored.spec._replace(screen=seat.spec.screen, host=seat.spec.host) != seat.spec
    if stored.launch and (has_new_runtime or has_new_spec):
        changes["relaunch"] = LaunchCause.CHANGED
    return request_start(store, stored, session.actor, **changes)
