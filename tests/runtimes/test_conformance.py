"""What every built-in runtime must do. Some CLIs take seconds to start, so each test asks much of one launch."""

import sys

import pytest

from supervisor import runtimes
from tests.runtimes.test_main_job import BUILD
from tests.support import clis
from tests.support.world import ROOT, command_line, kill, until

KEY = "k3y-of-the-shop-0451"


@pytest.fixture(
    params=[*runtimes.AGENTS[:2], *(pytest.param(name, marks=pytest.mark.slow) for name in runtimes.AGENTS[2:])]
)
def runtime(request):
    return request.param


@pytest.fixture
def cli(runtime):
    return clis.of(runtime)


def turn(model, seat, **behaviour):
    """Returns the request that ended it."""
    prompt = f"turn {len(model.requests)}!"
    model.on(prompt, **behaviour, times=1)
    seat.send(prompt, "--reply")
    return model.requests[-1]


def returned(model, seat, **behaviour):
    return "\n".join(turn(model, seat, **behaviour).results)


def test_prompts_receipts_awkward_text_and_usage(world, model, start, cli):
    world.commit({cli.RULES[0]: "House rule: tabs.\n", "notes.txt": "the-contents\n"})
    own = world.home / cli.RULES[1]
    own.parent.mkdir(parents=True, exist_ok=True)
    own.write_text("Own rule: short lines.\n")
    seat = start({"model": cli.MODEL[0]})
    assert model.requests == []
    model.on("who are you", say="I am the builder.", tokens=5000)
    sent = seat.send("who are you", "--reply")
    assert (sent["state"], sent["answer"]) == ("delivered", "I am the builder.")
    (request,) = model.heard("who are you")
    assert request.body["model"].startswith(cli.MODEL[1])
    assert all(text in request.text for text in ("You are dev-builder@shop", "House rule: tabs.", "Own rule: short"))
    until(lambda: world.json("usage")[0]["tokens"] == 5010 and seat.status()["context"] is not None)
    assert [line["model"] for line in world.json("usage", "--by", "model")] == [cli.MODEL[0]]
    texts = ["!touch ran", "/clear", "see @notes.txt, and @missing.name", "ends in \\", "ends in $x"]
    texts = [*texts, "\t日本 😀\n" * 400 + "last"]
    for text in texts:
        seat.send(text)
    seat.send("the end", "--reply")
    prompts = [request.prompt for request in model.requests[1:]]
    assert [prompt.count("[rig message") for prompt in prompts] == [1] * 7
    assert all(text[-4:] in prompt for text, prompt in zip(texts, prompts, strict=False))
    assert "the-contents" not in model.requests[-1].text
    seat.keys("-l", "my own words")
    seat.becomes("idle", "draft")
    world.message_waits(seat.send("from outside"), "draft")
    seat.keys("Enter")
    assert "my own words" not in until(lambda: model.heard("from outside"))[0].prompt
    assert world.git("status", "--porcelain", "--ignored", cwd=seat.worktree) == ""
    assert world.events("seat.needs_input") == []


def test_the_guard_secrets_skills_and_mcp(world, model, start, runtime, cli):
    (world.repo / ".env").write_text("DB_PASSWORD=never-to-be-seen\n")
    world.commit({".rig/skills/sweeping/SKILL.md": "---\nname: sweeping\ndescription: Sweep the porch.\n---\nSweep.\n"})
    world.rig("secret", "set", "SHOP_KEY", input=KEY)
    has_mcp = "mcp" not in runtimes.BUILT_IN[runtime].lacks
    server = {"command": [sys.executable, str(ROOT / "tests/support/mcp_server.py"), "{{ scratch }}"]}
    member = {"secrets": ["SHOP_KEY"], "mcp": {"probe": server | {"env": {"COLOUR": "blue"}}} if has_mcp else {}}
    seat = start(member, worktree={"copy": [".env"]})
    assert "credentials" in returned(model, seat, run="cat .env")
    assert "Sweep the porch." in model.requests[0].text
    own_fence = getattr(cli, "OWN_FENCE", None)
    assert (own_fence or "credentials") in returned(model, seat, tool=cli.read(seat.worktree / ".env"))
    assert "never-to-be-seen" not in model.requests[-1].text
    assert (own_fence or "rig guard ask") in returned(model, seat, tool=cli.write(world.repo / "stray.txt", "stray\n"))
    assert len(world.events("guard.refused")) == (1 if own_fence else 3)
    turn(model, seat, tool=cli.write(seat.worktree / "new.txt", "new\n"))
    assert ((seat.worktree / "new.txt").read_text(), (world.repo / "stray.txt").exists()) == ("new\n", False)
    assert f"length-{len(KEY)}" in returned(model, seat, run="node -p \"'length-' + process.env.SHOP_KEY.length\"")
    if has_mcp:
        scratch = seat.status()["scratch"]
        assert "blue" not in command_line(seat.status()["pid"])
        assert f"scratch={scratch} colour=blue key={len(KEY)}" in returned(model, seat, tool=cli.mcp("probe", "look"))
    model.on("test of the guard", run=f"cat {seat.worktree.parents[2]}/rigs/shop/seats/dev-builder/canary", times=1)
    (finding,) = [one for one in world.json("doctor", status=None) if seat.name in one["detail"]]
    assert (finding["check"], finding["status"]) == ("guard", "ok")
    assert world.git("status", "--porcelain", "--ignored", cwd=seat.worktree) == "?? new.txt\n!! .env"
    assert world.events("seat.needs_input") == []


