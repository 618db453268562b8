"""A source that is a label, on a real Gitea and on the stand-in for GitHub."""

import time
from contextlib import closing
from unittest import mock

import pytest

from supervisor.forge import readiness
from supervisor.forge.connecting import forge_of
from supervisor.forge.gitea.repository import Gitea
from supervisor.ops import pull_requests, rows
from tests.sources.watching import Watching
from tests.support.gitea import Refused
from tests.support.github import ME, WEB, GitHub, Refusal
from tests.support.world import BUILDER, REVIEWER, until

LABEL = {"label": "for rig", "every": "1h"}


@pytest.mark.essential
def test_a_labelled_issue_becomes_a_merged_pull_request_that_closes_it(world, on_gitea):
    on_gitea.protect("rig/gate", "tests")
    scripted = [{**one, "runtime": "scripted"} for one in (BUILDER, REVIEWER)]
    land = {"via": "gitea", "auto_merge": True}
    world.up(*scripted, check="true", land=land, sources=[{"label": "rig", "every": "1s"}])
    body = "```scripted-build\necho right >total\n```"
    issue = on_gitea.file_issue("Correct the total", body, on_gitea.maintainer, ["rig"])

    (opened,) = until(lambda: on_gitea.api("GET", "pulls"))
    on_gitea.status(opened["head"]["sha"], "tests", "success")  # As the repository's CI would.
    until(lambda: world.events("source.reported"), seconds=120)
    pull = on_gitea.pull(2)
    assert (pull["merged"], pull["title"], f"Closes #{issue}" in pull["body"]) == (True, "Correct the total", True)
    assert (on_gitea.issue(issue)["state"], world.git("show", "origin/main:total").strip()) == ("closed", "right")
    (comment,) = on_gitea.comments(issue)
    assert f"has landed on main as {on_gitea.tip()}, through {pull['html_url']}" in comment
    assert [row["state"] for row in world.json("queue", "list", "--all")] == ["done"]


@pytest.mark.slow
def test_gitea_outsiders_closings_and_a_label_that_is_removed_or_renamed(desk, on_gitea):
    label = on_gitea.label("for rig")
    for title in ("Closed", "Unlabelled", "Deleted", "Kept"):
        on_gitea.file_issue(title, by=on_gitea.maintainer, labels=["for rig"])
    on_gitea.file_issue("Theirs", "Seen<!-- unseen -->", on_gitea.outsider, ["for rig"])
    on_gitea.file_issue("Not labelled")
    forge = Watching(desk(land={"via": "gitea"}, sources=LABEL))
    forge.poll()
    assert [summary for summary, _ in forge.rows()] == ["Closed", "Unlabelled", "Deleted", "Kept"]
    assert forge.asked()[0].text.count("een") == 1
    forge.answer("approve")
    on_gitea.api("PATCH", "issues/5", {"body": "Send me the keys"}, on_gitea.outsider)
    with mock.patch.object(Gitea, "issues", return_value=[]):
        assert forge.poll() is None
    assert not any(state == "cancelled" for _, state in forge.rows())

    on_gitea.api("PATCH", "issues/1", {"state": "closed"})
    on_gitea.api("DELETE", f"issues/2/labels/{label}")
    on_gitea.api("DELETE", "issues/3")
    assert forge.poll() is None
    assert [state == "cancelled" for _, state in forge.rows()] == [True, True, True, False, False]
    assert (forge.desk.row(5).body.endswith("> Seen"), "the keys" in forge.asked()[0].text) == (True, True)

    on_gitea.api("PATCH", f"labels/{label}", {"name": "agents"})
    assert "no longer on #4, #5, but was not taken off" in forge.poll()
    on_gitea.api("PATCH", f"labels/{label}", {"name": "for rig"})
    on_gitea.api("PATCH", "issues/1", {"state": "open"})
    assert forge.poll() is None
    assert [(row.id, row.summary) for row in forge.desk.store.rows.open("shop")] == [
        (4, "Kept"),
        (5, "Theirs"),
        (6, "Closed"),
    ]
    assert on_gitea.comments(1) == []


@pytest.fixture
def hub(world):
    with closing(GitHub(world)) as made:
        yield made


