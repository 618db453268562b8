import pytest

from supervisor.model.errors import RigError
from supervisor.model.rows import RowState
from supervisor.rules import contract
from supervisor.rules.transitions import Move, destination
from tests.support.records import row


@pytest.mark.parametrize("move", Move)
@pytest.mark.parametrize("state", [RowState.DONE, RowState.CANCELLED])
def test_a_finished_row_stays_finished(state, move):
    with pytest.raises(RigError, match=f"is {state}"):
        destination(row(state=state), move)


@pytest.mark.parametrize(
    ("stage", "move", "reached"),
    [
        ("build", Move.ADVANCE, ("queued", "review")),
        ("land", Move.ADVANCE, ("done", "land")),
        ("land", Move.RETURN, ("queued", "build")),
        ("review", Move.RELEASE, ("queued", "review")),
    ],
)
def test_where_a_move_leads(stage, move, reached):
    assert destination(row(state=RowState.ACTIVE, stage=stage), move) == reached


def test_a_row_that_is_reaching_the_trunk_cannot_be_cancelled():
    with pytest.raises(RigError, match="reaching the trunk"):
        destination(row(state=RowState.ACTIVE, stage="land", sealed=True), Move.CANCEL)


@pytest.mark.parametrize(
    "body",
    ["## Success\nIt works", "SUCCESS: It works", "**Success:** It works", "### success:\n\nIt works\n# Notes\nx"],
)
def test_a_section_fills_the_contract_however_it_is_headed(body):
    assert contract.fields(row(body=body)) == {"success": "It works"}


@pytest.mark.parametrize("text", ["", "TODO", "tbd.", "TODO: later", "<what success looks like>", "..."])
def test_a_placeholder_is_missing(text):
    assert contract.missing(row(body=f"## Non-goals\n{text}"), ("non_goals",)) == ["non-goals"]


def test_an_option_wins_and_a_heading_in_a_code_block_is_no_section():
    found = contract.fields(row(body="Problem: a\n```\nOutput: b\n```\nSuccess: c", contract={"success": "d"}))
    assert found == {"problem": "a\n```\nOutput: b\n```", "success": "d"}


def test_notes_can_end_a_summary():
    summary, notes = contract.split_notes("Did it.\nWhy: not a note\nGAPS: none,\nreally\nBLAST RADIUS: logins")
    assert (summary, notes) == ("Did it.\nWhy: not a note", {"gaps": "none,\nreally", "blast_radius": "logins"})
