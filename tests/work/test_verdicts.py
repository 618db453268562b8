"""A verdict covers what was judged: that commit, as an answer to those words."""

import re
from pathlib import Path
from unittest import mock

import pytest

from supervisor.landing.train import Train
from supervisor.model.errors import RigError
from supervisor.ops import asks, comments, gates, guard, proofs, rows, stages, steering
from supervisor.work.row_access import owned_row
from tests.landing.test_honest_gate import ADD, CALC, SUBTRACTS, hand_in
from tests.support.missions import PLAN, Mission
from tests.support.world import BUILDER, REVIEWER

AUTHOR = "dev-builder@shop"
JUDGE = "dev-reviewer@shop"
SECOND = {"id": "second", "role": "reviewer", "family": "west"}
QA = {"id": "qa", "role": "qa", "family": "west"}
TWO_REVIEWS = {
    "flow": "checked",
    "flows": {
        "checked": [
            {"name": "build", "kind": "build", "role": "implementer"},
            {"name": "qa", "kind": "review", "role": "qa"},
            {"name": "review", "kind": "review", "role": "reviewer"},
            {"name": "land", "kind": "land"},
        ]
    },
}
FIX = "echo fixed > price; git commit -qam Fix"


def shell(team, session, script):
    folder = Path(owned_row(session, "done", None)[0].worktree)
    return team.world.run("sh", "-ec", script, cwd=folder)


def gate(team, number, name):
    return next(one for one in gates.show(team.human, number) if one["gate"] == name)


def trailers(world):
    return re.findall(r"Rig-(?:Reviewer|Approver|Override): .*", world.git("log", "-1", "--format=%B", "main"))


@pytest.mark.parametrize(
    "fix",
    [
        FIX,
        f"{FIX}; git checkout -q HEAD^",
        "echo half > price; git commit -qam Half; echo fixed > price; git commit -qam Rest; git reset -q --hard HEAD~2",
        "echo fixed > price; git commit -qa --amend --no-edit",
        f"git merge -q --no-edit main; {FIX}",
        "echo fixed > price",
        "echo fixed >price; git stash -q",
    ],
    ids=["commit", "switch back", "two commits", "amend", "after a merge", "uncommitted", "stashed"],
)
def test_a_reviewers_fix_goes_to_the_author_and_the_same_reviewer_can_then_pass_it(desk, world, fix):
    team = desk(check="true")
    number = team.create()
    team.build(number, {"price": "buggy\n"})
    world.commit({"other": "one\n"})
    reviewer = team.held(number)
    shell(team, reviewer, fix)
    with pytest.raises(RigError, match=r"would land row 1 without .*rig reject"):
        stages.review(reviewer, None, "Fixed a bug")
    with pytest.raises(RigError, match="would land row 1 without"):
        proofs.add(reviewer, number, "review", True, "Fixed a bug")
    stages.review(reviewer, None, "The price is wrong", "defect")

    command = re.search(r"git cherry-pick .*", team.brief(number))[0]
    world.run("sh", "-ec", "git reflog expire --expire-unreachable=now --all; git gc -q --prune=now", cwd=world.repo)
    shell(team, team.acting(AUTHOR), f"{command}; git commit -qm Mend")
    assert world.git("diff", "--name-only", team.row(number).head, team.row(number).branch) == "price"
    stages.done(team.acting(AUTHOR), None, "Took the fix")
    team.approve(number)
    team.settle()
    assert (world.on_trunk("price"), team.row(number).authors) == ("fixed", (AUTHOR,))


def test_comparing_is_no_fix_and_a_guarded_reviewer_can_undo_what_the_tests_wrote(desk, world):
    team = desk(check="true")
    number = team.create()
    team.build(number, {"price": "right\n"})
    world.commit({"other": "one\n"})
    reviewer = team.held(number)
    head = team.row(number).head
    shell(team, reviewer, f"git revert --no-edit HEAD; git checkout -q --detach main; git cherry-pick {head}")
    shell(team, reviewer, f"git checkout -q {head}; git merge -q --no-edit main; touch notes; echo more >> price")
    with pytest.raises(RigError, match="edits to price") as refusal:
        stages.review(reviewer, None, "Read")
    undo = str(refusal.value).rpartition(": ")[2]
    folder = reviewer.caller.worktree
    verdicts = [guard.check(reviewer, "command", one, folder, None, None) for one in (undo, "git reset --hard")]
    assert [verdict["allowed"] for verdict in verdicts] == [True, False]
    shell(team, reviewer, undo)
    assert stages.review(reviewer, None, "Read")["stage"] == "land"


