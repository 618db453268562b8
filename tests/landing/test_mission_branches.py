"""A mission that is built on a branch of its own, and lands as a whole."""

import pytest

from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rows import MissionPart
from supervisor.ops import asks, comments, gc, imports, missions, reverts, rows, stages, steering
from supervisor.views import dashboard
from supervisor.work import audit, follow_ups
from tests.support.builder import noise
from tests.support.github import GitHub
from tests.support.missions import BRANCH, PLAN, Mission
from tests.support.world import BUILDER, REVIEWER, until


def shell(desk, number, script):
    session = desk.held(number)
    desk.world.run("sh", "-ec", script, cwd=session.caller.worktree)
    return session


@pytest.mark.both_engines
def test_nothing_reaches_the_trunk_until_the_whole_is_reviewed_and_then_it_lands_once(desk, world):
    second = BUILDER | {"id": "other"}
    team = desk(BUILDER, second, REVIEWER, check="true")
    till = Mission(team)
    start = world.git("rev-parse", "main")
    rows.edit(team.human, 1, {"destination": "builder"})
    rows.edit(team.human, 2, {"destination": "other"})
    whole = till.built()

    assert (world.git("rev-parse", "main"), till.files(BRANCH)) == (start, {"drawer", "bell"})
    assert all(
        text in till.summary()
        for text in (f"2 on its branch {BRANCH}, and not on main", "finished: 2 only on a mission's branch.")
    )
    assert dashboard.glance(team.human)["rigs"][0]["landed_today"] == 0
    assert team.row(whole).authors == ("dev-builder@shop", "dev-other@shop")
    brief = till.brief(whole)
    assert all(text in brief for text in ("> - [ ] 2. Add the bell", "`git diff main...HEAD`, in: bell, drawer"))

    till.land(whole)
    assert till.files() == {"drawer", "bell"}
    assert world.git("log", "--first-parent", "--format=%s", f"{start}..main") == f"Merge row {whole}: Till"
    assert (": 1 landed" in till.summary(), "Mission Till" in till.summary()) == (True, False)
    assert till.show()["branch"]["text"] == f"built on {BRANCH}, and landed on main as row {whole}"
    assert team.row(team.create(mission="Till")).base == "main"
    assert reverts.revert(team.human, [2])["base"] == "main"


def test_the_branch_follows_the_trunk_and_a_conflict_becomes_a_row_judged_only_by_its_own_work(desk, world):
    team = desk(check="true", land={"strategy": "squash", "risky": ["deploy"]})
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"})
    world.commit({"news": "one\n"})
    team.sweep_until(lambda: "news" in till.files(BRANCH))
    assert till.open_rows(MissionPart.CATCH_UP) == []

    team.build(2, {"bell": "rings\n"})
    # The user's own commits are not the row's to answer for.
    world.commit({"drawer": "shuts\n", "deploy": "now\n", ".env": f"KEY={noise(30)}\n"})
    number = till.opened(MissionPart.CATCH_UP)
    till.land(2)
    assert "They conflict in: drawer" in till.brief(number)
    assert till.open_rows(MissionPart.FINAL) == []
    with pytest.raises(RigError, match="needs a merge commit"):
        stages.done(shell(team, number, "echo x >drawer; git commit -qam Guess"), None, "Done", {})
    merge = "git reset -q --hard HEAD^; git merge main || true; echo 'opens, shuts' >drawer; git commit -qam Merge"
    stages.done(shell(team, number, merge), None, "Merged", {})
    till.land(number)

    before = world.git("rev-parse", "main")
    till.land(till.opened(MissionPart.FINAL))
    assert (world.on_trunk("drawer"), world.git("log", "--format=%s", f"{before}..main")) == ("opens, shuts", "Till")
    team.sweep(2)
    gc.collect(team.human, "shop", True)
    assert [name for name in world.git("branch", "--format=%(refname:short)").split() if "/seat/" not in name] == [
        "main"
    ]
    assert team.asks() == []


def test_a_merge_that_breaks_the_check_becomes_a_row_but_a_red_trunk_is_the_trunks_to_mend(desk, world):
    team = desk(check="test ! -e broken && ! { test -e drawer && test -e lock; }")
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"})
    tip = world.git("rev-parse", BRANCH)
    world.commit({"broken": "yes\n"})
    team.sweep_until(lambda: team.rig.broken_trunks)
    assert (list(team.rig.broken_trunks), till.open_rows(MissionPart.CATCH_UP)) == (["main"], [])
    world.git("mv", "broken", "lock")
    world.git("commit", "-qm", "Lock it")
    assert "the merge fails it" in team.row(till.opened(MissionPart.CATCH_UP)).body
    assert world.git("rev-parse", BRANCH) == tip


