"""What a run of the check says of each test."""

import re
from enum import StrEnum
from typing import NamedTuple

SEPARATOR = "::"


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # Or expected to fail, or left to do: in each case it cannot fail the check.
    EXCUSED = "excused"  # It failed, and the user has accepted that.
    BROKEN = "broken"  # This is no test, but a file or a package whose tests could not be loaded.


class Result(NamedTuple):
    """How one test fared."""

    name: str  # Where it is, its groups and its own name, joined by SEPARATOR. A case of a table ends in `[...]`.
    outcome: Outcome
    file: str = ""  # From the repository's root, if the runner says.
    detail: str = ""  # The end of what it printed, if it failed.


class Report(NamedTuple):
    """How every test fared in one run of the check."""

    runners: tuple[str, ...] = ()  # Empty if no runner that we know has named a test.
    results: tuple[Result, ...] = ()  # A name comes twice if two tests have it, or one was run twice.
    opened: tuple[str, ...] = ()  # The test files that were read. Empty where the disk does not note that.

    def names(self, *outcomes: Outcome) -> list[str]:
        """Name the tests that had any of these outcomes."""
        return [result.name for result in self.results if result.outcome in outcomes]

    def joined(self, other: "Report") -> "Report":
        """Return one report of both runs."""
        runners = tuple(dict.fromkeys(self.runners + other.runners))
        return Report(runners, self.results + other.results, tuple(dict.fromkeys(self.opened + other.opened)))

    @property
    def failures(self) -> list[str]:
        return list(dict.fromkeys(self.names(Outcome.FAILED, Outcome.BROKEN)))


def without_case(name: str) -> str:
    """Name the test that a case of a table belongs to."""
    return re.sub(r"(?s)(?<=\w)\[.*\]$", "", name)


def own_name(name: str) -> str:
    """Leave out the file, the groups and the case."""
    return without_case(name).rpartition(SEPARATOR)[2]
