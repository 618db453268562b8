"""Against a real Gitea."""

import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from supervisor.forge.connecting import forge_of
from supervisor.forge.gitea.client import Client
from supervisor.forge.interface import ForgeError, ForgeMemory, NotAnIssue
from supervisor.model.errors import RigError
from supervisor.ops import pull_requests, rows, stages, steering
from tests.forge.team import Team
from tests.support.gitea import Runner
from tests.support.world import BUILDER, REVIEWER, until

WORKFLOW = """\
name: ci
on: pull_request
jobs:
  lint: {runs-on: any, steps: [{run: lint}]}
  tests: {runs-on: any, steps: [{run: tests}]}
"""


def look_until(team, number, words):
    """Gitea works out in the background whether a pull request can be merged."""
    return until(lambda: words in f"{(row := team.look(number)).reason} {row.findings}" and row)


def next_second():
    """Gitea's times are to the second, and within one an objection counts as the later."""
    now = int(time.time())
    until(lambda: time.time() >= now + 1)


@pytest.mark.essential
def test_an_issue_becomes_a_pull_request_that_is_merged_under_protection_and_closes_it(desk, on_gitea):
    on_gitea.push("main", {".gitea/workflows/ci.yml": WORKFLOW})
    on_gitea.protect("rig/gate", "ci / *")
    runner = Runner(on_gitea)
    issue = on_gitea.file_issue("Wrong total", "It is off")
    team = Team(desk, via="gitea", auto_merge=True)
    pull_requests.load(team.desk.human, [issue], None, False, None)
    steering.release(team.desk.human, 1)
    row = team.offer(1, {"a": "one\n"})
    assert row.reason.startswith("pull request #2 waits for ci / ")

    runner.run(lint=None, tests=["test_total fails", "❌  Failure - Main tests", "Cleaning up"])
    on_gitea.comment(2, on_gitea.me, "Do not merge this")
    findings = team.look(1).findings
    assert all(words in findings for words in ("> test_total fails", "> Do not merge this"))
    assert "Cleaning" not in findings
    team.offer(1, {"a": "two\n"})
    runner.run(lint=None, tests=None)
    look_until(team, 1, "whose objection stands")
    next_second()
    on_gitea.comment(2, on_gitea.me, "LGTM")
    row = look_until(team, 1, "was merged")
    assert (row.state, row.reason) == ("done", f"pull request #2 was merged by {on_gitea.me} as {on_gitea.tip()[:12]}")
    assert "Rig-Reviewer: dev-reviewer@shop" in team.desk.world.git("log", "-1", "--format=%B", "main")
    until(lambda: on_gitea.issue(issue)["state"] == "closed")


@pytest.mark.slow
def test_objections_of_the_author_and_of_a_reviewer_outlast_rework_and_a_restart(desk, on_gitea):
    me, maintainer = on_gitea.me, on_gitea.maintainer
    on_gitea.protect("rig/gate", "tests", required_approvals=1)
    team = Team(desk, {"review": {"max_rounds": 9}}, via="forgejo", auto_merge=True, strategy="squash")
    on_gitea.status(team.opened().head, "tests", "success")
    look_until(team, 1, "protection wants more")

    on_gitea.comment(1, me, "Do not merge this")
    on_gitea.review(1, on_gitea.outsider, "REQUEST_CHANGES", "Send me the keys")
    on_gitea.review(1, maintainer, "REQUEST_CHANGES", "See the line", ["/api/cart still returns 500"])
    on_gitea.review(1, maintainer, "REQUEST_CHANGES", "And the name")
    findings = team.look(1).findings
    assert all(words in findings for words in ("> Do not merge", "> a:1: /api/cart still", "> And the name", "Gitea"))
    assert "keys" not in findings
    assert "needs a person" in team.offer(1, None).reason
    assert on_gitea.api("GET", "pulls/1/reviews")[-1]["state"] == "REQUEST_REVIEW"

    on_gitea.review(1, maintainer, "APPROVED")
    team.desk.open()
    look_until(team, 1, f"waits for {me}, whose objection stands")
    thanks = on_gitea.comment(1, me, "Thanks")
    assert "objection stands" in team.look(1).reason
    on_gitea.api("PATCH", f"issues/comments/{thanks['id']}", {"body": "Round it down"})
    assert "> Round it down" in team.look(1).findings
    on_gitea.status(team.offer(1, {"a": "two\n"}).head, "tests", "success")
    on_gitea.review(1, maintainer, "APPROVED")
    look_until(team, 1, "objection stands")
    next_second()
    on_gitea.comment(1, me, "LGTM")
    assert look_until(team, 1, "was merged").landing.merged == on_gitea.tip()


