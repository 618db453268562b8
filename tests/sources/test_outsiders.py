"""Text from outside the project, while it waits for the user."""

import pytest

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.ops import asks, events, summary
from supervisor.rules import buttons
from tests.sources.watching import Command, item


@pytest.mark.slow
def test_a_seat_is_shown_none_of_it(desk, world):
    jira = Command(desk, world, trusted=False)
    team = jira.desk
    seat = team.held(team.create())
    jira.lists(item("A", summary="Theirs", body="Theirs", author="Theirs"))
    for everything, since in ((False, None), (True, None), (False, 0)):
        assert "Theirs" in str(asks.list_asks(team.human, "shop", everything, since=since))
        assert "Theirs" not in str(asks.list_asks(seat, "shop", everything, since=since))
    assert "Theirs" in str(summary.summary(team.human, "shop"))
    assert "Theirs" not in str([summary.summary(seat, "shop"), events.list_events(seat, "shop", {})])


@pytest.mark.slow
def test_what_was_rejected_stays_so_when_its_author_is_trusted(desk, world):
    jira = Command(desk, world, trusted=False)
    jira.lists(item("A"))
    jira.answer("reject")
    jira.lists(item("A", trusted=True))
    assert jira.rows() == []
    jira.lists(item("A", trusted=True, body="Reworded"))
    assert len(jira.rows()) == 1


def test_a_notification_that_cuts_it_short_has_no_button_to_approve():
    ask = Ask("shop", AskKind.OUTSIDER, "Short", options=("approve", "reject"))
    assert buttons.offered(ask) == ["approve", "reject"]
    assert buttons.offered(ask._replace(text="Long. " * 500)) == ["reject"]
