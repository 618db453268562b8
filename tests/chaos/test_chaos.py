import re
import sys

import pytest

from tests.chaos import audit, faults
from tests.support.world import ROOT

NOTE = {"seat": "ann", "text": "note-1.", "accepted": True}


@pytest.mark.slow
def test_a_small_team_survives_each_kind_of_fault(world):
    options = ["--seed", 1, "--seats", 5, "--rows", 8, "--faults", 12]
    env = world.env | {"PYTHONPATH": str(ROOT)}
    said = world.run(sys.executable, "-m", "tests.chaos", *options, env=env, seconds=600).stdout
    assert re.findall(r"(?m)^ok +(.*)", said) == list(audit.CHECKS)
    assert int(re.search(r"8 rows: (\d) landed", said)[1]) >= 4, said
    assert len(re.findall(rf"[1-9]\d* ({'|'.join(faults.FAULTS)})\b", said)) >= 6, said


def entry(kind, seat="ann", pid=1, **details):
    return {"kind": kind, "seat": seat, "pid": pid, "at": 1, **details}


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
    return audit.Evidence(world.repo, [1], set(), told, [NOTE], [], [], [(tree, "pass")], [])


def complaints(evidence):
    return "\n".join(line for failures in audit.judge(evidence).values() for line in failures)


def test_the_audit_finds_each_thing_that_the_logs_can_show(sound):
    assert complaints(sound) == ""
    assert complaints(sound._replace(rows=[1, 2], asked={2}, told=[prompt(pid=0), *sound.told])) == ""
    own_review = [one | {"seat": "ann"} for one in sound.told]
    for changes, complaint in [
        ({"rows": [1, 2]}, "row 2 neither landed nor has an ask"),
        ({"checks": [(sound.checks[0][0], "flake")]}, "the check never passed"),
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


def test_the_audit_tells_memory_that_grows_from_memory_that_settles_or_leaps_once():
    def verdict(*megabytes):
        return list(audit.memory_flat([size * 2**20 for size in megabytes]))

    assert verdict(50, 55, 56, 58, 58, 59, 59, 120, 59) == []
    assert verdict(60, 69, 75, 78, 81, 84, 85, 87, 89) == ["it grew from 69.0 to 87.0 MB"]
    assert verdict() == ["it was never measured"]
