"""Taking landed rows back out, with one new row that passes the same gates."""

import shlex
from collections.abc import Sequence

from supervisor.model.errors import BadInput, FieldName, RigError
from supervisor.model.reverts import LeftOut
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.text import MAX_LABEL, MAX_REASON, accept, listed, one_line
from supervisor.ops import OpenTo, operation
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.views.reverts import RevertPreview, RevertView, left_out_views, revert_preview
from supervisor.views.rows import row_view
from supervisor.work import (
    dependents,
    mission_rows,
    revert_plans,
    reverting,
)
from supervisor.work.revert_plans import RevertPlan
from supervisor.work.transitions import find


@operation(open_to=OpenTo.SEATS)
def preview(
    session: Session, numbers: Sequence[int], *, mission: str | None = None, rig: str | None = None
) -> RevertPreview:
    """Say what `revert` would take out, in which order, and what depends on that. It changes no row and no branch."""
    team, mission = _rig_and_mission(session, numbers, mission, rig)
    plan = _plan(session, team, numbers, mission)
    return revert_preview(plan, dependents.find(session.store, plan), _refusal(plan, numbers))


@operation(open_to=OpenTo.SEATS)
def revert(
    session: Session,
    numbers: Sequence[int],
    reason: str | None = None,
    *,
    mission: str | None = None,
    rig: str | None = None,
    shown: Sequence[int] | None = None,
) -> RevertView:
    """Make one row that takes out these rows, and all that the mission has landed. Its open rows are put on hold.

    git writes the commits, unless that conflicts and a builder has to. If there is nothing left to take out, the
    earlier revert is returned. `shown` is the `rows` of the preview that the caller agreed to, by number.
    """
    team, mission = _rig_and_mission(session, numbers, mission, rig)
    session.require_lead_or_human(team, "revert a row")
    why = accept(reason, "reason", limit=MAX_REASON) if reason else ""
    plan = _plan(session, team, numbers, mission)
    refusal = _refusal(plan, numbers)
    if refusal:
        raise RigError(refusal)
    if not plan.steps:
        return _view(plan, _earlier_reverts(plan)[-1], is_new=False)
    if shown is not None and {step.row.id for step in plan.steps} != set(shown):
        now = listed(step.row.id for step in plan.steps)
        raise RigError(f"It would now take out row {now}, which is not what you were shown. Look at it again.")
    head = None if plan.conflicts else reverting.commit(session, plan, why)
    with session.store.transaction():
        is_overtaken = any(_has_revert(session, step.row) for step in plan.steps)
        row = None if is_overtaken else reverting.add_row(session, plan, head, why)
    if not row:  # The same was asked twice at once.
        return revert(session, numbers, reason, mission=mission, rig=rig, shown=shown)
    session.context.sharing.publish(team, row)
    session.wake_for(team)
    return _view(plan, row, is_new=True)


def _rig_and_mission(
    session: Session, numbers: Sequence[int], mission: str | None, rig: str | None
) -> tuple[Rig, str | None]:
    """Check what the caller has named, all of which must be one rig's."""
    if len(numbers) > reverting.MOST_ROWS:
        raise BadInput(f"One revert takes at most {reverting.MOST_ROWS} rows. Name fewer, or their mission.")
    named = [find(session.store, number) for number in numbers]
    team = session.team(rig or (named[0].rig if named else None))
    if not named and mission is None:
        raise BadInput("Name the rows to revert, or give ", FieldName("mission"), ". See: rig queue list --all")
    for row in named:
        session.require_of(team.name, f"Row {row.id}", row.rig)
    if mission is not None:
        mission = one_line(mission, "mission", MAX_LABEL)
        mission_rows.require_known(session.store, team, mission)
    return session.require_clone(team), mission


def _plan(session: Session, rig: Rig, numbers: Sequence[int], mission: str | None) -> RevertPlan:
    named = [find(session.store, number) for number in dict.fromkeys(numbers)]
    if rig.rules.push:  # Another host, or GitHub, may have made the commits that landed.
        for base in {rig.rules.trunk, *(row.base for row in named)}:
            workspace.fresh_tip(rig, base)
    return revert_plans.make(session.store, rig, named, mission)


def _refusal(plan: RevertPlan, numbers: Sequence[int]) -> str | None:
    """Say why the plan is not to be carried out. A named row that never landed may be a slip for another."""
    unlanded = [each.row for each in plan.omissions if each.why == LeftOut.NOT_LANDED and each.row.id in numbers]
    if unlanded:
        still_open = " ".join(str(row.id) for row in unlanded if not row.finished)
        said = f"rig has not landed row {listed(row.id for row in unlanded)}"
        if len(unlanded) < len(set(numbers)) or plan.mission:
            return f"{said}, so nothing was done. Leave that out."
        advice = f" To stop it: rig queue cancel {still_open}" if still_open else ""
        return f"{said}, so there is nothing to revert.{advice}"
    landing = [row.id for row in plan.to_hold if row.landing.sealed]
    if landing:
        return f"Row {listed(landing)} of that mission is reaching the trunk at this moment. Try again when it has."
    if plan.steps or _earlier_reverts(plan):
        return None
    return _nothing_to_revert(plan)


def _nothing_to_revert(plan: RevertPlan) -> str:
    gone = [omission.row for omission in plan.omissions if omission.why == LeftOut.GONE]
    onto = plan.rig.rules.onto(gone[0].base if gone else plan.base)
    if gone or not plan.mission:
        numbers = listed(row.id for row in gone)
        return f"{onto} no longer has the change of row {numbers}, so there is nothing to revert."
    said = f"Nothing of mission {plan.mission} has reached {onto}, so there is nothing to revert."
    if plan.to_hold:
        said += f" To call it off: rig queue cancel --mission {shlex.quote(plan.mission)}"
    return said


def _earlier_reverts(plan: RevertPlan) -> list[Row]:
    return sorted((omission.revert for omission in plan.omissions if omission.revert), key=lambda row: row.id)


def _has_revert(session: Session, row: Row) -> bool:
    return bool(find(session.store, row.id).reverted_by or session.store.rows.open_revert_of(row))


def _view(plan: RevertPlan, row: Row, *, is_new: bool) -> RevertView:
    held = [other.id for other in plan.to_hold if is_new]
    return {**row_view(row, plan.rig.state), "is_new": is_new, "left_out": left_out_views(plan), "held": held}
