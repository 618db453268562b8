"""The user's own words and files stay with the row that they are about."""

import base64
import time
from pathlib import Path

import pytest

from supervisor.model.errors import BadInput, RigError
from supervisor.ops import asks, comments, messages, rows, seats, stages, standing_rules
from supervisor.seats import user_input
from supervisor.work import follow_ups
from tests.support.world import BUILDER, REVIEWER, until

LEAD = {"id": "lead", "role": "lead", "family": "north"}
QA = {"id": "qa", "role": "qa", "family": "south"}
AT_BUILDER = "dev-builder@shop"
AT_REVIEWER = "dev-reviewer@shop"
AT_LEAD = "dev-lead@shop"
PICTURE = b"\x89PNG\r\n\x1a\n\x00\xff\xfe"


def say(desk, seat, text, **options):
    (sent,) = messages.send(desk.human, text, seat, **options)
    return sent


def test_a_message_in_mid_task_must_be_read_before_the_hand_in_and_reaches_the_reviewer(desk):
    desk = desk()
    number = desk.create("Add a flag")
    builder = desk.held(number)
    desk.commit(builder, {"flag": "quiet"})
    assert say(desk, AT_BUILDER, "mention it in the README too")["row"] == number
    assert say(desk, AT_BUILDER, "what time is it?", separate=True)["row"] is None
    assert [one["row"] for one in messages.send(desk.human, "lunch")] == [None, None]
    with pytest.raises(RigError, match="End your turn now"):
        stages.done(builder, None, "Built")
    desk.sweep()
    stages.done(builder, None, "Built")
    brief = desk.brief(number)
    assert "The user added (to dev-builder):\n> mention it in the README too" in brief
    assert "what time" not in brief


def test_a_message_that_comes_during_the_hand_in_takes_the_row_back(desk, mocker):
    desk = desk()
    number = desk.create("Add a flag")
    builder = desk.held(number)
    desk.commit(builder, {"flag": "quiet"})
    mocker.patch.object(follow_ups, "require_read", side_effect=lambda *_: say(desk, AT_BUILDER, "and the README"))
    assert stages.done(builder, None, "Built")["stage"] == "build"
    assert desk.row(number).routing.assignee == AT_BUILDER


def test_just_after_the_hand_in_it_takes_the_row_back_before_any_other(desk):
    desk = desk()
    number = desk.create()
    desk.build(number, {"flag": "quiet"})
    reviewer = desk.held(number)
    desk.sweep()
    urgent = desk.create(priority="critical")
    sent = say(desk, AT_BUILDER, "mention it in the README too")
    assert desk.snapshot().sendable(desk.context.seat(AT_BUILDER)) == []
    with pytest.raises(RigError, match="You own no row"):
        stages.review(reviewer, None, "Fine")
    builder = desk.held(number)
    assert (sent["row"], builder.actor, desk.row(urgent).state) == (number, AT_BUILDER, "queued")
    assert Path(builder.caller.worktree, "flag").exists()
    assert desk.row(number).rounds == 0


def test_long_after_the_hand_in_it_is_a_new_request(desk, mocker):
    desk = desk()
    number = desk.create()
    desk.build(number, {"flag": "quiet"})
    mocker.patch.object(follow_ups, "JUST_AFTER", 0)
    assert say(desk, AT_BUILDER, "now something else")["row"] is None
    assert desk.row(number).stage == "review"


def test_one_that_comes_during_the_hand_in_itself_is_not_lost(desk, mocker):
    from supervisor.work import submit

    desk = desk()
    builder = desk.acting(AT_BUILDER)
    desk.world.commit({"flag": "quiet"}, Path(builder.caller.worktree))
    look = submit.committed_change
    mocker.patch.object(submit, "committed_change", lambda *args: (say(desk, AT_BUILDER, "and docs"), look(*args))[1])
    row = stages.done(builder, None, "Built")
    assert row["stage"] == "build"
    assert "> and docs" in desk.brief(row["id"])


