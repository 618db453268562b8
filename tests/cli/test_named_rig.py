"""No command, tool or route takes the name of a rig and then passes over it."""

import os
from contextlib import chdir
from unittest import mock

import click
import pytest
from click.testing import CliRunner

from supervisor.cli import named_rig
from supervisor.cli.root import rig as root
from supervisor.host import spool
from supervisor.loop import seat_requests
from supervisor.mcp.tool_lists import FOR_SEAT, FOR_USER
from supervisor.model.errors import RigError
from supervisor.model.rigs import RigState
from supervisor.model.seats import Launch
from supervisor.ops import asks, messages, schedules, steering
from tests.mcp.test_tools import connect  # noqa: F401
from tests.support.neighbour import add_neighbour
from tests.support.web import Served
from tests.web.test_remote import elsewhere

BUILDER = "dev-builder@shop"
# Counts and cursors, what each rig numbers for itself, and a row that may be any rig's.
NOT_SHARED = {"limit", "since", "before", "last", "tail", "approvals remove number", "rule number", "block on"}
# What a command needs besides its required parameters, or in place of a 1 for each.
LINES = {
    "answer": "1 Yes",
    "approvals add": "--reason Why",
    "approve": "--summary Read",
    "block": "--until 1h",
    "console": "--once",
    "done": "--summary Built",
    "events publish": "deploy.done",
    "guard check": "--read README",
    "plan approve": "PLAN.md",
    "plan sync": "PLAN.md",
    "proof add": "1 --kind speed --verdict pass --summary Quick",
    "queue comment": "1 More",
    "queue create": "--summary New",
    "queue edit": "1 --priority urgent",
    "queue import": "PLAN.md",
    "reject": "--reason defect --summary Wrong",
    "room say": "Hello",
    "schedule add": "--every 1h --summary Again",
    "seat note": "builder Hello",
    "launch": "builder",
    "send": "builder Hello",
    "transcript": "builder",
    "wait": "1 --timeout 1s",
}
SERVES = "mcp"  # It may be started before its rig is, so each of its tools refuses instead.


def commands(command=root, path=()):
    is_group = isinstance(command, click.Group)
    if path and (not is_group or command.invoke_without_command):
        yield " ".join(path), command
    for name in command.list_commands(context := click.Context(command)) if is_group else ():
        yield from commands(command.get_command(context, name), (*path, name))


def takes_rig(command):
    return any("--rig" in one.opts for one in command.params)


def line_for(path, command):
    required = [one for one in command.params if one.required and isinstance(one, click.Argument)]
    return f"{path} {LINES.get(path, ' '.join('1' for _ in required))}"


@pytest.fixture
def team(desk, world):
    """Row, ask, message and schedule 1 are shop's, and there is another rig."""
    team = desk()
    team.create()
    asks.ask(team.acting("dev-reviewer@shop"), "Which?")
    messages.send(team.human, "Hello", "builder")
    schedules.add(team.human, {"every": "1h"}, None, None, {"summary": "Again"}, None)
    (world.repo / "PLAN.md").write_text("- [ ] 1. Add the drawer\n")
    team.store.rigs.add(team.rig._replace(name="other", port=1, state=RigState.DOWN))
    return team


def refusal(team, line, env=None):
    """Run a command that must fail and change nothing."""
    before = team.store.events.newest_id()
    with mock.patch.dict(os.environ, env or team.world.env, clear=True), chdir(team.world.repo):
        done = CliRunner().invoke(root, line.split())
    assert done.exit_code, f"rig {line} was not refused"
    assert team.store.events.newest_id() == before, line
    return str(done.exception) if isinstance(done.exception, RigError) else done.output


def test_every_command_refuses_a_rig_that_there_is_not_or_the_option_itself(team):
    wrong = {}
    for path, command in commands():
        if not takes_rig(command):
            with mock.patch.object(command, "callback") as callback:
                assert f"`rig {path}` takes no --rig" in refusal(team, f"--rig shop {path}")
            callback.assert_not_called()
        elif path != SERVES:
            for line in (f"--rig nowhere {line_for(path, command)}", f"{line_for(path, command)} --rig nowhere"):
                said = refusal(team, line)
                if "There is no rig nowhere" not in said:
                    wrong[line] = said
    assert wrong == {}


