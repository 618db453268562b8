"""The user's own words, and which rows they belong to."""

from collections.abc import Iterable, Sequence

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask, AskState
from supervisor.model.messages import Message
from supervisor.model.names import HUMAN
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.rigs import RigKind
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.store.store import Store

LOOK_BACK = 40  # Messages, posts or asks.
SAME_SITTING = 6 * 3600  # What was said longer before the latest request than this is taken to be another matter.
MOST_SIBLINGS = 20
SIDE_TASKS = ("ground", "merge", "question", "unsure")  # Notices that give a seat something else to think about.


def speaks_for_user(store: Store, sender: str) -> bool:
    """Say whether this is the user, or the operator who passes their requests on."""
    if sender == HUMAN:
        return True
    rig = store.rigs.get(sender.partition("@")[2]) if "@" in sender else None
    return rig is not None and rig.kind == RigKind.OPERATOR


def of_message(message: Message, kind: RemarkKind) -> Remark:
    source = f"message {message.id}"
    return Remark(kind, message.sender, message.text, message.created_at, message.seat, "", message.files, source)


def attach(store: Store, row: Row, remarks: Iterable[Remark]) -> None:
    """Add those that the row does not have yet. What is said to one attempt is said of the row that races."""
    remarks = list(remarks)
    if not remarks:
        return
    with store.transaction():
        known = {remark.source for remark in store.remarks.of(row.id) if remark.source}
        for remark in remarks:
            if remark.source not in known:
                store.remarks.add(_placed(remark, row))
                store.log("row.remarked", row, remark.by, kind=remark.kind, text=remark.text[:200])


def _placed(remark: Remark, row: Row) -> Remark:
    """Return a remark as it is stored. The reviewer of a race is not to learn to which seat it was said."""
    if row.attempt_of and remark.kind != RemarkKind.ASSUMPTION:
        return remark._replace(row_id=row.attempt_of, id=0, to="")
    return remark._replace(row_id=row.id, id=0)


def heard_by(store: Store, seat: Seat) -> list[Remark]:
    """Find what the user has lately asked of a seat, apart from any row that it owned.

    A request that has already gone into a row is left out once the user has made another.
    """
    rig = store.rigs.get(seat.rig)
    rules = {rule.text for rule in rig.standing_rules} if rig else set()
    heard = [remark for remark in all_heard_by(store, seat) if remark.text not in rules]
    requests = [remark for remark in heard if remark.kind == RemarkKind.REQUEST]
    if not requests or _is_on_a_side_task(store, seat):
        return []
    first = _first_of_sitting(store, requests)
    return [remark for remark in heard if remark.at >= first.at]


def _first_of_sitting(store: Store, requests: Sequence[Remark]) -> Remark:
    """Find the earliest of the requests that is about the same matter as the latest."""
    latest = requests[-1]
    used = [remark for remark in requests if store.remarks.from_source(remark.source, 1)]
    if latest in used:  # So this is one more row for the same request.
        sibling = store.remarks.from_source(latest.source, 1)[0].row_id
        sources = {remark.source for remark in store.remarks.of(sibling)}
        return next(remark for remark in requests if remark.source in sources)
    earliest = max(used[-1].at if used else 0, latest.at - SAME_SITTING)
    return next(remark for remark in requests if remark.at > earliest)


def all_heard_by(store: Store, seat: Seat) -> list[Remark]:
    """List the user's messages, posts and answers to a seat since it last owned a row."""
    last = store.assignments.latest(seat.name)
    since = (last.ended_at or last.started_at) if last else 0
    heard = _messages_since(store, seat, since)
    heard += _posts_since(store, seat, since)
    heard += _answers_since(store, seat, since)
    return sorted(heard, key=lambda remark: remark.at)


def _messages_since(store: Store, seat: Seat, since: float) -> list[Remark]:
    """List the user's messages that were typed into a seat."""
    heard = []
    for message in store.messages.latest(LOOK_BACK, None, seat.name):
        is_read = (message.typed_at or 0) > since
        if is_read and not message.notice and not message.joined and speaks_for_user(store, message.sender):
            heard.append(of_message(message, RemarkKind.REQUEST))
    return heard


def _posts_since(store: Store, seat: Seat, since: float) -> list[Remark]:
    """List the user's posts to a seat."""
    heard = []
    for post in store.posts.latest(seat.rig, LOOK_BACK):
        if post.sender == HUMAN and seat.name in post.to and post.at > since:
            heard.append(Remark(RemarkKind.REQUEST, HUMAN, post.text, post.at, seat.name, source=f"post {post.id}"))
    return heard


def _answers_since(store: Store, seat: Seat, since: float) -> list[Remark]:
    """List the answers to a seat's own questions, assumptions and plans."""
    heard = []
    for ask in store.asks.of_seat(seat.name, LOOK_BACK):
        is_answered = ask.state == AskState.ANSWERED and (ask.closed_at or 0) > since
        if is_answered and ask.kind in (AskKind.QUESTION, AskKind.ASSUMPTION, AskKind.PLAN) and not ask.row_id:
            heard.append(of_answer(ask))
    return heard


def heard_at_work(store: Store, seat: Seat) -> list[Remark]:
    """List what the user has added or answered in the row that a seat owns, or last owned."""
    last = store.assignments.latest(seat.name)
    heard = store.remarks.of(last.row_id) if last else []
    return [remark for remark in heard if remark.kind != RemarkKind.REQUEST and speaks_for_user(store, remark.by)]


def of_answer(ask: Ask) -> Remark:
    """Make a remark of an answer. Of an ask that rig has worded, the first line is enough."""
    question = ask.text if ask.kind.traits.is_from_seat else ask.text.partition("\n")[0]
    by = ask.answered_by or HUMAN
    at = ask.closed_at or 0
    kind = RemarkKind.ASSUMPTION if ask.kind == AskKind.ASSUMPTION else RemarkKind.ANSWER
    return Remark(kind, by, ask.answer or "", at, ask.seat or "", question, ask.files, f"ask {ask.id}")


def _is_on_a_side_task(store: Store, seat: Seat) -> bool:
    latest = store.messages.lately_typed(seat.name)[:1]
    return any(message.notice in SIDE_TASKS or message.sender.startswith("schedule-") for message in latest)


def siblings(store: Store, row: Row, remarks: Sequence[Remark]) -> list[Row]:
    """Find the other rows that were made for the same request."""
    requests = [remark for remark in remarks if remark.kind == RemarkKind.REQUEST and remark.source]
    if not requests:
        return []
    numbers = {remark.row_id for remark in store.remarks.from_source(requests[-1].source, MOST_SIBLINGS + 1)} - {row.id}
    rows = [store.rows.get(number) for number in sorted(numbers)]
    return [other for other in rows if other]
