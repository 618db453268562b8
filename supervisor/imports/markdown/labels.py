"""The lines that group tasks without being headings: `**Backend**`, or a plain bullet with boxes under it."""

import re
from collections.abc import Collection

from supervisor.imports.markdown.blocks import Document

LABEL = r"(\*\*|__)[^*]{1,100}\1:?|[^\W\d][^.]{0,60}:"


def over(document: Document, tasks: Collection[int]) -> dict[int, tuple[int, ...]]:
    """Return the lines of each task's labels, outermost first. A task is given as its line."""
    bullets = {item.line: [outer.line for outer in item.enclosing()][::-1] for item in document.items}
    lists = {(bullets[task] or [task])[0] for task in tasks}  # The outermost items that have a task.
    in_items = {number for item in document.items if not item.parent for number in range(item.line, item.end)}
    headings = {section.line for section in document.sections}
    labels = {}
    current: list[int] = []
    latest = -1  # The last line that is not blank.
    candidate = None
    for number, line in enumerate(document.lines):
        is_label = number not in in_items and number not in document.samples and re.fullmatch(LABEL, line.strip())
        if is_label or number in headings:
            current = []
            candidate = number if is_label else None
        elif number in lists and candidate == latest:
            current = [latest]
        if number in tasks:
            labels[number] = (*current, *bullets[number])
        if line.strip():
            latest = number
    return labels
