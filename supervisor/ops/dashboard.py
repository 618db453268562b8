"""The whole fleet at a glance. Whatever is read here is bounded by a span of time or a count, never by history."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable

from supervisor.host import processes
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import SeatState
from supervisor.model.text import iso
from supervisor.ops import OpenTo, asks, heavy, missions, operation, rigs, seats, timeline
from supervisor.rules import timings
from supervisor.rules.budget import start_of_day
from supervisor.session import Data, Session
from supervisor.views import payloads

HOUR = 3600
DAY = 86400
MOST_ROWS = 500  # Of each rig's open ones.
MOST_DONE = 3
MOST_EVENTS = 5000
ACTIVITY_STEPS = 24
STEP = 600  # Of the 24-hour series.


def shown(session: Session, rig: str | None) -> list[Rig]:
    return [session.rig(rig)] if rig else list(filter(rigs.in_view, session.store.rigs.all()))


def _open_rows(session: Session, rig: Rig) -> list[Row]:
    """Those that have been begun are never left out."""
    store = session.store
    rows = [*store.rows.claiming_scope(rig.name), *store.rows.page(rig.name, None, None, False, MOST_ROWS)]
    return list({row.id: row for row in rows}.values())


@operation(open_to=OpenTo.SEATS)
def glance(session: Session, rig: str | None = None) -> Data:
    store = session.store
    midnight = start_of_day(time.time())
    held = session.store.rows.by_owner()
    teams = []
    for one in shown(session, rig):
        spent = store.usage.totals(one.name, "rig", midnight).get(one.name)
        today = {
            "landed_today": len(store.rows.landing_times(one.name, midnight)),
            "tokens_today": spent and spent.input + spent.output,
            "cost_today": spent and spent.cost,
            "budget": one.rules.per_day._asdict(),
            "red": list(one.broken_trunks),
            "stale": session.context.has_clone(one) and not os.path.exists(os.path.join(one.repo, ".git")),
        }
        teams.append(rigs.ps(session, one.name)[0] | today)
    nodes = [
        node | {key: getattr(held.get(node["name"]), key, None) for key in ("summary", "stage")}
        for node in seats.nodes(session, rig)
    ]
    return {
        "watched": any(map(session.watching(), [session.context.host, *store.hosts.cluster().hosts])),
        "rigs": teams,
        "seats": nodes,
        "asks": asks.list_asks(session, rig, False),
    }


@operation(open_to=OpenTo.SEATS)
def progress(session: Session, rig: str | None = None) -> Data:
    """The missions that have rows open, and the latest news."""
    store = session.store
    under_way = [
        missions.progress(name, Counter(store.rows.mission_counts(one.name, name))) | {"rig": one.name}
        for one in shown(session, rig)
        for name in dict.fromkeys(row.mission for row in _open_rows(session, one) if row.mission)
    ]
    return {"missions": under_way, "timeline": timeline.latest(session, rig, notable=True)}


@operation(open_to=OpenTo.SEATS)
def decisions(session: Session, rig: str | None = None) -> Data:
    """Today's verdicts by kind, the rows that wait for each role, and the whole log."""
    events = session.store.events
    counts = defaultdict[str, Counter[str]](Counter)
    cursor = events.cursor_at(start_of_day(time.time()))
    for event in events.lately(cursor, 10 * MOST_EVENTS, rig=rig, type="proof.added"):
        counts[event.data["kind"]]["pass" if event.data["passed"] else "fail"] += 1
    rows = [row for one in shown(session, rig) for row in _open_rows(session, one)]
    return {
        "gates": [{"kind": kind, "pass": one["pass"], "fail": one["fail"]} for kind, one in sorted(counts.items())],
        "queued": dict(
            Counter(row.current_stage.role for row in rows if row.state == "queued" and row.current_stage.role)
        ),
        "log": timeline.latest(session, rig, notable=False),
        "machine": processes.load(session.home.root),
    }


