"""What a run of the check shows, and who must deal with a broken trunk."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from supervisor.model.reports import Report
from supervisor.model.rigs import Rig, TrunkCheck
from supervisor.model.text import age, counted, listed
from supervisor.rules.tally import Tally

CANNOT_EXECUTE = (126, 127)  # The shell's statuses for a program that is missing or may not be run.
# The same, from inside a Makefile or a script; and a test runner that is not installed.
MISSING_PROGRAM = re.compile(r"(?m): (command )?not found$|\] Error 12[67]$|: No module named [\w.]+$")


class Run(NamedTuple):
    """The result of running the check on one commit."""

    check: str | None
    setup: str | None
    passed: bool
    output: str = ""  # The end of it, and how it ended if that was badly.
    late: bool = False  # It ran out of time.
    judged: bool = True  # False if it could not run, or did not test the commit as it is.
    tally: Tally | None = None
    seconds: float = 0
    report: Report = Report()
    verified: tuple[str, ...] = ()  # The rows' own commands that passed after the check.
    unmet: str = ""  # The output of a row's command that failed.
    hidden_check: str | None = None  # The hidden check, if that was run too.
    hidden: tuple[str, ...] = ()  # The names of the hidden check's failures.


class Extras(NamedTuple):
    """What is to be run once the check has passed, in the same clone."""

    verify: tuple[str, ...] = ()
    hidden_check: str | None = None

    def met_by(self, run: Run) -> bool:
        """Say whether a run has already done all of this."""
        return set(self.verify).issubset(run.verified) and self.hidden_check in (None, run.hidden_check)


def fails_only_as_accepted(report: Report, excused: Collection[str]) -> bool:
    """Say whether tests failed, and the user has accepted every one of those failures."""
    failures = report.failures
    return bool(failures) and set(failures).issubset(excused)


def as_hidden(name: str) -> str:
    """Name a test of the hidden check among those whose failure the user has accepted."""
    return f"hidden: {name}"


def hidden_failures(names: Sequence[str]) -> str:
    return f"It fails the team's hidden check, of which you may know only this: {listed(names, 30)}"


def could_not_start(status: int, output: str, tally: Tally | None) -> bool:
    """Say whether a check failed because a program is missing."""
    return status in CANNOT_EXECUTE or (tally is None and MISSING_PROGRAM.search(output) is not None)


def is_for_agents(run: Run, known: TrunkCheck) -> bool:
    """Say whether a trunk fails because of its code. Until something has passed, it may as well be the machine."""
    some_passed = run.tally is not None and 0 < run.tally.failed < run.tally.run
    return run.judged and (some_passed or (known.has_passed and known.check == run.check))


def is_untried(rig: Rig) -> bool:
    """Say whether the trunk has yet to be checked with today's commands."""
    checked_with = (rig.trunk_check.check, rig.trunk_check.setup)
    return bool(rig.rules.check) and checked_with != (rig.rules.check, rig.rules.setup)


def describe(rig: Rig) -> str:
    """Tell the user how the trunk stands with its check."""
    checked = rig.trunk_check
    if not rig.rules.check:
        return ""
    if is_untried(rig):
        return f"The check has yet to finish on {rig.rules.trunk}."
    verdict = "passed" if checked.passed else "failed"
    where = f"{rig.rules.trunk} at {checked.commit[:8]}"
    if not checked.judged:
        return f"The check could not run as it should on {where}."
    excused = f" You have accepted the failure of {listed(rig.excused_tests, 3)}." if rig.excused_tests else ""
    return f"The check {verdict} on {where}, in {age(checked.seconds)}: {_counts(checked)}.{excused}"


def _counts(checked: TrunkCheck) -> str:
    if checked.tests_run is None:
        return "no count of tests could be read"
    failures = f", {checked.tests_failed:,} failed" if checked.tests_failed else ""
    return f"{counted(checked.tests_run, 'test')} run{failures}, {checked.tests_skipped:,} skipped"
