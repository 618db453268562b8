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
from supervisor.seats.handover import set_stage
from supervisor.seats.state import request_start
from supervisor.session import Session
from supervisor.views.rigs import listed_seats
from supervisor.views.seats import PromptView, ScreenView, SeatProgressView, SeatView, is_pending, seat_view, seat_views

if TYPE_CHECKING:
    from supervisor.host.tmux import Pane


MAX_NOTE = 12_000


@operation(open_to=OpenTo.SEATS)
def nodes(session: Session, rig: str | None = None) -> list[SeatView]:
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
    return [
        {"seat": view, "pending": is_pending(seat) and (session.context.runs(seat) or is_watched(seat.host))}
        for seat, view in zip(seats, seat_views(session, seats), strict=True)
    ]


@operation("launch a seat")
def launch(session: Session, seat: str, rig: str | None = None, fresh: bool = False) -> SeatView:
    """The supervisor, which sees the seat as it is now, drops the request if the seat is busy."""
    from supervisor.seats import rate_limits

    with session.store.transaction():
        found = session.seat(seat, rig)
        if session.context.rig(found.rig).state == RigState.DOWN:
            raise RigError(f"{found.rig} is down. Start it: rig up {found.rig}")
        before = seat_view(session, found)
        if found.limit.until:
            found = rate_limits.resume(session.store, session.context.rig(found.rig), found, relaunch=False)
        request_start(
            session.store,
            found,
            session.actor,
            relaunch=LaunchCause.ASKED,
            fresh=fresh or found.fresh,
            escalation=Escalation(),
        )
    session.wake()
    return before


@operation(open_to=OpenTo.SEATS)
def relay(session: Session, seat: str, rig: str | None = None) -> SeatView:

    with session.store.transaction():
        found = session.seat(seat, rig)
        if found.name != session.actor:
            session.require_human("relay another seat")
        if not found.is_agent or found.wanted != DesiredState.UP:
            raise RigError(
                f"{found.name} is {'stopped' if found.is_agent else 'a terminal'}, so there is nothing to relay."
            )
        if not found.relay.stage:
            found = set_stage(
                session.store, found, Relay(RelayStage.WANTED, f"{session.actor} asked for it"), session.actor
            )
    session.wake()
    return seat_view(session, found)


@operation(open_to=OpenTo.SEATS)
def note(session: Session, seat: str, rig: str | None, text: str) -> SeatView:
    from supervisor.seats import handover

    text = accept(text, "note", limit=MAX_NOTE)
    with session.store.transaction():
        found = session.seat(seat, rig)
        if not found.relay.stage or session.actor not in (HUMAN, found.name, found.relay.by):
            raise RigError(f"No note for {found.name} is wanted from you now. End your turn.")
        handover.withdraw_request(session.store, found.relay)
        written = Relay(RelayStage.READY, found.relay.why, by=session.actor, text=text)
        return seat_view(session, handover.set_stage(session.store, found, written, session.actor))


def _pane_of(session: Session, seat: Seat) -> "Pane":
    for pane in session.context.tmux.panes():
        if pane.seat == seat.name and pane.launch:
            return pane
    raise RigError(f"{seat.name} has no pane: it is {seat.state}. To read its history: rig transcript {seat.name}")


@operation("attach to a seat")
def attach(session: Session, seat: str, rig: str | None, inside: str | None) -> list[str]:
    """The command that does it. `inside` is the caller's TMUX variable."""
    found = session.seat(seat, rig)
    if session.context.runs(found):
        return session.context.tmux.attach_command(_pane_of(session, found).seat, inside)
    import shlex
    import shutil

    host = session.store.hosts.get(found.host)
    ssh = shutil.which("ssh")
    if not (host and ssh):
        why = "ssh is not on the PATH" if host else "that host has been removed"
        raise RigError(f"{found.name} is on {found.host}, and {why}. To print its screen: rig capture {found.name}")
    there = ["env", f"RIG_HOME={host.home}", str(Home(Path(host.home)).bin / "rig"), "attach", found.name]
    return [ssh, "-t", "--", host.ssh, shlex.join(there)]


@operation(open_to=OpenTo.SEATS)
def capture(session: Session, seat: str, rig: str | None = None) -> ScreenView:
    found = session.seat(seat, rig)
    if session.context.runs(found):
        shown = clean(session.context.tmux.history(_pane_of(session, found))).rstrip()
    else:
        from supervisor.cluster import screens

        shown = screens.fetch(session.context, found).screen
    return {"seat": found.name, "text": session.store.mask(shown)}


@operation(open_to=OpenTo.SEATS)
def transcript(
    session: Session, seat: str, rig: str | None = None, tail: int | None = None, grep: str | None = None
) -> list[str]:
    from supervisor.cluster.screens import read

    wanted = matcher(grep)
    lines = read(session.context, session.seat(seat, rig), None if grep else tail)
    lines = [line for line in lines if wanted.search(line)]
    return lines if tail is None else lines[max(0, len(lines) - tail) :]


@operation(open_to=OpenTo.SEATS)
def prompt(session: Session, seat: str, rig: str | None = None) -> PromptView:
    found = session.seat(seat, rig)
    if not found.is_agent:
        raise RigError(f"{found.name} is a terminal, and is never prompted.")
    row = session.store.rows.owned_by(found.name)
    assignment = session.store.assignments.current(row.id) if row else None
    from supervisor.spec import prompts  # Late, as it loads Jinja.

    rules = prompts.standing_rules(session.context.rig(found.rig), found)
    return {
        "seat": found.name,
        "prompt": "\n\n".join(filter(None, (found.spec.prompt, rules, found.note))),
        "brief": assignment.brief if assignment else None,
    }


@operation(open_to=OpenTo.SEATS)
def hook(session: Session, report: dict[str, Any]) -> None:
    """Filed with the CLIs' own hook events, so that one reader applies them all in order."""
    from supervisor.host import spool

    seat = session.require_seat("hook")
    spool.put(session.home.spool(seat.name), seat.launch or "", "signal", report)
