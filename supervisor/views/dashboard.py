"""The whole fleet at a glance. Whatever is read here is limited by time or by count, however long the history."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import cast

from typing_extensions import TypedDict

from supervisor.host import processes
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import SeatState
from supervisor.model.settings import Stage
from supervisor.model.text import iso
from supervisor.rules import timings
from supervisor.rules.budget import start_of_day
from supervisor.rules.races import without_attempts
from supervisor.session import Session
from supervisor.views.asks import AskView, ask_view
from supervisor.views.jobs import JobView, job_views
from supervisor.views.missions import MissionCountsView, mission_counts_view
from supervisor.views.news import NewsView, latest_news
from supervisor.views.rigs import RigView, listed_rigs, listed_seats, rig_views
from supervisor.views.rows import RowView, row_reason, row_view
from supervisor.views.seats import SeatView, seat_views

HOUR = 3600
DAY = 86400
MOST_ROWS = 500  # How many of each rig's open rows are read.
MOST_DONE = 3
MOST_EVENTS = 5000
ACTIVITY_STEPS = 24
STEP = 600  # Seconds in one step of the 24-hour series.


class BudgetView(TypedDict):
    """A day's limits. 0 is no limit."""

    dollars: float
    tokens: int


class RigTodayView(RigView):
    landed_today: int
    tokens_today: int | None
    cost_today: float | None
    budget: BudgetView
    red: list[str]  # The branches that fail their check.
    stale: bool  # Its repository is gone.


class SeatAtWorkView(SeatView):
    """A seat, with the summary and the stage of its row."""

    summary: str | None
    stage: str | None


class GlanceView(TypedDict):
    watched: bool  # A supervisor is running.
    rigs: list[RigTodayView]
    seats: list[SeatAtWorkView]
    asks: list[AskView]


class MissionUnderWayView(MissionCountsView):
    rig: str


class ProgressView(TypedDict):
    missions: list[MissionUnderWayView]
    timeline: list[NewsView]


# Written as a call, because `pass` is a keyword.
VerdictCountsView = TypedDict("VerdictCountsView", {"kind": str, "pass": int, "fail": int})


class MachineView(TypedDict):
    cores: int
    load: list[float]
    memory_percent: int
    disk_percent: int
    disk_free_gb: float


class DecisionsView(TypedDict):
    gates: list[VerdictCountsView]
    queued: dict[str, int]  # How many rows wait for each role.
    log: list[NewsView]
    machine: MachineView


class ActivityView(TypedDict):
    activity: dict[str, list[float]]  # For each seat, the share of each step of the last hour that it worked.


class StagePaceView(TypedDict):
    name: str
    rows: int
    median_seconds: int | None
    waiting: float | None


class RiverRowView(TypedDict):
    id: int
    rig: str
    summary: str
    stage: str
    state: str
    owner: str | None
    reason: str | None
    priority: str
    mission: str | None
    moved_at: str
    stages: list[str]


class RiverView(TypedDict):
    stages: list[StagePaceView]
    rows: list[RiverRowView]


class ColumnView(TypedDict):
    name: str
    rows: list[RowView]


class ColumnsView(TypedDict):
    columns: list[ColumnView]
    done: list[RowView]
    left_out: int
    flows: list[str]


class PoolView(TypedDict):
    since: str
    series: dict[str, list[float]]
    jobs: list[JobView]
    machine: MachineView


def glance(session: Session, rig: str | None = None) -> GlanceView:
    """Return what every screen shows: the rigs, their seats and the open asks."""
    store = session.store
    rigs = listed_rigs(session, rig)
    owned = store.rows.by_owner()
    seats: list[SeatAtWorkView] = []
    for seat in seat_views(session, listed_seats(session, rig)):
        row = owned.get(seat["name"])
        seats.append({**seat, "summary": _work_of(row) if row else None, "stage": row.stage if row else None})
    return {
        "watched": any(map(session.watching(), [session.context.host, *store.hosts.cluster().hosts])),
        "rigs": [_today(session, team, view) for team, view in zip(rigs, rig_views(session, rigs), strict=True)],
        "seats": seats,
        "asks": [ask_view(ask) for ask in store.asks.open(rig or None)],
    }


