"""`rig diff`."""

import json

import pytest

from supervisor.ops import diffs, rows, stages
from supervisor.rules import patches
from tests.support.landed import land
from tests.support.missions import Mission
from tests.support.world import until
from tests.surface.user import User

LINES = "".join(f"line {number}\n" for number in range(20))


def changed(text):
    return [line for line in text.split("\n") if line[:1] in ("+", "-") and line[:3] not in ("+++", "---")]


def test_a_row_is_shown_while_it_is_built_once_it_is_cancelled_and_after_any_landing(world, desk, mocker):
    mocker.patch.object(diffs, "MAX_DIFF", 500)
    team = desk()
    user = User(world)
    number = team.create()
    assert user.run(f"diff {number}") == ""
    team.commit(team.held(number), {"src/a": "one\n", "b": "two\n"})
    world.commit({"trunk": "moved on\n"})
    assert changed(user.run(f"diff {number}")) == ["+two", "+one"]
    assert changed(user.run(f"diff {number} -- 'sr*'")) == ["+one"]
    assert "2 files changed" in user.run(f"diff {number} --stat")
    rows.cancel(team.human, number)
    (shown,) = user.json(f"diff {number}")
    assert (shown["landed"], shown["files"][0]) == (False, {"path": "b", "added": 1, "removed": 0})

    first = land(team, team.create(mission="till"), {"c": "x\n" * 1000})
    land(team, team.create(), {"between": "another's\n"})
    last = land(team, team.create(mission="till"), {"d": "squashed\n"}, squash=True)
    assert len(changed(user.run(f"diff {first}"))) == 1000
    assert diffs.of_row(team.human, first)["is_cut"]
    assert set(changed(user.run("diff --mission till"))) == {"+x", "+squashed"}
    assert user.run("diff --mission till -- d").startswith(f"Row {last} (landed): A change\n\ndiff --git a/d b/d")


@pytest.mark.parametrize("how", ["merge", pytest.param("rebase", marks=pytest.mark.slow)])
def test_since_the_review_leaves_out_what_the_trunk_brought_in_and_runs_no_program(world, desk, how):
    team = desk()
    world.commit({"long": LINES, ".gitattributes": "* diff=own merge=own\n"})
    number = team.create()
    team.build(number, {"long": LINES.replace("line 1\n", "reviewed\n")})
    assert diffs.whole(team.human, number, since_review=True)["notes"] == [
        "Row 1 has had no review, so all of it is shown."
    ]
    stages.review(team.held(number), None, "Not yet", "defect")
    world.commit({"long": LINES.replace("line 18", "the trunk's"), "other": "the trunk's\n"})
    builder = team.held(number)
    world.git(how, "-q", "main", cwd=builder.caller.worktree)
    assert diffs.of_row(team.human, number, since_review=True)["text"] == ""
    team.commit(builder, {"new": "rework\n"})
    for key in ("diff.own.textconv", "diff.own.command", "diff.external", "merge.own.driver"):
        world.git("config", key, f"touch {world.root}/ran; cat")
    assert changed(User(world).run(f"diff {number} --since-review")) == ["+rework"]
    assert changed(User(world).run(f"diff {number}")) == ["-line 1", "+reviewed", "+rework"]
    assert not (world.root / "ran").exists()


def test_what_a_terminal_would_act_on_is_spelled_out():
    text = "+\x1b]0;title\x07 \x9b2J \u202eevil\rover\tcaf\udce9\r\n"
    assert patches.inert(text) == "+^[]0;title^G <U+009B>2J <U+202E>evil^Mover\tcaf\udce9\r\n"


@pytest.mark.slow
def test_a_terminal_gets_the_users_pager_and_colours_and_a_pipe_a_patch_that_applies(world, desk):
    team = desk()
    number = land(team, team.create(), {"a": "--- plain\r\n"})
    noisy = land(team, team.create(), {"b": "\x1b[2Jloud\n"})
    world.git("config", "pager.diff", f"tee {world.root}/paged")
    world.git("config", "color.diff.new", "blue")
    screen = world.terminal("user", f"{world.rig_program} diff {noisy}; echo ended")
    until(lambda: "ended" in screen())
    assert "\x1b[34m+^[[2Jloud\x1b[m" in (world.root / "paged").read_text()
    assert "\x1b[2J" in json.loads(world.rig("diff", noisy, "--json").stdout)[0]["text"]
    world.run("sh", "-c", f"{world.rig_program} diff {number} | git apply --reverse")
    assert not (world.repo / "a").exists()


@pytest.mark.slow
def test_a_mission_on_a_branch_is_shown_once_before_and_after_it_lands(world, desk):
    team = desk()
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"})
    world.commit({"news": "the trunk's\n"})
    assert changed(User(world).run("diff --mission Till")) == ["+opens"]
    till.finish(2, {"bell": "rings\n"})
    till.land(till.opened("whole"))
    assert changed(User(world).run("diff --mission Till")) == ["+rings", "+opens"]
