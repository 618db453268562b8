import pytest

from supervisor.forge.lander import PullRequestLander
from tests.forge.team import Team
from tests.support.github import ME

pytestmark = pytest.mark.slow


def test_the_authors_own_objection_outlasts_a_hand_in_a_change_and_a_restart(desk, hub):
    team = Team(desk, auto_merge=True)
    team.opened()
    hub.run(1, "tests", "success")
    hub.review(1, ME, "COMMENTED", "Do not merge this")
    assert "> Do not merge this" in team.look(1).findings
    assert f"waits for {ME}, whose objection stands" in team.offer(1, None).reason
    assert ["objection stands" in text for text in team.asks()] == [True]
    assert f"without the go-ahead of {ME}" in hub.pulls[1]["comments"][-1]["body"]

    hub.review(1, "maintainer", "COMMENTED", "", ["/api/cart still returns 500"])
    assert "> a:1: /api/cart still returns 500" in team.look(1).findings
    team.offer(1, {"a": "two\n"})
    hub.run(1, "tests", "success")
    team.desk.open()
    thread = hub.pulls[1]["lines"][0]["id"]
    hub.pulls[1]["resolved"][thread] = "outsider"
    assert f"waits for {ME}, maintainer" in team.look(1).reason
    hub.pulls[1]["resolved"][thread] = "maintainer"
    hub.comment(1, ME, "LGTM")
    hub.pulls[1]["labels"] = ["do not merge"]
    assert 'held by the label "do not merge"' in team.look(1).reason

    hub.pulls[1]["labels"] = []
    review = hub.pulls[1]["reviews"][0]
    review["body"] = "It loses money"
    hub.pulls[1]["edits"][review["id"]] = hub.now()
    assert "> It loses money" in team.look(1).findings
    hub.comment(1, ME, "Go ahead")
    assert team.offer(1, None).state == "done"


def test_a_comment_just_before_the_merge_stops_it_and_one_during_it_is_put_to_the_user(desk, hub, mocker):
    team = Team(desk, auto_merge=True)
    team.opened()
    hub.run(1, "tests", "success")
    message = PullRequestLander.message

    def comment_meanwhile(lander, row, strategy=None):
        if strategy and not hub.pulls[1]["comments"]:  # It has been judged, and the merge is being worded.
            hub.comment(1, "maintainer", "Wait, the rounding")
        return message(lander, row, strategy)

    mocker.patch.object(PullRequestLander, "message", comment_meanwhile)
    assert "> Wait, the rounding" in team.look(1).findings
    assert hub.pulls[1]["state"] == "open"

    hub.review(1, "maintainer", "APPROVED")
    hub.before = lambda method, path: method == "PUT" and hub.comment(1, "maintainer", "No, stop")
    assert team.offer(1, None).state == "done"
    (text,) = team.asks()
    assert all(words in text for words in ("rig revert 1", "> No, stop"))


def test_a_reservation_outlasts_its_approval_and_those_who_only_read_can_hold_it(desk, hub):
    hub.dismisses_stale = True
    hub.permissions["tester"] = "triage"
    team = Team(desk, auto_merge=True)
    team.opened()
    hub.review(1, "maintainer", "APPROVED", "Fine, but do not merge before the release")
    assert "> Fine, but" in team.look(1).findings
    team.offer(1, {"a": "two\n"})
    hub.run(1, "tests", "success")
    hub.comment(1, "tester", "It crashes")
    hub.comment(1, "analyst", "Wrong total")
    assert "waits for maintainer, tester, whose" in team.look(1).reason
    assert hub.pulls[1]["reviews"][0]["state"] == "DISMISSED"

    hub.private = True
    hub.comment(1, "coverage[bot]", "It fell")
    assert "waits for maintainer, tester, analyst, whose" in team.look(1).reason
    hub.review(1, "maintainer", "APPROVED")
    hub.pulls[1]["title"] = "[Do not merge] A change"
    assert "in its title" in team.look(1).reason
    hub.pulls[1] |= {"title": "A change", "draft": True}
    assert "mark it as ready" in team.look(1).reason
    hub.pulls[1]["draft"] = False
    row = team.look(1)
    assert (row.state, row.rounds) == ("done", 1)
