"""Finding the tasks that a task says it depends on."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from supervisor.imports.markdown.blocks import DASH, Document
from supervisor.imports.markdown.task_line import LONGEST, SERIAL, TICKET
from supervisor.imports.markdown.tasks import Task

ANY_ID = rf"(?:{SERIAL}|{TICKET}|\d+(?:\.\d+)*[a-z]?)"
THROUGH = rf"\s*(?:[{DASH}~]|\.\.\.?|…|\bto\b|\bthrough\b)\s*"
BETWEEN = rf"(?:{THROUGH}|[\s,;&+/#*`]+(?:and\s+)?)"
# For example: `- **Depends on:** 1.2, 1.3`.
LABELLED = r"(?i)[\W_]*(?:depends(?: on)?|dependenc(?:y|ies)|blocked by|prerequisites?)[*_\s]*[:：][*_\s]*(.*)"
# In the midst of a sentence, a number alone could be anything.
IN_PROSE = (
    rf"(?i:\b(?<!not )(?:depends?(?: on)?|dependent on|blocked by|requires|after))[\s:*`]+"
    rf"((?:(?i:tasks?)\s+{ANY_ID}|{SERIAL})(?:{BETWEEN}{ANY_ID}(?!\w))*)"
)


class Named(NamedTuple):
    tasks: list[Task]
    unknown: list[str]  # Ids that the plan lacks.


def plain_id(written: str) -> str:
    """Write an id so that `T-013`, `t13` and `T013` are the same."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"^T-", "T", written.upper()))


def clauses_of(document: Document, task: Task) -> list[str]:
    """List the parts of a task's text that name what it depends on."""
    clauses = list(task.said.depends)
    clauses += re.findall(IN_PROSE, task.said.title[:LONGEST])
    for number in task.details:
        labelled = None if number in document.samples else re.fullmatch(LABELLED, document.lines[number][:LONGEST])
        if labelled and re.match(rf"(?i:tasks?\s+)?#?{ANY_ID}(?!\w)", labelled[1]):
            clauses.append(re.sub(r"\([^()]*\)", "", labelled[1]))
    return clauses


class Index:
    """The tasks of a plan, by their ids."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = list(tasks)
        self._places: dict[str, list[int]] = {}
        self._place_of = {task: place for place, task in enumerate(tasks)}
        has_ids = any(task.said.id for task in tasks)
        for place, task in enumerate(tasks):
            called = task.said.id if has_ids else task.said.list_number
            if called:
                self._places.setdefault(plain_id(called), []).append(place)

    def named_in(self, clause: str, near: Task) -> Named:
        """Find the tasks in a text such as `1, 3-5` or `T013-T015 tests`."""
        named = Named([], [])
        for span in re.findall(rf"(?<![\w.]){ANY_ID}(?:{THROUGH}{ANY_ID})?(?!\w)", clause):
            places = self._places_of(span, self._place_of[near])
            if places:
                named.tasks.extend(self._tasks[place] for place in places)
            else:
                named.unknown.append(span)
        return named

    def _places_of(self, span: str, near: int) -> range:
        alone = self._place(span, near)
        if alone is not None:
            return range(alone, alone + 1)
        for gap in re.finditer(THROUGH, span):
            first = self._place(span[: gap.start()], near)
            last = self._place(span[gap.end() :], near)
            if first is not None and last is not None:
                return range(first, last + 1)
        return range(0)

    def _place(self, written: str, near: int) -> int | None:
        """Find an id. If each list of the plan counts from 1, the one that is meant is the nearest before."""
        places = self._places.get(plain_id(written)) or self._places.get(plain_id(f"T{written}"))
        if not places:
            return None
        return places[max(0, bisect_left(places, near) - 1)]
