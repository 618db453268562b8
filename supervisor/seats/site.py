"""One RIG_HOME, opened."""

import json
from functools import partial
from typing import TYPE_CHECKING, Self

from supervisor.host import bell, secrets
from supervisor.host.daemon import Machine
from supervisor.host.home import Home
from supervisor.model.errors import NotFound, RigError
from supervisor.model.records import Rig, Seat
from supervisor.store.tables import Store

if TYPE_CHECKING:
    from supervisor.host.tmux import Tmux


class Site:
    """For one thread. Each committed write wakes the supervisor and whoever else is waiting."""

    def __init__(self, home: Home) -> None:
        home.create()
        self.home = home
        self.store = Store(str(home.store), lambda: bell.ring(home.bells), partial(secrets.mask, home.secrets))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.store.database.close()

    @property
    def tmux(self) -> "Tmux":
        """Read each time, because a later `rig up` may have recorded another server."""
        from supervisor.host.tmux import Tmux

        if not (machine := Machine.load(self.home)):
            raise RigError(f"{self.home.machine} is missing, so the tmux server is not known. Run: rig up")
        return Tmux(machine.tmux, machine.socket, str(self.home.root))

    def env(self, rig: str, seat: str | None = None) -> dict[str, str]:
        """The environment of the rig's latest `rig up`, and over it what the team file gives the seat."""
        try:
            saved = json.loads(self.home.environment(rig).read_bytes())
        except FileNotFoundError:
            raise RigError(f"{self.home.environment(rig)} is missing. Run: rig up {rig}") from None
        return dict(saved["base"] | saved["seats"].get(seat, {}))

    def own_variables(self, seat: Seat) -> dict[str, str]:
        return dict(json.loads(self.home.environment(seat.rig).read_bytes())["seats"].get(seat.name, {}))

    def rig(self, name: str) -> Rig:
        if not (rig := self.store.rigs.get(name)):
            raise NotFound(f"There is no rig {name}. See: rig ps")
        return rig

    def seat(self, name: str) -> Seat:
        if not (seat := self.store.seats.get(name)):
            raise NotFound(f"There is no seat {name}. See: rig ps --nodes")
        return seat
