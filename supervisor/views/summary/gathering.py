"""Gathering a rig's summary from the store."""

import time
from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.events import Event
from supervisor.model.examinations import Kept
from supervisor.model.missions import BranchState
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Ending, MissionPart, Row
from supervisor.model.seats import SeatState
from supervisor.model.text import iso
from supervisor.rules.backlog import TROUBLED
from supervisor.rules.races import without_attempts
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.views.accounts import AccountView, account_views
from supervisor.views.asks import AskView, ask_view
from supervisor.views.missions import MissionView, mission_views
from supervisor.views.rigs import TrunkCheckView, trunk_check_view
from supervisor.views.seats import SeatView, seat_views
from supervisor.views.settings import RuleView, rule_view
from supervisor.views.summary import cost, history, landed, second_look, waiting
from supervisor.views.summary.cost import CostView
from supervisor.views.summary.history import History
from supervisor.views.summary.landed import LandedMissionView, LandedView
from supervisor.views.summary.second_look import ConcernView, Happenings
from supervisor.views.summary.waiting import InProgressView, RankedAskView, StuckView
from supervisor.work import kept_tests

MOST_ENTRIES = 1000  # In each list. The counts have no limit.
MOST_TESTS = 100


class NotNeededView(TypedDict):
    id: int
    summary: str
    reason: str


class ChangedTestsView(TypedDict):
    """A row that changed what the tests demand, or left less tested."""

    id: int
    summary: str
    tests: list[str]
    less: list[str]


class KeptTestsView(TypedDict):
    id: int
    files: list[str]
    tests: list[str]


class FlakeView(TypedDict):
    at: str
    rows: list[int]
    tests: list[str]


class SummaryView(TypedDict):
    """What has happened in a rig since a time, and what needs the user."""

    rig: str
    state: str
    trunk: str
    since: str
    until: float  # When it was made, in Unix seconds. This is what marks it as read.
    text: str

    asks: list[RankedAskView]

    halts: list[str]
    accounts: list[AccountView]
    troubled: list[SeatView]
    stuck: list[StuckView]

    second_look: list[ConcernView]  # All of the lists below it, and more, in words.
    changed_tests: list[ChangedTestsView]
    kept_tests: list[KeptTestsView]
    flakes: list[FlakeView]
    not_needed: list[NotNeededView]
    assumptions: list[AskView]
    answered_by_lead: list[AskView]
    new_rules: list[RuleView]

    row_states: dict[str, int]  # Of the open rows.
    working: int
    in_progress: list[InProgressView]
    missions: list[MissionView]
    reverted_in_missions: dict[str, int]  # How many of each one's done rows have been taken back out.
    check: TrunkCheckView | None

    finished: dict[str, int]  # How many rows have ended in each way.
    reverted: int  # How many of those that landed have been taken back out.
    landed: list[LandedView]
    landed_in_missions: list[LandedView]  # On a mission's branch, which lands as one of `landed`.
    landed_by_mission: list[LandedMissionView]

    spent: CostView
    tokens: int | None
    cost: float | None


class LookView(TypedDict):
    """Where a rig's summary now begins."""

    rig: str
    since: str


