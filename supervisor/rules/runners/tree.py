"""Tests within groups, as TAP and Node's own runner show them."""

import re
from collections.abc import Iterator, Sequence

from supervisor.model.reports import SEPARATOR, Outcome, Result
from supervisor.rules.runners.naming import LONGEST_NAME
from supervisor.rules.runners.project import Project

DEEPEST = 50
MOST_DETAIL = 40  # Lines.
TEST_FILE = re.compile(r"(?=.*(?:test|spec)).*\.[cm]?[jt]sx?")


class Point:
    """One test or group in a runner's output."""

    def __init__(self, title: str, outcome: Outcome, members: Sequence["Point"] = ()) -> None:
        self.title = title
        self.outcome = outcome
        self.members = members
        self.is_group = False  # It is known to be no test itself.
        self.path = ""  # Node gives it only for a failure, so it cannot be part of the name.
        self.detail: list[str] = []
        self.before: Sequence[str] = ()  # What was printed just before it.


def results(points: Sequence[Point], project: Project, group: str = "") -> Iterator[Result]:
    """Yield a result for each test, named after the groups that hold it."""
    for point in points:
        # Node shows a file in the place of its tests when it has none, or cannot be loaded.
        file = project.find(point.title) if not group and TEST_FILE.fullmatch(point.title) else ""
        if file and not point.members:
            outcome = Outcome.BROKEN if point.outcome == Outcome.FAILED else point.outcome
            yield Result(file, outcome, file, "\n".join(point.before))
            continue
        name = SEPARATOR.join(filter(None, [group[:LONGEST_NAME], file or point.title]))
        inner = list(results(point.members, project, name))
        yield from inner
        is_explained = any(result.outcome == Outcome.FAILED for result in inner)
        fails_by_itself = point.outcome == Outcome.FAILED and not is_explained
        is_skipped_and_empty = point.outcome == Outcome.SKIPPED and not inner
        if fails_by_itself or is_skipped_and_empty or not point.is_group:
            file = project.find(point.path) if point.path else ""
            yield Result(name, point.outcome, file, "\n".join(point.detail[:MOST_DETAIL]))
