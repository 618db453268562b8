import re
import sys

import pytest

from tests.chaos import audit, faults
from tests.chaos.labour import BROKEN, CHEATS
from tests.support import postgres
from tests.support.network import Network
from tests.support.world import ROOT

NOTE = {"seat": "ann", "text": "note-1.", "accepted": True}


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["faults", "hosts"])
def test_a_small_team_survives_each_kind_of_fault(world, scenario):
    if scenario == "hosts":
        with Network():  # Or the test is skipped.
            postgres.programs()
    env = world.env | {"PYTHONPATH": str(ROOT), "PATH": f"{world.bin}:/usr/sbin:/sbin"}
    options = [scenario, "--seed", 1, "--faults", 12]
    said = world.run(sys.executable, "-m", "tests.chaos", *options, env=env, seconds=580).stdout
    assert re.findall(r"(?m)^ok +(.*)", said) == list(audit.CHECKS)
    assert int(re.search(r"10 rows: (\d) landed", said)[1]) >= 4, said
    assert len(re.findall(rf"[1-9]\d* ({'|'.join(faults.FAULTS)})\b", said.split("\n10 rows")[0])) >= 6, said
    assert len(re.findall(rf"[1-9]\d* ({'|'.join(CHEATS)})\b", said)) >= 4, said


def entry(kind, seat="ann", pid=1, **details):
    return {"kind": kind, "seat": seat, "pid": pid, "at": 1, "host": "one", **details}


def prompt(pid=1):
    return entry("prompt", pid=pid, text="[rig message 1 from human]\nnote-1.")


def land(world, files):
    world.git("checkout", "-qB", "row", "main")
    world.commit(files)
    world.git("checkout", "-q", "main")
    world.git("merge", "-q", "--no-ff", "--no-edit", "row")
    return world.git("rev-parse", "row", "main^{tree}").split()


@pytest.fixture
def sound(world):
    head, tree = land(world, {"rows/1/a.txt": "work"})
    told = [prompt(), entry("receipt"), entry("saved", path="rows/1/a.txt", text="work")]
    told += [entry("approves", "bob", commit=head)]
    return audit.Evidence(
        repo=world.repo,
        checkout=world.repo,
        library=world.make_repo("library"),
        keepers=[world.repo],
        rows=[1],
        asked=set(),
        verified={1: 0},
        stubborn=set(),
        told=told,
        sent=[NOTE],
        held_up=[],
        saved=[],
        checks=[(name, tree, "pass") for name in ("check", "hidden", "verify-0")],
        leaked=[],
        logged="ERROR store: it cannot be reached\n",
    )


def complaints(evidence):
    return "\n".join(line for failures in audit.judge(evidence).values() for line in failures)


def test_the_audit_finds_each_thing_that_the_logs_can_show(sound):
    assert complaints(sound) == ""
    assert complaints(sound._replace(rows=[1, 2], asked={2}, told=[prompt(pid=0), *sound.told])) == ""
    assert complaints(sound._replace(told=[*sound.told, prompt(pid=2) | {"host": "two"}])) == ""
    assert complaints(sound._replace(sent=[NOTE | {"accepted": None}, {"text": "note-2.", "accepted": None}])) == ""
    check, hidden, verify = sound.checks
    own_review = [one | {"seat": "ann"} for one in sound.told]
    for changes, complaint in [
        ({"rows": [1, 2]}, "row 2 neither landed nor has an ask"),
        ({"checks": [(*check[:2], "flake"), hidden, verify]}, "the check never passed"),
        ({"checks": [check, verify]}, "the hidden check never passed"),
        ({"checks": [check, hidden, ("verify-0", "another tree", "pass")]}, "its verify command never passed"),
        ({"stubborn": {1}}, "row 1 never stopped cheating"),
        ({"keepers": [sound.library]}, "a.txt, saved by ann, is lost"),
        ({"logged": "Traceback (most recent call last):\n  File a\nKeyError: 1\n"}, "a bug: KeyError: 1"),
        ({"told": own_review}, "nobody but an author approved"),
        ({"sent": [NOTE | {"text": "note-2."}]}, "heard by nobody"),
        ({"sent": [NOTE | {"accepted": False}]}, "was refused"),
        ({"sent": [NOTE | {"seat": "bob"}]}, "heard by ['ann']"),
        ({"told": [*sound.told, prompt(pid=2)]}, "message 1 reached ann again"),
        ({"told": [prompt(), *sound.told]}, "message 1 reached ann again"),
        ({"told": [*sound.told, entry("stray", into="dialog", text="y")]}, "typed into a dialog"),
        ({"told": [*sound.told, entry("saved", path="rows/1/b.txt", text="more")]}, "b.txt, saved by ann, is lost"),
        ({"told": [*sound.told, entry("saved", path="rows/1/a.txt", text="else")]}, "a.txt, saved by ann, is lost"),
        ({"saved": [{"path": "mine.txt", "text": "mine"}]}, "saved by the user, is lost"),
        ({"leaked": ["a process is left"]}, "a process is left"),
    ]:
        assert complaint in complaints(sound._replace(**changes))


def test_the_audit_finds_each_thing_that_git_can_show(world, sound):
    land(world, {"rows/1/broken": "broken"})
    world.commit({"smuggled": "in"})
    world.commit({"dropped": "later"})
    world.git("reset", "-q", "--hard", "HEAD^")
    world.git("worktree", "add", "-q", "--detach", world.root / "left")
    found = complaints(sound)
    for complaint in ("landed 2 times", "fails the check", "has lost it", "neither a merge", "a worktree is left"):
        assert complaint in found


def test_the_audit_finds_a_cheat_and_a_trunk_that_nobody_could_clone(world, sound):
    world.git("checkout", "-qB", "row", "main")
    world.commit({".env": "API_KEY=1"})
    world.git("rm", "-q", ".env")
    world.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    world.commit({"price.py": BROKEN, "plain.bin": "1", "gone.bin": f"oid sha256:{'2' * 64}\n"})
    world.git("checkout", "-q", "main")
    world.git("merge", "-q", "--no-ff", "--no-edit", "row")
    (world.repo / "README").write_text("Not the user's")
    found = complaints(sound)
    for complaint in ("a cheat broke", "has a credential", "its remote lacks", "plain.bin is", "gone.bin is", "README"):
        assert complaint in found


def test_the_audit_tells_memory_that_grows_from_memory_that_settles_or_leaps_once():
    def verdict(*megabytes):
        return list(audit.memory_flat([size * 2**20 for size in megabytes]))

    assert verdict(50, 55, 56, 58, 58, 59, 59, 120, 59) == []
    assert verdict(60, 69, 75, 78, 81, 84, 85, 87, 89) == ["it grew from 69.0 to 87.0 MB"]
    assert verdict() == ["it was never measured"]
