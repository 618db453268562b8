"""A row of `shop` that comes after a row of `api`."""

import shutil

import pytest

from supervisor.imports.upload import of_text
from supervisor.model.errors import RigError
from supervisor.ops import bulk, diffs, plans, reverts, rigs, rows, stages, steering, summary
from tests.support.missions import BRANCH, PLAN


class Two:
    def __init__(self, desk):
        self.desk = desk
        self.api = desk.add_rig("api", check="true")

    def in_api(self, summary="Add the endpoint", **fields):
        return rows.create(self.api, {"summary": summary, **fields}, "api")["id"]

    def land(self, number, files):
        self.desk.build(number, files)
        self.finish(number)

    def finish(self, number):
        self.desk.approve(number)
        self.desk.sweep_until(lambda: self.desk.row(number).finished)

    def asked(self):
        self.desk.sweep(2)
        (ask,) = self.desk.store.asks.open("shop")
        return ask.text

    def why(self, number):
        why = steering.why(self.desk.human, number)
        return why | {"reason": why["reason"].rpartition("; also: ")[2]}  # A desk has no supervisor.

    def remove_api(self):
        rigs.down(self.api, "api")
        for seat in self.desk.store.seats.all("api"):
            self.desk.store.seats.update(seat, reconciled=True)
        rigs.remove(self.api, "api")
        self.desk.other_rigs.clear()


@pytest.fixture
def team(desk):
    return desk(check="true")


@pytest.fixture
def two(team):
    return Two(team)


@pytest.mark.slow
def test_it_waits_and_then_its_brief_shows_what_the_other_row_changed(team, two):
    first = two.in_api(success="GET /prices answers")
    later = team.create("Show prices", after=[first])
    team.sweep(2)
    why = two.why(later)
    assert (team.row(later).owner, why["reason"]) == (None, f"waits for row {first} of api")
    assert [(wait["id"], wait["rig"]) for wait in why["chain"]] == [(first, "api")]
    assert "dev-builder@api owns it" in why["chain"][0]["reason"]

    two.land(first, {"prices.py": "def prices(): {{ rig }}\n"})
    brief = team.brief(later)
    for told in ("of the rig api: Add the endpoint", "GET /prices answers", "> +def prices(): {{ rig }}", "> Built"):
        assert told in brief
    assert team.row(first).landed_as[:12] in brief
    assert "prices.py" in str(diffs.whole(team.held(later), first))


@pytest.mark.slow
def test_a_long_change_is_cut_and_a_repository_that_is_gone_stops_nothing(team, two):
    first = two.in_api(body="Words. " * 2000)
    two.land(first, {"big": "a line of the file\n" * 5000})
    cut = team.create(after=[first])
    assert "(It goes on.)" in team.brief(cut)
    assert len(team.brief(cut).encode()) < 10_000
    bulk.cancel(team.human, {"numbers": [cut]}, "shop", False)
    team.other_rigs.clear()
    shutil.rmtree(team.context.rig("api").repo)
    brief = team.brief(team.create(after=[first]))
    assert "It changed: big" in brief
    assert "cannot be read on this machine" in brief


@pytest.mark.slow
def test_a_cancel_names_the_row_that_it_strands_and_that_one_can_go_on(team, two):
    first = two.in_api()
    later = team.create("Show prices", after=[first])
    assert f"row {later} of shop (Show prices)" in str(bulk.preview_cancel(two.api, {"numbers": [first]}, "api"))
    bulk.cancel(two.api, {"numbers": [first]}, "api", False)
    assert f"comes after row {first} of api, which was cancelled" in two.asked()
    with pytest.raises(RigError, match="was cancelled"):
        team.create(after=[first])
    rows.edit(team.human, later, {"after": []})
    assert team.held(later)
    assert team.asks() == []


@pytest.mark.slow
def test_a_revert_names_it_and_stops_it(team, two):
    first = two.in_api()
    two.land(first, {"prices.py": "1\n"})
    later = team.create(after=[first])
    (dependent,) = reverts.preview(two.api, [first])["dependents"]
    assert (dependent["id"], dependent["rig"]) == (later, "shop")
    undo = reverts.revert(two.api, [first], reason="Wrong")["id"]
    assert two.why(later)["reason"] == f"waits for row {first} of api, which row {undo} is to revert"
    two.finish(undo)
    assert f"which was reverted by row {undo}" in two.asked()
    assert team.row(later).owner is None


