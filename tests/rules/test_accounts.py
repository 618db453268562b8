"""Quota windows, the reserve, pacing, and moving a row away from a limit."""

import pytest

from supervisor.model.accounts import Account, Stoppage
from supervisor.model.ask_kinds import AskKind
from supervisor.model.rigs import Rig, RigState, Source
from supervisor.model.rows import Blocked, Priority, RowState
from supervisor.model.seats import Limit, LimitKind, Quota, SeatState
from supervisor.model.settings import SeatSpec
from supervisor.rules import accounts, dispatch, limit_retries, staffing, standing_asks, staying_awake, submitted
from supervisor.rules.queue_state import QueueState
from tests.support.records import RULES, row, seat

NOW = 1_000_000
HOUR = 3600


def on(runtime, name, role="implementer", **fields):
    return seat(name, role, family=runtime, **fields)._replace(runtime=runtime)


ANN = on("claude", "ann")
AMY = on("claude", "amy")
BOB = on("codex", "bob")
CLAUDE_REVIEWER = on("claude", "ava", "reviewer")
CODEX_REVIEWER = on("codex", "ben", "reviewer")
THIRD_REVIEWER = on("gemini", "gus", "reviewer")
BEGUN = {"authors": ("ann",), "author_family": "claude", "branch": "b", "stage_owners": {"build": "ann"}}
WITH_ANN = row(state=RowState.ACTIVE, owner="ann", **BEGUN)


def rig(known=(), **rules):
    by_name = {accounts.name_of(member): account for member, account in known}
    return Rig("shop", "/shop", RigState.UP, RULES._replace(**rules), Source("team"), 0, 0, accounts=by_name)


def used(percent, resets_in=3 * HOUR, window="5h", limit=None):
    return Account({window: Quota(percent, NOW + resets_in)}, {window: NOW}, limit=limit or Limit())


def refusal(lasts=3 * HOUR, ago=0, kind=LimitKind.USAGE):
    return Limit(kind, at=NOW - 1, until=NOW + lasts, tries=1, since=NOW - 1 - ago)


def refused(member, **how):
    return member._replace(state=SeatState.LIMITED, limit=refusal(**how))


def planner(team, rows, seats, now=NOW, **more):
    closed = accounts.closed_seats(team, seats, now)
    room = {member.name: accounts.room(accounts.of(team, member), team.rules, now) for member in seats}
    seats = accounts.as_limited(seats, closed)
    more = {"engaged": {}, **more}
    return dispatch.Planner(QueueState(team.rules, rows, seats, frozenset(), now=now, closed=closed, room=room, **more))


def outcomes(decisions):
    return {decision.row.id: decision.seat.name if decision.seat else decision.reason for decision in decisions}


def plan(*given, **more):
    return outcomes(planner(*given, **more).plan())


def moves(*given, **more):
    return outcomes(planner(*given, **more).moves())


def test_seats_share_an_account_unless_their_runtime_login_or_provider_differs():
    def login(env, secrets=()):
        return accounts.login_variables(env, secrets)

    assert accounts.name_of(ANN) == accounts.name_of(AMY._replace(spec=SeatSpec(model="opus"), family="other"))
    assert login({"DEBUG": "1", "GITHUB_TOKEN": "a", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "9"}) == {}
    assert set(login({"CLAUDE_CONFIG_DIR": "/b", "CODEX_HOME": "/c"}, ["OPENROUTER_API_KEY", "NPM_TOKEN"])) == {
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "OPENROUTER_API_KEY",
    }
    specs = SeatSpec(login="other"), SeatSpec(model="zai/glm"), SeatSpec(model="openai/gpt")
    assert len({accounts.name_of(member) for member in (ANN, BOB, *(ANN._replace(spec=spec) for spec in specs))}) == 5


@pytest.mark.parametrize(
    ("reading", "at", "kept"),
    [
        (Quota(60, NOW + 3 * HOUR), NOW + 5, 60),
        (Quota(40, NOW + 3 * HOUR + 2), NOW + 5, 50),  # A slow response reports what was true when it began.
        (Quota(10, NOW + 3 * HOUR), NOW + HOUR, 10),  # The user has bought a larger plan.
        (Quota(10, NOW + HOUR), NOW + 5, 10),  # Another login.
        (Quota(1, NOW + 8 * HOUR), NOW + 4 * HOUR, 1),
        (Quota(99, NOW - HOUR), NOW - 2 * HOUR, 50),  # From the log of a conversation that is resumed.
    ],
)
def test_a_reading_replaces_the_known_one_only_if_it_is_news(reading, at, kept):
    assert accounts.with_readings(used(50), {"5h": reading}, at, RULES).quota["5h"].used == kept


