"""`rig console`: the frame around the views, and what the keys and the `:` bar do."""

import asyncio
import os
import subprocess
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, cast

from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from supervisor.cluster.screens import Monitor
from supervisor.console import commands, drawing, overview
from supervisor.console.commands import Bar
from supervisor.console.drawing import MUTED, Key
from supervisor.console.layouts import MAIN, VIEWS
from supervisor.console.live import LiveApp
from supervisor.console.pane import Pane
from supervisor.console.readings import Fleet, OneRow, OneSeat
from supervisor.console.themes import THEMES
from supervisor.host.home import Home
from supervisor.model.errors import BadInput, RigError
from supervisor.model.text import counted, suggest
from supervisor.opening import open_context
from supervisor.ops import asks, diffs, messages, rigs, seats
from supervisor.views import dashboard
from supervisor.views.asks import AskView
from supervisor.views.rigs import listed_rigs

WIDE = 120
WIDEST = 170
TALL = 34
NOTHING_READ: Fleet = {
    "watched": False,
    "rigs": [],
    "seats": [],
    "asks": [],
    "read_only": False,
    "rig_names": [],
    "ask": None,
    "diff": None,
    "terminal": [],
}


class DiffOf(NamedTuple):
    """Which diff is wanted. It is read again when any of this changes."""

    row: int
    commit: str | None
    moved_at: str | None


