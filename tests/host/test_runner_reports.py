"""Each test's result is learnt from the real runner, and the check's verdict stays its own."""

import json
import os
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest

from supervisor.host import python_env, runner_reports
from supervisor.model.reports import Report
from supervisor.spec.detect import go
from tests.support import runners
from tests.support.world import until


def write(world, files):
    world.commit({name: textwrap.dedent(text).lstrip("\n") for name, text in files.items()})


def check(world, command, test_files=(), excused=(), seconds=180):
    scratch = Path(tempfile.mkdtemp(prefix="a scratch ", dir=world.root))
    watch = runner_reports.Watch(scratch, [world.repo], test_files, excused)
    result, report = runner_reports.run(
        command, world.repo, world.env, world.root / "log", seconds, lambda: True, watch
    )
    assert world.git("status", "--porcelain", "--untracked-files=no") == ""
    return result, report


def outcomes(report):
    found = {result.name: result.outcome for result in report.results}
    assert len(found) == len(report.results), report.results
    return found


def named(report, name):
    (found,) = (result for result in report.results if result.name == name)
    return found


def make_venv(world, folder):
    world.run(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    return packages


PYTESTS = """
    import os, pytest, tempfile, unittest

    @pytest.fixture
    def no_start(): raise OSError("no start")

    @pytest.fixture
    def no_end():
        yield
        raise OSError("no end")

    def test_passes(): assert "scratch" not in os.environ["PYTHONPATH"]
    def test_fails(): assert 1 + 1 == 3
    def test_set_up(no_start): pass
    def test_teardown(no_end): pass

    @pytest.mark.skip
    def test_skipped(): pass

    @pytest.mark.xfail
    def test_expected(): assert False

    @pytest.mark.parametrize("value", ["a::b", __file__])
    def test_table(value): pass

    class T(unittest.TestCase):
        def test_old(self): pass
        def test_parts(self):
            for number in (1, 2):
                with self.subTest(number): assert number == 2
"""
PYTEST_OUTCOMES = {
    "api/tests/test_all.py::test_passes": "passed",
    "api/tests/test_all.py::test_fails": "failed",
    "api/tests/test_all.py::test_set_up": "failed",
    "api/tests/test_all.py::test_teardown": "failed",
    "api/tests/test_all.py::test_skipped": "skipped",
    "api/tests/test_all.py::test_expected": "skipped",
    "api/tests/test_all.py::test_table[a::b]": "passed",
    "api/tests/test_all.py::test_table[api/tests/test_all.py]": "passed",
    "api/tests/test_all.py::T::test_old": "passed",
    "api/tests/test_all.py::T::test_parts": "failed",
    "api/tests/test_broken.py": "broken",
    "api/tests/test_optional.py": "skipped",
}


@pytest.mark.parametrize("options", ["", "-p xdist -n 2"])
def test_pytest_names_each_test_and_goes_on_past_those_excused(world, options):
    runners.give(world, "pytest")
    files = {
        "api/tests/test_all.py": PYTESTS,
        "api/tests/test_broken.py": "import nowhere",
        "api/tests/test_optional.py": "import pytest; pytest.importorskip('nowhere')",
    }
    write(world, files)
    result, report = check(world, f"cd api && pytest -W error --continue-on-collection-errors {options}")
    assert not result.passed
    assert report.runners == ("pytest",), result.output
    assert outcomes(report) == PYTEST_OUTCOMES
    assert {result.file for result in report.results} == set(files)
    assert "1 + 1" in named(report, "api/tests/test_all.py::test_fails").detail
    assert "nowhere" in named(report, "api/tests/test_broken.py").detail

    result, again = check(world, f"cd api && pytest -x {options} && echo next", excused=report.failures)
    assert result.passed, result.output
    assert result.output.endswith("next")
    assert outcomes(again) == PYTEST_OUTCOMES | dict.fromkeys(report.failures, "excused")


def test_a_conftest_that_cannot_be_imported_is_broken(world):
    runners.give(world, "pytest")
    write(world, {"tests/conftest.py": "import nowhere", "tests/test_a.py": "def test_a(): pass"})
    assert outcomes(check(world, "pytest")[1]) == {"tests/conftest.py": "broken"}


def test_a_test_that_ends_the_runner_has_failed(world):
    runners.give(world, "pytest")
    write(world, {"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass"})
    result, report = check(world, "pytest")
    assert result.passed
    assert outcomes(report) == {"test_a.py::test_a": "passed", "test_a.py::test_b": "failed"}


UNITTESTS = """
    import unittest

    class T(unittest.TestCase):
        def test_passes(self): pass
        def test_fails(self): self.assertEqual(2, 3)
        def test_parts(self):
            for number in (1, 2):
                with self.subTest(number): assert number == 2
        @unittest.skip("later")
        def test_skipped(self): pass
        @unittest.expectedFailure
        def test_expected(self): assert False
        @unittest.expectedFailure
        def test_unexpected(self): pass

    class NoStart(unittest.TestCase):
        @classmethod
        def setUpClass(cls): raise OSError("no start")
        def test_never(self): pass

    class NoEnd(unittest.TestCase):
        @classmethod
        def tearDownClass(cls): raise OSError("no end")
        def test_runs(self): pass
"""
UNITTEST_OUTCOMES = {
    "tests/test_all.py::T::test_passes": "passed",
    "tests/test_all.py::T::test_fails": "failed",
    "tests/test_all.py::T::test_parts": "failed",
    "tests/test_all.py::T::test_skipped": "skipped",
    "tests/test_all.py::T::test_expected": "skipped",
    "tests/test_all.py::T::test_unexpected": "failed",
    "tests/test_all.py::NoStart::test_never": "failed",
    "tests/test_all.py::NoEnd::test_runs": "passed",
    "tests/test_all.py::NoEnd::tearDownClass": "failed",
    "tests/test_broken.py": "broken",
    "tests/test_optional.py": "skipped",
}


def test_unittest_names_each_test_and_goes_on_past_those_excused(world):
    files = {
        "tests/test_all.py": UNITTESTS,
        "tests/test_broken.py": "import nowhere",
        "tests/test_optional.py": "import unittest; raise unittest.SkipTest",
    }
    write(world, files)
    result, report = check(world, "python3 -m unittest discover -s tests")
    assert not result.passed
    assert report.runners == ("unittest",)
    assert outcomes(report) == UNITTEST_OUTCOMES
    assert {result.file for result in report.results} == set(files)
    assert "2 != 3" in named(report, "tests/test_all.py::T::test_fails").detail

    result, again = check(world, "python3 -m unittest discover -f -s tests", excused=report.failures)
    assert result.passed, result.output
    assert outcomes(again) == UNITTEST_OUTCOMES | dict.fromkeys(report.failures, "excused")


ONE_TEST = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {}\n"
NESTING = """
    import os, subprocess, sys, unittest, pytest, inner

    class T(unittest.TestCase):
        def test_a(self):
            assert not unittest.TextTestRunner().run(unittest.TestLoader().loadTestsFromModule(inner)).wasSuccessful()
            assert pytest.main(["inner.py"]) == 1
            assert subprocess.run([sys.executable, "-m", "unittest", "inner"]).returncode == 1
            assert subprocess.run(f"{sys.executable} -m unittest inner; exit $?", shell=True, env={}).returncode == 1
"""


def test_each_outermost_runner_reports_and_none_that_a_test_starts(world):
    runners.give(world, "pytest")
    make_venv(world, world.repo / ".venv")
    write(world, {"test_outer.py": NESTING, "inner.py": ONE_TEST.format("assert False")})
    command = ".venv/bin/python -m pytest test_outer.py & .venv/bin/python -m unittest test_outer && wait $!"
    result, report = check(world, command, excused=["inner.py::T::test_a"])
    assert result.passed, result.output
    assert report.runners == ("pytest", "unittest")
    assert [result[:2] for result in report.results] == [("test_outer.py::T::test_a", "passed")] * 2


def test_an_environment_in_the_clone_needs_no_variable_and_is_left_as_it_was(world):
    packages = make_venv(world, world.repo / "api/.venv")
    write(world, {"src/till.py": "", "test_a.py": ONE_TEST.format("import till")})
    _, report = check(world, "PYTHONPATH=src api/.venv/bin/python -m unittest")
    assert outcomes(report) == {"test_a.py::T::test_a": "passed"}
    assert list(packages.iterdir()) == []


def test_tox_is_followed_into_an_environment_that_it_makes(world):
    like_tox = """
        import os, subprocess, venv
        venv.create(".tox/py")
        subprocess.run([".tox/py/bin/python", "-m", "unittest"], env={"VIRTUAL_ENV": os.path.abspath(".tox/py")})
    """
    write(world, {"tox/__init__.py": "", "tox/__main__.py": like_tox, "test_a.py": ONE_TEST.format("pass")})
    for _ in ("made", "found"):
        assert outcomes(check(world, "python3 -m tox")[1]) == {"test_a.py::T::test_a": "passed"}


def test_an_environment_elsewhere_is_not_written_to(world):
    packages = make_venv(world, world.home / "env")
    (world.repo / "linked").symlink_to(world.home / "env")
    (world.repo / "half/bin").mkdir(parents=True)
    for name in ("pyvenv.cfg", "lib", "bin/python"):
        (world.repo / "half" / name).symlink_to(world.home / "env" / name)
    result, _ = check(world, f"ls -A {packages}")
    assert (result.passed, result.output) == (True, "")


@pytest.mark.parametrize("line", ["export PYTHONPATH ?= src", "export PYTHONPATH := $(or $(PYTHONPATH),src)"])
def test_a_variable_that_the_project_gives_a_default_is_left_unset(world, line):
    makefile = f"{line}\ntest:\n\tpython3 -m unittest\n"
    world.commit({"Makefile": makefile, "src/till.py": "", "test_a.py": ONE_TEST.format("import till")})
    assert check(world, "make test")[0].passed


def test_the_hider_and_the_projects_sitecustomize_still_run(world):
    python_env.write_hider(world.root / "hider", [world.home / "checkout"])
    world.env["PYTHONPATH"] = os.pathsep.join(
        map(str, [world.root / "hider", world.repo / "site", world.home / "checkout"])
    )
    test = "import sys, sitecustomize; assert sitecustomize.OWN and not any('checkout' in path for path in sys.path)"
    write(world, {"site/sitecustomize.py": "OWN = True", "test_a.py": ONE_TEST.format(test)})
    assert outcomes(check(world, "python3 -m unittest")[1]) == {"test_a.py::T::test_a": "passed"}


def test_names_hold_nothing_that_differs_from_run_to_run(world):
    runners.give(world, "pytest")
    table = """
        import pytest, tempfile
        @pytest.mark.parametrize("value", [repr(object()), tempfile.mkdtemp() + "/a", "0xffffffff"])
        def test_a(value): assert False
    """
    write(world, {"test_a.py": table})
    names = [f"test_a.py::test_a[{case}]" for case in ("<object object at 0x>", "<tmp>/a", "0xffffffff")]
    assert outcomes(check(world, "pytest", excused=names)[1]) == dict.fromkeys(names, "excused")


@pytest.mark.parametrize(
    "mischief",
    [
        "rm -r ../a*scratch*",
        "cd ../a*scratch*/journals && mkfifo pipe && mkdir folder && ln -s /dev/zero link && echo '[[1, {' >text",
        "cd ../a*scratch*/journals && truncate -s 1G large",
    ],
)
def test_a_test_that_spoils_the_journals_spoils_nothing_else(world, mischief):
    write(world, {"test_a.py": ONE_TEST.format(f"import os; assert not os.system({mischief!r})")})
    result, report = check(world, "python3 -m unittest")
    assert result.passed, result.output
    assert outcomes(report) == ({"test_a.py::T::test_a": "passed"} if "mkfifo" in mischief else {})


def test_the_files_that_were_read_are_known_whatever_the_runner(world):
    write(world, {"read.sh": "true", "unread.sh": "false", "test_a.py": ONE_TEST.format("pass")})
    os.utime(world.repo / "unread.sh", ns=(10**18, 10**18 + 1))
    (world.repo / "link.sh").symlink_to("read.sh")
    watched = ["read.sh", "unread.sh", "link.sh", "gone.sh", "test_a.py"]
    assert check(world, "sh read.sh", watched)[1] == Report(opened=("read.sh",))
    assert (world.repo / "unread.sh").stat().st_mtime_ns == 10**18 + 1
    for _ in ("compiled", "from the compiled file"):
        assert check(world, "python3 -m unittest", watched)[1].opened == ("test_a.py",)


def test_git_sees_no_edit_in_a_watched_file(world):
    os.utime(world.repo / "README", (10**9, 10**9))
    world.git("update-index", "--refresh")
    indexed = int((world.repo / "README").stat().st_ctime)
    until(lambda: time.time() > indexed + 1.1)  # git compares whole seconds.
    result, report = check(world, "git diff-index --quiet HEAD && git status", ["README"])
    assert (result.passed, report.opened) == (True, ())
    assert "trustctime" not in world.git("config", "--list")


SUITE = """
    describe("cart", () => {
      it("adds", () => { if (process.env.NODE_OPTIONS !== process.env.WANTED) throw new Error("options") })
      it("fails", () => { throw new Error("two is not three") })
      it.skip("waits", () => {})
      describe("empty", () => { it("costs nothing", () => { console.log("1..1\\\\nok 1 - printed") }) })
    })
"""
SUITE_OUTCOMES = {
    "cart::adds": "passed",
    "cart::fails": "failed",
    "cart::waits": "skipped",
    "cart::empty::costs nothing": "passed",
}
OWN_REPORTS = {
    "jest": ("jest --json --outputFile=own.json", {}),
    "vitest": (
        "vitest run --globals",
        {"web/vitest.config.mjs": "export default {test: {reporters: ['default', 'json'], outputFile: 'own.json'}}"},
    ),
    "mocha": ("mocha --no-warnings --reporter json --reporter-option output=own.json cart.test.js", {}),
}


@pytest.mark.parametrize("runner", OWN_REPORTS)
def test_a_node_runner_names_each_test_and_keeps_its_own_reporters(world, runner):
    runners.give(world, runner)
    world.env["NODE_OPTIONS"] = world.env["WANTED"] = "--no-deprecation"
    script, settings = OWN_REPORTS[runner]
    files = {"web/cart.test.js": SUITE, "web/broken.test.js": "require('nowhere')"}
    write(world, files | settings | {"web/package.json": json.dumps({"scripts": {"test": script}})})
    result, report = check(world, "cd web && npm test")
    assert not result.passed
    assert report.runners == (runner,), result.output
    broken = {} if runner == "mocha" else {"web/broken.test.js": "broken"}
    assert outcomes(report) == {f"web/cart.test.js::{name}": how for name, how in SUITE_OUTCOMES.items()} | broken
    failure = named(report, "web/cart.test.js::cart::fails")
    assert failure.file == "web/cart.test.js"
    assert "two is not three" in failure.detail
    assert "costs nothing" in (world.repo / "web/own.json").read_text()


@pytest.mark.parametrize("command", ["jest", "vitest run --globals", "mocha a.test.js"])
def test_a_node_runner_is_heard_when_the_project_sets_node_options(world, command):
    runner = command.split()[0]
    runners.install(world.repo, runner)
    program = (world.repo / "node_modules/.bin" / runner).resolve()
    before = program.read_bytes()
    write(world, {"package.json": "{}", "a.test.js": "it('a', () => {})"})
    result, report = check(world, f"NODE_OPTIONS=${{NODE_OPTIONS:---no-deprecation}} node_modules/.bin/{command}")
    assert outcomes(report) == {"a.test.js::a": "passed"}, result.output
    assert program.read_bytes() == before


def test_a_node_runner_that_a_test_starts_adds_nothing(world):
    runners.give(world, "mocha")
    outer = "it('outer', () => { require('child_process').execSync('mocha inner.js') }).timeout(0)"
    write(world, {"outer.js": outer, "inner.js": "it('inner', () => {})"})
    assert outcomes(check(world, "mocha outer.js")[1]) == {"outer.js::outer": "passed"}


@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_nodes_own_runner_is_read_from_its_output(world, reporter):
    suite = "const {describe, it} = require('node:test')\n" + textwrap.dedent(SUITE)
    write(world, {"web/package.json": "{}", "web/cart.test.js": suite, "web/broken.test.js": "require('nowhere')"})
    _, report = check(world, f"cd web && FORCE_COLOR=1 node --test --test-reporter={reporter}")
    assert report.runners == ("node",)
    assert outcomes(report) == SUITE_OUTCOMES | {"web/broken.test.js": "broken"}
    assert named(report, "cart::fails").file == "web/cart.test.js"
    assert "two is not three" in named(report, "cart::fails").detail
    assert "nowhere" in named(report, "web/broken.test.js").detail


LIBRARY = """
    /// ```ignore
    /// ```
    pub fn add() {}
    #[test] fn passes() {}
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore = "slow"] fn waits() {}
    #[test] fn fails() { println!("test printed ... ok"); assert_eq!(2, 3) }
"""


def test_cargo_names_each_test_of_a_workspace(world):
    runners.give(world, "cargo")
    files = {f"core/{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "0.1.0"' for name in "ab"}
    files |= {
        "core/Cargo.toml": '[workspace]\nmembers = ["a", "b"]',
        "core/a/src/lib.rs": LIBRARY,
        "core/a/tests/it.rs": "#[test] fn same() {}",
        "core/b/tests/it.rs": "#[test] fn same() { assert!(false) }",
    }
    write(world, files)
    result, report = check(world, "cd core && cargo test --no-fail-fast --color always")
    assert report.runners == ("cargo",), result.output
    assert {result.name: result[1:3] for result in report.results} == {
        "core/a/src/lib.rs::passes": ("passed", ""),
        "core/a/src/lib.rs::panics": ("passed", ""),
        "core/a/src/lib.rs::waits": ("skipped", ""),
        "core/a/src/lib.rs::fails": ("failed", ""),
        "core/a/src/lib.rs::doc::add": ("skipped", "core/a/src/lib.rs"),
        "core/a/tests/it.rs::same": ("passed", "core/a/tests/it.rs"),
        "core/b/tests/it.rs::same": ("failed", "core/b/tests/it.rs"),
    }
    assert "right: " in named(report, "core/a/src/lib.rs::fails").detail
    assert check(world, "cd core && cargo test --quiet --lib")[1] == Report()

    write(world, {"core/b/tests/it.rs": "#[test] fn same() { nowhere() }"})
    _, report = check(world, "cd core && cargo test")
    assert outcomes(report) == {"core/b/tests/it.rs": "broken"}
    assert "nowhere" in report.results[0].detail


GO_TESTS = """
    package cart
    import ("fmt"; "testing")
    func TestPasses(t *testing.T) { fmt.Print("an open line") }
    func TestWaits(t *testing.T) { t.Skip() }
    func TestTable(t *testing.T) {
        t.Run("a b/c", func(t *testing.T) { t.Parallel(); t.Error("two is not three") })
        t.Run("d", func(t *testing.T) { t.Parallel() })
    }
"""


@pytest.mark.parametrize("command", [go.CHECK, "go vet ./cart && go test ./..."])
def test_go_names_each_test_once(world, command):
    runners.give(world, "go")
    world.run("go", "env", "-w", "GOFLAGS=-tags=mine")
    files = {
        "go.mod": "module example.invalid/shop\ngo 1.19\n",
        "cart/cart_test.go": GO_TESTS,
        "till/till_test.go": '//go:build mine\npackage till\nimport "testing"\nfunc TestA(t *testing.T) { nowhere() }',
    }
    write(world, files)
    result, report = check(world, command)
    assert report.runners == ("go",), result.output
    assert outcomes(report) == {
        "example.invalid/shop/cart::TestPasses": "passed",
        "example.invalid/shop/cart::TestWaits": "skipped",
        "example.invalid/shop/cart::TestTable": "failed",
        "example.invalid/shop/cart::TestTable[a_b/c]": "failed",
        "example.invalid/shop/cart::TestTable[d]": "passed",
        "example.invalid/shop/till": "broken",
    }
    assert "two is not three" in named(report, "example.invalid/shop/cart::TestTable[a_b/c]").detail
    assert "nowhere" in named(report, "example.invalid/shop/till").detail


PRINTED = """
     Running tests/it.rs (target/debug/deps/it-0123456789abcdef)
running 1 test
test a ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s
=== RUN   TestA
--- PASS: TestA (0.00s)
ok  \tshop\t0.1s
1..1
ok 1 - a
"""


def test_what_a_test_prints_is_not_taken_for_another_runner(world):
    files = {"Cargo.toml": "", "go.mod": "module shop", "printed.txt": PRINTED}
    world.commit(files | {"test_a.py": ONE_TEST.format("print(open('printed.txt').read())")})
    assert check(world, "python3 -m unittest")[1].runners == ("unittest",)
    assert check(world, "cat printed.txt # cargo test; go test -v; bats")[1].runners == ("cargo", "go", "tap")


@pytest.mark.parametrize(("size", "wanted"), [(5 << 20, {"a": "passed"}), (runner_reports.MOST_OUTPUT, {})])
def test_output_is_read_whole_or_not_at_all(world, size, wanted):
    noise = f"head -c {size // 2} /dev/zero | tr '\\0' x; echo"
    assert outcomes(check(world, f"{noise}; echo 1..1; echo ok 1 - a; {noise}")[1]) == wanted