def test_a_reserve_closes_the_account_until_its_last_window_resets():
    account = used(85)._replace(read_at={"5h": NOW, "7d": NOW})
    account = account._replace(quota=account.quota | {"7d": Quota(70, NOW + 50 * HOUR)})

    def until(now=NOW, **reserve):
        closure = accounts.closure(rig([(ANN, account)], reserve=reserve), AMY, now)
        return closure and (closure.until - NOW) / HOUR

    assert until() is None
    assert until(**{"*": 10}) is None
    assert until(**{"*": 15}) == 3
    assert until(**{"*": 30}) == 50
    assert until(**{"7d": 20}) is None
    assert until(**{"5h": 20, "7d": 20}) == 3
    assert until(NOW + 3 * HOUR, **{"*": 20}) is None
    assert accounts.closure(rig([(ANN, account)], reserve={"*": 30}), BOB, NOW) is None


def test_a_reserve_is_dated_by_the_reading_that_reached_it():
    rules = RULES._replace(reserve={"*": 20})
    account = used(70)
    for percent, later in ((80, 10), (90, 20)):
        account = accounts.with_readings(account, {"5h": Quota(percent, NOW + 3 * HOUR)}, NOW + later, rules)
    assert account.reserved_at == NOW + 10
    assert not accounts.with_readings(account, {"5h": Quota(1, NOW + 9 * HOUR)}, NOW + 4 * HOUR, rules).reserved_at


def test_at_the_reserve_rows_say_until_when_and_other_runtimes_go_on():
    team = rig([(ANN, used(80))], reserve={"*": 20})
    asleep = AMY._replace(state=SeatState.ASLEEP)
    planned = plan(team, [row(1), row(2, priority=Priority.CRITICAL)], [ANN, asleep, BOB])
    assert planned[2] == "bob"
    assert "amy is at its reserve until 1970-01-12T16:46:40Z" in planned[1]
    assert plan(team, [row()], [ANN], now=NOW + 3 * HOUR) == {1: "ann"}
    assert staying_awake.rows_are_moving(team, [row()], [asleep], [], NOW)


def test_only_a_full_window_with_a_refusal_stops_the_other_seats_on_the_account():
    assert plan(rig([(ANN, used(100))]), [row()], [AMY]) == {1: "amy"}  # It may be paying for extra use.
    one_model = rig([(ANN, used(30, limit=refusal()))])
    assert plan(one_model, [row()], [refused(ANN), AMY]) == {1: "amy"}
    assert accounts.closure(one_model, AMY, NOW).kind == Stoppage.REFUSED
    whole = rig([(ANN, used(100, limit=refusal(60)))])
    assert "amy is out of its 5h quota until 1970-01-12T16:47:40Z" in plan(whole, [row()], [AMY])[1]


def test_the_runtime_with_room_is_preferred_but_rework_stays_with_its_author():
    team = rig([(ANN, used(80)), (BOB, used(20))])
    assert plan(team, [row()], [ANN, BOB._replace(since=5)]) == {1: "bob"}
    assert plan(team, [row(**BEGUN)], [ANN, BOB]) == {1: "ann"}
    assert plan(rig([(ANN, used(80, resets_in=60))]), [row()], [ANN, BOB._replace(since=5)]) == {1: "ann"}
    assert plan(rig([(ANN, used(30))]), [row()], [ANN, BOB._replace(since=5)]) == {1: "ann"}


def test_a_low_account_begins_one_row_at_a_time_and_never_idles():
    team = rig([(ANN, used(93))])
    seats = [ANN, AMY, CODEX_REVIEWER]
    planned = plan(team, [row(1), row(2)], seats)
    assert planned[1] == "ann"
    assert "amy keeps the last 7% of its quota until row 1 is finished" in planned[2]
    assert (
        plan(team, [row(1), row(2), row(3, priority=Priority.URGENT), row(4, priority=Priority.URGENT)], seats)[4]
        == "amy"
    )
    assert "keeps" in plan(team, [WITH_ANN, row(2)], [ANN._replace(state=SeatState.WORKING), *seats[1:]])[2]
    for state in (SeatState.IDLE, SeatState.STUCK, SeatState.NEEDS_INPUT):  # Row 1 is going nowhere.
        assert plan(team, [WITH_ANN, row(2)], [ANN._replace(state=state), *seats[1:]]) == {2: "amy"}
    blocked = row(state=RowState.BLOCKED, blocked=Blocked(on_ask=1), **BEGUN)
    assert plan(team, [blocked, row(2)], seats) == {2: "ann"}


def test_a_low_account_is_kept_for_a_review_that_only_it_can_do():
    team = rig([(ANN, used(75))], reserve={"*": 20})
    by_bob = {"authors": ("bob",), "author_family": "codex", "branch": "b", "stage_owners": {"build": "bob"}}
    rows = [row(state=RowState.ACTIVE, owner="bob", **by_bob), row(2)]
    seats = [ANN, BOB._replace(state=SeatState.WORKING), CLAUDE_REVIEWER, CODEX_REVIEWER]
    assert "ann keeps the last 5%" in plan(team, rows, seats)[2]
    assert plan(team, rows, [*seats, THIRD_REVIEWER]) == {2: "ann"}
    built = row(stage="review", head="h", **by_bob)
    assert plan(team, [built.with_changes(examined=submitted.mark(built)), row(2)], seats)[1] == "ava"