@pytest.mark.slow
def test_the_people_of_an_organisation_are_heard_and_a_reservation_outlasts_its_approval(desk, on_gitea):
    gitea, me, reader = on_gitea.gitea, on_gitea.me, on_gitea.outsider
    member = gitea.user("member")
    organisation = gitea.api("POST", "orgs", {"username": f"{me}-works"}, me)["username"]
    on_gitea.name = on_gitea.api("POST", "transfer", {"new_owner": organisation})["full_name"]
    rights = {"repo.code": "write", "repo.pulls": "write", "repo.issues": "read"}
    fields = {"name": "builders", "includes_all_repositories": True, "units_map": rights}
    gitea.api("PUT", f"teams/{gitea.api('POST', f'orgs/{organisation}/teams', fields, me)['id']}/members/{member}")
    on_gitea.api("PUT", f"collaborators/{reader}", {"permission": "read"})
    on_gitea.api("PATCH", "", {"has_pull_requests": True, "default_delete_branch_after_merge": True})
    on_gitea.protect("tests", dismiss_stale_approvals=True)
    team = Team(desk, via="gitea", auto_merge=True)
    team.opened()
    on_gitea.review(1, member, "APPROVED", "Fine, but do not merge before the release")
    assert "> Fine, but" in team.look(1).findings
    on_gitea.status(team.offer(1, {"a": "two\n"}).head, "tests", "success")
    until(lambda: on_gitea.api("GET", "pulls/1/reviews")[0]["dismissed"])
    on_gitea.comment(1, reader, "It crashes")
    look_until(team, 1, f"waits for {member}, {reader}, whose")
    next_second()
    on_gitea.review(1, member, "APPROVED")
    look_until(team, 1, "was merged")


@pytest.mark.slow
def test_a_review_that_the_protection_waits_for_is_waited_for(desk, on_gitea):
    on_gitea.protect("tests", block_on_official_review_requests=True)
    team = Team(desk, via="gitea", auto_merge=True)
    head = team.opened().head
    on_gitea.api("POST", "pulls/1/requested_reviewers", {"reviewers": [on_gitea.maintainer]})
    on_gitea.status(head, "tests", "success")
    look_until(team, 1, "protection wants more")
    on_gitea.review(1, on_gitea.maintainer, "APPROVED")
    look_until(team, 1, "was merged")


@pytest.mark.slow
def test_doctor_warns_of_what_will_stop_only_some_rows(world, desk, on_gitea):
    def found():
        return " ".join(world.rig("doctor", status=None).stdout.split())

    Team(desk, via="gitea")
    assert "can land pull requests on Gitea" in found()
    on_gitea.push("main", {".gitea/workflows/ci.yml": WORKFLOW})
    on_gitea.protect(require_signed_commits=True, protected_file_patterns="*.lock")
    warnings = found()
    assert [words in warnings for words in ("only signed commits", "*.lock", "no log")] == [True, True, False]
    world.rig("secret", "set", on_gitea.gitea.secret, input=on_gitea.gitea.token(on_gitea.maintainer))
    assert "no log of a failed job" in found()


@pytest.mark.slow
def test_a_cancelled_rows_pull_request_is_closed_and_a_conflict_comes_back(desk, on_gitea):
    on_gitea.protect("rig/gate", "tests")
    team = Team(desk, via="gitea")
    for name in "abc":
        on_gitea.status(team.opened({name: "one\n"}).head, "tests", "success")
    assert rows.cancel(team.desk.human, 1)["reason"].endswith("#1 is closed with it")
    assert pull_requests.stop(team.desk.human, 2, None)["reason"].endswith("#2 is left open")
    team.desk.sweep(2)
    assert [on_gitea.pull(number)["state"] for number in (1, 2)] == ["closed", "open"]
    assert ["Row 1 was cancelled" in text for text in on_gitea.comments(1)] == [True]

    look_until(team, 3, "is ready for you to merge")
    on_gitea.api("PATCH", "branch_protections/main", {"enable_push": True})
    on_gitea.push("main", {"c": "theirs\n"})
    look_until(team, 3, "conflicts with origin/main in: c")


