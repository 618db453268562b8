"""With default settings and nobody watching, every loop ends in one ask."""

import json
import time

import pytest

from supervisor.inbox import messages as mail
from supervisor.model.errors import RigError
from supervisor.model.messages import MessageState
from supervisor.model.seats import Launch, LaunchCause
from supervisor.model.usage import Usage
from supervisor.ops import asks, bulk, comments, events, hooks, imports, messages, rows, schedules, stages
from supervisor.rules import seat_limits
from supervisor.work import limits
from tests.support.world import BUILDER, REVIEWER

AUTHOR = "dev-builder@shop"
JUDGE = "dev-reviewer@shop"
LEADER = "dev-lead@shop"
QUICK = {"worktree": {"setup": "none"}}


@pytest.fixture
def team(desk):
    return desk(**QUICK)


def open_asks(team):
    team.sweep(2)
    return team.store.asks.open("shop")


def plan(count, **fields):
    return "".join(json.dumps({"summary": f"Follow-up {number}", **fields}) + "\n" for number in range(count))


def test_seats_that_thank_each_other_are_stopped_until_the_user_answers(team):
    for sender, to in ((AUTHOR, JUDGE), (JUDGE, AUTHOR)):
        for _ in range(seat_limits.MESSAGES):
            messages.send(team.acting(sender), "Thanks", to)
    for sender, to in ((AUTHOR, JUDGE), (JUDGE, AUTHOR), (AUTHOR, None)):
        with pytest.raises(RigError, match="the user has been asked"):
            messages.send(team.acting(sender), "Thanks", to)
    (ask,) = open_asks(team)
    asks.answer(team.human, ask.id, "One more")
    assert "One more" in team.told(AUTHOR)
    messages.send(team.acting(AUTHOR), "Thanks", JUDGE)


def test_a_chain_of_replies_ends_however_many_seats_are_in_it(desk):
    team = desk(BUILDER, REVIEWER, {"id": "lead", "role": "lead"}, **QUICK)
    ring = [AUTHOR, JUDGE, LEADER]
    for turn in range(seat_limits.REPLIES):
        messages.send(team.acting(ring[turn % 3]), "Thanks", ring[(turn + 1) % 3])
        team.sweep()
    with pytest.raises(RigError, match="answered each other"):
        messages.send(team.acting(AUTHOR), "Thanks", JUDGE)


def test_messages_about_work_that_moves_are_not_a_loop(team):
    for number in [team.create() for _ in range(2)]:
        for _ in range(seat_limits.MESSAGES - 1):
            messages.send(team.acting(JUDGE), "A hint", AUTHOR)
        team.build(number, {f"file-{number}": "one\n"})
    assert open_asks(team) == []


def test_a_row_that_is_parked_again_and_again_waits_for_the_user(team):
    number = team.create()
    for _ in range(seat_limits.BLOCKS + 1):
        assert team.store.asks.open("shop") == []
        asks.ask(team.held(number), "Is it up?", assumption="Not yet")
        stages.block(team.held(number), None, None, "0s", None)
    (ask,) = open_asks(team)
    assert (ask.kind, team.row(number).state) == ("parked", "blocked")
    asks.answer(team.human, ask.id, "It is up now")
    assert "It is up now" in team.brief(number)
    stages.block(team.held(number), None, None, "0s", None)
    assert open_asks(team) == []


@pytest.mark.both_engines(slow_on_postgres=True)
def test_a_flood_of_rows_is_held_behind_one_ask_and_cancelled_by_one_command(team, world):
    own = team.create("The user's", scope=["a"])
    builder = team.held(own)
    first, again = (rows.create(builder, {"summary": "One thing that I noticed"})["id"] for _ in range(2))
    assert first == again
    imports.load(builder, plan(200, priority="critical"), "rows.jsonl", None)
    (ask,) = open_asks(team)
    assert f"rig queue cancel --held --by {AUTHOR}" in ask.text
    assert len(bulk.cancel(team.human, {"held": True, "by": "builder"}, None, True)) == 195
    assert len(bulk.cancel(team.human, {"held": True, "by": "builder"}, None, False)) == 195
    assert ([row.id for row in team.store.rows.open("shop")], open_asks(team)) == (list(range(own, first + 6)), [])
    with pytest.raises(RigError, match="at most 1,000 rows"):
        imports.load(builder, plan(1001, body="More"), "more.jsonl", None)


