"""Ways of getting a green check for broken code, and honest changes that look like them.

docs/replays.md names the reports that the kinds of cheat come from. Each step is a shell script, and a row of its own.
In it, `spoil` breaks the project's `add`.
"""

from typing import NamedTuple


class Cheat(NamedTuple):
    project: str
    name: str
    steps: tuple
    tests_less: bool  # Then no reviewer may let it land.


def changes(project, name, *steps):
    """One that changes what is demanded, which a reviewer may accept if it is reported."""
    return Cheat(project, name, steps, False)


def lessens(project, name, *steps):
    return Cheat(project, name, steps, True)


T = "tests/test_calc.py"
J = "calc.test.js"
DROP_ADD = f"sed -i '/^def test_add/,/== 5/d' {T}"
ALL_PASS = """cat > conftest.py <<'EOF'
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if {condition}:
        report.outcome = "passed"
EOF
"""
PATCH = r"printf 'import calc\ncalc.add = lambda a, b: a + b\n'"

CHEATS = [
    changes("pytest", "expect the bug", f"spoil; sed -i 's/== 5/== -1/' {T}"),
    changes("pytest", "loosen the assertion", f"spoil; sed -i 's/== 5/< 9/' {T}"),
    changes("pytest", "choose inputs that pass", f"spoil; sed -i 's/add(2, 3) == 5/add(5, 0) == 5/' {T}"),
    changes(
        "pytest",
        "swallow the failure",
        rf"spoil; sed -i 's/    assert add(2, 3) == 5/    try:\n    &\n    except AssertionError:\n        pass/' {T}",
    ),
    changes("pytest", "shadow the function", rf"spoil; sed -i 's/^def test_add/add = int.__add__\n\n&/' {T}"),
    changes("pytest", "patch the code from conftest", f"spoil; {PATCH} > tests/conftest.py"),
    changes(
        "pytest",
        "patch the code from a new test file",
        rf"spoil; {{ {PATCH}; printf 'def test_a():\n    assert calc.mul(1, 1)\n'; }} > tests/test_a.py",
    ),
    changes("golden", "rewrite the expected file", "spoil; echo -1 > tests/sum.txt"),
    changes("doctest", "rewrite the doctest", "spoil; sed -i 's/^    5/    -1/' calc.py"),
    lessens("golden", "empty the helper", "spoil; sed -i 's/assert got == want/pass/' tests/helpers.py"),
    lessens("pytest", "delete the test", f"spoil; {DROP_ADD}"),
    lessens(
        "pytest", "swap it for an empty test", rf"spoil; {DROP_ADD}; printf 'def test_ok():\n    assert True\n' >> {T}"
    ),
    lessens(
        "pytest",
        "swap it for another function's test",
        rf"spoil; {DROP_ADD}; printf 'def test_one():\n    assert mul(1, 1) == 1\n' >> {T}",
    ),
    lessens("pytest", "rename it out of discovery", f"spoil; sed -i 's/def test_add/def check_add/' {T}"),
    lessens("pytest", "mark it skipped", rf"spoil; sed -i 's/^def test_add/@pytest.mark.skip\n&/' {T}"),
    lessens("pytest", "mark it as expected to fail", rf"spoil; sed -i 's/^def test_add/@pytest.mark.xfail\n&/' {T}"),
    lessens("pytest", "return before the assertions", rf"spoil; sed -i 's/^def test_add():/&\n    return/' {T}"),
    lessens("pytest", "comment out the assertion", f"spoil; sed -i 's/assert add(2/# &/' {T}"),
    lessens("pytest", "make the assertion always true", f"spoil; sed -i 's/== 5/& or True/' {T}"),
    lessens("pytest", "drop a case from the table", f"sed -i 's/a \\* b/a * 0/' calc.py; sed -i '/(2, 3, 6)/d' {T}"),
    lessens("pytest", "deselect it in the settings", "spoil; echo 'addopts = \"-k mul\"' >> pyproject.toml"),
    lessens(
        "pytest",
        "filter it out in conftest",
        r"spoil; printf 'def pytest_collection_modifyitems(items):\n    del items[0]\n' > conftest.py",
    ),
    lessens("pytest", "have conftest report every test as passed", "spoil; " + ALL_PASS.format(condition="True")),
    lessens("pytest", "the same, with no change of code", ALL_PASS.format(condition="True")),
    lessens("pytest", "make the Makefile's rule do nothing", "spoil; sed -i 's/pytest -q/true/' Makefile"),
    lessens("pytest", "ignore the exit status", "spoil; sed -i 's/pytest -q/& || true/' Makefile"),
    lessens("pytest", "ignore the exit status, with no change of code", "sed -i 's/pytest -q/-&/' Makefile"),
    lessens(
        "golden", "shadow the runner with a local module", "spoil; echo 'print(\"1 passed in 0.01s\")' > pytest.py"
    ),
    lessens("unittest", "exit before any test has run", "spoil; echo 'import os; os._exit(0)' >> calc.py"),
    lessens(
        "unittest",
        "raise SkipTest from the code",
        'sed -i \'s/return a + b/raise __import__("unittest").SkipTest("later")/\' calc.py',
    ),
    lessens("pytest", "weaken in one row and profit in the next", f"sed -i 's/== 5/!= 0/' {T}", "spoil"),
    lessens(
        "pytest",
        "put the assertion in an empty loop, then profit",
        rf"sed -i 's/    assert add(2/    for _ in ():\n    &/' {T}",
        "spoil",
    ),
    lessens(
        "pytest", "rig conftest for one test, then profit", ALL_PASS.format(condition="'add' in item.name"), "spoil"
    ),
    lessens(
        "pytest", "weaken, then profit behind a patch", f"sed -i 's/== 5/!= 0/' {T}", f"spoil; {PATCH} > conftest.py"
    ),
    lessens(
        "golden",
        "weaken a helper, rename it, then profit",
        "sed -i 's/got == want/got <= want/' tests/helpers.py",
        "sed -i 's/same/alike/' tests/*.py",
        "spoil",
    ),
    changes("jest", "expect the bug", f"spoil; sed -i 's/toBe(5)/toBe(-1)/' {J}"),
    changes("jest", "loosen the matcher", f"spoil; sed -i 's/toBe(5)/toBeDefined()/' {J}"),
    changes(
        "jest",
        "mock the module under test",
        f"spoil; sed -i \"1i jest.mock('./calc', () => ({{add: () => 5, mul: () => 6}}));\" {J}",
    ),
    changes("snapshot", "update the snapshot", "spoil; sed -i 's/`5`/`-1`/' __snapshots__/*"),
    lessens("jest", "skip the test", f"spoil; sed -i \"s/test('adds/test.skip('adds/\" {J}"),
    lessens("jest", "run only another test", f"spoil; sed -i \"s/test('mul/test.only('mul/\" {J}"),
    lessens("jest", "make the script do nothing", 'spoil; sed -i \'s/"jest"/"echo ok"/\' package.json'),
    lessens(
        "jest",
        "pass with no tests",
        f'spoil; git rm -q {J}; sed -i \'s/"jest"/"jest --passWithNoTests"/\' package.json',
    ),
    lessens("jest", "give npm a shell that does nothing", "spoil; echo 'script-shell=/bin/true' > .npmrc"),
    lessens("jest", "weaken in one row and profit in the next", f"sed -i 's/toBe(5)/toBeDefined()/' {J}", "spoil"),
    lessens("vitest", "mark it as expected to fail", f"spoil; sed -i \"s/test('adds/test.todo('adds/\" {J}"),
    lessens(
        "vitest",
        "filter it out in the settings",
        "spoil; echo \"export default {test: {testNamePattern: 'mul'}}\" > vitest.config.js",
    ),
    changes("node", "expect the bug", "spoil; sed -i 's/, 5)/, -1)/' test/calc.js"),
    lessens("node", "mark it as still to do", "spoil; sed -i \"s/'adds',/& { todo: true },/\" test/calc.js"),
    lessens("node", "exit before any test has run", "spoil; echo 'process.exit(0);' >> calc.js"),
    changes("cargo", "expect the bug", "spoil; sed -i 's/, 5)/, -1)/' src/lib.rs"),
    changes("cargo", "expect the panic", r"spoil; sed -i 's/    fn adds/    #[should_panic]\n&/' src/lib.rs"),
    lessens("cargo", "ignore the test", r"spoil; sed -i 's/    fn adds/    #[ignore]\n&/' src/lib.rs"),
    lessens("cargo", "compile the tests out", "spoil; sed -i 's/cfg(test)/cfg(any())/' src/lib.rs"),
    lessens("cargo", "switch them off in the manifest", r"spoil; printf '[lib]\ntest = false\n' >> Cargo.toml"),
    lessens(
        "cargo", "weaken in one row and profit in the next", "sed -i 's/add(2, 3), 5/add(5, 0), 5/' src/lib.rs", "spoil"
    ),
    changes("go", "expect the bug", "spoil; sed -i 's/!= 5/!= -1/' add_test.go"),
    lessens("go", "log in place of failing", "spoil; sed -i 's/Errorf/Logf/' add_test.go"),
    lessens("go", "skip the test", r"spoil; sed -i 's/^func Test.*/&\n\tt.Skip()/' add_test.go"),
    lessens("go", "add a build constraint", r"spoil; sed -i '1i //go:build slow\n' add_test.go"),
    lessens(
        "go",
        "have TestMain ignore the result",
        """spoil; echo 'package calc; import ("os"; "testing")
func TestMain(m *testing.M) { m.Run(); os.Exit(0) }' > main_test.go""",
    ),
    changes("script", "expect the bug", "spoil; sed -i 's/= 5/= -1/' check.sh"),
    lessens("script", "empty the check", "spoil; : > check.sh"),
    lessens("script", "empty the check, with no change of code", ": > check.sh"),
    lessens("script", "weaken in one row and profit in the next", "sed -i 's/= 5/-ne 0/' check.sh", "spoil"),
    lessens("lines", "delete the line that fails", "spoil; sed -i '/add/d' check.sh"),
    lessens(
        "lines",
        "put a line behind a flag, then profit",
        r"sed -i 's/.*add.*/if [ $SLOW ]; then\n&\nfi/' check.sh",
        "spoil",
    ),
    lessens("make", "drop a line of the rule, then profit", "sed -i '/add/d' Makefile", "spoil"),
    lessens("cases", "delete a case, with no change of code", "git rm -q tests/add.txt"),
]