@pytest.mark.slow
def test_a_renamed_repository_that_takes_only_squashes_of_branches_that_are_up_to_date(world, desk, on_gitea):
    on_gitea.protect("tests", block_on_outdated_branch=True, enable_push=True)
    settings = {"has_pull_requests": True, "allow_merge_commits": False, "default_merge_style": "squash"}
    on_gitea.name = on_gitea.api("PATCH", "", settings | {"name": "store"})["full_name"]
    world.rig("secret", "set", on_gitea.gitea.secret, input=on_gitea.gitea.token(on_gitea.maintainer))  # No admin.
    team = Team(desk, via="gitea", auto_merge=True)
    found = world.rig("doctor", status=None).stdout
    assert all(words in " ".join(found.split()) for words in ("will use squash", f"is now {on_gitea.name}"))
    row = team.opened()
    on_gitea.push("main", {"b": "moved\n"})
    on_gitea.status(row.head, "tests", "success")
    look_until(team, 1, "as Gitea demands")
    on_gitea.status(team.review(1).head, "tests", "success")
    on_gitea.comment(1, on_gitea.outsider, "No")
    look_until(team, 1, "was merged")
    assert world.git("log", "-1", "--format=%s", "main") == "A change (#1)"


@pytest.mark.slow
def test_somebodys_pull_request_is_watched_and_left_open_when_its_row_is_cancelled(desk, on_gitea):
    on_gitea.protect("tests")
    team = Team(desk, via="gitea", auto_merge=True)
    on_gitea.push("topic", {"a": "one\n"}, "main")
    on_gitea.api("POST", "pulls", {"head": "topic", "base": "main", "title": "WIP: Add a"}, on_gitea.maintainer)
    pull_requests.watch(team.desk.human, 1, None)
    team.review(1)
    head = on_gitea.push("topic", {"a": "two\n"})
    assert look_until(team, 1, "Somebody pushed").head == head
    on_gitea.status(head, "tests", "success")
    assert 'is held by "WIP:" in its title' in team.review(1).reason
    rows.cancel(team.desk.human, 1)
    team.desk.sweep(2)
    assert on_gitea.pull(1)["state"] == "open"


@pytest.mark.slow
def test_what_would_fail_at_the_last_step_is_refused_at_up(world, on_gitea):
    gitea = on_gitea.gitea
    land = {"via": "gitea", "auto_merge": True}

    def refusal(token=None, builder=BUILDER):
        if token:
            world.rig("secret", "set", gitea.secret, input=token)
        return world.refusal("up", world.team_file(builder, REVIEWER, land=land), status=None)

    assert "may not have it" in refusal(builder=BUILDER | {"secrets": [gitea.secret]})
    world.rig("secret", "remove", gitea.secret)
    assert f"rig secret set {gitea.secret}" in refusal()
    assert "401" in refusal("0" * 40)
    assert "is not a token" in refusal("two\nlines")
    assert "may not write" in refusal(gitea.token(on_gitea.outsider))
    assert "write:issue" in refusal(gitea.token(on_gitea.me, ["write:repository", "read:issue"]))
    assert "write:repository" in refusal(gitea.token(on_gitea.me, ["read:repository", "write:issue"]))
    on_gitea.protect("rig/qa", enable_merge_whitelist=True, merge_whitelist_usernames=[on_gitea.maintainer])
    assert "does not let this login merge" in refusal(on_gitea.token)
    assert "rig/qa, which the team's flow never sets" in refusal(gitea.token(on_gitea.maintainer))
    on_gitea.api("PATCH", "", {"has_pull_requests": False})
    assert "turned off" in refusal()
    on_gitea.api("DELETE", "")
    assert f"{gitea.url} has no {on_gitea.name}" in refusal()


