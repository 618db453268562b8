"""A row brings back nothing that the user took off the trunk, and undoes nothing that landed meanwhile."""

from pathlib import Path

import pytest

from supervisor.model.errors import RigError
from supervisor.ops import reverts, stages
from tests.support.builder import COMMIT, Builder
from tests.support.world import BUILDER, REVIEWER

MINE = "echo mine >mine" + COMMIT
MERGE = "git merge -q --no-edit main"
SQUASH = "git reset -q --soft main; git commit -qm Squashed"
LINES = "".join(f"line {n}\n" for n in range(20))


def user(world, script):
    world.run("sh", "-ec", script)


@pytest.mark.parametrize(
    ("removal", "then"),
    [
        ("git reset -q --hard HEAD~", "true"),
        ("git rm -q mistake; git commit -q --amend -m Amended", "true"),
        ("git reset -q --hard HEAD~; echo 1 >later" + COMMIT + "; echo 2 >later" + COMMIT, MERGE),
        ("git reset -q --hard HEAD~", SQUASH),
    ],
    ids=["reset", "amended", "merged again", "squashed"],
)
def test_a_commit_that_was_merged_and_then_taken_off_the_trunk_stays_off(world, desk, removal, then):
    builder = Builder(desk())
    builder.sh(MINE)
    world.commit({"mistake": "x\n", "other": "y\n"})
    mistake = world.git("rev-parse", "HEAD")
    builder.sh(MERGE)
    user(world, removal)
    builder.sh(then)
    refusal = builder.refusal()
    assert mistake[:12] in refusal
    builder.follow(refusal)
    assert builder.lands()
    assert (world.on_trunk("mine"), world.on_trunk("mistake")) == ("mine", None)
    assert mistake not in world.git("rev-list", "main")


@pytest.mark.parametrize("then", ["git rebase -q main", "git reset -q --soft main~; git commit -qm Squashed"])
def test_a_dropped_change_stays_off_from_a_file_that_the_row_changes_too(world, desk, then):
    world.commit({"long": LINES})
    builder = Builder(desk())
    builder.sh("sed -i 's/line 3/mine/' long" + COMMIT)
    user(world, "echo mistake >>long" + COMMIT)
    builder.sh(MERGE)
    user(world, "git reset -q --hard HEAD~; echo later >later" + COMMIT)
    builder.sh(then)
    builder.follow(builder.refusal())
    assert builder.lands()
    assert world.on_trunk("long") == LINES.replace("line 3", "mine").strip()


def test_a_row_may_need_a_line_that_a_dropped_commit_had(world, desk):
    world.commit({"long": LINES})
    user(world, "echo 'import os' >>long; echo x >mistake" + COMMIT)
    builder = Builder(desk())
    world.git("reset", "-q", "--hard", "HEAD~")
    assert builder.lands("git reset -q --hard main; printf 'import os\\nmine\\n' >>long" + COMMIT)


def test_work_without_a_row_does_not_bring_it_back_either(world, desk):
    session = desk().acting("dev-builder@shop")
    world.commit({"mine": "x"}, tree := Path(session.caller.worktree))
    world.commit({"mistake": "x"})
    world.run("sh", "-c", MERGE, cwd=tree)
    world.git("reset", "-q", "--hard", "HEAD~")
    with pytest.raises(RigError, match="rewritten"):
        stages.done(session, None, "Fixed")


def test_a_row_that_the_user_tried_on_the_trunk_and_took_back_still_lands(world, desk):
    builder = Builder(desk())
    builder.sh(MINE)
    user(world, f"git merge -q {builder.row.branch}; git reset -q --hard ORIG_HEAD")
    assert builder.lands()


@pytest.mark.parametrize("handed_in", [False, True], ids=["while it is built", "after it is handed in"])
@pytest.mark.parametrize(
    "rewrite",
    [
        "git switch -qc theirs HEAD~2; echo x >theirs" + COMMIT + "; git switch -q main; git rebase -q theirs",
        "echo 3 >file" + COMMIT + "; git reset -q --soft HEAD~3; git commit -qm Squashed; echo 4 >file" + COMMIT,
        "git reset -q --hard $(git commit-tree -m Anew HEAD^{tree})",
    ],
    ids=["rebase", "squash", "new root"],
)
def test_a_trunk_that_is_rewritten_with_its_content_kept_costs_a_row_nothing(world, desk, rewrite, handed_in):
    world.commit({"file": "1\n"})
    world.commit({"file": "2\n", "long": LINES})
    old = world.git("rev-parse", "HEAD")
    builder = Builder(desk())
    builder.sh(MINE + "; sed -i 's/line 3/mine/' long; git commit -qam Second --author 'Ann <ann@example.invalid>'")
    if handed_in:
        builder.done()
    user(world, rewrite)
    if not handed_in:
        builder.done()
    assert (builder.finish(), builder.row.rounds, builder.desk.asks()) == ("done", 0, [])
    assert (world.on_trunk("mine"), "mine" in world.on_trunk("long")) == ("mine", True)
    assert world.git("log", "--format=%an %s", "main^..main^2").split("\n") == ["Ann Second", "Tester Work"]
    assert old not in world.git("rev-list", "main")


