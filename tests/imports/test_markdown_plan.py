import pytest

from supervisor.imports import reading
from supervisor.imports.upload import of_text
from supervisor.model.errors import BadInput

PLAN = """\
**Thread:** Checkout
**Autonomy:** autopilot

## Phase 1: Base
- [x] 1. Add the table — **coder**
- [ ] 2. Add the **new** API (depends: 1) — **coder**
  Keep the old one.

## Phase 2: Screens (parallel)
- [ ] 3. Add the form — **coder**
- [ ] 4. Try the form (depends: 2,3) — **qa**
<!-- gate -->
- [ ] 5. Ship it
"""


def read(text):
    return [item._replace(line=0) for item in reading.read(of_text(text, "plan.md")).items]


def test_tasks_follow_each_other_unless_their_phase_is_parallel_and_a_gate_pauses():
    items = read(PLAN)
    assert [item.after for item in items] == [(), ("1",), ("2",), ("2", "3"), ("3", "4")]
    assert [(item.state, item.role) for item in items[::3]] == [("done", "coder"), ("queued", "qa")]
    assert [bool(item.pause) for item in items] == [False] * 4 + [True]
    assert items[1].fields == {
        "summary": "Add the **new** API",
        "body": "Keep the old one.",
        "slice": "Phase 1: Base",
        "mission": "Checkout",
    }


@pytest.mark.parametrize(("autonomy", "paused"), [("Stage gates", ["3", "5"]), ("step-by-step", ["2", "3", "4", "5"])])
def test_autonomy_says_where_else_to_pause(autonomy, paused):
    assert [item.name for item in read(PLAN.replace("autopilot", autonomy)) if item.pause] == paused


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- [", "* ["),
        ("—", "-"),
        ("—", "–"),
        (" — ", " -- "),
        ("**Thread", "# My plan\n\n**Thread"),
        ("[x]", "[X]"),
        ("[ ]", "[]"),
        (":**", "**:"),
        ("depends: 2,3", "Depends on 2 and 3"),
        ("depends: 2,3", "depends: 2-3"),
        ("(parallel)", "(Parallel)"),
        ("**coder**", "**Coder**."),
        ("<!-- gate -->", "<!--GATE-->"),
        ("] 3. ", "] 3) "),
    ],
)
def test_a_plan_as_people_type_it_reads_the_same(old, new):
    assert read(PLAN.replace(old, new)) == read(PLAN)


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("2,3", "2,9", ":11: it depends on task 9"),
        ("autopilot", "wild", ":2: there is no autonomy"),
        ("[", "(", "has no tasks"),
    ],
)
def test_a_line_that_cannot_be_read_is_named(old, new, error):
    with pytest.raises(BadInput, match=error):
        read(PLAN.replace(old, new))


def test_a_ticked_task_does_not_break_the_order():
    assert read("- [ ] 1. A\n- [x] 2. B\n- [x] 3. C\n- [ ] 4. D")[3].after == ("1", "3")


@pytest.mark.parametrize("heading", ["## Success criteria", "### **Acceptance Criteria:**", "## 2. Success (measured)"])
def test_criteria_and_questions_are_no_tasks_and_end_where_the_tasks_go_on(heading):
    text = f"{heading}\n- [ ] It rings\n\n- [ ] 1. Ring\n  ## Success\n  Loudly\n"
    text += "## Open Questions\nNone.\n# More\n- [ ] Stop"
    plan = reading.read(of_text(text, "plan.md"))
    assert (plan.success, plan.questions) == ("- [ ] It rings", "")
    assert [
        (item.fields["summary"], item.fields["body"].split("## From the plan")[0].strip()) for item in plan.items
    ] == [
        ("Ring", "## Success\nLoudly"),
        ("Stop", ""),
    ]


def test_what_cannot_be_understood_is_said_and_the_rest_is_read():
    plan = reading.read(of_text(PLAN.replace("2,3", "the form").replace("[x]", "[?]"), "plan.md"))
    assert (plan.items[0].state, plan.items[0].reason) == ("blocked", "its box in the plan is [?]")
    assert plan.notes == ["In line 11, 'the form' names no task by its id, so nothing waits for it."]


def test_a_stray_carriage_return_in_a_text_that_came_from_no_file_moves_no_line():
    text = "- [ ] Till\r\r\r\r\n- [ ] Bell"
    assert [item.line for item in reading.read(of_text(text, "plan.md")).items] == [1, 2]
