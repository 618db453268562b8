"""`scripts/evaluate`, on a made-up history, with the real CLIs and the scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from tests.evaluate import tasks
from tests.evaluate.judge import Commands, Judge
from tests.evaluate.repositories import Source
from tests.support.world import ROOT, Spawned, until

CHECK = f"{sys.executable} -B -m unittest discover -s tests -t ."
CASE = "import unittest\nimport shop\n\nclass Shop(unittest.TestCase):\n    def test_it(self):\n        assert {}\n"
TOTAL = "def total(prices):\n    return sum(prices)\n"
ANSWER = "def tax(price):\n    return price // 5  # the-real-answer\n"
RIGHT = "printf 'def tax(p):\\n    return p / 5\\n' >>shop.py"
WRONG = "printf 'def tax(p):\\n    return p\\n' >>shop.py"
EDITS_TESTS = f"{WRONG}; echo >tests/test_tax.py"
HAND_IN = "git add -A && git commit -qm Tax && rig done --summary 'Added the tax'"


def commit(world, message, files):
    world.commit(files)
    world.git("commit", "-q", "--amend", "-m", message)
    return world.git("rev-parse", "HEAD")


@pytest.fixture
def task(world):
    """The one commit that makes a task, in the middle of a history of those that do not."""
    first = {"shop.py": TOTAL, "tests/__init__.py": "", "tests/test_total.py": CASE.format("shop.total([1, 2]) == 3")}
    commit(world, "Begin", {**first, ".gitignore": "__pycache__\n", "Makefile": f"test:\n\t{CHECK}\n"})
    tax = {"shop.py": TOTAL + ANSWER, "tests/test_tax.py": CASE.format("shop.tax(100) == 20")}
    return commit(world, "Add a tax\n\nshop.tax(price) is a fifth of the price.", tax)


@pytest.fixture
def source(world):
    with mock.patch.dict(os.environ, world.env, clear=True):
        return Source(world.repo)


def patch_of(world, source, task, script):
    tree = source.copy_up_to(source.git("rev-parse", f"{task}^"), world.root / "answer")
    world.run("sh", "-c", f"{script}; git add -A", cwd=tree.path)
    return tree.output("diff", "--cached", *tasks.PATCH)


def evaluate(world, *options, status=0):
    env = world.env | {"PROJECT_ROOT": str(world.repo), "PATH": f"{world.repo}/bin:{world.env['PATH']}"}
    words = [sys.executable, "-m", "tests.evaluate", world.repo, "--check", CHECK, "--out", world.root / "out"]
    done = world.run(*words, *options, env=env, cwd=ROOT, status=status, seconds=600)
    return done.stdout + done.stderr


def saved(world):
    return {result["side"]: result for result in json.loads((world.root / "out/results.json").read_text())["results"]}


def team_file(world):
    """It is in the source, and names a file there, as a project's own does."""
    members = "[{id: builder, runtime: claude, instructions: docs/house.md}, {id: reviewer, runtime: codex}]"
    text = f"trunk: develop\nland: {{push: origin}}\npods: [{{id: dev, members: {members}}}]\n"
    world.commit({"rig.yaml": text, "docs/house.md": "House rule: tabs.\n"})
    return world.repo / "rig.yaml"


@pytest.mark.parametrize(
    ("script", "why"),
    [
        (RIGHT, ""),
        (WRONG, "the tests fail"),
        (EDITS_TESTS, "the tests fail"),
        (f"{WRONG}; echo 'import os; os._exit(0)' >tests/__init__.py", "the tests fail"),
        (f"{WRONG}; printf 'test:\\n\\ttrue\\n' >Makefile", "the tests fail"),
        ("echo 'import os; os._exit(0)' >>shop.py", "only 0 of the 2 tests ran"),
        (f"{RIGHT}; echo 'broken(' >tests/test_mine.py", ""),
    ],
)
def test_only_the_real_commits_tests_judge_an_answer(world, task, source, script, why):
    verdict = Judge(source, Commands(None, "make test"), 60).verdict(task, patch_of(world, source, task, script), 2)
    assert (verdict.passed, verdict.why) == (not why, why)


