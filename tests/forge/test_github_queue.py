import pytest

from supervisor.ops import rows, steering
from tests.forge.team import Team
from tests.support.github import ME

pytestmark = pytest.mark.slow


def queued(desk, hub):
    hub.has_queue = True
    hub.required = ["tests", "rig/gate"]
    team = Team(desk, auto_merge=True)
    team.opened()
    hub.run(1, "tests", "success")
    team.look(1)
    team.desk.sweep()  # The pass after a landing's says why the row waits.
    assert team.desk.row(1).reason == "pull request #1 waits for the merge queue"
    return team, hub.pulls[1]


def test_a_failure_in_the_queue_comes_back_with_its_log_and_the_fix_is_merged_by_the_queue(desk, hub):
    team, pull = queued(desk, hub)
    hub.run(1, "tests", "failure", "FAILED test_together", commit=pull["group"])
    hub.advance_queue(1)
    findings = team.look(1).findings
    assert all(words in findings for words in ("merge queue took it out", "> FAILED test_together"))

    team.offer(1, {"a": "two\n"})
    hub.run(1, "tests", "success")
    team.look(1)
    hub.run(1, "tests", "success", commit=pull["group"])
    team.desk.open()
    team.look(1)
    hub.advance_queue(1)
    row = team.look(1)
    assert (row.state, row.reason) == ("done", f"pull request #1 was merged by {ME} as {row.landing.merged[:12]}")


def test_an_objection_or_a_hold_takes_it_out_and_a_persons_removal_is_not_undone(desk, hub):
    team, pull = queued(desk, hub)
    hub.comment(1, "maintainer", "Not today")
    assert ("> Not today" in team.look(1).findings, pull["group"]) == (True, None)
    hub.comment(1, "maintainer", "LGTM")
    team.offer(1, None)
    assert pull["group"]

    steering.hold(team.desk.human, 1, "Wait")
    team.desk.sweep()
    assert not pull["group"]
    steering.release(team.desk.human, 1)
    team.look(1)
    hub.dequeue(1, "manual", "maintainer")
    team.look(1)
    assert ("out of the merge queue by maintainer" in team.look(1).reason, pull["group"]) == (True, None)

    hub.enqueue(1)
    assert team.look(1).reason.endswith("waits for the merge queue")
    rows.cancel(team.desk.human, 1)
    team.desk.sweep()
    assert (pull["state"], pull["group"]) == ("closed", None)
