"""When a wave of a mission has landed, a row for somebody who had no part in it to go and use the result."""

from collections.abc import Sequence
from typing import Any

from supervisor.model import missions, staffing
from supervisor.model.records import WITNESS, Rig, Row, Seat
from supervisor.spec import prompts
from supervisor.store.tables import Store
from supervisor.work import proofs
from supervisor.work.moves import file_row

MAX_DEPTH = 3  # Findings about the fixes for findings.


def call(store: Store, rig: Rig, rows: Sequence[Row]) -> None:
    for mission, wave in missions.landed_waves(rows, store.rows.unwitnessed(rig.name)).items():
        with store.transaction():
            body = prompts.fill(rig.rules.prompts, "rows/witness", {"wave": wave, "url": rig.rules.witness.url})
            summary = f"Use what has just landed for {mission}, as a person would"
            made = file_row(
                store,
                rig,
                summary,
                body,
                WITNESS,
                mission=mission,
                base=wave[0].base,
                depth=max(row.depth for row in wave),
            )
            store.rows.update(made, assignee=staffing.visitor(made))
            for row in wave:
                store.rows.update(row, unwitnessed=False)
            store.log("mission.wave_landed", made, mission=mission, rows=[row.id for row in wave])


def of_finding(witnessed: Row) -> dict[str, Any]:
    """A row that a witness makes joins its mission. Past a depth, the human is asked before it starts."""
    deep = witnessed.depth >= MAX_DEPTH
    pause = f"The witness of {witnessed.mission} still finds faults after {MAX_DEPTH} rounds of fixes" * deep
    return {"mission": witnessed.mission, "base": witnessed.base, "depth": witnessed.depth + 1, "pause": pause}


def conclude(store: Store, rig: Rig, seat: Seat, row: Row, commit: str, passed: bool, summary: str) -> None:
    """A failure is never left without a row."""
    proofs.add(store, row, WITNESS, passed, commit, summary, by=seat.name, family=seat.family)
    if not passed and not any(other.created_by == seat.name for other in store.rows.open(rig.name)):
        title = f"Fix what the witness of {row.mission} found: {' '.join(summary.split())[:120]}"
        file_row(store, rig, title, summary, actor=seat.name, **of_finding(row))
