"""A race whose pick is made by a real CLI, with the guard on, that does only what its brief says."""

import re

import pytest

from tests.support.world import Puppet, until
from tests.work.test_races import ANNE, BORIS

CHECK = "pwd; git log -1 --format=fuller; git branch --show-current; test -s price.txt"


@pytest.mark.slow
def test_a_real_cli_tries_each_attempt_learns_no_author_and_its_pick_lands(world, model, runtime):
    world.use_agents(model, runtime)
    world.rig("up", world.team_file(ANNE, BORIS, {"id": "reviewer", "runtime": runtime}, check=CHECK))
    number = world.create("Add a price", "--attempts", "2")
    attempts = until(lambda: (race := world.row(number)["race"]) and all(one["seat"] for one in race) and race)
    for one, price in zip(attempts, ("nine", "ten"), strict=True):
        Puppet(world, one["seat"]).build(one["row"], "price.txt", price)
    (request,) = until(lambda: model.heard("Pick the best attempt"))
    brief = request.prompt
    commits = dict(re.findall(r"Attempt (\w) is (\w+)\.", brief))
    run_tests = re.search("To run the tests: (.+)", brief)[1]
    tries = [f"git checkout --detach {commit} && {run_tests} && cat price.txt" for commit in commits.values()]
    looks = [*re.findall("`(git diff .+?)`", brief), *tries, "rig next", f"rig queue show {number}"]
    verdict = re.search(r"^rig approve .*?^EOF$", brief, re.S | re.M)[0].replace("LABEL", "A")
    model.on("Do as the brief says", run=" && ".join([*looks, verdict]))
    world.rig("send", "reviewer", "Do as the brief says")
    world.rig("wait", number, "--timeout", "90s")

    assert world.git("rev-parse", "main^2").startswith(commits["A"])
    until(lambda: "+nine" in model.results() and "+ten" in model.results())
    clues = ["anne", "boris", "north", "south", *(f"row/{one['row']}" for one in attempts)]
    assert re.findall(rf".{{0,80}}\b(?:{'|'.join(clues)})\b", f"{brief}\n{model.results()}".lower()) == []
    assert world.events("guard.refused") == []
