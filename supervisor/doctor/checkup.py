"""`rig doctor`. It needs no session, because the store may be what is broken."""

import os
import re
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.doctor import guard_check, machine
from supervisor.doctor.finding import Finding, from_error
from supervisor.host import daemon, shell, tmux
from supervisor.host.git import checkouts, locate, signing
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.model.errors import RigError, explain
from supervisor.model.rigs import RigState
from supervisor.model.seats import Seat
from supervisor.model.settings import SeatSpec
from supervisor.opening import open_context
from supervisor.runtimes.results import Health
from supervisor.seats import environment
from supervisor.session import Session, calling_seat

OLDEST = {"tmux": (3, 2), "git": (2, 30)}
LOW_DISK = 1 << 30


def examine(home: Home, folder: Path | None, *, canaries: bool, notify: bool) -> list[Finding]:
    repo = locate.main_checkout(folder) if folder else None
    found = [program("tmux", "-V"), program("git", "--version"), *_agents(repo), *_store(home), *_installation()]
    if repo and shutil.which("git"):
        found += repository(repo)
    if not any(finding[:2] == ("store", "problem") for finding in found):
        with open_context(home) as context:
            found += machine.examine(context, by_user=not calling_seat(context))
            proofs = guard_check.prove(context, send=canaries and not calling_seat(context))
            found += [Finding("guard", *proof) for proof in proofs]
            found += _trials(Session(context, calling_seat(context), folder)) if notify else _delays(context)
    return found


def program(name: str, flag: str) -> Finding:
    fix = "Install {0} {1}.{2} or newer: sudo apt-get install {0}, or brew install {0}".format(name, *OLDEST[name])
    shown = shell.version(name, flag)
    if shown is None:
        return Finding(name, "problem", "not on the PATH", fix)
    version = re.search(r"(\d+)\.(\d+)", shown)
    if not version or (int(version[1]), int(version[2])) < OLDEST[name]:
        return Finding(name, "problem", shown or "does not say its version", fix)
    return Finding(name, "ok", shown)


def _agents(repo: Path | None) -> Iterator[Finding]:
    env = environment.inherited()
    installed = [name for name in runtimes.AGENTS if shutil.which(name)]
    for name in dict.fromkeys([*runtimes.AGENTS[:2], *installed]):  # The others need not be missed.
        runtime = runtimes.of(Seat("", "", "", "", "", name, "", SeatSpec()))
        try:
            health = runtime.check_health(env, repo)
        except RigError as error:
            health = Health(problems=[str(error)])
        for problem in health.problems:
            # One working CLI is enough for a team.
            yield from_error(name, "warning" if installed and name not in installed else "problem", problem)
        if not health.problems:
            tested = f" (rig is tested with {runtime.tested_with})" * (health.version != runtime.tested_with)
            yield Finding(name, "ok", f"{health.version}{tested}, billing {health.billing}")
        if health.untrusted:
            yield Finding(name, "warning", f"has not been told to trust {repo}", "If you do: rig up --trust")


def try_agents(home: Home) -> Iterator[Finding]:
    """Each takes some seconds, so they come one by one."""
    from supervisor.doctor import agent_trial

    env = environment.inherited()
    installed = [name for name in runtimes.AGENTS if shutil.which(name)]
    if not installed:
        yield Finding(
            "agents", "problem", "no agent CLI is on the PATH", runtimes.BUILT_IN[runtimes.AGENTS[0]].install_advice
        )
    for name in installed:
        runtime = runtimes.of(Seat("", "", "", "", "", name, "", SeatSpec()))
        try:
            version = runtime.check_health(env, None).version
        except RigError as error:
            yield Finding(name, "problem", str(error))
            continue
        passed, failed, why = agent_trial.run(home, name, version, env)
        if not failed:
            yield Finding(name, "ok", f"{version} {', '.join(passed)}")
        else:
            fix = f"Use version {runtime.tested_with}, which rig is tested with, or upgrade rig"
            yield Finding(
                name,
                "problem",
                f'{version} fails at "{failed}": {why}',
                fix if version != runtime.tested_with else None,
            )


def repository(repo: Path) -> Iterator[Finding]:
    git = Git(repo)
    problem = checkouts.misdirection(git) or signing.problem(git, environment.inherited())
    if problem:
        yield from_error("repository", "problem", problem)


def _store(home: Home) -> Iterator[Finding]:
    try:
        with open_context(home) as context:
            context.store.database.require_sound()
            rigs = list(filter(context.has_clone, context.store.rigs.all()))
            version = context.store.database.version()
            where = context.store.database.name
    except (RigError, OSError) as error:
        yield from_error("store", "problem", explain(error))
        return
    yield Finding("store", "ok", f"{where}, version {version}")
    if home.root.stat().st_mode & 0o077:
        yield Finding("store", "warning", f"other users can read {home.root}", f"chmod 700 {home.root}")
    free = shutil.disk_usage(home.root).free
    if free < LOW_DISK:
        yield Finding("disk", "warning", f"{free >> 20} MB free under {home.root}", "Free some space")
    for rig in rigs:
        if not os.path.exists(os.path.join(rig.repo, ".git")):
            yield Finding(
                rig.name,
                "problem",
                f"its repository, {rig.repo}, is gone",
                f"If it has moved, run `rig up {rig.name}` in it. If not: rig down {rig.name} && rig remove {rig.name}",
            )
    pid = daemon.pid(home)
    if pid:
        yield Finding("supervisor", "ok", f"running as process {pid}")
    elif any(rig.state != RigState.DOWN for rig in rigs):
        yield Finding("supervisor", "problem", "down, though a rig is up", "rig supervisor start")


def _delays(context: Context) -> Iterator[Finding]:
    for word, trouble in {one.destination: one.last_error for one in context.store.notifications.waiting()}.items():
        if trouble:
            yield Finding("notify", "warning", f"{word} is being tried again: {trouble}", "rig doctor --notify")


def _trials(session: Session) -> Iterator[Finding]:
    """To each rig's destinations; or, before there is a rig on this repository, to those of its rig.yaml."""
    from supervisor.spec import team
    from supervisor.work import notifications

    session.require_human("send a test notification")
    rigs = session.store.rigs.all()
    repo = session.repo()
    places = {word: session.context.env(rig.name) for rig in rigs for word in rig.rules.notify.to}
    if repo and (repo / "rig.yaml").is_file() and not any(rig.repo == str(repo) for rig in rigs):
        given = team.load(repo / "rig.yaml").notify
        places |= dict.fromkeys(given.to if given else (), environment.inherited())
    if not places:
        yield Finding("notify", "problem", "no rig has a destination", "Set notify in the team file, then: rig up")
    for word, env in places.items():
        name = notifications.make_topic(session.home, env, [word]) or word.partition("://")[0]
        trouble = notifications.send(session.home, env, word, "rig: a test", "Notifications from rig reach you.")
        if trouble:
            yield Finding("notify", "problem", f"{name}: {trouble}", "Check the address and the service")
        else:
            yield Finding("notify", "ok", f"{name} took a test notification")


def _installation() -> Iterator[Finding]:
    try:
        tmux.locate(os.environ)
    except RigError as error:
        if shutil.which("tmux"):
            yield from_error("tmux", "problem", str(error))
    if any(distribution.name == "supervisor" for distribution in metadata.distributions()):
        detail = "supervisord is installed in the same environment, and both use the package name `supervisor`"
        yield Finding("install", "problem", detail, "Give rig an environment of its own, with uv tool or pipx")
