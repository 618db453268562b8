"""What each page of the board shows, gathered from the operations."""

from collections.abc import Collection

from typing_extensions import TypedDict

from supervisor.model.rigs import RigState
from supervisor.model.seats import SeatState
from supervisor.ops import messages, rooms
from supervisor.rules import mentions
from supervisor.session import Session
from supervisor.views import dashboard, seat_history
from supervisor.views.asks import AskView
from supervisor.views.rooms import called_in

AILING = (SeatState.STUCK, SeatState.FAILED, SeatState.NEEDS_INPUT)
MOST_POSTS = 200
MOST_MESSAGES = 10
MOST_EVENTS = 25


TemplateValues = dict[str, object]


class Frame(TypedDict):
    """What every page has."""

    rigs: list[dashboard.RigTodayView]
    hidden: list[dashboard.RigTodayView]
    seats: list[dashboard.SeatAtWorkView]
    asks: list[AskView]
    every_ask: list[AskView]  # Those of hidden rigs too.
    ailing: list[dashboard.SeatAtWorkView]  # Seats in trouble that have no ask.
    waiting: int
    unwatched: bool


def frame(session: Session, hidden: Collection[str]) -> Frame:
    glance = dashboard.glance(session)
    asks = [ask for ask in glance["asks"] if ask["rig"] not in hidden]
    shown_seats = [seat for seat in glance["seats"] if seat["rig"] not in hidden]
    seats_with_asks = {ask["seat"] for ask in asks if ask["kind"] != "question"}
    ailing = [seat for seat in shown_seats if seat["state"] in AILING and seat["name"] not in seats_with_asks]
    return {
        "rigs": sorted((rig for rig in glance["rigs"] if rig["name"] not in hidden), key=_inactive_last),
        "hidden": [rig for rig in glance["rigs"] if rig["name"] in hidden],
        "seats": shown_seats,
        "asks": asks,
        "every_ask": glance["asks"],
        "ailing": ailing,
        "waiting": len(asks) + len(ailing),
        "unwatched": not glance["watched"] and any(rig["state"] != RigState.DOWN for rig in glance["rigs"]),
    }


def _inactive_last(rig: dashboard.RigTodayView) -> tuple[bool, bool]:
    return rig["stale"], rig["state"] == RigState.DOWN


def seat(
    session: Session,
    page_frame: Frame,
    name: str,
    rig: str | None,
    before_message: int | None,
    before_event: int | None,
) -> TemplateValues:
    name = session.seat(name, rig).name
    history = seat_history.seat_history_view(session, name, before_event, MOST_EVENTS)
    mail = messages.list_messages(session, None, name, before=before_message, limit=MOST_MESSAGES)
    return {
        **history,
        "asks": [ask for ask in page_frame["every_ask"] if ask["seat"] == name],
        "messages": mail["items"][::-1],
        "has_older_messages": mail["more"],
        "before_message": before_message,
        "before_event": before_event,
    }


def room(session: Session, page_frame: Frame, rig: str, before: int | None) -> TemplateValues:
    shown = {rig, *(team["name"] for team in page_frame["rigs"])}
    log = rooms.log(session, rig, None, MOST_POSTS, before)
    agents = [seat for seat in session.store.seats.all(rig) if seat.is_agent]
    whole_names = {name for agent in mentions.agents_among(agents) for name in agent.short_names}
    return {
        **log,
        "before": before,
        "called": called_in(session.store, log["posts"]),
        "rooms": [entry for entry in rooms.list_rooms(session) if entry["rig"] in shown],
        "names": [seat.local_name.lower() for seat in agents],
        "whole_names": sorted(whole_names),
    }