@pytest.mark.slow
def test_esc_a_limit_a_kill_and_a_lost_conversation(world, model, start, runtime, cli):
    seat = start({"env": {"CLAUDE_CODE_MAX_RETRIES": "0"}}, supervise={"retry_after": "2s"})
    seat.send("the first", "--reply")
    conversation = seat.status()["conversation"]
    model.on("think", hang=True, times=1)
    seat.send("think\nfor\never", "--wait")
    until(lambda: model.heard("think"))
    seat.becomes("working")
    if runtime == "opencode":  # Its plugin can report a turn before its screen takes the keys for one.
        until(lambda: "esc interrupt" in seat.screen())
    seat.keys(*runtimes.BUILT_IN[runtime].interrupt_keys)
    seat.becomes("idle")
    assert "the first" in turn(model, seat).text
    assert model.requests[-1].prompt.count("think") <= 1  # Esc can put the prompt back in the box.

    refusal = model.on("", status=429)
    seat.send("are you there")
    until(lambda: world.events("seat.limited"))
    refusal.times = 0
    world.rests(seat)

    model.on("Build row", hang=True, times=1)
    model.on("You were restarted", run=BUILD, times=1)
    row = world.create("Make a change", "--no-fresh")
    until(lambda: model.heard("Build row"))
    kill(seat.status()["pid"])
    world.row_becomes(row, stage="review")
    assert all(text in model.heard("You were restarted")[0].text for text in ("the first", "Open to you now"))
    world.rests(seat)
    assert seat.status()["conversation"] == conversation

    world.rig("queue", "cancel", row)
    world.rig("down")
    cli.forget(world)
    world.rig("up", "shop")
    assert "could not be resumed" in turn(model, seat).text
    assert len(world.events("seat.conversation_lost")) == 1


@pytest.mark.slow
def test_a_headless_seat_in_the_sandbox_hands_in_a_row_and_remembers(world, model, start):
    (world.home / "diary").write_text("dear-diary\n")
    seat = start({"mode": "headless", "sandbox": True})
    model.on("Build row", run=f"ls {world.home}/diary; {BUILD}", times=1)
    world.row_becomes(world.create(), stage="review")
    world.rests(seat)
    assert "No such file" in model.results()
    until(lambda: "No such file" in world.rig("transcript", "--row", 1).stdout)
    assert "credentials" in returned(model, seat, run="cat .env")
    assert "Build row" in model.requests[-1].text
    until(lambda: world.json("usage")[0]["tokens"] == 440)


@pytest.mark.parametrize("runtime", ["gemini"])
@pytest.mark.essential
def test_a_mixed_team_lands_a_row(world, model, runtime):
    world.use_agents(model, "gemini", "pi", "opencode")
    model.on("Build row", run=BUILD)
    model.on("(Review|verdict on) row", run="grep hello hello.txt && rig approve --summary 'It greets'")
    stages = [
        {"name": name, "role": role} for name, role in (("build", "implementer"), ("qa", "qa"), ("review", "reviewer"))
    ] + [{"name": "land"}]
    members = [
        {"id": "builder", "runtime": "opencode", "sandbox": True},
        {"id": "qa", "runtime": "pi"},
        {"id": "reviewer", "runtime": "gemini"},
    ]
    team = world.team_file(*members, check="test -f hello.txt", flow="tried", flows={"tried": stages})
    assert [seat["family"] for seat in world.json("up", team)["seats"]] == ["anthropic", "anthropic", "google"]
    row = world.create("Greet the world")
    world.rig("wait", row, "--timeout", "120s")
    assert world.on_trunk("hello.txt") == "hello"
    assert [past["seat"] for past in world.row(row)["history"]] == [f"dev-{one['id']}@shop" for one in members]


@pytest.mark.slow
def test_a_model_that_the_team_file_leaves_to_the_cli_is_named_as_the_cli_reports_it(world, model, start):
    start()
    model.on("Build row", run=BUILD, times=1)
    world.row_becomes(world.create(), stage="review")
    (request,) = model.heard("Build row")
    (line,) = until(lambda: [line for line in world.json("usage", "--by", "model") if line["tokens"]])
    assert line["stage"] == "build"
    assert line["model"].rpartition("/")[2].partition("[")[0] in request.path + request.body.get("model", "")
