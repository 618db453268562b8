"""Single seats: their state, their screens, and launching them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import RigState
from supervisor.model.seats import DesiredState, Escalation, LaunchCause, Relay, RelayStage, Seat
from supervisor.model.text import accept, clean, matcher
from supervisor.ops import OpenTo, operation
from supervisor.session import Session
from supervisor.views.rigs import listed_seats
from supervisor.views.seats import (
    PromptView,
    ScreenView,
    SeatProgressView,
    SeatView,
    is_pending,
    seat_state,
    seat_view,
    seat_views,
)
from supervisor.work.row_access import refuse_look_at_entrant

# The late imports keep git and Jinja out of `rig ps --nodes`.

if TYPE_CHECKING:
    from supervisor.host.tmux import Pane


MAX_NOTE = 12_000


@operation(open_to=OpenTo.SEATS)
def nodes(session: Session, rig: str | None = None) -> list[SeatView]:
    """List the seats of one rig, or of all."""
    return seat_views(session, listed_seats(session, rig))


@operation(open_to=OpenTo.SEATS)
def status(session: Session, seat: str, rig: str | None = None) -> SeatView:
    return seat_view(session, session.seat(seat, rig))


@operation("wait for seats to start or stop", open_to=OpenTo.OPERATOR)
def progress(session: Session, rig: str) -> list[SeatProgressView]:
    """List the seats, each marked `pending` until the supervisor has done what was last asked for it."""
    seats = session.store.seats.all(rig)
    if any(map(is_pending, seats)):
        session.wake()
    is_watched = session.watching()
    entries: list[SeatProgressView] = []
    for seat, view in zip(seats, seat_views(session, seats), strict=True):
        _, reason = seat_state(seat, is_watched(seat.host), with_age=False)
        pending = is_pending(seat) and (session.context.runs(seat) or is_watched(seat.host))
        entries.append({"seat": view, "reason_without_age": reason, "pending": pending})
    return entries


@operation("launch a seat")
def launch(session: Session, seat: str, rig: str | None = None, fresh: bool = False) -> SeatView:
    """Ask for a seat to be launched again, and return it as it was before.

    The supervisor, which sees the seat as it is now, drops the request if the seat is busy.
    """
    from supervisor.seats import rate_limits
    from supervisor.seats.state import request_start

    with session.store.transaction():
        target = session.seat(seat, rig)
        if session.context.rig(target.rig).state == RigState.DOWN:
            raise RigError(f"{target.rig} is down. Start it: rig up {target.rig}")
        before = seat_view(session, target)
        if target.limit.until:
            target = rate_limits.resume(session.store, session.context.rig(target.rig), target, relaunch=False)
        request_start(
            session.store,
            target,
            session.actor,
            relaunch=LaunchCause.ASKED,
            fresh=fresh or target.fresh,
            escalation=Escalation(),
        )
    session.wake()
    return before


@operation(open_to=OpenTo.SEATS)
def relay(session: Session, seat: str, rig: str | None = None) -> SeatView:
    """Ask for a seat to be moved to a fresh conversation."""
    from supervisor.seats import handover

    with session.store.transaction():
        target = session.seat(seat, rig)
        if target.name != session.actor:
            session.require_human("relay another seat")
        if not target.is_agent or target.wanted != DesiredState.UP:
            what = "stopped" if target.is_agent else "a terminal"
            raise RigError(f"{target.name} is {what}, so there is nothing to relay.")
        if not target.relay.stage:
            request = Relay(RelayStage.WANTED, f"{session.actor} asked for it")
            target = handover.set_stage(session.store, target, request, session.actor)
    session.wake()
    return seat_view(session, target)


@operation(open_to=OpenTo.SEATS)
def note(session: Session, seat: str, rig: str | None, text: str) -> SeatView:
    """Store the hand-over note for a seat that is moving to a fresh conversation."""
    from supervisor.seats import handover

    text = accept(text, "note", limit=MAX_NOTE)
    with session.store.transaction():
        target = session.seat(seat, rig)
        if not target.relay.stage or session.actor not in (HUMAN, target.name, target.relay.by):
            raise RigError(f"No note for {target.name} is wanted from you now. End your turn.")
        handover.withdraw_request(session.store, target.relay)
        written = Relay(RelayStage.READY, target.relay.why, by=session.actor, text=text)
        return seat_view(session, handover.set_stage(session.store, target, written, session.actor))


def _pane_of(session: Session, seat: Seat) -> "Pane":
    for pane in session.context.tmux.panes():
        if pane.seat == seat.name and pane.launch:
            return pane
    raise RigError(f"{seat.name} has no pane: it is {seat.state}. To read its history: rig transcript {seat.name}")


@operation("attach to a seat")
def attach(session: Session, seat: str, rig: str | None, inside: str | None) -> list[str]:
    """Return the command that attaches to a seat's pane. `inside` is the caller's TMUX variable."""
    target = session.seat(seat, rig)
    if session.context.runs(target):
        return session.context.tmux.attach_command(_pane_of(session, target).seat, inside)

    import shlex
    import shutil

    host = session.store.hosts.get(target.host)
    ssh = shutil.which("ssh")
    if not (host and ssh):
        why = "ssh is not on the PATH" if host else "that host has been removed"
        raise RigError(f"{target.name} is on {target.host}, and {why}. To print its screen: rig capture {target.name}")
    remote_command = ["env", f"RIG_HOME={host.home}", str(Home(Path(host.home)).bin / "rig"), "attach", target.name]
    return [ssh, "-t", "--", host.ssh, shlex.join(remote_command)]


@operation(open_to=OpenTo.SEATS)
def capture(session: Session, seat: str, rig: str | None = None) -> ScreenView:
    """Return the text of a seat's pane."""
    target = session.seat(seat, rig)
    refuse_look_at_entrant(session, target)
    if session.context.runs(target):
        screen = clean(session.context.tmux.history(_pane_of(session, target))).rstrip()
    else:
        from supervisor.cluster import screens

        screen = screens.fetch(session.context, target).screen
    return {"seat": target.name, "text": session.store.mask(screen)}


