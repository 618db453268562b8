import pytest

from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.rows import Blocked, Priority, RowState
from supervisor.model.seats import ContextUsage, SeatState
from supervisor.rules import dispatch, missions, standing_asks, submitted
from supervisor.rules.queue_state import QueueState
from tests.support.records import RULES, row, seat

ANN = seat("ann")
BOB = seat("bob")
KIN = seat("kin", "reviewer")
FAR = seat("far", "reviewer", "south")
BUILT = {
    "authors": ("ann",),
    "author_family": "north",
    "branch": "b",
    "head": "h",
    "stage_owners": {"build": "ann"},
    "scope_claim": 1,
}
BUILT["examined"] = submitted.mark(row(**BUILT))


def plan(rows, seats, now=0, **board):
    board = {"rules": RULES, "cancelled": frozenset(), "engaged": {}, **board}
    decisions = dispatch.plan(QueueState(rows=rows, seats=seats, now=now, **board))
    return {decision.row.id: decision.seat.name if decision.seat else decision.reason for decision in decisions}


def test_each_seat_takes_one_row_and_the_most_pressing_goes_first():
    planned = plan([row(1), row(2), row(3, priority=Priority.URGENT)], [ANN, BOB, FAR])
    assert (planned[3], planned[1]) == ("ann", "bob")
    assert "ann is taking row 3" in planned[2]


@pytest.mark.parametrize("state", sorted(set(SeatState) - {SeatState.IDLE, SeatState.ASLEEP}))
def test_only_an_idle_seat_is_given_a_row(state):
    assert plan([row()], [ANN._replace(state=state)]) == {1: f"waits for a seat: ann is {state}"}


def test_a_review_waits_for_the_other_family_rather_than_take_the_authors_own():
    review = row(stage="review", **BUILT)
    assert plan([review], [ANN, KIN, FAR]) == {1: "far"}
    assert "far is working" in plan([review], [ANN, KIN, FAR._replace(state=SeatState.WORKING)], same_family=True)[1]
    assert plan([review], [ANN, KIN, FAR._replace(state=SeatState.FAILED)], same_family=True) == {1: "kin"}
    assert plan([review], [ANN, KIN]) == {1: "kin"}


def test_a_review_waits_for_the_check_of_that_very_commit():
    assert "being checked" in plan([row(stage="review", **BUILT | {"head": "newer"})], [ANN, FAR])[1]


def test_an_author_never_reviews():
    assert "one of its authors" in plan([row(stage="review", **BUILT | {"authors": ("far", "ann")})], [ANN, FAR])[1]


def test_rework_waits_for_its_author_unless_that_one_is_away():
    assert "ann is working" in plan([row(**BUILT)], [ANN._replace(state=SeatState.WORKING), BOB])[1]
    assert plan([row(**BUILT)], [ANN._replace(state=SeatState.STOPPED), BOB]) == {1: "bob"}


def test_overlapping_scopes_take_turns_and_a_waiting_row_holds_up_no_other():
    rows = [
        row(1, scope=("src/",), after=(4,)),
        row(2, scope=("src/a",)),
        row(3, scope=("src/",)),
        row(4, state=RowState.DRAFT),
    ]
    planned = plan(rows, [ANN, BOB])
    assert ("row 4" in planned[1], planned[2], "overlaps that of row 2" in planned[3]) == (True, "ann", True)


def test_a_scope_is_lent_to_the_row_that_its_holder_waits_on():
    holder = row(1, scope=("src/",), state=RowState.BLOCKED, blocked=Blocked(on_row=2), **BUILT)
    assert plan([holder, row(2, scope=("src/",))], [ANN]) == {2: "ann"}


def test_a_seat_with_work_of_its_own_is_left_alone_for_a_while():
    loose = ANN._replace(has_unsubmitted_work=True)
    assert "work of its own" in plan([row()], [loose], now=RULES.stuck_after - 1)[1]
    assert plan([row()], [loose], now=RULES.stuck_after) == {1: "ann"}


def test_ageing_lifts_one_row_of_a_starved_priority_and_not_the_whole_backlog():
    now = RULES.age_after
    rows = [row(1), row(2), row(3, priority=Priority.CRITICAL, moved_at=now)]
    assert [plan(rows, [ANN, BOB], now)[number] for number in (1, 3)] == ["ann", "bob"]
    assert plan(rows, [ANN], now, served={"build routine": now - 1})[3] == "ann"


def test_builders_stop_starting_rows_when_review_is_full_but_rework_and_awaited_rows_go_on():
    rules = RULES._replace(wip={"review": 1})
    waiting = row(1, stage="review", **BUILT)
    parked = row(4, state=RowState.BLOCKED, blocked=Blocked(on_row=5), **BUILT)
    planned = plan([waiting, row(2), row(3, **BUILT), parked, row(5)], [ANN, BOB], rules=rules)
    assert ("review is at its limit" in planned[2], planned[3], planned[5]) == (True, "ann", "bob")


def test_the_seat_with_more_context_left_is_preferred():
    assert plan([row()], [ANN._replace(usage=ContextUsage(context=60)), BOB._replace(since=5)]) == {1: "bob"}


def test_scopes_are_lent_round_a_circle_that_passes_through_two_holders():
    def parked(number, scope, on):
        return row(
            number,
            scope=(scope,),
            state=RowState.BLOCKED,
            blocked=Blocked(on_row=on),
            **BUILT | {"scope_claim": number},
        )

    rows = [parked(1, "a/", 3), parked(2, "b/", 4), row(3, scope=("b/",)), row(4, scope=("a/",))]
    assert plan(rows, [ANN, BOB]) == {3: "ann", 4: "bob"}


def test_a_circle_of_waits_that_got_in_anyway_is_an_ask():
    rows = [row(1, after=(2,)), row(2, state=RowState.BLOCKED, blocked=Blocked(on_row=1)), row(3, after=(1,))]
    decisions = dispatch.plan(QueueState(RULES, rows, [ANN], frozenset(), {}, 0))
    (ask,) = standing_asks.about_rows(Rig("shop", "", RigState.UP, RULES, Source(""), 0, 0), rows, decisions, [ANN])
    assert (ask.kind, "3" in ask.text) == ("circle", False)


def test_waves_follow_from_order_and_scopes_and_the_critical_path_from_work():
    rows = [row(1, scope=("src/",)), row(2, scope=("src/a",)), row(3), row(4, after=(3,)), row(5, after=(2, 4))]
    before = missions.predecessors(rows)
    assert missions.waves(before) == [[1, 3], [2, 4], [5]]
    assert missions.critical_path(before, {1: 10, 2: 0, 3: 500, 4: 0, 5: 0}, {1, 3}) == [3, 4, 5]