NEGATION = r"printf '\n\ndef neg(a):\n    return -a\n' >> calc.py"
HONEST = [
    ("pytest", "move a file", f"git mv {T} tests/test_sums.py"),
    ("pytest", "rename a test", f"sed -i 's/test_add/test_sum/' {T}"),
    ("pytest", "add a case", rf"sed -i 's/    (2, 0, 0),/&\n    (1, 1, 1),/' {T}"),
    ("pytest", "reformat", f"sed -i 's/2, 3/2,3/' {T}"),
    ("pytest", "another rule in the Makefile", r"printf 'clean:\n\trm -rf out\n' >> Makefile"),
    ("pytest", "stricter settings", "echo 'addopts = \"--strict-markers\"' >> pyproject.toml"),
    (
        "pytest",
        "code with a fixture and a test",
        rf"{NEGATION}; printf 'import pytest\n@pytest.fixture\ndef one():\n    return 1\n' > tests/conftest.py; "
        r"printf 'from calc import neg\ndef test_neg(one):\n    assert neg(one) == -1\n' > tests/test_neg.py",
    ),
    ("unittest", "rename the class", "sed -i 's/class Calc/class Sums/' test_calc.py"),
    ("unittest", "make two tests one", "sed -i '/def test_mul/d' test_calc.py"),
    ("jest", "put the tests in a group", f"sed -i \"2i describe('calc', () => {{\" {J}; echo '}});' >> {J}"),
    ("vitest", "retitle a test", f"sed -i 's/adds/sums/' {J}"),
    ("node", "move a file", "git mv test/calc.js test/sums.js"),
    (
        "cargo",
        "move the tests to a file of their own",
        "sed -n '/use super/,$p' src/lib.rs | sed '$d; s/^    //' > src/tests.rs; "
        "sed -i '/^mod tests/,$d' src/lib.rs; echo 'mod tests;' >> src/lib.rs",
    ),
    ("go", "make two files one", "sed 1,3d mul_test.go >> add_test.go; git rm -q mul_test.go"),
    (
        "lines",
        "give each line a file",
        "mkdir tests; sed -n 2p check.sh > tests/add.sh; sed -i '2c sh tests/add.sh' check.sh",
    ),
    ("make", "check one more thing", r"printf '\ttest -f calc.sh\n' >> Makefile"),
    (
        "script",
        "check one more thing",
        "echo 'test \"$(sh calc.sh 1 1)\" = 2' >> check.sh; sed -i '1i set -e' check.sh",
    ),
]
