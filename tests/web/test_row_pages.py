"""A row's page and the list of rows, in the real Chromium."""

import pytest
from playwright.sync_api import expect

from supervisor.ops import rows, stages, steering
from tests.web.test_board import FAULTS, PHONE, SCRIPT, button, lose_replies, page, served, window
from tests.work.test_endings import EPIC, load
from tests.work.test_line_comments import AFTER, AT_BUILDER, BEFORE

__all__ = ["page", "served", "window"]  # Fixtures.
pytestmark = pytest.mark.slow


def line(page, text):
    return page.locator("#diff [data-line]").filter(has_text=text).first


def test_comments_on_lines_outlast_a_reload_and_a_new_commit_and_are_sent_once_together(page, desk, world, served):
    world.commit({"cart.py": BEFORE})
    team = desk()
    team.commit(team.held(team.create()), {"cart.py": AFTER, "odd.py": "a\rb\u202e\n"})
    team.sweep()
    page.goto(f"{served.url}/rows/1")
    expect(line(page, "+a")).to_have_text("+a<U+000D>b<U+202E>")
    line(page, "line 2").click()  # Nothing is written, so it goes when another is chosen.
    line(page, "-line 5").click()
    line(page, "+five").click(modifiers=["Shift"])
    page.keyboard.type(SCRIPT)
    page.set_viewport_size(PHONE)
    line(page, "line 9").click()
    button(page.locator(".line-comment").last, "More lines").click()
    line(page, "line 8").click()
    page.keyboard.type("Second")
    assert page.evaluate(FAULTS) == []

    page.reload()
    expect(page.locator("#diff .chosen")).to_have_count(5)
    page.get_by_label("Comment on cart.py, lines 7–8").press("End")
    page.keyboard.type(" and")
    team.commit(team.acting(AT_BUILDER), {"cart.py": "all new\n"})
    stages.done(team.acting(AT_BUILDER), None, "Built")
    expect(page.locator("#elsewhere .line-comment")).to_have_count(2)
    page.keyboard.type(" more")
    expect(page.locator("#unsent")).to_contain_text("2 unsent comments")

    page.get_by_label("Comment on the row").fill("In general")
    lose_replies(page, "**/comments")
    button(page, "Send comments").click()
    expect(page.locator("#say .refusal")).to_contain_text("did not answer")
    button(page, "Send comments").click()
    expect(page.locator(".line-comment")).to_have_count(0)
    assert [(remark.text, remark.lines.quote) for remark in team.store.remarks.of(1)] == [
        ("In general", ""),
        (SCRIPT, "-line 5\n-line 6\n+five"),
        ("Second and more", " line 8\n line 9"),
    ]
    expect(page.locator("#timeline")).to_contain_text(SCRIPT)
    assert page.evaluate("window.ran") is None


def test_a_line_can_be_chosen_with_the_keyboard_and_a_landed_row_links_its_follow_up_and_revert(page, desk, served):
    team = desk()
    team.attempt({"a": "one\ntwo\n"})
    page.goto(f"{served.url}/rows/1")
    expect(line(page, "+two")).to_be_visible()
    page.locator("#diff").focus()
    for key in ("Enter", "ArrowDown", "Enter", "X", "Control+Enter"):
        page.keyboard.press(key)
    page.locator("#head").get_by_role("link", name="row 2").click()
    expect(page.locator("#timeline .quote")).to_have_text("+two")
    page.locator("#head").get_by_role("link", name="row 1").click()

    button(page, "Revert").click()
    expect(page.locator("#revert-preview")).to_contain_text("follows up row 1")
    button(page, "Revert row").click()
    expect(page.locator("#head")).to_contain_text("To be reverted by row 3")
    team.approve(3)
    team.settle()
    expect(page.locator("#head")).to_contain_text("Reverted by row 3")
    expect(page.locator("#head .state").first).to_have_text("reverted")