def test_a_fix_is_not_forgotten_by_parking_the_row_and_the_user_is_held_to_the_same(desk, world):
    world.git("config", "core.logAllRefUpdates", "false")
    team = desk(check="true")
    first = team.create()
    team.build(first, {"price": "buggy\n"})
    reviewer = team.held(first)
    shell(team, reviewer, FIX)
    stages.block(reviewer, None, None, "1h", None)
    steering.release(team.human, first)
    with pytest.raises(RigError, match="You have committed a change"):
        team.approve(first)

    second = team.create()
    team.build(second, {"price": "wrong\n"})
    team.sweep_until(lambda: team.row(second).landing.examined)
    steering.claim(team.human, second, None)
    shell(team, team.human, FIX)
    with pytest.raises(RigError, match="You have committed a change"):
        stages.review(team.human, None, "Fixed")
    assert "git cherry-pick" in stages.review(team.human, None, "Wrong", "defect")["findings"]


def test_only_a_change_to_what_is_asked_sends_a_row_back(desk):
    team = desk(check="true")
    (number,) = team.ready([{"a": "one\n"}])
    how = {"priority": "urgent", "slice": "S", "scope": ["a"], "budget": "$5", "scrutiny": "Hard", "problem": ""}
    assert rows.edit(team.human, number, how | {"summary": "A change"})["stage"] == "land"
    for change in ({"summary": "Other"}, {"body": "More"}, {"success": "Sings"}, {"verify": ["true"]}):
        rows.edit(team.human, number, change)
        assert (team.row(number).stage, team.row(number).rounds) == ("review", 0)
        assert "human changed what it asks for" in gate(team, number, "review")["reason"]
        assert not any(
            one["current"] for one in proofs.list_proofs(team.human, number, None) if one["kind"] == "review"
        )
        team.approve(number)
        assert gate(team, number, "review")["verdict"] == "pass"


@pytest.mark.parametrize("moment", ["message", "check"])
def test_a_row_that_is_edited_in_the_train_lands_only_after_a_new_review_and_names_only_that(desk, world, moment):
    def edit_first(train, *args):
        if team.row(number).summary != "Other":
            rows.edit(team.human, number, {"summary": "Other"})
            steering.reassign(team.human, number, "second")
        return real(train, *args)

    team = desk(BUILDER, REVIEWER, SECOND, check="true")
    real = getattr(Train, moment)
    number = team.create()
    team.build(number, {"a": "one\n"})
    steering.reassign(team.human, number, "reviewer")
    team.approve(number)
    with mock.patch.object(Train, moment, edit_first):
        team.settle()
    assert world.on_trunk("a") is None
    assert "says, of build: Built" in team.brief(number)
    team.approve(number)
    team.settle()
    assert world.git("log", "-1", "--format=%s", "main") == "Merge row 1: Other"
    assert trailers(world) == ["Rig-Reviewer: dev-second@shop"]


def test_a_reviewer_who_holds_the_row_loses_it_and_it_goes_back_to_the_first_review(desk):
    team = desk(BUILDER, REVIEWER, QA, check="true", **TWO_REVIEWS)
    number = team.create()
    team.build(number, {"a": "one\n"})
    for holder in ("dev-qa@shop", JUDGE):
        session = team.held(number)
        rows.edit(team.human, number, {"success": f"It pleases {holder}"})
        with pytest.raises(RigError, match="You own no row"):
            stages.review(session, None, "Read")
        assert (session.actor, "is taken back" in team.told(holder)) == (holder, True)
        assert (f"It pleases {holder}" in team.brief(number), team.row(number).stage) == (True, "qa")
        team.approve(number)


def test_a_parked_row_goes_back_and_stays_parked(desk):
    team = desk(BUILDER, REVIEWER, QA, check="true", **TWO_REVIEWS)
    number = team.create()
    team.build(number, {"a": "one\n"})
    team.approve(number)
    stages.block(team.held(number), None, None, "1h", None)
    assert [rows.edit(team.human, number, {"body": "More"})[key] for key in ("stage", "state")] == ["qa", "blocked"]
    assert team.row(number).blocked.until


