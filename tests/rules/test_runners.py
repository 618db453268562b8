"""Reading runners' output, in the cases that a tiny project does not readily show."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.model.reports import Outcome, Result
from supervisor.rules.runners import journal, naming, printed


class Project:
    has_crates = True
    go_modules = ("shop",)

    def find(self, path, near=""):
        return path

    def source_of(self, program, source):
        return source

    def mentions(self, pattern):
        return False


def read(output):
    found = printed.read(output, Project(), is_shared=False)
    return [(result.name, result.outcome) for _, result in found]


HEADER = "     Running tests/it.rs (target/debug/deps/it-0123456789abcdef)\n"


def summary(passed, failed=0):
    return f"test result: ok. {passed} passed; {failed} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0s\n"


CASES = {
    "cargo, with the tests' own output between": (
        HEADER
        + "running 2 tests\ntest a ... ok\nFAILED\ntest b ... hello\nok\nfailures:\nfailures:\n    a\n"
        + summary(1, 1),
        [("tests/it.rs::a", "failed"), ("tests/it.rs::b", "passed")],
    ),
    "cargo, with trybuild's lines": (
        HEADER + "running 1 test\ntest tests/ui/x.rs ... ok\ntest ui ... ok\n" + summary(1),
        [("tests/it.rs::ui", "passed")],
    ),
    "cargo, crashing": (
        HEADER + "running 2 tests\ntest a ... ok\nerror: test failed, to rerun pass `--test it`\n",
        [("tests/it.rs::a", "passed"), ("tests/it.rs", "broken")],
    ),
    "cargo, with its streams out of step": (HEADER + "running 1 test\n" + HEADER + "test a ... ok\n" + summary(1), []),
    "cargo's doctests, in two batches": (
        "   Doc-tests shop\nrunning 1 test\ntest src/lib.rs - Cart::add (line 7) - compile ... ok\n"
        + summary(1)
        + "running 1 test\ntest src/lib.rs - (line 1) ... ok\n"
        + summary(1),
        [("src/lib.rs::doc::Cart::add", "passed"), ("src/lib.rs::doc", "passed")],
    ),
    "go, ended by a test and repeated": (
        "=== RUN   TestA\n=== PAUSE TestA\n=== RUN   TestB\nexit status 1\nFAIL\tshop\t0.1s\nFAIL\tshop\t0.1s\n",
        [("shop::TestB", "failed")],
    ),
    "go, failing before any test": ("panic: no\nFAIL\tshop/cart\t0.1s\n", [("shop/cart", "broken")]),
    "go, without -v": ("--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s\n", []),
    "go, of another module": ("=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \tshopping\t0.1s\n", []),
    "go, after a long open line": (
        f"=== RUN   TestA\n{'x' * 9000}--- PASS: TestA (0.00s)\nok  \tshop\t(cached)\n",
        [("shop::TestA", "passed")],
    ),
    "tape": (
        "TAP version 13\n# sum\nok 1 is two\nnot ok 2 is \\# three\n  ---\n  ok 3 no\n  ...\n\n1..2\n# tests 2\n",
        [("sum::is two", "passed"), ("sum::is # three", "failed")],
    ),
    "bats, twice": (
        "1..2\nnot ok 1 a\n# why\nok 2 b # skip later\n1..1\nok 1 c in 5ms # in 5 ms\n",
        [("a", "failed"), ("b", "skipped"), ("c in 5ms", "passed")],
    ),
    "TAP that falls short of its plan": ("1..3\nok 1 - a\nok 2 - b\n", []),
    "members of a workspace, side by side, in colour": (
        "a test: 1..1\r\n@x/b:test: 1..1\r\n@x/b:test: \x1b[31mnot ok\x1b[0m 1 - b\r\na test: ok 1 - a\r\n",
        [("a", "passed"), ("b", "failed")],
    ),
    "Node's spec, after a linter": (
        "✖ 3 problems\n▶ cart\n  ✔ adds (1ms)\n  ⚠ later (1ms) # TODO\n✖ cart (2ms)\nℹ tests 2\nℹ suites 1\n",
        [("cart::adds", "passed"), ("cart::later", "skipped"), ("cart", "failed")],
    ),
    "Node's spec, with a test too many": ("✔ a (1ms)\n✔ printed (1ms)\nℹ tests 1\nℹ suites 0\n", []),
}


@pytest.mark.parametrize("case", CASES)
def test_output_is_read(case):
    output, wanted = CASES[case]
    assert read(output) == wanted


LINES = sorted({line for output, _ in CASES.values() for line in output.split("\n") if len(line) < 200})
RULES = naming.rules(["/work/shop"], ["/tmp/rig-check-1"])


@given(st.lists(st.sampled_from(LINES) | st.sampled_from(LINES).map("    ".__add__) | st.text(max_size=9), max_size=30))
@pytest.mark.slow
def test_any_output_gives_results_that_can_be_shown(lines):
    found = printed.read("\n".join(lines), Project(), is_shared=False)
    for result in naming.tidy((result for _, result in found), RULES):
        assert result.name
        assert "\n" not in result.name


def test_a_journal_keeps_each_slots_last_line_and_passes_over_garbage():
    garbage = [
        b"[" * 100_000,
        b"\xff",
        b'{"a": 1}',
        b'[2, "other", "b", "passed", "", ""]',
        b'[3, "jest", "b", [], "", ""]',
    ]
    lines = [b'[1, "jest", "a", "failed", "", "x"]', *garbage, b'[1, "jest", "a", "passed", "a.js", ""]', b'[4, "jes']
    assert journal.read(b"\n".join(lines)) == [("jest", Result("a", Outcome.PASSED, "a.js"))]


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("a[/work/shop/data/x]", "a[data/x]"),
        ("a[/work/shopping]", "a[/work/shopping]"),
        ("a[/tmp/rig-check-1/pytest-of-me/pytest-12/x]", "a[<tmp>/pytest-0/x]"),
        ("TestA[0xc000012345]", "TestA[0x]"),
        ("a[0xffffffffffffffff]", "a[0xffffffffffffffff]"),
        ("a\n\x1b\ud800", "a   "),
        ("a[" + "x" * 5000 + "]", "a[" + "x" * 998 + "...]"),
    ],
    ids=range(7),
)
def test_a_name_is_made_steady(name, wanted):
    assert naming.steady(name, RULES) == wanted


def test_a_result_names_no_file_outside_the_clone_and_has_a_short_detail():
    (result,) = naming.tidy([Result("a", Outcome.FAILED, "../a.py", "first" + "x" * 9000 + "last")], RULES)
    assert result.file == ""
    assert len(result.detail) == naming.LONGEST_DETAIL
    assert result.detail.startswith("first")
    assert result.detail.endswith("last")
