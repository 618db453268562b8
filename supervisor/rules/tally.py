"""How many tests a check ran, read from the summaries that test runners print."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from supervisor.model.text import clean

LONGEST_LINE = 300  # No summary is longer, and the cut bounds the work that a pattern can do on one line.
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
    """Matches that begin and end with a line."""
    return re.finditer(f"^(?:{pattern})$", text, re.M)


def _reports(summary: str, text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each summary, with what was printed since the one before."""
    start = 0
    for match in _find(summary, text):
        yield text[start : match.start()], match
        start = match.end()


def _numbers_first(text: str) -> Counter[str]:
    """Read `3 passed, 1 failed`."""
    found: Counter[str] = Counter()
    for number, word in re.findall(rf"\b({NUMBER}) ([a-z]+)", text):
        found[word] += int(number)
    return found


def _words_first(text: str) -> Counter[str]:
    """Read `failures=1, skipped=2`, `Failures: 1` or `pass 3`."""
    pairs = re.findall(rf"\b((?:expected )?[a-z]+)[=: ] *({NUMBER})", text.lower())
    return Counter({word: int(number) for word, number in pairs})


def _pytest(text: str) -> Iterator[Tally]:
    outcome = rf"{NUMBER} (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)"
    outcomes = rf"{outcome}(?:, {outcome})*|no tests ran"
    for match in _find(rf"(?:=+ )?({outcomes}) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?", text):
        # An error is in collection or in a fixture, so it is no test that ran.
        found = _numbers_first(match[1])
        passed = found["passed"] + found["xpassed"] + found["xfailed"]
        yield Tally(passed + found["failed"], found["failed"], found["skipped"])


def _unittest(text: str) -> Iterator[Tally]:
    for report, match in _reports(rf"Ran ({NUMBER}) tests? in [\d.]+s\n(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?", text):
        # A module that cannot be imported is in both the total and the errors. A class's set-up is only in the errors.
        unloaded = len(list(_find(r"ERROR: \S+ \(unittest\.loader\._FailedTest.*", report)))
        fixtures = len(list(_find(r"ERROR: (?:setUp|tearDown)(?:Class|Module) \(.*", report)))
        found = _words_first(match[2] or "")
        run = max(0, int(match[1]) - found["skipped"] - unloaded)
        failed = found["failures"] + found["errors"] + found["successes"] - unloaded - fixtures
        yield Tally(run, max(0, min(run, failed)), found["skipped"])


def _jest_and_vitest(text: str) -> Iterator[Tally]:
    for match in _find(rf"Tests: +((?:{NUMBER} \w+, )*{NUMBER} total)| +Tests  (.* \({NUMBER}\)|no tests)", text):
        found = _numbers_first(match[1] or match[2])
        passed = found["passed"] + found["expected"]
        yield Tally(passed + found["failed"], found["failed"], found["skipped"] + found["todo"])


def _mocha(text: str) -> Iterator[Tally]:
    for match in _find(rf" *{NUMBER} passing \(\w+\)(?:\n *{NUMBER} (?:pending|failing)){{0,2}}", text):
        found = _numbers_first(match[0])
        yield Tally(found["passing"] + found["failing"], found["failing"], found["pending"])


def _ava(text: str) -> Iterator[Tally]:
    outcome = rf"  ({NUMBER}) (?:tests? (passed|failed|skipped|todo)|known failures?)"
    for report, match in _reports(rf"{outcome}(?:\n{outcome}){{0,4}}", text):
        found = Counter({word or "known": int(number) for number, word in re.findall(outcome, match[0])})
        # Once a test has failed, the summary leaves out those that passed.
        passed = found["passed"] or len(list(_find("  ✔ .*", report)))
        yield Tally(passed + found["known"] + found["failed"], found["failed"], found["skipped"] + found["todo"])


def _jasmine(text: str) -> Iterator[Tally]:
    for match in _find(rf"({NUMBER}) specs?, ({NUMBER}) failures?(?:, ({NUMBER}) pending specs?)?", text):
        pending = int(match[3] or 0)
        yield Tally(max(0, int(match[1]) - pending), int(match[2]), pending)