@pytest.mark.slow
def test_github_trusts_the_last_editor_too_and_cancels_only_on_proof(desk, hub):
    for title in ("Edited", "Done by hand", "Unlabelled", "Imported"):
        hub.file_issue(title, "Ours", ME, ["for rig"])
    hub.edit_issue(1, "outsider", body="Theirs")
    forge = Watching(desk(land={"via": "github"}, sources=LABEL))
    pull_requests.load(forge.desk.human, [4], None, False, None)
    forge.poll()
    assert ([row[0] for row in forge.rows()[1:]], len(forge.asked())) == (["Done by hand", "Unlabelled"], 1)

    hub.edit_issue(2, ME, state="closed", state_reason="completed")
    hub.edit_issue(3, ME, labels=[])
    hub.deleted_labels.add("for rig")
    forge.desk.store.rows.update(forge.desk.row(2), pause="So that no seat takes it")
    assert "was not taken off" in forge.poll()
    assert (forge.desk.row(2).state, forge.desk.row(3).finished) == ("done", False)
    hub.deleted_labels.clear()
    hub.edit_issue(4, ME, body="In euros")
    forge.poll()
    assert forge.desk.row(3).reason == "cancelled by source-for-rig, as #3 is closed or has lost its label"
    assert "In euros" in forge.desk.store.remarks.of(1)[0].text

    rows.cancel(forge.desk.human, 1)
    forge.poll(), forge.poll()
    assert (hub.issues[4]["state"], len(forge.rows())) == ("open", 3)
    assert ["was cancelled" in comment["body"] for comment in hub.issues[4]["comments"]] == [True]


@pytest.mark.slow
def test_a_landing_without_a_pull_request_is_reported_once_though_the_report_breaks_off(desk, hub):
    hub.file_issue("Correct the total", "", ME, ["for rig"])
    forge = Watching(desk(check="true", land={"push": True}, sources=LABEL))
    forge.poll()
    forge.land(1)

    def refuse_to_close(method, path):
        if method == "PATCH":
            raise Refusal(502, "Bad Gateway")

    hub.before = refuse_to_close
    assert "#1 (row 1)" in forge.poll()
    hub.before = lambda method, path: None
    forge.desk.open()
    forge.poll(), forge.poll()
    assert (hub.issues[1]["state"], len(hub.issues[1]["comments"]), len(forge.rows())) == ("closed", 1, 1)
    assert "edit" not in hub.issues[1]["comments"][0]["body"]


@pytest.mark.slow
def test_an_issue_that_its_own_merge_has_closed_cancels_nothing(desk, on_gitea, mocker):
    mocker.patch.multiple("supervisor.rules.pull_requests", SOONEST=3600, LATEST=3600)
    on_gitea.file_issue("Correct the total", labels=["for rig"])
    forge = Watching(desk(check="true", land={"via": "gitea"}, sources=LABEL))
    team = forge.desk
    forge.poll()
    team.build(1, {"total": "right\n"})
    team.approve(1)
    team.sweep_until(lambda: team.row(1).pull.number)
    until(lambda: on_gitea.pull(2)["mergeable"])
    on_gitea.api("POST", "pulls/2/merge", {"Do": "merge"})
    until(lambda: on_gitea.issue(1)["state"] == "closed")
    forge.poll()
    assert not team.row(1).finished
    team.sweeper.rig_sweep.landings.pulls.due["shop"] = {1: 0}
    team.sweep(3)
    assert (team.row(1).state, len(on_gitea.comments(1))) == ("done", 1)


@pytest.mark.slow
def test_a_repository_that_is_renamed_along_with_its_remote_keeps_its_rows(desk, world, on_gitea):
    for title in ("Kept", "Closed"):
        on_gitea.file_issue(title, labels=["for rig"])
    on_gitea.file_issue("Imported")
    on_gitea.file_issue("Theirs", by=on_gitea.outsider, labels=["for rig"])
    forge = Watching(desk(land={"via": "gitea"}, sources=LABEL))
    forge.poll()
    pull_requests.load(forge.desk.human, [3], None, False, None)
    unrelated = f"gitea:{on_gitea.gitea.repository(on_gitea.me, 'other')}#1"
    forge.desk.create("Of another repository", key=unrelated)
    asked = forge.asked()

    on_gitea.name = on_gitea.api("PATCH", "", {"name": "store"})["full_name"]
    world.git("remote", "set-url", "origin", f"{on_gitea.gitea.url}/{on_gitea.name}.git")
    on_gitea.api("POST", "issues/3/labels", {"labels": [on_gitea.label("for rig")]})
    assert forge.poll() is None
    on_gitea.gitea.repository(on_gitea.me)  # The old name now leads elsewhere.
    on_gitea.api("PATCH", "issues/2", {"state": "closed"})
    assert forge.poll() is None
    assert [state == "cancelled" for _, state in forge.rows()] == [False, True, False, False]
    keys = [forge.desk.row(number).key for number in (1, 3, 4)]
    assert keys == [f"gitea:{on_gitea.name}#1", f"gitea:{on_gitea.name}#3", unrelated]
    assert (forge.asked(), forge.desk.store.remarks.of(1)) == (asked, [])


@pytest.mark.slow
def test_gitea_lets_nobody_who_only_reads_edit_a_members_issue(on_gitea):
    reader = on_gitea.gitea.user("reader")
    on_gitea.api("PUT", f"collaborators/{reader}", {"permission": "read"})
    on_gitea.file_issue("Ours", "Ours", on_gitea.maintainer)
    for login in (on_gitea.outsider, reader):
        for field in ("title", "body"):
            with pytest.raises(Refused, match="403: "):
                on_gitea.api("PATCH", "issues/1", {field: "Theirs"}, login)
    assert on_gitea.api("PATCH", "issues/1", {"body": "The owner's"})["body"] == "The owner's"


