"""A question holds up only its own row, and its answer reaches every stage."""

from contextlib import nullcontext
from pathlib import Path

import pytest

from supervisor.model.errors import RigError
from supervisor.model.seats import Focus
from supervisor.ops import asks, gates, messages, rows, stages, summary
from supervisor.rules import notifications
from supervisor.work import unfinished
from tests.support.world import BUILDER, REVIEWER

LEAD = {"id": "lead", "role": "lead", "family": "north"}
SECOND = {"id": "second", "role": "implementer", "family": "north"}
AT_BUILDER = "dev-builder@shop"
AT_LEAD = "dev-lead@shop"


def notified(desk):
    rig = desk.rig._replace(rules=desk.rig.rules._replace(notify=desk.rig.rules.notify._replace(on=("ask",))))
    return [one.ask_id for one in notifications.due(rig, desk.asks(), [], 0)]


def test_a_row_keeps_its_seat_until_other_work_wants_it_and_comes_back_with_the_answer(desk):
    desk = desk()
    first = desk.create("Greet")
    builder = desk.held(first)
    half_done = Path(builder.caller.worktree, "half")
    half_done.write_text("hel")
    ask = asks.ask(builder, "In which language?", ["English", "French"])
    waiting = desk.create("Translate the greeting", after=[first])
    desk.sweep(3)
    assert desk.row(first).owner == AT_BUILDER
    views = [rows.show(desk.human, first), rows.list_rows(desk.human, "shop")["items"][0]]
    assert {view["reason"] for view in views} == {f"its owner has a question: rig answer {ask['id']} TEXT"}

    other = desk.create("Say goodbye")
    desk.build(other, {"bye": "bye"})
    assert (desk.row(first).state, desk.row(first).blocked.on_ask) == ("blocked", ask["id"])
    assert desk.row(first).reason.endswith(f"rig answer {ask['id']} TEXT")
    assert not half_done.exists()
    desk.approve(other)
    desk.settle()
    assert (desk.row(other).state, desk.row(waiting).state) == ("done", "queued")

    asks.answer(desk.human, ask["id"], "Welsh, and only Welsh")
    assert "Welsh, and only Welsh" in desk.brief(first)
    assert half_done.read_text() == "hel"
    desk.build(first, {"half": "helo"})
    assert "The question was: In which language?\nThe user answered:\n> Welsh, and only Welsh" in desk.brief(first)
    assert [one["text"] for one in rows.show(desk.human, first)["remarks"]] == ["Welsh, and only Welsh"]


@pytest.mark.parametrize(("scope", "settings"), [(["src/"], {}), ([], {"queue": {"wip": {"build": 1}}})])
def test_it_also_gives_up_its_scope_and_its_place_under_a_limit(desk, scope, settings):
    desk = desk(BUILDER, SECOND, REVIEWER, **settings)
    first = desk.create(scope=scope)
    ask = asks.ask(desk.held(first), "Which?")
    other = desk.create(scope=scope)
    desk.held(other)
    assert desk.row(first).state == "blocked"
    asks.answer(desk.human, ask["id"], "This")
    desk.sweep(3)
    assert desk.row(first).state == "queued"
    desk.build(other, {"src/a": "a"})
    desk.approve(other)
    desk.held(first)


def test_only_as_many_are_parked_as_are_in_the_way(desk):
    desk = desk(BUILDER, SECOND, REVIEWER)
    numbers = [desk.create(), desk.create()]
    for number in numbers:
        asks.ask(desk.held(number), f"What of row {number}?")
    desk.held(desk.create())
    assert sorted(desk.row(number).state for number in numbers) == ["active", "blocked"]