def test_a_row_is_found_edited_held_released_and_moved(page, desk, served):
    team = desk()
    team.create("Round the total", body="Keep this")
    team.create("Something else")
    page.get_by_role("link", name="Rows", exact=True).click()
    page.get_by_label("Search rows").fill("TOTAL")
    page.keyboard.press("Enter")
    expect(page.locator(".found li")).to_have_count(1)
    page.get_by_role("link", name="Round the total").click()

    button(page, "Edit").click()
    page.locator("#edit [name=scope]").fill("src/\n\ndocs/a b.md")
    page.locator("#edit [name=after]").fill("#2")
    served.request("PATCH", "/api/rows/1", {"body": "Changed meanwhile"})
    button(page, "Save").click()
    expect(page.locator("#why")).to_contain_text("Row 2: Something else")
    assert (team.row(1).scope, team.row(1).body) == (("src/", "docs/a b.md"), "Changed meanwhile")

    page.locator("#priority-choice").select_option("critical")
    expect(page.locator("#timeline")).to_contain_text("changed its priority")
    button(page, "Hold").click()
    page.keyboard.type("After lunch\n")
    expect(page.locator("#why")).to_contain_text("After lunch")
    button(page, "Release").click()
    expect(page.locator("#head .state")).to_have_text("queued")
    button(page, "Move").click()
    page.locator("#move select").select_option(AT_BUILDER)
    button(page, "Move row").click()
    expect(page.locator("#timeline")).to_contain_text("gave it to dev-builder")
    assert (team.row(1).priority, team.row(1).routing.assignee) == ("critical", AT_BUILDER)


def test_the_end_of_a_chain_offers_the_pause_at_its_start_and_a_cancel_names_what_it_affects(page, desk, served):
    team = desk()
    row = load(team, *EPIC)
    team.store.rows.update(team.row(row["a"]), pause="Phase one is over")
    team.sweep()
    page.goto(f"{served.url}/rows/{row['last']}")
    expect(page.locator(".chain li")).to_have_count(4)
    expect(page.locator(f"#wait-{row['a']}")).to_contain_text("Phase one is over")
    button(page, "Continue").click()
    expect(page.locator(".ask")).to_have_count(0)

    page.get_by_role("link", name=f"Row {row['epic']}: Do epic").click()
    with page.expect_event("dialog") as asked:
        button(page, "Cancel row").click()
    assert all(f"(Do {name})" in asked.value.message for name in ("a", "b", "next", "last"))
    expect(page.locator("#head .state")).to_have_text("cancelled")
    page.goto(f"{served.url}/rows/{row['next']}")
    button(page, f"Go on without row {row['epic']}").click()
    expect(page.locator("#go-on")).to_have_count(0)
    team.held(row["next"])


def test_an_action_whose_reply_was_lost_acts_once_and_does_not_swallow_one_that_is_meant_later(page, desk, served):
    team = desk()
    team.create()
    page.goto(f"{served.url}/rows/1")
    lose_replies(page, "**/move")
    button(page, "Move").click()
    button(page, "Move row").click()
    expect(page.locator("#move .refusal")).to_contain_text("did not answer")
    expect(page.locator("#timeline")).to_contain_text("gave it to")
    button(page, "Move row").click()
    expect(page.locator("#toast")).to_contain_text("Moved")
    assert len(team.events("row.moved")) == 1

    lose_replies(page, "**/hold")
    button(page, "Hold").click()
    button(page, "Put on hold").click()
    expect(page.locator("#hold .refusal")).to_contain_text("did not answer")
    expect(page.locator("#head .state")).to_have_text("on hold")
    page.keyboard.press("Escape")
    steering.release(team.human, 1)
    button(page, "Hold").click()
    button(page, "Put on hold").click()
    expect(page.locator("#toast")).to_contain_text("On hold")
    assert team.row(1).holds

    lose_replies(page, "**/api/rows/1")
    page.locator("#priority-choice").select_option("urgent")
    expect(page.locator("#toast")).to_contain_text("did not answer")
    expect(page.locator("#priority-choice")).to_have_value("urgent")
    rows.edit(team.human, 1, {"priority": "routine"})
    expect(page.locator("#priority-choice")).to_have_value("routine")
    page.locator("#priority-choice").select_option("urgent")
    expect(page.locator("#toast")).to_contain_text("Priority changed")
    assert team.row(1).priority == "urgent"
