"""Seeing a seat on another host. Its supervisor copies its screen, or its transcript, to the store when one is wanted.

Only clean text with the secrets masked is copied, and only on demand: most of a pane's raw output is spinners.
"""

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

ALL = 1 << 30
PATIENCE = 30
AGAIN = 1.0
FOLLOWED = 300


def _ask(store: Store, seat: str, lines: int = 0) -> RemoteScreen:
    with store.database.only_looking(), store.transaction():
        old = store.remote_screens.get(seat) or store.remote_screens.add(RemoteScreen(seat))
        return store.remote_screens.update(
            old, asked=old.asked + 1, lines=max(lines, old.lines * (old.asked > old.served))
        )


def fetch(context: Context, seat: Seat, lines: int = 0) -> RemoteScreen:
    store = context.store
    deadline = time.monotonic() + PATIENCE
    if store.hosts.cluster().alive(seat.host):
        with closing(listen(context.home)) as listener:
            wanted = _ask(store, seat.name, lines)
            while time.monotonic() < deadline:
                now = store.remote_screens.get(seat.name)
                if now and now.served >= wanted.asked:
                    return now
                listener.wait(AGAIN)
    last = store.remote_screens.get(seat.name)
    shown = f" Its screen as of {iso(last.at)}:\n{last.screen}" if last and last.screen else ""
    raise RigError(f"{seat.name} is on {seat.host}, whose supervisor is not answering. See: rig host list.{shown}")


def show(store: Store, seat: str, screen: str) -> None:
    with store.transaction():
        old = store.remote_screens.get(seat) or store.remote_screens.add(RemoteScreen(seat))
        store.remote_screens.update(old, screen=store.mask(clean(screen).rstrip()), at=time.time())


def serve(context: Context, wanted: RemoteScreen) -> None:
    store = context.store
    name = wanted.seat
    pane = next((pane for pane in context.tmux.panes() if pane.seat == name and pane.launch), None)
    screen = context.tmux.history(pane) if pane else ""
    changes: RemoteScreenChanges = {"served": wanted.asked}
    if wanted.lines:
        lines = transcript.read(
            context.home.transcript(name), None if wanted.lines == ALL else wanted.lines, store.mask
        )
        changes["transcript"] = "\n".join(lines)
    with store.transaction():
        show(store, name, screen)
        store.remote_screens.update(wanted, **changes)


def read(context: Context, seat: Seat, tail: int | None) -> list[str]:
    if context.runs(seat):
        return transcript.read(context.home.transcript(seat.name), tail, context.store.mask)
    text = fetch(context, seat, ALL if tail is None else min(max(tail, 1), ALL)).transcript
    return text.split("\n") if text else []


def follow(context: Context, seat: Seat, tail: int) -> Iterator[str]:
    lines = read(context, seat, max(tail, FOLLOWED))
    yield from lines[max(0, len(lines) - tail) :]
    while True:
        time.sleep(AGAIN)
        with suppress(RigError):  # Its host may come back, or the seat may move.
            before = lines
            lines = read(context, context.seat(seat.name), FOLLOWED)
            yield from transcript.added(before, lines)


class Monitor:
    """A live terminal, wherever the seat is."""

    def __init__(self, home: Home, seat: str, open_context: Callable[[Home], Context]) -> None:
        self.open_context = open_context
        self.home = home
        self.seat = seat
        self.local = transcript.Monitor(home.transcript(seat), partial(secrets.mask, home.secrets))
        self.far_at: float | None = None

    def stale(self) -> bool:
        return self.local.stale() if self.far_at is None else time.monotonic() - self.far_at > AGAIN

    def look(self, most: int) -> list[str]:
        if not self.home.address.exists():
            return self.local.look(most)
        try:
            with self.open_context(self.home) as context:
                seat = context.seat(self.seat)
                self.far_at = None if context.runs(seat) else time.monotonic()
                return self.local.look(most) if context.runs(seat) else fetch(context, seat).screen.split("\n")[-most:]
        except RigError as error:
            self.far_at = time.monotonic()
            return str(error).split("\n")
