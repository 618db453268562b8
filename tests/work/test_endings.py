"""What is said of a row is true: whether it has landed, what a cancel does to others, and which asks still matter."""

import io
import re
import shlex
from contextlib import suppress

import click
import pytest

from supervisor.cli.root import rig as command_line
from supervisor.inbox import asks as ask_records
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import RigError
from supervisor.model.rows import Fault, MissionPart
from supervisor.ops import asks, bulk, comments, gates, imports, rows, stages, steering, summary, up
from supervisor.rules import stage_progress
from supervisor.views import dashboard
from tests.imports.test_importing import bead, lines
from tests.landing.test_first_check import SUITE, UNITTEST
from tests.support.world import BUILDER, REVIEWER

CHILD = [("parent-child", "epic")]
EPIC = (
    bead("a", needs=CHILD),
    bead("b", needs=CHILD),
    bead("epic", issue_type="epic"),
    bead("next", needs=[("blocks", "epic")]),
    bead("last", needs=[("blocks", "next")]),
)


def load(desk, *beads):
    """Returns each row's number by its name."""
    imports.load(desk.human, lines(*beads), "issues.jsonl", None)
    return {row.summary.removeprefix("Do "): row.id for row in desk.store.rows.following("shop", 0, 100)}


def passed(desk, number):
    row = desk.row(number)
    progress = stage_progress.of(row, desk.store.assignments.of(number), desk.store.proofs.of(number))
    return [name for name, how in progress.items() if how == "passed"]


def run_printed(desk, text, verb):
    """Run the first such command in the text, as it is printed."""
    command = re.search(rf"rig (queue {verb} [^`\n]*)", text)[1]
    command_line.main(shlex.split(command), standalone_mode=False, obj=desk.human)


@pytest.mark.both_engines(slow_on_postgres=True)
def test_a_trial_merge_is_no_landing_before_or_after_a_cancel(desk):
    desk = desk()
    (number,) = desk.ready([{"a": "1"}])
    desk.store.rows.update(desk.row(number), merged="c0ffee")
    assert (rows.show(desk.human, number)["merged"], desk.store.rows.landings_among({number})) == (None, [])
    assert passed(desk, number) == ["build", "review"]
    cancelled = rows.cancel(desk.human, number)
    assert (cancelled["merged"], cancelled["ending"], desk.row(number).landing.merged) == (None, "cancelled", None)
    assert passed(desk, number) == ["build", "review"]


def test_a_landed_row_says_where_it_is_now(desk):
    desk = desk()
    row = desk.attempt({"a": "1"})
    shown = rows.show(desk.human, row.id)
    assert (shown["merged"], shown["ending"]) == (desk.world.git("rev-parse", "main"), "landed")
    assert passed(desk, row.id) == ["build", "review", "land"]
    desk.store.rows.update(row, part=MissionPart.TASK)
    shown = rows.show(desk.human, row.id)
    assert (shown["ending"], "not on the trunk yet" in shown["reason"]) == ("on_mission_branch", True)
    desk.store.rows.update(row, part=MissionPart.NONE, fault=Fault.OFF_TRUNK)
    shown = rows.show(desk.human, row.id)
    assert shown["reason"].endswith("but main no longer has it")


@pytest.mark.slow
@pytest.mark.parametrize("is_being_reviewed", [False, True])
def test_a_review_that_was_overridden_or_is_to_be_done_again_is_not_passed(desk, is_being_reviewed):
    desk = desk()
    (number,) = desk.ready([{"a": "1"}])
    comments.add(desk.human, number, "One more thing")
    assert passed(desk, number) == []
    desk.build(number, {"a": "2"})
    if is_being_reviewed:
        desk.held(number)
    gates.override(desk.human, number, "review", "It is trivial")
    desk.sweep_until(lambda: desk.row(number).finished)
    assert passed(desk, number) == ["build", "land"]


