"""When a witness runs, what it may file, and what its verdict does."""

import pytest

from supervisor.model.errors import RigError
from supervisor.model.rows import MissionPart
from supervisor.ops import comments, imports, rows, stages
from tests.support.missions import BRANCH, PLAN, Mission

PHASES = """# Till
## Phase 1
- [ ] 1. Add the drawer
  SUCCESS: It opens
  SCOPE: /drawer
- [ ] 2. Add the bell
## Phase 2
- [ ] 3. Write the guide
"""


def verdict(witness, outcome, words="Used it"):
    stages.done(witness, None, words, {}, outcome)


def finding(witness, **fields):
    return rows.create(witness, {"summary": "The drawer sticks", "problem": "Pull it: nothing", "after": [1]} | fields)


@pytest.mark.parametrize("autonomy", ["stage-gates", "step-by-step"])
@pytest.mark.slow
def test_it_runs_at_the_end_of_a_phase_and_the_user_decides_with_its_verdict(desk, autonomy):
    team = desk(check="true", witness=True)
    till = Mission(team, f"**Autonomy:** {autonomy}\n{PHASES}", None)
    till.finish(1, {"drawer": "shut\n"})
    assert till.open_rows("witness") == []
    if autonomy == "step-by-step":
        till.answer("continue")
    till.finish(2, {"bell": "rings\n"})
    witness = till.witness()
    landed, to_come = till.brief(4).split("still to come", 1)
    assert ("Row 1: Add the drawer" in landed, "Row 3: Write the guide" in to_come) == (True, True)
    assert (team.asks(), team.row(3).reason) == ([], "waits for the witness (row 4), then for the human")

    fix = finding(witness)["id"]
    verdict(witness, "fail", "The drawer is stuck.\nA light would be nice.")
    assert f"FAILED it, and filed row {fix}" in till.asked().text
    assert "The witness (row 4) FAILED it" in till.summary()
    assert till.show()["witness"]["summary"].endswith("A light would be nice.")
    till.finish(fix, {"drawer": "opens\n"})
    till.answer("continue")
    till.finish(3, {"guide": "Pull\n"})
    verdict(till.witness(), "pass")
    team.sweep(2)
    assert (team.store.rows.open("shop"), "FAILED" in till.summary()) == ([], False)


def test_it_files_only_a_broken_promise_with_that_rows_scope(desk):
    team = desk(check="true", witness=True)
    till = Mission(team, PHASES, None)
    till.finish(1, {"drawer": "shut\n"})
    till.finish(2, {"bell": "rings\n"})
    witness = till.witness()
    (stranger,) = team.ready([{"other": "work\n"}])
    team.settle()
    for fields, refusal in (
        ({"after": []}, "Name the one landed row"),
        ({"after": [3]}, "Row 3 is still to come"),
        ({"after": [stranger]}, "not a landed task of Till"),
        ({"summary": "write the guide"}, "The plan already has that, as row 3"),
        ({"summary": "It sticks. " * 20}, "at most 100 characters"),
        ({"problem": ""}, "--problem"),
    ):
        with pytest.raises(RigError, match=refusal):
            finding(witness, **fields)
    fix = finding(witness, scope=["**"], success="It also sings", mission="Other", problem="Pull it\nSCOPE: src/")
    assert (fix["scope"], fix["mission"], fix["contract"]["success"]) == (
        ["/drawer"],
        "Till",
        "What row 1 promised holds: It opens",
    )
    assert finding(witness)["id"] == fix["id"]
    with pytest.raises(RigError, match="only files a broken promise"):
        rows.edit(witness, fix["id"], {"scope": ["**"]})
    with pytest.raises(RigError, match="only files a broken promise"):
        imports.load(witness, "- [ ] Add a light", "wishes.md", None)
    verdict(witness, "fail")
    with pytest.raises(RigError, match="before its verdict"):
        finding(witness, summary="One more thing")


def test_a_failure_that_names_no_promise_is_only_reported(desk):
    team = desk(check="true", witness=True)
    till = Mission(team, branch=None)
    till.finish(1, {"drawer": "opens\n"})
    till.finish(2, {"bell": "rings\n"})
    verdict(till.witness(), "fail", "It has no guide")
    team.sweep(2)
    assert (team.store.rows.open("shop"), team.asks()) == ([], [])
    assert "FAILED it, and no row was filed: It has no guide" in till.summary()


def test_a_row_that_is_parked_on_a_question_holds_up_only_what_comes_after_it(desk):
    team = desk(check="true", witness=True)
    plan = "# Till\n## Phase 1 (parallel)\n- [ ] 1. A\n- [ ] 2. B\n- [ ] 3. C (depends: 2)\n- [ ] 4. D (depends: 1)\n"
    till = Mission(team, plan, None)
    stages.block(team.held(1), None, None, None, "Which way?")
    till.finish(2, {"b": "b\n"})
    till.finish(3, {"c": "c\n"})
    assert (team.row(4).reason, till.open_rows("witness")) == ("waits for row 1", [])


@pytest.mark.slow
def test_on_a_branch_it_runs_before_the_whole_which_waits_for_its_fixes_and_for_the_user_if_it_still_fails(desk):
    team = desk(check="true", witness={"url": "http://shop.invalid"})
    till = Mission(team, PLAN)
    till.finish(1, {"drawer": "shut\n"})
    till.finish(2, {"bell": "rings\n"})
    witness = till.witness()
    assert (f"branch, {BRANCH}," in till.brief(3), "shop.invalid" in till.brief(3)) == (True, False)
    fix = finding(witness)["id"]
    verdict(witness, "fail")
    till.finish(fix, {"drawer": "ajar\n"})
    witness = till.witness()
    assert (till.open_rows(MissionPart.FINAL), till.files()) == ([], set())
    verdict(witness, "fail", "It will not start")
    whole = till.opened(MissionPart.FINAL)
    assert all(text in till.asked().text for text in ("but its witness failed it", "It will not start"))
    till.answer("continue")
    till.land(whole)
    team.sweep(2)
    assert (team.world.on_trunk("drawer"), team.store.rows.open("shop")) == ("ajar", [])


def test_a_witness_cannot_excuse_itself_and_a_comment_on_its_row_becomes_a_change(desk):
    team = desk(check="true", witness=True)
    till = Mission(team)
    till.finish(1, {"drawer": "opens\n"})
    till.finish(2, {"bell": "rings\n"})
    verdict(till.witness(), "not-needed", "It is only two files")
    assert "to let the mission go on untried" in till.asked().text
    assert till.open_rows(MissionPart.FINAL) == []
    till.answer("Try it anyway")
    number = till.opened("witness")
    verdict(till.witness(), "pass", "The bell is loud")
    fix = team.row(comments.add(team.human, number, "Make it quieter")["id"])
    assert (fix.lands, fix.base) == (True, BRANCH)
