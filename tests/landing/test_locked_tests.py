"""Locked tests, conflicts and second reviews, while the trunk moves."""

import re
import shutil

import pytest

from supervisor.host.git import merging
from supervisor.host.git.repository import Git
from supervisor.model.errors import RigError
from supervisor.ops import stages, steering
from supervisor.seats import workspace
from supervisor.work import conflicts, guard_audit, submit
from tests.support.builder import COMMIT, Builder

CHECK = "python3 -B -m unittest -q"
CALC = "def add(a, b):\n    return abs(a) + b\n"
FIX = "sed -i 's/abs(a)/a/' calc.py" + COMMIT
KEEP_BOTH = r"sed -i '/^<<<<<<<\|^=======\|^>>>>>>>/d' "


def case(name, claim):
    return f"\n    def test_{name}(self):\n        assert {claim}\n"


OLD = "import unittest\nfrom calc import add\n\n\nclass T(unittest.TestCase):" + case("old", "add(1, 1) == 2")
LOCKED = case("minus", "add(-1, 1) == 0")
THEIRS = case("zero", "add(0, 0) == 0")


def brief(builder):
    builder.desk.held(builder.number)
    return builder.desk.store.assignments.current(builder.number).brief


def turns(builder):
    return [one.stage for one in builder.desk.store.assignments.of(builder.number)]


@pytest.fixture
def bug(world, desk):
    """A builder that holds a bug at `build`, whose test was added to a file that was there."""
    world.commit({"calc.py": CALC, "test_calc.py": OLD})
    builder = Builder(desk(check=CHECK), flow="bug")
    world.commit({"test_calc.py": OLD + LOCKED}, builder.tree)
    builder.done()
    assert "is locked" in brief(builder)
    return builder


@pytest.fixture(params=["this git", "before 2.38"])
def any_git(request, world):
    if request.param != "this git":
        old = world.root / "old-git"
        old.write_text(f'#!/bin/sh\ncase "$*" in *--write-tree*) exit 129;; esac\nexec {shutil.which("git")} "$@"\n')
        old.chmod(0o755)
        world.install("git", old)


def test_a_conflict_in_a_locked_file_is_resolved_in_the_builders_own_turn(world, any_git, bug):
    bug.sh(FIX)
    world.commit({"test_calc.py": OLD + THEIRS})
    refusal = bug.refusal()
    merge, commit = re.findall(r"(?m): (git .*)$", refusal)
    assert "conflicts with it in: test_calc.py" in refusal
    bug.sh(merge, status=1)
    assert guard_audit.tampering(bug.desk.rig, workspace.of(bug.desk.rig, bug.session.caller), bug.row) == []
    bug.sh(f"{KEEP_BOTH} test_calc.py; printf '{case('own', 'add(2, 2) == 4')}' >> test_calc.py; {commit}")
    assert bug.lands()
    assert turns(bug) == ["tests", "build", "review"]
    assert re.findall("def test_(.*)[(]", world.on_trunk("test_calc.py")) == ["old", "minus", "zero", "own"]


def test_a_row_that_came_to_conflict_while_it_waited_costs_one_turn_and_no_review(world, any_git, bug):
    bug.sh(FIX)
    bug.done()
    world.commit({"test_calc.py": OLD + THEIRS})
    assert all(text in brief(bug) for text in ("conflicts with main in: test_calc.py", "git merge main", "both sides"))
    bug.sh("git merge main", status=1)
    world.commit({"test_calc.py": OLD + THEIRS + LOCKED}, bug.tree)
    assert bug.lands()
    assert (turns(bug), bug.row.rounds) == (["tests", "build", "build", "review"], 0)


def test_a_changed_test_is_told_after_the_turn_and_refused_at_hand_in_and_at_the_gate(world, bug, mocker):
    bug.sh(FIX)
    (bug.tree / "test_calc.py").write_text(OLD + LOCKED + case("minus", "True"))
    guard_audit.run(bug.desk.context, bug.session.caller, mocker.Mock(log=None))
    (notice,) = bug.desk.store.messages.pending()
    bug.sh("true" + COMMIT)
    for text in (notice.text, bug.refusal()):
        assert "test_calc.py: line 12 defines test_minus again" in text
        assert "--outcome wrong-tests" in text
        assert "+    def test_minus" in bug.sh(re.search(r"git diff .*", text)[0])
    mocker.patch.object(submit, "refuse_unless_overridden")
    bug.done()
    assert bug.gate("tests")["verdict"] == "fail"


@pytest.mark.parametrize("rewritten", [False, True])
def test_the_lock_follows_a_file_that_the_trunk_renames(world, bug, rewritten):
    bug.sh(FIX)
    text = OLD + "".join(case(f"n{n}", f"add({n}, 0) == {n}") for n in range(20 * rewritten))
    world.git("mv", "test_calc.py", "test_sum.py")
    world.commit({"test_sum.py": text})
    bug.sh("git merge main || git rm -q test_calc.py")
    world.commit({"test_sum.py": text + LOCKED.replace("== 0", "< 9")}, bug.tree)
    assert "test_sum.py: test_minus is changed" in bug.refusal()
    world.commit({"test_sum.py": text + LOCKED}, bug.tree)
    assert bug.lands()


def test_a_builder_may_not_move_locked_tests_itself(bug):
    bug.sh("git mv test_calc.py unseen.py; " + FIX)
    assert "test_calc.py: it is gone" in bug.refusal()