def test_a_plain_request_becomes_a_row_when_its_seat_must_ask(desk):
    desk = desk()
    messages.send(desk.human, "add a greeting", AT_BUILDER)
    desk.sweep()
    builder = desk.acting(AT_BUILDER)
    tree = Path(builder.caller.worktree)
    desk.world.commit({"committed": "1"}, tree)
    (tree / "loose").write_text("2")
    ask = asks.ask(builder, "In which language?")
    assert desk.row(ask["row"]).summary == "add a greeting"
    other = desk.create()
    desk.build(other, {"bye": "bye"})
    assert desk.world.git("diff", "--name-only", "main", desk.row(other).head) == "bye"
    asks.answer(desk.human, ask["id"], "Welsh")
    brief = desk.brief(ask["row"])
    assert brief.index("> add a greeting") < brief.index("> Welsh")
    assert [(tree / name).read_text() for name in ("committed", "loose")] == ["1", "2"]


def test_an_answer_to_work_that_was_handed_in_without_it_sends_the_work_back(desk):
    desk = desk()
    number = desk.create()
    ask = asks.ask(desk.held(number), "Which?")
    desk.build(number, {"a": "guess"})
    assert "Which?" in desk.brief(number)
    asks.answer(desk.human, ask["id"], "The other one")
    assert "has gone back to build" in desk.told("dev-reviewer@shop")
    assert "The other one" in desk.brief(number)
    assert "dev-reviewer@shop says" not in desk.brief(number)
    assert (desk.row(number).stage, desk.row(number).rounds) == ("build", 0)


def test_work_is_not_handed_in_past_an_answer_that_is_unread(desk):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    ask = asks.ask(builder, "Which?")
    desk.commit(builder, {"a": "guess"})
    asks.answer(desk.human, ask["id"], "The other one")
    with pytest.raises(RigError, match="End your turn now"):
        stages.done(builder, None, "Built")
    desk.sweep()
    assert stages.done(builder, None, "Built")["id"] == number


def test_an_assumption_holds_nothing_up_and_is_shown_later(desk):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    made = asks.ask(builder, "Round which way?", assumption="Half to even")
    assert not desk.asks()
    desk.build(number, {"a": "a"})
    assert "Round which way?\nIt went on without an answer, assuming:\n> Half to even" in desk.brief(number)
    desk.approve(number)
    desk.settle()
    assert f"Assumed for row {number}: Half to even" in summary.summary(desk.human, "shop")[0]["text"]
    with pytest.raises(RigError, match=f"rig queue comment {number}"):
        asks.answer(desk.human, made["id"], "No, up")