def _work_of(row: Row) -> str:
    return f"Attempt at row {row.attempt_of}: {row.summary}" if row.attempt_of else row.summary


def _today(session: Session, rig: Rig, view: RigView) -> RigTodayView:
    midnight = start_of_day(time.time())
    spent = session.store.usage.totals(rig.name, "rig", midnight).get(rig.name)
    return {
        **view,
        "landed_today": len(session.store.rows.landing_times(rig.name, midnight)),
        "tokens_today": spent.input + spent.output if spent else None,
        "cost_today": spent.cost if spent else None,
        "budget": {"dollars": rig.rules.per_day.dollars, "tokens": rig.rules.per_day.tokens},
        "red": list(rig.broken_trunks),
        "stale": session.context.has_clone(rig) and not os.path.exists(os.path.join(rig.repo, ".git")),
    }


def progress(session: Session, rig: str | None = None) -> ProgressView:
    """Return the missions that have rows open, and the latest news."""
    under_way: list[MissionUnderWayView] = []
    for team in listed_rigs(session, rig):
        for name in dict.fromkeys(row.mission for row in _open_rows(session, team) if row.mission):
            states = Counter(session.store.rows.mission_counts(team.name, name))
            under_way.append({**mission_counts_view(name, states), "rig": team.name})
    return {"missions": under_way, "timeline": latest_news(session, rig, notable=True)}


def decisions(session: Session, rig: str | None = None) -> DecisionsView:
    """Return today's verdicts by kind, the rows that wait for each role, and the unfiltered log."""
    events = session.store.events
    passed = Counter[str]()
    failed = Counter[str]()
    cursor = events.cursor_at(start_of_day(time.time()))
    for event in events.lately(cursor, 10 * MOST_EVENTS, rig=rig, type="proof.added"):
        verdicts = passed if event.data["passed"] else failed
        verdicts[event.data["kind"]] += 1
    queued = Counter[str]()
    for team in listed_rigs(session, rig):
        for row in _open_rows(session, team):
            if row.state == RowState.QUEUED and row.current_stage.role:
                queued[row.current_stage.role] += 1
    return {
        "gates": [{"kind": kind, "pass": passed[kind], "fail": failed[kind]} for kind in sorted(passed + failed)],
        "queued": dict(queued),
        "log": latest_news(session, rig, notable=False),
        "machine": _machine(session),
    }


def activity(session: Session, rig: str | None = None) -> ActivityView:
    """Return how much each seat has worked in the last hour."""
    events = session.store.events
    now = time.time()
    changes: dict[str | None, list[tuple[float, str]]] = defaultdict(list)
    types = [f"seat.{state}" for state in SeatState]
    for event in events.lately(events.cursor_at(now - HOUR), 4 * MOST_EVENTS, rig=rig, types=types):
        changes[event.seat].append((event.at, event.type.removeprefix("seat.")))
    shares = {}
    for seat in session.store.seats.all(rig):
        state_before: str = seat.state
        seat_changes = changes[seat.name]
        if seat_changes:
            earlier = events.latest(len(seat_changes) + 1, seat=seat.name, types=types)[0]
            state_before = earlier.type.removeprefix("seat.") if earlier.at < now - HOUR else ""
        shares[seat.name] = timings.activity(seat_changes, state_before, now - HOUR, now, ACTIVITY_STEPS)
    return {"activity": shares}


