"""What looks like a task and is in none, so that the user can be told of it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from supervisor.imports.item import Skipped
from supervisor.imports.markdown.blocks import Document
from supervisor.imports.markdown.task_line import BULLET
from supervisor.imports.markdown.tasks import Found
from supervisor.model.text import excerpt

# At the start of a line, whatever dresses it, or of a table's cell.
ANY_BOX = re.compile(rf"(?:^[\s>]*(?:<!--)?{BULLET}[*_~]*|\|\s*(?:- )?)(?:\[[ xX]\](?!\()|[☐⬜🔲])")


def of(document: Document, found: Found) -> list[Skipped]:
    """List all that was not taken as a task, in the file's order."""
    known = {skipped.line - 1 for skipped in found.skipped}
    for task in found.tasks:
        known.update((task.line, *task.details, *task.labels))
    reasons = {**dict(_bare_items(document, found)), **dict(_boxes(document))}
    others = [
        Skipped(number + 1, excerpt(document.lines[number], 100), why)
        for number, why in reasons.items()
        if number not in known
    ]
    return sorted([*found.skipped, *others])


def _boxes(document: Document) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(document.lines):
        if not ANY_BOX.search(" ".join(line[:1000].split())):
            continue
        if number in document.samples:
            yield number, f"it is in {document.samples[number]}"
        else:
            yield number, "it does not begin with - [ ]"


def _bare_items(document: Document, found: Found) -> Iterator[tuple[int, str]]:
    """Yield the items that have no box, in a list of tasks."""
    outermost = [item for item in document.items if not item.parent]
    lists = [[item.line] for item in outermost[:1]]
    for earlier, item in pairwise(outermost):
        if earlier.end < item.line:
            lists.append([])
        lists[-1].append(item.line)
    tasks = {task.line for task in found.tasks}
    for lines in lists:
        if not tasks.isdisjoint(lines):
            yield from ((line, "it has no box") for line in lines)
