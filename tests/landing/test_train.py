import itertools
import os
from pathlib import Path

import pytest

from supervisor.host.git.repository import Git
from supervisor.landing.checker import Checker
from supervisor.model.errors import RigError
from supervisor.ops import gc, proofs, reverts, rows, stages, steering
from supervisor.work import trailers
from tests.support.world import BUILDER, REVIEWER

NO_BAD = "test ! -e bad"


def files(*names):
    return [{name: f"{name}\n"} for name in names]


@pytest.fixture
def origin(world):
    bare = world.root / "origin.git"
    world.git("clone", "-q", "--bare", world.repo, bare)
    world.git("remote", "add", "origin", bare)
    return bare


def test_a_batch_is_checked_once_and_only_the_culprit_of_a_failure_goes_back(world, desk):
    desk = desk(check=f"{NO_BAD} || test ! -e e")  # Each row passes alone.
    desk.ready(files("a", "b", "c"))
    desk.settle()
    runs = [(event.data["purpose"], event.data["rows"]) for event in desk.events("trunk.checked")]
    assert runs == [("trunk", []), ("hand_in", [1]), ("hand_in", [2]), ("hand_in", [3]), ("landing", [1, 2, 3])]
    assert len(desk.events("trunk.moved")) == 1
    numbers = desk.ready([*files("d", "e", "bad", "f"), {"d": "another d\n"}])
    desk.settle()
    assert [desk.row(number).stage for number in numbers] == ["land", "land", "build", "land", "build"]
    assert ["fails the check" in desk.row(numbers[2]).findings, "conflicts" in desk.row(numbers[4]).findings] == [
        True
    ] * 2
    assert (world.on_trunk("f"), world.on_trunk("d"), world.on_trunk("bad")) == ("f", "d", None)


@pytest.mark.slow
def test_a_culprit_gets_the_log_of_a_run_that_failed_though_bisection_ended_on_a_pass(world, desk):
    desk = desk(check="if test -e a && test -e bad; then echo they clash; false; else echo all is well; fi")
    culprit = desk.ready(files("a", "b", "bad"))[-1]
    desk.settle()
    log = Path(desk.row(culprit).findings.rpartition("The whole output is in ")[2].partition(")")[0])
    assert "they clash" in log.read_text().splitlines()


@pytest.mark.slow
def test_a_check_that_fails_once_is_blamed_on_nobody_and_one_that_keeps_at_it_gets_a_row(world, desk):
    desk = desk(check='! rmdir "$HOME/fail-once"')
    desk.sweep()
    for name, fails_at in (("a", "landing"), ("b", "hand_in"), ("c", "landing")):
        if fails_at == "hand_in":
            (world.home / "fail-once").mkdir()
        (number,) = desk.ready(files(name))
        if fails_at == "landing":
            world.commit({"users": name})  # So that the pass at hand-in does not stand.
            (world.home / "fail-once").mkdir()
        desk.settle()
        assert (desk.row(number).state, desk.row(number).rounds) == ("done", 0)
    failures = [event.data["purpose"] for event in desk.events("trunk.checked") if not event.data["passed"]]
    assert failures == ["landing", "hand_in", "landing"]
    assert len(desk.events("trunk.flaky")) == 3
    assert "by chance" in desk.store.rows.open("shop")[0].summary


@pytest.mark.parametrize("mended_by", ["the filed row", "another row", "the human"])
@pytest.mark.slow
def test_on_a_red_trunk_rows_wait_for_one_row_and_nobody_is_blamed(world, desk, mended_by):
    desk = desk(BUILDER, BUILDER | {"id": "second"}, REVIEWER, check="test ! -e broken -o -e mended")
    desk.sweep()
    world.commit({"broken": "x"})
    waiting = desk.ready(files("a", "b"))
    desk.settle()
    (fix,) = {desk.row(number).blocked.on_row for number in waiting}
    assert (desk.row(fix).created_by, len(desk.store.rows.open("shop"))) == ("rig", 3)
    if mended_by == "the filed row":
        desk.build(fix, {"mended": "x"})
        desk.approve(fix)
    elif mended_by == "another row":
        desk.ready(files("c", "mended"))
    else:
        world.commit({"mended": "x"})
    desk.sweep_until(lambda: not desk.store.rows.open("shop"))
    assert [(desk.row(number).state, desk.row(number).rounds) for number in waiting] == [("done", 0)] * 2
    assert desk.row(fix).state == ("done" if mended_by == "the filed row" else "cancelled")


def test_a_fix_that_the_human_cancels_is_not_filed_again(desk):
    desk = desk(check=NO_BAD)
    desk.sweep()
    desk.world.commit({"bad": "x"})
    (number,) = desk.ready(files("a"))
    desk.settle()
    rows.cancel(desk.human, desk.row(number).blocked.on_row)
    desk.sweep(4)
    assert ([ask.kind for ask in desk.asks()], len(desk.store.rows.open("shop"))) == (["red"], 1)
    desk.world.git("rm", "-q", "bad")
    desk.world.git("commit", "-qm", "Fix it by hand")
    desk.sweep_until(lambda: desk.row(number).finished)
    assert (desk.asks(), desk.row(number).state) == ([], "done")