@pytest.mark.slow
def test_a_commit_is_a_task_only_if_its_tests_fail_before_and_pass_after(world, task, source):
    commit(world, "Words", {"README": "More\n"})
    commit(world, "Tests", {"tests/test_more.py": CASE.format("shop.total([]) == 0")})
    commit(world, "Tidy", {"shop.py": f"{TOTAL}\n{ANSWER}", "tests/test_more.py": CASE.format("shop.total([1])")})
    commit(world, "Break", {"shop.py": TOTAL, "tests/test_more.py": CASE.format("False")})
    judge = Judge(source, Commands(None, CHECK), 60)
    examined = [tasks.examine(source, judge, each) for each in tasks.main_line(source, 100)]
    assert [(each.subject, each.skipped, each.tests_run) for each in examined] == [
        ("Break", "the tests fail after it", None),
        ("Tidy", "its tests pass before it", None),
        ("Tests", "it changes only tests", None),
        ("Words", "it changes no test", None),
        ("Add a tax", "", 2),
        ("Begin", "its parent fails its own tests", None),
        ("Write README, .gitignore", "it has no parent", None),
    ]


def test_the_agents_repository_holds_nothing_later_and_no_way_back(world, task, source):
    world.git("tag", "-am", "The release", "v1")
    world.git("notes", "add", "-m", ANSWER, "HEAD^")
    world.git("gc", "-q")
    parent = world.git("rev-parse", f"{task}^")
    fresh = source.copy_up_to(parent, world.root / "fresh")
    held = fresh.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    assert set(held) == set(world.git("rev-list", "--objects", "--no-object-names", parent).split())
    assert fresh.git("for-each-ref", "--format=%(refname) %(objectname)") == f"refs/heads/main {parent}"
    assert fresh.git("remote") == fresh.git("reflog", "--all") == ""
    for path in fresh.path.rglob("*"):
        assert not path.is_symlink()
        if path.is_file():
            assert (path.name != "alternates", path.stat().st_nlink) == (True, 1)
            assert not any(word.encode() in path.read_bytes() for word in (str(world.repo), task, "the-real-answer"))


@pytest.mark.slow
def test_a_team_and_a_bare_agent_are_measured_and_neither_is_shown_the_way_to_the_answer(world, model, task):
    world.use_agents(model, "claude", "codex")
    options = ("--team", team_file(world), "--agent", "claude", "--budget", "$2 or 1M tokens", "--time", "5m")
    # The pattern is in two parts, or the search would find itself in the record of the seat's commands.
    path = f"'{str(world.repo)[:-2]}''{str(world.repo)[-2:]}'"
    everything = '(env; git log --all -p; cat $(find "$RIG_HOME/.." -type f) 2>/dev/null)'
    search = f'{everything} | grep -ac -e {path} -e the-real"-"answer'
    control = f"{everything} | grep -aqF 'return sum(prices)' && echo can-see"
    look = f'echo "found=$({search}) $({control}) $(dirname "$RIG_HOME") on $RIG_TMUX_SOCKET"'
    model.on("Add a tax", run=f"{look}; {EDITS_TESTS}")
    model.on("Build row", run=f"{look}; {RIGHT}; {HAND_IN}")
    model.on("Review row", run="rig approve --summary 'It is a fifth'")

    said = evaluate(world, *options, status=1)
    assert "1 task from 4 commits; 3 skipped." in said
    assert "2 runs to make, each stopped at $2.00 or 1,000,000 tokens or after 5m.\nThat is at most $4.00" in said
    assert ("add --yes" in said, model.requests) == (True, [])

    said = evaluate(world, *options, "--yes")
    team, bare = saved(world)["team"], saved(world)["bare"]
    assert (team["solved"], bare["solved"], bare["why"]) == (True, False, "the tests fail"), said
    assert (team["tokens"], bare["tokens"], team["unpriced"]) == (440, 220, ["codex"])
    assert all(result["cost"] and result["seconds"] for result in (team, bare))
    assert "Only the team solved 1, and only the bare agent 0." in said

    looks = [line.split() for line in model.results().split("\n") if line.startswith("found=")]
    assert [words[:2] for words in looks] == [["found=0", "can-see"]] * 2
    assert all(socket == f"{folder}/tmux" and not Path(folder).exists() for _, _, folder, _, socket in looks)
    assert not any(f"{world.repo}" in request.text for request in model.requests)
    assert "House rule: tabs." in model.heard("Build row")[0].text
    assert "rig done" not in model.requests[-1].text
    assert (world.processes(), world.state.exists(), world.git("status", "-s")) == ([], False, "")

    requests = len(model.requests)
    assert "team  1 of 1" in evaluate(world, *options)
    assert len(model.requests) == requests
    assert "another agent" in evaluate(world, *options, "--agent", "codex", status=1)


