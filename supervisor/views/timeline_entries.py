"""An entry of a row's timeline, as callers see it."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from typing_extensions import TypedDict

from supervisor.model.text import iso
from supervisor.model.timeline import EntryKind, Tone
from supervisor.views.choices import Choices
from supervisor.views.rows import LinesView


class CommandView(TypedDict):
    headline: str
    failed: bool
    output: str  # The end of it, and only if it failed.


class EntryView(TypedDict):
    """One thing that has happened to a row."""

    at: str
    kind: Annotated[str, Choices(EntryKind)]
    tone: Annotated[str, Choices(Tone)]
    by: str
    title: str  # What `by` did, in words that follow the name.
    text: str  # What was said or printed.
    commit: str | None
    is_outdated: bool  # A verdict or a check that no longer counts.
    proof: int | None
    lines: LinesView | None
    files: list[str]
    commands: list[CommandView]


class Entry(NamedTuple):
    """An entry while the timeline is put together, with its exact time."""

    at: float
    kind: EntryKind
    by: str
    title: str
    text: str = ""
    tone: Tone = Tone.PLAIN
    commit: str | None = None
    is_outdated: bool = False
    proof: int | None = None
    lines: LinesView | None = None
    files: Sequence[str] = ()
    commands: Sequence[CommandView] = ()


def entry_view(entry: Entry) -> EntryView:
    return {
        "at": iso(entry.at),
        "kind": entry.kind,
        "tone": entry.tone,
        "by": entry.by,
        "title": entry.title,
        "text": entry.text,
        "commit": entry.commit,
        "is_outdated": entry.is_outdated,
        "proof": entry.proof,
        "lines": entry.lines,
        "files": list(entry.files),
        "commands": list(entry.commands),
    }
