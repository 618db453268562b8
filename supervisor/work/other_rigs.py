"""Rows that wait for a row of another rig.

Such a row has arrived only while its work is on the branch that it was meant for. To be done is not enough: it may be
on a mission's branch, or have been reverted. Only the store is read, so this works on a host with no clone of it.
"""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from supervisor.model.missions import BranchState
from supervisor.model.rigs import Rig, RigState
from supervisor.model.rows import Ending, Fault, Row, RowState
from supervisor.model.text import listed
from supervisor.rules.waits import Wait, command_to_drop
from supervisor.store.store import Store
from supervisor.work import mission_rows


class Delay(NamedTuple):
    """Why the work of a row has not arrived."""

    why: str = ""  # It follows "row 7 of api, ". Empty if the row is simply open.
    rows: tuple[int, ...] = ()  # The open rows that must finish first.
    remedy: str = ""  # The command that gets it moving, if only the user can.
    is_lost: bool = False  # As things stand, it will never arrive.


def delay_of(store: Store, row: Row) -> Delay | None:
    """Say why a row's work has not arrived, or return None if it has."""
    if row.state == RowState.CANCELLED:
        return Delay("which was cancelled", is_lost=True)
    if not row.finished:
        if row.holds:
            return Delay("which is on hold", (row.id,), f"rig queue release {row.id}")
        return _unless_stopped(store, row, Delay(rows=(row.id,)))
    if row.reverted_by:
        return Delay(f"which was reverted by row {row.reverted_by}", is_lost=True)
    if row.on_mission_branch:
        return _on_mission_branch(store, row)
    if row.children:
        return _of_epic(store, row)
    landed = mission_rows.final_row_of(store, row) or row
    if landed.problems.fault == Fault.OFF_TRUNK:
        return Delay(f"which is no longer on {landed.base}", is_lost=True)
    revert = store.rows.open_revert_of(row) if row.landed_as else None
    if revert:
        return _unless_stopped(store, row, Delay(f"which row {revert.id} is to revert", (revert.id,)))
    return None


def _unless_stopped(store: Store, row: Row, delay: Delay) -> Delay:
    """Add that nothing moves in the row's rig, if that is so."""
    rig = store.rigs.get(row.rig)
    if not rig or rig.state == RigState.UP:
        return delay
    command = "resume" if rig.state == RigState.PAUSED else "up"
    why = ", ".join(filter(None, [delay.why, f"and {rig.name} is {rig.state}"]))
    return delay._replace(why=why, remedy=f"rig {command} {rig.name}")


def _on_mission_branch(store: Store, row: Row) -> Delay | None:
    branch = next((branch for branch in store.mission_branches.open(row.rig) if branch.mission == row.mission), None)
    if not branch or branch.state == BranchState.RESTING:
        if not row.landed_as:
            return None
        remedy = f"rig mission land {shlex.quote(row.mission or '')} --rig {row.rig}"
        return Delay(f"which is only on {row.base}, and that was called off", remedy=remedy, is_lost=True)
    ahead = store.rows.still_to_land(row.rig, branch.mission)
    return _unless_stopped(store, row, Delay(f"which is only on {branch.name} until its mission lands", ahead))


def _of_epic(store: Store, epic: Row) -> Delay | None:
    for child in filter(None, map(store.rows.get, epic.children)):
        delay = delay_of(store, child) if child.ending not in (Ending.CANCELLED, Ending.IMPORTED) else None
        if delay:
            return delay._replace(why=f"an epic with row {child.id}, {delay.why}")
    return None


class Awaited(NamedTuple):
    """A row of another rig that has not arrived."""

    name: str  # Such as "row 7 of api".
    delay: Delay

    @property
    def text(self) -> str:
        return f"{self.name}, {self.delay.why}" if self.delay.why else self.name


def awaited(store: Store, rig: str, rows: Sequence[Row]) -> dict[int, Awaited]:
    """Find the rows of other rigs that these name, and that have not arrived."""
    named = {number for row in rows for number in row.after}
    named.update(row.blocked.on_row for row in rows if row.blocked.on_row)
    found = {}
    for number in store.rows.outside(rig, named - {row.id for row in rows}):
        other = store.rows.get(number)
        if not other:
            found[number] = Awaited(f"row {number}", Delay("whose rig was removed", is_lost=True))
            continue
        delay = delay_of(store, other)
        if delay:
            found[number] = Awaited(f"row {number} of {other.rig}", delay)
    return found


def waits(store: Store, rig: str, rows: Sequence[Row]) -> dict[int, Wait]:
    """Find those of a rig's open rows that wait for another rig."""
    missing = awaited(store, rig, rows)
    if not missing:
        return {}
    waiting = {}
    for row in rows:
        own = {number: missing[number] for number in (*row.after, row.blocked.on_row) if number and number in missing}
        if own:
            waiting[row.id] = _wait_of(row, own)
    return waiting


def _wait_of(row: Row, missing: Mapping[int, Awaited]) -> Wait:
    ahead = tuple(dict.fromkeys(number for other in missing.values() for number in other.delay.rows))
    lost = {number: other for number, other in missing.items() if other.delay.is_lost}
    if lost:
        return Wait(_describe_loss(row, lost), ahead, needs_human=True)
    stopped = next((other for other in missing.values() if other.delay.remedy), None)
    if stopped:
        return Wait(f"waits for {stopped.text}. To go on: {stopped.delay.remedy}", ahead, needs_human=True)
    return Wait(f"waits for {listed((other.text for other in missing.values()), 5)}", ahead)


def _describe_loss(row: Row, lost: Mapping[int, Awaited]) -> str:
    first = next(iter(lost.values()))
    go_on = f"rig queue release {row.id}" if row.blocked.on_row in lost else command_to_drop(row, lost)
    named = "; and ".join(other.text for other in list(lost.values())[:5])
    otherwise = first.delay.remedy or f"rig queue cancel {row.id}"
    return f"comes after {named}. To go on without that: `{go_on}`. Or: `{otherwise}`"


def never_coming(store: Store, row: Row) -> list[int]:
    """List the rows, of any rig, that this one comes after in vain."""
    lost = {number for number, other in awaited(store, row.rig, [row]).items() if other.delay.is_lost}
    lost.update(store.rows.cancelled(set(row.after)))
    return [number for number in row.after if number in lost]


def open_rows_outside(store: Store, rig: str) -> list[Row]:
    """List the open rows of every other rig."""
    return [row for other in store.rigs.all() if other.name != rig for row in store.rows.open(other.name)]


def before_removal(store: Store, rig: Rig) -> None:
    """Free rows from those of a rig that have arrived, as these are about to be forgotten. Any other is then lost."""
    for row in open_rows_outside(store, rig.name):
        theirs = set(row.after) - store.rows.outside(rig.name, set(row.after))
        arrived = [other for other in map(store.rows.get, sorted(theirs)) if other and not delay_of(store, other)]
        if arrived:
            _forget(store, row, arrived)


def _forget(store: Store, row: Row, arrived: Sequence[Row]) -> None:
    """Keep in words what the row's brief could have shown of these."""
    notes = [row.findings]
    for other in arrived:
        ending = f"landed as {other.landed_as[:12]}" if other.landed_as else "is done"
        notes.append(f"It comes after row {other.id} of {other.rig} ({other.summary}), which {ending}.")
    gone = {other.id for other in arrived}
    after = tuple(number for number in row.after if number not in gone)
    store.log("row.edited", store.rows.update(row, after=after, findings="\n\n".join(notes).strip()), fields=["after"])