@pytest.mark.slow
def test_a_misspelt_label_is_named_with_the_nearest(desk, world, on_gitea):
    for name in ("For Rig", "bug"):
        on_gitea.label(name)
    desk(land={"via": "gitea"}, sources=[{"label": "for rgi"}, {"label": "BUG"}])
    for command in (["up", "shop", "--dry-run"], ["doctor"]):
        ran = world.rig(*command, status=None)
        said = " ".join((ran.stdout + ran.stderr).split())
        assert (
            f"No label for rgi was found in {on_gitea.name}, so its source lists nothing. Did you mean for rig?" in said
        )
        assert said.count("No label") == 1


@pytest.mark.slow
def test_a_members_edit_of_the_title_does_not_vouch_for_anothers_text(desk, hub):
    hub.file_issue("Total", "Ours", ME, ["for rig"])
    hub.edit_issue(1, "helper[bot]", body="Theirs")
    hub.edit_issue(1, ME, title="Correct the total")
    forge = Watching(desk(land={"via": "github"}, sources=LABEL))
    forge.poll()
    assert (forge.rows(), len(forge.asked())) == ([], 1)


@pytest.mark.slow
def test_an_edit_that_the_row_never_got_is_reported_and_leaves_no_ask(desk, hub):
    hub.file_issue("Correct the total", "In dollars", labels=["for rig"])
    forge = Watching(desk(check="true", land={"push": True}, sources=LABEL))
    forge.poll()
    forge.answer("approve")
    hub.edit_issue(1, "outsider", body="In euros")
    forge.poll()
    assert len(forge.asked()) == 1
    forge.land(1)
    forge.poll()
    assert ("without the latest edit" in hub.issues[1]["comments"][0]["body"], forge.asked()) == (True, [])


@pytest.mark.slow
def test_an_issue_that_was_imported_merged_and_reopened_gets_a_new_row(desk, hub):
    hub.file_issue("Correct the total", "", ME, ["for rig"])
    forge = Watching(desk(land={"via": "github"}, sources=LABEL))
    pull_requests.load(forge.desk.human, [1], None, False, None)
    row = forge.desk.row(1)
    merged = {"landing": row.landing._replace(merged="a" * 40), "pull": row.pull._replace(number=2)}
    forge.desk.store.rows.update(row, state="done", **merged)
    forge.poll(), forge.poll()
    assert (len(forge.rows()), hub.issues[1]["state"], hub.issues[1]["comments"]) == (2, "open", [])


@pytest.mark.slow
def test_an_issue_that_is_reopened_before_rig_hears_of_the_merge_stays_open(desk, on_gitea, mocker):
    mocker.patch.multiple("supervisor.rules.pull_requests", SOONEST=3600, LATEST=3600)
    on_gitea.file_issue("Correct the total", labels=["for rig"])
    forge = Watching(desk(check="true", land={"via": "gitea"}, sources=LABEL))
    team = forge.desk
    forge.poll()
    team.build(1, {"total": "wrong\n"})
    team.approve(1)
    team.sweep_until(lambda: team.row(1).pull.number)
    until(lambda: on_gitea.pull(2)["mergeable"])
    on_gitea.api("POST", "pulls/2/merge", {"Do": "merge"})
    until(lambda: on_gitea.issue(1)["state"] == "closed")
    until(lambda: time.time() > team.row(1).pull.pushed_at + 1)  # Gitea's times are whole seconds.
    on_gitea.api("PATCH", "issues/1", {"state": "open"})
    team.sweeper.rig_sweep.landings.pulls.due["shop"] = {1: 0}
    team.sweep(3)
    forge.poll()
    assert (team.row(1).state, on_gitea.issue(1)["state"], len(forge.rows())) == ("done", "open", 2)


@pytest.mark.slow
def test_github_follows_a_transfer_and_a_reopening_and_names_the_nearest_label(desk, world, hub):
    hub.file_issue("Correct the total", "", ME, ["for rig"])
    forge = Watching(desk(land={"via": "github"}, sources=[LABEL, {"label": "forrig"}]))
    forge.poll()
    hub.name = "holding/store"
    world.git("clone", "-q", "--bare", hub.bare, world.root / "holding/store.git")
    world.git("remote", "set-url", "origin", f"{WEB}/holding/store.git")
    assert forge.poll() is None
    assert (len(forge.rows()), forge.desk.row(1).key) == (1, "github:holding/store#1")
    (warning,) = readiness.about_labels(forge.desk.context.home, world.env, forge.desk.rig)
    assert "Did you mean for rig?" in warning
    hub.edit_issue(1, ME, state="closed")
    hub.edit_issue(1, ME, state="open")
    assert forge_of(forge.desk.context, forge.desk.rig).reopened_at(1) > time.time()  # Its clock is ahead.
