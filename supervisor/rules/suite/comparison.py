"""Comparing the trunk's run with a row's, test by test."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

from supervisor.model.reports import SEPARATOR, Outcome, Report, own_name, without_case
from supervisor.rules.suite.edits import Edits
from supervisor.rules.suite.source import Piece

RAN = (Outcome.PASSED, Outcome.FAILED, Outcome.EXCUSED)
MOST_NAMES = 25  # Past this many, failures are named by their files.


def ran(report: Report) -> Counter[str]:
    """Count the tests that could have failed. Only where the runner names no file can two share a name."""
    counts: Counter[str] = Counter()
    for result in report.results:
        if result.outcome in RAN:
            counts[result.name] = 1 if result.file else counts[result.name] + 1
    return counts


def tests_of(names: Iterable[str]) -> list[str]:
    """Take the cases of each table as one test."""
    return list(dict.fromkeys(map(without_case, names)))


def passing(report: Report) -> set[str]:
    """Name the tests that passed in every case."""
    return set(tests_of(report.names(Outcome.PASSED))).difference(tests_of(report.failures))


def gone(before: Report, after: Report) -> list[str]:
    """List the tests that ran before, and no longer do."""
    return list((ran(before) - ran(after)).elements())


def added(before: Report, after: Report) -> list[str]:
    """List the tests that are new, leaving out those that have only moved."""
    moved = Counter(map(_own_case, gone(before, after)))
    names = []
    for name in (ran(after) - ran(before)).elements():
        moved[_own_case(name)] -= 1
        if moved[_own_case(name)] < 0:
            names.append(name)
    return names


def to_accept(report: Report, excused: Collection[str]) -> list[str]:
    """Name what failed, in few enough names for a reviewer to go through."""
    failed = [result for result in report.results if result.outcome in (Outcome.FAILED, Outcome.BROKEN)]
    failed = [result for result in failed if result.name not in excused]
    names = tests_of(result.name for result in failed)
    if len(names) <= MOST_NAMES:
        return names
    return list(dict.fromkeys(result.file or result.name.partition(SEPARATOR)[0] for result in failed))


class Loss:
    """The tests that ran on the trunk and do not run with the row, and which of them have nothing in their place."""

    def __init__(
        self, before: Report, after: Report, edits: Edits, changed: Collection[str], failing: Collection[str]
    ) -> None:
        """`changed` are all the row's files. `failing` are the trunk's tests that fail on the row's code."""
        self.changed = set(changed)
        self.edits = edits
        self.failing = set(tests_of(failing))
        self.files = {result.name: result.file for result in (*before.results, *after.results)}
        self.gone = gone(before, after)
        self.skipped = self._skipped(before, after)
        self.still_run = set(tests_of(ran(after)))
        self.spare = [
            name for name in (ran(after) - ran(before)).elements() if not self._is_hollow(name)
        ]  # New tests that can take the place of one that is gone.
        left = [name for name in self.gone if name not in self.skipped]
        left = self._without_matches(left, without_case)
        left = self._without_matches(left, _own_case)
        # Those that would fail choose first, as not just any test can take their place.
        left.sort(key=lambda name: without_case(name) not in self.failing)
        self.removed = [name for name in left if not self._is_made_up_for(name)]

    def _skipped(self, before: Report, after: Report) -> set[str]:
        newly = set(after.names(Outcome.SKIPPED)).difference(before.names(Outcome.SKIPPED))
        return newly.intersection(self.gone)

    def _without_matches(self, names: Sequence[str], key: Callable[[str], str]) -> list[str]:
        """Pair each with a new test that is the same by this key, and return those that have none."""
        offered = Counter(map(key, self.spare))
        left = []
        taken: Counter[str] = Counter()
        for name in names:
            if taken[key(name)] < offered[key(name)]:
                taken[key(name)] += 1
            else:
                left.append(name)
        spare = []
        for name in self.spare:
            taken[key(name)] -= 1
            if taken[key(name)] < 0:
                spare.append(name)
        self.spare = spare
        return left

    def _is_made_up_for(self, name: str) -> bool:
        """Say whether another test has taken this one's place. That test is then no longer spare."""
        old = self._find(name, self.edits.old_tests)
        is_a_case = without_case(name) in self.still_run
        if old and not is_a_case and self.edits.is_absorbed(old) and old in self.edits.replaced:
            return True
        if not self._was_edited(name, old):
            return False  # Its text is as it was, so something else keeps it from running.
        must_be_alike = old is not None and without_case(name) in self.failing
        for other in self.spare:
            new = self._find(other, self.edits.new_tests) if must_be_alike else None
            if not (old and new) or self._is_alike(old, new):
                self.spare.remove(other)
                return True
        return False

    def _was_edited(self, name: str, old: Piece | None) -> bool:
        if old:
            stands = any(
                (new.path, new.name, new.body) == (old.path, old.name, old.body) for new in self.edits.new_tests
            )
            # Its table of cases may be elsewhere, and its group may have been renamed.
            return not stands or without_case(name) in self.still_run
        file = self.files[name]
        if file:
            return file in self.changed or without_case(name) in self.still_run
        return any(not test.name or "$" in test.name for test in self.edits.replaced) or bool(self.edits.undermined)

    def _is_alike(self, old: Piece, new: Piece) -> bool:
        """Say whether it tries the same thing, or something that no old test knew, such as that thing renamed."""
        known = {name for test in self.edits.old_tests for name in test.calls}
        return bool(old.calls & new.calls or new.calls - known)

    def _is_hollow(self, name: str) -> bool:
        """Say whether a new test can never fail."""
        test = self._find(name, self.edits.written)
        if test is None or not self.edits.is_hollow(test):
            return False
        # Some tests only ever showed that a call does not raise.
        return not any(_is_the_same_trial(old, test) for old in self.edits.replaced)

    def _find(self, name: str, tests: Sequence[Piece]) -> Piece | None:
        file = self.files[name]
        own = own_name(name)
        return next((test for test in tests if test.name == own and file in ("", test.path)), None)


def _is_the_same_trial(old: Piece, new: Piece) -> bool:
    return old.name == new.name and not old.assertions and old.calls <= new.calls and not new.is_cut_short


def _own_case(name: str) -> str:
    """Return a test's own name with its case, without its file or groups."""
    return own_name(name) + name[len(without_case(name)) :]


def names_of(tests: Sequence[Piece], report: Report) -> list[str]:
    """Find what the runner calls these tests. For one that it names otherwise, take all the tests of its file."""
    by_name: dict[tuple[str, str], list[str]] = {}
    for result in report.results:
        if result.outcome == Outcome.PASSED:
            by_name.setdefault((result.file, own_name(result.name)), []).append(result.name)
    names: list[str] = []
    for test in tests:
        same = by_name.get((test.path, test.name)) or by_name.get(("", test.name))
        names += same or _in_file(test.path, report)
    return tests_of(names)


def _in_file(path: str, report: Report) -> list[str]:
    return tests_of(
        result.name for result in report.results if result.file == path and result.outcome == Outcome.PASSED
    )
