"""`rig doctor`. It needs no session, because the store may be what is broken."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.doctor import agent_trial, guard_check, machine
from supervisor.doctor.finding import Finding, Status, from_error
from supervisor.forge import readiness
from supervisor.host import daemon, shell, tmux
from supervisor.host.git import checkouts, locate, signing
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.model.errors import RigError, explain
from supervisor.model.rigs import RigKind, RigState
from supervisor.opening import open_context
from supervisor.runtimes.acp import agents as acp_agents
from supervisor.runtimes.results import Health
from supervisor.seats import environment
from supervisor.session import Session, calling_seat
from supervisor.spec import team
from supervisor.teams import preflight
from supervisor.work import buttons, notifications

OLDEST = {"tmux": (3, 2), "git": (2, 30)}
LOW_DISK = 1 << 30


def examine(home: Home, folder: Path | None, *, canaries: bool, notify: bool) -> list[Finding]:
    """Run the checks. Those that need the store are left out if it has a problem."""
    repo = locate.main_checkout(folder) if folder else None
    findings = [program("tmux", "-V"), program("git", "--version"), *_agents(repo), *_store(home), *_installation()]
    if repo and shutil.which("git"):
        findings += repository(repo)
    if any(finding.check == "store" and finding.status == Status.PROBLEM for finding in findings):
        return findings
    with open_context(home) as context:
        caller = calling_seat(context)
        findings += machine.examine(context, by_user=not caller)
        findings += guard_check.prove(context, send=canaries and not caller)
        if not caller:
            findings += _forges(context)
            findings += _sources(context)
        if notify:
            findings += _send_test_notifications(Session(context, caller, folder))
        else:
            findings += _delayed_notifications(context)
    return findings


def program(name: str, flag: str) -> Finding:
    """Check that tmux or git is installed, and new enough."""
    major, minor = OLDEST[name]
    fix = f"Install {name} {major}.{minor} or newer: sudo apt-get install {name}, or brew install {name}"
    shown = shell.version(name, flag)
    if shown is None:
        return Finding(name, Status.PROBLEM, "not on the PATH", fix)
    version = re.search(r"(\d+)\.(\d+)", shown)
    if not version or (int(version[1]), int(version[2])) < OLDEST[name]:
        return Finding(name, Status.PROBLEM, shown or "does not say its version", fix)
    return Finding(name, Status.OK, shown)


def _agents(repo: Path | None) -> Iterator[Finding]:
    env = environment.inherited()
    installed = runtimes.installed([*runtimes.AGENTS, *acp_agents.NAMED])
    for name in dict.fromkeys([*runtimes.AGENTS[:2], *installed]):  # Only the first two are reported as missing.
        runtime = runtimes.named(name)
        try:
            health = runtime.check_health(env, repo)
        except RigError as error:
            health = Health(problems=[str(error)])
        for problem in health.problems:
            # One working CLI is enough for a team.
            is_needed = not installed or installed == [name] or (name in installed and name in runtimes.AGENTS)
            yield from_error(name, Status.PROBLEM if is_needed else Status.WARNING, problem)
        if not health.problems:
            tested = f" (rig is tested with {runtime.tested_with or 'no version of it'})"
            if health.version == runtime.tested_with:
                tested = ""
            yield Finding(name, Status.OK, f"{health.version}{tested}, billing {health.billing}")
        if health.untrusted:
            yield Finding(name, Status.WARNING, f"has not been told to trust {repo}", "If you do: rig up --trust")


def try_agents(home: Home) -> Iterator[Finding]:
    """Take each installed CLI through a trial. Each takes some seconds, so the findings come one by one."""
    env = environment.inherited()
    installed = runtimes.installed([*runtimes.AGENTS, *runtimes.GUARDED_OVER_ACP])
    if not installed:
        yield Finding(
            "agents",
            Status.PROBLEM,
            "no agent CLI is on the PATH",
            runtimes.BUILT_IN[runtimes.AGENTS[0]].install_advice,
        )
    for name in installed:
        runtime = runtimes.named(name)
        try:
            version = runtime.check_health(env, None).version
        except RigError as error:
            yield Finding(name, Status.PROBLEM, str(error))
            continue
        passed, failed, why = agent_trial.run(home, name, version, env)
        if not failed:
            yield Finding(name, Status.OK, f"{version} {', '.join(passed)}")
        else:
            fix = f"Use version {runtime.tested_with}, which rig is tested with, or upgrade rig"
            yield Finding(
                name,
                Status.PROBLEM,
                f'{version} fails at "{failed}": {why}',
                fix if version != runtime.tested_with else None,
            )


def repository(repo: Path) -> Iterator[Finding]:
    """Check the repository's git settings for any that would stop a team."""
    git = Git(repo)
    problem = checkouts.misdirection(git) or signing.problem(git, environment.inherited())
    if problem:
        yield from_error("repository", Status.PROBLEM, problem)


