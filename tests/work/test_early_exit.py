"""Every stage can be ended honestly without its work, and no agent ends a row on its own word."""

import pytest

from supervisor.model.errors import RigError
from supervisor.ops import asks, comments, stages, summary
from tests.support.world import BUILDER, REVIEWER

LEAD = {"id": "lead", "role": "lead", "family": "north"}


@pytest.mark.parametrize(("flow", "outcome"), [("change", "not-needed"), ("bug", "cannot-reproduce")])
def test_a_reviewer_confirms_that_a_row_is_not_needed_and_the_next_goes_on(desk, flow, outcome):
    desk = desk()
    number = desk.create("Add a README", flow=flow)
    following = desk.create(after=[number])
    trunk = desk.world.git("rev-parse", "main")
    builder = desk.held(number)
    desk.commit(builder, {"tried": "something"})
    stages.done(builder, None, "There is one", outcome=outcome)
    brief = desk.brief(number)
    assert brief.startswith(f"Say whether row {number} is needed")
    assert "There is one" in brief
    reviewer = desk.held(number)
    assert desk.world.git("rev-parse", "HEAD", cwd=reviewer.caller.worktree) == trunk
    stages.review(reviewer, None, "I saw it")
    row = desk.row(number)
    assert (row.state, row.landing.merged, row.reason) == ("done", None, "not needed, and nothing landed: I saw it")
    desk.held(following)
    assert desk.world.git("rev-parse", "main") == trunk
    assert desk.world.git("show", f"{row.branch}:tried") == "something"
    (report,) = summary.summary(desk.human, "shop")
    assert (report["landed"], [one["id"] for one in report["not_needed"]]) == ([], [number])


def test_a_denied_claim_goes_back_and_confirming_one_approves_no_commit(desk):
    desk = desk()
    number = desk.create()
    desk.build(number, {"a": "wrong"})
    stages.review(desk.held(number), None, "It is wrong", "defect")
    stages.done(desk.held(number), None, "Too hard", outcome="not-needed")
    with pytest.raises(RigError, match="needs a verdict"):
        stages.done(desk.held(number), None, "Agreed", outcome="not-needed")
    stages.review(desk.held(number), None, "It is still missing", "spec-mismatch")
    assert "does not agree that it is not needed: It is still missing" in desk.brief(number)
    assert (desk.row(number).stage, desk.row(number).exit, desk.row(number).rounds) == ("build", "", 2)
    stages.done(desk.held(number), None, "Truly", outcome="not-needed")
    desk.approve(number)
    desk.sweep(2)
    assert desk.world.on_trunk("a") is None
    assert not [proof for proof in desk.store.proofs.of(number) if proof.kind == "review" and proof.passed]


@pytest.mark.parametrize("outcome", ["cannot-do", "contradicts-tests"])
@pytest.mark.parametrize("stage", ["build", "review"])
def test_the_user_decides_about_what_cannot_be_done(desk, stage, outcome):
    desk = desk(LEAD, BUILDER, REVIEWER)
    number = desk.create()
    if stage == "review":
        desk.build(number, {"a": "a"})
    assert outcome in desk.brief(number)
    stages.done(desk.held(number), None, "test_a wants 1, and the row wants 2", outcome=outcome)
    (ask,) = desk.asks()
    assert (desk.row(number).state, ask.lead) == ("blocked", None)
    assert "test_a wants 1" in ask.text
    asks.answer(desk.human, ask.id, "Change the test")
    assert "Change the test" in desk.brief(number)
    assert desk.row(number).stage == stage
    stages.done(desk.held(number), None, "Still not", outcome=outcome)
    asks.answer(desk.human, desk.asks()[0].id, "Close")
    assert desk.row(number).state == "cancelled"


def test_a_reviewer_that_finds_a_change_needless_has_the_lead_agree(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    number = desk.create()
    desk.build(number, {"a": "a"})
    stages.done(desk.held(number), None, "The trunk does this already", outcome="not-needed")
    asks.answer(desk.acting("dev-lead@shop"), desk.asks()[0].id, "close")
    desk.sweep(2)
    assert (desk.row(number).state, desk.world.on_trunk("a")) == ("done", None)


def test_a_task_needs_no_reviewer_and_a_flows_own_name_comes_first(desk):
    flow = [
        {"name": "build", "role": "implementer", "outcomes": {"not-needed": "cancelled"}},
        {"name": "review", "role": "reviewer"},
        {"name": "land"},
    ]
    desk = desk(flows={"own": flow})
    for name, state in (("task", "done"), ("own", "cancelled")):
        builder = desk.held(desk.create(flow=name))
        assert stages.done(builder, None, "No need", outcome="not-needed")["state"] == state


def test_words_that_wake_a_row_withdraw_the_offer_to_close_it(desk):
    desk = desk()
    number = desk.create()
    stages.done(desk.held(number), None, "There is no such API", outcome="cannot-do")
    comments.add(desk.human, number, "It is under /v2")
    assert "It is under /v2" in desk.brief(number)
    assert not desk.asks()
