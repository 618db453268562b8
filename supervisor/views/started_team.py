"""The report of `rig up`."""

from supervisor.host import passed_versions
from supervisor.model.seats import Seat
from supervisor.rules import steps
from supervisor.session import Session
from supervisor.teams import starting
from supervisor.teams.cli_checks import CliChecker
from supervisor.teams.resolve import ResolvedTeam
from supervisor.teams.start_checks import Checked
from supervisor.views.teams import TeamView, planned_seat_view, team_settings_view


def team_view(
    session: Session, team: ResolvedTeam, checker: CliChecker, checked: Checked, trusted: set[str]
) -> TeamView:
    """Describe a team that has been started, or would be. `trusted` are the CLIs' settings files that were changed."""
    local_seats = starting.local_seats(session, team.seats)
    local_names = {seat.name for seat in local_seats}

    def billing_of(seat: Seat) -> str | None:
        return checker.health(seat, team.env[seat.name]).billing if seat.name in local_names else None

    return {
        **team_settings_view(team.rig),
        "detected": list(team.detected),
        "review": checked.review,
        "subscribe": None if session.caller else checked.subscribe,
        "trusted": sorted(trusted),
        "untried": checker.untried(steps.at_each_step(local_seats), team.env, passed_versions.read(session.home)),
        "warnings": checked.warnings,
        "seats": [planned_seat_view(seat, billing_of) for seat in team.seats],
    }
