"""Changing a live team, and clearing up after it."""

import subprocess

import pytest

from supervisor.teams import extra_seats
from tests.support.desk import Desk
from tests.support.world import BUILDER, REVIEWER, Puppet, Seat, until


@pytest.mark.slow
def test_a_seat_is_added_like_its_kind_takes_a_stopped_seats_row_and_is_removed(world):
    builder, _ = world.up(BUILDER | {"env": {"OWN": "1"}}, REVIEWER)
    row = world.create()
    builder.holds(row, "build")
    builder.sh("echo half >half")
    world.rig("seat", "stop", "builder")
    world.row_becomes(row, "rig launch", owner=builder.name)
    added = world.json("seat", "add", "dev.extra")
    assert (added["role"], added["runtime"], added["family"]) == ("implementer", "puppet", "north")
    extra = Puppet(world, added["name"])
    extra.holds(row, "build")
    assert (extra.env["OWN"], (extra.worktree / "half").read_text()) == ("1", "half\n")
    assert "already a seat" in world.refusal("seat", "add", "dev-extra")
    assert "no runtime" in world.refusal("seat", "add", "dev-x", "--runtime", "nope", status=2)
    assert "not a name" in world.refusal("seat", "add", "dev-../x", status=2)
    world.rig("seat", "remove", "extra")
    world.rig("launch", "builder")
    until(lambda: len(builder.prompts("Build row")) == 2)
    assert (builder.worktree / "half").read_text() == "half\n"
    assert len(world.json("ps", "--nodes")) == 2


@pytest.mark.slow
def test_gc_removes_only_what_is_provably_finished(world):
    (world.repo / ".env").write_text("mine\n")
    names = ("dirty", "ahead", "inhabited", "edited", "forgotten")
    builder, reviewer, *others = world.up(
        BUILDER, REVIEWER, *({"id": name, "role": "lead"} for name in names), check="test ! -e bad"
    )
    landed = world.create()
    builder.build(landed, "bad")
    builder.hears("fails the check")
    builder.sh("git mv bad change.txt; git commit -qm Mend; rig done --summary Mended")
    reviewer.approve(landed)
    world.row_becomes(landed, state="done")
    cancelled = world.create()
    builder.holds(cancelled, "build")
    builder.commit("unmerged", "x")
    world.rig("queue", "cancel", cancelled)
    dirty, ahead, inhabited, edited, forgotten = (seat.worktree for seat in others)
    others[1].commit("mine", "x")
    until(lambda: not (builder.worktree / "unmerged").exists())
    world.rig("down")
    (dirty / "unsaved").touch()
    (edited / ".env").write_text("changed\n")
    (forgotten / ".git").unlink()
    with subprocess.Popen(["sleep", "600"], cwd=inhabited, env=world.env) as lodger:
        listed = world.json("gc")
        assert builder.worktree.exists()
        applied = world.json("gc", "--apply")
        lodger.kill()
    removed = {entry["name"].split("/")[-1] for entry in applied if entry["action"] == "removed"}
    assert removed == {"dev-builder", "dev-reviewer", "landing", "1", "row-1.log", "shop"}  # The last is a clone.
    assert [entry["action"] == "keep" for entry in listed] == [entry["action"] == "keep" for entry in applied]
    assert all(path.exists() for path in (dirty / "unsaved", ahead / "mine", inhabited, edited, forgotten))
    assert world.git("show", "rig/shop/row/2:unmerged") == "x"
    world.rig("up", "shop")
    assert (builder.worktree / "change.txt").exists()


def test_a_transcript_is_rotated_into_plain_lines_and_survives_a_relaunch(world):
    spin = "yes \"$(printf '\\033[38;2;100;100;100m')\" | tr -d '\\n' | head -c 1140000"
    script = f"seq -f 'early %g' 200; {spin}; echo; read go; echo late; read go"
    world.up({"id": "log", "runtime": "terminal", "command": script})
    seat = Seat(world, "dev-log@shop")
    folder = world.state / "rigs/shop/seats/dev-log"
    until(lambda: (folder / "transcript.json").exists() and not (folder / "transcript.1").exists())
    with world.spawn("transcript", "log", "-f") as follower:
        next(line for line in follower.stdout if "early 200" in line)
        seat.keys("Enter")
        next(line for line in follower.stdout if "late" in line)
        follower.terminate()
    assert sum(path.stat().st_size for path in folder.glob("transcript*")) < 200_000
    expected = [*(f"early {n + 1}" for n in range(200)), "late"]
    assert world.json("transcript", "log", "--grep", "early|late") == expected
    world.rig("launch", "log")
    until(lambda: world.json("transcript", "log", "--grep", "early|late") == expected + expected[:-1])


def test_a_shepherd_is_set_up_like_an_implementer_apart_from_its_roles_own_settings(world):
    with Desk(world, BUILDER | {"model": "small", "effort": "low"}, roles={"shepherd": {"effort": "high"}}) as desk:
        plan = extra_seats.prepare(desk.human, desk.rig, "shepherd", "7", {"role": "shepherd"}, {}, trust=False)
        assert [(seat.runtime, seat.spec.model, seat.spec.effort) for seat in plan.seats] == [
            ("puppet", "small", "high")
        ]
