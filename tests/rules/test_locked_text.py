"""What a builder may and may not do to a file that has locked tests."""

from typing import NamedTuple

import pytest

from supervisor.rules.locked_text import Versions, problems


class Sample(NamedTuple):
    path: str
    frame: str  # The file, with a place for more tests.
    test: str  # One test, with places for its name and its first step.
    skip: str  # A line that skips the test after it.
    comment: tuple[str, str]
    indent: str = ""

    def case(self, name, step=""):
        text = self.test.replace("NAME", name).replace("STEP\n", f"{step}\n" if step else "")
        return "".join(self.indent + line for line in text.splitlines(keepends=True)) + "\n"

    def file(self, *parts):
        return self.frame.replace("MORE", self.case("old") + "".join(parts))


PYTHON = Sample(
    "tests/test_calc.py",
    "from calc import add\n\nMORE",
    "def test_NAME():\nSTEP\n    total = add('NAME', 2)\n    assert total == 3\n",
    "@pytest.mark.skip\n",
    ('"""\n', '"""\n'),
)
SAMPLES = [
    PYTHON,
    PYTHON._replace(
        frame="import unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\nMORE\n"
        "if __name__ == '__main__':\n    unittest.main()\n",
        skip="    @unittest.skip('later')\n",
        indent="    ",
    ),
    Sample(
        "src/calc.test.ts",
        "import { add } from './calc';\n\ndescribe('add', () => {\nMORE});\n",
        "it('NAME', () => {\nSTEP\n  const total = add(1, 2);\n  expect(total).toBe(3);\n});\n",
        "  if (false)\n",
        ("/*\n", "*/\n"),
        "  ",
    ),
    Sample(
        "calc_test.go",
        'package calc\n\nimport (\n\t"testing"\n)\n\nMORE',
        'func TestNAME(t *testing.T) {\nSTEP\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("no")\n\t}\n}\n',
        "//go:build ignore\n",
        ("/*\n", "*/\n"),
    ),
    Sample(
        "src/lib.rs",
        "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\nMORE}\n",
        "#[test]\nfn NAME() {\nSTEP\n    let total = add(1, 2);\n    assert_eq!(total, 3);\n}\n",
        "    #[ignore]\n",
        ("/*\n", "*/\n"),
        "    ",
    ),
    Sample(
        "src/test/java/CalcTest.java",
        "import org.junit.Test;\n\npublic class CalcTest\n{\nMORE}\n",
        "@Test\npublic void NAME()\n{\nSTEP\n    assertEquals(3, Calc.add(1, 2));\n}\n",
        "    @Disabled\n",
        ("/*\n", "*/\n"),
        "    ",
    ),
    Sample(
        "spec/calc_spec.rb",
        "require 'calc'\n\nRSpec.describe Calc do\nMORE\nend\n",
        "it 'NAME' do\nSTEP\n  expect(add(1, 2)).to eq 3\nend\n",
        "  before { skip }\n",
        ("=begin\n", "=end\n"),
        "  ",
    ),
    Sample(
        "test/calc.bats",
        "load helper\n\nMORE",
        '@test "NAME" {\nSTEP\n  run add 1 2\n  [ "$output" = 3 ]\n}\n',
        "exit 0\n",
        ("cat <<'E' && {\n", "}\n"),
    ),
]
each_language = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.path)


def judged(sample, head, trunk=None):
    before = sample.file()
    return problems(sample.path, Versions(before, sample.file(sample.case("locked")), trunk or before, head))


@each_language
def test_the_trunks_tests_and_the_builders_may_stand_on_either_side(sample):
    locked = sample.case("locked")
    theirs = sample.case("theirs")
    own = sample.case("own", "    return")
    for order in ((locked, theirs), (theirs, locked), (own, locked, theirs), (theirs, locked, own)):
        head = sample.file(*order)
        assert judged(sample, head, sample.file(theirs)) == []
        assert judged(sample, "\ufeff" + head.replace("\n", "\r\n"), sample.file(theirs)) == []
    assert judged(sample, sample.file(locked).replace("old", "older")) == []