def test_what_was_closed_before_an_import_is_not_recent_work(desk):
    desk = desk()
    number = load(desk, bead("old", "closed"))["old"]
    shown = rows.show(desk.human, number)
    assert (shown["state"], shown["ending"], passed(desk, number)) == ("done", "imported", [])
    assert (desk.store.rows.latest_done("shop", 0, 5), desk.store.rows.last_done_at("shop")) == ([], 0)
    (view,) = summary.summary(desk.human, "shop", "1h")
    assert ("No row has finished." in view["text"], dashboard.columns(desk.human, "shop")["done"]) == (True, [])


def test_an_epic_whose_children_are_all_cancelled_is_cancelled_and_what_follows_it_asks(desk):
    desk = desk()
    row = load(desk, *EPIC)
    rows.cancel(desk.human, row["a"])
    effects = rows.cancel(desk.human, row["b"])["effects"]
    assert [re.findall(r"\(Do (\w+)\)", line) for line in effects] == [["epic"], ["next"], ["last"]]
    desk.sweep(2)
    (ask,) = desk.asks()
    assert (desk.row(row["epic"]).state, desk.row(row["next"]).owner, ask.row_id) == ("cancelled", None, row["next"])
    run_printed(desk, ask.text, "edit")
    desk.held(row["next"])
    assert desk.asks() == []


def test_an_epic_imported_with_only_cancelled_children_is_not_done(desk):
    desk = desk()
    row = load(desk, bead("a", "closed", needs=CHILD), *EPIC[2:])
    desk.store.rows.update(desk.row(row["a"]), state="cancelled")
    desk.sweep(2)
    assert (desk.row(row["epic"]).state, [ask.row_id for ask in desk.asks()]) == ("cancelled", [row["next"]])


def test_what_follows_an_epic_that_lost_a_child_starts_only_when_the_user_says_so(desk):
    desk = desk()
    row = load(desk, bead("a", "closed", needs=CHILD), *EPIC[1:])
    rows.cancel(desk.human, row["b"])
    desk.sweep(3)
    assert desk.row(row["epic"]).reason == f"its children are done, apart from row {row['b']} (cancelled)"
    (ask,) = desk.asks()
    assert (desk.row(row["next"]).blocked.on_ask, f"without row {row['b']}" in ask.text) == (ask.id, True)
    asks.answer(desk.human, ask.id, "continue")
    desk.held(row["next"])


def test_cancelling_an_epic_does_what_its_preview_says(desk):
    desk = desk()
    row = load(desk, *EPIC)
    owner = desk.held(row["a"]).actor
    desk.sweep()
    preview = bulk.preview_cancel(desk.human, {"numbers": [row["epic"]]}, None)["effects"]
    assert [re.findall(r"\(Do (\w+)\)", line) for line in preview] == [["a", "b"], ["next"], ["last"]]
    assert len(desk.store.rows.open("shop")) == 5
    assert rows.cancel(desk.human, row["epic"])["effects"] == preview
    desk.sweep(2)
    assert [(left.id, left.owner) for left in desk.store.rows.open("shop")] == [
        (row["next"], None),
        (row["last"], None),
    ]
    assert f"Row {row['a']} (Do a) was cancelled" in desk.told(owner)


def test_an_epic_stays_whole_if_one_child_cannot_be_cancelled(desk):
    desk = desk()
    row = load(desk, *EPIC)
    desk.store.rows.update(desk.row(row["b"]), sealed=True)
    with pytest.raises(RigError, match=f"Row {row['b']} is reaching the trunk"):
        rows.cancel(desk.human, row["epic"])
    assert len(desk.store.rows.open("shop")) == 5


def test_a_row_that_is_blocked_on_a_cancelled_one_goes_on_as_the_preview_says(desk):
    desk = desk()
    first, second = desk.create("First"), desk.create("Second")
    stages.block(desk.held(first), None, second, None, None)
    (effect,) = rows.cancel(desk.human, second)["effects"]
    assert effect == f"No longer blocked, and going on without the cancelled work: row {first} (First)."
    desk.held(first)


