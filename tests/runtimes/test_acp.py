"""The protocol's odd corners, with an agent that has no model."""

import json
import subprocess
import sys
import tomllib

import pytest
from acp import schema

from supervisor import runtimes
from supervisor.host.home import Home
from supervisor.model.seats import Seat as SeatRecord
from supervisor.model.settings import SeatSpec
from supervisor.runtimes.acp import kimi
from supervisor.runtimes.acp.journal import Tokens
from supervisor.runtimes.acp.pane.calls import Call
from supervisor.runtimes.input_box import Editor, Key
from tests.support.world import ROOT, Seat, until

COMMAND = [sys.executable, str(ROOT / "tests/support/acp_agent.py")]
BUILDER = {"id": "builder", "runtime": "acp", "command": COMMAND, "guard": "off"}


@pytest.fixture
def start(world):
    def start(*oddities, member=None, **settings):
        world.rig("up", world.team_file(BUILDER | {"args": list(oddities)} | (member or {}), **settings))
        return Seat(world, "dev-builder@shop")

    return start


def answer(seat, text):
    return seat.send(text, "--reply")["answer"]


def told(seat):
    return json.loads(answer(seat, "do tell"))


@pytest.mark.parametrize(
    "usage",
    [
        {"inputTokens": 3260, "cachedReadTokens": 800, "cachedWriteTokens": 60, "totalTokens": 3280},
        {"inputTokens": 2400, "cachedReadTokens": 800, "cachedWriteTokens": 60, "totalTokens": 3280},
        {"inputTokens": 2460, "cachedReadTokens": 800, "totalTokens": 3280},
        {"inputTokens": 3260, "cachedReadTokens": 800},
    ],
)
def test_each_meaning_of_input_tokens_gives_the_same_count(usage):
    assert Tokens.reported(usage | {"outputTokens": 20}) == Tokens(2460, 800, 20)


def test_a_running_total_counts_what_it_has_grown_by():
    assert Tokens(30, 5, 3).since(Tokens(10, 5, 1)) == Tokens(20, 0, 2)
    assert Tokens(4, 0, 1).since(Tokens(10, 5, 1)) == Tokens(4, 0, 1)


@pytest.mark.parametrize(
    ("command", "is_guarded"),
    [
        ("claude-agent-acp", True),
        ("/opt/bin/copilot --acp", True),
        ("npx -y @agentclientprotocol/claude-agent-acp@0.117.1", True),
        ("ssh far claude-agent-acp", False),
        ("my-agent --like copilot", False),
        ("cursor-agent acp", False),
    ],
)
def test_an_agent_is_known_only_by_its_own_program(command, is_guarded):
    seat = SeatRecord("", "", "", "", "", "acp", "", SeatSpec(command=tuple(command.split())))
    assert (runtimes.of(seat).guard_problem() is None) == is_guarded


@pytest.mark.parametrize(
    ("command", "is_plain"),
    [
        ("rig done --summary 'It costs $5; really'", True),
        ('rig ask "Which one?"', True),
        ("rig next; rm x", False),
        ('rig ask "$(cat notes)"', False),
        ("rig next\nrm x", False),
        ("rig next >file", False),
        ("rigged", False),
    ],
)
def test_only_a_plain_rig_command_needs_no_permission(command, is_plain):
    call = Call()
    call.take(schema.ToolCallUpdate(tool_call_id="1", kind="execute", raw_input={"command": command}))
    assert call.is_rig_command == is_plain


@pytest.mark.parametrize(
    "theirs",
    ["", "hooks = []\n[a]\nb = 1", 'hooks = [\n{event = "Stop", command = "x"}\n]', '[[hooks]]\nevent = "Stop"'],
)
def test_kimis_hook_joins_the_users_own(theirs):
    before = tomllib.loads(theirs).get("hooks", [])
    after = tomllib.loads(kimi.with_hooks(theirs, [("^(Bash)$", "sh '/é \"x\"/😀'")]))["hooks"]
    after.remove({"event": "PreToolUse", "matcher": "^(Bash)$", "command": "sh '/é \"x\"/😀'"})
    assert after == before


