"""Why a row waits: `rig queue why`."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat
from supervisor.model.settings import StageKind
from supervisor.model.text import listed
from supervisor.rules import availability, dispatch, staffing
from supervisor.session import Session
from supervisor.views.rows import row_reason
from supervisor.work import budgets, queue_state
from supervisor.work.transitions import find

MAX_CHAIN = 50


class WaitView(TypedDict):
    id: int
    rig: str
    summary: str
    state: str
    stage: str
    reason: str
    cause: str | None  # The first line of the ask that it, or its owner, waits for.
    waits_for: list[int]
    asks: list[int]


class CandidateView(TypedDict):
    """A seat, and why it does or does not take the row."""

    seat: str
    reason: str


class WhyView(WaitView):
    chain: list[WaitView]  # Every row that it waits for, however indirectly.
    seats: list[CandidateView]


def why_view(session: Session, row: Row) -> WhyView:
    """Explain a row by the same rules that hand rows to seats."""
    explainer = _Explainer(session, session.context.rig(row.rig))
    explainers = {row.rig: explainer}
    first = explainer.wait(row)
    chain = {row.id: first}
    awaited = list(first["waits_for"])
    while awaited and len(chain) < MAX_CHAIN:
        number = awaited.pop(0)
        if number not in chain:
            other = find(session.store, number)
            if other.rig not in explainers:
                explainers[other.rig] = _Explainer(session, session.context.rig(other.rig))
            chain[number] = explainers[other.rig].wait(other)
            awaited += chain[number]["waits_for"]
    del chain[row.id]
    return {**first, "chain": list(chain.values()), "seats": explainer.candidates(row)}


def _is_awaited(ask: Ask, row: Row) -> bool:
    """Say whether a row is blocked on an ask, or its owner waits for the answer."""
    if row.owner and ask.kind.traits.seat_waits:
        return (ask.row_id, ask.seat) == (row.id, row.owner)
    return ask.id == row.blocked.on_ask


def _why_stopped(session: Session, rig: Rig) -> str:
    """Say why no row at all is being handed out, if that is so."""
    if rig.state != RigState.UP:
        return f"the rig is {rig.state}"
    ask = budgets.pausing_ask(session.store, rig)
    if ask:
        return budgets.pause_reason(ask)
    if not session.watching()(rig.leader):
        return "the supervisor is down: rig supervisor start"
    return ""


def _engaged_seats(session: Session, seats: Sequence[Seat]) -> dict[str, str]:
    """Say why each seat that is engaged cannot take a row. Only the supervisor also sees their screens."""
    with_messages = {message.seat for message in session.store.messages.pending()}
    engaged = {}
    for seat in seats:
        why = availability.why_engaged(seat, has_messages=seat.name in with_messages)
        if why:
            engaged[seat.name] = why
    return engaged


class _Explainer:
    """Plans one rig's next hand-outs as the supervisor would, and says what that means for a row."""

    def __init__(self, session: Session, rig: Rig) -> None:
        self.store = session.store
        self.rig = rig
        self.asks = self.store.asks.open(rig.name)
        seats = self.store.seats.all(rig.name)
        self.queue = queue_state.read(self.store, rig, seats=seats, engaged=_engaged_seats(session, seats))
        self.seats = list(self.queue.seats)
        self.planner = dispatch.Planner(self.queue)
        self.moves = {decision.row.id: decision for decision in self.planner.moves()}
        self.decisions = {decision.row.id: decision for decision in self.planner.plan()}
        self.stopped = _why_stopped(session, rig)
        if self.stopped:  # Nothing of the plan is being carried out.
            self.planner = dispatch.Planner(self.queue)

    def wait(self, row: Row) -> WaitView:
        """Say what one row waits for."""
        decision = self.decisions.get(row.id)
        waits_for = decision.waits_for if decision else ()
        if not waits_for and not row.finished and not row.owner:
            waits_for = tuple(self.planner.obstacles.awaited(row))
        awaited = next((ask for ask in self.asks if _is_awaited(ask, row)), None)
        return {
            "id": row.id,
            "rig": row.rig,
            "summary": row.summary,
            "state": row.state,
            "stage": row.stage,
            "reason": self._reason(row),
            "cause": awaited.text.partition("\n")[0] if awaited else None,
            "waits_for": list(waits_for),
            "asks": [ask.id for ask in self.asks if self._bears_on(ask, row)],
        }

    def _bears_on(self, ask: Ask, row: Row) -> bool:
        """Say whether the answer to an ask could get the row moving."""
        if ask.row_id == row.id or ask.id == row.blocked.on_ask:
            return True
        if ask.kind == AskKind.FALLBACK and row.id in self.moves:
            return self.moves[row.id].family_away is not None
        if row.owner:
            return ask.seat == row.owner and not ask.row_id
        if ask.kind in (AskKind.CHECK, AskKind.FAILING):
            return row.base in self.rig.broken_trunks and row.current_stage.kind == StageKind.LAND and not row.finished
        decision = self.decisions.get(row.id)
        if ask.kind == AskKind.FALLBACK:
            return decision is not None and decision.family_away is not None
        return ask.kind in (AskKind.DAY_BUDGET, AskKind.FRUITLESS) and row.state == RowState.QUEUED

    def _reason(self, row: Row) -> str:
        if row.owner and row.owner in self.queue.closed:
            moving = f"; {self.moves[row.id].reason}" if row.id in self.moves else ""
            return f"{row.owner} owns it, and is {self.queue.closed[row.owner].reason}{moving}"
        if row.owner:
            owner = self.store.seats.get(row.owner)
            doing = f", and is {owner.state}: {owner.reason}" if owner else ""
            return f"{row.owner} owns it{doing}"
        decision = self.decisions.get(row.id)
        planned = decision.text if decision else row_reason(row)
        if row.blocked.on_row and row.id in self.queue.elsewhere:
            planned = self.queue.elsewhere[row.id].reason
        elif decision and not self.stopped:
            planned = f"{planned}{self._overtaken_by(decision)}"
        reason = row.problems.last_error or planned or row.state
        if not self.stopped or row.state != RowState.QUEUED:
            return reason
        has_own_reason = not decision.seat if decision else reason != row.state
        if has_own_reason:
            return f"{self.stopped}; also: {reason}"
        return self.stopped

    def _overtaken_by(self, decision: dispatch.Decision) -> str:
        """Name the newer rows that get a seat before this one does for the sake of their chains, if any do."""
        row = decision.row
        if not decision.waits_for_seat:
            return ""
        order = self.planner.order
        own = order.place(row)
        ahead = []
        for other in self.decisions.values():
            is_rival = dispatch.lane(other.row) == dispatch.lane(row) and (other.seat or other.waits_for_seat)
            if is_rival and other.row.id > row.id:
                place = order.place(other.row)
                if place < own and place.is_unstarted == own.is_unstarted and place.shorter_chain < own.shorter_chain:
                    ahead.append(other.row)
        if not ahead:
            return ""
        chains = f"a chain of {order.chain(ahead[0])} rows starts at row {ahead[0].id}, and of {order.chain(row)} here"
        return f". It goes after row {listed([other.id for other in ahead], 4)}, since more work waits there: {chains}"

    def candidates(self, row: Row) -> list[CandidateView]:
        """Say for each agent why it does or does not take a queued row."""
        if row.id not in self.decisions:
            return []
        eligible, _ = staffing.eligible(row, self.seats, self.rig.rules, same_family=self.queue.same_family)
        names = {seat.name for seat in eligible}
        candidates: list[CandidateView] = []
        for seat in self.seats:
            if seat.is_agent:
                reason = self._availability(row, seat, eligible) if seat.name in names else self._objection(row, seat)
                candidates.append({"seat": seat.name, "reason": reason})
        return candidates

    def _availability(self, row: Row, seat: Seat, eligible: list[Seat]) -> str:
        if not self.stopped and seat == self.decisions[row.id].seat:
            return "is taking it"
        if seat not in self.planner.may_take_over(row, eligible):
            return "would leave it only reviewers of a family that wrote it"
        return self.planner.unavailable(seat, row) or "is free"

    def _objection(self, row: Row, seat: Seat) -> str:
        objection = staffing.objection(row, seat, self.seats, self.rig.rules)
        if objection:
            return objection
        return f"is the {seat.role}" if seat.role != row.current_stage.role else "is not the seat that it is for"
