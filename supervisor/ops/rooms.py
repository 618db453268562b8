"""Speaking in a rig's room, and reading it."""

from supervisor.model.errors import BadInput, FieldName
from supervisor.model.text import accept
from supervisor.ops import OpenTo, operation
from supervisor.planning import rooms
from supervisor.session import Session
from supervisor.views.messages import why_delayed
from supervisor.views.rooms import NewPostView, RoomEntryView, RoomView, post_view, room_entry_view, room_view


@operation(open_to=OpenTo.SEATS)
def say(session: Session, text: str, rig: str | None) -> NewPostView:
    """Post in a rig's room, and give a turn to each seat that the text names."""
    store = session.store
    team = session.rig(rig)
    text = accept(text, "message", limit=rooms.MAX_POST)
    with store.transaction():
        named, unknown = rooms.addressees(text, store.seats.all(), team.name)
        post = rooms.say(store, team, session.actor, text, named)
    session.wake_for(team)
    not_running = [name for name in dict.fromkeys(post.to) if why_delayed(session, session.context.seat(name))]
    return {**post_view(post), "unknown": unknown, "not_running": not_running}


@operation(open_to=OpenTo.SEATS)
def log(session: Session, rig: str | None, since: int | None, limit: int, before: int | None = None) -> RoomView:
    """Read the latest posts, or the latest `before` a post; or with `since`, the first ones after that post."""
    if since is not None and before is not None:
        raise BadInput("Give only one of ", FieldName("since"), " and ", FieldName("before"), ".")
    return room_view(session.store, session.rig(rig).name, since, limit, before)


@operation(open_to=OpenTo.SEATS)
def list_rooms(session: Session) -> list[RoomEntryView]:
    return [room_entry_view(session.store, rig) for rig in session.store.rigs.all()]
