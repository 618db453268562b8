"""How long a row has spent at each stage."""

import time

from typing_extensions import TypedDict

from supervisor.model.rows import Row
from supervisor.model.text import iso
from supervisor.rules import timings
from supervisor.session import Session
from supervisor.views.proofs import ProofView, proof_views
from supervisor.views.rows import RowDetailView, row_detail_view
from supervisor.work.transitions import find


class LegView(TypedDict):
    """A stretch of time that a row spent in one state at one stage."""

    stage: str
    state: str
    seat: str | None
    started_at: str
    seconds: int


class TimesView(TypedDict):
    legs: list[LegView]
    worked_seconds: int
    waited_seconds: int


class JourneyView(TimesView):
    row: RowDetailView
    proofs: list[ProofView]


def journey_view(session: Session, number: int) -> JourneyView:
    row = find(session.store, number)
    return {**times_view(session, row), "row": row_detail_view(session, row), "proofs": proof_views(session, row)}


def times_view(session: Session, row: Row) -> TimesView:
    """Show how long a row has spent in each state at each stage."""
    legs = timings.legs(session.store.events.latest(1000, row_id=row.id), time.time())
    return {
        "legs": [
            {
                "stage": leg.stage or row.stage,
                "state": leg.state,
                "seat": leg.seat,
                "started_at": iso(leg.start),
                "seconds": round(leg.seconds),
            }
            for leg in legs
        ],
        "worked_seconds": round(sum(leg.seconds for leg in legs if leg.worked)),
        "waited_seconds": round(sum(leg.seconds for leg in legs if not leg.worked)),
    }
