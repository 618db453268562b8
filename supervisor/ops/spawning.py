"""One seat for one job, with or without a team."""

from collections.abc import Mapping

from supervisor.model.errors import RigError
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.model.text import accept
from supervisor.ops import messages, operation, roster, steering
from supervisor.seats import workspace
from supervisor.session import Session
from supervisor.teams import extra_seats
from supervisor.views.rows import row_view
from supervisor.views.spawning import EndingSeatView, SpawnedView
from supervisor.work import named_models, submit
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
    model: str | None = None,
    effort: str | None = None,
) -> SpawnedView:
    """Add one seat, and give it a row or a first message. Either all of that is done, or none."""
    if prompt is not None:
        prompt = accept(prompt, "prompt")
    name, rig = session.address(name, rig)
    its_row = None if row is None else find(session.store, row)
    if its_row:
        session.require_of(rig, f"Row {row}", its_row.rig)
        role = role or its_row.current_stage.role
    team = _rig_to_join(session, its_row.rig if its_row else rig)
    settings = {"runtime": runtime, "role": role or "implementer"}
    if model:
        settings["model"] = named_models.accept_model(model) or ""
    if effort:
        settings["effort"] = named_models.accept_effort(effort) or ""
    if session.context.host:  # The seat stays on this host, because `rig end` needs its worktree.
        settings["host"] = session.context.host
    prepared = extra_seats.prepare(session, team, POD, name, settings, variables, trust)
    with session.store.transaction():
        seat = extra_seats.save(session, prepared)
        quiet = Session(session.context, None, session.folder, actor=session.actor)
        if its_row:
            if model and its_row.model not in (None, settings["model"]):
                advice = f"Leave one out. To clear the row's: rig queue edit {row} --model ''"
                raise RigError(f"Row {row} names the model {its_row.model}, and the seat would have {model}. {advice}")
            steering.reassign(quiet, its_row.id, seat.name)
        sent = messages.send(quiet, prompt, seat.name)[0] if prompt else None
    session.wake()
    return {"name": seat.name, "rig": seat.rig, "message": sent, "row": row}


def _rig_to_join(session: Session, name: str | None) -> Rig:
    """Return the rig that is meant, or a new one with no seats if this repository has none."""
    repo = session.repo()
    if name or any(not repo or rig.repo == str(repo) for rig in session.likely_rigs()):
        return session.rig(name)
    return extra_seats.empty_rig(session)


def _in_turn(session: Session, seat: Seat) -> bool:
    """Say whether a seat is in a turn.

    Its answer is known as soon as a hook ends its turn, but its state changes only with the next sweep.
    """
    launch = session.store.launches.get(seat.launch) if seat.state == SeatState.WORKING else None
    return launch is not None and not (launch.hook == SeatState.IDLE and seat.rested_at == seat.since)


@operation("end a seat")
def end(session: Session, name: str, rig: str | None, summary: str | None, notes: Mapping[str, str]) -> EndingSeatView:
    """Submit a seat's work, and remove the seat. Nothing is removed if there is work that cannot be submitted."""
    store = session.store
    context = session.context
    seat = session.seat(name, rig)
    if not context.runs(seat):
        raise RigError(f"{seat.name} has its worktree on {seat.host}. Run that there, or: rig seat remove {seat.name}")
    if _in_turn(session, seat):
        raise RigError(f"{seat.name} is in a turn. Wait for it to end: rig wait {seat.name}")
    row = store.rows.owned_by(seat.name)
    text = accept(summary or f"Submitted by the user, who ended {seat.name}.", "summary")
    with workspace.lock(context, seat):
        submitted = _submit_work(session, context.seat(seat.name), row, text, notes)
    stopping = roster.stop(session, seat.name, None, remove=True)
    return {**stopping, "row": row_view(submitted) if submitted else None}


def _submit_work(session: Session, seat: Seat, row: Row | None, summary: str, notes: Mapping[str, str]) -> Row | None:
    """Submit the seat's commits, if it has built anything. Return the row that has them."""
    rig = session.context.rig(seat.rig)
    tree = workspace.of(rig, seat)
    is_building = row.current_stage.kind in (StageKind.BUILD, StageKind.TESTS) if row else seat.checkout is None
    if not tree.exists() or not is_building:
        return None
    dirty = tree.dirty()
    if dirty:
        advice = f"Have it commit them, or salvage them with: rig seat remove {seat.name}"
        raise RigError(f"{seat.name} has {len(dirty)} uncommitted files, such as {dirty[0]}. {advice}")
    base = row.base if row else rig.rules.trunk
    if not tree.changed(tree.tip(rig.rules.tip_of(base)), tree.head()):
        return None
    if row:
        return submit.submit_stage(session.context, seat, row, summary, notes)
    return submit.submit_without_row(session.context, seat, summary, notes)