def _store(home: Home) -> Iterator[Finding]:
    try:
        with open_context(home) as context:
            context.store.database.require_sound()
            rigs = list(filter(context.has_clone, context.store.rigs.all()))
            version = context.store.database.version()
            where = context.store.database.name
    except (RigError, OSError) as error:
        yield from_error("store", Status.PROBLEM, explain(error))
        return
    yield Finding("store", Status.OK, f"{where}, version {version}")
    if home.root.stat().st_mode & 0o077:
        yield Finding("store", Status.WARNING, f"other users can read {home.root}", f"chmod 700 {home.root}")
    free = shutil.disk_usage(home.root).free
    if free < LOW_DISK:
        yield Finding("disk", Status.WARNING, f"{free >> 20} MB free under {home.root}", "Free some space")
    for rig in rigs:
        if not os.path.exists(os.path.join(rig.repo, ".git")):
            yield Finding(
                rig.name,
                Status.PROBLEM,
                f"its repository, {rig.repo}, is gone",
                f"If it has moved, run `rig up {rig.name}` in it. If not: rig down {rig.name} && rig remove {rig.name}",
            )
    pid = daemon.pid(home)
    if pid:
        yield Finding("supervisor", Status.OK, f"running as process {pid}")
    elif any(rig.state != RigState.DOWN for rig in rigs):
        yield Finding("supervisor", Status.PROBLEM, "down, though a rig is up", "rig supervisor start")


def _forges(context: Context) -> Iterator[Finding]:
    """Check again what `rig up` checked of each forge, since tokens expire and settings change."""
    for rig in context.store.rigs.all(RigKind.TEAM):
        if not rig.rules.via.is_forge or rig.state == RigState.DOWN or not context.has_clone(rig):
            continue
        try:
            warnings = readiness.examine(context.home, context.env(rig.name), rig)
        except RigError as error:
            yield from_error("forge", Status.PROBLEM, f"{rig.name}: {error}")
            continue
        for warning in warnings:
            yield Finding("forge", Status.WARNING, f"{rig.name}: {warning}")
        if not warnings:
            yield Finding("forge", Status.OK, f"{rig.name} can land pull requests on {rig.rules.via.label}")


def _sources(context: Context) -> Iterator[Finding]:
    for rig in context.store.rigs.all(RigKind.TEAM):
        if rig.rules.sources and rig.state != RigState.DOWN and context.has_clone(rig):
            for warning in preflight.sources(context.home, context.env(rig.name), rig):
                yield Finding("sources", Status.WARNING, f"{rig.name}: {warning}")


def _delayed_notifications(context: Context) -> Iterator[Finding]:
    errors = {waiting.destination: waiting.last_error for waiting in context.store.notifications.waiting()}
    for destination, error in errors.items():
        if error:
            yield Finding(
                "notify", Status.WARNING, f"{destination} is being tried again: {error}", "rig doctor --notify"
            )


def _send_test_notifications(session: Session) -> Iterator[Finding]:
    """Send a test to each rig's destinations; or, before this repository has a rig, to those of its rig.yaml."""
    session.require_human("send a test notification")
    rigs = session.store.rigs.all()
    repo = session.repo()
    env_of = {}
    for rig in rigs:
        for destination in rig.rules.notify.to:
            env_of[destination] = session.context.env(rig.name)
    if repo and (repo / "rig.yaml").is_file() and not any(rig.repo == str(repo) for rig in rigs):
        notify = team.load(repo / "rig.yaml").notify
        env_of |= dict.fromkeys(notify.to if notify else (), environment.inherited())
    if not env_of:
        yield Finding("notify", Status.PROBLEM, "no rig has a destination", "Set notify in the team file, then: rig up")
    for destination, env in env_of.items():
        name = notifications.make_topic(session.home, env, [destination]) or destination.partition("://")[0]
        error = notifications.send(session.home, env, destination, "rig: a test", "Notifications from rig reach you.")
        if error:
            yield Finding("notify", Status.PROBLEM, f"{name}: {error}", "Check the address and the service")
        else:
            yield Finding("notify", Status.OK, f"{name} took a test notification")
            if any(notifications.takes_answers(session.context, rig, destination) for rig in rigs):
                yield _try_buttons(name, notifications.address(session.home, env, destination), env)


def _try_buttons(name: str, address: str, env: Mapping[str, str]) -> Finding:
    try:
        obstacle = buttons.obstacle(address, env)
    except RigError as error:
        obstacle = str(error)
    if obstacle:
        return from_error("notify", Status.PROBLEM, f"{name} gets no buttons, because {obstacle}")
    return Finding("notify", Status.OK, f"{name} gets buttons")


def _installation() -> Iterator[Finding]:
    try:
        tmux.locate(os.environ)
    except RigError as error:
        if shutil.which("tmux"):
            yield from_error("tmux", Status.PROBLEM, str(error))
    if any(distribution.name == "supervisor" for distribution in metadata.distributions()):
        detail = "supervisord is installed in the same environment, and both use the package name `supervisor`"
        yield Finding("install", Status.PROBLEM, detail, "Give rig an environment of its own, with uv tool or pipx")
