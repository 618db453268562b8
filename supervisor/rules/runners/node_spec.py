"""What Node's own runner prints with its `spec` reporter, which is the default from Node 23."""

import re
from collections.abc import Sequence

from supervisor.model.reports import Outcome, Result
from supervisor.rules.runners import tree
from supervisor.rules.runners.project import Project
from supervisor.rules.runners.tree import Point

# For example: `  ✔ adds an item (1.2ms) # SKIP`.
LINE = re.compile(rf"((?:  ){{0,{tree.DEEPEST}}})([✔✖﹣⚠▶]) (.*?)( \([\d.]+ms\))?(?(4)( # .*)?)")
TOTAL = re.compile(r"ℹ (tests|suites) (\d{1,9})")
PLACE = re.compile(r"test at (?:file://)?(.+):\d+:\d+")


class _Run:
    def __init__(self) -> None:
        self.levels: list[list[Point]] = [[]]  # The top level, and the members so far of each open group.
        self.points = 0
        self.total = 0
        self.failed: dict[str, list[Point]] = {}  # By their lines, which the list of failures repeats.
        self.before: list[str] = []

    def read_line(self, line: str) -> None:
        match = LINE.fullmatch(line)
        if not match:
            self.before.append(line)
            return
        indent, sign, title, duration, directive = match.groups()
        depth = len(indent) // 2
        open_groups = len(self.levels) - 1
        if sign == "▶" and not duration:
            if depth == open_groups:
                self.levels.append([])
            return
        # Only a test that its group has cancelled has no duration. Linters print such lines too.
        if depth not in (open_groups, open_groups - 1) or not (duration or (depth and sign != "✔")):
            return
        outcome = Outcome.FAILED if sign == "✖" else Outcome.PASSED
        if directive or sign in "﹣⚠":
            outcome = Outcome.SKIPPED
        point = Point(title, outcome, self.levels.pop() if depth < open_groups else ())
        point.is_group = bool(point.members)
        point.before = self.before[-tree.MOST_DETAIL :]
        self.before = []
        self.levels[-1].append(point)
        self.points += 1
        if outcome == Outcome.FAILED:
            self.failed.setdefault(line.lstrip(), []).append(point)


def read(lines: Sequence[str], project: Project) -> list[Result]:
    """Return each test's result. Only a run that has as many tests as its summary says is believed."""
    ended: list[_Run] = []
    run = _Run()
    detail: list[str] | None = None  # Of the failure that is being listed, after the summary.
    for number, line in enumerate(lines):
        place = PLACE.fullmatch(lines[number - 1]) if ended and line.startswith(("✖ ", "⚠ ")) else None
        total = TOTAL.fullmatch(line)
        if total:
            run.total += int(total[2])
            if total[1] == "suites":
                ended.append(run)
                run = _Run()
        elif place:
            detail = []
            points = ended[-1].failed.get(line)
            if points:
                point = points.pop()
                point.path = place[1]
                point.detail = detail
        elif detail is not None and line.startswith("  "):
            detail.append(line[2:])
        else:
            detail = None
            run.read_line(line)
    return [result for run in ended if run.points == run.total for result in tree.results(run.levels[0], project)]
