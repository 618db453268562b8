"""Listens to the result that unittest's outermost suite is run with, whichever runner has made it."""

from __future__ import annotations

import os
import re
import sys
import traceback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from supervisor.host.runner_reports.hooks.journal import Journal

OUTCOMES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
}
GRAVITY = ("", "skipped", "passed", "excused", "failed", "broken")


def attach(module: Any, journal: Journal) -> None:
    def call(suite: Any, *args: Any, **options: Any) -> Any:
        try:
            is_outermost = len(args) == 1 and journal.claim("unittest")
        except Exception:
            is_outermost = False
        if not is_outermost:
            return suite.run(*args, **options)
        listener = Listener(journal, args[0])
        with journal.guard():
            listener.start(suite)
        try:
            return suite.run(*args, **options)
        finally:
            with journal.guard():
                listener.stop()
            journal.release()

    module.BaseTestSuite.__call__ = call


class Listener:
    def __init__(self, journal: Journal, result: Any) -> None:
        self.journal = journal
        self.result = result
        self.originals: dict[str, Any] = {}
        self.members: dict[str, list[str]] = {}  # The names of each module's and each class's tests.
        self.files: dict[str, str] = {}
        self.test: Any = None
        self.name = ""
        self.slot = 0
        self.outcome = ""
        self.detail = ""

    def start(self, suite: Any) -> None:
        for test in _tests_of(suite):
            kind = type(test)
            for owner in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}"):
                self.members.setdefault(owner, []).append(self._name(test))
        self.originals = {event: getattr(self.result, event) for event in ("startTest", "stopTest", *OUTCOMES)}
        for event in self.originals:
            setattr(self.result, event, self._relay(event))

    def stop(self) -> None:
        for event in self.originals:
            vars(self.result).pop(event, None)

    def _relay(self, event: str) -> Callable[..., Any]:
        def relay(test: Any, *args: Any, **options: Any) -> Any:
            is_excused = False
            values = [*args, *options.values()]
            with self.journal.guard():
                is_excused = self._hear(event, test, values)
            if not is_excused:
                return self.originals[event](test, *args, **options)
            if event == "addUnexpectedSuccess":
                return self.originals["addSuccess"](test)
            return self.originals["addExpectedFailure"](test, values[-1])

        return relay

    def _hear(self, event: str, test: Any, values: list[Any]) -> bool:
        """Returns whether it is a failure to be excused."""
        if event == "startTest":
            self._begin(test)
            return False
        if event == "stopTest":
            if test is self.test and self.outcome:
                self._note()
            return False
        if event == "addSubTest" and values[-1] is None:
            return False
        outcome = OUTCOMES[event]
        detail = _describe(values) if outcome == "failed" else ""
        if type(test).__name__ == "_ErrorHolder":
            return self._hear_of_fixture(test.description, outcome, detail)
        if test is not self.test and type(test).__name__ != "_SubTest":  # Python 3.12.1 does not start a skipped test.
            self._begin(test)
        if outcome == "failed" and self.journal.is_excused(self.name):
            outcome = "excused"
        elif outcome == "failed" and type(test).__name__ == "_FailedTest":
            outcome = "broken"
        if GRAVITY.index(outcome) > GRAVITY.index(self.outcome):
            self.outcome = outcome
            self.detail = detail
        return outcome == "excused"

    def _begin(self, test: Any) -> None:
        self.test = test
        self.name = self._name(test)
        self.slot = self.journal.begin(self.name, _file_in(self.name))
        self.outcome = ""

    def _note(self) -> None:
        self.journal.note(self.name, self.outcome, _file_in(self.name), self.detail, self.slot)

    def _hear_of_fixture(self, description: str, outcome: str, detail: str) -> bool:
        """What befalls `setUpClass (module.Class)` befalls its tests, which are never started."""
        method, _, owner = description.rstrip(")").partition(" (")
        module, _, kind = (owner, "", "") if owner in sys.modules else owner.rpartition(".")
        names = ["::".join(filter(None, [self._file_of(module) or module, kind, method]))]
        if method.startswith("setUp"):
            names = self.members.get(owner, names)
        excused = [outcome == "failed" and self.journal.is_excused(name) for name in names]
        for name, is_excused in zip(names, excused):
            self.journal.note(name, "excused" if is_excused else outcome, _file_in(name), detail)
        return all(excused)

    def _name(self, test: Any) -> str:
        kind = type(test)
        if kind.__module__ == "unittest.loader":  # It stands for a module that was skipped or could not be imported.
            return self._unloaded_file(test._testMethodName, str(getattr(test, "_exception", "")))
        file = self._file_of(kind.__module__)
        if not file or not hasattr(test, "_testMethodName"):  # Such as a doctest.
            return str(test.id())
        return "::".join([file, *kind.__qualname__.split("."), test._testMethodName])

    def _file_of(self, module: str) -> str:
        """Empty unless it is in the clone."""
        if module not in self.files:
            file = self.journal.relative(getattr(sys.modules.get(module), "__file__", None) or "/")
            self.files[module] = "" if file.startswith("..") else file
        return self.files[module]

    def _unloaded_file(self, module: str, error: str) -> str:
        endings = [os.sep + module.replace(".", os.sep) + ending for ending in (".py", os.sep + "__init__.py")]
        traced = [path for path in re.findall(r'File "([^"\n]+)"', error) if path.endswith(tuple(endings))]
        importable = [os.path.abspath(folder) + ending for folder in sys.path for ending in endings]
        for path in traced + importable:
            if os.path.isfile(path):
                return self.journal.relative(path)
        return module


def _tests_of(suite: Any) -> Iterator[Any]:
    """Read from its list, since a suite that makes its tests as it goes may do that only once."""
    for member in getattr(suite, "_tests", ()):
        if hasattr(member, "_testMethodName"):
            yield member
        else:
            yield from _tests_of(member)


def _file_in(name: str) -> str:
    file = name.partition("::")[0]
    return file if file.endswith(".py") else ""


def _describe(values: list[Any]) -> str:
    if not values:
        return "It was expected to fail, and passed."
    lines = traceback.format_exception(*values[-1])
    return "".join(line for line in lines if f"{os.sep}unittest{os.sep}case.py" not in line)
