"""A pytest plug-in. It is registered by hand, since an option or a variable would reach the tests' own pytests."""

from __future__ import annotations

import os

import pluggy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator
    from typing import Any

    from supervisor.host.runner_reports.hooks.journal import Journal

    Wrapper = Generator[None, Any, None]

EXCUSE = "the user has accepted this failure"
GRAVITY = ("", "passed", "skipped", "excused", "failed")
hook = pluggy.HookimplMarker("pytest")


def attach(module: Any, journal: Journal) -> None:
    original = module.get_config

    def get_config(*args: Any, **options: Any) -> Any:
        config = original(*args, **options)
        try:
            _join(config, journal)
        except Exception:
            pass
        return config

    module.get_config = get_config


def _join(config: Any, journal: Journal) -> None:
    if journal.claim("pytest"):
        config.add_cleanup(journal.release)
        config.pluginmanager.register(Judge(config, journal, is_outermost=True))
        config.pluginmanager.register(Recorder(journal))
    elif "PYTEST_XDIST_WORKER" in os.environ:
        journal.leave_path()
        config.pluginmanager.register(Judge(config, journal, is_outermost=False))


class Judge:
    """Names each report, and excuses failures. It works where the tests run, which under xdist is in a worker."""

    def __init__(self, config: Any, journal: Journal, is_outermost: bool) -> None:
        self.config = config
        self.journal = journal
        self.is_outermost = is_outermost
        self.files: dict[str, str] = {}

    def _label(self, report: Any, node: Any) -> bool:
        """Returns whether it is a failure to be excused."""
        if not (self.is_outermost or getattr(self.config, "workerinput", {}).get("rig")):
            return False
        path = str(getattr(node, "path", None) or node.fspath)
        if path not in self.files:
            self.files[path] = self.journal.relative(path)
        _, separator, rest = node.nodeid.partition("::")
        report.rig_file = self.files[path]
        report.rig_name = report.rig_file + separator + rest
        if not (report.failed and self.journal.is_excused(report.rig_name)):
            return False
        report.rig_excused = str(report.longrepr)
        return True

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any) -> Wrapper:
        made = yield
        if made.excinfo:
            return
        report = made.get_result()
        with self.journal.guard():
            if self._label(report, item):
                report.outcome = "skipped"
                report.wasxfail = EXCUSE

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        made = yield
        if made.excinfo:
            self._blame_conftest(made.excinfo[1])
            return
        report = made.get_result()
        with self.journal.guard():
            if self._label(report, collector):
                report.outcome = "skipped"
                report.longrepr = (report.rig_file, 1, EXCUSE)

    @hook(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Wrapper:
        loaded = yield
        if loaded.excinfo:
            self._blame_conftest(loaded.excinfo[1])

    def _blame_conftest(self, error: Any) -> None:
        with self.journal.guard():
            if self.is_outermost and type(error).__name__ == "ConftestImportFailure":
                file = self.journal.relative(error.path)
                self.journal.note(file, "broken", file, str(error))


class Test:
    def __init__(self, journal: Journal, report: Any) -> None:
        self.name, self.file = _names(report)
        self.slot = journal.begin(self.name, self.file)
        self.outcome = ""
        self.detail = ""


class Recorder:
    """Writes down the reports as pytest counts them, after every plug-in has had its say."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.running: dict[tuple[str, int], Test] = {}

    @hook(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        with self.journal.guard():
            node.workerinput["rig"] = True

    @hook(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        with self.journal.guard():
            self.journal.rejoin_path()

    def pytest_collectreport(self, report: Any) -> None:
        with self.journal.guard():
            if not report.passed:
                name, file = _names(report)
                self.journal.note(name, "broken" if report.failed else _outcome(report), file, _detail(report))

    @hook(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        with self.journal.guard():
            self._record(report)

    def _record(self, report: Any) -> None:
        key = (report.nodeid, id(getattr(report, "node", None)))
        if key not in self.running:
            self.running[key] = Test(self.journal, report)
        test = self.running[key]
        outcome = _outcome(report)
        if report.when == "setup" or report.outcome == "rerun":  # Of several attempts, the last counts.
            test.outcome = ""
        if GRAVITY.index(outcome) > GRAVITY.index(test.outcome):
            test.outcome = outcome
            test.detail = _detail(report)
        has_ended = report.when not in ("setup", "call")  # A worker's crash is in none of the three phases.
        if test.outcome == "failed" or (has_ended and report.outcome != "rerun"):
            self.journal.note(test.name, test.outcome or "skipped", test.file, test.detail, test.slot)
        if has_ended and test.outcome:
            del self.running[key]


def _names(report: Any) -> tuple[str, str]:
    file = report.nodeid.partition("::")[0]
    return getattr(report, "rig_name", report.nodeid), getattr(report, "rig_file", file)


def _outcome(report: Any) -> str:
    """Empty if this report does not decide it."""
    if report.failed:
        return "failed"
    if hasattr(report, "rig_excused"):
        return "excused"
    if hasattr(report, "context"):  # A subtest.
        return ""
    if report.skipped or hasattr(report, "wasxfail"):
        return "skipped"
    return "passed" if report.passed and report.when == "call" else ""


def _detail(report: Any) -> str:
    return str(report.longrepr) if report.failed else getattr(report, "rig_excused", "")
