"""Setting this host up for a rig that was started on another: a clone, an environment, and its own logins."""

# Reading a team file is imported late, because it loads pydantic, which a supervisor on one machine may never need.

from collections.abc import Sequence
from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files
from supervisor.host.daemon import Machine
from supervisor.host.git import remotes
from supervisor.host.git.repository import Git
from supervisor.landing.trunk import Trunk
from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.rules import steps
from supervisor.seats import environment, workspace
from supervisor.teams import withholding
from supervisor.teams.cli_checks import CliChecker


def set_up_rig(context: Context, name: str) -> Rig:
    """Give this host whatever it lacks of a rig, and return the rig as it then stands."""
    with files.locked(context.home.root / "clones.lock"):
        rig = context.rig(name)
        machine = Machine.load(context.home)
        if not machine or not context.member:
            raise RigError(f"{context.home.machine} is missing. On {context.host}, run: rig host join")
        if not context.home.environment(name).exists():
            environment.save(context.home, name, machine.env, {})
        if not context.has_clone(rig):
            _add_clone(context, rig, context.member.clones)
        _recover_credentials(context, context.rig(name), None)
        return context.rig(name)


def _add_clone(context: Context, rig: Rig, users_clones: Sequence[str]) -> None:
    """Take one of the clones that the user has named, or else make one."""
    remote = rig.rules.push or ""
    path = _matching_clone(rig, users_clones) or str(context.home.clone(rig.name))
    if not Path(path, ".git").exists():
        remotes.clone(rig.rules.url, Path(path), remote, rig.rules.trunk)
    if not remotes.leads_to(Git(path), remote, rig.rules.url):
        raise RigError(f"{path} is a clone of another repository than {rig.rules.url}. Move it aside")
    workspace.fresh_tip(rig._replace(repo=path), rig.rules.trunk)
    with context.store.transaction():
        context.store.rigs.update(rig, clones=context.rig(rig.name).clones | {context.host: path})
        context.store.log("host.cloned", rig, host=context.host, path=path)


def _matching_clone(rig: Rig, paths: Sequence[str]) -> str | None:
    for path in paths:
        if Path(path, ".git").exists() and remotes.leads_to(Git(path), rig.rules.push or "", rig.rules.url):
            return path
    return None


def update_trunk(context: Context, rig: Rig) -> None:
    """Fetch the trunk, and bring this host's checkout up to it."""
    trunk = Trunk(context, rig, rig.rules.trunk)
    trunk.tip()
    trunk.follow()


def _recover_credentials(context: Context, rig: Rig, seat: Seat | None) -> None:
    """Read from this host's copy of the team file the credentials that the store does not have."""
    if not withholding.has_credentials(rig, seat):
        update_trunk(context, rig)
        withholding.recover(context, rig, seat)


def prepare_launch(context: Context, seat: Seat) -> None:
    """Set this host up for a seat. On the host that ran `rig up`, that is already done for the seats that it knew."""
    from supervisor.teams import member_seats

    rig = set_up_rig(context, seat.rig)
    _recover_credentials(context, rig, context.seat(seat.name))
    seat = context.seat(seat.name)
    variables = context.own_variables(seat)
    if member_seats.digest(variables) != seat.spec.env_digest:
        variables = _recover_variables(context, rig, seat)
    if rig.origin != context.host:
        _require_ready(context, rig, seat, variables)


def _recover_variables(context: Context, rig: Rig, seat: Seat) -> dict[str, str]:
    """Read the seat's `env` from this host's copy of the team file, and save it."""
    from supervisor.teams import member_seats, resolve

    update_trunk(context, rig)
    variables = resolve.variables(rig, seat) if seat.spec.env_digest else {}
    if member_seats.digest(variables) != seat.spec.env_digest:
        advice = f"Push the team file, or correct that copy. Then: rig launch {seat.name}"
        raise RigError(f"its `env` in {seat.host}:{rig.source.word} differs from that of `rig up`. {advice}")
    with files.locked(context.home.root / "clones.lock"):
        by_seat = {other.name: context.own_variables(other) for other in context.store.seats.all(rig.name)}
        environment.save(context.home, rig.name, context.env(rig.name), by_seat | {seat.name: variables})
    return variables


def _require_ready(context: Context, rig: Rig, seat: Seat, variables: dict[str, str]) -> None:
    """Make the checks of the seat's CLI that `rig up` made on its own host."""

    checker = CliChecker(context.env(rig.name), Path(rig.repo), [], context.home.secrets)
    at_each_step = steps.at_each_step([seat])
    trust = bool(context.member and context.member.trust)
    problems = checker.problems(at_each_step, {seat.name: variables}, trust=trust)
    if problems:
        advice = f"Then run `rig host join` there, and: rig launch {seat.name}"
        raise RigError("\n".join([f"on {context.host}: {problems[0]}", *problems[1:], advice]))
    for at_step in at_each_step:
        if checker.health(at_step, variables).untrusted:
            runtimes.of(at_step).trust(context.env(rig.name, seat.name), Path(rig.repo))
