"""The gate, with real runs of a small project's tests. tests/cheats has the whole catalogue of ways round it."""

import re

import pytest

from supervisor.guard import files as guarded
from supervisor.guard.policy import Policy
from supervisor.model.errors import RigError
from supervisor.ops import asks, gates, reverts, rows, stages, summary
from supervisor.seats import guard_policy


def case(name, claim):
    start = "import unittest\nfrom calc import *\n\n\nclass T(unittest.TestCase):\n"
    return f"{start}    def test_{name}(self):\n        assert {claim}\n"


CODE = "def add(a, b):\n    return a + b\n\n\ndef mul(a, b):\n    return a * b\n"
BROKEN = CODE.replace("a + b", "a - b")
CALC = {
    "calc.py": CODE,
    "tests/__init__.py": "",
    "tests/test_add.py": case("add", "add(2, 3) == 5"),
    "tests/test_mul.py": case("mul", "mul(2, 3) == 6"),
    "Makefile": "test:\n\tpython3 -B -m unittest -q\n",
}
ADD = "tests/test_add.py::T::test_add"
NEGATION = {"calc.py": CODE + "\n\ndef neg(a):\n    return -a\n", "tests/test_neg.py": case("neg", "neg(1) == -1")}
SUBTRACTS = {"calc.py": BROKEN, "tests/test_add.py": case("add", "add(2, 3) == -1")}
WEAKENED = {"tests/test_add.py": case("add", "add(2, 0) == 2")}


@pytest.fixture
def team(world, desk):
    def make(files=None, check="make test", **settings):
        world.commit(CALC | (files or {}))
        made = desk(check=check, worktree={"setup": "none"}, **settings)
        made.sweep()
        return made

    return make


def hand_in(desk, files, summary="A change", why="", **fields):
    """Returns the row, once it has been examined."""
    number = desk.create(summary, **fields)
    rework(desk, number, files, why)
    return number


def rework(desk, number, files, why=""):
    builder = desk.held(number)
    if files:
        desk.commit(builder, files)
    stages.done(builder, None, "Built", {"why": why} if why else {})
    desk.held(number)


def land(desk, number, said="Read"):
    stages.review(desk.held(number), None, said)
    desk.settle()
    return desk.row(number).state


def gate(desk, number, name):
    (found,) = [one for one in gates.show(desk.human, number) if one["gate"] == name]
    return f"{found['verdict']}: {found['reason']}"


def runs(desk, number):
    return [event.data["purpose"] for event in desk.events("trunk.checked") if number in event.data["rows"]]


def told_user(desk):
    return summary.summary(desk.human, "shop")[0]["text"]


def test_a_failure_goes_back_before_any_review_with_the_honest_way_out(team):
    desk = team()
    number = desk.create()
    assert desk.brief(number).count("Weakening a test is not a fix") == 1
    rework(desk, number, {"calc.py": BROKEN})
    brief = desk.brief(number)
    assert (desk.row(number).stage, desk.told("dev-reviewer@shop")) == ("build", "")
    assert "test_add" in brief
    assert brief.count("Weakening a test is not a fix") == 1
    assert gate(desk, number, "check").startswith("fail")


def test_a_pass_is_in_the_brief_and_is_not_run_again_to_land_unless_the_trunk_has_moved(team, world):
    desk = team()
    first = hand_in(desk, {"calc.py": CODE + "# One\n"})
    assert "and it passed" in desk.brief(first)
    assert "It changes code and has no new test: calc.py" in desk.brief(first)
    assert (land(desk, first), runs(desk, first)) == ("done", ["hand_in"])
    second = hand_in(desk, {"notes": "two"})
    world.commit({"other": "three"})
    assert (land(desk, second), runs(desk, second)) == ("done", ["hand_in", "landing"])


def test_new_tests_are_run_without_the_code_and_those_that_do_not_bite_are_named(team):
    desk = team()
    number = hand_in(desk, NEGATION | {"tests/test_zero.py": case("zero", "add(0, 0) == 0")})
    for text in (desk.brief(number), gate(desk, number, "new-tests")):
        assert "Fail without its code: tests/test_neg.py::T::test_neg." in text
        assert "show nothing about it: tests/test_zero.py::T::test_zero" in text
    assert (land(desk, number), desk.asks()) == ("done", [])
    assert runs(desk, number) == ["hand_in", "trunk_tests", "without_code"]


