"""Rewriting and renaming the trunk, and moving the repository."""

import shutil
from pathlib import Path

import pytest

from supervisor.model.errors import RigError
from supervisor.ops import up
from supervisor.work import audit

LINES = "".join(f"line {number}\n" for number in range(20))
THREE = [{"a": "first\n"}, {"text": LINES.replace("line 3", "the second row")}, {"c": "third\n", "d": "third\n"}]
UPSTREAM = "git switch -qc upstream start; {}; git add -A; git commit -qm Theirs; git switch -q main"
PULL = "git pull -q --rebase . upstream"
SQUASH = "git reset -q --soft start; git commit -qm Everything"
EDIT = "echo other >a; git commit -qam Edit"


def landed(world, desk, **settings):
    world.commit({"text": LINES})
    world.git("tag", "start")
    team = desk(**settings)
    team.ready(THREE)
    team.settle()
    return team


def audited(team):
    """The asks after an audit by a supervisor that has just started."""
    audit.run(team.context, team.rig, {})
    return [ask.text for ask in team.asks()]


@pytest.mark.slow
def test_a_rewrite_that_keeps_the_work_raises_no_ask(world, desk):
    team = landed(world, desk)
    world.git("tag", "landed")
    settle = "echo settled >a; git add a; GIT_EDITOR=: git rebase --continue"
    for habit in (
        f"{UPSTREAM.format('echo theirs >theirs')}; {PULL}",
        f"{UPSTREAM.format('git mv text renamed')}; {PULL}",
        f"{UPSTREAM.format('echo theirs >a')}; {PULL} || ({settle})",
        f"{UPSTREAM.format('echo theirs >theirs')}; {PULL}; {EDIT}; {SQUASH}",
        f"{SQUASH}; {EDIT}; git reflog expire --expire=now --all",
        f"{SQUASH}; git revert --no-edit HEAD; git reflog expire --expire=now --all",
        f"{EDIT}; git mv c renamed; git commit -qm Rename; {SQUASH}",
        "git rm -q d; echo better >c; git commit -qa --amend -m Reworded",
        "git reset -q --soft start",
    ):
        world.run("sh", "-ec", habit)
        team.store.database.query("DELETE FROM events WHERE type = 'row.mended'")
        assert audited(team) == [], habit
        world.run(
            "sh", "-c", "git reset -q --hard landed; git branch -D upstream; git reflog expire --expire=now --all"
        )
        world.run("sh", "-ec", "git reset -q --hard start; git reset -q --hard landed")


def test_what_was_found_after_a_rewrite_outlasts_gits_memory(world, desk):
    team = landed(world, desk)
    team.sweep(2)
    world.run("sh", "-ec", SQUASH)
    assert audited(team) == []
    world.run("sh", "-ec", f"{EDIT}; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert audited(team) == []


@pytest.mark.parametrize("strategy", ["merge", "squash"])
@pytest.mark.slow
def test_rows_that_are_lost_together_get_one_ask_whose_advice_brings_back_only_them(world, desk, strategy):
    team = landed(world, desk, land={"strategy": strategy})
    world.commit({"mistake": "mistake\n"})
    world.git("reset", "-q", "--hard", team.row(1).landing.merged)
    world.commit({"text": LINES + "mine\n"})
    (text,) = audited(team)
    assert text.startswith("Rows 2 (A change), 3 (A change) landed, but main no longer has them.")
    assert audited(team) == [text]
    world.run("sh", "-ec", text.partition("run this on main: ")[2])
    assert (world.on_trunk("d"), world.on_trunk("mistake")) == ("third", None)
    assert audited(team) == []


def test_a_dropped_row_is_lost_though_something_else_now_stands_in_its_lines(world, desk):
    team = landed(world, desk)
    world.git("reset", "-q", "--hard", team.row(2).landing.merged)
    world.commit({"c": "unrelated\n", "d": "unrelated\n", "e": "unrelated\n"})
    (text,) = audited(team)
    assert text.startswith("Row 3 ")


@pytest.mark.parametrize("how", ["up", "at the last moment", "down", "down, and in the file"])
def test_rows_follow_a_renamed_trunk(world, desk, how):
    team = desk()
    (done,) = team.ready([{"a": "a"}])
    team.settle()
    (ready,) = team.ready([{"b": "b"}])
    queued = team.create()
    world.git("branch", "master", "main^")
    world.git("branch", "-m", "main", "first")
    world.git("branch", "-m", "first", "trunk")
    world.git("branch", "-c", "trunk", "copy")
    if how == "up":
        team.sweeper.rig_sweep.row_audits.watch_trunk(team.rig)
        team.workers.queued.pop()(team.context)
        assert team.rig.rules.trunk == "trunk"
    elif how != "at the last moment":
        up.up(team.human, str(world.team_file(**({"trunk": "trunk"} if "file" in how else {}))))
    team.settle()
    assert [team.row(number).base for number in (done, ready, queued)] == ["trunk"] * 3
    assert (world.git("show", "trunk:b"), team.row(queued).problems.last_error, team.events("ask.raised")) == (
        "b",
        "",
        [],
    )
    assert up.up(team.human, str(world.team_file()))["trunk"] == "trunk"


@pytest.mark.parametrize("word", ["file", "rig", None])
def test_a_moved_repository_carries_on(world, desk, word):
    library = world.make_repo("library", {"value": "value\n"})
    world.git("config", "--global", "protocol.file.allow", "always")
    world.run("sh", "-ec", f"git submodule add -q {library} lib; git commit -qm Lib")
    team = desk()
    (ready,) = team.ready([{"a": "a"}])
    team.sweeper.rig_sweep.landings.sweep, sweep = lambda *_: None, team.sweeper.rig_sweep.landings.sweep
    worktree = Path(team.held(team.create()).caller.worktree)
    world.run("sh", "-ec", "git submodule update -q --init; echo work >unsaved; echo work >lib/value", cwd=worktree)
    (world.root / "projects").mkdir()
    world.repo = team.human.folder = world.repo.rename(world.root / "projects/store")
    for _ in range(2):
        shown = up.up(team.human, {"file": str(world.team_file()), "rig": "shop"}.get(word))
        assert (shown["name"], shown["repo"]) == ("shop", str(world.repo))
    assert world.git("status", "--porcelain", cwd=worktree).split() == ["M", "lib", "??", "unsaved"]
    assert world.git("status", "--porcelain", cwd=worktree / "lib") == "M value"
    team.sweeper.rig_sweep.landings.sweep = sweep
    team.settle()
    assert (team.row(ready).state, world.on_trunk("a")) == ("done", "a")


def test_a_copy_or_a_clone_is_not_a_move(world, desk):
    team = desk()
    original = world.repo
    shutil.copytree(original, world.root / "copy/shop")
    world.git("clone", "-q", original, world.root / "clone/shop")
    with pytest.raises(RigError, match="already a rig shop"):
        up.up(team.human, str(world.team_file()), repo=str(world.root / "copy/shop"))
    original.rename(world.root / "away")
    with pytest.raises(RigError, match="already a rig shop"):
        up.up(team.human, str(world.team_file()), repo=str(world.root / "clone/shop"))
    assert team.rig.repo == str(original)