def test_every_command_refuses_a_number_of_another_rig(team):
    tried = set()
    for path, command in commands():
        for one in command.params if takes_rig(command) else ():
            if one.type.name == "integer" and not {one.name, f"{path} {one.name}"} & NOT_SHARED:
                assert isinstance(one.type, named_rig.Number), f"Is {one.name} of `rig {path}` some rig's number?"
                given = f"{one.opts[0]} 1" if isinstance(one, click.Option) else "" if one.required else "1"
                line = f"{line_for(path, command)} {given} --rig other"
                assert "1 belongs to shop, not other" in refusal(team, line), line
                tried.add(path)
    assert tried >= {"queue show", "answer", "inbox", "schedule remove", "transcript", "done", "revert"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("queue cancel 1 1 --rig other", "Row 1 belongs to shop, not other"),
        ("queue release 1 --rig other", "Row 1 belongs to shop, not other"),
        ("wait 1 --timeout 1s --rig other", "Row 1 belongs to shop, not other"),
        ("wait 1 --event row.done --timeout 1s --rig other", "Row 1 belongs to shop, not other"),
        ("events --rig other publish deploy.done --row 1", "Row 1 belongs to shop, not other"),
        (f"seat stop {BUILDER} --rig other", f"{BUILDER} belongs to shop, not other"),
        ("seat add dev-third@shop --rig other", "belongs to shop, not other"),
        ("pause shop --rig other", "are two rigs"),
        ("--rig other queue cancel 1 --rig shop", "names both other and shop"),
    ],
)
def test_a_rig_that_is_named_in_two_ways_must_be_the_same(team, line, cause):
    assert cause in refusal(team, line)


# Each names a seat, and is given the rig blog.
SEAT_LINES = [
    "attach {}",
    "capture {}",
    "end {}",
    "events --seat {}",
    "guard check --read README --seat {}",
    "inbox --seat {}",
    "launch {}",
    "queue create --summary New --destination {}",
    "queue list --destination {}",
    "schedule add --every 1h --send {} --text Hello",
    "seat note {} Hello",
    "seat remove {}",
    "seat status {}",
    "seat stop {}",
    "send {} Hello",
    "transcript {}",
    "wait {} --timeout 1s",
]
WRONG_SEATS = {
    BUILDER: "belongs to shop, not blog",
    "dev-builder@nowhere": "belongs to nowhere, not blog",
    "dev-builder@": "no rig after its @",
    "nobody": "There is no seat nobody",
}


def test_no_command_takes_a_seat_of_another_rig_for_the_named_rigs_own(team):
    add_neighbour(team, "blog")
    for seat, cause in WRONG_SEATS.items():
        adding = ["seat add {}", "spawn puppet {}"] if "@" in seat else []
        for line in [*SEAT_LINES, *adding]:
            assert cause in refusal(team, f"{line.format(seat)} --rig blog"), line
    assert "--rig is empty" in refusal(team, "send builder Hello --rig=")


def test_no_route_or_tool_takes_a_seat_of_another_rig_for_the_named_rigs_own(team, world, connect):  # noqa: F811
    add_neighbour(team, "blog")
    before = team.store.events.newest_id()
    tools = connect(world.env)
    with Served(world) as server:
        for seat, cause in WRONG_SEATS.items():
            reads = [f"/api/seats/{seat}?", f"/api/messages?seat={seat}&", f"/api/events?seat={seat}&"]
            replies = [
                server.get(f"{path}rig=blog") for path in (*reads, f"/seats/{seat}?", f"/seats/{seat}/terminal?")
            ]
            replies += [server.post(f"/api/seats/{seat}/{action}?rig=blog") for action in ("start", "stop")]
            replies.append(server.post("/api/messages", {"seat": seat, "text": "Hello", "rig": "blog"}))
            replies.append(server.post("/api/rows", {"summary": "New", "destination": seat, "rig": "blog"}))
            if "@" in seat:
                replies.append(server.post("/api/seats", {"runtime": "puppet", "name": seat, "rig": "blog"}))
            assert [reply.text for reply in replies if reply.status < 400 or cause not in reply.text] == []
            for tool in FOR_USER:
                for field in {"seat", "destination"} & tool.model_fields.keys():
                    required = {name for name, one in tool.model_fields.items() if one.is_required()}
                    if "row" not in required:
                        given = dict.fromkeys(required, "Hello") | {field: seat}
                        assert cause in tools.refusal(tool.called(), rig="blog", **given), tool
        for reply in (
            server.post(f"/api/seats/{BUILDER}/stop?rig="),
            server.post(f"/api/seats/{BUILDER}/stop", {"rig": "blog"}),
            server.post("/api/messages?rig=blog", {"seat": BUILDER, "text": "Hello"}),
            server.post("/api/messages", {"seat": BUILDER, "text": "Hello", "rig": ""}),
            server.post("/api/rigs/shop/room", {"text": "Hello", "rig": "blog"}),
        ):
            assert reply.status == 422
    assert team.store.events.newest_id() == before