@pytest.mark.parametrize("reworked", ["drawer", "light"])
@pytest.mark.slow
def test_a_rejected_whole_is_reworked_and_takes_in_a_row_that_is_added_late(desk, world, reworked):
    team = desk(check="true")
    till = Mission(team)
    whole = till.built()
    stages.review(team.held(whole), None, "It is dark", "defect")
    assert "It is dark" in till.brief(whole)
    team.build(whole, {reworked: "mended\n"})
    reviewer = team.held(whole)

    late = team.create("Add a lamp", mission="Till")
    team.sweep()
    with pytest.raises(RigError):
        stages.review(reviewer, whole, "Fine")
    till.finish(late, {"light": "lamp\n"})
    if reworked == "light":
        assert f"git merge {BRANCH}" in till.brief(whole)
        merge = f"git merge {BRANCH} || true; echo lamp >light; git commit -qam Merge"
        stages.done(shell(team, whole, merge), None, "Merged", {})
    assert "Add a lamp" in till.brief(whole)
    assert till.files() == set()
    till.land(whole)
    assert (world.on_trunk("light"), world.on_trunk("drawer")) == ("lamp", "opens" if reworked == "light" else "mended")
    assert [team.row(number).part for number in (1, 2, late)] == [MissionPart.DELIVERED] * 3


@pytest.mark.slow
def test_risky_files_are_approved_once_and_a_late_row_withdraws_that_question(desk):
    team = desk(check="true", land={"risky": ["drawer"]})
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"}, blast_radius="It may jam")
    till.finish(2, {"bell": "rings\n"})
    whole = till.opened(MissionPart.FINAL)
    team.approve(whole)
    assert "Row 1: It may jam" in till.asked().text
    said = Remark(RemarkKind.FOLLOW_UP, HUMAN, "Light it too", 0)
    till.finish(follow_ups.after_landing(team.store, team.rig, team.row(2), [said]).id, {"light": "lamp\n"})
    assert till.files() == set()
    assert team.asks() == []
    team.approve(whole)
    till.answer("approve")
    team.settle()
    assert till.files() == {"drawer", "bell", "light"}


def test_half_a_mission_lands_only_on_the_users_word_and_one_that_is_called_off_keeps_its_branch(desk):
    team = desk(check="true")
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"})
    rows.cancel(team.human, 2)
    whole = till.opened(MissionPart.FINAL)
    assert "but row 2 was cancelled" in till.asked().text
    rows.cancel(team.human, whole)
    team.sweep(3)
    gc.collect(team.human, "shop", True)
    assert (team.store.rows.open("shop"), till.files(), till.files(BRANCH)) == ([], set(), {"drawer"})
    assert "not on main. To land it after all: rig mission land Till" in till.summary()
    missions.land(team.human, "Till", None)
    till.land(till.opened(MissionPart.FINAL))
    assert till.files() == {"drawer"}


@pytest.mark.slow
def test_a_row_that_joins_a_mission_that_was_called_off_does_not_land_it_without_the_user(desk):
    team = desk(check="true")
    till = Mission(team)
    first = till.built()
    comments.add(team.human, first, "Make it quiet")
    rows.cancel(team.human, first)
    outside = team.create("Advertise it", after=[1])
    team.sweep()
    assert "that was called off. Cancel this row, or: rig mission land Till" in till.asked().text
    rows.cancel(team.human, outside)
    till.finish(team.create("Add a lamp", mission="Till"), {"light": "lamp\n"})
    whole = till.opened(MissionPart.FINAL)
    assert f"it was called off, as row {first}" in till.asked().text

    comments.add(team.human, whole, "And paint it")
    team.sweep(2)
    assert team.row(whole).blocked.on_ask == till.asked().id
    till.answer("continue")
    assert all(text in till.brief(whole) for text in ("Make it quiet", "And paint it", team.row(first).branch))


@pytest.mark.slow
def test_only_the_user_agrees_that_a_merge_of_the_trunk_or_the_whole_is_not_needed(desk, world):
    team = desk(check="true")
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"})
    team.build(2, {"bell": "rings\n"})
    world.commit({"drawer": "shuts\n"})
    merging = till.opened(MissionPart.CATCH_UP)
    till.land(2)
    stages.done(team.held(merging), None, "It can wait", {}, "not-needed")
    till.answer("close")
    whole = till.opened(MissionPart.FINAL)
    assert "conflicts with main" in till.brief(whole)
    stages.done(team.held(whole), None, "No rework is needed", {}, "not-needed")
    assert "to call the mission off" in till.asked().text
    till.answer("close")
    assert team.row(whole).state == "cancelled"


