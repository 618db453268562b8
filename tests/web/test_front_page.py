"""The board's front page, in the real Chromium."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from supervisor.ops import asks, summary
from supervisor.web.front_page import MOST_CARDS
from tests.imports.test_importing import bead
from tests.support import weekend
from tests.web.test_board import PHONE, button, page, served, window
from tests.work.test_endings import load

__all__ = ["page", "served", "window"]  # Fixtures.
pytestmark = pytest.mark.slow


def test_what_is_marked_as_read_leaves_the_summary_and_what_lands_later_is_new(page, desk, served):
    team = desk()
    team.attempt({"a": "1"})
    load(team, *(bead(f"old-{number}", "closed") for number in range(4)))
    page.reload()
    report = page.locator("#summary-shop")
    expect(report).to_contain_text("1 row finished: 1 landed.")
    expect(page.locator("#done-shop .number")).to_have_text(["#1"])

    button(page, "Mark the summary of shop as read").click()
    expect(report).to_contain_text("No row has finished.")
    expect(report.get_by_role("button")).to_have_count(0)
    assert summary.summary(team.human, "shop", None)[0]["landed"] == []
    later = team.attempt({"b": "1"})
    expect(report.locator(".landed li .muted")).to_have_text([f"#{later.id}"])
    page.get_by_role("link", name="24 hours").click()
    expect(report).to_contain_text("2 rows finished: 2 landed.")


def test_critical_rows_and_those_that_need_the_user_are_never_folded_away(page, desk, served):
    team = desk()
    asked = team.create("Asked about")
    asks.ask(team.held(asked), "Which?")
    for _ in range(10):
        team.create(priority="urgent")
    critical = [team.create(priority="critical") for _ in range(MOST_CARDS + 1)]
    paused = [team.create("Paused") for _ in range(2)]
    for number in paused:
        team.store.rows.update(team.row(number), pause="Phase one is over")
    team.sweep(2)
    page.reload()
    column = page.locator("#stage-shop-build")
    expect(column.locator("summary")).to_have_text("10 more")
    shown = column.locator(".card:visible .number").all_text_contents()
    assert sorted(int(number[1:]) for number in shown) == [asked, *critical, *paused]
    expect(column.locator(".card:visible", has_text="needs you")).to_have_count(3)

    page.set_viewport_size(PHONE | {"width": 360})
    boxes = [part.bounding_box() for part in page.locator(".bar :is(a, .link, button):visible").all()]
    assert all(left["x"] + left["width"] <= right["x"] + 1 for left, right in pairwise([*boxes, {"x": 360}]))


def test_each_part_of_the_summary_links_the_rows_that_it_names(page, desk, served):
    team = desk(*weekend.TEAM, **weekend.SETTINGS)
    left = weekend.seed(team, weekend.OPEN + 2)
    links = {
        "#asks": (f"row {left['root']}", left["root"]),
        "#stuck-shop": (f"Row {left['held']}", left["held"]),
        "#second-look-shop": ("row 2", 2),
        "#summary-shop .landed": (weekend.title(0), 1),
    }
    for part, (name, number) in links.items():
        page.goto(served.url)
        page.locator(part).get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(team.row(number).summary)