@pytest.fixture
def overtaken(world, desk):
    """Row 1, which has changed the top of a long file when row 2 lands with this change."""

    def make(change):
        world.commit({"long": LINES, "obsolete": "x\n"})
        made = desk(BUILDER, BUILDER | {"id": "second"}, REVIEWER)
        slow = Builder(made)
        slow.sh("sed -i 's/line 1$/mine/' long; " + MINE)
        assert Builder(made, summary="Add the feature").lands(change + COMMIT)
        return slow

    return make


@pytest.mark.parametrize(
    ("change", "slip"),
    [
        ("echo feature >feature; rm obsolete", SQUASH),
        ("sed -i 's/line 15/feature/' long", "echo more >>mine; sed -i 's/line 2$/too/' long; git add -u; " + SQUASH),
        ("sed -i 's/line 15/feature/' long", "git merge -q --no-edit -s ours main; echo more >>mine" + COMMIT),
        ("echo feature >feature", f"{MERGE}; git reset -q --hard ORIG_HEAD; {SQUASH}"),
        ("mkdir page; echo feature >page/mine", SQUASH),
    ],
    ids=["files", "lines", "ours", "a merge taken back", "a file of the same name"],
)
def test_a_squash_or_merge_that_undoes_a_landed_row_is_refused_by_name(world, overtaken, change, slip):
    slow = overtaken(change)
    slow.sh(slip)
    refusal = slow.refusal()
    assert "undoes row 2 (Add the feature)" in refusal
    slow.follow(refusal)
    assert slow.lands()
    assert set(world.git("diff", "--name-only", "main^", "main").split()) == {"long", "mine"}
    assert world.git("grep", "-c", "feature", "main").endswith(":1")


@pytest.mark.parametrize("slip", [SQUASH, "git merge -q --no-edit -s ours main"], ids=["squash", "ours"])
def test_passing_over_a_change_to_the_same_lines_is_no_resolution(overtaken, slip):
    slow = overtaken("sed -i 's/line 1$/feature/' long")
    slow.sh(slip)
    assert "undoes row 2" in slow.refusal()


@pytest.mark.parametrize(
    "script",
    [
        f"{MERGE} || git checkout --ours long" + COMMIT,
        f"{MERGE} || git checkout --ours long{COMMIT}; rm feature{COMMIT}; {SQUASH}",
        "git rebase -q -X theirs main; rm feature" + COMMIT,
        f"{SQUASH}; git commit -q --allow-empty -m 'Reverts row 2, as asked'",
    ],
    ids=["a conflict resolved", "removed and squashed", "removed after a rebase", "declared"],
)
def test_resolving_a_conflict_or_changing_landed_work_on_purpose_passes(overtaken, script):
    assert overtaken("echo feature >feature; sed -i 's/line 1$/feature/' long").lands(script)


def test_a_landed_file_may_go_along_with_a_folder_that_the_row_renames(world, desk):
    world.commit({"old/long": LINES})
    builder = Builder(desk())
    builder.sh("git mv old new" + COMMIT)
    world.commit({"old/added": "import old\n"})
    assert builder.lands(f"{MERGE} || echo 'import new' >new/added" + COMMIT)


def test_a_revert_passes_even_if_it_puts_back_what_would_be_a_finding(world, desk):
    user(world, "ln -s /etc system; echo A=b >.env.test; printf '<<<<<<< HEAD\\n' >sample" + COMMIT)
    desk = desk()
    assert Builder(desk).lands("rm system .env.test sample" + COMMIT)
    number = reverts.revert(desk.human, [1])["id"]
    desk.approve(number)
    desk.settle()
    assert (desk.row(number).state, world.on_trunk("system")) == ("done", "/etc")


@pytest.mark.slow
def test_a_stale_submodule_pointer_after_a_merge_is_refused(world, desk):
    library = world.make_repo("library")
    world.git("config", "--global", "protocol.file.allow", "always")
    user(world, f"git submodule add -q {library} lib" + COMMIT)
    builder = Builder(desk())
    builder.sh("git submodule update -q --init; " + MINE)
    world.commit({"new": "x"}, library)
    user(world, "git submodule update -q --remote" + COMMIT)
    builder.sh(f"{MERGE}; echo more >>mine" + COMMIT)
    refusal = builder.refusal()
    assert "in: lib" in refusal
    builder.follow(refusal)
    assert builder.lands()
    assert world.git("rev-parse", "main:lib") == world.git("rev-parse", "HEAD", cwd=library)


def test_a_row_does_not_undo_another_that_lands_in_the_same_train(world, desk, mocker):
    desk = desk()
    (first,) = desk.ready([{"feature": "x"}])
    held_up = mocker.patch.object(desk.sweeper.rig_sweep.landings, "sweep")
    second = Builder(desk)
    second.sh(f"{MINE}; git merge -q --no-edit -s ours {desk.row(first).branch}")
    second.done()
    desk.approve(second.number)
    mocker.stop(held_up)
    desk.settle()
    assert (world.on_trunk("feature"), "undoes row 1" in second.row.findings) == ("x", True)
