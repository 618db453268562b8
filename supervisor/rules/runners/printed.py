"""The results of the runners that only print them."""

from supervisor.model.reports import Result
from supervisor.model.text import clean
from supervisor.rules.runners import cargo, go, node_spec, tap
from supervisor.rules.runners.project import Project
from supervisor.rules.tally import WORKSPACE_PREFIX

LONGEST_LINE = 2000
MOST_LINES = 1_000_000
CALLS_CARGO = r"(?i)\bcargo[)}]? +(?:\+\S+ +)?test\b"
CALLS_GO = r"(?i)\bgo[)}]? +test\b"
CALLS_TAP = r"\b(?:node|tsx) .{0,200}(?:--test\b|[./]test\.[cm]?[jt]s)|(?<![\w=-])(?:tape|bats)\b"


def read(output: str, project: Project, *, is_shared: bool) -> list[tuple[str, Result]]:
    """List each result with its runner.

    Where the output `is_shared` with another runner, that one's tests could have printed anything. A runner is then
    believed only if the check is seen to call it.
    """
    text = clean(output)
    if text.count("\n") > MOST_LINES:
        return []
    streams = _streams(text)
    results: list[tuple[str, Result]] = []
    if project.has_crates and (not is_shared or project.mentions(CALLS_CARGO)):
        results += [("cargo", result) for lines in streams for result in cargo.read(lines, project)]
    if project.go_modules and (not (is_shared or results) or project.mentions(CALLS_GO)):
        results += [("go", result) for lines in streams for result in go.read(lines, project.go_modules)]
    if not (is_shared or results) or project.mentions(CALLS_TAP):
        results += _tap_and_node(streams, project)
    return results


def _streams(text: str) -> list[list[str]]:
    """Sort the lines by the workspace's member that printed them, since members run side by side."""
    streams: dict[str, list[str]] = {}
    for line in text.split("\n"):
        if len(line) > LONGEST_LINE:  # A result may follow a test's own output on one line.
            line = line[: LONGEST_LINE // 2] + line[-LONGEST_LINE // 2 :]
        match = WORKSPACE_PREFIX.match(line)
        prefix = match[0] if match else ""
        rest = line.removeprefix(prefix).rstrip()
        if rest:
            streams.setdefault(prefix, []).append(rest)
    return list(streams.values())


def _tap_and_node(streams: list[list[str]], project: Project) -> list[tuple[str, Result]]:
    results = []
    for lines in streams:
        results += tap.read(lines, project)
    for lines in streams:
        results += [("node", result) for result in node_spec.read(lines, project)]
    return results
