"""What `rig doctor` says of the things that change under a running team."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from supervisor.context import Context
from supervisor.doctor.finding import Finding, Status, from_error
from supervisor.host import awake, launchd, login, processes, programs, ssh_agent, timers
from supervisor.host.daemon import Machine
from supervisor.host.git import plain_git, signing
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.host.installation import THIS, Installation
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.seats import Launch, Seat
from supervisor.model.text import listed, tail
from supervisor.seats import environment, process_tree, upgrades

REMOTE_SECONDS = 30


def examine(context: Context, *, by_user: bool) -> Iterator[Finding]:
    """Check this machine and its running teams. What the next command would fix by itself is fixed first."""
    home = context.home
    if by_user:
        login.offer(home)
        ssh_agent.repair(home)
    yield from _home_path(home)
    yield from _installed(home)
    yield from ticks(home)
    yield from sleep(home)
    seats = [seat for seat in context.store.seats.here() if seat.launch]
    yield from _tmux_server(context, seats)
    for rig in context.store.rigs.all():
        if rig.state != RigState.DOWN and context.has_clone(rig) and home.environment(rig.name).exists():
            yield from _lost_folders(context, rig)
            yield from _lost_programs(context, rig)
            if by_user and rig.kind == RigKind.TEAM and Path(rig.repo, ".git").exists():
                yield from _logins(context, rig)


def _home_path(home: Home) -> Iterator[Finding]:
    if re.search(r"\s", str(home.root)):
        detail = f"{home.root} has a space in it, so a build that does not quote its own path fails in seats' worktrees"
        yield Finding(
            "home", Status.WARNING, detail, "If yours does not, finish the open rows and go on in a new RIG_HOME"
        )


def _installed(home: Home) -> Iterator[Finding]:
    """Check the copy of rig that the supervisor and the seats run."""
    in_use = Installation.load(home)
    if not in_use:
        return
    command = [str(home.python), "-EP", "-c", "import supervisor.loop.process"]
    try:
        result = programs.run(command, seconds=90, cwd="/")
        problem = tail(result.errors, 1) if result.status else ""
    except OSError as error:
        problem = str(error)
    if problem:
        detail = f"the rig that seats run, in {in_use.package}, does not start: {problem}"
        yield Finding("install", Status.PROBLEM, detail, "Install rig again, then: rig tick")
    elif not in_use.is_this():
        detail = f"the supervisor and the seats run the rig in {in_use.package}, and this one is in {THIS.package}"
        yield Finding("install", Status.WARNING, detail, "To have them run this one: rig tick")
    else:
        yield Finding("install", Status.OK, f"seats run the rig in {in_use.package}")


def ticks(home: Home) -> Iterator[Finding]:
    """Check what runs `rig tick`."""
    try:
        entries = timers.cron_entries(home) if shutil.which("crontab") else []
        is_unloaded = timers.uses_launchd() and launchd.path(home).exists() and not launchd.is_loaded(home)
    except RigError:
        return  # `rig cron install` would have said so, and written nothing.
    if entries and timers.uses_launchd():
        detail = "cron runs `rig tick`, so the seats that it restores cannot reach your keychain"
        yield Finding("cron", Status.PROBLEM, detail, "rig cron install")
    elif any(" -m supervisor " in entry for entry in entries):
        yield Finding(
            "cron", Status.WARNING, "its entries name a Python that an upgrade may remove", "rig cron install"
        )
    elif is_unloaded:
        fix = "Allow it under Login Items, then: rig cron install"
        yield Finding("cron", Status.PROBLEM, f"launchd has not loaded {launchd.path(home)}", fix)


def sleep(home: Home) -> Iterator[Finding]:
    """Check that the machine can be kept from sleeping while rows are moving."""
    machine = Machine.load(home)
    env = machine.env if machine else environment.inherited()
    error = awake.none_installed()
    for command in awake.inhibitors(env):
        error = awake.trial(command, env)
        if not error:
            yield Finding("sleep", Status.OK, f"{command[0]} holds off idle sleep while rows are moving")
            return
    fix = "If this machine sleeps when it is idle, turn that off in its power settings"
    yield Finding("sleep", Status.WARNING, f"idle sleep cannot be held off: {error}", fix)


def _tmux_server(context: Context, seats: list[Seat]) -> Iterator[Finding]:
    machine = Machine.load(context.home) if seats else None
    if not machine:
        return
    try:
        tmux = context.tmux
        shown = {pane.launch for pane in tmux.panes()}
    except RigError as error:
        yield Finding("tmux", Status.PROBLEM, str(error), "See that its server has not been stopped or frozen")
        return
    unseen = [
        launch for launch in context.store.launches.here() if launch.id not in shown and process_tree.is_alive(launch)
    ]
    hidden = [launch for launch in unseen if launch.pid and launch.ready_at]
    if hidden:
        yield _unreachable_server(hidden, tmux.socket)
    elif tmux.socket != machine.socket:
        detail = f"another server took {machine.socket} after it was deleted, so the seats are at {tmux.socket}"
        yield Finding("tmux", Status.WARNING, detail, "Reach them with: rig attach SEAT")


def _unreachable_server(launches: list[Launch], socket: str) -> Finding:
    """Report agents that still run under a tmux server that no longer answers."""
    parent = processes.parent(launches[0].pid or 0)
    server = parent[0] if parent else "SERVER"
    detail = f"{listed(launch.seat for launch in launches)} still run, but their server does not answer at {socket}"
    if os.path.exists(socket):
        fix = f"If tmux has been upgraded, end the old server, with all of its sessions: kill {server}"
    else:
        fix = f"Make that folder again, then: kill -USR1 {server}"
    return Finding("tmux", Status.PROBLEM, detail, fix)


def _lost_folders(context: Context, rig: Rig) -> Iterator[Finding]:
    saved = json.loads(context.home.environment(rig.name).read_bytes())["base"]
    for name in login.lost_folders(saved):
        detail = f"its {name}, {saved[name]}, is gone, so new launches and checks do without it"
        yield Finding(rig.name, Status.WARNING, detail, f"To give it this shell's: rig up {rig.name}")


def _lost_programs(context: Context, rig: Rig) -> Iterator[Finding]:
    seats = [seat for seat in context.store.seats.here() if seat.rig == rig.name]
    lost = {
        upgrades.program_of(seat)
        for seat in seats
        if upgrades.has_lost_program(context, seat) and not upgrades.search(context, seat)
    }
    for program in sorted(lost):
        detail = f"{program} is no longer where it was, so its seats could not be launched again"
        yield Finding(rig.name, Status.PROBLEM, detail, f"Install it, or from a shell that has it: rig up {rig.name}")


def _logins(context: Context, rig: Rig) -> Iterator[Finding]:
    """Check ssh, the remote and signing with the team's own environment, which may not be this shell's."""
    env = context.env(rig.name)
    again = f"then from that shell: rig up {rig.name}"
    agent = env.get(ssh_agent.VARIABLE)
    if agent and not ssh_agent.answers(agent):
        detail = f"its ssh agent, at {os.path.realpath(agent)}, is gone"
        yield Finding(rig.name, Status.WARNING, detail, "Start one and add your key, then from that shell: rig tick")
    if rig.rules.push:
        command = ("ls-remote", "--heads", rig.rules.push, rig.rules.trunk)
        answer = plain_git.run(Path(rig.repo), env, *command, seconds=REMOTE_SECONDS)
        if answer.status:
            first_line = " ".join(answer.output.strip().split("\n")[0].split())
            detail = f"the team cannot reach {rig.rules.push}, so no row can start or land: {first_line}"
            yield Finding(
                rig.name, Status.PROBLEM, detail, f"Make `git fetch {rig.rules.push}` work unattended, {again}"
            )
    problem = signing.problem(Git(rig.repo), env)
    if problem:
        yield from_error(rig.name, Status.PROBLEM, f"{problem}; {again}")
