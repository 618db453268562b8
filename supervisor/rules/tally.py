"""How many tests a check ran, read from the summaries that test runners print."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from supervisor.model.text import clean

LONGEST_LINE = 300  # No summary is longer, and the cut limits the work that a pattern can do on one line.
NUMBER = r"\d{1,9}"


class Tally(NamedTuple):
    run: int  # Those that passed and those that failed.
    failed: int
    skipped: int


def count(output: str) -> Tally | None:
    """Sum the summaries in a check's output. None if it has none."""
    lines = (line[:LONGEST_LINE].rstrip() for line in clean(output).split("\n"))
    text = "\n".join(line for line in lines if line) + "\n"
    text = WORKSPACE_PREFIX.sub("", text)
    return total([tally for runner in _RUNNERS for tally in runner(text)])


def total(tallies: Iterable[Tally | None]) -> Tally | None:
    known = [tally for tally in tallies if tally]
    if not known:
        return None
    return Tally(*(sum(column) for column in zip(*known, strict=True)))


# What pnpm, Turborepo and `yarn workspaces foreach` put before each line of a member's output.
WORKSPACE_PREFIX = re.compile(r"^(?:[\w@./-]+[ :]test[\w:-]*|(?:➤ YN0000: )?\[[\w@./-]+\]): ", re.M)


