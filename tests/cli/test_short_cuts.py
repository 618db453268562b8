"""The short cuts that make rig quick must give the same results as the long way."""

import time
from functools import partial

import pytest

from supervisor.host.git.worktree import Worktree
from supervisor.host.home import Home
from supervisor.loop import intervals
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.notifications import Button
from supervisor.model.schedules import Schedule
from supervisor.opening import open_context
from supervisor.workers import MANY, in_one_transaction
from tests.support.world import BUILDER, SPINNER, until


def test_writes_that_share_a_commit_are_all_undone_if_one_fails(world):
    with open_context(Home(world.state)) as context:
        steps = [partial(context.store.publish, "counted", "human", None, None, None, {})] * MANY
        assert in_one_transaction(context.store, [*steps, lambda: 1 / 0]) is None
        assert in_one_transaction(context.store, steps[1:]) is None
        assert context.store.events.count_all() == 0
        assert len(in_one_transaction(context.store, steps)) == context.store.events.count_all() == MANY


@pytest.mark.slow
def test_many_seats_each_hear_a_message_once_and_then_are_polled_slowly_until_a_pane_prints_or_work_is_near(
    world, monkeypatch
):
    seats = world.up(BUILDER | {"count": MANY})
    assert all(message["answered_at"] for message in world.json("send", "--all", "hello", "--reply"))
    assert [len(seat.prompts()) for seat in seats] == [1] * MANY
    for seat in seats:
        world.rests(seat)
    world.rig("supervisor", "stop")
    monkeypatch.setattr(intervals, "SLOW", 1000)
    with open_context(Home(world.state)) as context:

        def polling_slowly(silent):
            monkeypatch.setattr(intervals, "SILENT", silent)
            polling = intervals.SlowPolling()
            polling.consider(context, context.store.seats.all(), {p.seat: p for p in context.tmux.panes()})
            return polling.continues(context) and polling

        polling = until(lambda: polling_slowly(0))
        assert not polling_slowly(1000)
        soon = context.store.schedules.add(Schedule("shop", "human", seats[0].name, "hello", next_at=time.time() + 500))
        assert not polling_slowly(0)
        context.store.schedules.delete(soon)
        ask = context.store.asks.add(Ask("shop", AskKind.QUESTION, "Which?"))
        button = context.store.buttons.add(Button("shop", "ntfy", ask.id, "yes", "digest", "meaning", time.time()))
        assert not polling_slowly(0)
        context.store.buttons.update(button, is_live=False)
        assert polling.continues(context)
        seats[0].act(banner=SPINNER)
        until(lambda: not polling.continues(context))


def test_refs_that_are_read_from_their_files_are_as_git_says(world):
    tree = Worktree(world.repo, world.root / "tree", "tree")
    first = world.git("rev-parse", "main")
    tree.create(first, "side")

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
