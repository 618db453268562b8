"""Tokens and cost, as callers see them. A figure that no CLI has reported is null, never zero."""

from typing import NotRequired

from typing_extensions import TypedDict

from supervisor.model.rigs import Rig
from supervisor.model.usage import Usage
from supervisor.store.store import Store
from supervisor.views.accounts import AccountView, account_views
from supervisor.views.seats import QuotaView, quota_views


class UsageView(TypedDict):
    """What a rig has used; or one of its seats; or one of its rows."""

    rig: str
    tokens: int | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cost: float | None
    seat: NotRequired[str]
    context: NotRequired[float | None]
    quota: NotRequired[list[QuotaView]]
    row: NotRequired[int | None]
    summary: NotRequired[str]
    accounts: NotRequired[list[AccountView]]


def usage_of_rig(store: Store, rig: Rig, since: float) -> UsageView:
    used = store.usage.totals(rig.name, "rig", since).get(rig.name)
    return {**_figures(rig.name, used), "accounts": account_views(rig, store.seats.all(rig.name))}


def usage_by_seat(store: Store, rig: str, since: float) -> list[UsageView]:
    """List every agent, and then the seats that have been removed since they used anything."""
    used = store.usage.totals(rig, "seat", since)
    seats = {seat.name: seat for seat in store.seats.all(rig)}
    team = store.rigs.get(rig)
    agents = [name for name, seat in seats.items() if seat.is_agent]
    views: list[UsageView] = []
    for name in dict.fromkeys([*agents, *used]):
        seat = seats.get(name)
        context = seat.usage.context if seat else None
        quota = quota_views(team, seat) if team and seat else []
        views.append({**_figures(rig, used.get(name)), "seat": name, "context": context, "quota": quota})
    return views


def usage_by_row(store: Store, rig: str, since: float) -> list[UsageView]:
    views: list[UsageView] = []
    for number, usage in store.usage.totals(rig, "row_id", since).items():
        row = store.rows.get(number)
        views.append({**_figures(rig, usage), "row": number, "summary": row.summary if row else "(no row)"})
    return views


def _figures(rig: str, usage: Usage | None) -> UsageView:
    return {
        "rig": rig,
        "tokens": usage.input + usage.output if usage else None,
        "input_tokens": usage.input if usage else None,
        "output_tokens": usage.output if usage else None,
        "cached_tokens": usage.cached if usage else None,
        "cost": round(usage.cost, 4) if usage and usage.cost is not None else None,
    }
