"""The short cuts that make rig quick must give the same results as the long way."""

import time
from functools import partial

from supervisor.host.home import Home
from supervisor.host.worktree import Worktree
from supervisor.loop import pace
from supervisor.loop.workers import MANY, at_once
from supervisor.model.records import Schedule
from supervisor.seats.site import Site
from tests.support.world import BUILDER, SPINNER, until


def test_writes_that_share_a_commit_are_all_undone_if_one_fails(world):
    with Site(Home(world.state)) as site:
        steps = [partial(site.store.publish, "counted", "human", None, None, None, {})] * MANY
        assert at_once(site.store, [*steps, lambda: 1 / 0]) is None
        assert at_once(site.store, steps[1:]) is None
        assert site.store.events.count_all() == 0
        assert len(at_once(site.store, steps)) == site.store.events.count_all() == MANY


def test_many_seats_each_hear_a_message_once_and_then_doze_until_a_pane_prints_or_work_is_near(world, monkeypatch):
    seats = world.up(BUILDER | {"count": MANY})
    assert all(message["answered_at"] for message in world.json("send", "--all", "hello", "--reply"))
    assert [len(seat.prompts()) for seat in seats] == [1] * MANY
    for seat in seats:
        world.rests(seat)
    world.rig("supervisor", "stop")
    monkeypatch.setattr(pace, "DOZE", 1000)
    with Site(Home(world.state)) as site:

        def dozing(silent):
            monkeypatch.setattr(pace, "SILENT", silent)
            (doze := pace.Doze()).consider(site, site.store.seats.all(), {p.seat: p for p in site.tmux.panes()})
            return doze.lasts(site) and doze

        doze = until(lambda: dozing(0))
        assert not dozing(1000)
        soon = site.store.schedules.add(Schedule("shop", "human", seats[0].name, "hello", next_at=time.time() + 500))
        assert not dozing(0)
        site.store.schedules.delete(soon)
        assert doze.lasts(site)
        seats[0].act(banner=SPINNER)
        until(lambda: not doze.lasts(site))


def test_refs_that_are_read_from_their_files_are_as_git_says(world):
    tree = Worktree(world.repo, world.root / "tree", "tree")
    tree.create(first := world.git("rev-parse", "main"), "side")

    def agrees():
        said = world.git("rev-parse", "HEAD", "main", cwd=tree.path).split()
        branch = world.git("branch", "--show-current", cwd=tree.path) or None
        return [tree.head(), tree.tip("main"), tree.branch()] == [*said, branch]

    assert agrees()
    world.git("pack-refs", "--all")
    assert agrees()
    world.commit({"new": "x"}, tree.path)
    assert tree.head() != first
    assert agrees()
    world.git("symbolic-ref", "refs/heads/alias", "refs/heads/side")
    world.git("symbolic-ref", "HEAD", "refs/heads/alias", cwd=tree.path)
    assert agrees()
    world.git("checkout", "--detach", first, cwd=tree.path)
    assert agrees()