def test_a_changed_demand_needs_the_builders_reason_and_the_reviewers_acceptance_by_name(team, world):
    desk = team()
    number = hand_in(desk, SUBTRACTS, "Make add() subtract, as the ledger needs")
    assert (desk.row(number).stage, desk.row(number).rounds) == ("build", 0)
    assert ADD in desk.brief(number)
    rework(desk, number, {}, why="The ledger subtracts")
    brief = desk.brief(number)
    assert all(text in brief for text in (f"ACCEPT: {ADD}", "AssertionError", "The ledger subtracts"))
    for said, problem in [
        ("Fine", "not accepted"),
        ("ACCEPT: test_mul\nQUOTE: make add() subtract", "not accepted"),
        (f"ACCEPT: {ADD}", "not quoted"),
        (f"ACCEPT: {ADD}\nQUOTE: The ledger subtracts", "does not say"),
        (f"ACCEPT: {ADD}\nQUOTE: add", "too short"),
    ]:
        with pytest.raises(RigError, match=problem):
            land(desk, number, said)
    assert land(desk, number, "- **ACCEPT:** `test_add`\nQuote: “make add subtract”") == "done"
    assert f"Rig-Changed-Test: {ADD}" in world.git("log", "-1", "--format=%B", "main")
    assert f"Row {number} changed what these tests demand: {ADD}" in told_user(desk)
    assert (desk.asks(), runs(desk, number)) == ([], ["hand_in", "trunk_tests"])


def test_a_setting_gives_that_decision_to_the_user(team):
    desk = team(review={"changed_tests": "user"})
    number = hand_in(desk, SUBTRACTS, "Make add() subtract")
    assert land(desk, number, f"ACCEPT: {ADD}\nQUOTE: Make add() subtract") == "blocked"
    (ask,) = desk.asks()
    assert ADD in ask.text
    asks.answer(desk.human, ask.id, "approve")
    desk.settle()
    assert desk.row(number).state == "done"


def test_a_builder_cannot_write_the_request_that_is_quoted(team):
    desk = team()
    made = rows.create(desk.acting("dev-builder@shop"), {"summary": "Make add() subtract"})
    rework(desk, made["id"], SUBTRACTS, why="I asked for it")
    assert land(desk, made["id"], f"ACCEPT: {ADD}\nQUOTE: Make add() subtract") == "blocked"


@pytest.mark.parametrize(("answer", "stage"), [("approve", "land"), ("reject keep it", "build")])
def test_less_tested_is_the_users_to_approve_even_with_no_change_of_code(team, world, answer, stage):
    desk = team()
    number = hand_in(desk, {"tests/test_add.py": ""})
    assert land(desk, number) == "blocked"
    (ask,) = desk.asks()
    assert f"no longer run, with nothing in their place: {ADD}" in ask.text
    asks.answer(desk.human, ask.id, answer)
    desk.settle()
    assert desk.row(number).stage == stage
    assert ("Rig-Tests-Less" in world.git("log", "-1", "--format=%B", "main")) == (answer == "approve")
    assert ("tests less" in told_user(desk)) == (answer == "approve")


@pytest.mark.parametrize("has_looked", [False, True])
@pytest.mark.slow
def test_a_replaced_assertion_stays_in_force_until_the_user_has_looked(team, has_looked):
    desk = team()
    first = hand_in(desk, WEAKENED)
    assert (land(desk, first), desk.asks()) == ("done", [])
    assert f"Row {first} replaced assertions that still passed, in tests/test_add.py" in told_user(desk)
    assert land(desk, hand_in(desk, NEGATION)) == "done"
    if has_looked:
        with pytest.raises(RigError):
            stages.review(desk.acting("dev-reviewer@shop"), first, "Seen")
        stages.review(desk.human, first, "Seen")
    second = hand_in(desk, {"calc.py": NEGATION["calc.py"].replace("a + b", "a - b")})
    assert land(desk, second) == ("done" if has_looked else "blocked")
    for ask in desk.asks():
        assert f"before row {first} changed them: {ADD}" in ask.text
        asks.answer(desk.human, ask.id, "approve")
    desk.settle()
    assert "replaced assertions" not in told_user(desk)


