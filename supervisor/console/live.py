"""What the screens share: a session on the store, waking when it changes, and actions that do not freeze the screen."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App

from supervisor.host.bell import Listener
from supervisor.host.home import Home
from supervisor.model.errors import RigError, explain
from supervisor.model.text import clean
from supervisor.ops.session import Session, calling_seat
from supervisor.seats.site import Site

# A sign and a style for each state, so that none is shown by colour alone.
STATES = {
    "starting": ("◌", "$text-muted"),
    "idle": ("○", "$success"),
    "working": ("●", "$primary"),
    "needs_input": ("?", "$warning"),
    "limited": ("◔", "$warning"),
    "stuck": ("!", "$error"),
    "asleep": ("z", "$text-muted"),
    "stopped": ("-", "$text-muted"),
    "failed": ("✗", "$error"),
    "unknown": ("~", "$warning"),
}


class LiveApp(App[None]):
    ENABLE_COMMAND_PALETTE = False
    FASTEST: ClassVar[float] = 0.1  # Between two readings of the store, however often it rings.
    SLOWEST: ClassVar[float] = 5.0

    def __init__(self, home: Home, folder: Path | None) -> None:
        super().__init__()
        self.site = Site(home)
        self.reader = Session(self.site, calling_seat(self.site), folder)

    def reread(self) -> None:
        raise NotImplementedError

    def complain(self, text: str) -> None:
        self.notify(clean(text), severity="error", markup=False)

    async def follow(self) -> None:
        """For a worker."""
        loop, rung = asyncio.get_running_loop(), asyncio.Event()
        with closing(Listener(self.site.home.bells)) as listener:
            while True:
                listener.wait(0)
                rung.clear()
                try:
                    self.reread()
                except RigError as error:
                    self.complain(str(error))
                    await asyncio.sleep(self.SLOWEST)
                await asyncio.sleep(self.FASTEST)
                loop.add_reader(listener.descriptor, rung.set)
                timer = loop.call_later(self.SLOWEST, rung.set)
                try:
                    await rung.wait()
                finally:
                    timer.cancel()
                    loop.remove_reader(listener.descriptor)

    async def act(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        """In a thread, with a connection of its own. None if it was refused, which the user has then been told."""

        def run() -> Any:
            with Site(self.site.home) as site:
                return operation(Session(site, self.reader.caller, self.reader.folder), *arguments)

        try:
            return await asyncio.to_thread(run)
        except (RigError, OSError) as error:
            self.complain(explain(error) if isinstance(error, OSError) else str(error))
            return None

    def on_unmount(self) -> None:
        self.site.store.database.close()
