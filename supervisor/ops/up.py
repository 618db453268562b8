"""`rig up`: check everything first, then write what should be. The supervisor does the rest."""

from collections.abc import Mapping

from supervisor.ops import OpenTo, operation
from supervisor.seats import environment
from supervisor.session import Session
from supervisor.teams import lookup, start_checks, starting
from supervisor.teams.cli_checks import CliChecker
from supervisor.views.started_team import team_view
from supervisor.views.teams import TeamView


@operation("start a team", open_to=OpenTo.OPERATOR)
def up(
    session: Session,
    word: str | None = None,
    name: str | None = None,
    repo: str | None = None,
    runtime: str | None = None,
    variables: Mapping[str, str] | None = None,
    *,
    dry_run: bool = False,
    prune: bool = False,
    trust: bool = False,
) -> TeamView:
    """Start a team, or bring a running one up to date. `word` is a team file, a rig's name or a template."""
    env = session.context.env(session.caller.rig) if session.caller else environment.inherited()
    session.store.database.require_sound()
    warnings = start_checks.about_lost_store(session)
    warnings += lookup.follow_moved_repository(session, repo, dry_run=dry_run)

    target = lookup.find_target(session, word, repo, runtime, variables or {})
    trust = trust or target.is_operator  # The operator's repository is an empty one of rig's own.
    checker = CliChecker(env, target.git.path, session.store.seats.all(), session.home.secrets)
    team = starting.place(session, lookup.load_team(session, target, name, checker.pick))
    extra = starting.unlisted_seats(session, team)

    checked = start_checks.check_team(session, team, env, extra, prune=prune)
    warnings += checked.warnings
    trusted: set[str] = set()
    if dry_run:
        warnings += start_checks.obstacles(session, team, checker, trust=trust)
    else:
        start_checks.require_signing(team, checker)
        trusted = starting.start(session, team, checker, extra, trust=trust, prune=prune)
    return team_view(session, team, checker, checked._replace(warnings=warnings), trusted)
