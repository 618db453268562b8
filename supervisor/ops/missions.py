"""Groups of rows."""

import time
from collections import Counter

from supervisor.model import missions
from supervisor.model.errors import RigError
from supervisor.model.records import WITNESS, RowState
from supervisor.model.text import suggest
from supervisor.ops import views
from supervisor.ops.session import Data, Session, operation


def progress(name: str, states: Counter[str]) -> Data:
    total = states.total() - states[RowState.CANCELLED]
    return {"name": name, "done": states[RowState.DONE], "total": total, "row_states": dict(states)}


@operation
def page(session: Session, rig: str | None) -> list[Data]:
    counts: dict[str, Counter[str]] = {}
    for name, state, count in session.store.rows.missions(session.rig(rig).name):
        counts.setdefault(name, Counter())[state] = count
    return [progress(name, states) for name, states in sorted(counts.items())]


@operation
def show(session: Session, name: str, rig: str | None) -> Data:
    store, found, now = session.store, session.rig(rig), time.time()
    if not (rows := store.rows.of_mission(found.name, name)):
        raise RigError(f"There is no mission {name}. {suggest(name, (one['name'] for one in page(session, rig)))}")
    before = missions.predecessors([row for row in rows if row.flow != WITNESS])
    waves = missions.waves(before)
    wave_of = {number: wave for wave, numbers in enumerate(waves, 1) for number in numbers}
    worked = {row.id: missions.worked(store.assignments.of(row.id), now) for row in rows}
    waited = {row.id: missions.waited(row, worked[row.id], now) for row in rows}
    done = {row.id for row in rows if row.state == RowState.DONE}
    keys = ("id", "summary", "state", "stage", "owner", "reason", "slice")
    return progress(name, Counter(row.state for row in rows)) | {
        "waves": waves,
        "critical_path": missions.critical_path(before, worked, done),
        "worked_seconds": round(sum(worked.values())),
        "waited_seconds": round(sum(waited.values())),
        "rows": [
            {key: value for key, value in views.row(row, found.state).items() if key in keys}
            | {
                "wave": wave_of.get(row.id),
                "worked_seconds": round(worked[row.id]),
                "waited_seconds": round(waited[row.id]),
            }
            for row in rows
        ],
    }
