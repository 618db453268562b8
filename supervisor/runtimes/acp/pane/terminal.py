"""The pane: the conversation, and under it one line that says what is going on and takes typing."""

import asyncio
import os
import shutil
import termios
from collections.abc import Callable
from contextlib import suppress

from supervisor.model.text import clean
from supervisor.runtimes import input_box
from supervisor.runtimes.acp.plan import ASKING, LABEL, STARTING
from supervisor.runtimes.input_box import Editor, Key, Line

LONGEST_LINE = 20_000


class Terminal:
    def __init__(self, greeting: str) -> None:
        self.prompts: asyncio.Queue[str | None] = asyncio.Queue()  # None is the wish to quit.
        self.on_interrupt: Callable[[], None] = lambda: None
        self._label = STARTING
        self._editor = Editor()
        self._answer: asyncio.Future[bool] | None = None
        self._one_question = asyncio.Lock()
        self._as_found = termios.tcgetattr(0)
        input_box.begin(greeting)
        asyncio.get_running_loop().add_reader(0, self._read_keys)
        self._draw()

    def set_label(self, label: str) -> None:
        self._label = label
        self._draw()

    def say(self, text: str, mark: str = " ") -> None:
        """Add to the conversation. The text is cleaned and indented, because it is the agent's."""
        self._draw(_indented(text, mark))

    def show_prompt(self, prompt: str) -> None:
        self._draw(input_box.quoted(clean(prompt)) + "\n")

    def put_back(self, prompt: str) -> None:
        """Return a prompt to the input box, before whatever has been typed since."""
        self._editor.line.before = prompt + self._editor.line.before
        self._draw()

    def close(self, details: str, last_words: str) -> None:
        asyncio.get_running_loop().remove_reader(0)
        input_box.show((_indented(details, " ") if details else "") + clean(last_words) + "\n")

    def restore(self) -> None:
        with suppress(termios.error):  # The pane has gone.
            termios.tcsetattr(0, termios.TCSANOW, self._as_found)

    async def confirm(self, request: str) -> bool:
        """Show a request, and wait until a person allows or refuses it."""
        async with self._one_question:
            draft = self._editor.line
            self._editor.line = Line()
            self._answer = asyncio.get_running_loop().create_future()
            self._draw(_indented(request, "?", longest=None))
            try:
                return await self._answer
            finally:
                self._answer = None
                self._editor.line = draft
                self._draw()

    def _draw(self, above: str = "") -> None:
        label = ASKING if self._answer else self._label
        room = max(1, min(50, shutil.get_terminal_size().columns - len(label) - 1))
        # With wrapping off, the last line stays one line however narrow the pane is.
        input_box.show(f"{above}\x1b[?7l{label}{self._editor.line.drawn(room)}\x1b[?7h")

    def _read_keys(self) -> None:
        try:
            data = os.read(0, 1 << 16)
        except OSError:
            data = b""
        if not data:  # The pane has gone.
            asyncio.get_running_loop().remove_reader(0)
            self.prompts.put_nowait(None)
            self.on_interrupt()
            return
        for entered in self._editor.feed(data):
            self._take(entered)
        self._draw()

    def _take(self, entered: str | Key) -> None:
        is_idle = self._label == LABEL
        if entered == Key.QUIT and is_idle:
            self.prompts.put_nowait(None)
        elif isinstance(entered, Key):
            self.on_interrupt()
        elif self._answer and not self._answer.done():
            self._answer.set_result(entered.strip().lower() in ("y", "yes"))
        elif entered.strip():
            self.prompts.put_nowait(entered)
            if not is_idle:
                self.say("That will be sent as soon as the agent is free.")


def _indented(text: str, mark: str, longest: int | None = LONGEST_LINE) -> str:
    lines = [
        line if not longest or len(line) <= longest else f"{line[:longest]} ..." for line in clean(text).split("\n")
    ]
    return f"{mark} " + "\n  ".join(lines) + "\n"