@pytest.mark.parametrize("change", ["edit", "comment"])
def test_the_users_approval_and_override_do_not_outlast_the_words_though_the_commit_is_the_same(desk, world, change):
    def change_it():
        if change == "edit":
            rows.edit(team.human, number, {"body": f"More, {team.store.events.newest_id()}"})
        else:
            comments.add(team.human, number, "More")
            stages.done(team.held(number), None, "It does that already")

    team = desk(check="true", land={"approval": True})
    number = team.create()
    team.build(number, {"a": "one\n"})
    head = team.row(number).head
    gates.override(team.human, number, "review", "It is plain")
    team.sweep_until(team.asks)
    change_it()
    assert (team.asks(), gate(team, number, "review")["verdict"]) == ([], "missing")

    team.approve(number)
    team.sweep_until(team.asks)
    asks.answer(team.human, team.asks()[0].id, "approve")
    change_it()
    assert (team.row(number).head, gate(team, number, "approval")["verdict"]) == (head, "missing")
    team.approve(number)
    team.sweep_until(team.asks)
    asks.answer(team.human, team.asks()[0].id, "approve")
    team.settle()
    assert trailers(world) == [f"Rig-Reviewer: {JUDGE}", "Rig-Approver: human"]


def test_a_claim_that_a_row_is_not_needed_does_not_outlast_its_words(desk):
    team = desk(check="true")
    number = team.create()
    stages.done(team.held(number), None, "It is so", {}, "not-needed")
    team.held(number)
    edited = rows.edit(team.human, number, {"summary": "Other"})
    assert (edited["stage"], edited["not_needed"], edited["owner"]) == ("build", False, None)

    team.build(number, {"a": "one\n"})
    stages.done(team.held(number), None, "It is so", {}, "not-needed")
    assert len(team.asks()) == 1
    assert (rows.edit(team.human, number, {"summary": "Third"})["state"], team.asks()) == ("queued", [])


def test_changed_tests_are_accepted_anew_for_the_new_words(desk, world):
    world.commit(CALC)
    team = desk(check="make test")
    accepting = f"ACCEPT: {ADD}\nQUOTE: Make add subtract"
    number = hand_in(team, SUBTRACTS, "Make add subtract", why="It is asked for")
    stages.review(team.held(number), None, accepting)
    assert gate(team, number, "trunk-tests")["verdict"] == "pass"
    rows.edit(team.human, number, {"summary": "Tidy the module"})
    assert gate(team, number, "trunk-tests")["verdict"] == "missing"
    with pytest.raises(RigError, match="the request does not say"):
        stages.review(team.held(number), None, accepting)


def test_only_the_last_review_answers_each_criterion(desk):
    team = desk(BUILDER, REVIEWER, QA, check="true", **TWO_REVIEWS)
    number = team.create(success="- It greets\n- It waves")
    team.build(number, {"a": "one\n"})
    assert "by its number" not in team.brief(number)
    team.approve(number)
    brief = team.brief(number)
    assert "reject.\n1. It greets\n2. It waves\n" in brief
    assert re.search(r"rig approve .*\nWhat you checked\n1\. <.*>\n2\. <.*>\nEOF", brief)
    with pytest.raises(RigError, match="leaves out 1, 2"):
        team.approve(number)
    with pytest.raises(RigError, match="leaves out 2"):
        proofs.add(team.held(number), number, "review", True, "1. Met")
    assert stages.review(team.held(number), None, "1. Met\n2. Met")["stage"] == "land"


def test_a_missions_whole_answers_the_plans_criteria(desk):
    team = desk(check="true")
    till = Mission(team, PLAN.replace("rung up\n", "rung up\n- [ ] The bell rings\n"))
    whole = till.built()
    assert "1. A sale can be rung up\n2. The bell rings\n" in team.brief(whole)
    with pytest.raises(RigError, match="leaves out 1, 2"):
        team.approve(whole)


@pytest.mark.slow
def test_scripted_seats_finish_a_row_with_several_criteria(world):
    world.rig("up", "pair", "--runtime", "scripted")
    row = world.create("Greet", "--success", "- It greets\n- It waves")
    world.rig("wait", row, "--timeout", "90s")
    (review,) = [one for one in world.json("proof", "list", row) if one["kind"] == "review"]
    assert review["summary"].endswith("\n2. Scripted: not looked at.")