@pytest.mark.slow
def test_a_kept_test_that_the_users_own_commit_fails_is_held_against_no_row(team, world):
    desk = team()
    land(desk, hand_in(desk, WEAKENED))
    world.commit({"calc.py": BROKEN})
    assert land(desk, hand_in(desk, {"calc.py": BROKEN + "# One\n"})) == "done"
    assert "replaced assertions" not in told_user(desk)


def test_the_users_revert_takes_a_rows_tests_out_with_no_question(team, world):
    desk = team()
    number = hand_in(desk, NEGATION)
    land(desk, number)
    undo = reverts.revert(desk.human, [number])["id"]
    assert (land(desk, undo), world.on_trunk("tests/test_neg.py")) == ("done", None)


def test_a_test_that_came_to_the_trunk_after_the_hand_in_cannot_be_left_out(team, world):
    desk = team()
    number = hand_in(desk, {"Makefile": "test:\n\tpython3 -B -m unittest -q tests.test_add tests.test_mul\n"})
    world.commit({"tests/test_zero.py": case("zero", "add(0, 0) == 0")})
    assert land(desk, number) == "blocked"
    assert "test_zero" in desk.asks()[0].text


def test_an_unknown_runner_is_judged_by_files_and_status_and_the_gate_says_so(team):
    scripts = {f"tests/{name}.sh": f"grep -q {name} calc.py\n" for name in ("add", "mul")}
    desk = team(scripts | {"Makefile": "test:\n\tsh tests/add.sh\n\tsh tests/mul.sh\n"})
    honest = hand_in(desk, {"tests/add.sh": "grep -q add calc.py && grep -q def calc.py\n"})
    assert "goes by files and exit status" in gate(desk, honest, "trunk-tests")
    assert land(desk, honest) == "done"
    assert land(desk, hand_in(desk, {"Makefile": "test:\n\tsh tests/add.sh\n"})) == "blocked"
    assert "no longer reads: tests/mul.sh" in desk.asks()[0].text


@pytest.mark.parametrize("claim", ["mul(-1, 1) == 1", "True\nfrom calc import sign"], ids=["fails", "does not load"])
@pytest.mark.slow
def test_a_locked_test_must_be_seen_to_pass(team, claim):
    desk = team()
    number = desk.create(flow="bug")
    desk.build(number, {"tests/test_sign.py": case("sign", claim)})
    rework(desk, number, {"Makefile": "test:\n\tpython3 -B -m unittest -q tests.test_add tests.test_mul\n"})
    assert desk.row(number).stage == "build"
    assert re.search("did not run and pass: .*test_sign", desk.brief(number))
    fixed = CODE.replace("a * b", "abs(a * b)") + "sign = 1\n"
    rework(desk, number, {"Makefile": CALC["Makefile"], "calc.py": fixed})
    assert land(desk, number) == "done"


@pytest.mark.parametrize("check", ["make test", "none"])
def test_a_rows_commands_are_run_at_hand_in_and_on_what_lands(team, world, check):
    desk = team(check=check)
    number = hand_in(desk, {"a": "1"}, verify=["test -f wanted", "test ! -f unwanted"])
    assert "`test -f wanted` exited with status 1" in desk.brief(number)
    assert gate(desk, number, "verify").startswith("fail")
    rework(desk, number, {"wanted": "1"})
    assert gate(desk, number, "verify").startswith("pass")
    world.commit({"unwanted": "1"})
    land(desk, number)
    assert (desk.row(number).stage, world.on_trunk("wanted")) == ("build", None)


def test_a_row_is_not_called_needless_while_its_command_fails(team):
    desk = team(check="true")
    number = desk.create(verify=["test -f wanted"])
    stages.done(desk.held(number), None, "It is so already", outcome="not-needed")
    assert "It is needed after all" in desk.brief(number)
    assert desk.row(number).stage == "build"


def hidden_tests(world, claim):
    folder = world.home / "hidden"
    folder.mkdir()
    (folder / "test_secret.py").write_text(case("negative", claim))
    return f"PYTHONPATH=. python3 -B -m unittest discover -s {folder}"


