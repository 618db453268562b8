"""One seat for one job, with or without a team."""

from collections.abc import Mapping

from supervisor.model.errors import RigError
from supervisor.model.seats import Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.model.text import accept
from supervisor.ops import messages, operation, roster, steering
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.teams import extra_seats
from supervisor.views.rows import row_view
from supervisor.views.spawning import EndingSeatView, SpawnedView
from supervisor.work import submit
from supervisor.work.transitions import find

POD = "solo"


@operation("spawn a seat")
def spawn(
    session: Session,
    runtime: str,
    name: str,
    role: str | None,
    row: int | None,
    prompt: str | None,
    variables: Mapping[str, str],
    rig: str | None,
    trust: bool,
) -> SpawnedView:
    """Either all of it is done, or none."""
    prompt = None if prompt is None else accept(prompt, "prompt")
    wanted = None if row is None else find(session.store, row)
    if wanted:
        session.require_of(rig, f"Row {row}", wanted.rig)
    here = [one for one in session.likely_rigs() if one.repo == str(session.repo()) or not session.repo()]
    found = session.rig(wanted.rig if wanted else rig) if wanted or rig or here else None
    settings = {"runtime": runtime, "role": role or (wanted and wanted.current_stage.role) or "implementer"}
    settings |= {"host": session.context.host} if session.context.host else {}  # `rig end` needs its worktree.
    plan = extra_seats.prepare(session, found or extra_seats.empty_rig(session), POD, name, settings, variables, trust)
    with session.store.transaction():
        seat = extra_seats.save(session, plan)
        quiet = Session(session.context, None, session.folder, actor=session.actor)
        if wanted:
            steering.reassign(quiet, wanted.id, seat.name)
        sent = messages.send(quiet, prompt, seat.name)[0] if prompt else None
    session.wake()
    return {"name": seat.name, "rig": seat.rig, "message": sent, "row": row}


def _in_turn(session: Session, seat: Seat) -> bool:
    """Its answer is known as soon as a hook ends its turn, but its state changes only with the next sweep."""
    launch = session.store.launches.get(seat.launch) if seat.state == SeatState.WORKING else None
    return launch is not None and not (launch.hook == SeatState.IDLE and seat.rested_at == seat.since)


@operation("end a seat")
def end(session: Session, name: str, rig: str | None, summary: str | None, notes: Mapping[str, str]) -> EndingSeatView:
    """Nothing is removed unless its work could be handed in, or there is none."""
    store = session.store
    context = session.context
    seat = session.seat(name, rig)
    if not context.runs(seat):
        raise RigError(f"{seat.name} has its worktree on {seat.host}. Run that there, or: rig seat remove {seat.name}")
    if _in_turn(session, seat):
        raise RigError(f"{seat.name} is in a turn. Wait for it to end: rig wait {seat.name}")
    found = context.rig(seat.rig)
    row = store.rows.owned_by(seat.name)
    handed = None
    text = accept(summary or f"Handed in by the user, who ended {seat.name}.", "summary")
    with workspace.lock(context, seat):
        seat = context.seat(seat.name)
        tree = workspace.of(found, seat)
        if tree.exists() and (
            row.current_stage.kind in (StageKind.BUILD, StageKind.TESTS) if row else seat.checkout is None
        ):
            dirty = tree.dirty()
            if dirty:
                advice = f"Have it commit them, or salvage them with: rig seat remove {seat.name}"
                raise RigError(f"{seat.name} has {len(dirty)} uncommitted files, such as {dirty[0]}. {advice}")
            if tree.changed(tree.tip(found.rules.tip_of(row.base if row else found.rules.trunk)), tree.head()):
                handed = (
                    submit.submit_stage(context, seat, row, text, notes)
                    if row
                    else submit.submit_without_row(context, seat, text, notes)
                )
    stopping = roster.stop(session, seat.name, None, remove=True)
    return {**stopping, "row": row_view(handed) if handed else None}
