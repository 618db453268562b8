"""`scripts/replay`, on small repositories that are made up."""

import re
import sys

import pytest

from tests.support.world import ROOT

SHOP = {"Makefile": "test:\n\tsh price.sh\n", "price.sh": "true\n"}
CONFLICT = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"


def replay(world, *options, status=0):
    env = world.env | {"PYTHONPATH": str(ROOT)}
    words = [sys.executable, "-m", "tests.replay", world.repo, "--timeout", 60, *options]
    return world.run(*words, env=env, status=status, seconds=600).stdout


def verdicts(report):
    return re.findall(r"(?m)^\w{8}  (agree|DIFFER) +rig (\w+), fresh (\w+)", report)


@pytest.mark.slow
def test_a_history_with_a_failing_commit_is_replayed_to_its_end(world):
    world.commit(SHOP)
    world.commit({"price.sh": "false\n", "NOTES": "Half done\n"})
    world.commit({"price.sh": "test 1\n", "migrations/1.sql": "select 1;\n", "MERGE": CONFLICT})
    report = replay(world, "--commits", 2)
    assert verdicts(report) == [("agree", word, word) for word in ("fail", "pass", "fail")], report
    assert "approved; stopped for its history" in report
    assert "conflict markers" in report
    assert "The final tree equals upstream's." in report
    assert "by hand" not in report


@pytest.mark.slow
def test_a_verdict_that_differs_fails_the_replay(world):
    world.commit(SHOP)
    world.commit({"price.sh": 'test -z "$RIG_PORT"\n'})
    report = replay(world, "--commits", 1, status=1)
    assert verdicts(report) == [("DIFFER", "fail", "pass"), ("agree", "fail", "fail")], report
    assert "by hand" in report


def test_history_is_judged_with_no_team(world):
    for files in ({"a": "1\n"}, {"MERGE": CONFLICT}, {"a": "2\n"}):
        world.commit(files)
    report = replay(world, "--history-only")
    assert "stopped  markers: MERGE" in report
    assert "1 of 3 stopped" in report
