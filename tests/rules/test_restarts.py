from supervisor.model.seats import Launch, LaunchEnding
from supervisor.rules.restarts import MAX_BACKOFF, MAX_LOSSES, after_death
from tests.support.records import RULES

CRASH = Launch("id", "ann", "host", "restart", 0, ready_at=1, ended_at=2, ending=LaunchEnding.CRASHED)
LOSS = CRASH._replace(ending=LaunchEnding.LOST)


def test_crashes_back_off_and_then_give_up():
    assert [after_death([CRASH] * count, RULES)[0] for count in (1, 2, 3, 4)] == [0, 1, 3, None]
    assert after_death([CRASH] * 50, RULES._replace(max_restarts=99))[0] == MAX_BACKOFF


def test_reboots_are_not_held_against_an_agent_but_are_bounded_too():
    assert after_death([LOSS] * 5 + [CRASH], RULES)[0] == 0
    assert after_death([LOSS] * (MAX_LOSSES + 1), RULES)[0] is None
