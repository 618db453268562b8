"""Reading a patch: its files, and the number of each line on both sides."""

import codecs
import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from supervisor.model.remarks import Side

HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
NAMING = ("--- ", "+++ ", "rename to ", "copy to ")


class LineKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    SAME = "same"
    NOTE = "note"  # git's own words, such as the head of a hunk.


class PatchLine(NamedTuple):
    kind: LineKind
    text: str  # With its mark: +, - or a space.
    old: int | None = None
    new: int | None = None

    def number_on(self, side: Side) -> int | None:
        return self.old if side == Side.OLD else self.new


class PatchedFile(NamedTuple):
    path: str  # Its name after the change, or before it if the file is deleted.
    lines: list[PatchLine]

    def count_of(self, kind: LineKind) -> int:
        return sum(line.kind == kind for line in self.lines)

    def position_of(self, number: int, side: Side) -> int | None:
        """Find a line among those that the patch shows."""
        return next((at for at, line in enumerate(self.lines) if line.number_on(side) == number), None)


def files_of(patch: str) -> list[PatchedFile]:
    """Split a patch into its files."""
    files = []
    for part in re.split(r"(?m)^diff --git ", patch)[1:]:
        title, *body = [line.removesuffix("\r") for line in part.removesuffix("\n").split("\n")]
        start = next((at for at, line in enumerate(body) if HUNK.match(line)), len(body))
        header = body[:start]
        notes = [PatchLine(LineKind.NOTE, line) for line in header if not line.startswith(("index ", "--- ", "+++ "))]
        files.append(PatchedFile(_path(title, header), notes + _numbered(body[start:])))
    return files


def _path(title: str, header: Sequence[str]) -> str:
    for line in reversed(header):
        prefix = next((prefix for prefix in NAMING if line.startswith(prefix)), None)
        if prefix and line != f"{prefix}/dev/null":
            name = _unquoted(line.removeprefix(prefix).removesuffix("\t"))  # A tab ends a name that has a space.
            return name[2:] if prefix in ("--- ", "+++ ") else name
    # Only the title names a binary or an empty file. It has the name twice.
    return _unquoted(title[: len(title) // 2])[2:]


def _unquoted(name: str) -> str:
    """Undo the quoting that git gives a name with unusual characters, which is that of C."""
    if not name.startswith('"'):
        return name
    one_for_each_byte = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return one_for_each_byte.encode("latin-1").decode(errors="replace")


def _numbered(body: Sequence[str]) -> list[PatchLine]:
    lines = []
    old = 0
    new = 0
    for text in body:
        hunk = HUNK.match(text)
        if hunk:
            old = int(hunk[1])
            new = int(hunk[2])
        if text.startswith("+"):
            lines.append(PatchLine(LineKind.ADDED, text, new=new))
            new += 1
        elif text.startswith("-"):
            lines.append(PatchLine(LineKind.REMOVED, text, old=old))
            old += 1
        elif text.startswith(" "):
            lines.append(PatchLine(LineKind.SAME, text, old, new))
            old += 1
            new += 1
        else:
            lines.append(PatchLine(LineKind.NOTE, text))
    return lines