def _find(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Find the matches that are made of complete lines."""
    return re.finditer(f"^(?:{pattern})$", text, re.M)


def _reports(summary: str, text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each summary, with what was printed since the one before."""
    start = 0
    for match in _find(summary, text):
        yield text[start : match.start()], match
        start = match.end()


def _numbers_first(text: str) -> Counter[str]:
    """Read `3 passed, 1 failed`."""
    counts: Counter[str] = Counter()
    for number, word in re.findall(rf"\b({NUMBER}) ([a-z]+)", text):
        counts[word] += int(number)
    return counts


def _words_first(text: str) -> Counter[str]:
    """Read `failures=1, skipped=2`, `Failures: 1` or `pass 3`."""
    pairs = re.findall(rf"\b((?:expected )?[a-z]+)[=: ] *({NUMBER})", text.lower())
    return Counter({word: int(number) for word, number in pairs})


def _pytest(text: str) -> Iterator[Tally]:
    """Read `=== 3 passed, 1 failed in 0.12s ===`."""
    outcome = rf"{NUMBER} (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)"
    outcomes = rf"{outcome}(?:, {outcome})*|no tests ran"
    for match in _find(rf"(?:=+ )?({outcomes}) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?", text):
        # An error is in collection or in a fixture, so it is no test that ran.
        counts = _numbers_first(match[1])
        passed = counts["passed"] + counts["xpassed"] + counts["xfailed"]
        yield Tally(passed + counts["failed"], counts["failed"], counts["skipped"])


def _unittest(text: str) -> Iterator[Tally]:
    """Read `Ran 3 tests in 0.1s` and then `FAILED (failures=1)`."""
    for report, match in _reports(rf"Ran ({NUMBER}) tests? in [\d.]+s\n(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?", text):
        # A module that cannot be imported is in both the total and the errors. A class's setup is only in the errors.
        unloaded = len(list(_find(r"ERROR: \S+ \(unittest\.loader\._FailedTest.*", report)))
        fixtures = len(list(_find(r"ERROR: (?:setUp|tearDown)(?:Class|Module) \(.*", report)))
        counts = _words_first(match[2] or "")
        run = max(0, int(match[1]) - counts["skipped"] - unloaded)
        failed = counts["failures"] + counts["errors"] + counts["successes"] - unloaded - fixtures
        yield Tally(run, max(0, min(run, failed)), counts["skipped"])


def _jest_and_vitest(text: str) -> Iterator[Tally]:
    """Read `Tests: 1 failed, 2 passed, 3 total` or `Tests  2 passed (2)`."""
    for match in _find(rf"Tests: +((?:{NUMBER} \w+, )*{NUMBER} total)| +Tests  (.* \({NUMBER}\)|no tests)", text):
        counts = _numbers_first(match[1] or match[2])
        passed = counts["passed"] + counts["expected"]
        yield Tally(passed + counts["failed"], counts["failed"], counts["skipped"] + counts["todo"])


def _mocha(text: str) -> Iterator[Tally]:
    """Read `2 passing (5ms)` and then `1 failing`."""
    for match in _find(rf" *{NUMBER} passing \(\w+\)(?:\n *{NUMBER} (?:pending|failing)){{0,2}}", text):
        counts = _numbers_first(match[0])
        yield Tally(counts["passing"] + counts["failing"], counts["failing"], counts["pending"])


def _ava(text: str) -> Iterator[Tally]:
    """Read `2 tests passed` and the lines like it."""
    outcome = rf"  ({NUMBER}) (?:tests? (passed|failed|skipped|todo)|known failures?)"
    for report, match in _reports(rf"{outcome}(?:\n{outcome}){{0,4}}", text):
        counts = Counter({word or "known": int(number) for number, word in re.findall(outcome, match[0])})
        # Once a test has failed, the summary leaves out those that passed.
        passed = counts["passed"] or len(list(_find("  ✔ .*", report)))
        yield Tally(passed + counts["known"] + counts["failed"], counts["failed"], counts["skipped"] + counts["todo"])


def _jasmine(text: str) -> Iterator[Tally]:
    """Read `3 specs, 1 failure, 1 pending spec`."""
    for match in _find(rf"({NUMBER}) specs?, ({NUMBER}) failures?(?:, ({NUMBER}) pending specs?)?", text):
        pending = int(match[3] or 0)
        yield Tally(max(0, int(match[1]) - pending), int(match[2]), pending)


def _node_and_tape(text: str) -> Iterator[Tally]:
    """Read `# tests 3`, `# pass 2` and the lines like them."""
    for report, match in _reports(rf"[#ℹ] tests {NUMBER}(?:\n[#ℹ] (?!tests)[a-z]+ +{NUMBER}){{1,7}}", text):
        # Node shows a file that it cannot load as a failed test with the file's name.
        unloaded = len({line[1] for line in _find(r"(?:not ok \d+ -|✖) (\S+\.[cm]?[jt]s)(?: \([\d.]+ms\))?", report)})
        counts = _words_first(match[0])
        skipped = counts["skipped"] + counts["skip"] + counts["todo"]
        failed = counts["fail"] + counts["cancelled"]
        unloaded = min(unloaded, failed)
        yield Tally(max(0, counts["tests"] - skipped - unloaded), failed - unloaded, skipped)


def _tap(text: str) -> Iterator[Tally]:
    """Read `# { total: 3, pass: 2, fail: 1 }`."""
    for match in _find(rf"# \{{ total: {NUMBER}(?:, \w+: {NUMBER})* \}}", text):
        counts = _words_first(match[0])
        yield Tally(counts["pass"] + counts["fail"], counts["fail"], counts["skip"] + counts["todo"])


def _bun(text: str) -> Iterator[Tally]:
    """Read `2 pass` and then `1 fail`."""
    for match in _find(
        rf" *{NUMBER} pass(?:\n *{NUMBER} [a-z ]+){{0,3}}\n *{NUMBER} fail(?:\n *{NUMBER} errors?)?", text
    ):
        counts = _numbers_first(match[0])
        failed = max(0, counts["fail"] - counts["error"] - counts["errors"])
        yield Tally(counts["pass"] + failed, failed, counts["skip"] + counts["todo"])


def _cargo(text: str) -> Iterator[Tally]:
    """Read `test result: ok. 2 passed; 0 failed; ...`."""
    for match in _find(rf"test result: (?:ok|FAILED)\. ({NUMBER} passed; .*)", text):
        counts = _numbers_first(match[1])
        yield Tally(counts["passed"] + counts["failed"], counts["failed"], counts["ignored"])


def _go(text: str) -> Iterator[Tally]:
    """Count lines such as `--- PASS: TestCart (0.00s)`.

    Go has no summary, and names every test only under `-v`. A run without that is not counted.
    """
    started: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for match in _find(r"=== RUN +(\S+)|--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)", text):
        start, outcome, name = match.groups()
        if start:
            started[start] += 1
        elif started[name]:
            started[name] -= 1
            counts[outcome] += 1
    if counts:
        yield Tally(counts["PASS"] + counts["FAIL"], counts["FAIL"], counts["SKIP"])


def _maven(text: str) -> Iterator[Tally]:
    """Read `Tests run: 3, Failures: 1, Errors: 0, Skipped: 0`."""
    # The line for each class goes on with the time that it took, and is left out.
    totals = rf"Tests run: {NUMBER}, Failures: {NUMBER}, Errors: {NUMBER}, Skipped: {NUMBER}(?:, Flakes: {NUMBER})?"
    for match in _find(rf"(?:\[[A-Z]+\] )?{totals}", text):
        counts = _words_first(match[0])
        yield Tally(max(0, counts["run"] - counts["skipped"]), counts["failures"] + counts["errors"], counts["skipped"])


def _gradle(text: str) -> Iterator[Tally]:
    """Read `3 tests completed, 1 failed`. Gradle prints that only when a test has failed."""
    for match in _find(rf"{NUMBER} tests? completed, {NUMBER} failed(?:, {NUMBER} skipped)?", text):
        counts = _numbers_first(match[0])
        yield Tally(max(0, counts["test"] + counts["tests"] - counts["skipped"]), counts["failed"], counts["skipped"])


def _ctest(text: str) -> Iterator[Tally]:
    """Read `67% tests passed, 1 tests failed out of 3`."""
    for report, match in _reports(rf"\d+% tests passed(?:, ({NUMBER}) tests? failed)? out of ({NUMBER})", text):
        # The total takes in the skipped tests, but not the disabled ones.
        counts = Counter(
            line[1] for line in _find(r" *\d+/\d+ Test +#.*\*\*\*(Skipped|Not Run \(Disabled\)).*", report)
        )
        yield Tally(max(0, int(match[2]) - counts["Skipped"]), int(match[1] or 0), counts.total())


_RUNNERS: tuple[Callable[[str], Iterator[Tally]], ...] = (
    *(_pytest, _unittest, _jest_and_vitest, _mocha, _ava, _jasmine, _node_and_tape, _tap, _bun),
    *(_cargo, _go, _maven, _gradle, _ctest),
)