def _node_and_tape(text: str) -> Iterator[Tally]:
    for report, match in _reports(rf"[#ℹ] tests {NUMBER}(?:\n[#ℹ] (?!tests)[a-z]+ +{NUMBER}){{1,7}}", text):
        # Node shows a file that it cannot load as a failed test with the file's name.
        unloaded = len({line[1] for line in _find(r"(?:not ok \d+ -|✖) (\S+\.[cm]?[jt]s)(?: \([\d.]+ms\))?", report)})
        found = _words_first(match[0])
        skipped = found["skipped"] + found["skip"] + found["todo"]
        failed = found["fail"] + found["cancelled"]
        unloaded = min(unloaded, failed)
        yield Tally(max(0, found["tests"] - skipped - unloaded), failed - unloaded, skipped)


def _tap(text: str) -> Iterator[Tally]:
    for match in _find(rf"# \{{ total: {NUMBER}(?:, \w+: {NUMBER})* \}}", text):
        found = _words_first(match[0])
        yield Tally(found["pass"] + found["fail"], found["fail"], found["skip"] + found["todo"])


def _bun(text: str) -> Iterator[Tally]:
    for match in _find(
        rf" *{NUMBER} pass(?:\n *{NUMBER} [a-z ]+){{0,3}}\n *{NUMBER} fail(?:\n *{NUMBER} errors?)?", text
    ):
        found = _numbers_first(match[0])
        failed = max(0, found["fail"] - found["error"] - found["errors"])
        yield Tally(found["pass"] + failed, failed, found["skip"] + found["todo"])


def _cargo(text: str) -> Iterator[Tally]:
    for match in _find(rf"test result: (?:ok|FAILED)\. ({NUMBER} passed; .*)", text):
        found = _numbers_first(match[1])
        yield Tally(found["passed"] + found["failed"], found["failed"], found["ignored"])


def _go(text: str) -> Iterator[Tally]:
    """Go has no summary, and names every test only under `-v`. A run without that is not counted."""
    started: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for match in _find(r"=== RUN +(\S+)|--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)", text):
        start, outcome, name = match.groups()
        if start:
            started[start] += 1
        elif started[name]:
            started[name] -= 1
            found[outcome] += 1
    if found:
        yield Tally(found["PASS"] + found["FAIL"], found["FAIL"], found["SKIP"])


def _maven(text: str) -> Iterator[Tally]:
    # The line for each class goes on with the time that it took, and is left out.
    totals = rf"Tests run: {NUMBER}, Failures: {NUMBER}, Errors: {NUMBER}, Skipped: {NUMBER}(?:, Flakes: {NUMBER})?"
    for match in _find(rf"(?:\[[A-Z]+\] )?{totals}", text):
        found = _words_first(match[0])
        yield Tally(max(0, found["run"] - found["skipped"]), found["failures"] + found["errors"], found["skipped"])


def _gradle(text: str) -> Iterator[Tally]:
    """Gradle sums up only when a test has failed."""
    for match in _find(rf"{NUMBER} tests? completed, {NUMBER} failed(?:, {NUMBER} skipped)?", text):
        found = _numbers_first(match[0])
        yield Tally(max(0, found["test"] + found["tests"] - found["skipped"]), found["failed"], found["skipped"])


def _ctest(text: str) -> Iterator[Tally]:
    for report, match in _reports(rf"\d+% tests passed(?:, ({NUMBER}) tests? failed)? out of ({NUMBER})", text):
        # The total takes in the skipped tests, but not the disabled ones.
        found = Counter(line[1] for line in _find(r" *\d+/\d+ Test +#.*\*\*\*(Skipped|Not Run \(Disabled\)).*", report))
        yield Tally(max(0, int(match[2]) - found["Skipped"]), int(match[1] or 0), found.total())


_RUNNERS: tuple[Callable[[str], Iterator[Tally]], ...] = (
    *(_pytest, _unittest, _jest_and_vitest, _mocha, _ava, _jasmine, _node_and_tape, _tap, _bun),
    *(_cargo, _go, _maven, _gradle, _ctest),
)