def test_a_patch_is_recorded_as_an_edit_of_its_files():
    call = Call()
    patch = "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Delete File: b.txt\n*** End Patch"
    call.take(schema.ToolCallUpdate(tool_call_id="1", kind="edit", raw_input=patch))
    assert call.action == ("edit", "a.txt\nb.txt")


def test_esc_is_told_from_the_start_of_a_sequence():
    editor = Editor()
    keys = [b"a\x1b[A", b"\x1b", b"b\x1b", b"[200~c\nd\x1b[201~\r"]
    assert [list(editor.feed(data)) for data in keys] == [[], [Key.ESCAPE], [], ["abc\nd"]]


def test_the_usual_keys_erase_and_end_the_agent_only_on_an_empty_line():
    typed = b"wrong\x03one two  \x17thre\x04ee\x08\r\x17\x03"
    assert list(Editor().feed(typed)) == ["one three", Key.QUIT]


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("helo\x1b[Dl", "hello"),
        ("helo\x1bODl\x1bOC!", "hello!"),
        ("b\x1b[1~a\x1b[4~c\x1b[H<\x1bOF>", "<abc>"),
        ("b\x01\x1b[D\x7fa\x05\x1b[C\x1b[3~c", "abc"),
        ("aéxb\x1b[D\x7f\x1b[H\x1b[3~", "éb"),
        ("one three\x1bbtwo \x1b[H\x1b[1;5C,", "one, two three"),
        ("one two three\x1b[1;5D\x17", "one three"),
        ("a\x1b[A\x1bOB\x1bOP\x1bx\x1b[5~\x1b[1;2Db", "ab"),
        ("ad\x1b[D\x1b[200~b\x01\x1b[D\x15\nc\x1b[201~", "ab\ncd"),
        ("\x1b[200~5\u00a0km 👩\u200d💻\x1b[201~", "5\u00a0km 👩\u200d💻"),
    ],
)
def test_keys_that_move_the_cursor_neither_type_nor_cancel_the_turn(typed, sent):
    assert list(Editor().feed(f"{typed}\r".encode())) == [sent]


def test_a_long_line_is_shown_around_its_cursor():
    editor = Editor()
    shown = []
    for keys in (b"0123456789", b"\x1b[D", b"\x1b[D" * 4, b"\x1b[H"):
        assert list(editor.feed(keys)) == []
        shown.append(editor.line.drawn(4))
    assert shown == ["6789", "678\x1b79\x1b8", "34\x1b756\x1b8", "\x1b70123\x1b8"]


def test_everyday_commands_do_not_import_the_sdk():
    script = "import sys, supervisor.ops.up, supervisor.cli.main, supervisor.loop.sweep; sys.exit('acp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.slow
def test_a_team_file_must_say_how_an_unknown_agent_is_started_and_contained(world):
    def problems(member, *options, **settings):
        done = world.rig("up", world.team_file({"id": "builder", **member}, **settings), *options, status=None)
        return done.stderr

    def planned(member, *options, **settings):
        team = world.team_file({"id": "builder", **member}, **settings)
        plan = world.json("up", team, "--dry-run", *options)
        return [seat["runtime"] for seat in plan["seats"]]

    assert "needs the command" in problems({"runtime": "acp"})
    assert "`sandbox: true`, or accept that with `guard: off`" in problems({"runtime": "acp", "command": COMMAND})
    assert "npm install -g @qwen-code/qwen-code" in problems({}, "--runtime", "qwen-code")
    assert "command is for" in problems({"runtime": "copilot", "command": "copilot"})
    assert planned({"runtime": "claude"}, "--runtime", "acp", defaults={"command": COMMAND}, guard="off") == ["acp"]
    assert planned({"runtime": "scripted"}, defaults={"command": COMMAND}) == ["scripted"]

    own = {"goose": {"command": ["cat"], "screen": {"ready": "^$"}}}
    team = world.root / "own.yaml"
    pods = [{"id": "dev", "members": [{"id": "builder", "runtime": "goose"}]}]
    team.write_text(json.dumps({"check": "none", "runtimes": own, "defaults": {"command": COMMAND}, "pods": pods}))
    assert world.json("up", team)["seats"][0]["allowed"] == "may do whatever its command allows"
    assert "`guard: off`" in world.refusal("spawn", "acp", "extra")


