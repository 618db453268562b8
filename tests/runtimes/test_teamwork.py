"""The shipped `core` team on the real CLIs, with a user who is away."""

import pytest

from tests.support.world import until

AWKWARD = 'Added a `precision` keyword; it\'s $5 and "free"'


def hand_in(script, words="Done"):
    return f"{script} && git add -A && git commit -qm Work && rig done --summary-file - <<'EOF'\n{words}\nEOF"


def turns(model):
    return [request.prompt for request in model.requests if "[rig message " in request.prompt and not request.results]


@pytest.mark.slow
def test_a_one_line_bug_takes_three_turns_and_its_words_arrive_whole(world, model):
    world.commit({"value": "1\n", "check": "true\n"})
    world.use_agents(model, "claude", "codex")
    model.on("Write the tests for row", run=hand_in("echo 'grep -q 2 value' >>check"))
    model.on("Build row", run=hand_in("echo 2 >value", AWKWARD))
    model.on("Review row", run=f"rig approve --summary-file - <<'EOF'\n{AWKWARD}\nEOF")
    members = {"id": "builder", "runtime": "claude"}, {"id": "reviewer", "runtime": "codex"}
    world.rig("up", world.team_file(*members, check="sh -e check"))
    row = world.create("The value is wrong", "--flow", "bug")
    world.rig("wait", row, "--timeout", "150s")
    assert len(turns(model)) == 3
    assert AWKWARD in turns(model)[-1]
    assert [one["summary"] for one in world.json("proof", "list", row) if one["kind"] == "review"] == [AWKWARD]
    assert world.events("seat.needs_input") == []


@pytest.mark.slow
def test_questions_that_nobody_answers_hold_up_only_their_own_rows(world, model):
    world.use_agents(model, "claude", "codex")
    model.on(r"Build row \d+: Make (\w+)", run=hand_in("date >made-$(git branch --show-current | tr / -)"))
    model.on(r"Build row \d+: Puzzle", run="echo begun >half && rig ask --text-file - <<'EOF'\nWhich way?\nEOF")
    model.on(r"(?s)Build row \d+: Puzzle.*> Leftwards", run=hand_in("grep begun half"))
    model.on("Review row", run="rig approve --summary Read")
    (world.repo / "rig.yaml").write_text("extends: core\ncheck: 'true'\n")
    world.rig("up")
    puzzles = [world.create("Puzzle"), world.create("Puzzle")]
    until(lambda: len(world.json("asks")) == 2, 120)
    waiting = world.create("Make more of it", "--after", puzzles[0])
    for row in [world.create(f"Make {name}") for name in ("one", "two", "three")]:
        world.rig("wait", row, "--timeout", "170s")
    assert [world.row(row)["state"] for row in (*puzzles, waiting)] == ["blocked", "blocked", "queued"]

    ask = next(ask for ask in world.json("asks") if ask["row"] == puzzles[0])
    world.rig("answer", ask["id"], "Leftwards")
    world.rig("wait", waiting, "--timeout", "170s")
    resumed = model.heard("> Leftwards", "anthropic")[0]
    reviewed = model.heard("> Leftwards", "responses")[0]
    assert "echo begun" in resumed.text
    assert "Make one" not in resumed.text
    assert "Review row" in reviewed.prompt
