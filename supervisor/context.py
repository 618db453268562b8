"""One RIG_HOME, opened."""

import json
import os
from collections.abc import Callable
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

relays: dict[str, Callable[[list[str]], bool]] = {}  # By URL: which of other hosts' commits this process wakes for.


def connect(home: Home, url: str) -> Database:
    database = _open(home, url)
    database.keeper = withheld.Keeper(home.secrets)
    return database


def _open(home: Home, url: str) -> Database:
    ring = partial(wakeup.wake_all, home.bells)
    mask = partial(secrets.mask, home.secrets)
    if url:
        from supervisor.store.postgres import Postgres

        return Postgres(url, ring, mask)
    from supervisor.store.sqlite import SQLite

    if not home.store.exists():
        _clear_deleted_store(home)
    return SQLite(str(home.store), ring, mask, home.address.exists, partial(backups.remedy, home))


def _clear_deleted_store(home: Home) -> None:
    """A supervisor still has the deleted file open, and would neither see a new one nor keep out of its log."""
    if daemon.pid(home) == os.getpid():
        raise Interrupted(f"{home.store} was deleted")
    with files.locked(home.bells):
        if not home.store.exists():
            daemon.stop(home)
            for path in backups.companions(home.store):
                path.unlink(missing_ok=True)
            home.store.touch()


def listen(home: Home, wanted: Callable[[list[str]], bool] | None = None) -> wakeup.Listener:
    """It rings for commits on every host. The supervisor says which seats' news it `wanted`."""
    url = store_url(home)
    if url:
        import threading

        from supervisor.store.postgres import notices

        def relay() -> None:
            for seats in notices(url):
                if relays[url](seats):
                    wakeup.wake_own()

        if url not in relays:
            relays[url] = wanted or (lambda seats: True)
            threading.Thread(target=relay, name="notices", daemon=True).start()
    return wakeup.Listener(home.bells, supervisor=wanted is not None)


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
            self._take_up_offer()
        self._sharing_for = sharing_for

    @cached_property
    def sharing(self) -> Sharing:
        return self._sharing_for(self)

    def _take_up_offer(self) -> None:
        """A store that knows nothing of this machine's rigs would leave their agents running unwatched."""
        known = {rig.name for rig in self.store.rigs.all()}
        strange = sorted({path.parent.name for path in self.home.root.glob("rigs/*/environment.json")} - known)
        if strange:
            self.store.database.close()
            advice = "Unset it, or use another RIG_HOME"
            advice = advice if store_url(self.home) else "To move it there, unset RIG_STORE and run: rig store move URL"
            raise RigError(f"RIG_STORE names a store that does not have this machine's rig {strange[0]}. {advice}.")
        files.write(self.home.address, self.url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.store.database.close()

    def runs(self, seat: Seat) -> bool:
        return not self.is_shared or seat.host == self.host

    def has_clone(self, rig: Rig) -> bool:
        return not self.is_shared or self.host in rig.clones

    def leads(self, rig: Rig) -> bool:
        return not self.is_shared or rig.leader == self.host

    @property
    def tmux(self) -> "Tmux":
        """Read each time, because a later `rig up` may have recorded another server."""
        from supervisor.host.tmux import Tmux

        machine = Machine.load(self.home)
        if not machine:
            raise RigError(f"{self.home.machine} is missing, so the tmux server is not known. Run: rig up")
        return Tmux(machine.tmux, machine.socket, self.home)

    def env(self, rig: str, seat: str | None = None) -> dict[str, str]:
        """The environment of the rig's latest `rig up`, less what has gone stale, and over it the seat's own."""
        try:
            saved = json.loads(self.home.environment(rig).read_bytes())
        except FileNotFoundError:
            raise RigError(f"{self.home.environment(rig)} is missing. Run: rig up {rig}") from None
        base = login.refreshed(self.home, rig, saved["base"], saved.get("folders", {}))
        return dict(base | saved["seats"].get(seat, {}))

    def own_variables(self, seat: Seat) -> dict[str, str]:
        return dict(json.loads(self.home.environment(seat.rig).read_bytes())["seats"].get(seat.name, {}))

    def given_variables(self, rig: str) -> set[tuple[str, str]]:
        """All that the team file gives any seat on this host."""
        seats = json.loads(files.last_bytes(self.home.environment(rig), 1 << 30) or b"{}").get("seats", {})
        return {pair for own in seats.values() for pair in own.items()}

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
