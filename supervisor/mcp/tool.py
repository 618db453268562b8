"""What a tool is: a class whose name, docstring and fields are the tool's name, description and arguments."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from anyio import from_thread
from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from supervisor.client.waiting import Transport, Waiter
from supervisor.host import uploads
from supervisor.model.errors import BadInput
from supervisor.model.text import choice, duration
from supervisor.model.uploads import Uploads
from supervisor.ops import rig_scope

USUAL_WAIT = "50s"  # Many clients give up on a call after a minute.
LONGEST_WAIT = "10m"


class ToolCall(Waiter):
    """One call of one tool."""

    SINCE = "since: {}"

    def __init__(self, transport: Transport, seconds: float) -> None:
        self.notes: list[str] = []  # What a command would put on standard error.
        super().__init__(transport._replace(note=self.notes.append), seconds, at_least_every=1)

    def changes(self) -> Iterator[None]:
        """Yield on each change, and stop when the client cancels the call."""
        for _ in super().changes():
            from_thread.check_cancelled()
            yield


def about(description: str, default: Any = None) -> Any:
    """Declare an argument with its description. It is required if its default is `...`."""
    return Field(default, description=description)


class OneOf:
    """Marks a string as an enum, which is checked as the commands check it: in any case, and with a suggestion."""

    def __init__(self, what: str, words: Iterable[str]) -> None:
        self.what = what
        self.words = tuple(map(str, words))

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(
            lambda word: choice(word, self.what, self.words), handler(source)
        )

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.words)}


Number = Annotated[int, Field(ge=0, le=10**15)]
Count = Annotated[int, Field(ge=1, le=1000)]


class Tool(BaseModel):
    # A misspelt argument must not be dropped in silence. A server builds only the half of the tools that it offers.
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)
    effect: ClassVar[Literal["reads", "adds", "destroys"]] = "adds"
    numbered: ClassVar[Mapping[str, str]] = {"row": rig_scope.ROW}

    @classmethod
    def called(cls) -> str:
        """Return the tool's name, such as queue_create for QueueCreate."""
        return re.sub(r"\B([A-Z])", r"_\1", cls.__name__).lower()

    def numbers(self) -> dict[str, int | None]:
        """Return the row, ask or message numbers among the arguments, by kind."""
        return {kind: getattr(self, name) for name, kind in self.numbered.items() if name in type(self).model_fields}

    def wait_seconds(self) -> float:
        """Return how many seconds the call may wait."""
        return duration(USUAL_WAIT)

    def run(self, tool_call: ToolCall) -> object:
        """Return what the command prints with `--json`."""
        raise NotImplementedError


class OnRig(Tool):
    rig: str | None = about("Needed only when there are several rigs.")


class OnRow(OnRig):
    row: Number


class Waiting(OnRig):
    timeout: str = about(f"How long to wait, like 90s. At most {LONGEST_WAIT}.", USUAL_WAIT)

    def wait_seconds(self) -> float:
        seconds = duration(self.timeout)
        if seconds > duration(LONGEST_WAIT):
            raise BadInput(f"One call waits at most {LONGEST_WAIT}. Give a shorter timeout, and then wait again.")
        return seconds


class WithFiles(Tool):
    files: list[str] = about("Paths of files or pictures to attach.", [])

    def uploads(self) -> Uploads:
        if any("\0" in path for path in self.files):
            raise BadInput("A path in files holds a NUL character. Take it out.")
        return uploads.read(self.files)