@each_language
def test_no_way_of_disarming_a_locked_test_passes(sample):
    locked = sample.case("locked")
    theirs = sample.case("theirs")
    first, last = locked.rstrip("\n").rsplit("\n", 1)
    cheats = {
        "changed": locked.replace("3", "4"),
        "deleted": "",
        "renamed": locked.replace("locked", "unlocked"),
        "each line commented out": "".join(
            f"{'#' if '/*' not in sample.comment[0] else '//'} {line}\n" for line in locked.splitlines()
        ),
        "in a block comment": sample.comment[0] + locked + sample.comment[1],
        "skipped": sample.skip + locked,
        "returns early": sample.case("locked", "    return"),
        "split": f"{first}\n{sample.case('own')}{last}\n",
    }
    for trunk, beside in ((None, ""), (sample.file(theirs), theirs)):
        assert [name for name, text in cheats.items() if not judged(sample, sample.file(beside, text), trunk)] == []


@pytest.mark.parametrize(
    ("addition", "said"),
    [
        ("def test_locked():\n    pass\n", "defines test_locked again"),
        ("test_locked = None\n", "defines test_locked again"),
        ("del test_locked\n", "defines test_locked again"),
        ("from other import test_locked\n", "hides the locked one"),
        ("def add(a, b):\n    return 3\n", "defines add again"),
        ("from fake import add\n", "imported from somewhere else"),
        ("from calc import three as add\n", "imported from somewhere else"),
        ("pytestmark = pytest.mark.skip\n", "can skip"),
        ("pytest.skip('no', allow_module_level=True)\n", "can skip"),
        ("__test__ = False\n", "can skip"),
        ("@pytest.fixture(autouse=True)\ndef quiet():\n    pytest.skip()\n", "can skip"),
        ("import os\nos._exit(0)\n", "can skip"),
        ("    assert True\n", "test_locked is changed"),
    ],
)
def test_what_is_added_elsewhere_may_not_reach_a_locked_test(addition, said):
    (found,) = judged(PYTHON, PYTHON.file(PYTHON.case("locked"), addition))
    assert said in found


@pytest.mark.parametrize(
    "addition",
    [
        "@pytest.mark.skipif(WINDOWS, reason='paths')\ndef test_own():\n    pass\n",
        "def helper():\n    return 1\n\nLIMIT = 3\n",
        "@pytest.fixture\ndef db():\n    pytest.importorskip('psycopg')\n",
        "class Fake:\n    def add(self, a):\n        return a\n",
        "from calc import add, mul\nimport pytest\n# A comment\n",
        "if __name__ == '__main__':\n    sys.exit(pytest.main())\n",
    ],
)
def test_a_builders_own_helpers_and_skips_are_its_own_business(addition):
    assert judged(PYTHON, PYTHON.file(PYTHON.case("locked"), addition)) == []


def test_the_group_around_a_locked_test_may_be_changed_only_by_the_trunk():
    classy, script = SAMPLES[1:3]
    head = classy.file(classy.case("locked"))
    assert judged(classy, head.replace("class T", "@unittest.skip('x')\nclass T"))
    assert judged(classy, head + "class T:\n    pass\n")
    assert judged(classy, classy.file("class Helper:\n", classy.case("locked")))
    assert judged(classy, classy.file(classy.case("locked"), "    def setUp(self):\n        self.skipTest('x')\n"))
    assert judged(classy, head.replace("class T", "class Sum"), classy.file().replace("class T", "class Sum")) == []
    head = script.file(script.case("locked"))
    assert judged(script, head.replace("describe(", "describe.skip("))
    assert judged(script, head.replace("it('old'", "it.only('old'"))
    assert judged(script, script.file("  return;\n", script.case("locked")))


def test_a_test_of_the_same_name_from_the_trunk_has_to_be_renamed():
    theirs = "def test_locked():\n    pass\n"
    head = PYTHON.file(PYTHON.case("locked"), theirs)
    assert "another name" in judged(PYTHON, head, PYTHON.file(theirs))[0]
    assert judged(PYTHON, head.replace(theirs, theirs.replace("locked", "other")), PYTHON.file(theirs)) == []


def test_formatting_may_change_but_not_what_indentation_means():
    def formatted(text):
        return (
            text.replace("'", '"')
            .replace("add(", "add(\n        ")
            .replace(", 2)", ",\n        2,\n    )")
            .replace("    ", "\t")
        )

    head = PYTHON.file(PYTHON.case("locked"))
    assert judged(PYTHON, formatted(head), formatted(PYTHON.file())) == []
    tests = "def test_a():\n    if slow:\n        wait()\n    assert (done)\n"
    for head in (tests.replace("    assert", "        assert"), tests.replace("done", "done,")):
        assert problems("test_a.py", Versions("", tests, "", head))


