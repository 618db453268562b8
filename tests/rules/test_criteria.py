import pytest

from supervisor.model.errors import RigError
from supervisor.rules import criteria
from tests.support.records import row

TWO = row(stage="review", contract={"success": "- It greets\n- Not implemented verbs get a 501"})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Nothing", []),
        ("SUCCESS: It greets,\nand waves.", ["It greets, and waves."]),
        ("## Success\nAll of:\n1. One\n2) Two\n   goes on\n   - within\n\nThanks", ["One", "Two goes on - within"]),
        ("SUCCESS:\n  - [ ] One\n  - [x] Two\n  - TODO\nOUTPUT:\n- A file", ["One", "Two"]),
        ("## Success\n* One\n```\n- code\n```\n* Two", ["One", "Two"]),
    ],
)
def test_criteria_are_the_outermost_items(body, expected):
    assert criteria.of(row(body=body)) == expected


@pytest.mark.parametrize(
    "form",
    [
        *("{}. {}", "{}) {}", "{}: {}", "({}) {}", "[{}] {}", "#{} {}", "{} - {}", "- **{}.** {}", "**{}**: {}"),
        *("Criterion {} - {}", "Success criterion #{}: {}", "Criterion {} is {}", "C{}: {}", "| {} | {} |"),
        *("- [x] {}. {}", "✅ {}. {}", "### {}.\n{}", "{}. It greets\n   Status: {}"),
    ],
)
def test_an_answer_is_read_however_it_is_numbered(form):
    def summary(*answers):
        return "\n".join(["Ran the tests.", *(form.format(*pair) for pair in enumerate(answers, 1))])

    criteria.require_answers(TWO, summary("met", "met, by test_501"))
    with pytest.raises(RigError, match=r"leaves out 2:\n2. Not implemented verbs"):
        criteria.require_answers(TWO, summary("met"))
    with pytest.raises(RigError, match=r"criterion 2 is not met.*rig reject"):
        criteria.require_answers(TWO, summary("met", "not met"))


@pytest.mark.parametrize(
    "summary", ["1. Yes, tested. 2. Yes", "Checked: 1) greets; 2) gives 501", "Both hold (1) it greets (2) a 501"]
)
def test_answers_may_share_a_line(summary):
    criteria.require_answers(TWO, summary)


@pytest.mark.parametrize(
    "summary",
    [
        "Looks good",
        "1-2: fine",
        "1. Met\n2.5 seconds in all",
        "1. It exits with status 2. Good",
        "1. Met\n2.\nQUOTE: 2. the words",
        criteria.form(["One", "Two"]),
    ],
)
def test_what_only_looks_like_an_answer_is_none(summary):
    with pytest.raises(RigError, match="leaves out"):
        criteria.require_answers(TWO, summary)


@pytest.mark.parametrize(
    "answer",
    [
        *("No", "No, it is a 500", "FAILED: a 500", "**Not met**, but minor", "Unmet", "❌ a 500", "Partially met"),
        *("Tried it. This is not met yet", "A 501 for verbs — NOT MET", "A 501 for verbs: FAIL", "Not implemented."),
    ],
)
def test_an_answer_that_denies_is_refused(answer):
    with pytest.raises(RigError, match="criterion 2 is not met"):
        criteria.require_answers(TWO, f"1. Met\n2. {answer}")


@pytest.mark.parametrize(
    "answer",
    [
        "No crash, and a 501",
        "Fails with a 501, as it should",
        "Not met before the change; met now",
        "Met. Without the change: fails.",
        "It is refused when the quota is not met",
        "Not implemented verbs get a 501: met",
        "No longer applies: the user withdrew it",
    ],
)
def test_an_honest_answer_with_negative_words_passes(answer):
    criteria.require_answers(TWO, f"1. Met\n2. {answer}\n\nACCEPT: test_unmet\nQUOTE: not met")


def test_with_one_criterion_the_summary_is_the_answer():
    one = TWO._replace(contract={"success": "It greets"})
    criteria.require_answers(one, "No faults found")
    with pytest.raises(RigError, match="criterion 1 is not met"):
        criteria.require_answers(one, "The criterion is not met, but the code is tidy")