def summary_view(session: Session, rig: Rig, since: float, *, brief: bool = False) -> SummaryView:
    """Sum up a rig since a time. A `brief` summary names the landed rows, and does not tell of each."""
    store = session.store
    now = time.time()
    backlog = waiting.read_backlog(store, rig)
    queue = backlog.queue
    stuck = waiting.stuck_views(store, backlog)
    seats = seat_views(session, store.seats.all(rig.name))
    open_rows = without_attempts(queue.rows)
    happened = _happenings(store, rig, open_rows, since)
    merged = [done for done in happened.done if done.row.landing.merged]
    landings = {done.row.id: landed.landed_view(rig, done, brief=brief) for done in merged}
    endings = store.rows.endings(rig.name, since)
    spent = cost.of_rig(store, rig, since)
    return {
        "rig": rig.name,
        "state": rig.state,
        "trunk": rig.rules.trunk,
        "since": iso(since),
        "until": now,
        "text": "",
        "asks": waiting.ranked_asks(session, backlog),
        "halts": waiting.halts(session, rig),
        "accounts": account_views(rig, queue.seats),
        "troubled": [seat for seat in seats if seat["state"] in TROUBLED],
        "stuck": stuck[:MOST_ENTRIES],
        "second_look": second_look.concerns(happened),
        "changed_tests": _changed_tests(merged),
        "kept_tests": [_kept_tests_view(kept) for kept in happened.kept_tests],
        "flakes": [_flake_view(event) for event in happened.flakes],
        "not_needed": [_not_needed_view(done.row) for done in happened.done if done.row.exit],
        "assumptions": [ask_view(ask) for ask in happened.assumptions],
        "answered_by_lead": [ask_view(ask) for ask in happened.answered_by_lead],
        "new_rules": [rule_view(rule) for rule in happened.new_rules],
        "row_states": store.rows.counts(rig.name),
        "working": sum(seat["state"] == SeatState.WORKING for seat in seats),
        "in_progress": waiting.in_progress(open_rows, stuck),
        "missions": list(happened.missions),
        "reverted_in_missions": store.rows.reverted_in_missions(rig.name),
        "check": trunk_check_view(rig),
        "finished": {ending.value: endings.get(ending, 0) for ending in Ending if ending != Ending.IMPORTED},
        "reverted": store.rows.count_reverted(rig.name, since),
        "landed": [landings[done.row.id] for done in merged if not _is_part_of_mission(done.row)],
        "landed_in_missions": [landings[done.row.id] for done in merged if _is_part_of_mission(done.row)],
        "landed_by_mission": landed.by_mission(merged),
        "spent": spent,
        "tokens": spent["tokens"],
        "cost": spent["dollars"],
    }


def _is_part_of_mission(row: Row) -> bool:
    return row.part not in (MissionPart.NONE, MissionPart.FINAL)


def _happenings(store: Store, rig: Rig, open_rows: Sequence[Row], since: float) -> Happenings:
    done = store.rows.latest_done(rig.name, since, MOST_ENTRIES)
    moved = [row for row in open_rows if row.moved_at >= since and (row.branch or row.created_by != HUMAN)]
    moved = moved[-MOST_ENTRIES:]
    histories = history.read(store, [*done, *moved])
    names = {row.mission for row in (*done, *moved) if row.mission}
    return Happenings(
        done=[histories[row.id] for row in done],
        open=[histories[row.id] for row in moved],
        missions=_missions(store, rig, since),
        planned=frozenset(name for name in names if store.plans.of(rig.name, name)),
        kept_tests=kept_tests.in_force(store, rig.name),
        flakes=store.events.lately(store.events.cursor_at(since), MOST_ENTRIES, rig=rig.name, type="trunk.flaky"),
        assumptions=store.asks.assumed(rig.name, since, MOST_ENTRIES),
        answered_by_lead=store.asks.answered_by_lead(rig.name, since, MOST_ENTRIES),
        new_rules=[rule for rule in rig.standing_rules if rule.at >= since and rule.by != HUMAN],
    )


def _changed_tests(merged: Sequence[History]) -> list[ChangedTestsView]:
    views: list[ChangedTestsView] = []
    for done in merged:
        found = done.examination
        if found and (found.failing or found.less):
            row = done.row
            views.append({"id": row.id, "summary": row.summary, "tests": list(found.failing), "less": list(found.less)})
    return views


def _kept_tests_view(kept: Kept) -> KeptTestsView:
    return {"id": kept.row, "files": list(kept.files), "tests": list(kept.tests[:MOST_TESTS])}


def _flake_view(event: Event) -> FlakeView:
    return {"at": iso(event.at), "rows": event.data.get("rows", []), "tests": event.data.get("tests", [])}


def _not_needed_view(row: Row) -> NotNeededView:
    return {"id": row.id, "summary": row.summary, "reason": row.reason}


def _missions(store: Store, rig: Rig, since: float) -> list[MissionView]:
    """List the missions that their witness has lately failed, and then the others that are under way."""
    failed = []
    under_way = []
    for mission in mission_views(store, rig):
        branch = mission["branch"]
        verdict = mission["witness"]
        is_open = mission["done"] < mission["total"]
        if branch and branch["state"] != BranchState.LANDED:
            is_open = is_open or store.rows.count_on_branch(rig.name, mission["name"]) > 0
        if verdict and not verdict["passed"] and (is_open or verdict["at"] >= iso(since)):
            failed.append(mission)
        elif is_open:
            under_way.append(mission)
    return [*failed, *under_way]