def test_a_squash_keeps_the_author_and_names_the_row_and_its_reviewers(world, desk):
    desk = desk(land={"strategy": "squash"})
    number = desk.create("Two steps")
    desk.commit(desk.held(number), {"a": "1"})
    desk.build(number, {"b": "2"})
    desk.approve(number)
    desk.settle()
    desk.sweep()
    assert world.git("log", "--format=%s %p", "main").split("\n")[0].split()[:-1] == ["Two", "steps"]
    assert (
        world.git("log", "-1", "--format=%(trailers)")
        == "Rig-Row: 1\nRig-Author: dev-builder@shop\nRig-Reviewer: dev-reviewer@shop\n"
        f"Rig-Id: {trailers.identity(desk.row(1))}"
    )
    assert [entry["action"] for entry in gc.collect(desk.human, None, False)] == ["remove"]
    undo = reverts.revert(desk.human, [number])["id"]
    desk.approve(undo)
    desk.settle()
    assert (desk.row(undo).state, world.on_trunk("a"), world.on_trunk("b")) == ("done", None, None)


def test_a_revert_goes_through_review_or_to_a_builder_if_it_conflicts(world, desk):
    desk = desk()
    first, second = desk.ready(files("a", "b"))
    desk.settle()
    world.commit({"b": "changed since"})
    clean, conflicting = (reverts.revert(desk.human, [number], "It broke") for number in (first, second))
    assert (clean["stage"], conflicting["stage"], world.on_trunk("a")) == ("review", "build", "a")
    assert reverts.revert(desk.human, [first])["id"] == clean["id"]
    desk.approve(clean["id"])
    desk.settle()
    assert world.on_trunk("a") is None


def test_with_push_rows_are_cut_from_and_land_on_the_remote_and_local_commits_stay_private(world, desk, origin):
    desk = desk(check="true", land={"push": True})
    other = world.root / "other"
    world.git("clone", "-q", origin, other)
    world.commit({"theirs": "1"}, other)
    world.git("push", "-q", cwd=other)
    (number,) = desk.ready(files("a"))
    assert world.git("show", f"{desk.row(number).head}:theirs") == "1"
    world.commit({"later": "2"}, other)
    world.git("push", "-q", cwd=other)
    desk.settle()
    assert (
        world.git("rev-parse", "main", cwd=origin) == world.git("rev-parse", "main") == desk.row(number).landing.merged
    )
    world.commit({"private": "mine"})
    desk.ready(files("b"))
    desk.settle()
    assert world.git("ls-tree", "--name-only", "main", cwd=origin).split()[2:] == ["a", "b", "later", "theirs"]
    assert world.on_trunk("private") == "mine"


@pytest.mark.parametrize("engine", ["sqlite"])  # On a shared store, such a remote refuses the hand-in itself.
def test_a_rejected_push_leaves_the_row_unlanded_and_its_branch_whole(world, desk, origin):
    desk = desk(check="true", land={"push": "origin"})
    hook = origin / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho protected branch; exit 1\n")
    hook.chmod(0o755)
    (number,) = desk.ready(files("a"))
    desk.sweep(3)
    row = desk.row(number)
    assert (row.state, row.rounds, row.landing.sealed, world.git("rev-parse", row.branch)) == (
        "queued",
        0,
        False,
        row.head,
    )
    assert "protected branch" in desk.asks()[0].text
    assert world.on_trunk("a") is None
    hook.unlink()
    desk.settle()
    assert (world.git("show", "main:a", cwd=origin), len(desk.events("trunk.checked"))) == ("a", 2)


@pytest.mark.parametrize("stop", ["hold", "proof"])
def test_the_gate_is_asked_again_at_the_moment_the_trunk_moves(world, desk, mocker, stop):
    desk = desk(check="true")
    desk.sweep()
    stopped, other = desk.ready(files("a", "b"))
    run = Checker.run

    def run_and_object(*args, **options):
        result = run(*args, **options)
        if desk.row(stopped).state == "active" and stop == "hold":
            steering.hold(desk.human, stopped, "Wait")
        elif desk.row(stopped).state == "active":
            proofs.add(desk.human, stopped, "security", False, "It leaks")
        return result

    mocker.patch.object(Checker, "run", run_and_object)
    desk.settle()
    assert (world.on_trunk("a"), desk.row(other).state) == (None, "done")
    assert desk.row(stopped).stage == {"hold": "land", "proof": "build"}[stop]


@pytest.mark.slow
def test_rework_goes_to_its_author_then_to_a_fresh_seat_with_the_logs_then_to_the_human(desk):
    desk = desk(
        BUILDER, BUILDER | {"id": "second"}, REVIEWER, check=f"echo the log; {NO_BAD}", review={"max_rounds": 2}
    )
    number = desk.create()
    builders = []
    for attempt in range(3):
        builders.append(desk.held(number).actor)
        brief = desk.store.assignments.current(number).brief
        desk.build(number, {"bad": str(attempt)})
        desk.sweep_until(lambda: desk.row(number).stage == "build")
    assert builders[0] == builders[1] != builders[2]
    assert brief.count("- check, on") == 2
    assert Path(proofs.list_proofs(desk.human, number, None)[-1]["files"][0]).read_text() == "the log\n"
    assert [ask.kind for ask in desk.asks()] == ["rounds"]