@pytest.mark.parametrize("is_early", [True, False])
def test_a_row_that_is_parked_on_a_task_is_woken_only_when_the_trunk_has_it(desk, is_early):
    team = desk(BUILDER, BUILDER | {"id": "other"}, REVIEWER, check="true")
    till = Mission(team)
    steering.hold(team.human, 1, "Not yet")
    outside = team.create("Advertise it", destination="other")
    builder = team.held(outside)
    steering.release(team.human, 1)
    if is_early:
        stages.block(builder, None, 1, None, None)
    till.finish(1, {"drawer": "opens\n"})
    if not is_early:
        stages.block(builder, None, 1, None, None)
    team.sweep(3)
    assert team.row(outside).reason == f"waits for mission Till to land, since row 1 is only on {BRANCH}"
    till.finish(2, {"bell": "rings\n"})
    till.land(till.opened(MissionPart.FINAL))
    shell(team, outside, "git merge -q main; test -e drawer")


def test_a_task_that_comes_after_another_missions_waits_until_its_own_branch_has_that(desk):
    team = desk(check="true")
    till = Mission(team)
    whole = till.built()
    later = team.create("Advertise it", mission="Ads", after=[1])
    missions.branch(team.human, "Ads", "ads", None)
    team.sweep(2)
    till.land(whole)
    shell(team, later, "test -e drawer")


def test_a_lead_cannot_build_a_mission_on_a_branch_of_the_users(desk, world):
    team = desk(BUILDER, REVIEWER, BUILDER | {"id": "lead", "role": "lead"}, check="true")
    world.git("branch", "release")
    with pytest.raises(RigError, match="already exists, as release does"):
        missions.branch(team.acting("dev-lead@shop"), "Ads", "release", None)
    assert missions.branch(team.acting("dev-lead@shop"), "Ads", "ads", None)["branch"]["name"] == "ads"


def test_a_task_that_was_merged_into_the_branch_by_hand_is_part_of_the_whole(desk, world):
    team = desk(check="true")
    till = Mission(team, PLAN.replace("- [ ] 2. Add the bell\n  SCOPE: /bell\n", ""))
    team.build(1, {"drawer": "opens\n"})
    team.approve(1)
    world.git("branch", "-f", BRANCH, team.row(1).head)
    whole = team.row(till.opened(MissionPart.FINAL))
    assert (team.row(1).landing.merged, whole.authors, "dropped" in whole.body) == (None, ("dev-builder@shop",), False)


def test_a_merge_of_the_trunk_that_the_user_has_made_meanwhile_is_not_asked_for_again(desk, world):
    team = desk(check="true")
    till = Mission(team, PLAN.replace("- [ ] 2. Add the bell\n  SCOPE: /bell\n", ""))
    steering.hold(team.human, team.create(mission="Till"), "Not yet")
    till.finish(1, {"drawer": "opens\n"})
    world.commit({"drawer": "shuts\n"})
    builder = team.held(till.opened(MissionPart.CATCH_UP))
    world.run("sh", "-ec", f"git switch -q {BRANCH}; git merge -q -X ours main; git switch -q main", cwd=world.repo)
    with pytest.raises(RigError, match="has taken in main meanwhile"):
        stages.done(builder, None, "Merged", {})


def test_a_broken_row_that_is_begun_again_stays_with_its_mission(desk, world):
    def restart(number, fault):
        with team.store.transaction():
            audit.act_on_problem(
                team.store,
                team.rig,
                team.store.rows.update(team.row(number), fault_count=1),
                audit.Problem(fault, "gone"),
            )
        asks.answer(team.human, team.row(number).blocked.on_ask, "restart")

    team = desk(check="true")
    till = Mission(team)
    team.held(1)
    world.git("branch", "-D", BRANCH)
    restart(1, "base-missing")
    first = till.built()
    assert till.files() == set()
    restart(first, "head-missing")
    till.land(till.opened(MissionPart.FINAL))
    assert till.files() == {"drawer", "bell"}


@pytest.mark.slow
def test_the_user_is_asked_before_a_branch_lands_that_has_lost_a_row(desk, world):
    team = desk(check="true")
    till = Mission(team)
    steering.hold(team.human, 2, "Not yet")
    till.finish(1, {"drawer": "opens\n"})
    world.git("branch", "-f", BRANCH, "main")
    steering.release(team.human, 2)
    till.finish(2, {"bell": "rings\n"})
    till.opened(MissionPart.FINAL)
    assert "no longer has the commit of row 1" in till.asked().text


@pytest.mark.slow
def test_order_holds_between_the_branch_and_the_trunk(desk):
    team = desk(check="true")
    till = Mission(team)
    team.held(1)
    before = team.create("Wire it")
    after = team.create("Advertise it", after=[1])
    rows.edit(team.human, 2, {"after": [1, before]})
    till.finish(1, {"drawer": "opens\n"})
    till.finish(before, {"wire": "live\n"})
    shell(team, 2, "test -e wire && test -e drawer")
    till.finish(2, {"bell": "rings\n"})
    whole = till.opened(MissionPart.FINAL)
    team.sweep(2)
    assert team.row(after).reason == f"waits for mission Till to land, since row 1 is only on {BRANCH}"
    till.land(whole)
    shell(team, after, "test -e drawer")


