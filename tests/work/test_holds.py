"""Each hold is lifted only by whoever placed it, or by the user."""

import json

import pytest

from supervisor.model.errors import RigError
from supervisor.model.rows import Hold, MissionPart
from supervisor.ops import asks, gates, imports, rows, steering
from supervisor.rules import holds
from supervisor.work import audit, holding
from tests.support.missions import Mission
from tests.support.world import BUILDER, REVIEWER

LEAD = {"id": "lead", "role": "lead"}
AUTHOR = "dev-builder@shop"
JUDGE = "dev-reviewer@shop"
LEADER = "dev-lead@shop"


def holders(team, number):
    return [hold.by for hold in team.row(number).holds]


@pytest.mark.both_engines
def test_an_author_cannot_lift_the_reviewers_hold_by_holding_and_releasing(desk, world):
    team = desk(check="true")
    number = team.create()
    team.build(number, {"a": "one\n"})
    steering.hold(team.acting(JUDGE), number, "After the release")
    steering.hold(team.acting(AUTHOR), number, "Mine")
    shown = steering.hold(team.acting(AUTHOR), number, "Mine, again")
    assert shown["hold"] == "After the release; Mine, again"
    (gate,) = (one for one in gates.show(team.human, number) if one["gate"] == "hold")
    assert gate["reason"] == f"{JUDGE} holds it: After the release; {AUTHOR} holds it: Mine, again"

    released = steering.release(team.acting(AUTHOR), number)
    assert released["lifted"] == [{"by": AUTHOR, "reason": "Mine, again"}]
    assert released["holds"] == [{"by": JUDGE, "reason": "After the release"}]
    with pytest.raises(RigError, match=f"Only the user may release another's hold .{JUDGE}"):
        steering.release(team.acting(AUTHOR), number)
    team.sweep(2)
    assert team.row(number).owner is None

    steering.release(team.acting(JUDGE), number)
    team.approve(number)
    team.settle()
    assert world.on_trunk("a") == "one"


def test_the_user_lifts_all_and_is_told_which(desk, world):
    team = desk()
    number = team.create()
    steering.hold(team.human, number, "Wait")
    steering.hold(team.acting(JUDGE), number, "Me too")
    holding.place(team.store, team.row(number), holds.STRANGER)
    assert f"{JUDGE} holds it: Me too" in world.rig("queue", "show", number).stdout
    lifted = steering.release(team.human, number)["lifted"]
    assert ([one["by"] for one in lifted], team.row(number).holds) == (["human", JUDGE, "rig"], ())


def test_a_check_lifts_only_the_hold_for_having_none(desk):
    team = desk(check=None)
    (number,) = team.ready([{"a": "one\n"}])
    team.sweep_until(team.asks)
    (ask,) = team.asks()
    steering.hold(team.acting(JUDGE), number, holds.UNTESTED.reason)
    asks.answer(team.human, ask.id, "no")
    holding.place(team.store, team.row(number), holds.STRANGER)
    assert holders(team, number) == [JUDGE, "rig", "rig"]
    team.store.rigs.update(team.rig, rules=team.rig.rules._replace(check="true"))
    team.sweep(2)
    assert team.row(number).holds == (Hold(JUDGE, holds.UNTESTED.reason), holds.STRANGER)


def test_the_user_hears_of_a_hold_whose_seat_is_gone_though_they_hold_the_row_too(desk):
    team = desk()
    number = team.create()
    steering.hold(team.acting(JUDGE), number, "Wait")
    steering.hold(team.human, number, "Mine")
    team.sweep()
    team.store.seats.delete(team.context.seat(JUDGE))
    team.sweep(2)
    (ask,) = team.asks()
    assert f"{JUDGE} has put it on hold (Wait), and that seat has been removed" in ask.text


def test_the_lead_cannot_cancel_or_move_its_way_round_a_hold(desk):
    team = desk(BUILDER, REVIEWER, LEAD)
    number = team.create()
    lead = team.acting(LEADER)
    steering.hold(team.acting(JUDGE), number, "Wait")
    with pytest.raises(RigError, match="Only the user may cancel a row that another holds"):
        rows.cancel(lead, number)
    steering.reassign(lead, number, "builder")
    rows.edit(lead, number, {"flow": "bug"})
    with pytest.raises(RigError, match="is on hold"):
        steering.claim(team.acting(AUTHOR), number, None)
    assert holders(team, number) == [JUDGE]
    assert rows.cancel(team.human, number)["holds"] == []


def test_holds_come_back_from_an_export_and_a_seat_that_imports_them_cannot_lift_them(desk):
    def copy(session, key):
        text = json.dumps(exported | {"key": key})
        return imports.load(session, text, "rows.jsonl", None)["rows"][0]["id"]

    team = desk(BUILDER, REVIEWER, LEAD)
    number = team.create()
    steering.hold(team.human, number, "Wait")
    steering.hold(team.acting(JUDGE), number, "Me too")
    (exported,) = imports.export(team.human, None)["items"]
    users = copy(team.human, "first")
    assert team.row(users).holds == team.row(number).holds
    assert steering.release(team.acting(JUDGE), users)["state"] == "blocked"
    assert steering.release(team.human, users)["state"] == "queued"
    leads = copy(team.acting(LEADER), "second")
    assert holders(team, leads) == ["rig", "rig"]
    with pytest.raises(RigError, match="human holds it: Wait"):
        steering.release(team.acting(LEADER), leads)


def test_a_missions_whole_that_is_begun_again_keeps_its_holds(desk):
    team = desk(check="true")
    till = Mission(team)
    first = till.built()
    steering.hold(team.acting(JUDGE), first, "Wait")
    with team.store.transaction():
        audit.act_on_problem(
            team.store,
            team.rig,
            team.store.rows.update(team.row(first), fault_count=1),
            audit.Problem("head-missing", "gone"),
        )
    asks.answer(team.human, team.row(first).blocked.on_ask, "restart")
    second = till.opened(MissionPart.FINAL)
    assert (second != first, holders(team, second)) == (True, [JUDGE])