def test_tests_that_are_mended_after_a_build_are_still_seen_to_fail_without_it(world, bug):
    assert "leave the code as it is" in bug.desk.store.assignments.of(bug.number)[0].brief
    bug.sh("sed -i 's/abs(a)/a/' calc.py")
    with pytest.raises(RigError, match="Commit what you have"):
        stages.done(bug.session, None, "It is too weak", outcome="wrong-tests")
    bug.sh("true" + COMMIT)
    stages.done(bug.session, None, "It is too weak", outcome="wrong-tests")
    assert "already holds a build" in brief(bug)
    assert not re.search("not fix|must fail now", brief(bug))
    world.commit({"calc.py": "ZERO = 0\n\n\n" + CALC})
    bug.sh("git merge main; sed -i 's/add(-1, 1) == 0/add(-2, 1) == -1/' test_calc.py" + COMMIT)
    bug.done()
    assert bug.row.locked_tests.files == ("test_calc.py",)
    assert bug.lands()
    assert "failed before the build" in bug.gate("tests")["reason"]


def test_code_and_its_tests_can_share_a_file(world, desk):
    world.commit({"calc.py": "import unittest\n" + CALC})
    bug = Builder(desk(check=CHECK + " calc; test $? != 1"), flow="bug")
    bug.sh(f"printf 'class T(unittest.TestCase):{LOCKED}' >> calc.py" + COMMIT)
    bug.done()
    assert "Nothing but tests" in bug.refusal()
    bug.sh(FIX)
    stages.done(bug.session, None, "It is too weak", outcome="wrong-tests")
    brief(bug)
    bug.sh("sed -i 's/add(-1, 1) == 0/add(-2, 1) == -1/' calc.py" + COMMIT)
    bug.done()
    assert bug.lands()
    assert "failed before the build" in bug.gate("tests")["reason"]


def test_work_without_a_row_is_refused_while_it_conflicts(world, desk):
    desk = desk()
    seat = next(seat for seat in desk.store.seats.all() if seat.role == "implementer")
    world.commit({"README": "ours\n"}, workspace.of(desk.rig, seat).path)
    world.commit({"README": "theirs\n"})
    with pytest.raises(RigError, match="git merge main"):
        stages.done(desk.acting(seat.name), None, "Renamed")
    assert desk.store.rows.open("shop") == []


def test_a_row_that_conflicts_again_and_again_ends_in_one_ask(world, desk):
    builder = Builder(desk(review={"max_rounds": 1}))
    for attempt in range(5):
        builder.desk.held(builder.number)
        assert builder.desk.asks() == []
        builder.sh("git merge main || true")
        builder.sh(f"git show main:README > README; echo ours {attempt} >> README" + COMMIT)
        builder.done()
        world.commit({"README": f"{world.on_trunk('README')}\ntheirs {attempt}\n"})
        builder.desk.sweep(2)
    assert ([ask.kind for ask in builder.desk.asks()], set(turns(builder))) == (["rounds"], {"build"})


def test_a_reviewer_that_claims_a_conflicting_row_is_told_where_it_went(world, desk):
    builder = Builder(desk())
    builder.sh("echo ours > README" + COMMIT)
    builder.done()
    world.commit({"README": "theirs\n"})
    reviewer = next(seat for seat in builder.desk.store.seats.all() if seat.role == "reviewer")
    with pytest.raises(RigError, match="gone back to build"):
        steering.claim(builder.desk.acting(reviewer.name), builder.number, None)


def test_a_claim_that_a_row_is_not_needed_is_reviewed_though_its_commits_conflict(world, desk):
    builder = Builder(desk())
    builder.sh("echo ours > README" + COMMIT)
    builder.done()
    world.commit({"README": "theirs\n"})
    assert not conflicts.return_if_conflicting(
        builder.desk.context, builder.desk.rig, builder.row._replace(exit="not-needed")
    )
    assert conflicts.return_if_conflicting(builder.desk.context, builder.desk.rig, builder.row)


def test_a_second_review_is_shown_only_the_rows_own_changes(world, any_git, desk):
    lines = "".join(f"{n}\n" for n in range(6))
    world.commit({"near": lines, "clash": lines, "mended": lines})
    builder = Builder(desk())
    builder.sh("sed -i s/1/first/ near; echo kept >> clash; echo draft >> mended" + COMMIT)
    builder.done()
    stages.review(builder.desk.held(builder.number), None, "Not yet", "defect")
    world.commit(
        dict.fromkeys(("clash", "mended", "new"), f"{lines}stranger\n") | {"near": lines.replace("3", "stranger")}
    )
    brief(builder)
    builder.sh(
        f"git merge main || {KEEP_BOTH} clash mended; sed -i s/first/second/ near; sed -i s/draft/final/ mended"
        + COMMIT
    )
    builder.done()
    shown = brief(builder)
    assert all(
        text in shown for text in ("has changed: near\n", "-first\n+second", "conflicts in: clash, mended", "+final")
    )
    assert not re.search("stranger|kept|<<<", shown)


def test_a_trial_merge_follows_renames_and_leaves_the_checkout_alone(world, any_git, monkeypatch):
    monkeypatch.setenv("PATH", world.env["PATH"])
    lines = "".join(f"{n}\n" for n in range(30))
    world.commit({"a": lines, "gone": "x\n"})
    world.git("checkout", "-qb", "other")
    world.commit({"a": lines + "more\n", "gone": "y\n", "README": "other\n"})
    world.git("checkout", "-q", "main")
    world.git("mv", "a", "b")
    world.git("rm", "-q", "gone")
    world.commit({"README": "main\n"})
    tree, conflicts = merging.try_merge(Git(world.repo), "main", "other")
    assert (conflicts, world.git("show", f"{tree}:b")) == (["README", "gone"], lines + "more")
    assert world.git("status", "--porcelain") == ""
