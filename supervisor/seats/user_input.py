"""Keeping what the user types in a seat's pane, as if they had sent it."""

from supervisor.model.messages import Message, MessageState
from supervisor.model.names import HUMAN
from supervisor.model.remarks import Remark, RemarkKind
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import MAX_TEXT, clean
from supervisor.store.store import Store


def record(store: Store, seat: Seat, prompt: str, at: float) -> None:
    """Store a typed prompt as a delivered message, and as part of the row that the seat owns.

    A report can be applied twice, and the prompt is kept once.
    """
    text = clean(prompt[:MAX_TEXT]).strip()
    if not text or any(known.typed_at == at for known in store.messages.lately_typed(seat.name)):
        return
    row = store.rows.owned_by(seat.name)
    if row and seat.role == "lead" and row.current_stage.kind == StageKind.WORK:
        row = None  # A lead takes new requests even while it owns a row.
    message = Message(seat.rig, seat.name, HUMAN, text, at, joined=row.id if row else None)
    message = store.messages.add(
        message._replace(state=MessageState.DELIVERED, pending=False, typed_at=at, delivered_at=at)
    )
    store.log("message.overheard", message, HUMAN, message=message.id)
    if row:
        source = f"message {message.id}"
        remark = Remark(RemarkKind.FOLLOW_UP, HUMAN, text, at, seat.name, source=source, row_id=row.id)
        store.remarks.add(remark._replace(row_id=row.attempt_of, to="") if row.attempt_of else remark)
        store.log("row.remarked", row, HUMAN, kind=RemarkKind.FOLLOW_UP, text=text[:200])
