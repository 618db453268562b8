"""Checks that run side by side, and those that must not."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from supervisor.landing import broken_trunk
from supervisor.landing.checker import NO_EXTRAS, Checker, Purpose
from supervisor.landing.lanes import Lanes
from supervisor.model.errors import Interrupted
from supervisor.opening import open_context
from supervisor.rules.checks import Extras
from tests.support.world import BUILDER, REVIEWER, until


def unwanted():
    return False


def first_try(desk, extras=NO_EXTRAS):
    with open_context(desk.context.home) as context:
        checker = Checker(context, context.rig("shop"), lambda: True)
        return checker, checker.first_try(desk.world.git("rev-parse", "main"), "main", [], Purpose.HAND_IN, extras)


def test_a_run_that_must_be_alone_has_no_company_and_the_others_know_that_they_had(desk):
    desk = desk()
    lanes = Lanes(desk.context, desk.rig)
    with lanes.enter(unwanted, alone=False) as first_had_company:
        assert not first_had_company()
        with lanes.enter(unwanted, alone=False) as second_had_company:
            assert second_had_company()
        assert first_had_company()
        with pytest.raises(Interrupted), lanes.enter(unwanted, alone=True):
            pass
    with lanes.enter(unwanted, alone=True) as had_company:
        with pytest.raises(Interrupted), lanes.enter(unwanted, alone=False):
            pass
        assert not had_company()


@pytest.mark.parametrize(("heavy", "count"), [({"slots": 3}, 3), ({"slots": 50}, 8), ({"classes": {"check": 1}}, 1)])
def test_the_slots_for_heavy_jobs_say_how_many_checks_run_at_once(desk, heavy, count):
    desk = desk(heavy=heavy)
    assert Lanes(desk.context, desk.rig).count() == count


def test_two_checks_at_once_share_no_folder_port_or_name(world, desk):
    log = world.root / "seen"
    meet = f'echo "$PWD $PORT $RIG_WORKTREE_NAME $TMPDIR" >>{log}; until test $(wc -l <{log}) = 2; do sleep 0.05; done'
    desk = desk(check=meet, check_timeout="30s")
    with ThreadPoolExecutor() as pool:
        assert [run.passed for _, run in pool.map(first_try, [desk, desk])] == [True, True]
    assert len(set(log.read_text().split())) == 8


@pytest.mark.slow
def test_a_command_that_fails_only_in_company_is_run_again_alone_and_checks_then_take_turns(world, desk):
    desk = desk(check="true")
    lanes = Lanes(desk.context, desk.rig)
    taken = world.root / "taken"
    taken.touch()
    with ThreadPoolExecutor() as pool, ExitStack() as other_check:
        other_check.enter_context(lanes.enter(unwanted, alone=False))
        tried = pool.submit(first_try, desk, Extras((f"test ! -e {taken}",)))
        until(lambda: desk.events("trunk.checked"))
        taken.unlink()
        other_check.close()
        _, run = tried.result()
    assert (run.passed, run.unmet, lanes.count()) == (True, "", 1)
    # `rig up` writes this file.
    until(lambda: desk.context.home.environment("shop").touch() or lanes.count() > 1)


@pytest.mark.slow
def test_a_verdict_on_a_tip_that_the_trunk_has_left_is_not_recorded(world, desk):
    desk = desk(check="test -e fixed")
    old = world.git("rev-parse", "main")
    world.commit({"fixed": "now"})
    with pytest.raises(Interrupted):
        broken_trunk.examine(Checker(desk.context, desk.rig, lambda: True), "main", old)
    assert not desk.rig.broken_trunks


@pytest.mark.slow
def test_a_row_lands_while_another_is_still_being_checked(world):
    wait = f"test ! -e slow || {{ touch {world.root}/began; until test -e {world.root}/go; do sleep 0.05; done; }}"
    builder, reviewer = world.up(BUILDER, REVIEWER, check=wait)
    slow = world.create()
    builder.build(slow, "slow")
    until((world.root / "began").exists)
    quick = world.create("Another")
    builder.build(quick, "quick")
    reviewer.approve(quick)
    world.row_becomes(quick, state="done")
    (world.root / "go").touch()
    reviewer.approve(slow)
    world.row_becomes(slow, state="done")
    assert world.on_trunk("slow") == world.on_trunk("quick") == "change"
