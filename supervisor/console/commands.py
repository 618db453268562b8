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
    "view": ("NAME", "show a view; its name alone will do"),
    "seat": ("SEAT", "open a seat"),
    "row": ("ROW", "open a row's journey"),
    "rig": ("NAME", "show only that rig, or all"),
    "answer": ("ID TEXT", "answer an ask"),
    "send": ("SEAT TEXT", "message a seat"),
    "attach": ("SEAT", "go to its tmux session"),
    "launch": ("SEAT", "start or relaunch it"),
    "pause": ("NAME", "stop handing out a rig's rows"),
    "resume": ("NAME", "go on"),
    "theme": ("NAME", ", ".join(THEMES)),
    "quit": ("", ""),
}
ACTIONS = ("answer", "send", "attach", "launch", "pause", "resume")
VIEWS = ("focus", "control", "matrix", "river", "pool", "help")


def candidates(typed: str, data: Fleet) -> list[str]:
    """For the word that is being typed."""
    *before, word = typed.lstrip().split(" ")
    known: Iterable[object] = ()
    match before:
        case []:
            known = [*(name for name in USAGE if not (data["read_only"] and name in ACTIONS)), *VIEWS]
        case ["seat" | "send" | "attach" | "launch"]:
            names = [seat["name"] for seat in data["seats"]]
            return [name for name in names if name.startswith(word) or name.partition("-")[2].startswith(word)]
        case ["rig" | "pause" | "resume"]:
            known = [*data["rig_names"], *["all"] * (before == ["rig"])]
        case ["row"]:
            open_rows = cast(River, data).get("rows", [])  # Only that view reads them.
            known = [row["id"] for row in open_rows] or [one["row"] for one in data["seats"] if one["row"]]
        case ["answer"]:
            known = (ask["id"] for ask in data["asks"] if ask["answerable"])
        case ["answer", number, *words]:
            said = "".join(f"{one} " for one in words)
            options = (option for ask in data["asks"] if str(ask["id"]) == number for option in ask["options"])
            known = (option.removeprefix(said) for option in options if option.startswith(said))
        case ["theme" | "view"]:
            known = THEMES if before == ["theme"] else VIEWS
    return [one for one in map(str, known) if one.startswith(word)]


class Bar(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete")]

    def __init__(self, choices: Callable[[str], list[str]]) -> None:
        super().__init__(suggester=Ghost(choices), select_on_focus=False, compact=True)
        self.choices = choices

    def action_complete(self) -> None:
        """As far as all the candidates agree; then the first of them."""
        found = self.choices(self.value)
        if found:
            start, space, word = self.value.rpartition(" ")
            shared = commonprefix(found)  # noqa: RUF071 (These are not paths.)
            self.value = start + space + (shared if len(found) > 1 and len(shared) > len(word) else f"{found[0]} ")
            self.action_end()


class Ghost(Suggester):
    def __init__(self, choices: Callable[[str], list[str]]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.choices = choices

    async def get_suggestion(self, value: str) -> str | None:
        whole = ("".join(value.rpartition(" ")[:2]) + one for one in self.choices(value))
        return next((one for one in whole if one.startswith(value)), None)
