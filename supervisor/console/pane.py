"""The console's one widget: a framed list of lines, with a cursor over those that stand for something."""

from collections.abc import Callable
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from supervisor.console import drawing
from supervisor.console.drawing import Key, Line
from supervisor.console.readings import Fleet

# Draws a pane's lines, given the view's data (a kind of `Fleet`), a width and a height.
Draw = Callable[[Any, int, int], list[Line]]


class Pane(ScrollView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)"),
        Binding("down,j", "step(1)"),
        Binding("pageup", "turn(-1)"),
        Binding("pagedown,space", "turn(1)"),
        Binding("home,g", "turn(-10000)"),
        Binding("end,G", "turn(10000)"),
    ]

    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    def __init__(self, id: str, title: str, draw: Draw, *, headings: int = 0) -> None:
        """Create a pane whose first `headings` lines do not scroll."""
        super().__init__(id=id)
        self.border_title = drawing.text(title)
        self.draw = draw
        self.headings = headings
        self.data: Fleet | None = None
        self.lines: list[Line] = []
        self.cursor: Key | None = None

    def show(self, data: Fleet) -> None:
        self.data = data
        if not self.size.width:
            return
        old = self.lines
        self.lines = self.draw(data, self.size.width - 2, self.size.height)  # Less the cursor and the scroll bar.
        if len(old) == len(self.lines) and all(
            before.key == after.key and before.content.is_same(after.content)
            for before, after in zip(old, self.lines, strict=True)
        ):
            return
        self.virtual_size = Size(0, len(self.lines))
        keys = self.keys()
        if self.cursor not in keys:  # It stays on the same thing, wherever that has moved.
            self.move(keys[0] if keys else None)
        self.refresh()

    def on_resize(self) -> None:
        if self.data is not None:
            self.show(self.data)

    def keys(self) -> list[Key]:
        return list(dict.fromkeys(line.key for line in self.lines if line.key))

    def move(self, key: Key | None) -> None:
        if key != self.cursor:
            self.cursor = key
            self.post_message(self.Moved())
        if key:
            row = next(n for n, line in enumerate(self.lines) if line.key == key)
            top = 0 if key == self.keys()[0] and row < self.size.height else row - self.headings
            self.scroll_to_region(Region(0, top, 1, row - top + 1), animate=False, immediate=True)
        self.refresh()

    def action_step(self, by: int) -> None:
        keys = self.keys()
        if keys and self.cursor:
            self.move(keys[min(len(keys) - 1, max(0, keys.index(self.cursor) + by))])
        else:
            self.scroll_relative(y=by, animate=False, immediate=True)

    def action_turn(self, pages: int) -> None:
        self.action_step(pages * max(1, self.size.height - 1 - self.headings))

    def at(self, y: int) -> Line | None:
        """Return the line at a height on the screen."""
        number = y if y < self.headings else y + self.scroll_offset.y
        return self.lines[number] if number < len(self.lines) else None

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        line = self.at(offset.y) if offset else None
        if line and line.key:
            self.move(line.key)
            if event.chain > 1:
                self.post_message(self.Chosen())

    def render_line(self, y: int) -> Strip:
        line = self.at(y) or drawing.line()
        width = self.size.width
        chosen = line.key is not None and line.key == self.cursor and self.has_focus
        content = Content.assemble(("▸", "$primary") if chosen else " ", drawing.fit(line.content, width - 2), " ")
        content = content.stylize_before("on $primary 18%") if chosen else content
        return Visual.to_strips(self, content, width, 1, self.visual_style, apply_selection=False)[0]
