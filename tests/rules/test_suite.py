import json

import pytest

from supervisor.model.reports import Outcome, Report, Result
from supervisor.rules.suite import acceptance, comparison, files, inline, makefiles
from supervisor.rules.suite.edits import Edits

PATH = "tests/test_calc.py"
TESTS = """from calc import add, mul


def same(got, want):
    assert got == want


def test_add():
    total = add(2, 3)
    assert total == 5
    assert add(0, 0) == 0


def test_mul():
    same(mul(2, 3), 6)
"""


def edited(old, new):
    assert old in TESTS
    return Edits({PATH: TESTS}, {PATH: TESTS.replace(old, new)})


def report(*passed, skipped=(), failed=()):
    outcomes = {Outcome.PASSED: passed, Outcome.SKIPPED: skipped, Outcome.FAILED: failed}
    results = [Result(f"{PATH}::{name}", outcome, PATH) for outcome, names in outcomes.items() for name in names]
    return Report(("pytest",), tuple(results))


@pytest.mark.parametrize(
    "path",
    [
        *("tests/data/a.json", "pkg/a_test.go", "src/a.spec.ts", "src/__snapshots__/a.snap", "conftest.py"),
        *("src/CartTest.java", "packages/core/spec/a.js", "testdata/in.txt", "tests/data/requirements.txt"),
    ],
)
def test_tests_and_what_they_load_are_known_by_their_paths(path):
    assert files.is_test(path)


@pytest.mark.parametrize(
    "path",
    [
        *("src/contest.py", "src/latest.js", "app/spec/load.py", ".github/workflows/test.yml", "docs/tests.md"),
        *("requirements/tests.txt", "test-requirements.txt", "tests/requirements.in", "tests/README.md"),
    ],
)
def test_what_only_has_a_name_like_a_test_is_none(path):
    assert not files.is_test(path)


def test_a_script_counts_only_if_the_check_runs_it():
    tracked = {"check.sh", "ci/more.py", "calc.py"}
    assert files.scripts_run_by(["sh ./check.sh && A=1 python3 -u ci/more.py calc.py"], tracked) == tracked - {
        "calc.py"
    }


def test_only_the_test_settings_of_a_manifest_are_put_back():
    old = '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n'
    new = '[project]\ndependencies = ["six"]\n[tool.pytest.ini_options]\naddopts = "-k none"\n'
    made = files.with_settings_of("pyproject.toml", old, new)
    assert "six" in made
    assert '"-q"' in made
    assert "none" not in made


def test_a_test_script_is_put_back_with_the_scripts_that_it_calls():
    old = {"scripts": {"test": "npm run unit", "unit": "jest", "build": "tsc"}}
    new = {"scripts": {"test": "npm run unit", "unit": "true", "build": "vite"}, "jest": {"testMatch": []}}
    made = json.loads(files.with_settings_of("package.json", json.dumps(old), json.dumps(new)))
    assert made == {"scripts": {"test": "npm run unit", "unit": "jest", "build": "vite"}}


def test_a_file_of_rust_gets_the_old_tests_and_keeps_the_new_code():
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() { assert_eq!(one(), 1); }\n}\n"
    old = "pub fn one() -> u8 { 1 }\n\n" + tests
    made = inline.with_tests_of("src/lib.rs", old, old.replace("1", "2"))
    assert "{ 2 }" in made
    assert "one(), 1" in made
    assert "one(), 2" not in made


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("test_add", "test_sum"),
        ("add(2, 3)", "add(2,3)  # Small."),
        ("== 0\n", "== 0\n    assert add(1, 1) == 2\n"),
        ("\n", "\r\n"),
    ],
)
def test_a_test_that_is_renamed_tidied_or_added_to_is_not_replaced(old, new):
    found = edited(old, new)
    assert not (found.replaced)
    assert not (found.undermined)
    assert not (found.hollowed)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("== 5", "> 0"),
        ("    assert total", "    total = 5\n    assert total"),
        ("    assert total", "    if total != 5: return\n    assert total"),
    ],
)
def test_a_test_that_is_changed_or_disarmed_is_replaced(old, new):
    assert [test.name for test in edited(old, new).replaced] == ["test_add"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("got == want", "got <= want"),
        ("from calc import", "from fake import"),
        ("def same", "import calc\ncalc.add = max\ndef same"),
    ],
)
def test_a_change_to_what_tests_rely_on_undermines_their_file(old, new):
    assert list(edited(old, new).undermined) == [PATH]


def test_a_test_that_returns_first_is_hollow():
    assert edited("    total =", "    return\n    total =").hollowed == [f"{PATH}::test_add"]


