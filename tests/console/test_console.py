"""The console under Textual's pilot, on a real store; and its smaller relatives in real terminals."""

import asyncio
import io
import re
import time

import pytest
from rich.console import Console

from supervisor.console.app import FleetApp
from supervisor.console.council import prose
from supervisor.console.layouts import MAIN
from supervisor.console.themes import THEMES
from supervisor.demo import sample_data
from supervisor.host import files
from supervisor.host.home import Home
from supervisor.inbox import asks
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.seats import ContextUsage, Quota, SeatState
from supervisor.model.usage import Usage
from supervisor.opening import open_context
from supervisor.ops import gates
from supervisor.session import Session
from tests.support.world import BUILDER, PATIENCE, RIG, until

NASTY = "[bold red]x[/] \x1b]0;title\x07\x1b[2J{y} $z"


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    async def shows(self, *texts):
        deadline = time.monotonic() + PATIENCE
        while True:
            await self.app.settled(self.pilot)
            screen = "\n".join(strip.text for strip in self.app.strips())
            if all(re.search(text, screen) for text in texts):
                return screen
            assert time.monotonic() < deadline, screen

    async def types(self, text):
        await self.pilot.press(*({"\n": "enter", "\t": "tab", "\x1b": "escape"}.get(key, key) for key in text))


def drive(world, script, size=(80, 24), **options):
    async def run():
        async with FleetApp(Home(world.state), world.repo, **options).run_test(size=size, notifications=True) as pilot:
            await script(Driver(pilot))

    asyncio.run(run())


@pytest.mark.parametrize("size", [(80, 24), (176, 50)])
@pytest.mark.slow
def test_each_view_shows_what_the_store_holds_and_follows_it(world, desk, size):
    team = desk(land={"risky": "pay"})
    team.ready([{"first": "1\n"}])
    team.settle()
    risky = team.create("Take payments", mission="Till")
    team.build(risky, {"pay": "by card\n"}, blast_radius="Small")
    team.approve(risky)
    team.settle()
    team.held(team.create("Paint it"))
    builder = team.context.seat("dev-builder@shop")
    gauge = ContextUsage(63, quota={"5h": Quota(71, time.time() + 9000)})
    team.store.seats.update(builder, usage=gauge)
    team.store.usage.add(Usage(time.time(), "shop", builder.name, None, 1200, 0, 300, 2.5))

    async def script(console):
        await console.shows("1 approval", r"1 landed  1\.5k tokens · \$2\.50", r"Till.*0/1", "supervisor is down")
        await console.types("d")
        await console.shows("Take payments", r"build +● dev-builder", "✓ review", r"\+by card", "worked")
        await console.types("\x1b2")
        await console.shows(r"shop +1 ask", "1 blocked", r"implementer.* 1/1", r"review +✓ 2", r"row\.started")
        await console.types("3")
        await console.shows(r"dev-builder .*z asleep .* 63% .* 3 ")
        await console.types("\n")
        await console.shows("row 3 at build Paint it", "context .* 63%", "It has printed nothing")
        files.write(team.context.home.transcript(builder.name), "compiling\r\n")
        await console.shows("compiling")
        await console.types("4")
        await console.shows("BUILD +REVIEW +LAND", r"rows here +1 +0 +1", r"median time +\d+s", r"3 Paint it +●")
        team.create("Came later")
        await console.shows(r"4 Came later +○")
        await console.types("5")
        await console.shows(r"1\.5k +peak", r"\$2\.50 +peak", "puppet 5h", "71%", "None runs", "memory")
        await console.types("?")
        await console.shows("Help", ":answer ID TEXT")

    drive(world, script, size)


def test_what_agents_wrote_shows_as_text_and_read_only_changes_nothing(world, desk):
    team = desk()
    number = team.create()
    team.held(number)
    team.store.rows.update(team.row(number), summary=NASTY)
    seat = team.store.seats.update(team.context.seat("dev-builder@shop"), state=SeatState.FAILED, reason=NASTY)
    ask = asks.raise_ask(team.store, Ask("shop", AskKind.QUESTION, NASTY, seat=seat.name, row_id=number))
    files.write(team.context.home.transcript(seat.name), "\x1b[31m[b]red[/b]\x1b[0m\x1b]52;c;eA==\x07\r\n")

    async def script(console):
        for keys, text in (*((key, "[bold red]x[/]") for key in "1d234"), (":seat builder\n", "[b]red[/b]")):
            await console.types(keys)
            assert not re.search(r"[\x1b\x07]|eA==", await console.shows(re.escape(text)))
        before = team.store.events.newest_id()
        await console.types(f"1\n:answer {ask.id} yes\n\x1b:pause shop\n\x1b3m")
        await console.shows("This console is read-only")
        assert team.store.events.newest_id() == before

    drive(world, script, (176, 50), read_only=True)


