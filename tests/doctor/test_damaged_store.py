"""A store that is damaged, deleted or put back from a backup."""

import os
from pathlib import Path

import pytest

from supervisor.doctor import damaged_store
from supervisor.host import backups
from supervisor.host.home import Home
from supervisor.ops import storage, up
from supervisor.work import store_recovery
from tests.support.world import BUILDER, running, until

pytestmark = pytest.mark.parametrize("engine", ["sqlite"])


def restore(team, path):
    team.store.database.close()
    done = damaged_store.restore(team.context.home, path)
    team.open()
    assert team.rig.state == "down"  # No seat runs, so restoring must start none.
    up.up(team.human, "shop")
    for seat in team.store.seats.all():
        team.store.seats.update(seat, state="asleep", reconciled=True)
    return done


@pytest.mark.parametrize("strategy", ["merge", "squash"])
def test_rows_that_landed_since_a_backup_are_done_and_other_work_is_found(world, desk, strategy):
    team = desk(land={"strategy": strategy})
    first = team.create()
    begun = team.create()
    backup = storage.backup(team.human, None)["path"]
    team.build(first, {"a": "a"})
    team.approve(first)
    team.settle()
    builder = team.held(begun)
    team.commit(builder, {"b": "b"})
    Path(builder.caller.worktree, "unsaved").write_text("unsaved")
    world.git("branch", "rig/shop/row/7", "rig/shop/row/2")
    world.run("sh", "-ec", "git reset -q --soft HEAD^; git commit -qm Squashed")
    assert restore(team, backup)["landed"] == [first]
    worktree = Path(team.held(begun).caller.worktree)
    assert (team.row(first).state, team.store.assignments.of(first)) == ("done", [])
    assert [(worktree / name).read_text() for name in ("b", "unsaved")] == ["b", "unsaved"]
    assert ["rig/shop/row/7" in ask.text for ask in team.asks()] == [True]
    assert team.create() == 8


def test_another_stores_row_of_the_same_number_is_not_taken_for_ours(world, desk):
    team = desk()
    backup = storage.backup(team.human, None)["path"]
    team.ready([{"a": "a"}])
    team.settle()
    restore(team, backup)
    team.store.database.last_id("rows", -1)
    assert team.create() == 1
    assert (store_recovery.run(team.context), team.row(1).state) == ([], "queued")


def test_a_file_that_is_no_backup_changes_nothing(world, desk):
    desk().create()
    for name, content in (("empty", b""), ("noise", os.urandom(9000))):
        (world.root / name).write_bytes(content)
        assert "Nothing was changed" in world.refusal("store", "restore", world.root / name)
    assert "no sound backup" in world.refusal("store", "restore")
    assert world.row(1)["state"] == "queued"


def test_automatic_backups_are_bounded_and_spare_an_earlier_stores_and_the_users(world):
    home = Home(world.state)
    backups.folder(home).mkdir(parents=True)
    names = ["store-20200101-000000.db", "auto-old-20200101-000000.db"]
    names += [
        f"auto-new-202002{day:02}-{hour}{minute}00.db"
        for day in range(1, 9)
        for hour in (10, 11)
        for minute in (10, 20)
    ]
    for age, name in enumerate(names):
        (backups.folder(home) / name).touch()
        os.utime(backups.folder(home) / name, (age, age))
        backups.thin(home, "new")
    left = [path.name for path in backups.newest_first(home)]
    assert left == [names[position] for position in (-1, -2, -3, -5, -9, 1, 0)]


@pytest.mark.slow
def test_with_a_damaged_store_the_seats_stop_and_its_own_backup_brings_the_queue_back(world):
    (builder,) = world.up(BUILDER)
    row = world.create()
    builder.holds(row, "build")
    builder.commit("work", "work")
    world.rig("supervisor", "stop")
    before = set(world.state.glob("backups/*.db"))
    until(lambda: not any(backups.stamp() in path.name for path in before))
    world.rig("supervisor", "start")
    until(lambda: set(world.state.glob("backups/*.db")) - before)
    pid = builder.status()["pid"]
    for path in world.state.glob("store.db*"):
        with path.open("r+b") as file:
            file.write(os.urandom(path.stat().st_size))
    assert "rig store restore /" in world.refusal("queue", "list")
    assert "rig store restore /" in world.rig("down").stderr
    assert not running(pid)
    assert Path(world.json("store", "restore")["replaced"]).exists()
    world.up(BUILDER)
    world.row_becomes(row, state="active")
    assert (builder.worktree / "work").exists()


@pytest.mark.parametrize("pattern", ["store.db", "store.db*"])
@pytest.mark.slow
def test_deleting_the_store_under_the_supervisor_makes_a_new_start_and_can_be_undone(world, pattern):
    (builder,) = world.up(BUILDER)
    row = world.create("Before")
    builder.holds(row, "build")
    builder.commit("work", "work", then="echo unsaved >unsaved")
    pid = builder.status()["pid"]
    for path in world.state.glob(pattern):
        path.unlink()
    warning = world.rig("up", world.team_file(BUILDER)).stderr
    assert not running(pid)
    pid = builder.status()["pid"]
    world.rig("store", "restore", warning.partition("rig store restore ")[2].split()[0])
    assert not running(pid)
    world.up(BUILDER)
    world.row_becomes(row, summary="Before", state="active")
    assert [(builder.worktree / name).read_text() for name in ("work", "unsaved")] == ["work\n", "unsaved\n"]


@pytest.mark.parametrize("command", ["cp", "mv"])
@pytest.mark.slow
def test_a_backup_can_be_put_in_place_by_hand_after_rig_down(world, command):
    builder, reviewer = world.up()
    row = world.create()
    builder.holds(row, "build")
    backup = world.json("store", "backup")["path"]
    builder.build(row)
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    world.rig("down")
    until(lambda: not (world.state / "store.db-wal").stat().st_size)
    world.run(command, backup, world.state / "store.db")
    assert world.row(row)["stage"] == "build" or command == "mv"  # The supervisor notices a new file by itself.
    world.up()
    assert (world.row(row)["state"], len(world.events("row.started"))) == ("done", 1)
    assert world.json("revert", row)["id"] == row + 1
