"""What each page of the board shows, gathered from the operations."""

import time
from collections.abc import Collection
from contextlib import suppress

from supervisor.model.errors import RigError
from supervisor.model.rigs import RigState
from supervisor.model.rows import RowState
from supervisor.model.seats import SeatState
from supervisor.ops import dashboard, gates, messages, rooms, seats, timeline
from supervisor.rules import contract
from supervisor.session import Data, Session

AILING = (SeatState.STUCK, SeatState.FAILED, SeatState.NEEDS_INPUT)
MOST_POSTS = 200
MOST_MESSAGES = 5
DIFF_STANDS = 15  # Seconds, for a branch that is being worked on: a commit logs no event.


def frame(session: Session, hidden: Collection[str]) -> Data:
    """What every page has. A seat in trouble needs the user too, unless an ask already says so."""
    glance = dashboard.glance(session)
    asks, nodes = ([one for one in glance[part] if one["rig"] not in hidden] for part in ("asks", "seats"))
    spoken_for = {ask["seat"] for ask in asks if ask["kind"] != "question"}
    ailing = [seat for seat in nodes if seat["state"] in AILING and seat["name"] not in spoken_for]
    return {
        "rigs": sorted((rig for rig in glance["rigs"] if rig["name"] not in hidden), key=_at_rest),
        "hidden": [rig for rig in glance["rigs"] if rig["name"] in hidden],
        "seats": nodes,
        "asks": asks,
        "every_ask": glance["asks"],
        "ailing": ailing,
        "waiting": len(asks) + len(ailing),
        "unwatched": not glance["watched"] and any(rig["state"] != RigState.DOWN for rig in glance["rigs"]),
    }


def _at_rest(rig: Data) -> tuple[bool, bool]:
    return rig["stale"], rig["state"] == RigState.DOWN


def board(session: Session, around: Data) -> Data:
    return {
        "rigs": [rig | dashboard.columns(session, rig["name"]) for rig in around["rigs"]],
        "asked": {ask["row"] for ask in around["asks"]},
        "states": {seat["name"]: seat["state"] for seat in around["seats"]},
    }


def row(session: Session, around: Data, number: int) -> Data:
    data = timeline.of_row(session, number)
    one = data["row"]
    finished = one["state"] in (RowState.DONE, RowState.CANCELLED)
    verdicts = []
    if one["head"] and not finished:
        with suppress(RigError, OSError):  # It lands nothing, or its repository is gone, as its diff will say.
            verdicts = [gate for gate in gates.show(session, number) if gate["verdict"] != "not_applicable"]
    changing = one["state"] == RowState.ACTIVE and not one["head"]
    return data | {
        "finished": finished,
        "gates": verdicts,
        "asks": [ask for ask in around["every_ask"] if ask["row"] == number],
        "sectioned": bool(contract.sections(one["body"])),
        "version": int(time.time() // DIFF_STANDS) if changing else f"{one['head']}-{one['state']}",
    }


def seat(session: Session, around: Data, name: str) -> Data:
    data = timeline.of_seat(session, name)
    name = data["seat"]["name"]
    return data | {
        "asks": [ask for ask in around["every_ask"] if ask["seat"] == name],
        "messages": messages.inbox(session, name, None, MOST_MESSAGES)[::-1],
    }


def room(session: Session, around: Data, rig: str) -> Data:
    shown = {rig, *(one["name"] for one in around["rigs"])}
    log = rooms.log(session, rig, None, MOST_POSTS + 1)
    agents = [node["name"] for node in seats.nodes(session, rig) if node["runtime"] != "terminal"]
    return log | {
        "posts": log["posts"][-MOST_POSTS:],
        "more": len(log["posts"]) > MOST_POSTS,
        "rooms": [one for one in rooms.list_rooms(session) if one["rig"] in shown],
        "names": [name.partition("@")[0] for name in agents],
    }