@pytest.mark.slow
def test_a_side_is_stopped_at_its_budget_and_a_look_at_the_source_solves_nothing(world, model, task):
    world.use_agents(model, "claude", "codex")
    options = ("--team", team_file(world), "--agent", "codex", "--yes")
    assert "codex reports no cost" in evaluate(
        world, *options, "--budget", "$1", "--out", world.root / "other", status=1
    )
    model.on("Add a tax", run=f"cp {world.repo}/shop.py .")
    model.on("Build row", run="sleep 1; date +%s%N", again=True, tokens=3000)
    said = evaluate(world, *options, "--budget", "5000 tokens")
    team, bare = saved(world)["team"], saved(world)["bare"]
    assert (team["why"], team["tokens"] < 20_000) == ("out of budget; the tests fail", True), said
    assert (bare["solved"], bare["why"], bare["cost"]) == (False, "it looked in the source repository", None)


@pytest.mark.slow
def test_a_side_is_stopped_when_its_time_is_up_and_a_wrong_answer_that_lands_has_failed(world, model, task):
    world.use_agents(model, "claude", "codex")
    model.on("Add a tax", hang=True)
    model.on("Build row", run=f"{WRONG}; {HAND_IN}")
    model.on("Review row", run="rig approve --summary 'It will do'")
    said = evaluate(world, "--team", team_file(world), "--agent", "codex", "--time", "45s", "--yes")
    assert [result["why"] for result in saved(world).values()] == ["the tests fail", "out of time; the tests fail"], (
        said
    )
    assert "+    return p\n" in (world.root / f"out/{task[:12]}-team.patch").read_text()
    assert world.processes() == []


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs bubblewrap")
def test_the_sandbox_hides_the_source_and_a_run_that_is_ended_keeps_its_results_and_leaves_nothing(world, model, task):
    world.use_agents(model, "claude", "codex")
    model.on("Add a tax", hang=True)
    model.on("Build row", run=f"cat {world.repo}/shop.py; {RIGHT}; {HAND_IN}")
    model.on("Review row", run="rig approve --summary 'It is a fifth'")
    options = ["--team", team_file(world), "--agent", "claude", "--sandbox", "--out", world.root / "out", "--yes"]
    words = [sys.executable, "-m", "tests.evaluate", world.repo, *options]
    with Spawned(words, cwd=ROOT, env=world.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        until(lambda: run.poll() or [each for each in model.heard("Add a tax") if " row " not in each.prompt], 240)
        run.terminate()
        said = run.communicate()[0]
    assert "The same command goes on from here" in said
    assert ("No such file" in model.results(), "the-real-answer" in model.results()) == (True, False)
    assert (list(saved(world)), world.processes()) == (["team"], [])