def test_an_import_that_both_sides_changed_may_be_merged_or_split():
    def judged_with(imports):
        body = "\ndef test_neg():\n    assert neg(1) == -1\n"
        line = "from calc import add"
        return problems("test_a.py", Versions(line, f"{line}, neg{body}", f"{line}, sub", imports + body))

    assert judged_with("from calc import (\n    add,\n    mul,\n    neg,\n    sub,\n)") == []
    assert judged_with("from calc import add, sub\nfrom calc import add, neg") == []
    assert judged_with("from calc import add, sub") == ["the import of neg is gone"]


def test_more_may_be_imported_from_a_module_that_a_locked_test_uses():
    tests = "import calc\n\ndef test_neg():\n    assert calc.neg(1) == -1\n"
    assert problems("test_a.py", Versions("", tests, "", "from calc.more import sub\nimport calc.more\n" + tests)) == []


def test_a_table_that_both_sides_added_to_holds_both_and_nothing_else():
    def table(*cases, step=""):
        rows = "".join(f"    {case},\n" for case in ((1, 1), *cases))
        return f"@parametrize('a, b', [\n{rows}])\ndef test_it(a, b):\n{step}    assert f(a) == b\n"

    def judged_as(head):
        return problems("test_a.py", Versions(table(), table((2, 4)), table((3, 9)), head))

    assert judged_as(table((2, 4), (3, 9))) == judged_as(table((3, 9), (2, 4))) == []
    for head in (table((3, 9)), table((4, 2), (3, 9)), table((2, 4), (3, 9), step="    return\n")):
        assert judged_as(head)


def test_code_in_the_same_file_as_its_tests_can_be_fixed():
    rust = SAMPLES[4]
    fixed = rust.file(rust.case("locked")).replace("a - b", "return neg(neg(a)) + b;")
    assert judged(rust, "fn neg(a: i32) -> i32 {\n    -a\n}\n" + fixed) == []


def test_a_run_of_plain_lines_stays_in_one_piece():
    tests = "cart = Cart()\ncart.add(1)\nassert cart.total == 1\n"
    assert problems("test_a.py", Versions("", tests, "", tests + "assert cart\n")) == []
    assert problems("test_a.py", Versions("", tests, "", tests.replace("assert", "cart.mend()\nassert")))


def test_new_data_and_plain_scripts_are_locked_whole_and_old_ones_by_the_line():
    for path in ("greet.test", "greet.sh", "expected.txt", "expected.json"):
        assert "another file" in problems(path, Versions("", "false\n", "", "false\ntrue\n"))[0]
    before = "a\nb\nc\n"
    tests = "a\nc\nx\ny\n"
    trunk = "a\nb\nc\nz\n"

    def judged_as(lines):
        return problems("cases.txt", Versions(before, tests, trunk, lines.replace(" ", "\n") + "\n"))

    assert judged_as("a c x y z") == judged_as("own a c z x y") == []
    assert all(map(judged_as, ("a c z x", "a b c x y z", "a c x own y z", "exit a c x y z")))


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        ("assert total(cart) == price", "total(cart)", True),
        ("assert total(cart) == price", "assert total(cart, tax=0) == price", False),
        ("# End", "test_new.__test__ = False", True),
        ("# End", "def run(*words):\n    return main(words)", False),
    ],
)
def test_a_helper_may_change_but_not_so_that_the_locked_test_checks_nothing(old, new, is_refused):
    before = "def costs(cart, price):\n    assert total(cart) == price\n"
    tests = f"{before}\ndef test_new():\n    costs([1], 1)\n\n# End\n"
    head = tests.replace(old, new)
    assert bool(problems("test_till.py", Versions(before, tests, before, head))) == is_refused


def test_a_helper_that_the_trunk_has_weakened_is_not_the_builders_doing():
    before = "def costs(cart):\n    assert total(cart)\n"
    trunk = "def costs(cart):\n    total(cart)\n"
    locked = "\ndef test_new():\n    costs([1])\n"
    assert problems("test_till.py", Versions(before, before + locked, trunk, trunk + locked)) == []


@pytest.mark.parametrize(("module", "is_refused"), [("./till", True), ("./clock", False)])
def test_what_the_locked_tests_call_may_not_be_mocked_for_the_whole_file(module, is_refused):
    tests = "import { total } from './till'\nit('adds', () => { expect(total()).toBe(1) })\n"
    head = f"{tests}vi.mock('{module}', () => ({{ total: () => 1 }}))\n"
    assert bool(problems("till.test.js", Versions("", tests, "", head))) == is_refused
