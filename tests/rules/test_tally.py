"""Counting tests from what the runners print."""

import os
import subprocess
import sys

import pytest

from supervisor.rules.tally import Tally, count

# Each is how that runner reports three tests that pass, one that fails and two that are skipped.
REPORTS = {
    "pytest": "===== 1 failed, 3 passed, 2 skipped, 7 deselected, 1 warning in 61.04s (0:01:01) =====",
    "jest": "Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 3 passed, 6 total",
    "vitest": " Test Files  1 failed (1)\n      Tests  1 failed | 3 passed | 2 skipped (6)",
    "mocha": "  3 passing (5ms)\n  2 pending\n  1 failing",
    "jasmine": "6 specs, 1 failure, 2 pending specs",
    "ava": "  ✔ a\n  ✔ b\n  ✔ c\n  ✘ [fail]: f\n  ─\n\n  1 test failed\n  2 tests skipped",
    "node": "ℹ tests 6\nℹ suites 0\nℹ pass 3\nℹ fail 1\nℹ cancelled 0\nℹ skipped 2\nℹ todo 0\nℹ duration_ms 146.9",
    "tape": "1..6\n# tests 6\n# pass  5\n# skip  2\n# fail  1",
    "tap": "# { total: 6, pass: 3, fail: 1, todo: 1, skip: 1 }",
    "bun": " 3 pass\n 2 skip\n 1 fail\nRan 6 tests across 1 file. [9.00ms]",
    "cargo": "test result: FAILED. 3 passed; 1 failed; 2 ignored; 0 measured; 5 filtered out; finished in 0.00s",
    "go, repeated without -v": (
        "=== RUN   TestA\n=== RUN   TestA/x\n--- PASS: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\n"
        + "=== RUN   TestB\n--- PASS: TestB (0.00s)\n" * 2
        + "=== RUN   TestS\n--- SKIP: TestS (0.00s)\n" * 2
        + "=== RUN   TestF\n--- FAIL: TestF (0.00s)\nFAIL\n--- FAIL: TestF (0.00s)\nFAIL"
    ),
    "maven": (
        "[ERROR] Tests run: 6, Failures: 1, Errors: 0, Skipped: 2, Time elapsed: 0.1 s <<< FAILURE! - in ATest\n"
        "[ERROR] Tests run: 6, Failures: 1, Errors: 0, Skipped: 2"
    ),
    "gradle": "6 tests completed, 1 failed, 2 skipped",
    "ctest": (
        "4/6 Test #4: s ........***Skipped   0.00 sec\n5/6 Test #5: t ........***Not Run (Disabled)   0.00 sec\n\n"
        "80% tests passed, 1 tests failed out of 5"
    ),
    "a member of a pnpm workspace": "packages/core test:       Tests  1 failed | 3 passed | 2 skipped (6)",
    "a task of Turborepo": "@a/b:test:   3 passing (5ms)\n@a/b:test:   2 pending\n@a/b:test:   1 failing",
}
SIX_TESTS = """
import unittest
class Six(unittest.TestCase):
    test_a = test_b = test_c = lambda self: None
    test_fails = lambda self: self.fail()
    test_s = test_t = lambda self: self.skipTest("not today")
"""
NO_SETUP = SIX_TESTS + "    setUpClass = classmethod(lambda cls: 1 / 0)\n"
NODE_TESTS = """
const test = require("node:test");
for (const name of "abc") test(name, () => {});
test("fails", () => { throw new Error("no") });
for (const name of "st") test.skip(name, () => {});
"""
PYTHON_RUNNERS = [["pytest"], ["pytest", "-q", "--color=yes"], ["unittest"]]


@pytest.mark.parametrize("runner", REPORTS)
def test_each_runners_report(runner):
    assert count(f"Starting\n{REPORTS[runner]}\nDone\n") == Tally(run=4, failed=1, skipped=2)


def test_runs_are_summed_whatever_their_line_endings():
    assert count("\r\n".join([*REPORTS.values()] * 2)) == (8 * len(REPORTS), 2 * len(REPORTS), 4 * len(REPORTS))


def output_of(words, name, source, folder):
    (folder / name).write_text(source)
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([*words, name], cwd=folder, env=env, capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize("runner", PYTHON_RUNNERS)
@pytest.mark.parametrize(
    ("source", "expected"),
    [(SIX_TESTS, (4, 1, 2)), ("import missing", (0, 0, 0)), (NO_SETUP, (0, 0, 0))],
    ids=["six tests", "cannot be imported", "cannot be set up"],
)
def test_pythons_real_runners(runner, source, expected, tmp_path):
    assert count(output_of([sys.executable, "-m", *runner], "test_six.py", source, tmp_path)) == expected


@pytest.mark.parametrize("reporter", ["tap", "spec"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [(NODE_TESTS, (4, 1, 2)), ("require('missing')", (0, 0, 0))],
    ids=["six", "cannot be loaded"],
)
def test_nodes_real_runner(reporter, source, expected, tmp_path):
    words = ["node", "--test", f"--test-reporter={reporter}"]
    assert count(output_of(words, "six.test.js", source, tmp_path)) == expected


@pytest.mark.parametrize(
    "output",
    [
        "",
        "sh: 1: pytestt: not found\n",
        "We saw 3 passed in 2s of it\n",
        "ok  \tshop\t0.1s\n",
        "9" * 9999 + " passed in 1s",
    ],
    ids=["nothing", "no runner", "prose", "go without -v", "a number past all reason"],
)
def test_output_with_no_summary_has_no_count(output):
    assert count(output) is None
