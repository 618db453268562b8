"""What each page of the board shows, gathered from the operations."""

import time
from collections.abc import Collection
from contextlib import suppress

from typing_extensions import TypedDict

from supervisor.model.errors import RigError
from supervisor.model.rigs import RigState
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState
from supervisor.ops import gates, messages, rooms, seats
from supervisor.rules import contract
from supervisor.session import Session
from supervisor.views import dashboard, timeline
from supervisor.views.asks import AskView

AILING = (SeatState.STUCK, SeatState.FAILED, SeatState.NEEDS_INPUT)
MOST_POSTS = 200
MOST_MESSAGES = 5
DIFF_CACHE_SECONDS = 15  # For a branch that is being worked on, because a commit logs no event.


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


def row(session: Session, page_frame: Frame, number: int) -> TemplateValues:
    journey = timeline.journey_view(session, number)
    shown = journey["row"]
    finished = shown["state"] in (RowState.DONE, RowState.CANCELLED)
    verdicts = []
    if shown["head"] and not finished:
        with suppress(RigError, OSError):  # It lands nothing, or its repository is gone, as its diff will say.
            verdicts = [gate for gate in gates.show(session, number) if gate["verdict"] != "not_applicable"]
    changing = shown["state"] == RowState.ACTIVE and not shown["head"]
    return {
        **journey,
        "finished": finished,
        "gates": verdicts,
        "asks": [ask for ask in page_frame["every_ask"] if ask["row"] == number],
        "sectioned": bool(contract.sections(shown["body"])),
        "version": int(time.time() // DIFF_CACHE_SECONDS) if changing else f"{shown['head']}-{shown['state']}",
    }


def seat(session: Session, page_frame: Frame, name: str) -> TemplateValues:
    history = timeline.seat_history_view(session, name)
    name = history["seat"]["name"]
    return {
        **history,
        "asks": [ask for ask in page_frame["every_ask"] if ask["seat"] == name],
        "messages": messages.list_messages(session, None, name, limit=MOST_MESSAGES)["items"][::-1],
    }


def room(session: Session, page_frame: Frame, rig: str) -> TemplateValues:
    shown = {rig, *(team["name"] for team in page_frame["rigs"])}
    log = rooms.log(session, rig, None, MOST_POSTS + 1)
    agents = [node["name"] for node in seats.nodes(session, rig) if node["runtime"] != "terminal"]
    return {
        **log,
        "posts": log["posts"][-MOST_POSTS:],
        "more": len(log["posts"]) > MOST_POSTS,
        "rooms": [entry for entry in rooms.list_rooms(session) if entry["rig"] in shown],
        "names": [name.partition("@")[0] for name in agents],
    }