@pytest.mark.slow
def test_a_commit_that_the_user_took_off_the_trunk_does_not_come_back_with_the_whole(desk, world):
    team = desk(check="true")
    world.commit({"mistake": "oops\n"})
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"})
    world.git("reset", "-q", "--hard", "HEAD^")
    till.finish(2, {"bell": "rings\n"})
    whole = till.opened(MissionPart.FINAL)
    team.approve(whole)
    team.settle()
    command = team.row(whole).findings.rpartition("Move your commits: ")[2]
    stages.done(shell(team, whole, command), None, "Moved", {})
    till.land(whole)
    assert till.files() == {"drawer", "bell"}


@pytest.mark.slow
def test_with_github_the_rows_are_pushed_to_the_branch_and_the_whole_is_one_pull_request(desk, world, mocker, request):
    mocker.patch.multiple("supervisor.rules.pull_requests", SOONEST=0, LATEST=0, CHECKS_APPEAR=0)
    hub = GitHub(world)
    request.addfinalizer(hub.close)
    till = Mission(desk(check="true", land={"via": "github", "auto_merge": True}))
    start = hub.git("rev-parse", "main")
    whole = till.built()
    assert (hub.pulls, hub.git("rev-parse", "main"), hub.git("show", f"{BRANCH}:bell")) == ({}, start, "rings")
    till.land(whole)
    assert [(pull["title"], "Row 2: Add the bell" in pull["body"]) for pull in hub.pulls.values()] == [("Till", True)]
    assert hub.git("show", "main:bell") == "rings"


def test_a_branch_is_named_in_the_plan_or_for_rows_that_have_not_started(desk, world):
    team = desk(check="true")
    plan = PLAN.replace("# Till", "# Till\n**Branch**: `001-till` | **Date**: today")
    assert imports.load(team.human, plan, "plan.md", None, True)["branch"] == "001-till"
    assert imports.load(team.human, plan, "plan.md", None, True, None, "main")["branch"] is None
    assert (team.store.mission_branches.all("shop"), team.store.plans.of("shop", "Till")) == ([], [])
    for name in ("a b", "-f", "a..b", "a.lock", "rig/shop", "main/till", "$(id)"):
        with pytest.raises(RigError, match="branch"):
            imports.load(team.human, PLAN, "plan.md", None, False, None, name)

    started = team.create(mission="early")
    waiting = team.create(mission="later", after=[1])
    team.held(started)
    with pytest.raises(RigError, match="Row 1 of early has started"):
        missions.branch(team.human, "early", "one", None)
    world.git("branch", "taken")
    missions.branch(team.human, "later", "taken/too", None)
    team.sweep(2)
    assert "Mission later cannot go on with its branch, taken/too" in team.asks()[0].text
    missions.branch(team.human, "later", "two", None)
    team.sweep(2)
    assert (team.row(waiting).base, team.asks(), world.git("diff", "main", "two")) == ("two", [], "")
    with pytest.raises(RigError, match="later is already being built on two"):
        missions.branch(team.human, "third", "two", None)
    assert team.row(team.create(base="two")).mission == "later"
    left = rows.edit(team.human, waiting, {"mission": ""})
    assert (left["base"], left["part"]) == ("main", None)


@pytest.mark.slow
def test_a_scripted_team_takes_a_plan_from_its_branch_through_its_witness_to_the_trunk(world):
    def task(name):
        return f"- [ ] Add the {name}\n  ```scripted-build\n  echo here >{name}\n  ```\n"

    members = [member | {"runtime": "scripted"} for member in (BUILDER, REVIEWER)]
    world.rig("up", world.team_file(*members, check="true", witness=True))
    plan = f"# Till\n{task('drawer')}{task('bell')}"
    assert (
        "built on the branch till" in world.rig("plan", "approve", "-", "--yes", "--branch", "till", input=plan).stdout
    )
    until(lambda: world.json("mission", "show", "Till")["branch"]["state"] == "landed", 180)
    assert [row["flow"] for row in world.json("queue", "list", "--all")] == ["change", "change", "witness", "change"]
    assert (world.on_trunk("bell"), world.git("log", "-1", "--format=%s", "main")) == ("here", "Merge row 4: Till")
    shown = world.rig("mission", "show", "Till").stdout
    assert all(text in shown for text in ("landed on main as row 4", "witness (row 3) passed", "- [ ] Add the bell"))
