"""Reading a CSV file whose columns may share a name, as a tracker's do when a field has several values."""

import csv
import io
import re
from collections.abc import Collection, Iterator

from supervisor.imports.item import require_few_enough
from supervisor.model.errors import BadInput
from supervisor.model.text import MAX_TEXT

DELIMITERS = ",;\t"  # A spreadsheet saves with any of these.
LONGEST_HEADER = 100_000


class Record:
    def __init__(self, line: int, header: list[str], cells: list[str]) -> None:
        self.line = line
        self.names: dict[str, str] = {}  # As each is written, by its lower case.
        self._values: dict[str, list[str]] = {}
        for name, cell in zip(header, cells, strict=False):
            if cell.strip():
                self.names.setdefault(name.lower(), name)
                self._values.setdefault(name.lower(), []).append(cell.strip())

    def all(self, name: str) -> list[str]:
        return self._values.get(name.lower(), [])

    def get(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def apart_from(self, taken: Collection[str], noise: str) -> dict[str, list[str]]:
        """Return the other columns that have a value, unless their names match `noise`."""
        lowered = {name.lower() for name in taken}
        return {
            written: self._values[name]
            for name, written in self.names.items()
            if name not in lowered and not re.search(noise, name)
        }


def _start(text: str) -> tuple[str, str]:
    """Return the delimiter, and the line of names. Excel may name the delimiter on a line before it."""
    first = re.sub(r"\A\s*(?:\"?sep=.\"?\n)?", "", text[:LONGEST_HEADER]).partition("\n")[0]
    return max(DELIMITERS, key=first.count), first


def columns_of(text: str) -> set[str]:
    """Return the names in the first line, in lower case."""
    delimiter, first = _start(text)
    return {name.strip(" \"'").lower() for name in first.split(delimiter)}


def records(text: str, name: str) -> Iterator[Record]:
    delimiter, _ = _start(text)
    csv.field_size_limit(MAX_TEXT)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    header: list[str] = []
    line = 1
    count = 0
    try:
        for cells in reader:
            is_blank = not any(cell.strip() for cell in cells) or (not header and cells[0].startswith("sep="))
            if header and any(cell.strip() for cell in cells[len(header) :]):
                raise BadInput(f"{name}:{line}: it has more cells than there are columns. Export it again.")
            if header and not is_blank and [cell.strip() for cell in cells] != header:
                count += 1
                require_few_enough(count, name)
                yield Record(line, header, cells)
            elif not is_blank:
                header = [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{name}:{line}: this is not CSV ({error}). Export it again.") from None
