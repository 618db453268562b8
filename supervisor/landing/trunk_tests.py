"""Judging a row, which has passed the check, by the trunk's own tests; and trying its new tests without its code."""

import re
from collections.abc import Sequence
from functools import cached_property

from supervisor.landing.change import Change
from supervisor.landing.checker import Checker, Purpose
from supervisor.model.examinations import Kept, NewTests
from supervisor.model.reports import Outcome, own_name, without_case
from supervisor.model.rows import Row
from supervisor.model.text import listed, tail
from supervisor.rules.checks import Extras, Run
from supervisor.rules.suite import comparison, files
from supervisor.work import kept_tests

FAILURES_SHOWN = 8


class Trial:
    """Compares a row's tests with the trunk's. Each property runs the check at most a few times, and only when read."""

    def __init__(
        self, checker: Checker, row: Row, change: Change, before: Run, after: Run, kept: Sequence[Kept]
    ) -> None:
        """`before` is the trunk's run, and `after` the one with the row."""
        self.kept = [tests for tests in kept if all(map(change.git.commit, {tests.trunk, *tests.files.values()}))]
        self.checker = checker
        self.row = row
        self.change = change
        self.before = before
        self.after = after
        self.excused = checker.context.rig(row.rig).excused_tests
        self.flake: Run | None = None  # A failure of the trunk's tests that the next run did not repeat.

    def once(self, commit: str, purpose: Purpose) -> Run:
        """Return the check's run on a trial commit, reusing an earlier one."""
        return self.checker.once(commit, self.row.base, [self.row], purpose)

    def with_kept(self, layer: Sequence[Kept], rest: str) -> Run:
        """Run a layer of kept tests on the row's code. The other tests come from the commit `rest`."""
        commit = self.change.with_old_files({path: at for kept in layer for path, at in kept.files.items()}, rest)
        return self.once(commit, Purpose.KEPT_TESTS)

    @cached_property
    def old_tests(self) -> Run:
        """Run the trunk's tests, under the trunk's settings, on the row's code."""
        change = self.change
        if not change.test_side:
            return self.after
        if self.kept and change.may_change_behaviour and change.only_adds:
            # The old tests have just passed word for word, and the kept ones are run with none of the row's.
            run = self.with_kept(kept_tests.layers(self.kept)[0], change.trunk)
            if run.passed:
                return run
        commit = change.with_old_tests(change.trunk, change.merged)
        earlier = self.checker.recall(commit, self.row.base)
        if earlier and (earlier.passed or self._is_expected(earlier)):
            return earlier
        first = self.checker.run(commit, self.row.base, [self.row], Purpose.TRUNK_TESTS)
        if first.passed or self._is_expected(first):
            return first
        second = self.checker.run(commit, self.row.base, [self.row], Purpose.TRUNK_TESTS)
        if second.passed:
            self.flake = first
        return second

    @cached_property
    def _verifiers(self) -> list[str]:
        """List the files that the row has changed, and that decide whether its own commands pass."""
        change = self.change
        if not self.row.verify:
            return []
        words = {word for command in self.row.verify for word in re.findall(r"\w[\w./-]*", command)}
        judged = {result.file for result in self.before.report.results}  # With the trunk's tests.
        named = [path for path in change.test_side if path in words and path in change.tree(change.trunk)]
        return list(dict.fromkeys([*change.settings, *(path for path in named if path not in judged)]))

    @cached_property
    def unmet(self) -> str:
        """Run the row's own commands with the trunk's versions of those. Give the output of one that fails."""
        if not self._verifiers:
            return ""
        commit = self.change.with_old_files(dict.fromkeys(self._verifiers, self.change.trunk), self.change.merged)
        extras = Extras(self.row.verify)
        known = self.checker.passed_before(commit, self.row.base, extras)
        return (known or self.checker.run(commit, self.row.base, [self.row], Purpose.TRUNK_TESTS, extras)).unmet

    def _is_expected(self, run: Run) -> bool:
        """Say whether only tests fail that the row has itself changed, which is then no matter of chance."""
        edits = self.change.edits
        if not run.report.runners:
            return run.late or bool(edits.replaced or edits.undermined)
        changed = {test.name for test in edits.replaced}
        failed = run.report.names(Outcome.FAILED)
        return run.late or bool(run.report.failures and changed.issuperset(map(own_name, failed)))

    @cached_property
    def failing(self) -> list[str]:
        """Name the trunk's tests that fail on the row's code. Where no test is named, name the files to blame."""
        return list(dict.fromkeys([*self._failing_in_check(), *(self._verifiers if self.unmet else ())]))

    def _failing_in_check(self) -> list[str]:
        run = self.old_tests
        already = set(self.after.report.failures)  # The check does not heed these, with or without the row.
        names = comparison.to_accept(run.report, already.union(self.excused))
        if names:
            return names
        if run.passed:
            return []
        # All that ran may have passed, and only a later step have failed, such as one that wants the new code covered.
        passed = comparison.passing(run.report)
        if not (passed and passed.issuperset(comparison.passing(self.before.report))):
            return self.change.test_side
        reported = {result.file for result in run.report.results}
        old = self.change.tree(self.change.trunk)
        return [
            path
            for path in self.change.test_side
            if path in self.change.settings or (path in old and path not in reported)
        ]

    @property
    def failure(self) -> str:
        """Show how they fail."""
        if not self.failing:
            return ""
        run = self.old_tests
        failed = [
            result
            for result in run.report.results
            if result.outcome in (Outcome.FAILED, Outcome.BROKEN) and result.detail
        ]
        shown = [f"{result.name}\n{tail(result.detail, 8, 200)}" for result in failed[:FAILURES_SHOWN]]
        return "\n\n".join(shown)[:3000] or tail(self.unmet or run.output, 15, 200)

    @cached_property
    def loss(self) -> comparison.Loss:
        """Work out which of the trunk's tests the row removes or skips."""
        would_fail = comparison.passing(self.before.report) - comparison.passing(self.old_tests.report)
        change = self.change
        return comparison.Loss(self.before.report, self.after.report, change.edits, change.paths, would_fail)

    def less(self) -> list[str]:
        """Say each way in which less is tested."""
        edits = self.change.edits
        failing = set(map(own_name, self.failing))
        thinned = [f"{old.path}::{old.name}" for old in edits.replaced if old.name in failing and edits.is_thinned(old)]
        thinned += filter(edits.is_thinned_script, self.failing)
        unheeded = set(self.after.report.failures).difference(self.before.report.failures, self.excused)
        unheeded.difference_update(self.after.report.names(Outcome.PASSED))
        names_by_loss = {
            "no longer run, with nothing in their place": comparison.tests_of(self.loss.removed),
            "now skipped": comparison.tests_of(sorted(self.loss.skipped)),
            "left with nothing that can fail": edits.hollowed,
            "rid of an assertion that now fails": thinned,
            "failing, though the check passes": sorted(unheeded),
        }
        if not self.before.report.runners:
            names_by_loss["now skipped"] = edits.switched_off
        sentences = [f"Tests {how}: {listed(names, 20)}" for how, names in names_by_loss.items() if names]
        sentences += self._less_by_files()
        if not sentences and self._cannot_fail():
            sentences.append(f"The check passes even when tests are made to fail. See: {listed(self.change.settings)}")
        return sentences

    def _less_by_files(self) -> list[str]:
        """Look at the tests that no runner has reported, by what was read and what was counted."""
        sentences = []
        unread = self._files_no_longer_read()
        if unread:
            sentences.append(f"Test files that the check no longer reads: {listed(unread, 20)}")
        deleted = self._files_deleted_for_good()
        if deleted:
            sentences.append(f"Test files deleted, with nothing in their place: {listed(deleted, 20)}")
        if sentences or self.before.report.runners or not self.before.tally:
            return sentences
        ran_before = self.before.tally.run
        ran_after = self.after.tally.run if self.after.tally else 0
        if ran_after >= ran_before:
            return []
        count = ran_after if self.after.tally else "none that it counts"
        return [f"The check ran {ran_before:,} tests, and now runs {count}"]

    def _files_no_longer_read(self) -> list[str]:
        before = self.before.report
        after = self.after.report
        if after.opened and not self.change.test_side:
            return []
        present = self.change.tree(self.change.merged)
        reported = {result.file for result in before.results}
        # Some runners name no files. Then theirs cannot be told from those of a runner that we do not know.
        unreported = [
            path for path in before.opened if path not in reported and _is_of_another_kind(path, before.runners)
        ]
        return [path for path in unreported if path in present and path not in after.opened]

    def _files_deleted_for_good(self) -> list[str]:
        """List the deleted test files, unless as many were added or their tests have moved."""
        before = self.before.report
        change = self.change
        present = change.tree(change.merged)
        reported = {result.file for result in before.results}
        missing = [path for path in change.test_side if path not in present and path not in reported]
        deleted = [path for path in missing if self._was_a_test(path)]
        added = [path for path in change.test_side if path not in change.tree(change.trunk)]
        if before.opened:  # Then it is known which files the check reads, and only those count.
            added = [path for path in added if path in self.after.report.opened]
        if len(deleted) <= len(added) or change.edits.keeps_all_of(deleted):
            return []
        return deleted

    def _was_a_test(self, path: str) -> bool:
        """Say whether a file that no runner has named was a test. With no runner, a data file that was read is one."""
        report = self.before.report
        if _is_of_another_kind(path, report.runners):
            return path in report.opened or not report.opened
        return path in report.opened and not report.runners

    def _cannot_fail(self) -> bool:
        """Say whether the row's settings let the check pass with failing tests, where the trunk's did not."""
        change = self.change
        if not change.settings or not self.once(change.spoiled(change.merged), Purpose.CAN_FAIL).passed:
            return False
        return not self.once(change.spoiled(change.trunk), Purpose.CAN_FAIL).passed

    def new_tests(self) -> NewTests:
        """Run the row's new tests without its code, and sort them by the result."""
        change = self.change
        names = self._new_names()
        if not names:
            has_tests = any(path not in change.settings for path in change.test_side)
            return NewTests(untested=() if has_tests else tuple(filter(files.is_code, change.code_side)))
        if not change.may_change_behaviour:
            return NewTests(untried=tuple(names))
        run = self.once(change.without_code(), Purpose.WITHOUT_CODE)
        if not self.after.report.runners:
            return NewTests(passing=tuple(names)) if run.passed else NewTests(failing=tuple(names))
        failed = set(comparison.tests_of(run.report.failures))
        passed = comparison.passing(run.report)
        others = tuple(name for name in names if name not in failed and name not in passed)
        new_tests = NewTests(
            tuple(name for name in names if name in failed), passing=tuple(name for name in names if name in passed)
        )
        return new_tests._replace(untried=others) if run.passed else new_tests._replace(unloaded=others)

    def _new_names(self) -> Sequence[str]:
        change = self.change
        report = self.after.report
        if not report.runners:
            present = change.tree(change.merged)
            return [
                path
                for path in change.test_side
                if path in present and not files.is_settings(path) and not files.is_partly_settings(path)
            ]
        names = comparison.tests_of(comparison.added(self.before.report, report))
        # One that was changed and whose old version fails is known to test something. One that was added to is not.
        extended = {test.name for test in change.edits.written}.difference(map(own_name, self.failing))
        passing = [
            without_case(result.name)
            for result in report.results
            if result.file in ("", *change.test_side) and result.outcome == Outcome.PASSED
        ]
        return list(dict.fromkeys([*names, *(name for name in passing if own_name(name) in extended)]))


def _is_of_another_kind(path: str, runners: Sequence[str]) -> bool:
    """Say whether it looks like a test that none of these runners would report on."""
    return bool(files.CODE.fullmatch(path) or path.endswith((".bats", ".t"))) and not files.is_read_by(path, runners)