def test_a_seats_short_name_never_reaches_another_rig(team):
    add_neighbour(team, "blog")
    team.store.seats.delete(team.context.seat("dev-reviewer@shop"))
    with pytest.raises(RigError, match=r"There is no seat dev-reviewer\. Did you mean dev-reviewer@blog"):
        messages.send(team.acting(BUILDER), "Hello", "dev-reviewer")
    assert messages.send(team.acting(BUILDER), "Hello", "reviewer@blog")[0]["seat"] == "dev-reviewer@blog"


def test_a_row_that_is_held_by_hand_is_not_handed_in_for_another_rig(team):
    steering.claim(team.human, 1, None)
    assert "Row 1, which you own, belongs to shop" in refusal(team, "block --until 1h --rig other")


def test_it_holds_through_a_spool_and_from_another_machine(team, world):
    def serve(path):
        for item in spool.items(folder):
            seat_requests.serve(team.context, BUILDER, item)
        return True

    folder = team.context.home.spool(BUILDER)
    folder.mkdir(parents=True, exist_ok=True)
    team.store.launches.add(Launch("live", BUILDER, "", "asked", 0))
    team.store.seats.update(team.context.seat(BUILDER), launch="live")
    sandboxed = world.env | {"RIG_SPOOL": str(folder), "RIG_LAUNCH_ID": "live", "RIG_HOME": str(world.root / "hidden")}
    with mock.patch.object(spool.wakeup, "poke", serve):
        assert "Row 1 belongs to shop, not other" in refusal(team, "queue hold 1 --rig other", sandboxed)
        assert "Your seat belongs to shop, not other" in refusal(team, "queue claim --rig other", sandboxed)
    with Served(world) as server:
        env = elsewhere(world, server.url, server.token)
        assert "Row 1 belongs to shop, not other" in refusal(team, "queue cancel 1 --rig other", env)
        spawn = {"runtime": "puppet", "name": "helper", "row": 1, "rig": "other"}
        for reply in (
            server.post("/api/seats", spawn),
            server.post("/api/events", {"type": "deploy.done", "row": 1, "rig": "other"}),
            server.get("/api/events?row=1&rig=other"),
            server.post(f"/api/seats/{BUILDER}/stop?rig=other", {}),
        ):
            assert "belongs to shop, not other" in reply.json["error"]
        assert world.json("--rig", "shop", "queue", "cancel", 1, env=env)["state"] == "cancelled"


def test_every_tool_refuses_a_number_of_another_rig(team, world, connect):  # noqa: F811
    words = {"text": "More", "runtime": "puppet", "name": "helper"}
    plain = connect(world.env)
    bound = connect(world.env, rig="other")
    for tool in {*FOR_SEAT, *FOR_USER}:
        assert {"row", "id"} & tool.model_fields.keys() <= tool.numbered.keys(), tool
    for tool in FOR_USER:
        numbers = dict.fromkeys({"row", "id"} & tool.model_fields.keys(), 1)
        if numbers:
            given = numbers | {name: text for name, text in words.items() if name in tool.model_fields}
            assert "1 belongs to shop, not other" in plain.refusal(tool.called(), rig="other", **given)
            assert "1 belongs to shop, not other" in bound.refusal(tool.called(), **given)
    assert bound("queue_show", row=1, rig="shop")["id"] == plain("queue_show", row=1)["id"] == 1
