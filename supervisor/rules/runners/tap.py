"""The Test Anything Protocol, as Node's own runner, tape and Bats print it."""

import re
from collections.abc import Iterator, Sequence

from supervisor.model.reports import SEPARATOR, Outcome, Result
from supervisor.rules.runners import tree
from supervisor.rules.runners.project import Project
from supervisor.rules.runners.tree import Point

# For example: `not ok 2 - adds an item`.
POINT = re.compile(rf"((?:    ){{0,{tree.DEEPEST}}})(not )?ok (\d{{1,9}})(?: -)?(?: (.*))?")
DIRECTIVE = re.compile(r"(?i)(?:^| )# (?:(skip|todo)|time=|in \d+ ?ms).*")
PLAN = re.compile(r"1\.\.(\d{1,9})(?: #.*)?")


class _Document:
    def __init__(self, *, has_version: bool = False) -> None:
        self.has_version = has_version
        self.has_subtests = False
        self.runner = "tap"
        self.plan: int | None = None
        self.levels: dict[int, list[Point]] = {}  # A group comes after its members.
        self.latest: Point | None = None
        self.yaml_end = ""  # The line that ends the block about the latest point, while inside it.
        self.comments: list[str] = []
        self.heading = ""

    def is_complete(self) -> bool:
        return self.plan == len(self.levels.get(0, []))

    def read_yaml_line(self, line: str) -> None:
        if line == self.yaml_end or not self.latest:
            self.yaml_end = ""
            return
        entry = line.removeprefix(self.yaml_end.removesuffix("..."))
        if entry.startswith("duration_ms: "):
            self.runner = "node"
        elif entry.startswith("type: "):
            self.latest.is_group = entry == "type: 'suite'"
        else:
            self.latest.detail.append(entry)
        location = re.fullmatch(r"location: '(?:file://)?(.+):\d+:\d+'", entry)
        if location:
            self.latest.path = location[1]

    def read_line(self, line: str) -> None:
        point = POINT.fullmatch(line)
        if point:
            self._add(point)
        elif self.latest and line.startswith("  ") and line.lstrip() == "---":
            self.yaml_end = line.replace("---", "...")
        elif line.lstrip().startswith("# Subtest"):
            self.has_subtests = True
        elif line.startswith("# "):
            self.comments.append(line[2:])
            if self.has_version:
                self.heading = line[2:]
            elif self.latest:  # Bats explains a failure in comments.
                self.latest.detail.append(line[2:])

    def _add(self, match: re.Match[str]) -> None:
        depth = len(match[1]) // 4
        title = match[4] or ""
        outcome = Outcome.FAILED if match[2] else Outcome.PASSED
        directive = DIRECTIVE.search(title)
        if directive:
            title = title[: directive.start()]
            outcome = Outcome.SKIPPED if directive[1] else outcome
        title = re.sub(r"\\([\\#])", r"\1", title) or match[3]
        if self.heading and not self.has_subtests:  # tape names a test in a comment, and a point is an assertion.
            title = self.heading + SEPARATOR + title
        self.latest = Point(title, outcome, self.levels.pop(depth + 1, []))
        self.latest.before = self.comments[-tree.MOST_DETAIL :]
        self.comments = []
        self.levels.setdefault(depth, []).append(self.latest)


def read(lines: Sequence[str], project: Project) -> list[tuple[str, Result]]:
    """List each result with its runner. Only a run that has as many points as its plan says is believed."""
    complete = [document for document in _documents(lines) if document.is_complete()]
    return [
        (document.runner, result)
        for document in complete
        for result in tree.results(document.levels.get(0, []), project)
    ]


def _documents(lines: Sequence[str]) -> Iterator[_Document]:
    document = _Document()
    for line in lines:
        if document.yaml_end:
            document.read_yaml_line(line)
        elif line.startswith("TAP version "):
            yield document
            document = _Document(has_version=True)
        elif plan := PLAN.fullmatch(line):
            if document.plan is not None:
                yield document
                document = _Document()
            document.plan = int(plan[1])
            if document.is_complete():
                yield document
                document = _Document()
            elif not document.has_version:  # The plan comes first, and what came before it is something else.
                document.levels = {}
        else:
            document.read_line(line)
    yield document
