"""What something has cost, and which seats that figure leaves out."""

from collections.abc import Iterable

from typing_extensions import TypedDict

from supervisor import runtimes
from supervisor.model.names import HUMAN, local_name
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.text import dollars, listed
from supervisor.model.usage import Usage
from supervisor.store.store import Store
from supervisor.views.summary.history import History


class CostView(TypedDict):
    """A figure that no seat has reported is null."""

    dollars: float | None
    tokens: int | None
    dollars_leave_out: list[str]  # Seats that have reported no cost.
    tokens_leave_out: list[str]
    text: str


def of_rig(store: Store, rig: Rig, since: float) -> CostView:
    """Add up what a rig has used since a time. A seat whose CLI reports nothing may have worked too."""
    used = [usage._replace(seat=seat) for seat, usage in store.usage.totals(rig.name, "seat", since).items()]
    agents = [seat for seat in store.seats.all(rig.name) if seat.is_agent]
    others = [seat.name for seat in agents if not runtimes.of(seat).reports or _has_worked(store, seat, since)]
    return _cost_view(used, others)


def _has_worked(store: Store, seat: Seat, since: float) -> bool:
    latest = store.assignments.latest(seat.name)
    return latest is not None and (latest.ended_at is None or latest.ended_at >= since)


def of_rows(histories: Iterable[History]) -> CostView:
    """Add up all that some rows have used, whenever that was."""
    used: list[Usage] = []
    owners: list[str] = []
    for history in histories:
        used += history.usage
        owners += [assignment.seat for assignment in history.assignments if assignment.seat != HUMAN]
    return _cost_view(used, owners)


def _cost_view(used: list[Usage], others: list[str]) -> CostView:
    """`others` are seats that have worked, or may have, whether or not they have reported anything."""
    seats = {*others, *(usage.seat for usage in used)}
    with_cost = [usage for usage in used if usage.cost is not None]
    with_tokens = [usage for usage in used if usage.input + usage.output]
    view: CostView = {
        "dollars": round(sum(usage.cost or 0 for usage in with_cost), 4) if with_cost else None,
        "tokens": sum(usage.input + usage.output for usage in with_tokens) if with_tokens else None,
        "dollars_leave_out": sorted(seats - {usage.seat for usage in with_cost}),
        "tokens_leave_out": sorted(seats - {usage.seat for usage in with_tokens}),
        "text": "",
    }
    view["text"] = _in_words(view)
    return view


def _in_words(cost: CostView) -> str:
    if cost["dollars"] is None and cost["tokens"] is None:
        silent = cost["tokens_leave_out"]
        return f"not reported by {_names(silent)}" if silent else "no usage was reported"
    parts = []
    if cost["dollars"] is not None:
        parts.append(f"{dollars(cost['dollars'])}{_without(cost['dollars_leave_out'])}")
    if cost["tokens"] is not None:
        parts.append(f"{cost['tokens']:,} tokens{_without(cost['tokens_leave_out'])}")
    if cost["dollars"] is None:
        parts.append("no price reported")
    return ", ".join(parts)


def _without(seats: list[str]) -> str:
    return f" (leaves out {_names(seats)})" if seats else ""


def _names(seats: list[str]) -> str:
    return listed(map(local_name, seats), 6)
