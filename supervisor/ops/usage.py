"""`rig usage`. A figure that no CLI has reported is null, never zero."""

from supervisor.model.usage import Usage
from supervisor.ops import OpenTo, operation
from supervisor.session import Data, Session
from supervisor.views import payloads


def _figures(usage: Usage | None) -> Data:
    if usage is None:
        return dict.fromkeys(("tokens", "input_tokens", "output_tokens", "cached_tokens", "cost"))
    return {
        "tokens": usage.input + usage.output,
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "cached_tokens": usage.cached,
        "cost": usage.cost and round(usage.cost, 4),
    }


@operation(open_to=OpenTo.SEATS)
def totals(session: Session, rig: str | None, by: str, since: float) -> list[Data]:
    store = session.store
    found = []
    for name in (
        one.name for one in ([session.rig(rig)] if rig else store.rigs.all() if by == "rig" else session.likely_rigs())
    ):
        if by == "rig":
            found.append({"rig": name, **_figures(store.usage.totals(name, "rig", since).get(name))})
        elif by == "seat":
            used = store.usage.totals(name, "seat", since)
            seats = {seat.name: seat for seat in store.seats.all(name)}
            for seat in dict.fromkeys([*(seat for seat in seats if seats[seat].is_agent), *used]):
                gauges = payloads.gauges(seats[seat]) if seat in seats else {"context": None, "quota": []}
                found.append({"rig": name, "seat": seat, **_figures(used.get(seat)), **gauges})
        else:
            for number, usage in store.usage.totals(name, "row_id", since).items():
                row = store.rows.get(number)
                found.append(
                    {"rig": name, "row": number, "summary": row.summary if row else "(no row)", **_figures(usage)}
                )
    return found
