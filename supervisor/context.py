"""One RIG_HOME, opened."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

from supervisor.host import backups, daemon, files, installation, login, secrets, wakeup, withheld
from supervisor.host.daemon import Machine
from supervisor.host.home import Home
from supervisor.host.membership import Member, store_url
from supervisor.model.errors import Interrupted, NotFound, RigError
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.sharing import Sharing
from supervisor.store.database import Database
from supervisor.store.store import Store

if TYPE_CHECKING:
    from supervisor.host.tmux import Tmux

_wake_filters: dict[
    str, Callable[[list[str]], bool]
] = {}  # By URL: which of other hosts' commits this process wakes for.


def connect(home: Home, url: str) -> Database:
    """Open the PostgreSQL store at a URL, or with an empty URL this machine's own."""
    database = _open(home, url)
    database.keeper = withheld.Keeper(home.secrets)
    return database


def _open(home: Home, url: str) -> Database:
    wake_all = partial(wakeup.wake_all, home.bells)
    mask = partial(secrets.mask, home.secrets)
    # Only the engine that is in use is loaded. psycopg is slow to import, and may not be installed.
    if url:
        from supervisor.store.postgres import Postgres

        return Postgres(url, wake_all, mask)
    from supervisor.store.sqlite import SQLite

    if not home.store.exists():
        _clear_deleted_store(home)
    return SQLite(str(home.store), wake_all, mask, home.address.exists, partial(backups.remedy, home))


def _clear_deleted_store(home: Home) -> None:
    """Make way for a new store where there is no file.

    A supervisor may still have a deleted one open. It would neither see the new one nor keep out of its log, so it is
    stopped.
    """
    if daemon.pid(home) == os.getpid():
        raise Interrupted(f"{home.store} was deleted")
    with files.locked(home.bells):
        if not home.store.exists():
            daemon.stop(home)
            for path in backups.companions(home.store):
                path.unlink(missing_ok=True)
            home.store.touch()


def listen(home: Home, wanted: Callable[[list[str]], bool] | None = None) -> wakeup.Listener:
    """Return a listener that wakes for commits on every host.

    The supervisor gives `wanted`, which says whether another host's commit about some seats is worth waking for.
    """
    url = store_url(home)
    if url and url not in _wake_filters:
        from supervisor.store.postgres import notices  # psycopg is slow to import, and may not be installed.

        _wake_filters[url] = wanted or (lambda seats: True)
        threading.Thread(target=_wake_on, args=[notices(url), _wake_filters[url]], name="notices", daemon=True).start()
    return wakeup.Listener(home.bells, supervisor=wanted is not None)


def _wake_on(commits: Iterator[list[str]], wanted: Callable[[list[str]], bool]) -> None:
    for seats in commits:
        if wanted(seats):
            wakeup.wake_own()


class Context:
    """One RIG_HOME, opened for one thread. `opening.open_context` makes one.

    Each committed write wakes the supervisor and whoever else is waiting.
    """

    def __init__(self, home: Home, sharing_for: Callable[["Context"], Sharing]) -> None:
        home.create()
        installation.keep_current(home)
        self.home = home
        remembered = store_url(home)
        self.url = home.offered or remembered
        self.is_shared = bool(self.url)  # Other machines may use the same store.
        self.member = Member.load(home) if self.url else None
        self.host = self.member.name if self.member else ""  # Empty on a machine's own store, and until it joins one.
        self.store = Store(connect(home, self.url))
        self.store.database.host = self.host
        if self.url != remembered:
            self._remember_store()
        self._sharing_for = sharing_for

    @cached_property
    def sharing(self) -> Sharing:
        """What is done to pass a row's work between machines."""
        return self._sharing_for(self)

    def _remember_store(self) -> None:
        """Remember the store that RIG_STORE names, unless it lacks one of this machine's rigs.

        That rig's agents would be left running unwatched.
        """
        known = {rig.name for rig in self.store.rigs.all()}
        unknown = sorted({path.parent.name for path in self.home.root.glob("rigs/*/environment.json")} - known)
        if unknown:
            self.store.database.close()
            if store_url(self.home):
                advice = "Unset it, or use another RIG_HOME"
            else:
                advice = "To move it there, unset RIG_STORE and run: rig store move URL"
            raise RigError(f"RIG_STORE names a store that does not have this machine's rig {unknown[0]}. {advice}.")
        files.write(self.home.address, self.url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.store.database.close()

    def runs(self, seat: Seat) -> bool:
        """Say whether a seat is on this machine."""
        return not self.is_shared or seat.host == self.host

    def has_clone(self, rig: Rig) -> bool:
        """Say whether this machine has the rig's repository."""
        return not self.is_shared or self.host in rig.clones

    def leads(self, rig: Rig) -> bool:
        """Say whether it is this machine's supervisor that gives out and lands the rig's rows."""
        return not self.is_shared or rig.leader == self.host

    @property
    def tmux(self) -> "Tmux":
        """The tmux server. It is looked up each time, because a later `rig up` may have recorded another."""
        from supervisor.host.tmux import Tmux  # Most commands never need tmux.

        machine = Machine.load(self.home)
        if not machine:
            raise RigError(f"{self.home.machine} is missing, so the tmux server is not known. Run: rig up")
        return Tmux(machine.tmux, machine.socket, self.home)

    def env(self, rig: str, seat: str | None = None) -> dict[str, str]:
        """Return the environment of the rig's latest `rig up`, less what has gone stale, and over it the seat's own."""
        try:
            saved = json.loads(self.home.environment(rig).read_bytes())
        except FileNotFoundError:
            raise RigError(f"{self.home.environment(rig)} is missing. Run: rig up {rig}") from None
        base = login.refreshed(self.home, rig, saved["base"], saved.get("folders", {}))
        return dict(base | saved["seats"].get(seat, {}))

    def own_variables(self, seat: Seat) -> dict[str, str]:
        """Return the variables that the team file gives a seat."""
        return dict(json.loads(self.home.environment(seat.rig).read_bytes())["seats"].get(seat.name, {}))

    def given_variables(self, rig: str) -> set[tuple[str, str]]:
        """Return every variable, with its value, that the team file gives any seat on this machine."""
        seats = json.loads(files.last_bytes(self.home.environment(rig), 1 << 30) or b"{}").get("seats", {})
        variables: set[tuple[str, str]] = set()
        for own in seats.values():
            variables.update(own.items())
        return variables

    def rig(self, name: str) -> Rig:
        rig = self.store.rigs.get(name)
        if not rig:
            raise NotFound(f"There is no rig {name}. See: rig ps")
        return rig

    def seat(self, name: str) -> Seat:
        seat = self.store.seats.get(name)
        if not seat:
            raise NotFound(f"There is no seat {name}. See: rig ps --nodes")
        return seat