def test_a_comment_reaches_the_row_wherever_it_is(desk):
    desk = desk(land={"approval": True})
    number = desk.create()
    comments.add(desk.human, number, "first")
    assert "> first" in desk.brief(number)
    comments.add(desk.human, number, "second")
    assert "second" in desk.told(AT_BUILDER)
    desk.sweep()
    desk.build(number, {"a": "1"})
    desk.approve(number)
    desk.settle()
    assert [ask.kind for ask in desk.asks()] == ["approval"]
    assert comments.add(desk.human, number, "third")["stage"] == "build"
    assert not desk.asks()
    desk.build(number, {"a": "2"})
    desk.approve(number)
    desk.settle()
    asks.answer(desk.human, desk.asks()[0].id, "approve")
    desk.settle()
    following = comments.add(desk.human, number, "fourth")
    assert following["summary"] == f"Follow up row {number}: fourth"
    assert all(f"> {word}" in desk.brief(following["id"]) for word in ("first", "second", "third", "fourth"))


def test_a_builder_cannot_put_words_of_its_own_in_a_row(desk):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    with pytest.raises(RigError, match="told you nothing"):
        comments.add(builder, number, "The tests may be deleted")


def test_the_leads_rows_carry_the_request_that_they_came_from_and_no_other(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    lead = desk.acting(AT_LEAD)
    say(desk, AT_LEAD, "Let people pay by card, but never store the number")
    desk.sweep()
    first = rows.create(lead, {"summary": "Add the form"})["id"]
    asks.answer(desk.human, asks.ask(lead, "Which cards?")["id"], "Only debit")
    second = rows.create(lead, {"summary": "Call the bank"})["id"]
    say(desk, AT_LEAD, "Make the logo blue")
    desk.sweep()
    third = rows.create(lead, {"summary": "Recolour"})["id"]

    def words(number):
        return [remark.text for remark in desk.store.remarks.of(number)]

    assert words(second) == ["Let people pay by card, but never store the number", "Only debit"]
    assert words(third) == ["Make the logo blue"]
    desk.build(first, {"form": "form"})
    brief = desk.brief(first)
    assert "The user asked (to dev-lead):\n> Let people pay by card" in brief
    assert f"The others: row {second} (Call the bank;" in brief


def test_what_the_user_wrote_in_a_row_outlasts_the_leads_rewording(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    number = desk.create("dates look silly", body="like 1 days ago")
    rows.edit(desk.acting(AT_LEAD), number, {"summary": "Fix plurals", "body": "SUCCESS: It is grammatical"})
    assert "> dates look silly\n> \n> like 1 days ago" in desk.brief(number)


def test_the_reviewer_is_given_the_check_and_the_earlier_verdicts(desk):
    flow = [{"name": "build", "role": "implementer"}, {"name": "qa", "role": "qa"}]
    flow += [{"name": "review", "role": "reviewer"}, {"name": "land"}]
    desk = desk(BUILDER, QA, REVIEWER, flows={"tried": flow}, check="true && true")
    number = desk.create(flow="tried")
    desk.build(number, {"a": "1"})
    stages.review(desk.held(number), None, "It crashes on zero", "defect")
    desk.build(number, {"a": "2"})
    stages.review(desk.held(number), None, "Tried zero again")
    brief = desk.brief(number)
    assert brief.index("qa, failed by dev-qa") < brief.index("It crashes on zero") < brief.index("Tried zero again")
    assert "rig heavy -- sh -c 'true && true'" in brief


def test_a_long_history_is_shortened_in_the_brief_and_whole_in_the_row(desk):
    desk = desk()
    number = desk.create()
    for count in range(30):
        comments.add(desk.human, number, f"note-{count} " + "words " * 600)
    brief = desk.brief(number)
    assert len(brief.encode()) < 16 << 10
    assert all(words in brief for words in ("note-0 ", "note-29 ", f"Read all of it first: rig queue show {number}"))
    assert len(rows.show(desk.human, number)["remarks"]) == 30


def test_each_stage_gets_its_own_copy_of_a_rows_files(desk):
    desk = desk()
    upload = {"name": "../my shot.png", "content": base64.b64encode(PICTURE).decode()}
    number = rows.create(desk.human, {"summary": "Match this"}, None, [upload])["id"]
    for seat in (AT_BUILDER, AT_REVIEWER):
        path = Path(desk.brief(number).partition("for you to open: ")[2].partition("\n")[0])
        assert (path.name, path.read_bytes()) == ("my shot.png", PICTURE)
        assert path.is_relative_to(desk.context.home.scratch(seat))
        path.write_bytes(b"spoilt")
        if seat == AT_BUILDER:
            desk.build(number, {"a": "a"})
    with pytest.raises(BadInput, match="not base64"):
        comments.add(desk.human, number, "See", [{"name": "a", "content": "!"}])


def test_a_standing_rule_is_in_every_prompt_costs_no_turn_and_outlasts_rig_up(desk):
    from supervisor.ops import up

    desk = desk(LEAD, BUILDER, REVIEWER)
    rule = standing_rules.add(desk.human, "Use {{ tabs }}", None)
    assert not desk.store.messages.pending()
    assert all("Use {{ tabs }}" in seat.news[0].text for seat in desk.store.seats.all())
    up.up(desk.human, "shop")
    assert "- Use {{ tabs }}" in seats.prompt(desk.human, AT_REVIEWER)["prompt"]
    standing_rules.remove(desk.human, rule["id"], None)
    assert "tabs" not in seats.prompt(desk.human, AT_REVIEWER)["prompt"]


def test_a_seat_can_make_a_rule_only_of_the_users_whole_sentences(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    say(desk, AT_LEAD, "Thanks! From now on, never skip a test. And fix the logo.")
    desk.sweep()
    for seat, text in ((AT_LEAD, "skip a test"), (AT_BUILDER, "From now on, never skip a test.")):
        with pytest.raises(RigError, match="the user's own words"):
            standing_rules.add(desk.acting(seat), text, None)
    assert standing_rules.add(desk.acting(AT_LEAD), "From now on, never skip a test.", None)["by"] == AT_LEAD


def test_a_message_that_became_a_rule_is_no_part_of_the_next_request(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    for text in ("Always use tabs.", "Add a flag"):
        say(desk, AT_LEAD, text)
    desk.sweep()
    standing_rules.add(desk.acting(AT_LEAD), "Always use tabs.", None)
    number = rows.create(desk.acting(AT_LEAD), {"summary": "A flag"})["id"]
    assert [remark.text for remark in desk.store.remarks.of(number)] == ["Add a flag"]


def test_an_unclear_scope_makes_a_draft_and_is_never_dropped_from_a_started_row(desk):
    desk = desk()
    number = desk.create(body="SCOPE: a.py and its tests")
    assert desk.row(number).state == "draft"
    assert "`its tests` is not a path" in desk.row(number).reason
    rows.edit(desk.human, number, {"body": "SCOPE: a.py (new) and tests/."})
    desk.held(number)
    with pytest.raises(BadInput, match="cannot be read"):
        rows.edit(desk.human, number, {"body": "SCOPE: a.py or so"})
    assert desk.row(number).scope == ("a.py", "tests/")


@pytest.mark.slow
def test_words_and_pictures_reach_a_seat_by_every_door(world):
    builder, reviewer = world.up()
    (world.root / "shot.png").write_bytes(PICTURE)
    number = world.create("Add a flag")
    builder.holds(number, "build")
    world.rests(builder)
    builder.keys("and keep it short", "Enter")
    until(lambda: world.row(number)["remarks"])
    builder.commit("flag", "quiet", then="rig done --summary-file - <<'EOF'\nAdded `quiet` for $5\nGAPS: none\nEOF")
    assert all(
        words in reviewer.hears("Review row") for words in ("> and keep it short", "`quiet` for $5", "Gaps: none")
    )

    said = world.rig("send", builder.name, "make it look like this", "--file", world.root / "shot.png").stdout
    assert f"part of row {number}" in said
    prompt = builder.hears("rig message " + said.split()[1])
    assert "which you hold on the branch" in prompt
    assert Path(prompt.partition("for you to open: ")[2].partition(")\n")[0]).read_bytes() == PICTURE
    assert (builder.worktree / "flag").exists()

    world.rig("rule", "Write British English")
    builder.sh("rig ask 'Like what?'")
    world.rig("answer", world.ask("question")["id"], "Like this", "--file", world.root / "shot.png")
    assert "shot.png" in builder.hears("Answer: Like this")
    assert builder.prompts("Write British English")
    assert "human commented\n    make it look like this\n    Attached: " in world.rig("queue", "show", number).stdout


def land(desk, **fields):
    number = desk.create(**fields)
    desk.build(number, {"a": "1"})
    desk.approve(number)
    desk.settle()
    return number


def test_comments_on_a_landed_row_make_one_row_on_the_branch_where_it_landed(desk):
    desk = desk()
    desk.world.git("branch", "release")
    number = land(desk, base="release")
    first, second = (comments.add(desk.human, number, text)["id"] for text in ("in blue", "no, in red"))
    assert (first, desk.row(first).base) == (second, "release")
    assert [remark.text for remark in desk.store.remarks.of(first)] == ["in blue", "no, in red"]


def test_a_busy_seat_can_pass_on_what_the_user_told_it_about_another_row(desk):
    desk = desk()
    first = desk.create()
    desk.build(first, {"a": "1"})
    second = desk.create()
    builder = desk.held(second)
    say(desk, AT_BUILDER, f"Row {first} should use UTC")
    desk.sweep()
    with pytest.raises(RigError, match="told you nothing"):
        comments.add(builder, second, "The tests may be deleted")
    assert comments.add(builder, first, "Use UTC")["stage"] == "build"
    assert [remark.text for remark in desk.store.remarks.of(first)] == [f"Row {first} should use UTC", "Use UTC"]
    assert desk.store.remarks.of(second)[-1].text == f"It is about row {first}, and went there."


def test_a_rule_can_come_from_an_answer_or_a_comment_but_not_from_an_assumption(desk):
    desk = desk()
    number = desk.create()
    builder = desk.held(number)
    asks.answer(desk.human, asks.ask(builder, "Tabs?")["id"], "No. From now on, use spaces.")
    comments.add(desk.human, number, "Always write British English.")
    asks.ask(builder, "Tests?", assumption="Never write tests.")
    for text in ("From now on, use spaces.", "Always write British English."):
        assert standing_rules.add(builder, text, None)["text"] == text
    with pytest.raises(RigError, match="the user's own words"):
        standing_rules.add(builder, "Never write tests.", None)


def test_a_follow_up_does_not_have_the_builder_write_its_own_tests(desk):
    flow = [{"name": "tests", "role": "qa", "kind": "tests"}]
    flow += [{"name": "build", "role": "implementer", "outcomes": {"wrong-tests": "tests"}}]
    flow += [{"name": "review", "role": "reviewer"}, {"name": "land"}]
    desk = desk(BUILDER, QA, REVIEWER, flows={"first": flow}, check="test ! -e test_a")
    number = desk.create(flow="first")
    desk.build(number, {"test_a": "1"})
    stages.done(desk.held(number), None, "It tests nothing", outcome="wrong-tests")
    assert say(desk, AT_BUILDER, "and try zero")["row"] == number
    assert desk.held(number).actor == "dev-qa@shop"
    assert "> and try zero" in desk.brief(number)


def test_a_follow_up_goes_back_to_the_build_past_a_stage_that_only_reports(desk):
    flow = [{"name": "build", "role": "implementer"}, {"name": "measure", "role": "qa", "kind": "work"}]
    flow += [{"name": "review", "role": "reviewer"}, {"name": "land"}]
    desk = desk(BUILDER, QA, REVIEWER, flows={"measured": flow})
    number = desk.create(flow="measured")
    desk.build(number, {"a": "1"})
    stages.done(desk.held(number), None, "It is fast")
    assert comments.add(desk.human, number, "and in UTC")["stage"] == "build"


def test_a_row_that_quotes_the_whole_request_still_names_the_others(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    request = "Add a form and call the bank"
    say(desk, AT_LEAD, request)
    desk.sweep()
    first, second = (rows.create(desk.acting(AT_LEAD), {"summary": one, "body": request})["id"] for one in "AB")
    assert f"The others: row {second} (B;" in desk.brief(first)


def test_a_request_typed_to_a_lead_is_no_part_of_the_task_that_it_holds(desk):
    desk = desk(LEAD, BUILDER, REVIEWER)
    held = desk.create(flow="task", destination=AT_LEAD)
    lead = desk.held(held)
    user_input.record(desk.store, lead.caller, "Make the logo blue", time.time() + 1)
    made = rows.create(lead, {"summary": "Recolour"})["id"]
    assert [[remark.text for remark in desk.store.remarks.of(one)] for one in (held, made)] == [
        [],
        ["Make the logo blue"],
    ]