def river(session: Session, rig: str | None = None) -> RiverView:
    """Return the open rows, and how long rows have lately taken at each stage."""
    events = session.store.events
    now = time.time()
    teams = listed_rigs(session, rig)
    rows = []
    for team in teams:
        rows += [_river_row(team, row) for row in _open_rows(session, team)]
    flows = [row["stages"] for row in rows] or [_names(team.rules.flows[team.rules.flow]) for team in teams]
    paces = timings.paces(events.lately(events.cursor_at(now - 7 * DAY), MOST_EVENTS, rig=rig, types=["row.*"]), now)
    counts = Counter(row["stage"] for row in rows)
    stages: list[StagePaceView] = []
    for name in _in_order(flows):
        pace = paces.get(name)
        median = round(pace.median) if pace else None
        waiting = round(pace.waiting, 2) if pace else None
        stages.append({"name": name, "rows": counts[name], "median_seconds": median, "waiting": waiting})
    return {"stages": stages, "rows": rows}


def _river_row(rig: Rig, row: Row) -> RiverRowView:
    return {
        "id": row.id,
        "rig": row.rig,
        "summary": row.summary,
        "stage": row.stage,
        "state": row.state,
        "owner": row.owner,
        "reason": row_reason(row, rig.state),
        "priority": row.priority,
        "mission": row.mission,
        "moved_at": iso(row.moved_at),
        "stages": _names(row.stages),
    }


def columns(session: Session, name: str) -> ColumnsView:
    """Return one rig's open rows by stage, with those that are begun first, and the last few that were done."""
    table = session.store.rows
    rig = session.rig(name)
    rows = sorted(_open_rows(session, rig), key=_begun_first)
    usual = rig.rules.flows.get(rig.rules.flow, ())
    stages = _in_order([_names(usual), *(_names(row.stages) for row in rows)])
    latest = table.latest_done(name, 0, MOST_DONE)
    cards = [row_view(row._replace(body=""), rig.state) for row in rows]
    return {
        "columns": [{"name": stage, "rows": [card for card in cards if card["stage"] == stage]} for stage in stages],
        "done": [row_view(row._replace(body="")) for row in latest],
        "left_out": max(0, sum(table.counts(name).values()) - len(rows)),
        "flows": [flow for flow in dict.fromkeys([rig.rules.flow, *rig.rules.flows]) if flow != WITNESS],
    }


def _begun_first(row: Row) -> tuple[bool, bool, int]:
    return row.state != RowState.ACTIVE, row.state != RowState.BLOCKED, row.id


def pool(session: Session, rig: str | None = None) -> PoolView:
    """Return the last 24 hours in steps of ten minutes, and what the machine is doing now."""
    store = session.store
    steps = DAY // STEP
    since = (time.time() // STEP + 1) * STEP - DAY
    series = {name: [0.0] * steps for name in ("tokens", "cost", "landed")}
    for team in listed_rigs(session, rig):
        for step, tokens, cost in store.usage.series(team.name, since, STEP):
            series["tokens"][min(step, steps - 1)] += tokens
            series["cost"][min(step, steps - 1)] += cost or 0
        for at in store.rows.landing_times(team.name, since):
            series["landed"][min(int(at - since) // STEP, steps - 1)] += 1
    return {"since": iso(since), "series": series, "jobs": job_views(store), "machine": _machine(session)}


def _machine(session: Session) -> MachineView:
    return cast(MachineView, processes.load(session.home.root))


def _names(stages: Iterable[Stage]) -> list[str]:
    return [stage.name for stage in stages]


def _open_rows(session: Session, rig: Rig) -> list[Row]:
    """List a rig's open rows, up to a limit. Those that are begun or pressing come before the others."""
    store = session.store
    rows = [*store.rows.claiming_scope(rig.name), *store.rows.pressing(rig.name, MOST_ROWS)]
    rows += store.rows.page(rig.name, None, None, False, MOST_ROWS)
    return without_attempts({row.id: row for row in rows}.values())


def _in_order(flows: Iterable[list[str]]) -> list[str]:
    """Merge the stages of several flows into one list, each before those that follow it."""
    merged: list[str] = []
    for names in sorted(flows, key=len, reverse=True):
        for index, name in enumerate(names):
            if name not in merged:
                later = [merged.index(other) for other in names[index:] if other in merged]
                fallback = 0 if len(names) == 1 else len(merged)
                merged.insert(min(later, default=fallback), name)
    return merged