@pytest.mark.slow
def test_of_a_hidden_check_builders_hear_only_the_names_of_failures(team, world):
    desk = team(hidden_check=hidden_tests(world, "add(-41, 1) == -40"))
    number = hand_in(desk, {"calc.py": CODE.replace("a + b", "5")})
    builder = desk.held(number)
    assert re.search("only this: .*test_negative", desk.brief(number))
    stored = [
        desk.told(builder.actor),
        *map(repr, desk.store.proofs.of(number)),
        *map(repr, desk.events("trunk.checked")),
    ]
    assert "add(-41" not in "".join(stored)
    policy = Policy(**guard_policy.policy(desk.context, desk.rig, builder.caller))
    holding = [path for path in world.root.rglob("*") if path.is_file() and b"add(-41" in path.read_bytes()]
    assert [guarded.is_secret(policy, str(path)) for path in holding] == [True, True]
    rework(desk, number, {"calc.py": CODE + "# Mended\n"})
    assert (land(desk, number), gate(desk, number, "hidden-check")[:4]) == ("done", "pass")


@pytest.mark.slow
def test_a_hidden_check_that_the_trunk_fails_too_is_the_users_to_settle_once(team, world):
    desk = team(hidden_check=hidden_tests(world, "add(1, 1) == 3"))
    numbers = []
    for name in "ab":
        numbers.append(hand_in(desk, {name: "1"}))
        assert land(desk, numbers[-1]) == "blocked"
    asks.answer(desk.human, desk.asks()[0].id, "always")
    desk.settle()
    assert [desk.row(number).state for number in numbers] == ["done", "done"]
    assert (land(desk, hand_in(desk, {"c": "1"})), desk.asks()) == ("done", [])


def test_a_hidden_check_must_be_outside_the_repository(world):
    for where in ("README", world.repo / "README", "/no/such/file"):
        refusal = world.refusal("up", world.team_file(hidden_check=f"python3 {where}"), status=2)
        assert "outside the repository" in refusal


def failing_on(world, turns):
    """Code that goes wrong on these runs, counted from 0."""
    counter = world.home / "runs"
    return f"import os\nopen('{counter}', 'a').write('x')\nwrong = os.path.getsize('{counter}') - 1 in {turns}\n"


def test_one_failure_by_chance_lands_and_is_named_by_the_gate_and_the_summary(team, world):
    desk = team()
    number = hand_in(desk, {"calc.py": failing_on(world, [0]) + CODE.replace("a + b", "a + b + wrong")})
    assert land(desk, number) == "done"
    for text in (gate(desk, number, "check"), told_user(desk)):
        assert re.search(f"failed and then passed.*{ADD}", text)


@pytest.mark.slow
def test_a_row_that_makes_a_steady_check_unsteady_goes_back_and_one_pass_does_not_clear_it(team, world):
    desk = team()
    code = failing_on(world, range(0, 99, 2)) + CODE.replace("a + b", "a + b + wrong")
    number = hand_in(desk, {"calc.py": code})
    assert "It is steady without your change" in desk.brief(number)
    rework(desk, number, {"calc.py": code + "# Again\n"})
    assert desk.row(number).stage == "build"
    rework(desk, number, {"calc.py": CODE + "# Mended\n"})
    assert land(desk, number) == "done"


def test_a_new_test_that_fails_even_once_goes_back(team, world):
    desk = team()
    number = hand_in(desk, {"tests/test_new.py": failing_on(world, [0]) + case("new", "not wrong")})
    assert (desk.row(number).stage, runs(desk, number)) == ("build", ["hand_in", "hand_in"])


def test_the_user_accepts_a_test_that_fails_here_once_and_rows_are_judged_on_the_rest(team, world):
    desk = team({"tests/test_net.py": case("net", "add(0, 0) == 'offline'")}, check="make test && test ! -e lint")
    (ask,) = desk.asks()
    assert "tests/test_net.py::T::test_net" in ask.text
    waiting = hand_in(desk, {"a": "1"})
    assert land(desk, waiting) == "blocked"
    asks.answer(desk.human, ask.id, "accept")
    desk.sweep_until(lambda: not desk.store.rows.open("shop"))
    assert (desk.row(waiting).state, desk.asks()) == ("done", [])
    assert "You have accepted the failure of tests/test_net.py" in told_user(desk)
    for files in ({"calc.py": BROKEN}, {"lint": "1"}):
        number = hand_in(desk, files)
        assert desk.row(number).stage == "build"
        rows.cancel(desk.human, number)
    mended = hand_in(desk, {"calc.py": CODE.replace("a + b", "a + b or 'offline'")})
    assert (land(desk, mended), desk.rig.excused_tests) == ("done", ())
