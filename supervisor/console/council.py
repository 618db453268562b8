"""The council's screen: sessions on the left, the council in the middle and the caucus on the right."""

from pathlib import Path
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.markdown import Markdown
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList, Static, TextArea
from textual.widgets.option_list import Option

from supervisor.client.attendance import Attendance
from supervisor.console.drawing import STATES
from supervisor.console.live import LiveApp
from supervisor.host.home import Home
from supervisor.model.names import CAUCUS, HUMAN, SUPERVISOR
from supervisor.model.text import clean
from supervisor.ops import council, rooms
from supervisor.planning.rooms import speaker
from supervisor.views.council import CouncilView
from supervisor.views.rooms import PostView

KEPT = 200  # Posts on the screen. `rig room log` has the rest.
WIDE = 110
VOICES = ("$primary", "$accent", "$success", "$warning")
WELCOME = """Say what you want to build. Every planner answers; @NAME turns to one.

/caucus TOPIC  they debate it in private
/draft         one writes the plan, the others review it
/finalize      settle it; then run: rig plan approve
/help          the rest

They read the trunk as it is committed."""


class Composer(TextArea):
    """Enter sends. Not every terminal can tell Shift-Enter from it, so there are other ways to a new line."""

    class Sent(Message):
        pass

    async def _on_key(self, event: events.Key) -> None:
        if event.key not in ("enter", "shift+enter", "alt+enter", "ctrl+j"):
            return
        event.stop()
        event.prevent_default()
        row, column = self.cursor_location
        if event.key != "enter":
            self.insert("\n")
        elif self.document.get_line(row)[:column].endswith("\\"):
            self.replace("\n", (row, column - 1), (row, column), maintain_selection_offset=False)
        elif self.text.strip():
            self.post_message(self.Sent())


