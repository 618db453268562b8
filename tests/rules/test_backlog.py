import pytest

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.rows import Blocked, Hold, RowState
from supervisor.model.seats import SeatState
from supervisor.rules.backlog import Backlog
from supervisor.rules.queue_state import QueueState
from tests.rules.test_dispatch import ANN, BOB, BUILT, FAR
from tests.support.records import RULES, row

RIG = Rig("shop", "", RigState.UP, RULES, Source("team"), 0, 0)
FAILED = {"state": SeatState.FAILED}


def backlog(rows, asks=(), seats=(ANN, FAR), cancelled=()):
    return Backlog(RIG, QueueState(RULES, rows, seats, frozenset(cancelled), {}, 0), asks, {})


def behind(rows, kind, seats=(ANN, FAR), cancelled=(), **fields):
    ask = Ask("shop", kind, "?", id=1, **fields)
    return backlog(rows, [ask], seats, cancelled).behind(ask)


def test_rows_wait_behind_an_ask_by_order_by_a_block_by_an_epic_and_by_scope():
    rows = [
        row(1, state=RowState.ACTIVE, owner="ann", scope=("src/",), scope_claim=1),
        row(2, after=(1,)),
        row(3, state=RowState.BLOCKED, blocked=Blocked(on_row=2)),
        row(4, children=(3,)),
        row(5, scope=("src/a.py",)),
        row(6, scope=("docs/",)),
    ]
    assert behind(rows, AskKind.QUESTION, seat="ann", row_id=1) == {1, 2, 3, 4, 5}
    assert behind(rows, AskKind.DENIED, seat="ann", row_id=1) == set()


def test_rows_wait_behind_a_failed_seat_only_if_no_other_could_take_them():
    rows = [row(1), row(2, stage="review", **BUILT), row(3, after=(2,))]
    assert behind(rows, AskKind.FAILED, (ANN, FAR._replace(**FAILED)), seat="far") == {2, 3}
    assert behind([row(1)], AskKind.FAILED, (ANN._replace(**FAILED), BOB), seat="ann") == set()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (AskKind.DAY_BUDGET, {1, 3, 4}),
        (AskKind.RED, {1, 2}),
        (AskKind.UNTESTED, {1, 2, 4}),
        (AskKind.DISK, {1, 2, 3, 4}),
        (AskKind.NOTIFY, set()),
    ],
)
def test_an_ask_about_the_whole_team_has_all_that_it_stops_behind_it(kind, expected):
    rows = [row(1), row(2, stage="land", **BUILT), row(3, "task"), row(4, base="release")]
    assert behind(rows, kind, subject="main") == expected


def test_rows_that_share_an_ask_or_wait_in_a_circle_are_all_behind_it():
    stranded = [row(1, last_error="no room"), row(2, last_error="no room"), row(3, after=(2,)), row(4)]
    assert behind(stranded, AskKind.ROW, row_id=1) == {1, 2, 3}
    assert behind([row(1, after=(2,)), row(2, after=(1,)), row(3, after=(2,)), row(4)], AskKind.CIRCLE) == {1, 2, 3}


def test_only_the_row_at_the_root_is_stuck_and_the_one_with_most_behind_it_is_first():
    rows = [
        row(1, state=RowState.DRAFT, reason="its contract lacks success"),
        row(2, holds=(Hold("human", "wait"),)),
        row(3, after=(2,)),
        row(4, after=(3,)),
        row(5, after=(99,)),
        row(6),
        row(7),
    ]
    stuck = [
        (entry.row.id, entry.reason.partition(":")[0], entry.behind)
        for entry in backlog(rows, cancelled=[99]).stuck({})
    ]
    assert stuck == [(2, "is on hold", 2), (1, "is a draft", 0), (5, "cannot move", 0)]
