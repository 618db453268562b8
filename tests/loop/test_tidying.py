"""When the worktrees of idle seats follow the trunk."""

from supervisor.loop import tidying
from supervisor.model.seats import SeatState
from supervisor.seats import workspace
from supervisor.workers import MANY
from tests.support.world import BUILDER


class IdleTeam:
    """Seats that are asleep, and passes whose jobs run at once."""

    def __init__(self, desk, mocker, count):
        self.desk = desk(BUILDER | {"count": count})
        self.seats = [seat._replace(state=SeatState.ASLEEP) for seat in self.desk.store.seats.all()]
        self.mocker = mocker
        workers = mocker.Mock()
        workers.start.side_effect = lambda keys, job, task: job(self.desk.context) or True
        self.tidying = tidying.Tidying(workers)

    def behind_after_pass(self, with_messages=()):
        snapshot = self.mocker.Mock(owned_rows={}, messages=with_messages, is_typing_to=lambda seat: False)
        this_pass = self.mocker.Mock(context=self.desk.context, snapshot=snapshot, observed_seats={}, busy=set())
        rig = self.desk.rig
        self.tidying.sweep(this_pass, rig, self.seats)
        return [seat.name for seat in self.seats if workspace.of(rig, seat).head() != workspace.trunk_tip(rig)]


def test_the_idle_seats_of_a_small_team_follow_each_landing(world, desk, mocker):
    team = IdleTeam(desk, mocker, MANY - 1)
    assert team.behind_after_pass() == []
    world.commit({"new.txt": "new"})
    assert team.behind_after_pass() == []


def test_those_of_a_large_team_follow_a_few_at_a_time_or_when_they_are_spoken_to(world, desk, mocker):
    team = IdleTeam(desk, mocker, MANY)
    first, *others = (seat.name for seat in team.seats)
    assert team.behind_after_pass() == []
    world.commit({"new.txt": "new"})
    assert team.behind_after_pass() == [first, *others]
    assert team.behind_after_pass(with_messages=[first]) == others
    mocker.patch.object(tidying, "FOLLOW_EVERY", 0)
    assert team.behind_after_pass() == others[tidying.FOLLOWING_AT_ONCE :]
    assert team.behind_after_pass() == []