@pytest.mark.slow
def test_it_builds_and_reviews_by_a_rows_scripts_and_can_be_spawned(world):
    members = {"id": "builder", "runtime": "acp"}, {"id": "reviewer", "runtime": "acp"}
    world.rig("up", world.team_file(*members, defaults={"command": COMMAND}, guard="off"))
    row = world.create("Greet", "--body", "```scripted-build\necho hello >hello.txt\n```")
    world.rig("wait", row, "--timeout", "60s")
    assert world.on_trunk("hello.txt") == "hello"
    assert world.json("spawn", "acp", "extra", "--prompt", 'do say "Hi"', "--wait")["answer"] == "Hi"


@pytest.mark.slow
def test_a_command_may_name_files_in_the_users_home(world, start):
    member = {"command": "~/agent ~/agent.py"}
    assert "agent is not on the PATH" in world.refusal("up", world.team_file(BUILDER | member))
    (world.home / "agent").write_text(f'#!/bin/sh\nexec {COMMAND[0]} "$@"\n')
    (world.home / "agent").chmod(0o755)
    (world.home / "agent.py").symlink_to(COMMAND[1])
    assert answer(start(member=member), 'do say "Hi"') == "Hi"


@pytest.mark.slow
def test_garbage_huge_lines_and_escapes_stay_text(world, start):
    seat = start()
    assert answer(seat, "do garbage") == "Still here."
    assert answer(seat, "do huge") == "That was long."
    lookalikes = "\x1b]0;new title\x07\x1b[2J\x1b[?2004l\n(working) \nAllow it? Type y or n, then Enter: \nacp> "
    assert "(working)" in answer(seat, f"do say {json.dumps(lookalikes)}")
    seat.becomes("idle", "ready")
    assert "Still here." in seat.screen()
    assert world.tmux("display", "-p", "-t", f"={seat.name}:", "#{pane_title}").strip() != "new title"
    assert answer(seat, 'do say "one"\ntwo') == "one"
    assert (world.events("seat.needs_input"), world.events("seat.exited")) == ([], [])


@pytest.mark.slow
def test_a_person_types_during_a_turn_and_stops_it(world, start):
    seat = start()
    seat.send("do wait", "--wait")
    seat.keys("-l", 'do say "mine"')
    until(lambda: seat.screen().strip().endswith('(working) do say "mine"'))
    seat.keys("Escape")
    seat.becomes("idle", "draft")
    world.message_waits(seat.send('do say "theirs"'), "draft")
    seat.keys("Enter")
    until(lambda: "● theirs" in seat.screen())
    assert seat.screen().index("Interrupted") < seat.screen().index("● mine") < seat.screen().index("● theirs")

    seat.send("do hang", "--wait")
    seat.keys("Escape")
    seat.becomes("idle", "ready")
    assert "do wait" in told(seat)["prompts"][0]
    assert world.events("seat.exited") == []


@pytest.mark.slow
def test_cancelling_a_row_stops_its_turn(world, start):
    seat = start()
    row = world.create("Wait", "--body", "do wait")
    until(lambda: "● Waiting." in seat.screen())
    world.rig("queue", "cancel", row)
    until(lambda: "Interrupted." in world.rig("transcript", seat.name).stdout)


@pytest.mark.slow
def test_after_a_crash_the_replay_is_no_receipt_and_no_work(world, start):
    seat = start()
    assert answer(seat, "do run echo first") == "first"
    seat.send("do crash")
    until(lambda: world.events("seat.resumed"))
    seat.becomes("idle", "ready")
    prompts = told(seat)["prompts"]
    assert [("You are dev-builder@shop" in prompt) for prompt in prompts] == [True, False, True]
    shown = world.rig("transcript", seat.name).stdout
    assert ("out of luck" in shown, "exited with status 3" in shown, "eplayed" in shown) == (True, True, False)
    assert not any("replayed" in log.read_text() for log in world.state.glob("rigs/*/seats/*/own/conversations/*"))