@operation(open_to=OpenTo.SEATS)
def transcript(
    session: Session, seat: str, rig: str | None = None, tail: int | None = None, grep: str | None = None
) -> list[str]:
    from supervisor.cluster.screens import read

    pattern = matcher(grep)
    target = session.seat(seat, rig)
    refuse_look_at_entrant(session, target)
    lines = read(session.context, target, None if grep else tail)
    lines = [line for line in lines if pattern.search(line)]
    return lines if tail is None else lines[max(0, len(lines) - tail) :]


@operation(open_to=OpenTo.SEATS)
def prompt(session: Session, seat: str, rig: str | None = None) -> PromptView:
    """Return a seat's role prompt, and the brief of the row that it owns."""
    target = session.seat(seat, rig)
    if not target.is_agent:
        raise RigError(f"{target.name} is a terminal, and is never prompted.")
    row = session.store.rows.owned_by(target.name)
    assignment = session.store.assignments.current(row.id) if row else None
    from supervisor.spec import prompts

    rules = prompts.standing_rules(session.context.rig(target.rig), target)
    return {
        "seat": target.name,
        "prompt": "\n\n".join(filter(None, (target.spec.prompt, rules, target.note))),
        "brief": assignment.brief if assignment else None,
    }


@operation(open_to=OpenTo.SEATS)
def hook(session: Session, report: dict[str, Any]) -> None:
    """File a seat's report with its CLI's own hook events, so that one reader applies them all in order."""
    from supervisor.host import spool

    seat = session.require_seat("hook")
    spool.put(session.home.spool(seat.name), seat.launch or "", "signal", report)
