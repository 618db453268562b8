"""The `:` bar: its commands, and completing them."""

from collections.abc import Callable, Iterable
from os.path import commonprefix
from typing import ClassVar, cast

from textual.binding import Binding, BindingType
from textual.suggester import Suggester
from textual.widgets import Input

from supervisor.console.readings import Fleet, River
from supervisor.console.themes import THEMES

USAGE = {
    "view": ("NAME", "show a view (or type just its name)"),
    "seat": ("SEAT", "open a seat"),
    "row": ("ROW", "open a row"),
    "rig": ("NAME", "show only that rig, or all"),
    "answer": ("ID TEXT", "answer an ask"),
    "send": ("SEAT TEXT", "message a seat"),
    "attach": ("SEAT", "go to its tmux session"),
    "launch": ("SEAT", "start or relaunch it"),
    "pause": ("NAME", "stop assigning a rig's rows"),
    "resume": ("NAME", "start assigning them again"),
    "theme": ("NAME", ", ".join(THEMES)),
    "quit": ("", ""),
}
ACTIONS = ("answer", "send", "attach", "launch", "pause", "resume")
VIEWS = ("focus", "control", "matrix", "river", "pool", "help")


def candidates(typed: str, data: Fleet) -> list[str]:
    """Return the completions of the word that is being typed."""
    *before, word = typed.lstrip().split(" ")
    known: Iterable[object] = ()
    match before:
        case []:
            known = [*_commands(data["read_only"]), *VIEWS]
        case ["seat" | "send" | "attach" | "launch"]:
            return _seats_starting_with(word, data)
        case ["rig"]:
            known = [*data["rig_names"], "all"]
        case ["pause" | "resume"]:
            known = data["rig_names"]
        case ["row"]:
            known = _row_numbers(data)
        case ["answer"]:
            known = [ask["id"] for ask in data["asks"] if ask["answerable"]]
        case ["answer", number, *words]:
            known = _remaining_options(number, words, data)
        case ["theme"]:
            known = THEMES
        case ["view"]:
            known = VIEWS
    return [choice for choice in map(str, known) if choice.startswith(word)]


def _commands(read_only: bool) -> list[str]:
    return [name for name in USAGE if not (read_only and name in ACTIONS)]


def _seats_starting_with(prefix: str, data: Fleet) -> list[str]:
    """Return the seats whose name starts with the prefix, with or without the pod."""
    names = [seat["name"] for seat in data["seats"]]
    return [name for name in names if name.startswith(prefix) or name.partition("-")[2].startswith(prefix)]


def _row_numbers(data: Fleet) -> list[int]:
    open_rows = cast(River, data).get("rows")  # Only the river view reads them.
    if open_rows:
        return [row["id"] for row in open_rows]
    return [seat["row"] for seat in data["seats"] if seat["row"]]


def _remaining_options(ask_id: str, words: list[str], data: Fleet) -> list[str]:
    """Return the rest of each of the ask's options that starts with these words."""
    typed = "".join(f"{word} " for word in words)
    for ask in data["asks"]:
        if str(ask["id"]) == ask_id:
            return [option.removeprefix(typed) for option in ask["options"] if option.startswith(typed)]
    return []


class Bar(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete")]

    def __init__(self, choices: Callable[[str], list[str]]) -> None:
        super().__init__(suggester=InlineSuggestion(choices), select_on_focus=False, compact=True)
        self.choices = choices

    def action_complete(self) -> None:
        """Complete as far as all the candidates agree. If that adds nothing, take the first."""
        matches = self.choices(self.value)
        if matches:
            start, space, word = self.value.rpartition(" ")
            shared = commonprefix(matches)  # noqa: RUF071 (These are not paths.)
            if len(matches) > 1 and len(shared) > len(word):
                self.value = start + space + shared
            else:
                self.value = f"{start}{space}{matches[0]} "
            self.action_end()


class InlineSuggestion(Suggester):
    def __init__(self, choices: Callable[[str], list[str]]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.choices = choices

    async def get_suggestion(self, value: str) -> str | None:
        start, space, _ = value.rpartition(" ")
        for choice in self.choices(value):
            suggestion = start + space + choice
            if suggestion.startswith(value):
                return suggestion
        return None
