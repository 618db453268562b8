import re
import signal

import pytest

from tests.support.world import RIG, until


@pytest.mark.slow
def test_the_demo_runs_rows_in_parallel_reworks_one_and_leaves_nothing(world):
    (world.home / ".gitconfig").unlink()
    shown = world.rig("demo", cwd=world.home).stdout
    assert len(re.findall(r"^\w+ Merge row \d", shown, re.M)) == 4
    assert len(re.findall(r"row \d  rejected", shown)) == 1
    assert len(set(re.findall(r"build +(impl-\S+)", shown.split("merged  ")[0]))) > 1
    until(lambda: not world.processes())
    assert list((world.root / "tmp").iterdir()) == []
    assert not world.state.exists()


def test_an_interrupted_demo_leaves_nothing_either(world):
    with world.spawn("demo") as demo:
        next(line for line in demo.stdout if " build " in line and line.startswith("row"))
        demo.send_signal(signal.SIGTERM)
        demo.stdout.read()
    until(lambda: not world.processes())
    assert list((world.root / "tmp").iterdir()) == []


@pytest.mark.slow
def test_a_kept_demo_can_be_explored(world):
    world.rig("demo", "--keep", cwd=world.home)
    assert [row["state"] for row in world.json("queue", "list", "--all")] == ["done"] * 4
    assert "punctuation survives" in world.rig("transcript", "reviewer").stdout
    row = world.json("queue", "create", "--summary", "One more", cwd=world.home)
    world.rig("wait", row["id"], "--timeout", "120s")


@pytest.mark.slow
def test_on_a_terminal_it_offers_the_console(world):
    screen = world.terminal("demo", f"{RIG} demo")
    until(lambda: "Watch it in the console?" in screen())
    world.tmux("send-keys", "-t", "=demo:", "Enter")
    until(lambda: "4 landed" in screen(), seconds=180)
    world.tmux("send-keys", "-t", "=demo:", "q")
    until(lambda: "It has all been cleared away" in screen())
