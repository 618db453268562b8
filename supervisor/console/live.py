"""What the screens share: a session on the store, waking when it changes, and actions that do not freeze the screen."""

import asyncio
import os
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar

from textual.app import App
from textual.pilot import Pilot
from textual.strip import Strip

from supervisor.console.themes import THEMES
from supervisor.context import listen
from supervisor.host import files
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError, explain
from supervisor.model.text import clean, suggest
from supervisor.opening import open_context
from supervisor.session import Session, calling_seat

P = ParamSpec("P")
R = TypeVar("R")
FOLLOWER_GROUP = "forever"  # The group of the worker that follows the store.


class LiveApp(App[None]):
    ENABLE_COMMAND_PALETTE = False
    FASTEST: ClassVar[float] = 0.1  # The shortest time between two reads of the store, in seconds.
    SLOWEST: ClassVar[float] = 5.0

    def __init__(self, home: Home, folder: Path | None) -> None:
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)  # Or Textual would turn colours into greys.
        self.context = open_context(home)
        self.reader = Session(self.context, calling_seat(self.context), folder)
        for theme in THEMES.values():
            self.register_theme(theme)
        chosen = files.last_bytes(home.theme, 100).decode(errors="replace").strip()
        self.theme = chosen if chosen in THEMES else next(iter(THEMES))

    def choose_theme(self, name: str, *, remember: bool = True) -> None:
        name = name.lower()
        if name not in THEMES:
            raise BadInput(f"There is no theme {name}. {suggest(name, THEMES)}")
        self.theme = name
        if remember:
            with suppress(OSError):
                files.write(self.context.home.theme, name)

    def frame(self, size: tuple[int, int], coloured: bool = False) -> str:
        """Draw the screen once, with no terminal, and return it as text."""
        lines: list[str] = []

        async def look(pilot: Pilot[object]) -> None:
            await self.settled(pilot)
            lines.extend(strip.render(self.console) if coloured else strip.text.rstrip() for strip in self.strips())
            self.exit()

        self.run(headless=True, size=size, auto_pilot=look)
        return "\n".join(lines)

    async def settled(self, pilot: Pilot[Any]) -> None:
        """Wait until every background task but the store's follower has finished."""
        await pilot.pause()
        while True:
            busy = [worker for worker in self.workers if worker.group != FOLLOWER_GROUP and not worker.is_finished]
            if not busy:
                return
            await self.workers.wait_for_complete(busy)
            await pilot.pause()

    def strips(self) -> list[Strip]:
        """Return the screen's lines. Textual itself exports a screen only as SVG."""
        return self.screen._compositor.render_strips()

    def reread(self) -> None:
        raise NotImplementedError

    def complain(self, text: str) -> None:
        self.notify(clean(text), severity="error", markup=False)

    def start_following(self) -> None:
        self.run_worker(self.follow(), group=FOLLOWER_GROUP)

    async def follow(self) -> None:
        """Read the store again whenever it changes."""
        loop = asyncio.get_running_loop()
        changed = asyncio.Event()
        with closing(listen(self.context.home)) as listener:
            while True:
                listener.wait(0)
                changed.clear()
                try:
                    self.reread()
                except RigError as error:
                    self.complain(str(error))
                    await asyncio.sleep(self.SLOWEST)
                await asyncio.sleep(self.FASTEST)
                loop.add_reader(listener.descriptor, changed.set)
                timer = loop.call_later(self.SLOWEST, changed.set)
                try:
                    await changed.wait()
                finally:
                    timer.cancel()
                    loop.remove_reader(listener.descriptor)

    async def act(
        self, operation: Callable[Concatenate[Session, P], R], *args: P.args, **options: P.kwargs
    ) -> R | None:
        """Run an operation in a thread, with its own connection. If it is refused, tell the user and return None."""

        def run() -> R:
            with open_context(self.context.home) as context:
                return operation(Session(context, self.reader.caller, self.reader.folder), *args, **options)

        try:
            return await asyncio.to_thread(run)
        except (RigError, OSError) as error:
            self.complain(explain(error) if isinstance(error, OSError) else str(error))
            return None

    def on_unmount(self) -> None:
        self.context.store.database.close()
