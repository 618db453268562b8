"""What `rig up` refuses or warns of, before it stores anything."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from supervisor.host import backups
from supervisor.host.git import signing
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.model.rigs import RigKind
from supervisor.model.seats import Seat
from supervisor.model.text import listed
from supervisor.rules import steps
from supervisor.session import Session
from supervisor.teams import allocate, preflight, starting, withholding
from supervisor.teams.cli_checks import CliChecker
from supervisor.teams.resolve import ResolvedTeam
from supervisor.work import notifications


class Checked(NamedTuple):
    """What the checks have found, for the report of `rig up`."""

    warnings: list[str]
    review: str  # By whom changes will be reviewed.
    subscribe: str | None  # Where to subscribe to the team's notifications.


def about_lost_store(session: Session) -> list[str]:
    """Warn if the store is new, though an earlier one has left its rigs' files here."""
    home = session.home
    if session.context.is_shared or session.store.rigs.all() or not any(home.root.glob("rigs/*/environment.json")):
        return []
    return [f"The store is new, so the earlier queue is gone. The work is still in git. {backups.remedy(home)}"]


def check_team(
    session: Session, team: ResolvedTeam, env: Mapping[str, str], extra: Sequence[Seat], *, prune: bool
) -> Checked:
    """Check a team's settings. `extra` are the rig's seats that its team file does not list."""
    rig = team.rig
    _require_credentials(session, team)
    seats = steps.at_each_step(team.seats if prune else [*team.seats, *extra])
    warnings = list(team.warnings)
    if rig.kind == RigKind.TEAM:
        warnings += preflight.warnings(rig, seats)
    warnings += preflight.decider(env, rig)
    subscribe = notifications.make_topic(session.home, env, rig.rules.notify.to)
    warnings += preflight.destinations(session.home, env, rig)
    warnings += preflight.sources(session.home, env, rig)
    warnings += preflight.forge(session.home, env, rig, seats)
    if session.context.is_shared:
        warnings += _about_hosts(session, team)
    if extra and not prune:
        warnings.append(f"Not in the team file: {listed(seat.local_name for seat in extra)}. --prune removes them.")
    return Checked(warnings, preflight.independence(rig, seats), subscribe)


def obstacles(session: Session, team: ResolvedTeam, checker: CliChecker, *, trust: bool) -> list[str]:
    """List what a real start would be refused for, as a dry run reports it."""
    problems = checker.problems(steps.at_each_step(starting.local_seats(session, team.seats)), team.env, trust=trust)
    signing_problem = _signing_problem(team, checker)
    return [*problems, signing_problem] if signing_problem else problems


def require_signing(team: ResolvedTeam, checker: CliChecker) -> None:
    """Refuse a team whose commits git would fail to sign."""
    problem = _signing_problem(team, checker)
    if problem:
        raise RigError(problem)


def _signing_problem(team: ResolvedTeam, checker: CliChecker) -> str | None:
    return signing.problem(Git(checker.repo), checker.env) if team.rig.kind == RigKind.TEAM else None


def _require_credentials(session: Session, team: ResolvedTeam) -> None:
    if session.context.is_shared:  # Each host finds them for itself, as it starts a seat.
        return
    if not all(withholding.has_credentials(team.rig, seat) for seat in team.seats):
        raise RigError(
            "A credential in the team's settings is not in this RIG_HOME. Give the team file and --var again."
        )


def _about_hosts(session: Session, team: ResolvedTeam) -> Iterator[str]:
    """Warn of what matters only with a shared store."""
    context = session.context
    other_hosts = sorted({seat.host for seat in team.seats} - {allocate.own_name(context)})
    if other_hosts and team.rig.rules.copy:
        yield f"worktree.copy is taken from each host's own clone, so put those files on {listed(other_hosts)} too."
    if not context.member and allocate.first_capacity(context) == 0:
        yield "This machine joins with no capacity. To give it seats: rig host join --capacity N"
