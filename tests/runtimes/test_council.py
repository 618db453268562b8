import subprocess

import pytest

from tests.support.world import Seat, kill, until

PLAN = """# Greeting
**Autonomy:** autopilot
- [ ] 1. Say hello — **coder**
  SCOPE: hello.txt
- [ ] 2. Say goodbye (depends: 1)
  SCOPE: bye.txt
"""
AGREED = "RECOMMENDATION: Use two files.\nVERDICT: AGREE\nLEAD: codex"


@pytest.fixture(autouse=True)
def planners(world, model):
    world.use_agents(model, "claude", "codex")
    model.on("You are addressed", say="Claude has read it.", api="anthropic")
    model.on("You are addressed", say="Codex has read it.", api="responses")
    model.on("Caucus, round", say=AGREED)


@pytest.mark.slow
def test_from_a_first_message_to_rows_on_the_trunk(world, model):
    folder = world.state / "plans/shop-plan-1"
    write = f"cat >{folder}/implementation-plan.md <<'END'\n{PLAN}END"
    model.on("You are the lead", run=write, say="Drafted.", api="responses")
    model.on("Review 1 of 1", run="echo meddling >>README", say="1. Task 2 needs a test.", api="anthropic")
    model.on("Finalize the plan", say="Goal: greet. Comment 1 is rejected.")
    lines = "Greet people\n@claude briefly\nand kindly\n/caucus One file or two?\n/draft 1\n/finalize\n/status\n"
    shown = world.rig("plan", input=lines).stdout
    assert (shown.count("claude: Claude has read it."), shown.count("codex: Codex has read it.")) == (3, 1)
    assert "and kindly" in model.heard("Caucus, round 1", "responses")[0].prompt
    assert all(text in shown for text in ("after 2 rounds in agreement", "Lead: codex, by a unanimous vote"))
    assert "rig guard ask" in model.results()
    assert [path.read_text() for path in folder.glob("archive/*/review-1-claude.md")] == ["1. Task 2 needs a test.\n"]
    assert sorted(path.name for path in folder.glob("*.md")) == ["checkpoint.md", "implementation-plan.md"]
    assert all(text in (folder / "checkpoint.md").read_text() for text in ("is rejected", "Use two files."))

    for word, name in (("hello", "hello.txt"), ("goodbye", "bye.txt")):
        model.on(f"Build row.*Say {word}", run=f"echo hi >{name}; git add .; git commit -qm Hi; rig done --summary Hi")
    model.on("Review row", run="rig approve --summary Read")
    world.rig("up", world.team_file({"id": "builder", "runtime": "claude"}, {"id": "reviewer", "runtime": "codex"}))
    assert "2 rows in 2 waves" in world.rig("plan", "approve", input="no\n", status=1).stdout
    assert world.json("queue", "list", "--all") == []
    world.rig("plan", "approve", input="y\n")
    world.rig("wait", 2, "--timeout", "120s")
    assert (world.on_trunk("hello.txt"), world.on_trunk("bye.txt"), world.on_trunk("README")) == ("hi", "hi", "A shop")
    until(lambda: (folder / "implementation-plan.md").read_text() == PLAN.replace("[ ]", "[x]"))
    assert world.json("plan", "sync")["changed"] == 0


@pytest.mark.slow
def test_a_dissent_survives_to_the_summary(world, model):
    dissent = "RECOMMENDATION: We all agree on one file.\nVERDICT: DISSENT: two files will drift apart\nLEAD: claude"
    model.on("Caucus, round", say=dissent, api="anthropic")
    world.rig("plan", input="/caucus One file or two?\n")
    posts = world.json("room", "log", "--rig", "shop-plan-1")
    opening, summary = (post["text"] for post in posts if post["channel"] == "main")
    assert all(text in summary for text in ("5 rounds WITHOUT agreement", "from claude: two files will drift apart"))
    assert all(text in summary for text in ("Agreed: codex.", "Choose with /lead"))
    assert "drift" not in opening + model.heard("round 1", "responses")[0].prompt


@pytest.mark.slow
def test_a_session_goes_on_after_everything_is_killed_in_a_caucus(world, model):
    model.on("Caucus, round 2", hang=True, times=1)
    words = [world.rig_program, "plan"]
    with subprocess.Popen(
        words, cwd=world.repo, env=world.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as face:
        face.stdin.write(b"Remember the blue one\n/caucus Which colour?\n")
        face.stdin.flush()
        until(lambda: model.heard("Caucus, round 2"))
        face.kill()
    seats = [Seat(world, f"council-{name}@shop-plan-1") for name in ("claude", "codex")]
    before = [seat.status() for seat in seats]
    for pid in (world.supervisor(), *(status["pid"] for status in before)):
        kill(pid)
    shown = world.rig("plan", "--resume", input="@all what was it?\n").stdout
    assert all(text in shown for text in ("human: Remember the blue one", "after 2 rounds in agreement"))
    for api, own in (("anthropic", "Claude has read it."), ("responses", "Codex has read it.")):
        request = model.heard("what was it?", api)[0]
        assert own in request.text
        assert "the blue one" not in request.prompt
    assert [seat.status()["conversation"] for seat in seats] == [status["conversation"] for status in before]
    assert world.json("asks") == []


@pytest.mark.slow
def test_a_larger_team_has_reviewers_and_builders_of_both_families(world):
    seats = world.json("up", "small", "--dry-run")["seats"]
    for role in ("reviewer", "implementer"):
        assert {seat["family"] for seat in seats if seat["role"] == role} == {"anthropic", "openai"}
