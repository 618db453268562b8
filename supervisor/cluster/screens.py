"""Seeing a seat on another host. Its supervisor copies its screen, or its transcript, to the store when one is wanted.

Only clean text with the secrets masked is copied, and only on demand: most of a pane's raw output is spinners.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial

from supervisor.context import Context, listen
from supervisor.host import secrets
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.model.hosts import RemoteScreen, RemoteScreenChanges
from supervisor.model.seats import Seat
from supervisor.model.text import clean, iso
from supervisor.seats import transcript
from supervisor.store.store import Store

ALL_LINES = 1 << 30
FETCH_SECONDS = 30
POLL_EVERY = 1.0
QUIET_POLL_EVERY = 3.0
FOLLOWED_LINES = 300


def _request(store: Store, seat: str, lines: int = 0) -> RemoteScreen:
    """Ask the seat's host for its screen, and for so many lines of its transcript."""
    with store.database.only_looking(), store.transaction():
        old = store.remote_screens.get(seat) or store.remote_screens.add(RemoteScreen(seat))
        if old.asked > old.served:  # One reply must do for the earlier request too.
            lines = max(lines, old.lines)
        return store.remote_screens.update(old, asked=old.asked + 1, lines=lines)


def fetch(context: Context, seat: Seat, lines: int = 0) -> RemoteScreen:
    """Ask a seat's host for its screen, and wait for the reply."""
    store = context.store
    deadline = time.monotonic() + FETCH_SECONDS
    if store.hosts.cluster().alive(seat.host):
        with closing(listen(context.home)) as listener:
            request = _request(store, seat.name, lines)
            while time.monotonic() < deadline:
                current = store.remote_screens.get(seat.name)
                if current and current.served >= request.asked:
                    return current
                listener.wait(POLL_EVERY)
    last = store.remote_screens.get(seat.name)
    shown = f" Its screen as of {iso(last.at)}:\n{last.screen}" if last and last.screen else ""
    raise RigError(f"{seat.name} is on {seat.host}, whose supervisor is not answering. See: rig host list.{shown}")


def save(store: Store, seat: str, screen: str) -> None:
    """Store a seat's screen for the other hosts."""
    with store.transaction():
        old = store.remote_screens.get(seat) or store.remote_screens.add(RemoteScreen(seat))
        store.remote_screens.update(old, screen=store.mask(clean(screen).rstrip()), at=time.time())


def serve(context: Context, request: RemoteScreen) -> None:
    """Reply to another host's request for a seat's screen."""
    store = context.store
    name = request.seat
    pane = next((pane for pane in context.tmux.panes() if pane.seat == name and pane.launch), None)
    screen = context.tmux.history(pane) if pane else ""
    changes: RemoteScreenChanges = {"served": request.asked}
    if request.lines:
        lines = transcript.read(
            context.home.transcript(name), None if request.lines == ALL_LINES else request.lines, store.mask
        )
        changes["transcript"] = "\n".join(lines)
    with store.transaction():
        save(store, name, screen)
        store.remote_screens.update(request, **changes)


def read(context: Context, seat: Seat, tail: int | None) -> list[str]:
    """Return a seat's transcript, or its last lines, wherever the seat is."""
    if context.runs(seat):
        return transcript.read(context.home.transcript(seat.name), tail, context.store.mask)
    lines = ALL_LINES if tail is None else min(max(tail, 1), ALL_LINES)
    text = fetch(context, seat, lines).transcript
    return text.split("\n") if text else []


def follow(context: Context, seat: Seat, tail: int) -> Iterator[str]:
    """Yield the last lines of a seat's transcript, and then each new one."""
    lines = read(context, seat, max(tail, FOLLOWED_LINES))
    yield from lines[max(0, len(lines) - tail) :]
    while True:
        time.sleep(POLL_EVERY)
        with suppress(RigError):  # Its host may come back, or the seat may move.
            before = lines
            lines = read(context, context.seat(seat.name), FOLLOWED_LINES)
            yield from transcript.added(before, lines)


class Monitor:
    """A seat's terminal, wherever the seat is.

    While it has a pane, that is read from tmux, which alone knows the pane's size. After that, its last output is
    replayed from the transcript.
    """

    def __init__(self, home: Home, seat: str, open_context: Callable[[Home], Context]) -> None:
        self.open_context = open_context
        self.home = home
        self.seat = seat
        self.replay = transcript.Monitor(home.transcript(seat), partial(secrets.mask, home.secrets))
        self.is_live = False  # Whether the last look was at a running program.
        self.looked_at = -math.inf
        self.printed_to: tuple[int, int] | None = None  # The transcript's end at that look, if the seat is here.

    def stale(self) -> bool:
        """Say whether another look may show something new. A resize or an exit prints nothing, so a look ages too."""
        age = time.monotonic() - self.looked_at
        if self.printed_to is None:
            return age > POLL_EVERY
        return age > QUIET_POLL_EVERY or transcript.end_of(self.replay.path) != self.printed_to

    def look(self, most: int) -> list[str]:
        """Return the pane's last lines, or why they cannot be had."""
        self.is_live = False
        self.printed_to = None
        try:
            with self.open_context(self.home) as context:
                seat = context.seat(self.seat)
                if context.runs(seat):
                    return self._look_here(context, seat, most)
                screen = fetch(context, seat).screen
                self.is_live = bool(seat.launch and screen)
                return screen.split("\n")[-most:]
        except RigError as error:
            return str(error).split("\n")
        finally:
            self.looked_at = time.monotonic()

    def _look_here(self, context: Context, seat: Seat, most: int) -> list[str]:
        self.printed_to = transcript.end_of(self.replay.path)
        has_pane = seat.launch and self.home.machine.exists()  # The console's sample data has no tmux.
        panes = context.tmux.panes(seat.name) if has_pane else []
        for pane in panes:
            if pane.launch == seat.launch and not pane.dead:
                self.is_live = True
                screen = context.store.mask(clean(context.tmux.history(pane, most)))
                return screen.rstrip().split("\n")[-most:]
        return self.replay.look(most)