@pytest.mark.parametrize(("typed", "left"), [("n\n", 5), ("y\n", 2), (None, 2)])
def test_the_terminal_asks_before_a_cancel_that_affects_others_and_a_script_is_only_told(
    desk, mocker, capsys, typed, left
):
    desk = desk()
    row = load(desk, *EPIC)
    mocker.patch("supervisor.cli.output.interactive", return_value=typed is not None)
    mocker.patch("sys.stdin", io.StringIO(typed or ""))
    with suppress(click.Abort):
        run_printed(desk, f"rig queue cancel {row['epic']}", "cancel")
    printed = capsys.readouterr()
    assert "(Do a), row" in (printed.out if typed else printed.err)
    assert len(desk.store.rows.open("shop")) == left


def test_a_pause_is_withdrawn_with_the_last_row_behind_it(desk):
    desk = desk()
    numbers = [desk.create(), desk.create()]
    for number in numbers:
        desk.store.rows.update(desk.row(number), pause="The plan stops here")
    desk.sweep()
    rows.cancel(desk.human, numbers[0])
    desk.sweep()
    assert [ask.kind for ask in desk.asks()] == ["pause"]
    rows.cancel(desk.human, numbers[1])
    assert desk.asks() == []


@pytest.mark.parametrize(
    ("kind", "seat", "stays"),
    [
        *((kind, None, False) for kind in ("pause", "red", "untested", "rounds", "parked")),
        *((kind, "gone@shop", False) for kind in ("question", "folder", "denied", "row_budget")),
        ("question", "dev-builder@shop", True),
        ("message", "gone@shop", True),
    ],
)
def test_an_ask_whose_answer_could_do_nothing_is_withdrawn(desk, kind, seat, stays):
    desk = desk()
    ask_records.raise_ask(desk.store, Ask("shop", AskKind(kind), "Well?", seat=seat))
    desk.sweep()
    assert bool(desk.asks()) == stays


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "kind"), [("test ! -e bad", "check"), (UNITTEST, "failing")], ids=["check", "failing"]
)
def test_the_ask_about_a_red_trunk_ends_when_it_is_mended_by_hand_with_no_row_waiting(desk, world, check, kind):
    world.commit({"test_shop.py": SUITE, "bad": "x"})
    desk = desk(check=check, worktree={"setup": "none"})
    desk.sweep()
    assert [ask.kind for ask in desk.asks()] == [kind]
    world.git("rm", "-q", "bad")
    world.git("commit", "-qm", "Mend it")
    desk.sweep_until(lambda: not desk.asks())
    assert (desk.rig.broken_trunks, desk.rig.trunk_check.passed) == ({}, True)


def test_an_ask_about_a_template_ends_when_the_templates_are_read_again(desk):
    desk = desk()
    ask_records.raise_ask(desk.store, Ask("shop", AskKind.TEMPLATE, "It fails", subject="briefs/build.md"))
    up.up(desk.human, "shop")
    assert desk.asks() == []


def test_the_commands_in_reasons_and_asks_work_as_they_are_printed(desk):
    desk = desk(BUILDER, REVIEWER, contract=["non_goals"])
    draft = desk.create()
    run_printed(desk, desk.row(draft).reason, "edit")
    assert desk.row(draft).state == "queued"
    marked = load(desk, bead("d", labels=["contract:draft"], description="## Non-goals\nSpeed"))["d"]
    run_printed(desk, desk.row(marked).reason, "release")
    assert desk.row(marked).state == "queued"

    steering.hold(desk.acting("dev-reviewer@shop"), draft, "Not yet")
    desk.store.rows.update(desk.row(marked), destination="gone@shop")
    other = desk.create(non_goals="None at all")
    desk.store.rows.update(desk.row(other), destination="gone@shop")
    desk.sweep()
    assert desk.row(other).reason.endswith(f"rig queue move {other}")
    held, moved = desk.asks()
    run_printed(desk, held.text, "release")
    run_printed(desk, moved.text, "move")
    assert (desk.row(draft).holds, desk.row(marked).destination) == ((), None)
