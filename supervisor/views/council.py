"""Sessions of the council, as callers see them."""

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig
from supervisor.model.rooms import CouncilStep, Room
from supervisor.planning.rooms import speaker
from supervisor.session import Session
from supervisor.views.seats import SeatView, seat_views


class PlannerView(SeatView):
    short: str  # What it is called in the room.


class CouncilView(TypedDict):
    name: str
    title: str
    repo: str
    folder: str
    busy: bool
    step: str
    lead: str | None
    addressed: list[str]
    planners: list[PlannerView]


class SavedSessionView(TypedDict):
    name: str
    title: str
    updated_at: str


class ProjectView(TypedDict):
    project: str
    repo: str
    sessions: list[SavedSessionView]


class EnteredView(TypedDict):
    """What a line typed in the council has led to."""

    notice: str | None  # For the user alone.
    session: str | None  # The one to go on with, which is none after /quit.


def council_view(session: Session, rig: Rig, room: Room) -> CouncilView:
    planners = seat_views(session, session.store.seats.all(rig.name))
    addresses_some = 0 < len(room.addressed) < len(planners)
    return {
        "name": rig.name,
        "title": room.title,
        "repo": rig.repo,
        "folder": str(session.home.plan(rig.name)),
        "busy": room.busy,
        "step": _describe(room.step),
        "lead": speaker(room.lead) if room.lead else None,
        "addressed": [speaker(name) for name in room.addressed] if addresses_some else ["all"],
        "planners": [{**planner, "short": speaker(planner["name"])} for planner in planners],
    }


def _describe(step: CouncilStep) -> str:
    """Name the step that is under way, with its round if it has rounds."""
    if not step.round:
        return step.kind
    out_of = f" of {step.rounds}" if step.rounds else ""
    return f"{step.kind}, round {step.round}{out_of}"