@operation(open_to=OpenTo.SEATS)
def activity(session: Session, rig: str | None = None) -> Data:
    """For each seat, the share of each step of the last hour that it worked."""
    events = session.store.events
    now = time.time()
    changes: dict[str | None, list[tuple[float, str]]] = defaultdict(list)
    kinds = [f"seat.{state}" for state in SeatState]
    for event in events.lately(events.cursor_at(now - HOUR), 4 * MOST_EVENTS, rig=rig, types=kinds):
        changes[event.seat].append((event.at, event.type.removeprefix("seat.")))
    found = {}
    for seat in session.store.seats.all(rig):
        before: str = seat.state
        own = changes[seat.name]
        if own:
            earlier = events.latest(len(own) + 1, seat=seat.name, types=kinds)[0]
            before = earlier.type.removeprefix("seat.") if earlier.at < now - HOUR else ""
        found[seat.name] = timings.activity(own, before, now - HOUR, now, ACTIVITY_STEPS)
    return {"activity": found}


def _in_order(flows: Iterable[list[str]]) -> list[str]:
    """The stages of several flows as one line, each before those that follow it."""
    merged: list[str] = []
    for names in sorted(flows, key=len, reverse=True):
        for n, name in enumerate(names):
            if name not in merged:
                later = [merged.index(other) for other in names[n:] if other in merged]
                merged.insert(min(later, default=0 if len(names) == 1 else len(merged)), name)
    return merged


@operation(open_to=OpenTo.SEATS)
def river(session: Session, rig: str | None = None) -> Data:
    events = session.store.events
    now = time.time()
    teams = shown(session, rig)
    rows = [(one, row) for one in teams for row in _open_rows(session, one)]
    flows = [row.stages for _, row in rows] or [one.rules.flows[one.rules.flow] for one in teams]
    paces = timings.paces(events.lately(events.cursor_at(now - 7 * DAY), MOST_EVENTS, rig=rig, types=["row.*"]), now)
    here = Counter(row.stage for _, row in rows)
    stages = [
        {"name": name, "rows": here[name], "median_seconds": None, "waiting": None}
        | ({"median_seconds": round(pace.median), "waiting": round(pace.waiting, 2)} if pace else {})
        for name in _in_order([stage.name for stage in flow] for flow in flows)
        for pace in [paces.get(name)]
    ]
    keys = ("id", "rig", "summary", "stage", "state", "owner", "reason", "priority", "mission", "moved_at")
    cards = [
        {key: view[key] for key in keys} | {"stages": [stage.name for stage in row.stages]}
        for one, row in rows
        for view in [payloads.row(row._replace(body=""), one.state)]
    ]
    return {"stages": stages, "rows": cards}


@operation(open_to=OpenTo.SEATS)
def columns(session: Session, rig: str) -> Data:
    """One rig's open rows by stage, with those that are begun first, and the last few that were done."""
    rows = session.store.rows
    one = session.rig(rig)
    found = sorted(_open_rows(session, one), key=lambda row: (row.state != "active", row.state != "blocked", row.id))
    usual = one.rules.flows.get(one.rules.flow, ())
    names = _in_order([stage.name for stage in flow] for flow in [usual, *(row.stages for row in found)])
    # A landed row may be an old one, and a row that lands nothing is not among the landed.
    done = {row.id: row for row in (*rows.landed(rig, MOST_DONE), *rows.page(rig, "done", None, True, MOST_DONE))}
    cards = [payloads.row(row._replace(body=""), one.state) for row in found]
    latest = sorted(done.values(), key=lambda row: -row.moved_at)[:MOST_DONE]
    return {
        "columns": [{"name": name, "rows": [card for card in cards if card["stage"] == name]} for name in names],
        "done": [payloads.row(row._replace(body="")) for row in latest],
        "left_out": max(0, sum(rows.counts(rig).values()) - len(found)),
        "flows": [flow for flow in dict.fromkeys([one.rules.flow, *one.rules.flows]) if flow != WITNESS],
    }


@operation(open_to=OpenTo.SEATS)
def pool(session: Session, rig: str | None = None) -> Data:
    """The last 24 hours, in steps of ten minutes."""
    store = session.store
    steps = DAY // STEP
    since = (time.time() // STEP + 1) * STEP - DAY
    series = {name: [0.0] * steps for name in ("tokens", "cost", "landed")}
    for one in shown(session, rig):
        for step, tokens, cost in store.usage.series(one.name, since, STEP):
            series["tokens"][min(step, steps - 1)] += tokens
            series["cost"][min(step, steps - 1)] += cost or 0
        for at in store.rows.landing_times(one.name, since):
            series["landed"][min(int(at - since) // STEP, steps - 1)] += 1
    return {
        "since": iso(since),
        "series": series,
        "jobs": heavy.list_jobs(session),
        "machine": processes.load(session.home.root),
    }
