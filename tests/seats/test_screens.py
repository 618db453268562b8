"""Screens that rig does not know, and words that only look like a spinner or a dialog."""

import itertools
import time

import pytest

from supervisor.host import spool
from supervisor.host.home import Home
from supervisor.host.tmux import Pane
from supervisor.model.seats import Launch, LaunchCause
from supervisor.rules.screen import Screen
from supervisor.seats import observe
from tests.support import disks
from tests.support.world import BUILDER, DIALOG, until


@pytest.mark.slow
@pytest.mark.parametrize(("acts", "state"), [({"banner": DIALOG}, "needs_input"), ({"prompt": "menu>"}, "unknown")])
def test_a_screen_that_stays_gets_no_key_but_a_resume_and_then_the_row_moves_on(world, acts, state):
    builder, second = world.up(BUILDER, BUILDER | {"id": "second"})
    row = world.create("Hard", "--destination", "builder")
    builder.holds(row, "build")
    world.rests(builder)
    (builder.worktree / "half").write_text("done\n")
    heard = len(builder.prompts())
    builder.act(**acts)
    builder.becomes(state)
    world.limit(stuck_after=5)
    assert builder.starts(2)["resumed"] == builder.starts(1)["conversation"]
    if state == "unknown":
        builder.act(banner=DIALOG)  # One that never shows its input box would take minutes to be given up on.
    second.holds(row, "build")
    assert builder.nudges()[:2] == ["relaunch", "hand_over"]
    assert len(world.json("asks", "--all")) <= 1 + (state == "unknown")
    assert (second.worktree / "half").read_text() == "done\n"
    assert (builder.heard("stray"), builder.heard("escape"), len(builder.prompts())) == ([], [], heard)


@pytest.mark.slow
def test_a_resume_clears_a_screen_and_the_seat_goes_on(world):
    (builder,) = world.up(BUILDER)
    builder.holds(world.create(), "build")
    world.rests(builder)
    builder.act(prompt="menu>", only=builder.starts(1)["pid"])
    builder.becomes("unknown")
    world.limit(stuck_after=4)
    builder.hears("your terminal showed a dialog or a menu")
    assert builder.nudges()[0] == "relaunch"


@pytest.mark.parametrize("words", ["thinking for yourself is good", "It will say Proceed? and then go on"])
def test_an_answer_with_the_words_of_a_spinner_or_a_dialog_leaves_the_seat_idle(world, words):
    (seat,) = world.up(BUILDER)
    seat.act(shows=words, answers={"tell": words} if "Proceed" in words else {})
    seat.send("tell me", "--wait")
    until(lambda: words in seat.screen())
    assert seat.send("and then", "--wait")["state"] == "delivered"
    assert len(seat.heard("start")) == 1


@pytest.mark.slow
def test_a_runtime_that_promises_hooks_and_calls_none_is_stopped_and_its_mail_kept(world):
    (seat,) = world.up(BUILDER)
    seat.act(mute=True)
    sent = seat.send("hello")
    assert "hooks: true" in seat.becomes("failed", "hooks do not fire")["reason"]
    world.ask("failed")
    assert world.json("inbox", sent["id"])["state"] == "queued"


@pytest.mark.slow
def test_a_seat_whose_first_reports_met_a_full_disk_is_launched_again_and_not_given_up(world):
    with disks.small(world.state):
        (seat,) = world.up(BUILDER)
        seat.act(mute=True)  # For as long as it takes to fill the disk at the right moment.
        sent = seat.send("hello")
        until(lambda: seat.prompts("hello"))
        with disks.filled(world.state):
            time.sleep(3)  # The outage itself.
        seat.act()
        seat.starts(2)
        until(lambda: world.json("inbox", sent["id"])["state"] == "delivered")
        assert world.events("seat.failed") == []


@pytest.mark.slow
@pytest.mark.parametrize("hook", ["rig hook idle", 'echo {} | sh "$RIG_SCRATCH/../hook.sh"'], ids=["command", "script"])
def test_so_is_one_whose_disk_was_full_only_while_the_supervisor_was_not_looking(world, hook):
    with disks.small(world.state):
        (seat,) = world.up(BUILDER)
        seat.act(mute=True)
        sent = seat.send("hello")
        until(lambda: seat.prompts("hello"))
        with world.supervisor_stilled(), disks.filled(world.state):
            world.run("sh", "-c", hook, env=seat.env, status=None)
        seat.act()
        seat.starts(2)
        until(lambda: world.json("inbox", sent["id"])["state"] == "delivered")
        assert world.events("seat.failed") == []
        assert not spool.has_lost_an_item(Home(world.state).spool(seat.name))  # Or the excuse would last for ever.


def test_a_busy_screen_is_read_again_only_now_and_then_unless_it_shows_a_dialog(desk, mocker):
    team = desk()
    seat = team.context.seat("dev-builder@shop")
    launch = Launch("one", seat.name, "", LaunchCause.ASKED, 0)
    lines = ["thinking for 1s"]
    tmux = mocker.Mock()
    tmux.screens.side_effect = lambda panes: {pane.launch: Screen(tuple(lines)) for pane in panes}
    context = mocker.Mock(tmux=tmux, store=team.store)
    watcher = observe.Watcher()
    printed_at = itertools.count()

    def shown(left_to_work):
        pane = Pane("%1", 1, 2, False, "", False, False, 0, next(printed_at), seat.name, launch.id)
        return watcher.look(context, [(seat, launch, pane)], left_to_work)[0].screen.text

    mocker.patch.object(observe, "GLANCE_EVERY", 3600)
    assert shown({seat.name}) == "thinking for 1s"
    lines[:] = ["Proceed? [y/n]"]
    assert (shown({seat.name}), shown(())) == ("thinking for 1s", "Proceed? [y/n]")
    lines[:] = ["thinking for 2s"]
    assert shown({seat.name}) == "thinking for 2s"
    lines[:] = ["thinking for 9s"]
    mocker.patch.object(observe, "GLANCE_EVERY", 0)
    assert shown({seat.name}) == "thinking for 9s"