def test_the_lead_can_widen_a_scope_and_the_user_is_not_disturbed(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    number = desk.create(scope=["a"])
    builder = desk.held(number)
    desk.commit(builder, {"a": "a", "docs/b": "b"})
    with pytest.raises(RigError, match="--override scope"):
        stages.done(builder, None, "Built")
    ask = gates.override(builder, number, "scope", "the docs name it")
    assert (ask["with_lead"], notified(desk)) == (AT_LEAD, [])
    assert f"rig answer {ask['id']} grant" in desk.told(AT_LEAD)
    with pytest.raises(RigError, match="Only the user"):
        asks.answer(desk.acting("dev-reviewer@shop"), ask["id"], "grant")
    asks.answer(desk.acting(AT_LEAD), ask["id"], "grant")
    assert desk.row(number).scope == ("a", "/docs/b")
    assert not desk.store.proofs.of(number)
    assert "The lead answered your question" in desk.told(AT_BUILDER)
    desk.sweep()
    stages.done(builder, None, "Built")
    assert "dev-lead answered:\n> grant" in desk.brief(number)
    assert f"The lead answered ask {ask['id']}" in summary.summary(desk.human, "shop")[0]["text"]


def test_a_new_scope_wakes_a_row_that_was_parked_for_one(desk):
    desk = desk()
    number = desk.create(scope=["a"])
    builder = desk.held(number)
    desk.commit(builder, {"b": "b"})
    gates.override(builder, number, "scope", "it is needed")
    desk.build(desk.create(), {"c": "c"})
    rows.edit(desk.human, number, {"scope": ["a", "b"]})
    assert not desk.asks()
    assert stages.done(desk.held(number), None, "Built")["stage"] == "review"


def test_what_the_lead_leaves_goes_to_the_user_and_the_rest_is_never_the_leads(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    builder = desk.held(desk.create())
    routine = asks.ask(builder, "Is this done already?", routine=True)
    weighty = asks.ask(builder, "May I drop the table?")
    assert notified(desk) == [weighty["id"]]
    desk.sweep(2)
    assert notified(desk) == [routine["id"], weighty["id"]]
    with pytest.raises(RigError, match="Only the user"):
        asks.answer(desk.acting(AT_LEAD), weighty["id"], "Yes")


def test_a_lead_with_a_question_open_still_fills_in_drafts(desk):
    desk = desk(LEAD, BUILDER, REVIEWER, contract=["success"])
    asks.ask(desk.acting(AT_LEAD), "Which database?")
    number = desk.create()
    desk.sweep()
    assert f"Row {number} is a draft" in desk.told(AT_LEAD)


@pytest.mark.parametrize(("answer", "asked_again"), [("grant", True), ("always", False)])
def test_a_wider_scope_is_not_asked_for_again_at_every_rework(desk, answer, asked_again):
    desk = desk()
    number = desk.create(scope=["a"])
    builder = desk.held(number)
    desk.commit(builder, {"b": "1"})
    asks.answer(desk.human, gates.override(builder, number, "scope", "it is needed")["id"], answer)
    desk.sweep()
    desk.build(number, {"a": "1"})
    assert next(one for one in gates.show(desk.human, number) if one["gate"] == "scope")["verdict"] == "pass"
    stages.review(desk.held(number), None, "Wrong", "defect")
    with pytest.raises(RigError, match="outside the row's scope") if asked_again else nullcontext():
        desk.build(number, {"b": "2"})


@pytest.mark.parametrize(
    ("answer", "state"),
    [("Close.", "cancelled"), ("yes", "cancelled"), ("don't close it", "queued")],
)
def test_a_row_is_closed_only_by_a_plain_yes_and_its_reason_is_whole(desk, answer, state):
    desk = desk()
    number = desk.create()
    stages.done(desk.held(number), None, "No way\nWHY: the API is gone", outcome="cannot-do")
    (ask,) = desk.asks()
    assert "the API is gone" in ask.text
    asks.answer(desk.human, ask.id, answer)
    assert desk.row(number).state == state


def test_a_late_answer_sends_the_work_back_though_its_reviewer_is_parked(desk):
    desk = desk()
    number = desk.create()
    ask = asks.ask(desk.held(number), "Which?")
    desk.build(number, {"a": "guess"})
    stages.block(desk.held(number), None, None, None, "Is the guess right?")
    asks.answer(desk.human, ask["id"], "The other one")
    assert desk.row(number).stage == "build"


@pytest.mark.parametrize("sealed", [False, True])
def test_an_answer_that_comes_as_the_row_is_landing_is_still_built(desk, sealed):
    desk = desk()
    number = desk.create()
    desk.build(number, {"a": "guess"})
    ask = asks.ask(desk.held(number), "Should it be blue?")
    desk.approve(number)
    desk.store.rows.update(desk.row(number), sealed=sealed)
    asks.answer(desk.human, ask["id"], "No, red")
    (building,) = [row for row in desk.store.rows.open("shop") if row.stage == "build"]
    assert (building.id != number) == sealed
    assert [remark.text for remark in desk.store.remarks.of(building.id)] == ["No, red"]


def test_a_question_that_the_builder_left_open_spares_the_reviewer_no_reminder(desk):
    desk = desk()
    number = desk.create()
    asks.ask(desk.held(number), "Which?")
    desk.build(number, {"a": "guess"})
    reviewer = desk.held(number)
    desk.sweep()
    in_its_turn = reviewer.caller._replace(focus=Focus(number))
    assert not unfinished._is_excused(desk.store, desk.rig, in_its_turn, desk.row(number))
    asks.ask(reviewer, "Is the guess right?")
    assert unfinished._is_excused(desk.store, desk.rig, in_its_turn, desk.row(number))
