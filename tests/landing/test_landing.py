import pytest

from supervisor.model.pulls import Pull
from supervisor.model.rows import RowState
from supervisor.ops import reverts
from tests.support.world import BUILDER, REVIEWER, Puppet, kill, running, until


def approved(world, builder, reviewer, path="change.txt", *options):
    row = world.create("Make a change", *options)
    builder.build(row, path)
    reviewer.approve(row)
    return row


def held_in_check(world, stage):
    """A row whose check, before that stage, notes its process and then waits to be let go."""
    hold = f"echo $$ >>{world.root}/checks; until test -e {world.root}/go; do sleep 0.05; done"
    builder, reviewer = world.up(check=f"test -e change.txt -a -e hold || exit 0; {hold}")
    if stage == "review":
        world.commit({"hold": "now"})
    row = world.create()
    builder.build(row)
    if stage == "land":
        reviewer.holds(row, "review")
        world.commit({"hold": "now"})
        reviewer.approve(row)
    return row


def checks(world, count):
    path = world.root / "checks"
    return until(lambda: path.exists() and list(map(int, path.read_text().split()))[count - 1 :])[0]


@pytest.mark.parametrize(
    "path", ["README", *(pytest.param(path, marks=pytest.mark.slow) for path in ("ignored.log", "untracked/file"))]
)
def test_the_users_files_are_never_overwritten_and_do_not_hold_up_other_rows(world, path):
    world.commit({".gitignore": "*.log\n"})
    builder, reviewer = world.up()
    (world.repo / path).parent.mkdir(exist_ok=True)
    (world.repo / path).write_text("mine\n")
    waiting = approved(world, builder, reviewer, path)
    world.row_becomes(waiting, path, stage="land")
    assert path in world.ask("row")["text"]
    world.row_becomes(approved(world, builder, reviewer, "other"), state="done")
    assert (world.repo / path).read_text() == "mine\n"
    (world.repo / path).unlink()
    world.git("checkout", "-q", ".")
    world.row_becomes(waiting, state="done")
    assert (world.repo / path).read_text() == "change\n"
    assert world.json("asks") == []


@pytest.mark.slow
def test_the_trunk_moves_without_touching_a_checkout_that_is_on_another_branch(world):
    world.git("checkout", "-qb", "mine")
    world.row_becomes(approved(world, *world.up()), state="done")
    assert (world.on_trunk("change.txt"), (world.repo / "change.txt").exists()) == ("change", False)


def test_a_commit_by_the_user_during_the_check_is_kept_and_the_result_checked_again(world):
    row = held_in_check(world, "land")
    checks(world, 1)
    world.commit({"users": "meanwhile"})
    (world.root / "go").touch()
    world.row_becomes(row, state="done")
    checks(world, 2)
    assert (world.on_trunk("users"), world.on_trunk("change.txt")) == ("meanwhile", "change")


@pytest.mark.parametrize("stage", ["review", "land"])
def test_a_supervisor_killed_during_the_check_lands_the_row_once_and_leaves_no_check_running(world, stage):
    row = held_in_check(world, stage)
    orphan = checks(world, 1)
    kill(world.supervisor())
    world.rig("supervisor", "start")
    checks(world, 2)
    assert not running(orphan)
    (world.root / "go").touch()
    if stage == "review":
        Puppet(world, "dev-reviewer@shop").approve(row)
    world.row_becomes(row, state="done")
    assert world.git("rev-list", "--merges", "--count", "main") == "1"


@pytest.mark.parametrize(
    ("command", "stage"),
    [
        ("queue cancel 1", "land"),
        ("pause", "review"),
        ("down", "land"),
        ("supervisor stop", "review"),
        pytest.param("queue cancel 1", "review", marks=pytest.mark.slow),
        pytest.param("pause", "land", marks=pytest.mark.slow),
        pytest.param("down", "review", marks=pytest.mark.slow),
        pytest.param("supervisor stop", "land", marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_stopping_during_the_check_lands_nothing_and_blames_nobody(world, command, stage):
    held_in_check(world, stage)
    check = checks(world, 1)
    world.rig(*command.split())
    until(lambda: not running(check))
    assert world.row(1)["stage"] == stage
    assert world.on_trunk("change.txt") is None


@pytest.mark.slow
def test_a_check_that_hangs_is_stopped_and_returned(world):
    builder, _ = world.up(check="echo started; test ! -e change.txt || sleep 600", check_timeout="1s")
    builder.build(world.create())
    assert "started" in builder.hears("was stopped after")


def test_a_branch_cannot_change_the_check_that_judges_it(world):
    world.commit({"rig.yaml": world.team_file(check="grep -q pod[s] rig.yaml").read_text()})
    builder, _ = world.up()
    world.rig("up")
    builder.build(world.create(), "rig.yaml", "check: 'true'")
    builder.hears("fails the check")


def test_a_conflict_is_reworked_reviewed_again_and_lands(world):
    builder, reviewer = world.up()
    row = world.create()
    builder.build(row, "README", "theirs")
    reviewer.holds(row, "review")
    world.commit({"README": "mine\n"})
    reviewer.approve(row)
    assert "git merge main" in builder.hears("conflicts with main in: README")
    builder.sh("git merge main || true; echo both >README; git commit -qam Merge; rig done --summary Merged")
    assert world.json("gate", row, status=1)[0]["verdict"] == "missing"
    reviewer.approve(row)
    world.row_becomes(row, state="done")
    assert world.on_trunk("README") == "both"


@pytest.mark.slow
def test_a_row_with_a_base_lands_there(world):
    world.git("branch", "release")
    world.row_becomes(approved(world, *world.up(), "fix", "--base", "release"), state="done")
    assert (world.git("show", "release:fix"), world.on_trunk("fix")) == ("change", None)


@pytest.mark.slow
def test_two_rigs_on_one_repository_take_turns(world):
    check = f"mkdir {world.root}/turn && sleep 0.5 && rmdir {world.root}/turn"
    teams = {name: world.up(BUILDER, REVIEWER, name=name, check=check) for name in ("one", "two")}
    rows = {name: world.create("Change", "--rig", name) for name in teams}
    for name, (builder, reviewer) in teams.items():
        builder.build(rows[name], name)
        reviewer.holds(rows[name], "review")
        world.rig("pause", name)
        reviewer.sh("rig approve --summary x")
    for name in teams:
        world.rig("resume", name)
    for name in teams:
        world.row_becomes(rows[name], state="done")
    assert (world.on_trunk("one"), world.on_trunk("two")) == ("change", "change")


def test_a_revert_takes_out_every_commit_of_a_pull_request_that_was_merged_by_rebase(world, desk):
    team = desk()
    number = team.create()
    world.git("switch", "-qc", "pulled")
    for name in ("first", "second"):
        world.commit({name: "the row's\n"})
    head = world.git("rev-parse", "HEAD")
    world.git("switch", "-q", "main")
    world.commit({"other": "somebody else's\n"})
    world.git("cherry-pick", "main..pulled")
    landed = {"state": RowState.DONE, "merged": world.git("rev-parse", "main"), "pull": Pull(1, head=head)}
    team.store.rows.update(team.row(number), stage="land", head=head, **landed)
    made = reverts.revert(team.human, [number])
    assert world.git("diff", "--name-only", "main", made["head"]).split() == ["first", "second"]