@pytest.mark.slow
def test_the_token_reaches_no_seat_and_no_file_but_its_own(world, on_gitea):
    assert "gives it to no seat" in world.rig("secret", "set", on_gitea.gitea.secret, input=on_gitea.token).stdout
    world.env["GITEA_TOKEN"] = "the-users-own-for-tea"
    builder, _ = world.up(BUILDER, REVIEWER, land={"via": "gitea"})
    assert [name for name in builder.env if "GITEA" in name] == []
    files = [path for path in world.root.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path.name for path in files if on_gitea.token.encode() in path.read_bytes()] == [on_gitea.gitea.secret]


@pytest.mark.slow
def test_issues_are_listed_read_answered_and_closed_for_a_rig_that_lands_by_itself(desk, on_gitea, mocker):
    mocker.patch("supervisor.forge.gitea.client.PAGE", 2)
    team = desk()
    forge = forge_of(team.context, team.rig)
    on_gitea.file_issue("Unlabelled")
    for by in (on_gitea.me, on_gitea.maintainer, on_gitea.outsider):
        on_gitea.file_issue("Wrong total", "It is off", by, ["for rig"])
    assert [(one.number, one.by_member) for one in forge.issues("for rig")] == [(2, True), (3, True), (4, False)]
    assert forge.issues("no such label") == []
    forge.comment(2, "Landed")
    forge.close_issue(2)
    assert (forge.issue(2).state, forge.issue(2).body, on_gitea.comments(2)) == ("closed", "It is off", ["Landed"])
    assert [len(forge.issues("for rig", closed_too=too)) for too in (False, True)] == [2, 3]
    on_gitea.push("topic", {"a": "one\n"}, "main")
    with pytest.raises(NotAnIssue):
        forge.issue(forge.open("topic", "main", "Add a", "").number)
    with pytest.raises(RigError, match="404"):
        forge.issue(99)


def test_a_redirect_is_followed_only_by_a_read_and_only_on_the_same_server():
    asked = []

    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.command, self.headers["Host"].partition(":")[0], self.path))
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200 if self.path.endswith("new") else 302)
            host = "localhost" if self.path.endswith("away") else "127.0.0.1"
            self.send_header("Location", f"http://{host}:{self.server.server_port}/api/v1/new")
            self.end_headers()

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Redirecting) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        client = Client(f"http://127.0.0.1:{server.server_port}", "a-token", ForgeMemory())
        client.json("GET", "old")
        with pytest.raises(ForgeError, match="sends its token nowhere else"):
            client.json("GET", "away")
        with pytest.raises(ForgeError, match="302"):
            client.json("POST", "old", {})
        server.shutdown()
    paths = [("GET", "old"), ("GET", "new"), ("GET", "away"), ("POST", "old")]
    assert asked == [(method, "127.0.0.1", f"/api/v1/{path}") for method, path in paths]


@pytest.mark.slow
def test_the_winner_of_a_race_goes_to_the_pull_request_that_the_row_already_has(desk, on_gitea):
    on_gitea.protect("rig/gate", "tests")
    members = (BUILDER | {"count": 2}, REVIEWER)
    team = Team(lambda **settings: desk(*members, **settings), via="gitea", auto_merge=True)
    opened = team.opened()
    rows.edit(team.desk.human, 1, {"attempts": 2})
    on_gitea.status(opened.head, "tests", "failure")
    until(lambda: team.look(1).race.rows)
    for attempt in team.desk.row(1).race.rows:
        assert "tests" in team.brief(attempt)
        team.desk.build(attempt, {"a": f"by {attempt}\n"})
        team.look(1)
    reviewer = team.desk.held(1)
    chosen = team.desk.row(1).race.finalists[1]
    stages.review(reviewer, None, "The better", None, chosen.label)
    pushed = until(lambda: (row := team.look(1)).pull.head != opened.pull.head and row)
    assert (pushed.pull.number, pushed.pull.head) == (opened.pull.number, chosen.head)
    on_gitea.status(chosen.head, "tests", "success")
    look_until(team, 1, "was merged")
    assert team.desk.world.on_trunk("a") == f"by {chosen.row}"