def test_a_lead_files_a_large_plan_unasked_but_a_builder_cannot_keep_raising_priorities(desk):
    team = desk(BUILDER, REVIEWER, {"id": "lead", "role": "lead"}, **QUICK)
    imports.load(team.acting(LEADER), plan(100), "rows.jsonl", None)
    builder = team.acting(AUTHOR)
    own = [rows.create(builder, {"summary": f"Mine {number}"})["id"] for number in range(6)]
    assert not any(row.holds for row in team.store.rows.open("shop"))
    for number in own[:5]:
        rows.edit(builder, number, {"priority": "critical"})
    with pytest.raises(RigError, match="the user has been asked"):
        rows.edit(builder, own[5], {"priority": "urgent"})
    assert rows.create(builder, {"summary": "And this"})["hold"] is None
    assert [ask.kind for ask in team.store.asks.open("shop")] == ["loop"]


def spend_turns(team, count):
    for _ in range(count // 10):
        for _ in range(10):
            mail.post(team.store, team.context.seat(JUDGE), "Go on")
        team.sweep()


@pytest.mark.both_engines(slow_on_postgres=True)
def test_a_team_that_spends_turns_and_lands_nothing_is_paused(team):
    number = team.create()
    spend_turns(team, 90)
    team.build(number, {"a": "one\n"})
    team.approve(number)
    team.settle()
    spend_turns(team, 90)
    assert open_asks(team) == []
    spend_turns(team, 20)
    (ask,) = open_asks(team)
    number = team.create()
    assert open_asks(team) == [ask]
    assert (team.row(number).owner, "landed nothing" in team.row(number).reason) == (None, True)
    assert "may spend no more" in hooks.prompt(team.acting(AUTHOR), {"prompt": "<task-notification>"})
    asks.answer(team.human, ask.id, "continue")
    team.held(number)
    assert open_asks(team) == []


def test_only_the_users_own_doing_starts_the_counts_afresh(desk):
    team = desk(BUILDER, REVIEWER, {"id": "lead", "role": "lead"}, budget={"per_day": "$50"}, **QUICK)
    number = team.create()
    before = limits.user_acted_at(team.store, "shop", team.store.seats.all())
    lead = team.acting(LEADER)
    asks.answer(lead, asks.ask(team.held(number), "Which way?", routine=True)["id"], "This way")
    team.sweep()
    team.build(number, {"a": "one\n"})
    comments.add(lead, number, "And more")
    events.publish(team.human, "ci.finished", None, None)
    assert limits.user_acted_at(team.store, "shop", team.store.seats.all()) == before
    spend_turns(team, 120)  # These seats report no dollars, so the budget is no bound on them.
    assert "fruitless" in [ask.kind for ask in open_asks(team)]


def test_tries_that_a_provider_turns_away_are_no_fruitless_turns(team):
    for _ in range(110):
        message = mail.post(team.store, team.context.seat(JUDGE), "Go on")
        mail.set_state(team.store, message, MessageState.DELIVERED, typed_at=time.time())
        mail.cut_turn(team.store, JUDGE, "its provider turned the seat away")
    assert open_asks(team) == []


def test_a_lead_cannot_get_round_its_allowance_with_schedules(desk):
    team = desk(BUILDER, REVIEWER, {"id": "lead", "role": "lead"}, **QUICK)

    def add():
        schedules.add(team.acting(LEADER), {"at": "1h"}, None, None, {"summary": "More"}, None)

    for _ in range(seat_limits.SCHEDULES):
        add()
    with pytest.raises(RigError, match="the user has been asked"):
        add()


def test_work_that_is_no_row_yet_has_a_rows_budget(desk):
    team = desk(budget={"per_row": "1000 tokens"}, **QUICK)
    now = time.time()
    launch = team.store.launches.add(Launch("one", AUTHOR, "", LaunchCause.ASKED, now, turn_at=now))
    team.store.seats.update(team.context.seat(AUTHOR), launch=launch.id)
    for expected in (0, 1):
        team.store.usage.add(Usage(time.time(), "shop", AUTHOR, None, input=600))
        assert len(open_asks(team)) == expected
        assert team.store.launches.get(launch.id).interrupt == bool(expected)
    asks.answer(team.human, open_asks(team)[0].id, "continue")
    team.store.usage.add(Usage(time.time(), "shop", AUTHOR, None, input=600))
    assert open_asks(team) == []


def test_many_rows_are_named_by_number_range_or_filter_and_change_together(team, world):
    for number in range(6):
        team.create(f"Row {number}", mission="odd" if number % 2 == 0 else "even")
    team.store.rigs.update(team.rig, state="down")

    def changed(*words):
        return [row["id"] for row in world.json("queue", *words)]

    assert changed("hold", "1,2", "5-9") == [1, 2, 5, 6]
    assert changed("release", "--mission", "odd") == [1, 5]
    assert world.json("queue", "cancel", "3")["state"] == "cancelled"
    assert "No row was changed" in world.refusal("queue", "hold", "1", "3")
    assert "Name the rows" in world.refusal("queue", "cancel", status=2)
    assert "is empty" in world.refusal("queue", "cancel", "--mission", "", status=2)
    assert changed("cancel", "--held") == [2, 6]
