"""The room, the council's commands and its screen."""

import asyncio
import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest

from supervisor.client.attendance import Attendance
from supervisor.console.council import Composer, CouncilApp
from supervisor.host.home import Home
from supervisor.ops.council import open_session
from tests.support.world import BUILDER, REVIEWER, Puppet, until


def said(world, *options):
    return [(post["sender"].split("@")[0], post["text"]) for post in world.json("room", "log", *options)]


@pytest.mark.slow
def test_only_a_mention_costs_a_turn_and_agents_cannot_talk_for_ever(world):
    builder, reviewer = world.up(BUILDER, REVIEWER, room={"max_turns": 3})
    builder.act(answers={"ping": "@reviewer ping", "": "Fine."})
    reviewer.act(answers={"": "@builder ping"})
    assert "Did you mean builder" in world.refusal("room", "say", "@bilder hello")
    world.rig("room", "say", "The colour is {{ blue }}, says @nobody")
    (reply,) = world.json("room", "say", "@builder how goes it?", "--wait")["replies"]
    assert (reply["sender"], reply["text"]) == (builder.name, "Fine.")
    assert ("The colour is {{ blue }}" in builder.prompts()[0], reviewer.prompts()) == (True, [])
    world.rig("room", "say", "@builder ping", "--wait")
    assert "colour" not in builder.prompts()[1]
    assert all(text in reviewer.prompts()[0] for text in ("colour", "Fine."))
    assert (len(builder.prompts()), len(reviewer.prompts())) == (3, 2)
    assert "their 3 turns" in said(world)[-1][1]
    assert [(room["rig"], room["posts"]) for room in world.json("room", "list")] == [("shop", 9)]
    world.rig("seat", "stop", "reviewer")
    assert "gets this when it starts" in world.rig("room", "say", "@reviewer still there?", "--wait").stdout
    reviewer.act(answers={"": "Back again."})
    world.rig("launch", "reviewer")
    until(lambda: ("dev-reviewer", "Back again.") in said(world))
    assert len(reviewer.prompts("still there?")) == 1


@pytest.mark.slow
def test_the_councils_commands_from_a_pipe(world):
    other = world.make_repo("depot")
    lines = [
        "/finalize",
        "/caucs x",
        "Build a till",
        "/rename The till",
        "/lead scripted-2",
        "/caucus Cash or card?",
        "/draft",
        "/permissions ask",
        "/relay scripted-1",
        f"/project {other}",
        "/resume the till",
        "/help",
        "/quit",
        "never said",
    ]
    done = world.rig("plan", "--research", *["--runtime", "scripted"] * 2, input="\r\n".join(lines), status=1)
    assert all(text in done.stderr for text in ("no draft yet", "Did you mean /caucus", "--resume shop-plan-1"))
    assert all(text in done.stdout for text in ("The lead stays scripted-2", "Review 2 of 2", "scripted-1: ask"))
    assert "never said" not in done.stdout
    folder = world.state / "plans/shop-plan-1"
    assert sorted(path.name for path in folder.glob("review*")) == ["review-1-scripted-1.md", "review-2-scripted-1.md"]
    assert "git blame" in world.json("inbox", "1")["text"]
    assert [(one["name"], one["title"]) for one in world.json("plan", "list")] == [
        ("depot-plan-1", ""),
        ("shop-plan-1", "The till"),
    ]
    assert world.json("ps") == []
    assert "builds nothing" in world.refusal("queue", "create", "--summary", "Early", "--rig", "shop-plan-1")
    assert "no team on" in world.refusal("plan", "approve", "--yes")


@pytest.mark.slow
def test_approving_takes_the_plan_written_last_and_says_what_is_unsettled(world):
    planners = ["--runtime", "scripted"] * 2
    world.rig("plan", *planners, input="A till\n/draft 0\n")
    world.rig("plan", *planners, input="A cart\n/draft 1\n")
    assert "left the plan as it was" in world.rig("plan", "--resume", "shop-plan-2", input="/draft 0\n").stdout
    world.rig("plan", "--resume", "shop-plan-1")
    world.rig("up", "pair", "--runtime", "scripted")
    world.rig("pause")
    shown = world.rig("plan", "approve", "--yes").stdout
    assert all(text in shown for text in ("shop-plan-2/implementation-plan.md", "have not been answered"))
    assert "on the board already" in world.rig("plan", "approve", "--dry-run").stdout


def test_a_planners_stray_change_is_salvaged_so_that_it_reads_the_latest_trunk(world):
    world.rig("plan", "--runtime", "scripted", input="A till\n")
    worktree = Path(world.json("ps", "--nodes", "--rig", "shop-plan-1")[0]["worktree"])
    (worktree / "README").write_text("meddled\n")
    world.commit({"new.txt": "new\n"})
    with world.spawn("plan", "--resume", stdin=subprocess.PIPE) as council:
        try:
            until((worktree / "new.txt").exists)
        finally:
            council.communicate()
    assert len(world.json("salvage", "list", "--rig", "shop-plan-1")) == 1


def test_the_screen_takes_several_lines_shows_text_as_text_and_interrupts(world):
    (world.repo / "rig.yaml").write_text(world.team_file().read_text())
    world.rig("plan", "--runtime", "puppet")
    planner = Puppet(world, "council-puppet@shop-plan-1")
    planner.act(answers={"": "[red]markup[/] <b>tag</b> \x1b[2J"})

    here = Attendance(Home(world.state), "shop-plan-1")

    async def drive():
        app = CouncilApp(Home(world.state), world.repo, here)
        async with app.run_test(size=(80, 24)) as pilot:

            async def shows(text):
                def screen():
                    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())

                async with asyncio.timeout(60):
                    while text not in screen():
                        await pilot.pause(0.05)

            await pilot.press(*"one", "ctrl+j", *"two\\", "enter", *"three", "enter")
            await shows("[red]markup[/] <b>tag</b>")
            assert (planner.prompts("one\ntwo\nthree") != [], app.query_one(Composer).text) == (True, "")
            planner.act(hang=True, heeds=True)
            await pilot.press(*"wait", "enter")
            await shows("● working")
            await pilot.press("escape")
            await shows("Interrupted.")
            await shows("○ idle")
            await pilot.press(*"/nope", "enter")
            await shows("There is no command /nope")
            assert app.query_one(Composer).text == "/nope"

    with mock.patch.dict(os.environ, world.env, clear=True):
        asyncio.run(drive())
    until(lambda: planner.heard("escape"))
    world.look(here.leave)


def test_the_planners_stop_only_when_the_last_screen_leaves(desk):
    human = desk().human
    name = open_session(human, runtimes=["scripted"])
    first = Attendance(human.home, name)
    second = Attendance(human.home, name)
    second.enter(human, "/new")
    second.leave(human)
    assert (human.rig(name).state, human.rig(second.name).state) == ("up", "down")
    first.leave(human)
    assert human.rig(name).state == "down"
