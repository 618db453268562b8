"""What must not stop Gemini CLI, pi or opencode while nobody watches."""

import pytest

from tests.runtimes.test_conformance import returned, turn
from tests.support import clis
from tests.support.world import until

pytestmark = pytest.mark.slow

PROJECT_FILES = [
    ".pre-commit-config.yaml",
    ".npmrc",
    ".vscode/settings.json",
    ".husky/pre-commit",
    ".gemini/commands/a.toml",
    ".pi/prompts/a.md",
    ".opencode/commands/a.md",
    ".env.example",
    ".github/workflows/ci.yml",
    "package.json",
    "ignored/log.txt",
]
ERRORS = [
    ({"status": 400, "say": "You have reached your spend limit"}, "refused the request"),
    ({"status": 401, "say": "No"}, "login was refused"),
    ({"status": 402, "say": "No"}, "refused the request"),
    ({"status": 403, "say": "No"}, "refused the request"),
    ({"status": 404, "say": "No such model"}, "refused the request"),
    ({"status": 413, "say": "No"}, "too long"),
    ({"status": 429, "say": "No"}, "tried again at"),
    ({"status": 503, "say": "Wait 401 ms"}, "not answering"),
    ({"drop": True}, "not answering"),
]


@pytest.fixture(params=["gemini", "pi", "opencode"])
def runtime(request):
    return request.param


@pytest.fixture
def cli(runtime):
    return clis.of(runtime)


def test_it_writes_and_reads_any_file_of_the_project_and_its_temporary_folder(world, model, start, cli):
    world.commit({".gitignore": "ignored/\n"})
    seat = start()
    said = returned(model, seat, run="echo ready:$TMPDIR")
    temporary = said.partition("ready:")[2].split()[0]
    for path in [*(seat.worktree / name for name in PROJECT_FILES), seat.worktree / temporary / "notes.txt"]:
        turn(model, seat, tool=cli.write(path, '{"made": "by-the-seat"}\n'))
        assert "by-the-seat" in path.read_text()
        assert "by-the-seat" in returned(model, seat, tool=cli.read(path))
    assert [*world.events("seat.denied"), *world.events("guard.refused"), *world.events("seat.needs_input")] == []


@pytest.mark.parametrize("runtime", ["gemini", "opencode"])  # pi has these only from extensions; see test_pi.py.
def test_a_denial_is_reported_and_a_question_becomes_an_ask(world, model, start, cli):
    cli.forbid(world, "rm")
    seat = start()
    for _ in range(3):
        turn(model, seat, run="rm README")
    assert "keeps refusing" in world.ask("denied")["text"]
    assert "as ask" in returned(model, seat, tool=cli.question("Which colour?", ["red", "blue"]))
    ask = world.ask("question")
    assert (ask["text"], ask["options"]) == ("Which colour?", ["red", "blue"])
    assert (len(world.events("seat.denied")), world.events("seat.needs_input")) == (3, [])


@pytest.mark.parametrize("mode", ["interactive", "headless"])
def test_every_error_of_the_provider_ends_in_a_wait_and_then_the_seat_goes_on(world, model, start, mode):
    seat = start({"mode": mode}, supervise={"retry_after": "1s"})
    for behaviour, reason in ERRORS:
        cursor = len(world.events("seat.limited"))
        failing = model.on("", **behaviour)
        seat.send("go on")

        def waits(cursor=cursor):
            reasons = [event["data"]["reason"] for event in world.events("seat.limited")[cursor:]]
            return [one for one in reasons if "tried again at" in one]

        assert reason in until(waits)[0], behaviour
        failing.times = 0
        # The pause doubles with each error, so the user is not made to sit it out.
        world.rig("launch", "builder")
        seat.send("are you back", "--reply")


@pytest.mark.parametrize(
    ("runtime", "version", "advice"),
    [
        ("pi", "0.73.1", "npm install -g @earendil-works/pi-coding-agent"),
        ("pi", "2.0.0", "npm install -g @earendil-works/pi-coding-agent"),
        ("opencode", "1.19.5", "npm install -g @opencode/cli"),
        ("opencode", "opencode v3.0.0", "npm install -g @opencode/cli"),
        ("gemini", "1.0.0", "npm install -g @google/gemini-cli"),
    ],
)
def test_a_version_that_could_not_be_guarded_is_refused(world, runtime, version, advice):
    (world.bin / runtime).write_text(f"#!/bin/sh\necho {version}\n")
    (world.bin / runtime).chmod(0o755)
    assert advice in world.refusal("up", world.team_file({"id": "builder", "runtime": runtime}))