def land_but_die_at(desk, step):
    """In a child process, which ends as under SIGKILL just after so many commits or git commands that write."""
    child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    engine = type(desk.store.database)
    steps = itertools.count()
    call = Git.call
    commit = engine.commit

    def counted(result, writes):
        if writes and next(steps) == step:
            os._exit(9)
        return result

    writing = ("merge", "commit", "update-ref", "push", "worktree")
    Git.call = lambda git, *words, **how: counted(call(git, *words, **how), words[0] in writing and words[1] != "list")
    engine.commit = lambda database: counted(commit(database), True)
    try:
        desk.open()
        desk.sweeper.rig_sweep.landings.run_train(desk.context, desk.rig, "main", desk.store.rows.open("shop"))
        os._exit(0)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "land",
    [
        pytest.param({}, id="merge", marks=pytest.mark.essential),
        pytest.param({"strategy": "squash", "push": True}, id="squash and push", marks=pytest.mark.slow),
    ],
)
def test_a_supervisor_killed_between_any_two_steps_lands_each_row_exactly_once(world, desk, origin, land):
    desk = desk(check="true", land=land)
    trunk = origin if land else world.repo

    def landed():
        return list(map(int, world.git("log", "--format=%(trailers:key=Rig-Row,valueonly)", "main", cwd=trunk).split()))

    for step in itertools.count():
        numbers = desk.ready(files(f"a{step}", f"b{step}"))
        status = land_but_die_at(desk, step)
        assert {number for number in numbers if desk.row(number).state == "done"} <= set(landed())
        desk.settle()
        assert [(desk.row(number).state, desk.row(number).rounds) for number in numbers] == [("done", 0)] * 2
        assert sorted(landed()) == list(range(1, numbers[-1] + 1))
        if status != 9:
            break
    assert (status, step > 15) == (0, True)
    assert world.git("status", "--porcelain") == ""


def test_a_commit_that_the_human_drops_from_the_trunk_does_not_come_back_or_stall_the_team(world, desk):
    desk = desk()
    world.commit({"secret": "x"})
    (number,) = desk.ready(files("a"))
    world.git("reset", "-q", "--hard", "HEAD^")
    desk.settle()
    builder = desk.held(number)
    command = desk.row(number).findings.partition("Move your commits: git ")[2]
    with pytest.raises(RigError, match="rewritten"):
        stages.done(builder, None, "Again")
    world.git(*command.split(), cwd=builder.caller.worktree)
    stages.done(builder, None, "Rebased")
    desk.approve(number)
    desk.settle()
    desk.sweep()
    assert (world.on_trunk("a"), world.on_trunk("secret")) == ("a", None)
    world.git("commit", "-q", "--amend", "-m", "Reworded")
    desk.sweep()
    assert not any(seat.has_unsubmitted_work for seat in desk.store.seats.all())


def test_a_reviewer_is_shown_only_the_rows_change_after_the_trunk_is_rewritten(world, desk):
    desk = desk()
    world.commit({"earlier": "x"})
    number = desk.create()
    desk.build(number, {"a": "a"})
    world.git("commit", "-q", "--amend", "-m", "Reworded")
    worktree = desk.held(number).caller.worktree
    command = desk.store.assignments.current(number).brief.partition("The change is `git ")[2].partition("`")[0]
    assert world.git(*command.split(), "--name-only", cwd=worktree) == "a"


@pytest.mark.slow
def test_a_secret_in_a_rows_summary_stays_out_of_the_landing_commit(world, desk):
    (world.repo / ".env").write_text("API_TOKEN=made-up-81f3c9d27ab4\n")
    desk = desk()
    number = desk.create("Use made-up-81f3c9d27ab4")
    desk.build(number, {"a": "a"})
    desk.approve(number)
    desk.settle()
    assert world.git("log", "-1", "--format=%s", "main") == "Merge row 1: Use *"


def test_a_held_row_does_not_ride_in_on_another(world, desk):
    desk = desk()
    (held,) = desk.ready(files("a"))
    steering.hold(desk.human, held, "Do not ship")
    world.git("merge", "-q", desk.row(held).branch, cwd=desk.held(number := desk.create()).caller.worktree)
    desk.build(number, {"b": "b"})
    desk.approve(number)
    desk.settle()
    assert (world.on_trunk("a"), f"row {held}" in desk.row(number).findings) == (None, True)


def test_work_without_a_row_gets_every_review_of_the_rigs_flow(world, desk):
    desk = desk(flow="feature")
    builder = desk.acting("dev-builder@shop")
    world.commit({"a": "a"}, Path(builder.caller.worktree))
    assert stages.done(builder, None, "Fixed")["stage"] == "qa"
