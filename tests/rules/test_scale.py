"""What many rows cost the rules, counted in comparisons of patterns, and the order in which they start."""

import random
from unittest import mock

import pytest

from supervisor.model.rows import Priority, RowState
from supervisor.rules import missions, scope
from tests.bench.scale import scope_of
from tests.rules.test_dispatch import ANN, BOB, BUILT, plan
from tests.support.records import RULES, row

NAMES = ("a", "ab", "b", "a*", "*b", "*", "**", "a.py", "*.py", "[ab]", "a]b", "a]*", "a?")


def comparisons(action):
    with mock.patch.object(scope, "patterns_overlap", wraps=scope.patterns_overlap) as compare:
        action()
    return compare.call_count


def mission(count):
    return [row(number, scope=tuple(scope_of(number))) for number in range(1, count + 1)]


@pytest.mark.parametrize("seed", range(30))
def test_the_index_gives_the_waves_that_comparing_every_pair_gives(seed):
    dice = random.Random(seed)

    def pattern():
        return "/".join(dice.choices(NAMES, [9, 9, 9, *[1] * 10], k=dice.randint(1, 4))) + dice.choice(("", "/"))

    patterns = [pattern() for _ in range(40)]
    rows = [row(number, scope=tuple(dice.sample(patterns, dice.randint(0, 2)))) for number in range(1, 61)]
    every_pair = {
        one.id: [other.id for other in rows if other.id < one.id and scope.overlap(one.scope, other.scope)]
        for one in rows
    }
    assert missions.waves(missions.predecessors(rows)) == missions.waves(every_pair)


def test_a_missions_waves_take_a_few_comparisons_for_each_row():
    assert comparisons(lambda: missions.predecessors(mission(2000))) < 10 * 2000


def test_dispatch_does_not_compare_each_queued_row_with_each_that_waits_to_land():
    waiting = [row(2000 + n, stage="land", scope=(f"lib/{n}/", f"lib/{n}.py"), **BUILT) for n in range(1, 101)]
    rows = [one for one in mission(1000) if "*.md" not in one.scope]
    assert comparisons(lambda: plan([*rows, *waiting], [ANN, BOB])) < 10 * 1000


def test_the_chains_are_cheap_even_if_every_pattern_begins_with_a_wildcard_and_are_worked_out_once():
    rows = [row(number, scope=(f"*/part{number}/",)) for number in range(1, 501)]
    assert 0 < comparisons(lambda: plan(rows, [])) < 25 * 500
    assert comparisons(lambda: plan(rows, [])) == 0


def test_the_head_of_the_longest_chain_starts_first_but_only_within_its_priority():
    rows = [row(1), row(2), row(3, after=(2,)), row(4), row(5, after=(4,)), row(6, after=(5,))]
    assert [plan(rows, [ANN, BOB])[number] for number in (4, 2)] == ["ann", "bob"]
    assert plan([*rows, row(7, priority=Priority.URGENT)], [ANN])[7] == "ann"
    assert plan([*rows, row(7, **BUILT)], [ANN])[7] == "ann"


def test_rows_whose_scopes_overlap_are_a_chain_and_keep_their_order():
    rows = [row(1), row(2, scope=("src/a",)), row(3, scope=("src/",)), row(4, after=(3,))]
    assert plan(rows, [ANN])[2] == "ann"


def test_a_chain_runs_through_an_epic_which_is_no_work_itself():
    rows = [row(1), row(2, after=(1,)), row(3), row(4, children=(3,)), row(5, after=(4,), state=RowState.DRAFT)]
    assert plan(rows, [ANN])[1] == "ann"
    assert plan([*rows, row(6, after=(5,))], [ANN])[3] == "ann"


@pytest.mark.parametrize(("newer_by", "first"), [(RULES.age_after - 1, 2), (RULES.age_after, 1)])
def test_no_chain_overtakes_a_row_that_is_much_older(newer_by, first):
    rows = [row(1, created_at=0), row(2, created_at=newer_by), row(3, after=(2,), created_at=newer_by)]
    assert plan(rows, [ANN])[first] == "ann"
