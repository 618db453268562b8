"""What `go test -v` prints. It keeps each package's lines together, and names the package after them."""

import re
from collections.abc import Sequence

from supervisor.model.reports import SEPARATOR, Outcome, Result

# Not anchored, since a test's own output may have left the line open. What a test logs is indented.
EVENT = re.compile(r"=== (RUN|PAUSE|CONT|NAME) +(\S+)$")
ENDING = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(-?[\d.]+s\)$")
# For example: `ok  \texample.com/shop\t0.1s` or `FAIL\texample.com/shop [build failed]`.
PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)(?:\t.*| \[(\w+) failed\])")
OUTCOMES = {"PASS": Outcome.PASSED, "FAIL": Outcome.FAILED, "SKIP": Outcome.SKIPPED}
LOOSE_FILES = "command-line-arguments"
MOST_DETAIL = 100  # Lines.


class _Test:
    def __init__(self, name: str) -> None:
        self.name = name
        self.outcome: Outcome | None = None
        self.is_paused = False
        self.output: list[str] = []


class _Package:
    def __init__(self) -> None:
        self.tests: list[_Test] = []
        self.by_name: dict[str, _Test] = {}
        self.current: _Test | None = None
        self.output: list[str] = []
        self.has_failure = False

    def read_line(self, line: str) -> None:
        event = EVENT.search(line)
        if event and not line.startswith((" ", "\t")):
            if event[1] == "RUN":
                self.tests.append(_Test(event[2]))
                self.by_name[event[2]] = self.tests[-1]
            self.current = self.by_name.get(event[2])
            if self.current:
                self.current.is_paused = event[1] == "PAUSE"
        elif ending := ENDING.search(line):
            # A run without `-v` starts no test. It names only failures, and so is not read.
            self.has_failure |= ending[1] == "FAIL"
            self.current = self.by_name.get(ending[2])
            if self.current:
                self.current.outcome = OUTCOMES[ending[1]]
        else:
            (self.current.output if self.current else self.output).append(line)

    def results(self, package: str, has_failed: bool) -> list[Result]:
        results = []
        for test in self.tests:
            was_cut_short = has_failed and not test.is_paused
            if test.outcome or was_cut_short:
                function, _, case = test.name.partition("/")
                name = package + SEPARATOR + function + (f"[{case}]" if case else "")
                results.append(Result(name, test.outcome or Outcome.FAILED, "", "\n".join(test.output[:MOST_DETAIL])))
        return results


def read(lines: Sequence[str], modules: Sequence[str]) -> list[Result]:
    """Return each test's result, for the packages of these modules."""
    results = []
    failed: set[str] = set()
    errors = _compiler_errors(lines)
    package = _Package()
    for line in lines:
        ending = PACKAGE.fullmatch(line)
        if not ending or not _belongs(ending[2], modules):
            package.read_line(line)
            continue
        name = ending[2]
        has_failed = ending[1] == "FAIL"
        own = package.results(name, has_failed)
        results += own
        if package.has_failure or any(result.outcome == Outcome.FAILED for result in own):
            failed.add(name)
        if has_failed and name not in failed:
            detail = (errors.get(name) or next(iter(errors.values()), [])) if ending[3] else package.output
            results.append(Result(name, Outcome.BROKEN, "", "\n".join(detail[:MOST_DETAIL])))
        package = _Package()
    return results


def _belongs(package: str, modules: Sequence[str]) -> bool:
    return package == LOOSE_FILES or any(f"{package}/".startswith(f"{module}/") for module in modules)


def _compiler_errors(lines: Sequence[str]) -> dict[str, list[str]]:
    """Return the compiler's errors by package. They come under `# package`, ahead of all results."""
    errors: dict[str, list[str]] = {}
    package = ""
    for line in lines:
        heading = re.fullmatch(r"# \[?(\S+?)(?:_test)?\]?(?: \[\S+\])?", line)
        if heading:
            package = heading[1]
        elif package and re.match(r"\t|(?:vet: )?\S+\.go:\d|package ", line):
            errors.setdefault(package, []).append(line)
        else:
            package = ""
    return errors
