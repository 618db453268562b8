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

MAX_POSTS = 200  # Posts on the screen. `rig room log` has the rest.
WIDE = 110
PLANNER_COLOURS = ("$primary", "$accent", "$success", "$warning")
WELCOME = """Say what you want to build. Every planner answers; @NAME addresses one.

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

    def __init__(self, home: Home, folder: Path | None, attendance: Attendance) -> None:
        super().__init__(home, folder)
        self.attendance = attendance
        self.session_name = attendance.name
        self.cursor: int | None = None
        self.listed: object = None
        self.pane_choices: dict[str, bool] = {}  # Panes that the user has shown or hidden.
        self.debating = False
        self.sending = False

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
        """Show the side panes that fit.

        A narrow screen has room for one: the caucus while it is running, and otherwise the sessions.
        """
        wide = self.size.width >= WIDE
        self.screen.set_class(not wide, "narrow")
        caucus = self.pane_choices.get("caucus", wide or self.debating)
        self.query_one("#caucus").display = caucus
        self.query_one("#sessions").display = self.pane_choices.get("sessions", wide or not caucus)

    def action_pane(self, name: str) -> None:
        self.pane_choices[name] = not self.query_one(f"#{name}").display
        self.arrange()

    def action_turn_page(self, direction: int) -> None:
        pane = self.focused if isinstance(self.focused, VerticalScroll) else self.query_one("#council")
        if direction > 0:
            pane.scroll_page_down(animate=False)
        else:
            pane.scroll_page_up(animate=False)

    def add(self, pane: str, *widgets: Static) -> None:
        """Add widgets to a pane, and scroll to them unless the user has scrolled back."""
        scroll = self.query_one(f"#{pane}", VerticalScroll)
        if not scroll.display or scroll.scroll_y >= scroll.max_scroll_y:
            scroll.anchor()
        scroll.mount(*widgets)
        scroll.remove_children(scroll.children[: -2 * MAX_POSTS])

    def complain(self, text: str) -> None:
        self.add("council", Static(Content(clean(text)), classes="notice refusal"))

    def show_post(self, post: PostView, planners: list[str]) -> None:
        pane = CAUCUS if post["channel"] == CAUCUS else "council"
        sender = post["sender"]
        text = clean(post["text"])
        if sender == SUPERVISOR:
            self.add(pane, Static(Content.assemble(("◆ ", "$warning"), text), classes="said"))
            return
        is_to_everyone = sender == HUMAN and len(post["to"]) >= len(planners)
        recipients = "" if is_to_everyone else ", ".join(map(speaker, post["to"]))
        colour = PLANNER_COLOURS[planners.index(sender) % len(PLANNER_COLOURS)] if sender in planners else "$text"
        author = "you" if sender == HUMAN else speaker(sender)
        addressed = f" to {recipients}" if recipients else ""
        name = Content.assemble((author, colour), (addressed, "not bold dim"))
        body = Content(text) if sender == HUMAN else prose(text)
        self.add(pane, Static(name, classes="by"), Static(body, classes="said"))

    def reread(self) -> None:
        state = council.state(self.reader, self.session_name)
        posts = rooms.log(self.reader, self.session_name, self.cursor, MAX_POSTS)["posts"]
        if self.cursor is None:
            for pane in self.query(VerticalScroll):
                pane.remove_children()
            if not posts:
                self.add("council", Static(Content(WELCOME), classes="notice"))
        for post in posts:
            self.show_post(post, [planner["name"] for planner in state["planners"]])
        self.cursor = posts[-1]["id"] if posts else self.cursor or 0
        self.query_one("#council").border_title = Content(f"Council: {state['title'] or state['name']}")
        self.query_one(Composer).border_title = Content(f"To {', '.join(state['addressed'])}")
        self.query_one("#status", Static).update(_status_line(state))
        self.debating = state["step"].startswith(CAUCUS)
        self.arrange()
        self.list_sessions()

    def list_sessions(self) -> None:
        entries = []
        for project in council.list_projects(self.reader):
            entries.append((f"/project {project['repo']}", project["project"], "bold"))
            for saved in project["sessions"]:
                pointer = "▸" if saved["name"] == self.session_name else " "
                entries.append((f"/resume {saved['name']}", f"{pointer} {saved['title'] or 'new session'}", ""))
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
        """Send a message or a /command. If it is refused, it stays in the box."""
        if self.sending:
            return
        self.sending = True
        box = self.query_one(Composer)
        self.query_one("#council", VerticalScroll).anchor()
        result = await self.act(self.attendance.enter, line)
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
    """Render Markdown without damaging code.

    Tags, line breaks, and the punctuation in `a*b*c` and `__init__.py` are all kept.
    """
    shown = Markdown("", hyperlinks=False)
    shown.parsed = MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)
    for block in shown.parsed:
        for token in block.children or ():
            if token.type == "softbreak":
                token.type = "hardbreak"
            elif token.markup in ("*", "_", "__"):
                token.type = "text"
                token.tag = ""
                token.nesting = 0
                token.content = token.markup
    return shown


def _status_line(state: CouncilView) -> Content:
    parts = []
    for planner in state["planners"]:
        sign, style = STATES[planner["state"]]
        context = "" if planner["context"] is None else f" {planner['context']:.0f}%"
        lead = " (lead)" if planner["short"] == state["lead"] else ""
        hint = f": rig attach {planner['name']}" if planner["state"] in ("needs_input", "unknown") else ""
        parts.append(
            Content.assemble((planner["short"], "bold"), lead, (f" {sign} {planner['state']}{hint}", style), context)
        )
    if state["step"]:
        parts.append(Content.styled(state["step"], "$warning"))
    return Content("  │  ").join(parts)
