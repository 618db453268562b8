"""Records with ordinary values, for tests of the pure rules."""

from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat, SeatState
from supervisor.model.settings import RigSettings, SeatSpec
from supervisor.spec.flows import built_in

RULES = RigSettings("main", check="make test", flows=built_in())


def seat(name, role="implementer", family="north", **fields):
    fields = {"state": SeatState.IDLE, "launch": f"launch-{name}", **fields}
    return Seat(name, "shop", "dev", name, role, "puppet", family, SeatSpec(), **fields)


def row(number=1, flow="change", **fields):
    stages = RULES.flows[flow]
    made = Row("shop", f"Row {number}", flow, stages, stages[0].name, RowState.QUEUED, "human", 0, 0, "main", number)
    return made.with_changes(**fields)
