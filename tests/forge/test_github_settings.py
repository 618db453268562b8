"""Repositories that are set up otherwise than by default."""

import pytest

from supervisor.forge.connecting import forge_of
from supervisor.model.errors import RigError
from supervisor.ops import pull_requests, rigs, rows, steering, up
from tests.forge.team import Team
from tests.support.github import ME, Refusal
from tests.support.world import BUILDER, REVIEWER

pytestmark = pytest.mark.slow

PUSH_PROTECTION = """#!/bin/sh
while read old new ref; do
    git log -p $new --not --all | grep -q forbidden || continue
    echo "error: GH013: Repository rule violations found for $ref."
    echo "- GITHUB PUSH PROTECTION"
    echo "  path: a:1"
    echo "  http://github.localhost/acme/shop/security/secret-scanning/unblock-secret/1"
    seq 30
    exit 1
done
"""


def protect_pushes(hub):
    hook = hub.bare / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(PUSH_PROTECTION)
    hook.chmod(0o755)


def test_a_job_counts_in_each_workflow_that_has_its_name(desk, hub):
    team = Team(desk, auto_merge=True)
    team.opened()
    hub.run(1, "tests", "failure", "FAILED test_total", workflow=1)
    hub.run(1, "tests", "success", workflow=2)
    assert "> FAILED test_total" in team.look(1).findings
    red = hub.run(1, "tests", "failure", "FAILED test_on_windows", workflow=1)
    hub.run(1, "tests", "success", beside=red)  # A matrix whose jobs have one name.
    assert "> FAILED test_on_windows" in team.offer(1, None).findings
    hub.run(1, "tests", "success", beside=hub.run(1, "tests", "success", workflow=1))
    assert team.offer(1, None).state == "done"


def test_an_issue_of_a_renamed_repository_that_takes_only_squashes_is_closed_by_its_row(world, desk, hub):
    hub.name = "holding/store"
    hub.linear = True
    hub.file_issue("Wrong total", "Fixes #2")
    hub.file_issue("Another", "")
    team = Team(desk, auto_merge=True)
    found = " ".join(world.rig("doctor", status=None).stdout.split())
    assert all(words in found for words in ("will use squash", "acme/shop is now holding/store"))
    pull_requests.load(team.desk.human, [1], None, False, None)
    steering.release(team.desk.human, 1)
    team.offer(1, {"a": "one\n"})
    hub.run(3, "tests", "success")
    assert team.look(1).state == "done"
    assert hub.git("log", "-1", "--format=%s", "main") == 'Issue #1: "Wrong total" (#3)'
    assert [issue["state"] for issue in hub.issues.values()] == ["closed", "open"]


def test_up_refuses_what_cannot_work_and_only_warns_of_an_outage(world, desk, hub):
    team = Team(desk, auto_merge=True)

    def start():
        return up.up(team.desk.human, "shop")

    for hub.denied, words in (
        (["check-runs"], "read checks"),
        (["statuses"], "statuses"),
        (["git/refs"], "contents"),
        (["pulls"], "pull requests"),
    ):
        with pytest.raises(RigError, match=f"token may not .*{words}"):
            start()
    assert "may not write pull requests" in " ".join(world.rig("doctor", status=None).stdout.split())
    hub.denied = ()
    hub.permissions[ME] = "read"
    with pytest.raises(RigError, match="may not write to acme/shop"):
        start()

    def be_down(method, path):
        raise Refusal(502, "Server Error")

    hub.before = be_down
    assert any("Rows will wait at land" in warning for warning in start()["warnings"])
    assert hub.writes() == []


def test_commits_that_push_protection_refuses_go_back_to_their_author(desk, hub):
    protect_pushes(hub)
    team = Team(desk)
    row = team.opened({"a": "forbidden\n"})
    assert (row.stage, "> path: a:1" in row.findings, "unblock" in row.findings) == ("build", True, False)
    assert team.asks() == []
    team.desk.world.git("reset", "-q", "--hard", "HEAD^", cwd=team.desk.held(1).caller.worktree)
    assert "waits for tests" in team.offer(1, {"a": "allowed\n"}).reason


def test_push_protection_on_the_trunk_sends_back_only_the_row_at_fault(desk, hub):
    protect_pushes(hub)
    team = desk(check="true", land={"push": True})
    team.ready([{"b": "one\n"}, {"a": "forbidden\n"}, {"c": "one\n"}])
    team.settle()
    assert [team.row(number).state == "done" for number in (1, 2, 3)] == [True, False, True]
    assert "The remote refuses its commits" in team.row(2).findings


def test_a_cancelled_rows_pull_request_is_closed_after_an_outage_and_a_merge_meanwhile_is_reported(desk, hub):
    team = Team(desk)
    for name in "ab":
        team.opened({name: "one\n"})
    rigs.pause(team.desk.human, "shop", True)
    for number in (1, 2):
        rows.cancel(team.desk.human, number)
    hub.merge(2)

    def refuse_closing(method, path):
        if method == "PATCH":
            raise Refusal(502, "Server Error")

    hub.before = refuse_closing
    with pytest.raises(RigError, match="502"):
        team.desk.sweep()
    hub.before = lambda method, path: None
    team.desk.open()
    assert ["Row 2 (A change) was not to land" in text for text in team.asks()] == [True]
    assert (hub.pulls[1]["state"], len(hub.pulls[1]["comments"])) == ("closed", 1)
    asked = len(hub.requests)
    team.desk.sweep()
    assert len(hub.requests) == asked


def test_issues_are_listed_read_answered_and_closed_for_a_rig_that_lands_by_itself(desk, hub):
    team = desk()
    forge = forge_of(team.context, team.rig)
    hub.file_issue("Unlabelled", "")
    for author in ("maintainer", "maintainer[bot]", *["outsider"] * 100):
        hub.file_issue("Wrong total", "It is off", author, ["rig"])
    hub.edit_issue(2, "outsider", body="It is far off")
    hub.edit_issue(2, ME, title="Total")
    listed = forge.issues("rig")
    assert [(one.by_member, *one.editors) for one in listed[:3]] == [(True, ME, "outsider"), (False,), (False,)]
    assert len(listed) == 102
    forge.comment(2, "Landed")
    forge.close_issue(2, completed=False)
    assert (forge.issue(2).state, forge.issue(2).reason, forge.comments(2)[0].text) == (
        "closed",
        "not_planned",
        "Landed",
    )
    assert [len(forge.issues("rig", closed_too=too)) for too in (False, True)] == [101, 102]


def test_an_agent_is_not_given_the_login_that_rig_lands_with(world, hub):
    builder, _ = world.up(BUILDER, REVIEWER, land={"via": "github"})
    assert ("GH_TOKEN" in builder.env, "GH_HOST" in builder.env) == (False, True)