@pytest.mark.slow
def test_a_message_that_the_agent_has_no_room_to_store_is_sent_again(world, start):
    seat = start()
    full = Home(world.state).scratch(seat.name) / "full"
    full.touch()
    seat.send("Note this.\n" + "More.\n" * 300)
    until(lambda: "No space left" in world.tmux("capture-pane", "-p", "-t", f"={seat.name}:"))
    assert world.events("message.delivered") == []
    full.unlink()
    first, _ = told(seat)["prompts"]
    assert (first.count("You are dev-builder@shop"), first.count("More.")) == (1, 300)
    assert (world.events("seat.limited"), world.events("message.failed"), world.json("asks")) == ([], [], [])


@pytest.mark.slow
def test_an_agent_that_cannot_load_goes_on_from_a_note(world, start):
    seat = start("no-load")
    seat.send('do say "Hi"', "--reply")
    world.rig("launch", seat.name)
    assert "could not be resumed" in told(seat)["prompts"][0]


@pytest.mark.slow
def test_what_an_agent_cannot_do_is_said_at_once(world):
    def refusal(*oddities, **member):
        done = world.rig("up", world.team_file(BUILDER | {"args": list(oddities)} | member), status=None)
        assert done.returncode, done.stdout
        return done.stdout + done.stderr

    assert "offers no choice of model" in refusal(model="large")
    assert "has no effort 'max'. It has low" in refusal("choices", effort="max")
    assert "takes no MCP server by its url" in refusal(mcp={"docs": {"url": "http://127.0.0.1:1/mcp"}})
    assert "speaks version 2" in refusal("version-2")
    assert "is not logged in" in refusal("no-login")
    assert len(world.events("seat.launched")) == 5


@pytest.mark.slow
def test_settings_figures_and_limits_go_over_the_protocol(world, start):
    seat = start("choices", member={"model": "Large", "effort": "high"}, supervise={"retry_after": "1s"})
    assert told(seat).items() >= {"mode": "default", "model": "large", "effort": "high"}.items()
    seat.send("do spend 0.25", "--reply")
    seat.send("do spend 1.5", "--reply")
    until(lambda: (world.json("usage")[0]["cost"], seat.status()["context"]) == (1.5, 50))
    seat.send("do compact", "--reply")
    assert "You are dev-builder@shop" in told(seat)["prompts"][-1]
    for count, (error, reason) in enumerate(
        [("-32603 429 Slow down", "usage limit"), ("-32004 Busy", "not answering")]
    ):
        seat.send(f"do fail {error}")
        assert reason in until(lambda count=count: world.events("seat.limited")[count:])[0]["data"]["reason"]
        until(lambda count=count: world.events("seat.limit_over")[count:])
        world.rests(seat)


@pytest.mark.slow
def test_a_request_goes_to_the_guard_and_then_to_a_person(world, start):
    (world.repo / ".env").write_text("DB_PASSWORD=never-to-be-seen\n")
    member = {"guard": "on", "sandbox": True, "permissions": "ask"}
    seat = start(member=member, worktree={"copy": [".env"]})
    seat.send("do run cat .env", "--reply")
    assert "credentials" in told(seat)["prompts"][1]
    assert len(world.events("guard.refused")) == 1
    for keys, expected in [(["Enter"], "reject_once"), (["Escape"], "cancelled"), (["y", "Enter"], "● made-2")]:
        seat.send("do run echo made-$((1+1))")
        seat.becomes("needs_input")
        seat.keys(*keys)
        until(lambda expected=expected: expected in seat.screen())
        world.rests(seat)
    assert seat.screen().count("● made-2") == 1
    (finding,) = [one for one in world.json("doctor", status=None) if seat.name in one["detail"]]
    assert (finding["status"], "only its sandbox" in finding["detail"]) == ("warning", True)


@pytest.mark.slow
def test_a_known_agent_whose_hook_does_not_fire_is_stopped(world):
    (world.bin / "copilot").write_text(f'#!/bin/sh\n[ "$1" != --version ] || exec echo 1.0\nexec {" ".join(COMMAND)}\n')
    (world.bin / "copilot").chmod(0o755)
    world.rig("up", world.team_file({"id": "builder", "runtime": "copilot"}))
    seat = Seat(world, "dev-builder@shop")
    seat.send("do run echo unseen")
    seat.becomes("failed", "without asking the guard")
    assert len(world.events("seat.launched")) == 1