class CouncilApp(LiveApp):
    TITLE = "rig plan"
    AUTO_FOCUS = "Composer"
    CSS = """
    #sessions, #council, #caucus, Composer { border: round $foreground 25%; background: transparent; padding: 0 1; }
    #sessions, #council, #caucus, Composer { border-title-color: $text; scrollbar-size-vertical: 1; }
    #sessions:focus, #council:focus, #caucus:focus, Composer:focus { border: round $primary; }
    #sessions { width: 28; height: 100%; max-height: 100%; text-wrap: nowrap; text-overflow: ellipsis; }
    #middle { width: 3fr; }
    #caucus { width: 2fr; }
    .narrow #sessions { width: 18; }
    #council { height: 1fr; }
    Composer { height: auto; min-height: 3; max-height: 10; }
    .by { text-style: bold; }
    .said, .notice { margin-bottom: 1; }
    .notice { color: $text-muted; }
    .refusal { color: $text-error; }
    #status, #keys { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #status { background: $panel; }
    #keys { color: $text-muted; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "interrupt", priority=True),
        Binding("ctrl+c,ctrl+q", "quit", priority=True),
        Binding("f2", "pane('sessions')"),
        Binding("f3", "pane('caucus')"),
        Binding("pageup", "turn_page(-1)", priority=True),
        Binding("pagedown", "turn_page(1)", priority=True),
    ]

    def __init__(self, home: Home, folder: Path | None, here: Attendance) -> None:
        super().__init__(home, folder)
        self.here = here
        self.session_name = here.name
        self.cursor: int | None = None
        self.listed: object = None
        self.chosen: dict[str, bool] = {}  # Panes that the user has shown or hidden.
        self.debating = self.sending = False

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield OptionList(id="sessions")
            with Vertical(id="middle"):
                yield VerticalScroll(id="council")
                yield Composer(highlight_cursor_line=False, placeholder="A message, or /help")
            yield VerticalScroll(id="caucus")
        yield Static(id="status")
        yield Static("Enter send  ^J new line  Esc interrupt  F2 sessions  F3 caucus  ^C quit", id="keys")

    def on_mount(self) -> None:
        self.query_one("#sessions").border_title = "Projects"
        self.query_one("#caucus").border_title = "Caucus"
        self.start_following()

    def on_resize(self) -> None:
        self.call_after_refresh(self.arrange)

    def arrange(self) -> None:
        """A narrow screen has room for one side pane: the caucus while it sits, and otherwise the sessions."""
        wide = self.size.width >= WIDE
        self.screen.set_class(not wide, "narrow")
        caucus = self.query_one("#caucus").display = self.chosen.get("caucus", wide or self.debating)
        self.query_one("#sessions").display = self.chosen.get("sessions", wide or not caucus)

    def action_pane(self, name: str) -> None:
        self.chosen[name] = not self.query_one(f"#{name}").display
        self.arrange()

    def action_turn_page(self, way: int) -> None:
        pane = self.focused if isinstance(self.focused, VerticalScroll) else self.query_one("#council")
        (pane.scroll_page_down if way > 0 else pane.scroll_page_up)(animate=False)

    def add(self, pane: str, *widgets: Static) -> None:
        """It follows what is new unless the user has scrolled back."""
        scroll = self.query_one(f"#{pane}", VerticalScroll)
        if not scroll.display or scroll.scroll_y >= scroll.max_scroll_y:
            scroll.anchor()
        scroll.mount(*widgets)
        scroll.remove_children(scroll.children[: -2 * KEPT])

    def complain(self, text: str) -> None:
        self.add("council", Static(Content(clean(text)), classes="notice refusal"))

    def show_post(self, post: PostView, planners: list[str]) -> None:
        pane = CAUCUS if post["channel"] == CAUCUS else "council"
        by = post["sender"]
        text = clean(post["text"])
        if by == SUPERVISOR:
            self.add(pane, Static(Content.assemble(("◆ ", "$warning"), text), classes="said"))
            return
        to = ", ".join(map(speaker, post["to"])) if len(post["to"]) < len(planners) or by != HUMAN else ""
        voice = VOICES[planners.index(by) % len(VOICES)] if by in planners else "$text"
        name = Content.assemble(
            ("you" if by == HUMAN else speaker(by), voice), (f" to {to}" * bool(to), "not bold dim")
        )
        body = Content(text) if by == HUMAN else prose(text)
        self.add(pane, Static(name, classes="by"), Static(body, classes="said"))

    def reread(self) -> None:
        now = council.state(self.reader, self.session_name)
        posts = rooms.log(self.reader, self.session_name, self.cursor, KEPT)["posts"]
        if self.cursor is None:
            for pane in self.query(VerticalScroll):
                pane.remove_children()
            if not posts:
                self.add("council", Static(Content(WELCOME), classes="notice"))
        for post in posts:
            self.show_post(post, [one["name"] for one in now["planners"]])
        self.cursor = posts[-1]["id"] if posts else self.cursor or 0
        self.query_one("#council").border_title = Content(f"Council: {now['title'] or now['name']}")
        self.query_one(Composer).border_title = Content(f"To {', '.join(now['addressed'])}")
        self.query_one("#status", Static).update(_status_line(now))
        self.debating = now["step"].startswith(CAUCUS)
        self.arrange()
        self.list_sessions()

    def list_sessions(self) -> None:
        entries = []
        for project in council.list_projects(self.reader):
            entries.append((f"/project {project['repo']}", project["project"], "bold"))
            for one in project["sessions"]:
                mark = "▸" if one["name"] == self.session_name else " "
                entries.append((f"/resume {one['name']}", f"{mark} {one['title'] or 'new session'}", ""))
        if entries != self.listed:
            self.listed = entries
            options = [Option(Content.styled(clean(label), style), id=line) for line, label, style in entries]
            self.query_one(OptionList).clear_options().add_options(options)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.run_worker(self.enter(event.option.id or "", typed=False))
        self.query_one(Composer).focus()

    def on_composer_sent(self) -> None:
        self.run_worker(self.enter(self.query_one(Composer).text, typed=True))

    async def enter(self, line: str, *, typed: bool) -> None:
        """A line that is refused stays in the box."""
        if self.sending:
            return
        self.sending, box = True, self.query_one(Composer)
        self.query_one("#council", VerticalScroll).anchor()
        result = await self.act(self.here.enter, line)
        self.sending = False
        if result is None:
            if typed and line.startswith("/"):  # So that typing the next command replaces it.
                box.select_all()
            return
        if typed and box.text.startswith(line):
            box.delete((0, 0), box.document.get_location_from_index(len(line)))  # type: ignore[attr-defined]
        if result["notice"]:
            self.add("council", Static(Content(clean(result["notice"])), classes="notice"))
        if not result["session"]:
            self.exit()
        elif result["session"] != self.session_name:
            self.session_name = result["session"]
            self.cursor = None
            self.reread()

    async def action_interrupt(self) -> None:
        await self.act(council.interrupt, self.session_name)


def prose(text: str) -> Markdown:
    """Markdown that loses nothing of code: tags, line breaks, and the marks in `a*b*c` and `__init__.py` all stay."""
    shown = Markdown("", hyperlinks=False)
    shown.parsed = MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)
    for token in (child for block in shown.parsed for child in block.children or ()):
        if token.type == "softbreak":
            token.type = "hardbreak"
        elif token.markup in ("*", "_", "__"):
            token.type = "text"
            token.tag = ""
            token.nesting = 0
            token.content = token.markup
    return shown


def _status_line(now: CouncilView) -> Content:
    parts = []
    for one in now["planners"]:
        sign, style = STATES[one["state"]]
        context = "" if one["context"] is None else f" {one['context']:.0f}%"
        lead = " (lead)" * (one["short"] == now["lead"])
        help = f": rig attach {one['name']}" * (one["state"] in ("needs_input", "unknown"))
        parts.append(Content.assemble((one["short"], "bold"), lead, (f" {sign} {one['state']}{help}", style), context))
    return Content("  │  ").join([*parts, *([Content.styled(now["step"], "$warning")] if now["step"] else [])])