def test_a_row_moves_only_from_a_limit_that_is_long_or_has_lasted():
    def moved(team=None, **how):
        return moves(team or rig(), [WITH_ANN], [refused(ANN, **how), BOB, THIRD_REVIEWER])

    assert moved() == {1: "bob"}
    assert moved(lasts=600) == {}
    assert moved(lasts=600, ago=HOUR, kind=LimitKind.OUTAGE) == {1: "bob"}
    assert moved(kind=LimitKind.CONTEXT) == {}
    assert moved(rig(move_after=0)) == {}
    assert moves(rig([(ANN, used(80))], reserve={"*": 20}), [WITH_ANN], [ANN, BOB, THIRD_REVIEWER]) == {1: "bob"}


def test_a_limit_is_dated_by_its_first_refusal():
    first = limit_retries.entered(Limit(), LimitKind.USAGE, "", None, RULES, NOW)
    retried = first._replace(until=0, tried_at=NOW + 60)
    assert limit_retries.entered(retried, LimitKind.USAGE, "", None, RULES, NOW + 61).since == NOW
    assert limit_retries.entered(retried, LimitKind.USAGE, "", None, RULES, NOW + HOUR).since == NOW + HOUR


def test_a_row_moves_only_to_a_free_seat_on_an_account_that_is_open():
    def moved(*others, team=None, rows=()):
        return moves(team or rig(), [WITH_ANN, *rows], [refused(ANN), *others, THIRD_REVIEWER])[1]

    nobody = "no seat on another account can take it over"
    assert moved(AMY) == nobody
    assert moved(AMY._replace(spec=SeatSpec(login="second"))) == "amy"
    assert moved(BOB, team=rig([(BOB, used(90))], reserve={"*": 20})) == nobody
    assert moved(BOB._replace(limit=refusal()._replace(until=0))) == nobody
    assert moved(BOB, rows=[row(2, state=RowState.ACTIVE, owner="bob")]) == "it moves when bob is free"


def test_the_seat_that_a_row_moves_to_takes_no_new_row_meanwhile():
    seats = [refused(ANN)._replace(checkout=1), BOB, THIRD_REVIEWER]
    deciding = planner(rig(), [WITH_ANN, row(2)], seats)
    assert outcomes(deciding.moves()) == {1: "bob"}
    assert "bob is taking row 1" in outcomes(deciding.plan())[2]
    assert "bob is taking row 1" in plan(rig(), [row(assignee="bob", **BEGUN), row(2)], seats)[2]


def test_a_move_that_would_cost_the_independent_review_waits_for_the_ask():
    seats = [refused(ANN, ago=HOUR), BOB, CLAUDE_REVIEWER, CODEX_REVIEWER]
    (held,) = planner(rig(), [WITH_ANN], seats).moves()
    assert (held.seat, "only a family that wrote it" in held.reason) == (None, True)
    (ask,) = standing_asks.about_reviewers(rig(), [held], [], True, NOW)
    assert (ask.kind, "Row 1 waits for its author's limit" in ask.text) == (AskKind.FALLBACK, True)
    assert moves(rig(), [WITH_ANN], seats, same_family=True) == {1: "bob"}
    assert moves(rig(independence="seat"), [WITH_ANN], seats) == {1: "bob"}
    assert moves(rig(), [WITH_ANN], seats[:3]) == {1: "bob"}  # It had no reviewer of another family to lose.


def test_rework_leaves_a_limited_author_on_the_same_terms():
    rework = row(head="h", **BEGUN)
    seats = [refused(ANN), BOB, CODEX_REVIEWER]
    (held,) = planner(rig(), [rework], seats).plan()
    assert (held.seat, held.family_away is None, "ann is limited until" in held.reason) == (None, False, True)
    assert plan(rig(), [rework], seats, same_family=True) == {1: "bob"}
    assert plan(rig(), [rework], [*seats, THIRD_REVIEWER]) == {1: "bob"}
    assert plan(rig(), [rework.with_changes(assignee="bob")], seats) == {1: "bob"}


def test_a_begun_review_moves_only_to_an_independent_reviewer():
    reviewing = row(state=RowState.ACTIVE, stage="review", owner="ben", head="h", **BEGUN)
    seats = [ANN, refused(CODEX_REVIEWER), CLAUDE_REVIEWER]
    assert "only a family that wrote it" in moves(rig(), [reviewing], seats)[1]
    assert moves(rig(), [reviewing], [*seats, THIRD_REVIEWER]) == {1: "gus"}


def test_a_row_that_two_families_built_is_reviewed_by_a_third():
    moved = row(stage="review", authors=("ann", "bob"), author_family="codex", earlier_families=("claude",))
    reviewers = [CLAUDE_REVIEWER, CODEX_REVIEWER, THIRD_REVIEWER]
    assert staffing.eligible(moved, reviewers, RULES) == ([THIRD_REVIEWER], True)
    assert staffing.eligible(moved, reviewers[:2], RULES) == ([CLAUDE_REVIEWER], True)
