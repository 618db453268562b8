"""Who enters a race, and what it does next."""

import pytest

from supervisor.model.races import Entrant, Race
from supervisor.model.rows import Blocked, Hold, RowState
from supervisor.model.seats import SeatState
from supervisor.rules import dispatch, race_progress, races, staffing, submitted
from supervisor.rules.queue_state import QueueState
from supervisor.rules.race_progress import RaceStep
from supervisor.rules.waits import Waits
from tests.support.records import RULES, row, seat

NORTH, NORTH_2, SOUTH = seat("n1"), seat("n2"), seat("s1", family="south")
REVIEWER = seat("r", "reviewer", "west")
LATE = RULES.stuck_after + 1


def racing(count, **fields):
    race = Race(is_on=True, rows=tuple(range(11, 11 + count)), **fields.pop("race", {}))
    return row(1, **{"state": RowState.ACTIVE, "branch": "b", "attempts": count, "race": race, **fields})


def attempt(number, **fields):
    return row(number, **fields)._replace(attempt_of=1)


def ready(number, head="a", family="north"):
    built = attempt(number, stage="review", head=head, branch=f"b{number}", author_family=family)
    return built.with_changes(examined=submitted.mark(built))


def building(number, owner):
    return attempt(number, state=RowState.ACTIVE, owner=owner, branch=f"b{number}")


def plan(rows, seats, now=0, rules=RULES):
    decisions = dispatch.plan(QueueState(rules, rows, seats, frozenset(), {}, now))
    return {one.row.id: one.seat.name if one.seat else one.reason for one in decisions}


def test_attempts_go_to_different_families_and_then_to_different_seats_before_any_later_row():
    rows = [racing(3), row(2), attempt(11), attempt(12), attempt(13)]
    planned = plan(rows, [NORTH, NORTH_2, SOUTH, REVIEWER])
    assert [planned[number] for number in (11, 12, 13)] == ["n1", "s1", "n2"]
    assert planned[2].startswith("waits for a seat")


def test_an_attempt_waits_a_while_for_a_busy_family_but_not_for_one_that_is_away():
    rows = [racing(2), building(11, "n1"), attempt(12), row(2, state=RowState.ACTIVE, owner="s1")]
    seats = [NORTH, NORTH_2, SOUTH]
    assert plan(rows, seats)[12] == "waits for a seat of another family: s1 holds row 2"
    assert plan(rows, seats, now=LATE)[12] == "n2"
    assert plan(rows, [NORTH, NORTH_2, SOUTH._replace(state=SeatState.LIMITED)])[12] == "n2"


def test_the_last_seat_that_could_pick_builds_no_attempt():
    stages = tuple(stage._replace(role="member") if stage.role else stage for stage in RULES.flows["change"])
    rows = [one._replace(stages=stages) for one in (racing(3), attempt(11), attempt(12), attempt(13))]
    planned = plan(rows, [seat(name, "member", name) for name in "abc"])
    assert [planned[11], planned[12]] == ["a", "b"]
    assert planned[13] == "waits for a seat: a is taking row 11, b is taking row 12"


def test_finished_attempts_do_not_fill_the_review_limit_against_their_own_race():
    rows = [racing(2), ready(11), attempt(12)]
    assert plan(rows, [NORTH, REVIEWER], rules=RULES._replace(wip={"review": 1, "build": 1}))[12] == "n1"


def test_attempts_share_a_scope_and_lend_it_only_when_all_wait():
    scoped = {"scope": ("src/",)}
    first = building(11, "n1").with_changes(**scoped, scope_claim=3)
    second = attempt(12, **scoped)
    other = row(2, **scoped)
    waits = Waits([racing(2, **scoped, scope_claim=2), first, second, other])
    assert (waits.scope_holders(second), waits.scope_holders(other)) == ([], [1])
    on_other = {"state": RowState.BLOCKED, "owner": None, "blocked": Blocked(on_row=2)}
    blocked = [one.with_changes(**on_other) for one in (first, second)]
    assert Waits([racing(2, **scoped, scope_claim=2), *blocked, other]).scope_holders(other) == []


@pytest.mark.parametrize(
    ("attempts", "state", "stalled_at", "step"),
    [
        ([ready(11), ready(12, "b")], SeatState.IDLE, None, RaceStep.PICK),
        ([ready(11)], SeatState.IDLE, None, RaceStep.ADOPT),
        ([], SeatState.IDLE, None, RaceStep.GIVE_UP),
        ([ready(11), building(12, "n1")], SeatState.WORKING, 0, RaceStep.WAIT),
        ([ready(11), attempt(12, stage="review", head="b")], SeatState.IDLE, 0, RaceStep.WAIT),
        ([ready(11), building(12, "n1")], SeatState.LIMITED, None, RaceStep.STALL),
        ([ready(11), building(12, "n1")], SeatState.LIMITED, 5, RaceStep.STALL),
        ([ready(11), building(12, "n1")], SeatState.LIMITED, 0, RaceStep.ADOPT),
        ([ready(11), attempt(12, state=RowState.BLOCKED)], SeatState.IDLE, 0, RaceStep.ADOPT),
        ([building(12, "n1")], SeatState.STUCK, 0, RaceStep.GIVE_UP),
        ([attempt(12)], SeatState.IDLE, 0, RaceStep.WAIT),
        ([attempt(11), building(12, "n1")], SeatState.LIMITED, 0, RaceStep.WAIT),
    ],
)
def test_a_race_waits_for_what_moves_and_only_so_long_for_the_rest(attempts, state, stalled_at, step):
    raced = racing(2, race={"stalled_at": stalled_at})
    assert race_progress.judge(raced, attempts, [NORTH._replace(state=state)], RULES, LATE).step == step


def test_a_held_race_is_not_decided():
    held = racing(2, holds=(Hold("human", "wait"),))
    assert race_progress.judge(held, [ready(11), ready(12, "b")], [], RULES, 0).step == RaceStep.REST


def test_labels_follow_the_commits_and_not_the_order_of_the_attempts():
    labelled = races.finalists([ready(11, "f0"), ready(12, "0a"), ready(13, "7c")])
    assert [(one.label, one.row) for one in labelled] == [("A", 12), ("B", 13), ("C", 11)]


def test_the_picker_wrote_none_and_is_of_a_family_that_did_not_race_if_there_is_one():
    finalists = races.finalists([ready(11), ready(12, "b", "south")])
    race = {"finalists": finalists, "entrants": (Entrant("builder", "west"),)}
    picking = racing(2, race=race, stage="review", state=RowState.QUEUED)
    alike = [seat("builder", "reviewer", "west"), seat("rn", "reviewer"), seat("rs", "reviewer", "south")]

    def pickers(seats):
        return [one.name for one in staffing.eligible(picking, seats, RULES)[0]]

    assert pickers([*alike, REVIEWER]) == ["r"]
    assert pickers(alike) == ["rn", "rs"]
