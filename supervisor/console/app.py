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
    """Identifies a diff. It is read again when any of these fields changes."""

    row: int
    commit: str | None
    moved_at: str | None


def _number_in(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 18 else None


def _usage_error(command: str) -> BadInput:
    arguments, purpose = commands.USAGE[command]
    return BadInput(f"Write it as :{command} {arguments} ({purpose}).")


class FleetApp(LiveApp):
    """The console's window."""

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
        self.rig_filter = rig and self.reader.rig(rig).name
        self.read_only = read_only
        self.demo = demo
        self.greeting = greeting
        self.subject: Any = None  # The seat or the row that the view is about.
        self.back_stack: list[tuple[str, Any, Key | None]] = []  # Where Esc goes back to.
        self.data: Fleet = NOTHING_READ
        self.diff: tuple[object, str] = (None, "")  # Which diff it is, and its text.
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
        self.terminal_timer = self.set_interval(0.25, self.refresh_terminal, pause=True)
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
        """Choose the layout that fits the terminal's size."""
        wide = self.size.width >= WIDE and self.size.height >= TALL
        self.screen.set_class(wide, "wide").set_class(wide and self.size.width >= WIDEST, "widest")
        if self.data is not NOTHING_READ:
            self.draw()

    def read(self, view: str, subject: Any) -> Fleet:
        names = [rig.name for rig in listed_rigs(self.reader, None)]
        own = VIEWS[view].read(self.reader, self.rig_filter if view in MAIN else subject)
        glance = dashboard.glance(self.reader, self.rig_filter)
        return cast(Fleet, {**NOTHING_READ, **glance, **own, "read_only": self.read_only, "rig_names": names})

    async def show(self, view: str, subject: Any, cursor: Key | None = None) -> None:
        """Switch to a view.

        The data is read first, so a seat or a row that does not exist leaves the screen as it was.
        """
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
        if self.monitor:
            self.terminal_timer.resume()
        else:
            self.terminal_timer.pause()

    def reread(self) -> None:
        if self.opening.locked():
            return
        try:
            self.data = self.read(self.view, self.subject)
        except RigError:  # What it showed may have been removed.
            if self.rig_filter or self.subject:
                self.rig_filter = None
                self.back_stack = []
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
        ask = next((entry for entry in self.data["asks"] if ("ask", entry["id"]) == cursor), None)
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
        hints = VIEWS[self.view].hints
        if self.read_only and self.view in ("focus", "matrix"):
            hints = "read-only"
        for name, content in (("top", self.heading()), ("keys", Content(f"{hints}  : command  ? help  q quit"))):
            widget = self.query_one(f"#{name}", Static)
            if not Content.assemble(widget.content).is_same(content):  # type: ignore[arg-type]
                widget.update(content, layout=False)

    def heading(self) -> Content:
        main_view = self.back_stack[0][0] if self.back_stack else self.view
        tabs = [
            (f" {number} {name} ", "bold reverse $primary" if name == main_view else MUTED)
            for number, name in enumerate(MAIN, 1)
        ]
        left = Content.assemble((" rig ", "bold $accent"), *tabs)
        states = [seat["state"] for seat in self.data["seats"]]
        ask_count = len(self.data["asks"])
        parts = []
        if self.demo:
            parts.append(Content.styled("demo", "bold $accent"))
        if self.read_only:
            parts.append(Content.styled("read-only", MUTED))
        if self.rig_filter:
            parts.append(drawing.text(self.rig_filter, "bold"))
        parts.append(Content.styled(counted(ask_count, "ask"), "bold $warning" if ask_count else MUTED))
        parts += overview.states({name: states.count(name) for name in ("stuck", "failed")})
        parts += overview.states({"working": states.count("working")})
        parts.append(Content.styled(f"{overview.spend(self.data['rigs'])} today", MUTED))
        while parts and left.cell_length + sum(part.cell_length + 2 for part in parts) > self.size.width:
            parts.pop()
        return drawing.spread(left, Content("  ").join(parts) + " ", self.size.width)

    async def fetch_diff(self, wanted: DiffOf) -> None:
        diff = await self.act(diffs.of_row, wanted.row, wanted.commit)
        if self.diff[0] == wanted and not self.opening.locked():
            self.diff = (wanted, "The diff could not be read." if diff is None else diff["text"])
            self.draw()
        elif self.diff[0] == wanted:
            self.diff = (None, "")

    async def refresh_terminal(self) -> None:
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
                await self.run_command(f"{kind} {name}")

    async def action_open(self, view: str, subject: Any = None) -> None:
        if (view, subject) != (self.view, self.subject):
            here = (self.view, self.subject, self.cursor)
            await self.show(view, subject)
            self.back_stack = [] if view in MAIN else [*self.back_stack, here]
            self.draw()

    async def action_back(self) -> None:
        if self.screen.has_class("typing"):
            self.screen.remove_class("typing")
            # At once, unlike `focus`, or the next key would find no line under the cursor.
            self.set_focus(
                self.came_from if self.came_from and self.came_from.is_attached else self.query(Pane).first()
            )
        elif self.back_stack:
            try:
                await self.show(*self.back_stack.pop())
            except RigError as error:
                self.complain(str(error))

    def selected(self, key: Literal["seat", "row"]) -> Any:
        """Return the seat or the row that the screen shows, or that the line under the cursor refers to."""
        kind, name = self.cursor or ("", "")
        if self.view == "seat":
            kind = "seat"
            name = self.subject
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
        row = self.selected("row")
        if row:
            await self.run_command(f"row {row}")
        elif self.view != "row":
            self.notify("There is no row here.", timeout=3)

    async def action_for_seat(self, command: str) -> None:
        seat = self.selected("seat")
        if not seat:
            return
        if command == "send":
            self.action_prompt(f"send {seat} ")
        else:
            await self.run_command(f"{command} {seat}")

    def action_next_theme(self) -> None:
        names = list(THEMES)
        self.choose_theme(names[(names.index(self.theme) + 1) % len(names)])

    def action_prompt(self, start: str = "") -> None:
        if start and self.read_only:
            self.complain("This console is read-only.")
            return
        self.came_from = self.focused
        bar = self.query_one(Bar)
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
        """Run the typed command. If it is refused, it stays in the bar."""
        await self.action_back()
        if event.value.strip() and not await self.run_command(event.value):
            self.action_prompt()
            self.query_one(Bar).insert_text_at_cursor(event.value)

    async def run_command(self, typed: str) -> bool:
        """Run a line from the `:` bar, and return whether it succeeded."""
        words = typed.strip().removeprefix(":").split(None, 2)
        name, word, rest = [*words, "", "", ""][:3]
        name = name.lower()
        if name in commands.VIEWS:  # A view's name alone is short for `view NAME`.
            word = name
            name = "view"
        try:
            if name not in (*commands.USAGE, "q"):
                raise BadInput(f"There is no command {name}. {suggest(name, [*commands.USAGE, *commands.VIEWS])}")
            if name in commands.ACTIONS and self.read_only:
                raise RigError("This console is read-only.")
            if name in commands.ACTIONS:
                return await self._run_action(name, word, rest)
            await self._navigate(name, word)
            return True
        except RigError as error:
            self.complain(str(error))
            return False

    async def _navigate(self, name: str, word: str) -> None:
        """Run a command that changes only what the console shows."""
        number = _number_in(word)
        match name:
            case "quit" | "q":
                self.exit()
            case "view" if word in commands.VIEWS:
                await self.action_open(word)
            case "seat" if word:
                await self.action_open(name, self.reader.seat(word, self.rig_filter).name)
            case "row" if number:
                await self.action_open(name, number)
            case "rig" if word:
                self.rig_filter = None if word == "all" else self.reader.rig(word).name
                self.reread()
            case "theme" if word in THEMES:
                self.choose_theme(word)
            case _:
                raise _usage_error(name)

    async def _run_action(self, name: str, word: str, rest: str) -> bool:
        """Run a command that acts on the team, and return whether it succeeded."""
        number = _number_in(word)
        match name:
            case "answer" if number:
                ask = await self.act(asks.answer, number, rest)
                answer = ask["answer"] if ask else None
                return self.report(ask, f"Ask {number} is answered: {answer!s:.60}")
            case "send" if word:
                sent = await self.act(messages.send, rest, word, None, self.rig_filter)
                return self.report(sent, "The message is queued.")
            case "launch" if word:
                seat = await self.act(seats.launch, word, self.rig_filter)
                return self.report(seat, "The launch has been asked for.")
            case "pause" | "resume":
                rig = await self.act(rigs.pause, word or self.rig_filter, name == "pause")
                return self.report(rig, f"It is {name}d.")
            case "attach" if word:
                await self.attach(word)
                return True
            case _:
                raise _usage_error(name)

    def report(self, result: object, done: str) -> bool:
        """Say that an action is done, unless it was refused and so has no result."""
        if result is not None:
            self.notify(done, timeout=3, markup=False)
        return result is not None

    async def attach(self, seat: str) -> None:
        if self.demo:
            raise RigError("The demo's seats are invented, and have no panes. For real ones: rig demo")
        command = await self.act(seats.attach, seat, self.rig_filter, os.environ.get("TMUX"))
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
