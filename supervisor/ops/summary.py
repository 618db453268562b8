"""What has happened lately, and what needs the human."""

import time
from collections.abc import Sequence

from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import SeatState
from supervisor.model.text import iso
from supervisor.ops import OpenTo, missions, operation, seats, standing_rules
from supervisor.rules.budget import looking_back
from supervisor.session import Data, Session
from supervisor.spec import prompts
from supervisor.views import payloads
from supervisor.work import changed_tests, kept_tests

DAY = 86400
TROUBLED = (SeatState.STUCK, SeatState.FAILED, SeatState.LIMITED, SeatState.NEEDS_INPUT, SeatState.UNKNOWN)
MOST = 1000
MOST_TESTS = 100


def _of_changed_tests(session: Session, landed: Sequence[Row]) -> list[Data]:
    """List the rows that changed what the tests demand, or left less tested."""
    examined = ((row, changed_tests.examination(session.store, row)) for row in landed)
    return [
        {"id": row.id, "summary": row.summary, "tests": list(found.failing), "less": list(found.less)}
        for row, found in examined
        if found and (found.failing or found.less)
    ]


def _flakes(session: Session, rig: Rig, since: float) -> list[Data]:
    events = session.store.events.latest(MOST, rig=rig.name, types=["trunk.flaky"])
    return [
        {"at": iso(event.at), "rows": event.data.get("rows", []), "tests": event.data.get("tests", [])}
        for event in events
        if event.at >= since
    ]


def _of_rig(session: Session, rig: Rig, since: float) -> Data:
    store = session.store
    nodes = seats.nodes(session, rig.name)
    spent = store.usage.totals(rig.name, "rig", since).get(rig.name)
    landed = store.rows.landed(rig.name, MOST, since)
    return {
        "rig": rig.name,
        "state": rig.state,
        "since": iso(since),
        "asks": [payloads.ask(ask) for ask in store.asks.open(rig.name)],
        "check": payloads.trunk_check(rig),
        "landed": [{"id": row.id, "summary": row.summary} for row in landed],
        "changed_tests": _of_changed_tests(session, landed),
        "kept_tests": [
            {"id": kept.row, "files": list(kept.files), "tests": list(kept.tests[:MOST_TESTS])}
            for kept in kept_tests.in_force(store, rig.name)
        ],
        "flakes": _flakes(session, rig, since),
        "not_needed": [
            {"id": row.id, "summary": row.summary, "reason": row.reason}
            for row in store.rows.unneeded(rig.name, MOST, since)
        ],
        "assumptions": [payloads.ask(ask) for ask in store.asks.assumed(rig.name, since, MOST)],
        "answered_by_lead": [payloads.ask(ask) for ask in store.asks.answered_by_lead(rig.name, since, MOST)],
        "new_rules": [
            standing_rules.view(rule) for rule in rig.standing_rules if rule.at >= since and rule.by != HUMAN
        ],
        "row_states": store.rows.counts(rig.name),
        "missions": missions.to_report(session, rig, since),
        "working": sum(node["state"] == SeatState.WORKING for node in nodes),
        "troubled": [node for node in nodes if node["state"] in TROUBLED],
        "tokens": spent and spent.input + spent.output,
        "cost": spent and spent.cost,
    }


@operation(open_to=OpenTo.SEATS)
def summary(session: Session, rig: str | None, period: str | None = None) -> list[Data]:
    """Of one rig, or of every team that is up or has anything to tell."""
    since = time.time() - DAY if period is None else looking_back(period, time.time())
    found = [
        _of_rig(session, one, since) for one in ([session.rig(rig)] if rig else session.store.rigs.all(RigKind.TEAM))
    ]
    found = [one for one in found if rig or one["state"] != RigState.DOWN or one["asks"] or one["landed"]]
    return [one | {"text": prompts.fill({}, "summary", one)} for one in found]
