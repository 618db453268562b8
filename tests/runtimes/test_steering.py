"""What the user does to a row reaches the real CLI that is working on it."""

import pytest

from tests.support.web import Served
from tests.support.world import until

pytestmark = pytest.mark.slow

DRAFT = "printf 'hello\\nworld\\n' >hello.txt && git add . && git commit -qm Greet"
SUBMIT = "rig done --summary 'It greets'"
APPROVE = "rig approve --summary 'The comments were acted on'"


def test_comments_on_lines_reach_the_author_as_one_prompt_and_the_next_reviewer_checks_them(world, model, runtime):
    world.use_agents(model, runtime)
    model.on("Build row", run=f"{DRAFT} && {SUBMIT}", times=1)
    model.on("Review row", run="rig approve --summary 'It greets'")
    members = {"id": "builder", "runtime": runtime}, {"id": "reviewer", "runtime": runtime}
    world.rig("up", world.team_file(*members, check="true", land={"approval": True}))
    row = world.create("Greet the world")
    world.ask("approval")

    model.on("Shout this", run=f"printf 'HELLO\\nmoon\\n' >hello.txt && git commit -qam Shout && {SUBMIT}", times=1)
    model.on("Check each of these comments", run=APPROVE)
    lines = [{"path": "hello.txt", "line": 1, "text": "Shout this"}, {"path": "hello.txt", "line": 2, "text": "Moon"}]
    with Served(world, wakes=True) as served:
        for _ in range(2):  # As after a lost reply.
            sent = served.post(f"/api/rows/{row}/comments", {"lines": lines}, headers={"Idempotency-Key": "once"})
            assert sent.status == 200, sent.text
    review = until(lambda: model.heard("Check each of these comments"))[0]
    assert "- hello.txt:1: Shout this\n- hello.txt:2: Moon" in review.prompt
    (told,) = [request.prompt for request in model.heard("Shout this") if "Check each" not in request.prompt]
    assert [told.count(text) for text in ("+hello\n> Shout this", "+world\n> Moon")] == [1, 1]
    world.rig("answer", world.ask("approval")["id"], "yes")
    world.row_becomes(row, state="done")
    assert world.on_trunk("hello.txt") == "HELLO\nmoon"


def test_a_comment_reaches_an_author_who_is_still_at_work(world, model, start):
    go_on = world.root / "go-on"
    model.on("Build row", run=f"{DRAFT}; until test -e {go_on}; do sleep 0.1; done", times=1)
    seat = start()
    row = world.create("Greet the world")
    until(lambda: world.git("log", "-1", "--format=%s", cwd=seat.worktree) == "Greet")
    world.rig("queue", "comment", row, "Be brief", "--line", "hello.txt:2", "Drop this")
    go_on.touch()
    told = until(lambda: model.heard("Drop this"))[0].prompt
    assert all(text in told for text in ("Be brief", "on hello.txt:2", "+world"))


def test_a_cancel_stops_a_turn_keeps_the_files_and_frees_the_seat(world, model, start):
    model.on("Paint the shed", hang=True, times=1)
    seat = start()
    row = world.create("Paint the shed")
    until(lambda: model.heard("Paint the shed"))
    (seat.worktree / "shed.txt").write_text("half painted\n")
    with Served(world, wakes=True) as served:
        assert served.post(f"/api/rows/{row}/cancel").json["state"] == "cancelled"
    until(lambda: model.heard(f"Row {row} (Paint the shed) was cancelled"))  # While the first reply has yet to come.
    world.create("Mow the lawn")
    until(lambda: model.heard("Mow the lawn"))
    assert not (seat.worktree / "shed.txt").exists()
    assert "+half painted" in world.git("log", "--all", "--patch", "--", "shed.txt")