@pytest.mark.slow
def test_an_approval_is_answered_in_place_and_the_row_lands(world):
    world.rig("up", world.team_file(land={"approval": True}), "--runtime", "scripted")
    number = world.create("Add a till", "--body", "```scripted-build\necho scripted >till\n```")

    async def script(console):
        await console.shows(r"1 approval", r"\[approve\]", r"\+.*scripted")
        await console.types("\nyes but wait\n")
        await console.shows("Ask 1 is still open", ":answer 1 yes but wait")
        await console.types("\x1b\nap\t\n")
        await console.shows("Nothing needs you", "1 landed")
        await console.types("3mhello there\n")
        await console.shows("The message is queued")
        await console.types(":theme pa\t\n")

    drive(world, script, (120, 40))
    assert world.row(number)["state"] == "done"
    until(lambda: "hello there" in world.rig("transcript", "builder").stdout)
    assert FleetApp(Home(world.state), None).frame((80, 24))
    assert Home(world.state).theme.read_text() == list(THEMES)[1]


@pytest.mark.slow
def test_the_demo_fleet_needs_no_team_and_every_view_fits(world):
    for view in MAIN:
        lines = world.rig("console", "--demo", "--once", "--size", "80x24", "--view", view).stdout.splitlines()
        assert (len(lines), max(map(len, lines)), "2 asks" in lines[0]) == (24, 80, True)
    assert not world.state.exists()
    assert "There is no rig yet" in world.rig("console", "--once").stdout
    assert "--once" in world.refusal("console")
    assert "80x24" in world.refusal("console", "--once", "--size", "big", status=2)


def test_in_a_terminal_fast_typing_goes_to_the_bar_and_no_color_is_honoured(world):
    (builder,) = world.up(BUILDER)
    screen = world.terminal("console", f"NO_COLOR=1 {RIG} console")
    until(lambda: "1 idle" in screen())
    assert not re.search(r"\x1b\[[\d;]*\b([34][0-8]|9\d)[;m]", screen("-e"))
    world.tmux("send-keys", "-t", "=console:", ":send builder a quick test", "Enter")
    builder.hears("a quick test")


def test_the_status_lines_and_the_watched_table_follow_a_row(world):
    assert world.rig("ps", "--statusline").stdout == "rig: down\n"
    builder, _ = world.up()
    screen = world.terminal("watch", f"{RIG} ps --nodes --watch")
    until(lambda: re.search(r"dev-builder@shop .* idle +- ", screen()))
    builder.holds(world.create("Mind #(touch x) #[fg=red]"), "build")
    until(lambda: re.search(r"dev-builder@shop .* idle +1 ", screen()))
    until(lambda: world.rig("ps", "--statusline").stdout == "rig: 2 idle, 1 row\n")
    seen = world.terminal("attached", f"env -u TMUX {RIG} attach builder")
    until(lambda: re.search(r"implementer.*row 1.*idle", seen().splitlines()[-1]))


def test_the_shell_is_offered_seats_rigs_rows_and_templates(world, desk):
    desk().create()
    script = 'eval "$(rig completion bash)"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rig_completion rig'
    world.install("rig", RIG)

    def offered(*words):
        return world.run("bash", "-c", f'{script}; echo "${{COMPREPLY[@]}}"', "bash", "rig", *words).stdout.split()

    assert offered("attach", "dev-b") == ["dev-builder"]
    assert offered("queue", "show", "") == ["1"]
    assert offered("ps", "--rig", "") == offered("--rig", "") == ["shop"]
    assert offered("send", "b") == ["builder"]
    assert offered("up", "s") == ["shop", "small"]
    assert offered("cons") == ["console"]


def test_the_council_shows_code_as_it_was_written():
    said = "`List<Card>` in __init__.py, <b>a*b*c</b>\n**next** line\n```\nif a < b:\n```"
    paper = Console(width=80, record=True, file=io.StringIO())
    paper.print(prose(said))
    lines = [line.strip() for line in paper.export_text().split("\n") if line.strip()]
    assert lines == ["List<Card> in __init__.py, <b>a*b*c</b>", "next line", "if a < b:"]


def test_the_demo_fleets_reviews_would_pass_the_gate():
    with sample_data.fleet() as home, open_context(home) as context:
        landing = [
            row for rig in context.store.rigs.all() for row in context.store.rows.open(rig.name) if row.stage == "land"
        ]
        shown = [gates.show(Session(context, None), row.id) for row in landing]
    assert all(row.routing.author_family and row.authors for row in landing)
    assert {gate["verdict"] for one in shown for gate in one if gate["gate"] == "review"} == {"pass"}