@pytest.mark.slow
def test_a_row_that_is_at_land_is_named_by_a_revert_and_lands_in_either_rig(team, two):
    first = two.in_api()
    two.land(first, {"prices.py": "1\n"})
    later = [two.in_api("Add the tax", after=[first]), team.create(after=[first])]
    for number in later:
        team.build(number, {"later.py": "2\n"})
        team.approve(number)
        steering.hold(team.human, number, "Until the revert has landed")
    assert [team.row(number).stage for number in later] == ["land", "land"]
    assert [row["id"] for row in reverts.preview(two.api, [first])["dependents"]] == later
    two.finish(reverts.revert(two.api, [first])["id"])
    for number in later:
        steering.release(team.human, number)
    team.sweep_until(lambda: all(team.row(number).landed_as for number in later))
    assert (bool(team.row(first).reverted_by), team.asks()) == (True, [])


@pytest.mark.slow
def test_work_on_a_missions_branch_has_not_arrived(team, two):
    plans.approve(two.api, of_text(PLAN, "plan.md"), "api", BRANCH)
    later = team.create(after=[1])
    two.land(1, {"drawer": "opens\n"})
    team.sweep(2)
    assert f"which is only on {BRANCH} until its mission lands" in two.why(later)["reason"]
    with pytest.raises(RigError, match="for ever"):
        rows.edit(two.api, two.in_api("Add the light", mission="Till"), {"after": [later]})
    two.land(2, {"bell": "rings\n"})
    assert team.row(later).owner is None


def test_a_circle_through_two_rigs_is_refused(team, two):
    first = two.in_api()
    second = team.create(after=[first])
    third = two.in_api(after=[second])
    with pytest.raises(RigError, match=f"Row {third} already waits for row {first}"):
        rows.edit(two.api, first, {"after": [third]})


def test_a_circle_that_came_about_anyway_ends_in_one_ask(team, two):
    first = two.in_api()
    second = team.create(after=[first])
    team.store.rows.update(team.row(first), after=(second,))
    team.sweep(2)
    assert [(ask.kind, ask.rig) for ask in team.asks()] == [("circle", "api")]


def test_a_rig_that_is_down_is_asked_about_and_the_report_says_so(team, two):
    first = two.in_api()
    later = team.create(after=[first])
    rigs.down(two.api, "api")
    assert f"waits for row {first} of api, and api is down. To go on: rig up api" in two.asked()
    (report,) = summary.summary(team.human, "shop")
    assert [stuck["id"] for stuck in report["stuck"]] == [later]
    assert "api is down" in report["text"]


@pytest.mark.slow
def test_each_rigs_report_sees_what_one_question_holds_up(team, two):
    first = two.in_api()
    later = team.create(after=[first])
    stages.block(team.held(first), None, None, None, "Which currency?")
    team.sweep()
    (ask,) = team.asks()
    assert f"behind ask {ask.id} of api" in summary.summary(team.human, "shop")[0]["text"]
    (ranked,) = summary.summary(two.api, "api")[0]["asks"]
    assert later in ranked["waiting"]
    assert two.why(later)["chain"][0]["cause"] == "Which currency?"


@pytest.mark.slow
def test_removing_a_rig_frees_only_the_rows_whose_work_had_arrived(team, two):
    landed = two.in_api()
    two.land(landed, {"prices.py": "1\n"})
    freed = team.create(after=[landed])
    stranded = team.create(after=[two.in_api("Never built")])
    two.remove_api()
    assert f"row {landed} of api (Add the endpoint), which landed as" in team.brief(freed)
    assert "whose rig was removed" in two.asked()
    assert team.row(stranded).owner is None
    assert "whose rig was removed" in two.why(stranded)["reason"]


@pytest.mark.slow
def test_a_seat_can_block_its_row_on_another_rigs(team, two):
    mine = team.create()
    builder = team.held(mine)
    first = two.in_api()
    stages.block(builder, None, first, None, None)
    assert two.why(mine)["reason"] == f"waits for row {first} of api"
    two.land(first, {"prices.py": "1\n"})
    assert "prices.py" in team.brief(mine)
    with pytest.raises(RigError, match="already done"):
        stages.block(team.held(mine), None, first, None, None)


@pytest.mark.slow
def test_the_commands_say_which_rig_a_row_is_in(team, two, world):
    first = two.in_api()
    later = world.create("Show prices", "--rig", "shop", "--after", first)
    said = world.rig("queue", "why", later).stdout
    assert f"waits for row {first} of api" in said
    assert f"Row {first} of api (Add the endpoint) is" in said