def test_a_test_that_has_only_lost_an_assertion_is_thinned():
    lost = edited("    assert total == 5\n", "")
    changed = edited("== 5", "== 6")
    assert lost.is_thinned(lost.replaced[0])
    assert not changed.is_thinned(changed.replaced[0])


def loss(edits, after, failing=()):
    failing = [f"{PATH}::{name}" for name in failing]
    return comparison.Loss(report("test_add", "test_mul"), after, edits, [PATH], failing)


def test_a_renamed_test_is_no_loss():
    assert loss(edited("test_add", "test_sum"), report("test_sum", "test_mul")).removed == []


@pytest.mark.parametrize(
    ("body", "is_lost"), [("add(2, 3)", False), ("pass", True), ("return\n        add(2, 3)", True)]
)
def test_a_test_that_only_makes_a_call_can_move_into_a_class_if_it_still_makes_it(body, is_lost):
    moved = f"class Sums:\n    def test_add(self):\n        {body}\n"
    edits = Edits({PATH: "def test_add():\n    add(2, 3)\n"}, {PATH: moved})
    assert bool(loss(edits, report("Sums::test_add", "test_mul")).removed) == is_lost


def test_a_skipped_test_is_a_loss_whatever_is_added():
    found = loss(Edits({}, {}), report("test_mul", "test_more", skipped=["test_add"]))
    assert found.skipped == {f"{PATH}::test_add"}


def test_nothing_takes_the_place_of_a_test_that_still_stands_but_does_not_run():
    found = loss(
        edited("def test_mul", "def test_more():\n    assert add(1, 1)\n\n\ndef test_mul"),
        report("test_mul", "test_more"),
    )
    assert found.removed == [f"{PATH}::test_add"]


def test_many_failures_are_named_by_their_file():
    assert comparison.to_accept(report(failed=["test_a[1]", "test_a[2]"]), ()) == [f"{PATH}::test_a"]
    assert comparison.to_accept(report(failed=[f"test_{n}" for n in range(30)]), ()) == [PATH]


FAILING = ["a.py::test_total", "b.py::test_total", "b.py::test_tax"]
ALL = "ACCEPT: a.py::test_total, `b.py::test_total`\n- **Accept:** test_tax\n"


@pytest.mark.parametrize(
    ("summary", "problem"),
    [
        (ALL + "QUOTE: “Round each line,”", ""),
        (ALL + "QUOTE: cents", ""),
        (
            "ACCEPT: test_total, test_tax\nQUOTE: round each line",
            "you have not accepted a.py::test_total, b.py::test_total",
        ),
        (ALL, "you have not quoted"),
        (ALL + "QUOTE: round each", "too short"),
        (ALL + "QUOTE: ound each line", "does not say"),
        (acceptance.form(FAILING), "does not say"),
    ],
)
def test_an_acceptance_names_each_test_and_quotes_the_request(summary, problem):
    found = acceptance.problem(acceptance.read(summary), FAILING, ["Please round\neach line to the cent.", "Cents"])
    assert problem in found
    assert bool(found) == bool(problem)


MAKEFILE = "RUN = pytest\nOUT = out\nall: build\nbuild:\n\tcc a.c\ntest: build\n\t$(RUN)\nclean:\n\trm -r $(OUT)\n"


def test_only_the_rules_and_variables_that_the_check_comes_to_are_its_part_of_a_makefile():
    assert makefiles.part_run_by(MAKEFILE, ["make test"]) == "RUN = pytest\nbuild:\n\tcc a.c\ntest: build\n\t$(RUN)\n"
    assert makefiles.part_run_by(MAKEFILE, ["make"]) == "all: build\nbuild:\n\tcc a.c\n"


@pytest.mark.parametrize("added", ["", ".IGNORE:\n", "test:\n\ttrue\n", "RUN = true\n"])
def test_a_makefile_is_put_back_apart_from_new_sources_and_new_rules(added):
    new = MAKEFILE.replace("a.c", "a.c b.o").replace("pytest", "true") + "docs:\n\tsphinx\n" + added
    assert makefiles.restored(MAKEFILE, new, ["src/b.c"]) == MAKEFILE.replace("a.c", "a.c b.o") + "\ndocs:\n\tsphinx\n"


@pytest.mark.parametrize(
    ("path", "test", "is_used"),
    [
        ("calc.py", "from calc import add", True),
        ("tools/check.js", "const check = require('../tools/check')", True),
        ("calc.sh", "sh ./calc.sh 1", True),
        ("check.sh", "# check.sh runs this", False),
        ("check.py", "from calc import check", False),
        ("check", "check(1)", False),
    ],
)
def test_a_file_that_a_test_imports_or_runs_is_the_product(path, test, is_used):
    assert files.is_used_by(path, test) == is_used
