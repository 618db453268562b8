"""What has happened lately in a rig, and what needs the user."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.missions import BranchState
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import SeatState
from supervisor.model.text import iso
from supervisor.session import Session
from supervisor.spec import prompts
from supervisor.store.store import Store
from supervisor.views.asks import AskView, ask_view
from supervisor.views.missions import MissionView, mission_views
from supervisor.views.rigs import TrunkCheckView, trunk_check_view
from supervisor.views.seats import SeatView, seat_views
from supervisor.views.settings import RuleView, rule_view
from supervisor.work import changed_tests, kept_tests

TROUBLED = (SeatState.STUCK, SeatState.FAILED, SeatState.LIMITED, SeatState.NEEDS_INPUT, SeatState.UNKNOWN)
MOST_ENTRIES = 1000  # In each list.
MOST_TESTS = 100


class LandedView(TypedDict):
    id: int
    summary: str


class NotNeededView(LandedView):
    reason: str


class ChangedTestsView(LandedView):
    """A row that changed what the tests demand, or left less tested."""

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
    rig: str
    state: str
    since: str
    asks: list[AskView]
    check: TrunkCheckView | None
    landed: list[LandedView]
    changed_tests: list[ChangedTestsView]
    kept_tests: list[KeptTestsView]
    flakes: list[FlakeView]
    not_needed: list[NotNeededView]
    assumptions: list[AskView]
    answered_by_lead: list[AskView]
    new_rules: list[RuleView]
    row_states: dict[str, int]
    missions: list[MissionView]
    working: int
    troubled: list[SeatView]
    tokens: int | None
    cost: float | None
    text: str


def summary_view(session: Session, rig: Rig, since: float) -> SummaryView:
    """Sum up what has happened in a rig since a time, as data and as text."""
    store = session.store
    seats = seat_views(session, store.seats.all(rig.name))
    spent = store.usage.totals(rig.name, "rig", since).get(rig.name)
    landed = store.rows.landed(rig.name, MOST_ENTRIES, since)
    view: SummaryView = {
        "rig": rig.name,
        "state": rig.state,
        "since": iso(since),
        "asks": [ask_view(ask) for ask in store.asks.open(rig.name)],
        "check": trunk_check_view(rig),
        "landed": [{"id": row.id, "summary": row.summary} for row in landed],
        "changed_tests": _changed_tests(store, landed),
        "kept_tests": [
            {"id": kept.row, "files": list(kept.files), "tests": list(kept.tests[:MOST_TESTS])}
            for kept in kept_tests.in_force(store, rig.name)
        ],
        "flakes": _flakes(store, rig, since),
        "not_needed": [
            {"id": row.id, "summary": row.summary, "reason": row.reason}
            for row in store.rows.unneeded(rig.name, MOST_ENTRIES, since)
        ],
        "assumptions": [ask_view(ask) for ask in store.asks.assumed(rig.name, since, MOST_ENTRIES)],
        "answered_by_lead": [ask_view(ask) for ask in store.asks.answered_by_lead(rig.name, since, MOST_ENTRIES)],
        "new_rules": [rule_view(rule) for rule in rig.standing_rules if rule.at >= since and rule.by != HUMAN],
        "row_states": store.rows.counts(rig.name),
        "missions": _missions(store, rig, since),
        "working": sum(seat["state"] == SeatState.WORKING for seat in seats),
        "troubled": [seat for seat in seats if seat["state"] in TROUBLED],
        "tokens": spent.input + spent.output if spent else None,
        "cost": spent.cost if spent else None,
        "text": "",
    }
    view["text"] = prompts.fill({}, "summary", view)
    return view


def _changed_tests(store: Store, landed: Sequence[Row]) -> list[ChangedTestsView]:
    views: list[ChangedTestsView] = []
    for row in landed:
        examination = changed_tests.examination(store, row)
        if examination and (examination.failing or examination.less):
            tests = list(examination.failing)
            views.append({"id": row.id, "summary": row.summary, "tests": tests, "less": list(examination.less)})
    return views


def _flakes(store: Store, rig: Rig, since: float) -> list[FlakeView]:
    return [
        {"at": iso(event.at), "rows": event.data.get("rows", []), "tests": event.data.get("tests", [])}
        for event in store.events.latest(MOST_ENTRIES, rig=rig.name, types=["trunk.flaky"])
        if event.at >= since
    ]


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
