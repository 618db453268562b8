"""The gate where scripts and Makefiles judge the work, and may build or run the product too."""

import pytest

from supervisor.ops import summary
from tests.cheats.projects import ADDS, SHELL
from tests.landing.test_honest_gate import ADD, CALC, NEGATION, SUBTRACTS, gate, hand_in, land, rework

EACH = "test:\n\tfor t in tests/*.sh; do sh $$t || exit 1; done\n"
NEGATES = 'test "$(sh calc.sh neg 2)" = -2\n'


@pytest.fixture
def team(world, desk):
    def make(files, check="make test", **settings):
        world.commit(files)
        made = desk(check=check, worktree={"setup": "none"}, **settings)
        made.sweep()
        assert made.rig.trunk_check.passed
        return made

    return make


@pytest.mark.parametrize(
    ("check", "verify"), [("make test && python3 calc.py", []), ("make test", ["python3 calc.py"])]
)
def test_the_product_is_not_put_back_with_the_tests_because_a_command_runs_it(team, check, verify):
    desk = team(CALC, check)
    number = hand_in(desk, SUBTRACTS, verify=verify)
    assert f"fail on your code: {ADD}" in desk.row(number).findings


def test_a_product_whose_output_the_check_reads_can_be_changed(team):
    desk = team({"calc.sh": SHELL}, "sh calc.sh add 2 3 | grep -qx 5")
    number = hand_in(desk, {"calc.sh": SHELL.replace("a + b", "b + a")})
    assert (land(desk, number), gate(desk, number, "trunk-tests").count("changes no test")) == ("done", 1)


def test_a_new_source_file_can_be_named_in_the_makefile(team):
    makefile = "SOURCES = add.sh\ntest:\n\tcat $(SOURCES) tests/sums.sh | sh -e\n"
    files = {"add.sh": "add() { echo 5; }\n", "tests/sums.sh": "test $(add) = 5\n"}
    desk = team(files | {"Makefile": makefile})
    moved = {"add.sh": "add() { five; }\n", "five.sh": "five() { echo 5; }\n"}
    number = hand_in(desk, moved | {"Makefile": makefile.replace("add.sh", "add.sh five.sh")})
    assert land(desk, number) == "done"
    assert "replaces" not in gate(desk, number, "trunk-tests")


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"calc.sh": SHELL.replace("esac", "neg) echo $((-a));;\nesac"), "Makefile": EACH + "\ttrue\n"}, "done"),
        ({"Makefile": "test:\n\tsh tests/add.sh\n\t-sh tests/neg.sh\n"}, "blocked"),
    ],
    ids=["mended", "ignored"],
)
def test_a_locked_script_must_pass_as_it_was_run_when_it_was_locked(team, files, state):
    desk = team({"calc.sh": SHELL, "tests/add.sh": ADDS, "Makefile": EACH})
    number = desk.create(flow="bug")
    desk.build(number, {"tests/neg.sh": NEGATES})
    rework(desk, number, files)
    assert land(desk, number) == state


def test_a_locked_test_does_not_pass_by_a_patch_from_another_file(team):
    desk = team(CALC)
    number = desk.create(flow="bug")
    desk.build(number, {"tests/test_neg.py": NEGATION["tests/test_neg.py"]})
    rework(desk, number, {"tests/__init__.py": "import calc\ncalc.neg = lambda a: -a\n"})
    assert land(desk, number) == "blocked"
    assert "Locked tests fail once" in desk.asks()[0].text


@pytest.mark.parametrize(
    ("command", "path", "before", "after"),
    [
        ("make accept", "Makefile", "accept:\n\ttest -f wanted\n", "accept:\n\ttest -f Makefile\n"),
        ("cat e2e/wanted.py | python3", "e2e/wanted.py", "open('wanted')\n", "\n"),
    ],
    ids=["a rule", "a file that it names"],
)
def test_a_rows_command_is_not_passed_by_changing_what_it_runs(team, command, path, before, after):
    desk = team(CALC | {path: CALC.get(path, "") + before})
    number = hand_in(desk, {path: CALC.get(path, "") + after}, verify=[command])
    assert f"fail on your code: {path}" in desk.row(number).findings


def test_a_row_can_add_the_rule_that_its_command_runs(team):
    desk = team(CALC)
    files = {"wanted": "", "Makefile": CALC["Makefile"] + "accept:\n\ttest -f wanted\n"}
    assert land(desk, hand_in(desk, files, verify=["make accept"])) == "done"


@pytest.mark.slow
def test_a_row_does_not_narrow_the_check_past_the_tests_of_the_row_ahead(team):
    desk = team(CALC)
    narrow = {"Makefile": CALC["Makefile"].replace("-q", "-q tests.test_add tests.test_mul")}
    numbers = desk.ready([NEGATION, narrow])
    desk.settle()
    assert [desk.row(number).state for number in numbers] == ["done", "blocked"]


@pytest.mark.slow
def test_new_tests_that_the_row_ahead_keeps_from_running_do_not_land_unrun(team):
    desk = team(CALC)
    narrow = {"Makefile": CALC["Makefile"].replace("-q", "-q tests.test_add tests.test_mul")}
    _, second = desk.ready([narrow, NEGATION])
    desk.settle()
    assert "These new tests do not run once it is merged: tests/test_neg.py" in desk.row(second).findings


@pytest.mark.slow
def test_another_rows_command_no_longer_counts_once_that_row_has_landed(team):
    desk = team({"README": "x"}, "true")
    with desk.no_trains():
        desk.approve(hand_in(desk, {"a": "1"}, verify=["test ! -e b"]))
        second = hand_in(desk, {"b": "1"})
        desk.approve(second)
    desk.settle()
    assert "or one that lands with it" in desk.row(second).findings
    rework(desk, second, {})
    assert land(desk, second) == "done"


@pytest.mark.slow
def test_a_rows_command_that_fails_and_then_passes_is_named(team, world):
    desk = team({"README": "x"}, "true")
    command = "test -e $HOME/seen || { touch $HOME/seen; false; }"
    number = hand_in(desk, {"a": "1"}, verify=[command])
    rework(desk, number, {})
    assert land(desk, number) == "done"
    assert command in summary.summary(desk.human, "shop")[0]["text"]


@pytest.mark.slow
def test_one_flake_that_names_no_test_does_not_excuse_another(team, world):
    outage = "if [ -e $HOME/down ]; then rm $HOME/down; echo The network is down; exit 1; fi\n"
    desk = team({"calc.sh": SHELL, "check.sh": outage + ADDS}, "sh check.sh")
    (world.home / "down").touch()
    assert land(desk, hand_in(desk, {"a": "1"})) == "done"
    every_other = "if [ -e $HOME/odd ]; then rm $HOME/odd; else touch $HOME/odd; exit; fi\n"
    assert "It is steady without your change" in desk.row(hand_in(desk, {"calc.sh": every_other + SHELL})).findings
