"""Comments on lines of a row's diff: what is kept of them, and who reads them."""

import pytest

from supervisor.model.errors import RigError
from supervisor.ops import comments, stages, timelines
from tests.work.test_endings import EPIC, load, run_printed

AT_BUILDER = "dev-builder@shop"
BEFORE = "".join(f"line {number}\n" for number in range(1, 31))
AFTER = BEFORE.replace("line 5\nline 6\n", "five\n")


def on(line, text="Why?", **more):
    return {"path": "my cart.py", "line": line, "text": text, **more}


@pytest.fixture
def team(desk, world):
    """Row 1 has a commit, and is still with its builder."""
    world.commit({"my cart.py": BEFORE})
    team = desk()
    team.commit(team.held(team.create()), {"my cart.py": AFTER})
    team.sweep()
    return team


def test_lines_are_quoted_from_git_and_all_that_is_said_to_a_busy_author_is_one_message(team):
    said = [on(5), on(6, side="old"), on(4), on(5, side="old", end_line=5, end_side="new"), on(20, end_line=21)]
    comments.add(team.human, 1, "In general", lines=said)
    comments.add(team.human, 1, "And this")
    kept = [remark.lines for remark in team.store.remarks.of(1)]
    assert [(lines.label, lines.quote) for lines in kept if lines.path] == [
        ("my cart.py:5", "+five"),
        ("my cart.py:6 (before the change)", "-line 6"),
        ("my cart.py:4", " line 4"),
        ("my cart.py:5", "-line 5\n-line 6\n+five"),
        ("my cart.py:20-21", " line 21\n line 22"),
    ]
    commit = team.world.git("rev-parse", team.row(1).branch)
    assert kept[1].commit == commit
    (message,) = team.store.messages.pending(AT_BUILDER)
    assert f"on my cart.py:5 at {commit[:8]}:\n\n    +five\n\nWhy?" in message.text
    assert message.text.index("In general") < message.text.index("-line 6") < message.text.index("And this")

    team.store.messages.update(message, state="typed", pastes=1)
    comments.add(team.human, 1, "Too late for that one")
    assert len(team.store.messages.pending(AT_BUILDER)) == 2


def test_during_a_rework_the_lines_are_those_of_the_latest_commit_as_rig_diff_shows_them(team):
    team.store.rows.update(team.row(1), head=team.world.git("rev-parse", team.row(1).branch))  # As after a rejection.
    team.commit(team.held(1), {"my cart.py": f"one more\n{AFTER}"})
    comments.add(team.human, 1, "", lines=[on(1), on(20)])
    latest = team.world.git("rev-parse", team.row(1).branch)
    kept = [(remark.lines.commit, remark.lines.quote) for remark in team.store.remarks.of(1)]
    assert kept == [(latest, "+one more"), (latest, " line 20")]


def test_one_wrong_place_refuses_the_whole_batch_and_names_the_cause(team):
    refusals = {
        "has no line 99": on(99),
        "has no line 0": on(0),
        "Did you mean my cart.py": on(1, path="my kart.py"),
        "has no file ../x": on(1, path="../x"),
        "run backwards": on(5, end_line=4),
        "does not show line 25": on(25, side="old"),
        "no commit abcdef12": on(5, commit="abcdef12"),
        "no commit --output": on(5, commit="--output"),
        "is empty": on(5, " "),
        "no side left": on(5, side="left"),
    }
    for cause, comment in refusals.items():
        with pytest.raises(RigError, match=cause):
            comments.add(team.human, 1, "Fine", lines=[on(5), comment])
    with pytest.raises(RigError, match="at most 100"):
        comments.add(team.human, 1, "", lines=[on(5)] * 101)
    with pytest.raises(RigError, match="Nothing has been committed"):
        comments.add(team.human, team.create(), "", lines=[on(5)])
    with pytest.raises(RigError, match="is an epic"):
        comments.add(team.human, load(team, *EPIC)["epic"], "Hello")
    assert (team.store.remarks.of(1), team.store.messages.pending(AT_BUILDER)) == ([], [])


def test_comments_from_the_terminal_take_a_row_back_and_the_next_review_is_told_to_check_each(team):
    stages.done(team.acting(AT_BUILDER), None, "Built")
    first = team.row(1).head
    run_printed(team, "rig queue comment 1 --line 'my cart.py:5' 'Use digits' --line 'my cart.py:-5-6' Keep", "comment")
    assert f"on my cart.py:5 at {first[:8]}:\n    +five\n> Use digits" in team.brief(1)
    team.build(1, {"my cart.py": "new\n"})
    to_check = team.brief(1).partition("Check each of these comments")[2]
    assert "- my cart.py:5: Use digits\n- my cart.py:5-6 (before the change): Keep\n" in to_check
    comments.add(team.human, 1, "", lines=[on(5, commit=first[:9])])
    assert team.store.remarks.of(1)[-1].lines.quote == "+five"


def test_on_a_landed_row_they_make_one_follow_up_and_each_row_names_the_other(team):
    stages.done(team.acting(AT_BUILDER), None, "Built")
    team.approve(1)
    team.settle()
    made = comments.add(team.human, 1, "", lines=[on(5, "Use digits"), on(4)])
    assert (made["id"], made["follows_up"], made["summary"]) == (2, 1, "Follow up row 1: Use digits")
    assert comments.add(team.human, 1, "More")["id"] == 2
    assert timelines.of_row(team.human, 1)["followed_up_by"] == [2]
    assert "    +five\n> Use digits" in team.brief(2)