class FleetApp(LiveApp):
    TITLE = "rig console"
    CSS_PATH = "fleet.tcss"
    AUTO_FOCUS = None
    FASTEST = 0.25
    # With priority, each takes effect before the next key is read. Otherwise fast typing would miss the bar.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(key, action, priority=True)
        for key, action in {
            **{str(number): f"open('{name}')" for number, name in enumerate(MAIN, 1)},
            "question_mark": "open('help')",
            "colon": "prompt",
            "escape": "back",
            "enter": "choose",
            "d": "open_row",
            "m": "for_seat('send')",
            "a": "for_seat('attach')",
            "t": "next_theme",
            "q": "leave",
            "ctrl+c": "quit",
        }.items()
    ]

    def __init__(
        self,
        home: Home,
        folder: Path | None,
        view: str = "focus",
        rig: str | None = None,
        *,
        read_only: bool = False,
        demo: bool = False,
        greeting: str = "",
    ) -> None:
        super().__init__(home, folder)
        self.view = view
        self.only = rig and self.reader.rig(rig).name
        self.read_only = read_only
        self.demo = demo
        self.greeting = greeting
        self.subject: Any = None  # The seat or the row that the view is about.
        self.trail: list[tuple[str, Any, Key | None]] = []  # Where Esc goes back to.
        self.data: Fleet = NOTHING_READ
        self.diff: tuple[object, str] = (None, "")  # With what it is of.
        self.monitor: Monitor | None = None
        self.terminal: list[str] = []
        self.opening = asyncio.Lock()

    def compose(self) -> ComposeResult:
        yield Static(id="top")
        yield Container(id="body")
        yield Static(id="keys")
        yield Static(id="choices")
        yield Horizontal(Static(":"), Bar(lambda typed: commands.candidates(typed, self.data)), id="prompt")

    async def on_mount(self) -> None:
        self.looking = self.set_interval(0.25, self.look, pause=True)
        self.arrange()
        await self.show(self.view, None)
        self.start_following()
        if self.greeting:
            self.notify(self.greeting, timeout=8)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in ("back", "quit") or not self.screen.has_class("typing")

    def action_leave(self) -> None:
        self.exit()

    def on_resize(self) -> None:
        self.call_later(self.arrange)

    def arrange(self) -> None:
        wide = self.size.width >= WIDE and self.size.height >= TALL
        self.screen.set_class(wide, "wide").set_class(wide and self.size.width >= WIDEST, "widest")
        if self.data is not NOTHING_READ:
            self.draw()

    def read(self, view: str, subject: Any) -> Fleet:
        names = [rig.name for rig in listed_rigs(self.reader, None)]
        own = VIEWS[view].read(self.reader, self.only if view in MAIN else subject)
        glance = dashboard.glance(self.reader, self.only)
        return cast(Fleet, {**NOTHING_READ, **glance, **own, "read_only": self.read_only, "rig_names": names})

    async def show(self, view: str, subject: Any, cursor: Key | None = None) -> None:
        """It reads first, so that a seat or a row that is not there leaves the screen as it was."""
        async with self.opening:
            data = self.read(view, subject)
            body = self.query_one("#body")
            subject = cast(OneSeat, data)["seat"]["name"] if view == "seat" else subject
            with self.batch_update():
                await body.remove_children()
                await body.mount(VIEWS[view].lay_out(subject))
                self.view = view
                self.subject = subject
                self.data = data
                self.terminal = []
                first = self.query_one("#diff", Pane) if view == "row" else self.query(Pane).first()
                first.focus().cursor = cursor
                self.monitor = Monitor(self.context.home, subject, open_context) if view == "seat" else None
                self.draw()
        self.looking.resume() if self.monitor else self.looking.pause()

    def reread(self) -> None:
        if self.opening.locked():
            return
        try:
            self.data = self.read(self.view, self.subject)
        except RigError:  # What it showed may have been removed.
            if self.only or self.subject:
                self.only = None
                self.trail = []
                self.run_worker(self.show("focus", None))
                return
            raise
        self.draw()

    def wanted_diff(self, ask: AskView | None) -> DiffOf | None:
        if ask and ask["row"] and ask["commit"]:
            return DiffOf(ask["row"], ask["commit"], None)
        if self.view == "row":
            row = cast(OneRow, self.data)["row"]
            return DiffOf(row["id"], None, row["moved_at"])
        return None

    def draw(self) -> None:
        cursor = self.query_one("#asks", Pane).cursor if self.view == "focus" else None
        ask = next((one for one in self.data["asks"] if ("ask", one["id"]) == cursor), None)
        wanted = self.wanted_diff(ask)
        if wanted and wanted != self.diff[0]:
            self.diff = (wanted, "Reading the diff ...")
            self.run_worker(self.fetch_diff(wanted))
        data: Fleet = {**self.data, "ask": ask, "diff": self.diff[1] if wanted else None, "terminal": self.terminal}
        for pane in self.query(Pane):
            pane.show(data)
        if self.view == "focus":
            title = f"Ask {ask['id']} from {ask['seat'] or ask['rig']}" if ask else "Now"
            pane = self.query_one("#ask", Pane)
            if pane.border_title != title:
                pane.border_title = Content(title)
        hints = f"{'read-only' if self.read_only and self.view in ('focus', 'matrix') else VIEWS[self.view].hints}"
        for name, content in (("top", self.heading()), ("keys", Content(f"{hints}  : command  ? help  q quit"))):
            widget = self.query_one(f"#{name}", Static)
            if not Content.assemble(widget.content).is_same(content):  # type: ignore[arg-type]
                widget.update(content, layout=False)

    def heading(self) -> Content:
        under = self.trail[0][0] if self.trail else self.view
        tabs = [
            (f" {n} {name} ", "bold reverse $primary" if name == under else MUTED) for n, name in enumerate(MAIN, 1)
        ]
        left = Content.assemble((" rig ", "bold $accent"), *tabs)
        states = [seat["state"] for seat in self.data["seats"]]
        asking = len(self.data["asks"])
        parts = [
            *[Content.styled("demo", "bold $accent")] * self.demo,
            *[Content.styled("read-only", MUTED)] * self.read_only,
            *[drawing.text(self.only, "bold")] * bool(self.only),
            Content.styled(counted(asking, "ask"), "bold $warning" if asking else MUTED),
            *overview.states({name: states.count(name) for name in ("stuck", "failed")}),
            *overview.states({"working": states.count("working")}),
            Content.styled(f"{overview.spend(self.data['rigs'])} today", MUTED),
        ]
        while parts and left.cell_length + sum(part.cell_length + 2 for part in parts) > self.size.width:
            parts.pop()
        return drawing.spread(left, Content("  ").join(parts) + " ", self.size.width)

    async def fetch_diff(self, wanted: DiffOf) -> None:
        diff = await self.act(diffs.of_row, wanted.row, wanted.commit)
        if self.diff[0] == wanted and not self.opening.locked():
            self.diff = (wanted, "The diff could not be read." if diff is None else diff)
            self.draw()
        elif self.diff[0] == wanted:
            self.diff = (None, "")

    async def look(self) -> None:
        monitor = self.monitor
        if monitor and monitor.stale():
            lines = await asyncio.to_thread(monitor.look, 200)
            if monitor is self.monitor and not self.opening.locked():
                self.terminal = lines
                self.draw()

    def on_pane_moved(self) -> None:
        if self.view == "focus" and not self.opening.locked():
            self.query_one("#ask", Pane).scroll_home(animate=False)
            self.draw()

    @property
    def cursor(self) -> Key | None:
        return self.focused.cursor if isinstance(self.focused, Pane) else None

    async def on_pane_chosen(self) -> None:
        await self.action_choose()

    async def action_choose(self) -> None:
        match self.cursor:
            case "ask", number:
                self.action_prompt(f"answer {number} ")
            case kind, name:
                await self.obey(f"{kind} {name}")

    async def action_open(self, view: str, subject: Any = None) -> None:
        if (view, subject) != (self.view, self.subject):
            here = (self.view, self.subject, self.cursor)
            await self.show(view, subject)
            self.trail = [] if view in MAIN else [*self.trail, here]
            self.draw()

    async def action_back(self) -> None:
        if self.screen.has_class("typing"):
            self.screen.remove_class("typing")
            # At once, unlike `focus`, or the next key would find no line under the cursor.
            self.set_focus(
                self.came_from if self.came_from and self.came_from.is_attached else self.query(Pane).first()
            )
        elif self.trail:
            try:
                await self.show(*self.trail.pop())
            except RigError as error:
                self.complain(str(error))

    def chosen(self, key: Literal["seat", "row"]) -> Any:
        """The seat or the row that the screen is about, or that the line under the cursor has to do with."""
        kind, name = ("seat", self.subject) if self.view == "seat" else self.cursor or ("", "")
        if self.view == "focus" and kind != "seat":
            kind, name = self.query_one("#asks", Pane).cursor or ("", "")
        if kind == key:
            return name
        for ask in self.data["asks"]:
            if (kind, name) == ("ask", ask["id"]):
                return ask[key]
        for seat in self.data["seats"]:
            if (kind, name) == ("seat", seat["name"]):
                return seat["row"]
        return None

    async def action_open_row(self) -> None:
        row = self.chosen("row")
        if row:
            await self.obey(f"row {row}")
        elif self.view != "row":
            self.notify("There is no row here.", timeout=3)

    async def action_for_seat(self, command: str) -> None:
        seat = self.chosen("seat")
        if seat:
            self.action_prompt(f"send {seat} ") if command == "send" else await self.obey(f"{command} {seat}")

    def action_next_theme(self) -> None:
        names = list(THEMES)
        self.choose_theme(names[(names.index(self.theme) + 1) % len(names)])

    def action_prompt(self, start: str = "") -> None:
        if start and self.read_only:
            self.complain("This console is read-only.")
            return
        self.came_from, bar = self.focused, self.query_one(Bar)
        self.screen.add_class("typing")
        self.set_focus(bar)
        bar.value = start
        bar.action_end()
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self.query_one(Bar).value
        name = typed.lstrip().partition(" ")[0]
        usage = "{} {}: {}".format(name, *commands.USAGE[name]) if name in commands.USAGE else ""
        self.query_one("#choices", Static).update(
            drawing.text(" | ".join(commands.candidates(typed, self.data)) or usage)
        )

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        """A line that is refused stays in the bar."""
        await self.action_back()
        if event.value.strip() and not await self.obey(event.value):
            self.action_prompt()
            self.query_one(Bar).insert_text_at_cursor(event.value)

    async def obey(self, typed: str) -> bool:
        name, word, rest = (*typed.strip().removeprefix(":").split(None, 2), "", "", "")[:3]
        name, word = ("view", name.lower()) if name.lower() in commands.VIEWS else (name.lower(), word)
        try:
            if name not in (*commands.USAGE, "q"):
                raise BadInput(f"There is no command {name}. {suggest(name, [*commands.USAGE, *commands.VIEWS])}")
            if name in commands.ACTIONS and self.read_only:
                raise RigError("This console is read-only.")
            return await self.carry_out(name, word, rest)
        except RigError as error:
            self.complain(str(error))
            return False

    async def carry_out(self, name: str, word: str, rest: str) -> bool:
        number = int(word) if word.isdecimal() and len(word) < 18 else None
        match name:
            case "quit" | "q":
                self.exit()
            case "view" if word in commands.VIEWS:
                await self.action_open(word)
            case "seat" if word:
                await self.action_open(name, self.reader.seat(word, self.only).name)
            case "row" if number:
                await self.action_open(name, number)
            case "rig" if word:
                self.only = None if word == "all" else self.reader.rig(word).name
                self.reread()
            case "theme" if word in THEMES:
                self.choose_theme(word)
            case "answer" if number:
                ask = await self.act(asks.answer, number, rest)
                answer = ask["answer"] if ask else None
                return self.report(ask, f"Ask {number} is answered: {answer!s:.60}")
            case "send" if word:
                sent = await self.act(messages.send, rest, word, None, self.only)
                return self.report(sent, "The message is queued.")
            case "launch" if word:
                return self.report(await self.act(seats.launch, word, self.only), "The launch has been asked for.")
            case "pause" | "resume":
                return self.report(await self.act(rigs.pause, word or self.only, name == "pause"), f"It is {name}d.")
            case "attach" if word:
                await self.attach(word)
            case _:
                raise BadInput("Write it as :{} {} ({}).".format(name, *commands.USAGE[name]))
        return True

    def report(self, result: object, done: str) -> bool:
        """Say that an action is done, unless it was refused and so has no result."""
        if result is not None:
            self.notify(done, timeout=3, markup=False)
        return result is not None

    async def attach(self, seat: str) -> None:
        if self.demo:
            raise RigError("The demo's seats are invented, and have no panes. For real ones: rig demo")
        command = await self.act(seats.attach, seat, self.only, os.environ.get("TMUX"))
        if not command:
            return
        if "switch-client" in command:
            await asyncio.to_thread(subprocess.run, command, capture_output=True)
            return
        try:
            with self.suspend():
                subprocess.run(command, env={key: value for key, value in os.environ.items() if key != "TMUX"})
        except SuspendNotSupported:
            raise RigError(f"Attaching needs a terminal. Run: rig attach {seat}") from None
