"""What `cargo test` prints."""

import re
from collections.abc import Sequence

from supervisor.model.reports import SEPARATOR, Outcome, Result
from supervisor.rules.runners.project import Project

# For example: `     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)`.
PROGRAM = re.compile(r" +Running (unittests )?([^(]+\.rs) \((.*/([^/]+)-[0-9a-f]{16})\)")
DOCTESTS = re.compile(r" +Doc-tests (\S+)")
START = re.compile(r"running (\d{1,9}) tests?")
# What follows `test `, as in `cart::adds ... ok`.
TEST = re.compile(r"(.+?)(?: - (?:should panic|compile fail|compile))? \.\.\.(?: (.*))?")
SUMMARY = re.compile(r"test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) measured;.*")
# For example: `src/lib.rs - total (line 12)`.
DOCTEST_NAME = re.compile(r"(?>(.+?) - )(.*?) ?\(line \d+\)")
TARGET_FAILED = re.compile(r"error: (?:doc)?test failed, to rerun pass .*")
MOST_DETAIL = 40  # Lines.


class _InconsistentError(Exception):
    """The output does not add up, as under `--quiet`. None of it is then used, since a part would mislead."""


class _Batch:
    """The lines from `running 3 tests` to its summary."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.endings: dict[str, str] = {}  # What follows each test's name. Its own output can come between.
        self.is_explaining = False  # From here on, the lines are what the tests printed.
        self.failed: set[str] = set()
        self.details: dict[str, list[str]] = {}
        self.detail: list[str] = []

    def read_line(self, line: str) -> None:
        if line in ("failures:", "successes:"):
            self.is_explaining = True
            self.failed = set()
            self.detail = []
        elif not self.is_explaining:
            test = TEST.fullmatch(line.partition("test ")[2])
            if test:
                self.endings[test[1]] = test[2] or ""
        elif heading := re.fullmatch(r"---- (.+) stdout ----", line):
            self.detail = self.details.setdefault(heading[1], [])
        else:
            self.detail.append(line)
            if line.startswith("    "):
                self.failed.add(line[4:])

    def outcomes(self, failures: int) -> dict[str, Outcome]:
        names = list(self.endings)
        if len(names) > self.size:  # trybuild, for one, prints such lines of its own.
            names = [name for name in names if re.fullmatch(r"[\w:#]+", name)]
        failed = self.failed.intersection(names) if failures else set()
        if len(names) != self.size or len(failed) != failures:
            raise _InconsistentError
        outcomes = {
            name: Outcome.SKIPPED if self.endings[name].startswith("ignored") else Outcome.PASSED for name in names
        }
        return outcomes | dict.fromkeys(failed, Outcome.FAILED)

    def outcomes_so_far(self) -> dict[str, Outcome]:
        known = {"ok": Outcome.PASSED, "ignored": Outcome.SKIPPED}
        return {name: known.get(ending.partition(",")[0], Outcome.FAILED) for name, ending in self.endings.items()}


class _Reader:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.results: list[Result] = []
        self.libraries: dict[str, str] = {}  # Each crate's source, by the crate's name.
        self.source = ""
        self.is_unit = False
        self.is_doc = False
        self.may_start = False
        self.has_failure = False
        self.batch: _Batch | None = None
        self.outside: list[str] = []  # What neither a test nor its runner printed.

    def read_line(self, line: str, following: Sequence[str]) -> None:
        if self.batch:
            self._read_in_batch(self.batch, line)
            if self.batch or not TARGET_FAILED.fullmatch(line):
                return
        self.outside.append(line)
        self._read_between_batches(line, following)

    def _read_between_batches(self, line: str, following: Sequence[str]) -> None:
        program = PROGRAM.fullmatch(line)
        crate = DOCTESTS.fullmatch(line)
        start = START.fullmatch(line)
        if program:
            self._enter(self.project.source_of(program[3], program[2]), is_unit=bool(program[1]), is_doc=False)
            self.libraries.setdefault(program[4], self.source)
        elif crate:
            self._enter(self.libraries.get(crate[1].replace("-", "_"), crate[1]), is_unit=True, is_doc=True)
        elif start:
            if not self.may_start:
                raise _InconsistentError
            self.may_start = self.is_doc  # Doctests can come in two batches.
            self.batch = _Batch(int(start[1]))
        elif SUMMARY.fullmatch(line):  # Its batch was cut in two, as when only one of the streams goes through `tee`.
            raise _InconsistentError
        elif TARGET_FAILED.fullmatch(line) and self.source and not self.has_failure:
            file = "" if self.is_unit else self.source
            self.results.append(Result(self.source, Outcome.BROKEN, file, "\n".join([line, *following])))

    def _enter(self, source: str, *, is_unit: bool, is_doc: bool) -> None:
        self.source = source
        self.is_unit = is_unit
        self.is_doc = is_doc
        self.may_start = True
        self.has_failure = False

    def _read_in_batch(self, batch: _Batch, line: str) -> None:
        summary = SUMMARY.fullmatch(line)
        if summary and sum(map(int, summary.groups())) == batch.size:
            self._close(batch, batch.outcomes(int(summary[2])))
        elif batch.is_explaining:
            batch.read_line(line)
        elif TARGET_FAILED.fullmatch(line):  # The program has crashed.
            self._close(batch, batch.outcomes_so_far())
        elif PROGRAM.fullmatch(line) or DOCTESTS.fullmatch(line):  # Or it exited with 0, and what it skipped is absent.
            self._close(batch, batch.outcomes_so_far())
            self.read_line(line, ())
        else:
            batch.read_line(line)

    def finish(self) -> None:
        if self.batch:
            self._close(self.batch, self.batch.outcomes_so_far())

    def _close(self, batch: _Batch, outcomes: dict[str, Outcome]) -> None:
        self.batch = None
        self.has_failure |= Outcome.FAILED in outcomes.values()
        for test, outcome in outcomes.items():
            detail = "\n".join(batch.details.get(test, [])[-MOST_DETAIL:])
            doctest = DOCTEST_NAME.fullmatch(test) if self.is_doc else None
            if doctest:
                file = self.project.find(doctest[1], self.source)
                name = SEPARATOR.join(filter(None, [file or doctest[1], "doc", doctest[2]]))
            else:
                file = "" if self.is_unit else self.source
                name = self.source + SEPARATOR + test
            self.results.append(Result(name, outcome, file, detail))


def read(lines: Sequence[str], project: Project) -> list[Result]:
    """Return each test's result from Cargo's output, or nothing if the output does not add up."""
    reader = _Reader(project)
    try:
        for number, line in enumerate(lines):
            reader.read_line(line, lines[number + 1 : number + 3])
    except _InconsistentError:
        return []
    reader.finish()
    return reader.results + _not_compiled(reader.outside, project)


def _not_compiled(lines: Sequence[str], project: Project) -> list[Result]:
    """Blame each file with an error, or else the package."""
    results = []
    folders = {}
    errors: dict[str, str] = {}
    for number, line in enumerate(lines):
        compiling = re.fullmatch(r" +(?:Compiling|Checking) (\S+) v\S+ \((.+)\)", line)
        if compiling:
            folders[compiling[1]] = compiling[2]
        elif (place := re.fullmatch(r" *--> (.+):\d+:\d+", line)) and lines[number - 1].startswith("error"):
            errors.setdefault(place[1], "\n".join(lines[number - 1 : number + 8]))
        elif package := re.match(r"error: could not compile `([^`]+)`", line):
            for path, detail in errors.items():
                file = project.find(path, folders.get(package[1], ""))
                results.append(Result(file or package[1], Outcome.BROKEN, file, detail))
            if not results:
                results.append(
                    Result(package[1], Outcome.BROKEN, "", "\n".join(lines[max(0, number - 8) : number + 1]))
                )
            errors = {}
    return results
