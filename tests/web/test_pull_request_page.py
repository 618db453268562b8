"""The page of a row that lands by pull request, in the real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.forge.conftest import hub
from tests.forge.team import Team
from tests.forge.test_github import LOG
from tests.web.test_board import FAULTS, button, page, served, window

__all__ = ["hub", "page", "served", "window"]  # Fixtures.
pytestmark = pytest.mark.slow


def test_it_says_landed_only_once_the_pull_request_is_merged_and_keeps_the_failed_check(desk, hub, served, page):
    team = Team(desk)
    team.opened(summary="Total")
    page.goto(f"{served.url}/rows/1")
    expect(page.locator("#why")).to_contain_text("pull request #1 waits for tests")
    expect(page.locator("#timeline")).to_contain_text("opened pull request #1")
    expect(page.locator("#about")).not_to_contain_text("Landed")
    expect(button(page, "Revert")).to_have_count(0)

    hub.run(1, "tests", "failure", LOG)
    team.look(1)
    expect(page.locator("#stages [aria-current]")).to_have_text("Build")
    team.offer(1, {"a": "two\n"})
    hub.run(1, "tests", "success")
    team.look(1)
    expect(page.locator("#timeline")).to_contain_text("pushed to pull request #1")
    expect(page.locator("#about")).not_to_contain_text("Landed")

    hub.merge(1)
    team.look(1)
    expect(page.locator("#head .state")).to_have_text("landed")
    expect(page.locator("#head")).to_contain_text("merged by maintainer")
    expect(page.locator("#about")).to_contain_text(f"{hub.git('rev-parse', 'main')[:7]} on main")
    expect(page.locator("#timeline")).to_contain_text("FAILED test_total")
    expect(page.locator("#diff .added")).to_have_text(["+two"])
    expect(page.get_by_role("link", name="Pull request")).to_have_attribute("href", team.desk.row(1).pull.url)
    assert page.evaluate(FAULTS) == []
