"""What has happened to a seat."""

from typing_extensions import TypedDict

from supervisor.model.events import Event
from supervisor.model.names import HUMAN, local_name
from supervisor.model.seats import LaunchEnding
from supervisor.session import Session
from supervisor.views.news import MOST_NEWS, NewsView, in_words
from supervisor.views.rows import RowDetailView, row_detail_view
from supervisor.views.seats import SeatView, seat_view
from supervisor.work.transitions import find

# These would crowd all else out of a seat's history.
EVERY_TURN = ("seat.idle", "seat.working", "message.queued", "message.typed", "message.delivered")
ENDINGS = {
    LaunchEnding.STOPPED: ("plain", "was stopped"),
    LaunchEnding.CRASHED: ("bad", "crashed"),
    LaunchEnding.LOST: ("bad", "lost its pane"),
}


class SeatNewsView(NewsView):
    detail: str  # Such as the question that was answered, or what the agent printed before it crashed.


class SeatHistoryView(TypedDict):
    seat: SeatView
    row: RowDetailView | None
    history: list[SeatNewsView]
    has_older: bool


def seat_history_view(session: Session, name: str, before: int | None = None, most: int = MOST_NEWS) -> SeatHistoryView:
    """Show a seat, with the latest things that have happened to it, or the latest `before` an event."""
    seat = seat_view(session, session.seat(name))
    row = row_detail_view(session, find(session.store, seat["row"])) if seat["row"] else None
    events = session.store.events.of_seat(seat["name"], EVERY_TURN, most + 1, before)
    history = [_seat_news(session, event) for event in reversed(events[-most:])]
    return {"seat": seat, "row": row, "history": history, "has_older": len(events) > most}


def _seat_news(session: Session, event: Event) -> SeatNewsView:
    """Put a seat's event into words, with what the log itself cuts short or leaves out."""
    store = session.store
    news: SeatNewsView = {**in_words(session, [event])[0], "detail": ""}
    who = local_name(event.seat or "")
    ask = store.asks.get(event.data.get("ask")) if event.type in ("ask.raised", "ask.answered") else None
    if ask and event.type == "ask.raised":
        news["text"] = f"{who} asks: {ask.text}"
    elif ask:
        by = "you" if event.actor == HUMAN else event.actor
        news["text"] = f"{by} answered ask {ask.id}: {ask.answer}"
        news["detail"] = ask.text
    elif event.type == "seat.exited" and event.seat:
        news["tone"], what = ENDINGS[event.data["ending"]]
        if event.data["ending"] == LaunchEnding.CRASHED and not session.context.seat(event.seat).is_agent:
            news["tone"], what = "plain", "ended"  # A terminal's command may simply have finished.
        news["text"] = f"{who} {what}"
        launch = store.launches.last_ended(event.seat, event.at)
        news["detail"] = launch.output if launch else ""
    return news
