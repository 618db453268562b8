"""A row's change, parted into its tests and its code, and commits that have the one without the other."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from supervisor.host.git import trial_commits
from supervisor.host.git.history import Entry, History
from supervisor.rules import contents
from supervisor.rules.suite import canaries, files, inline, makefiles
from supervisor.rules.suite.edits import Edits

MAX_SOURCE_SIZE = 512 << 10  # A larger file is not read as source.
MOST_TESTS_READ = 300  # To learn whether a script is the product.


class Change:
    def __init__(
        self, history: History, trunk: str, merged: str, commands: Sequence[str], with_results: Collection[str]
    ) -> None:
        """`commands` judge the row. `with_results` are the files in which the trunk's run found tests."""
        self.history = history
        self.git = history.git
        self.trunk = trunk
        self.merged = merged
        self.with_results = with_results
        self._trees: dict[str, dict[str, Entry]] = {}
        self.paths = self.git.differing(trunk, merged)
        self.commands = commands
        self.own_scripts = self._without_product(files.scripts_run_by(commands, self.tree(trunk)))
        self.scripts = self.own_scripts | self._without_product(self._indirect_scripts())

    def tree(self, commit: str) -> dict[str, Entry]:
        if commit not in self._trees:
            self._trees[commit] = dict(self.history.tree(commit))
        return self._trees[commit]

    def text(self, commit: str, path: str) -> str | None:
        """Read a file. It is empty if it is not there, and None if it cannot be read as source."""
        entry = self.tree(commit).get(path)
        if not entry:
            return ""
        if not entry.is_file or self.history.sizes([entry.id])[entry.id] > MAX_SOURCE_SIZE:
            return None
        data = self.history.read(entry.id)
        return data.decode(errors="surrogateescape") if contents.is_text(data) else None

    @cached_property
    def test_side(self) -> list[str]:
        """List the changed files that are tests or decide how tests are run, in whole or in part."""
        restored = self._tests_of(self.trunk, self.merged, self.paths)
        return [path for path in self.paths if path in restored or self._is_only_tests(path)]

    @cached_property
    def settings(self) -> list[str]:
        """List the changed files that decide which tests run, and whether they count."""
        predicates = (files.is_settings, files.is_partly_settings, files.is_hook, self.scripts.__contains__)
        return [path for path in self.test_side if any(matches(path) for matches in predicates)]

    @cached_property
    def code_side(self) -> list[str]:
        """List the changed files in which code has changed."""
        return [path for path in self.paths if not self._is_only_tests(path) and self._changes_code(path)]

    @cached_property
    def edits(self) -> Edits:
        """Compare the text of the changed tests, before and after."""
        paths = [path for path in self.test_side if files.is_test(path) or self.is_script(path) or path.endswith(".rs")]
        before = {path: self.tests_text(self.trunk, path) for path in paths}
        return Edits(before, {path: self.tests_text(self.merged, path) for path in paths})

    @property
    def only_adds(self) -> bool:
        """Say whether, by its text, it leaves the old tests and how they are run as they were."""
        edits = self.edits
        return not (edits.replaced or edits.undermined or self.settings) and len(edits.before) == len(self.test_side)

    @property
    def may_change_behaviour(self) -> bool:
        return any(map(files.may_change_behaviour, self.code_side))

    def is_script(self, path: str) -> bool:
        """Say whether it can hold checks of its own, which no runner names."""
        return path in self.scripts or makefiles.is_makefile(path)

    def tests_text(self, commit: str, path: str) -> str | None:
        """Return the part of a file that is tests, or None if it cannot be read as source."""
        text = self.text(commit, path)
        if text and makefiles.is_makefile(path):
            return makefiles.part_run_by(self._makefile(commit, self.merged, path) or text, self._callers_of(path))
        return text if not text or self._is_only_tests(path) else inline.tests_in(path, text)

    def with_old_tests(self, commit: str, onto: str) -> str:
        """Make a commit with the code of `onto`, and all the tests and their settings as they are in `commit`."""
        return trial_commits.with_files(self.git, onto, self._tests_of(commit, onto, self.git.differing(commit, onto)))

    def with_old_files(self, versions: Mapping[str, str], rest: str) -> str:
        """Make a commit with the row's code, these files' tests from the commits given, and the others from `rest`."""
        others = [path for path in self.paths if path not in versions]
        entries = self._tests_of(rest, self.merged, others)
        for path, commit in versions.items():
            entries |= self._tests_of(commit, self.merged, [path])
        return trial_commits.with_files(self.git, self.merged, entries)

    def without_code(self) -> str:
        """Make a commit with the trunk's code and the row's tests."""
        return trial_commits.with_files(self.git, self.trunk, self._tests_of(self.merged, self.trunk, self.paths))

    def spoiled(self, commit: str) -> str:
        """Make a commit whose tests have been made to fail, so that any working check fails on it."""
        entries = {}
        for number, path in enumerate(canaries.to_spoil(self.tree(commit), self.own_scripts)):
            text = self.text(commit, path)
            if text is not None:
                mode = self.tree(commit)[path].mode
                entries[path] = trial_commits.store(self.git, canaries.spoil(path, text, number), mode)
        return trial_commits.with_files(self.git, commit, entries)

    def _indirect_scripts(self) -> set[str]:
        """Find the scripts that the check's own scripts, its Makefile or package.json run."""
        tracked = self.tree(self.trunk)
        texts = [
            self.text(self.trunk, path) or "" for path in (*self.own_scripts, "Makefile", "GNUmakefile", "makefile")
        ]
        texts += files.package_scripts(self.text(self.trunk, "package.json") or "")
        return files.helpers_run_by(texts, tracked)

    def _without_product(self, scripts: set[str]) -> set[str]:
        """Leave out the scripts that tests use, which are the product.

        If those were put back with the tests, the tests would not see what the row has done to them.
        """
        doubtful = {path for path in scripts if not files.is_test(path)}
        if not doubtful:
            return scripts
        tests = [path for path in self.tree(self.trunk) if files.is_test(path) and files.CODE.fullmatch(path)]
        texts = [self.text(self.trunk, path) or "" for path in tests[:MOST_TESTS_READ]]
        return scripts - {path for path in doubtful if any(files.is_used_by(path, text) for text in texts)}

    def _callers_of(self, makefile: str) -> list[str]:
        """Give the commands and scripts that may run it. There are none if the check never comes to it."""
        folder = posixpath.dirname(makefile)
        callers = [*self.commands, *(self.text(self.trunk, script) or "" for script in self.own_scripts)]
        callers += files.package_scripts(self.text(self.trunk, "package.json") or "")
        if not any(re.search(r"\bg?make\b", caller) for caller in callers):
            return []
        if folder:
            callers.append(makefiles.part_run_by(self.text(self.trunk, "Makefile") or "", callers))
        return callers if any(folder in caller for caller in callers) else []

    def _makefile(self, source: str, target: str, path: str) -> str | None:
        """Give the Makefile of `source`, fitted to build the code of `target`."""
        theirs = self.text(source, path)
        ours = self.text(target, path)
        if not (theirs and ours) or theirs == ours:
            return None
        added_or_deleted = self.tree(source).keys() ^ self.tree(target).keys()
        sources = [name for name in added_or_deleted if files.CODE.fullmatch(name) and not self._is_only_tests(name)]
        return makefiles.restored(theirs, ours, sources)

    def _is_only_tests(self, path: str) -> bool:
        return files.is_test(path) or files.is_settings(path) or path in self.scripts

    def _changes_code(self, path: str) -> bool:
        """Say whether more than a file's inline tests has changed. Only Rust is looked into."""
        if not path.endswith(".rs"):
            return True
        old = self.text(self.trunk, path)
        if not old:
            return True
        new = self.text(self.merged, path)
        return not new or inline.code_in(path, old) != inline.code_in(path, new)

    def _tests_of(self, source: str, target: str, paths: Iterable[str]) -> dict[str, Entry | None]:
        """Work out how these files of `target` must change to have the tests of `source`. None deletes a file."""
        entries: dict[str, Entry | None] = {}
        for path in paths:
            wanted = self.tree(source).get(path)
            present = self.tree(target).get(path)
            makefile = self._makefile(source, target, path) if present and makefiles.is_makefile(path) else None
            if present and makefile:
                entries[path] = trial_commits.store(self.git, makefile, present.mode)
            elif self._is_only_tests(path):
                # Rust's code names its test modules, and does not build if one is missing.
                is_rust_module = path.endswith(".rs") and "src/" in path
                if wanted != present and (wanted or not is_rust_module):
                    entries[path] = wanted
            elif wanted and present:
                text = self._with_tests_of(source, target, path)
                if text is not None:
                    entries[path] = trial_commits.store(self.git, text, present.mode)
        return entries

    def _with_tests_of(self, source: str, target: str, path: str) -> str | None:
        """Give a file of `target` with the tests and settings that it has in `source`, if those differ."""
        if not (files.is_partly_settings(path) or path.endswith(".rs") or path in self.with_results):
            return None
        theirs = self.text(source, path)
        ours = self.text(target, path)
        if theirs is None or ours is None:
            return None
        if files.is_partly_settings(path):
            text = files.with_settings_of(path, theirs, ours, self.commands)
        else:
            text = inline.with_tests_of(path, theirs, ours)
            if path in self.with_results:
                text = inline.with_examples_of(path, theirs, text)
        return None if text == ours else text
